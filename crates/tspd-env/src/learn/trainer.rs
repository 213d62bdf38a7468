//! Imitation of the search, then REINFORCE.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use burn::prelude::*;
use marl_core::run::Learner;
use marl_core::settings::{Section, Unused};
use marl_core::weights::{Lesson, RunningMean, Trained, TrainedState, annealed, check_memory};
use marl_core::{Result, Rng};
use marl_kernels::clip_gradients;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::inputs::Board;
use super::network::Network;
use super::plays::{Example, review, roll_out};
use super::teacher::Stock;
use super::{Solver, TrainerSettings};
use crate::game::sight::View;
use crate::{Delivery, Tspd};

/// Updates over which the step size first rises, while Adam has seen too few gradients.
const WARMUP_UPDATES: f64 = 50.0;
/// Stops of the plays in one part of a batch. A thread takes a part through the whole update.
const STOPS_PER_PART: usize = 640;

/// The paper's solver: the algorithm `lstm`.
pub type LstmTrainer = Trainer<true>;

/// Its baseline, whose decoder has attention but no memory: the algorithm `attention`.
pub type AttentionTrainer = Trainer<false>;

/// Trains a [`Solver`] in a [`Run`](marl_core::run::Run).
pub struct Trainer<const LSTM: bool> {
    task: Tspd,
    settings: TrainerSettings,
    network: Trained<Network>,
    progress: Progress,
    /// For each move since the last metrics: an imitated one's loss, and a drawn one's entropy.
    losses: [RunningMean; 2],
}

#[derive(Clone, Serialize, Deserialize)]
struct Progress {
    rng: Rng,
    steps: u64,
    updates: u64,
    lessons: BTreeMap<usize, Stock>,
}

/// What a checkpoint holds of a [`Trainer`].
#[derive(Serialize, Deserialize)]
pub struct TrainerState<'a> {
    network: TrainedState,
    progress: Cow<'a, Progress>,
    losses: [(f32, u64); 2],
}

/// What one part of a batch teaches, and the number of its moves.
type Part = (Lesson, usize);

impl<const LSTM: bool> Trainer<LSTM> {
    /// Raises the likelihood of the search's moves.
    fn imitate(&mut self, task: &Tspd, count: usize) -> Vec<Part> {
        let (Progress { rng, lessons, .. }, network) = (&mut self.progress, &self.network.module);
        let lessons =
            lessons.entry(task.nodes).or_default().draw(count, task, &self.settings.imitation, rng);
        let lessons: Vec<_> =
            lessons.into_iter().map(|lesson| (lesson, random_view(task, rng))).collect();
        let parts = lessons.par_chunks(part_size(network, count, task.nodes)).map(|lessons| {
            let (boards, plays): (Vec<_>, Vec<_>) =
                lessons.iter().map(|(lesson, view)| lesson.in_view(task, *view)).unzip();
            let examples: Vec<_> =
                plays.iter().map(|moves| Example { moves, weight: 1.0 }).collect();
            let learning = network.clone().train();
            let [likelihood, _] = review(&learning, &boards, &examples);
            let loss = -likelihood;
            part(&learning, loss.clone() / (count * task.nodes) as f32, &examples, loss)
        });
        parts.collect()
    }

    /// Raises the likelihood of drawn plays that beat the others on their instance.
    fn reinforce(&mut self, task: &Tspd, count: usize) -> Result<Vec<Part>> {
        let (settings, network) = (&self.settings.reinforce, &self.network.module);
        let seeds: Vec<u64> = (0..count).map(|_| self.progress.rng.random()).collect();
        let parts = seeds
            .par_chunks(part_size(network, count, task.nodes * settings.samples.div_ceil(2)))
            .map(|seeds| {
                let mut rng = Rng::seed_from_u64(seeds[0]);
                let board =
                    |_| Board::new(Arc::new(task.instance(&mut rng)), random_view(task, &mut rng));
                let boards: Vec<_> = seeds.iter().map(board).collect();
                let each = 1 + settings.samples;
                let plays =
                    roll_out(network, &network.encode(&boards), &boards, each, true, &mut rng)?;
                let examples: Vec<_> = plays.chunks(each).flat_map(advantages).collect();
                let learning = network.clone().train();
                let [likelihood, entropy] = review(&learning, &boards, &examples);
                let loss = -(likelihood + entropy.clone() * settings.entropy)
                    / (count * settings.samples) as f32;
                Ok(part(&learning, loss, &examples, entropy))
            });
        parts.collect()
    }
}

/// The drawn plays on one instance, each weighted by how far it beats the mean of the others and
/// of the greedy play, which is first.
fn advantages(plays: &[Delivery]) -> impl Iterator<Item = Example<'_>> {
    let (total, unit) = (plays.iter().map(Delivery::time).sum::<f64>(), plays[0].time() / 10.0);
    plays[1..].iter().map(move |play| {
        let baseline = (total - play.time()) / (plays.len() - 1) as f64;
        Example { moves: play.moves(), weight: ((baseline - play.time()) / unit.max(1e-30)) as f32 }
    })
}

fn random_view(task: &Tspd, rng: &mut Rng) -> View {
    let [least, most] = task.training.scales;
    View { scale: rng.random_range(least..=most), is_mirrored: rng.random() }
}

/// It depends on the batch alone, so the threads change no sum. Other devices take the whole batch.
fn part_size(network: &Network, count: usize, stops: usize) -> usize {
    let parts = (count * stops / STOPS_PER_PART).next_multiple_of(2).max(2);
    if network.device() == Device::flex() { count.div_ceil(parts) } else { count }
}

fn part(learning: &Network, loss: Tensor<1>, examples: &[Example], measure: Tensor<1>) -> Part {
    let lesson = Lesson { measure: measure.without_autodiff(), ..Lesson::new(learning, loss) };
    (lesson, examples.iter().map(|example| example.moves.len()).sum())
}

impl<const LSTM: bool> Learner for Trainer<LSTM> {
    const NAME: &'static str = Solver::algorithm(LSTM);
    type Task = Tspd;
    type Settings = TrainerSettings;
    type Policy = Solver;
    type State<'a> = TrainerState<'a>;

    fn new(task: &Tspd, settings: &TrainerSettings, seed: u64, device: &Device) -> Result<Self> {
        task.check()?;
        settings.check()?;
        let mut rng = marl_core::learner_rng(seed);
        let network = Network::new(&settings.network, LSTM, &mut rng, &device.clone().inner());
        // Each part of a batch holds a whole gradient until all are summed.
        let TrainerSettings { imitation, reinforce, .. } = settings;
        let plays = imitation.batch.max(reinforce.batch * reinforce.samples.div_ceil(2));
        let parts = (plays * task.nodes).div_ceil(STOPS_PER_PART);
        check_memory("the gradients of this batch", &[parts, network.num_params()])?;
        let progress = Progress { rng, steps: 0, updates: 0, lessons: BTreeMap::new() };
        Ok(Self {
            task: task.clone(),
            settings: settings.clone(),
            network: Trained::new(network, 0.0),
            progress,
            losses: Default::default(),
        })
    }

    fn unused_settings(_task: &Tspd, settings: &TrainerSettings) -> Unused {
        let of_imitation = [
            "learner.imitation.batch",
            "learner.imitation.learning_rate",
            "learner.imitation.attempts_per_stop",
            "learner.imitation.reuse",
            "learner.imitation.kept",
        ];
        let reason = "`learner.imitation.steps` is 0";
        Unused::default().when(settings.imitation.steps == 0, &of_imitation, reason)
    }

    fn advance(&mut self) -> Result<u64> {
        let Progress { steps, updates, .. } = self.progress;
        let mut task = self.task.clone();
        let sizes = &self.task.training.sizes;
        task.nodes = *sizes.get(updates as usize % sizes.len().max(1)).unwrap_or(&task.nodes);
        task.depot_anywhere = task.depot_anywhere.max(task.training.depot_anywhere);

        let TrainerSettings { imitation, reinforce, .. } = &self.settings;
        let imitates = steps < imitation.steps;
        let (batch, rate, share) = match imitates {
            true => (imitation.batch, imitation.learning_rate, annealed(steps, imitation.steps)),
            false => (
                reinforce.batch,
                reinforce.learning_rate,
                annealed(steps - imitation.steps, reinforce.steps),
            ),
        };
        let count = (batch * self.task.nodes).div_ceil(task.nodes);
        let parts =
            if imitates { self.imitate(&task, count) } else { self.reinforce(&task, count)? };

        let moves: usize = parts.iter().map(|(_, moves)| moves).sum();
        let Lesson { gradients, measure } =
            Lesson::sum(parts.into_iter().map(|(lesson, _)| lesson).collect());
        let warmup = ((updates + 1) as f64 / WARMUP_UPDATES).min(1.0);
        self.network.set_learning_rate(rate * warmup * share);
        self.network.step(clip_gradients(gradients, self.settings.gradient_limit as f32));

        self.losses[usize::from(!imitates)].add_sum(measure, moves as u64);
        (self.progress.steps, self.progress.updates) = (steps + moves as u64, updates + 1);
        Ok(moves as u64)
    }

    fn take_metrics(&mut self) -> Result<Vec<(&'static str, f64)>> {
        let [imitation, entropy] = &mut self.losses;
        let means =
            [imitation.take("imitation_loss")?, entropy.take("entropy")?].into_iter().flatten();
        Ok([("updates", self.progress.updates as f64)].into_iter().chain(means).collect())
    }

    fn policy(&self) -> Solver {
        Solver::new(self.network.module.clone())
    }

    fn state(&self) -> Result<TrainerState<'_>> {
        Ok(TrainerState {
            network: self.network.state()?,
            progress: Cow::Borrowed(&self.progress),
            losses: [self.losses[0].state()?, self.losses[1].state()?],
        })
    }

    fn restore(&mut self, state: TrainerState) -> Result<()> {
        self.progress = state.progress.into_owned();
        self.losses =
            state.losses.map(|mean| RunningMean::from_state(mean, &self.network.module.device()));
        self.network.restore(state.network)
    }
}

//! Asynchronous advantage actor-critic (Mnih et al., 2016), for a team that shares one network.
//!
//! Workers play and work out gradients side by side, each with its own copy of the weights, which is
//! as stale as the other workers' updates since. Their updates apply in a fixed order, so that a
//! seed fixes the run.

use burn::prelude::*;
use burn::tensor::activation::log_softmax;
use marl_kernels::{Mlp, MlpConfig, clip_gradients};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::collector::{Choices, Collector, CollectorState, Explorer, Returns};
use crate::game::Team;
use crate::network::{Blueprint, Flat, NetworkPolicy, NetworkSettings};
use crate::network::{draw_allowed, masked, outputs, split_rows};
use crate::random::{Purpose, Seed};
use crate::replay::{Replay, Transitions};
use crate::run::Learner;
use crate::settings::{Section, Unused, positive, within};
use crate::weights::{Lesson, RunningMean, Trained, TrainedState, Weights, annealed, check_memory};
use crate::{Error, Game, Policy, Result, Rng, Task, Transition};

pub(crate) const NAME: &str = "a3c";
/// The range of the logarithm of a continuous action's standard deviation.
const LOG_DEVIATIONS: [f32; 2] = [-3.0, 0.5];
/// An action this near its limit still has a finite draw behind it.
const LARGEST_SQUASHED: f32 = 0.999_999;

/// The `[learner]` table of an A3C run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct A3cSettings {
    /// Workers, whatever the number of threads.
    pub workers: usize,
    /// Worlds that each worker plays side by side.
    pub worlds: usize,
    /// Steps of each world between a worker's updates, and actions whose rewards are summed.
    pub return_steps: usize,
    /// The weight of a reward one step later.
    pub discount: f64,
    /// Adam's step size.
    pub learning_rate: f64,
    /// Updates over which that falls to a twentieth. With 0 it stays.
    pub anneal_updates: u64,
    /// The weight of the policy's entropy.
    pub entropy: f64,
    /// The weight of the critic's squared error.
    pub value_weight: f64,
    /// The largest norm of a gradient.
    pub gradient_limit: f64,
    /// The sizes of the actor, and of the critic.
    pub network: NetworkSettings,
}

impl Default for A3cSettings {
    fn default() -> Self {
        Self {
            workers: 4,
            worlds: 8,
            return_steps: 8,
            discount: 0.99,
            learning_rate: 1e-3,
            anneal_updates: 0,
            entropy: 0.01,
            value_weight: 0.5,
            gradient_limit: 40.0,
            network: NetworkSettings::default(),
        }
    }
}

impl Section for A3cSettings {
    fn check(&self) -> Result<()> {
        within("learner.workers", self.workers, 1..=256)?;
        within("learner.worlds", self.worlds, 1..=4096)?;
        within("learner.return_steps", self.return_steps, 1..=1000)?;
        within("learner.discount", self.discount, 0.0..=1.0)?;
        within("learner.learning_rate", self.learning_rate, positive(1e30))?;
        within("learner.entropy", self.entropy, 0.0..=1e6)?;
        within("learner.value_weight", self.value_weight, positive(1e6))?;
        within("learner.gradient_limit", self.gradient_limit, positive(1e30))?;
        self.network.check()
    }
}

impl A3cSettings {
    /// Every worker holds its whole rollout through an update, and networks and gradients of its own.
    fn check_memory(&self, team: &Team) -> Result<()> {
        let transitions = self.worlds * self.return_steps * team.agents;
        let rollout = transitions.saturating_mul(self.network.numbers_per_transition(team));
        let weights = MlpConfig::new(team.row_width(), &self.network.hidden, 1).parameter_count();
        check_memory(
            "`learner.workers` times `learner.worlds` times `learner.return_steps`, with these networks,",
            &[self.workers, rollout.saturating_add(4 * weights)],
        )
    }
}

/// The actor and the critic.
type Networks = ((Flat, Mlp), Mlp);

/// The games that one worker plays.
type Worlds<G> = Collector<G, Box<dyn Policy<G>>>;

/// A3C on the task `T`: the algorithm `a3c`.
pub struct A3c<T: Task> {
    settings: A3cSettings,
    shared: Trained<Networks>,
    workers: Vec<(Worlds<T::Game>, Worker)>,
    updates: u64,
    loss: RunningMean,
}

struct Worker {
    networks: Networks,
    blueprint: Blueprint,
    device: Device,
    /// The transitions since its last update.
    rollout: Replay,
    rng: Rng,
}

/// What a checkpoint holds of an [`A3c`].
#[derive(Serialize, Deserialize)]
pub struct A3cState {
    shared: TrainedState,
    workers: Vec<(CollectorState, Weights, Rng)>,
    updates: u64,
    loss: (f32, u64),
}

impl Worker {
    /// The gradients on its rollout, measured by the critic's loss.
    fn lesson(&mut self, settings: &A3cSettings) -> Option<Lesson> {
        let picks: Vec<_> = (0..self.rollout.len()).collect();
        let batch: Transitions =
            (!picks.is_empty()).then(|| self.rollout.gather(&picks, &[], &self.device).0)?;
        self.rollout.clear();
        let space = &self.blueprint.action;
        let targets = batch.rewards
            + batch.discounts
                * self.networks.1.forward(split_rows(batch.next_observations, space).0);

        let (learning, (seen, mask)) =
            (self.networks.clone().train(), split_rows(batch.observations, space));
        let (outputs, advantages) =
            (learning.0.1.forward(seen.clone()), targets - learning.1.forward(seen));
        // burn's own `mean` is one long loop on a GPU, which some drivers cut short.
        let mean = |rows: Tensor<2>| rows.sum() / picks.len() as f32;
        // While the critic is far off, raw advantages would drive the actor to one action for good.
        let mut pull = advantages.clone().without_autodiff();
        if picks.len() > 1 {
            pull = pull.clone() - mean(pull).unsqueeze();
        }
        // Small ones are mostly noise, and stay small.
        pull = pull.clone() / mean(pull.square()).sqrt().clamp_min(1.0).unsqueeze();
        let (log_chance, entropy) = if mask.is_some() {
            let all = log_softmax(masked(outputs, mask), 1);
            (all.clone().gather(1, batch.actions.int()), -(all.clone().exp() * all).sum_dim(1))
        } else {
            let [means, log_deviations] =
                [0, space.width()].map(|start| outputs.clone().narrow(1, start, space.width()));
            let log_deviations = bounded_tensor(log_deviations);
            // Squashing takes about the mean's square off the entropy.
            let entropy = (log_deviations.clone() - means.clone().square()).sum_dim(1);
            let squashed = batch.actions.clamp(-LARGEST_SQUASHED, LARGEST_SQUASHED);
            let drawn = ((squashed.clone() + 1.0) / (-squashed + 1.0)).log() / 2.0;
            let standard = (drawn - means) / log_deviations.clone().exp();
            // A draw that the weights have since left far behind would push them ever further.
            let is_far = standard.clone().abs().greater_elem(3.0);
            ((standard.square() / -2.0 - log_deviations).mask_fill(is_far, 0.0).sum_dim(1), entropy)
        };
        let value_loss = mean(advantages.clone().square());
        let gain = mean(log_chance * pull + entropy * settings.entropy);
        let lesson = Lesson::new(&learning, value_loss.clone() * settings.value_weight - gain);
        Some(Lesson {
            gradients: clip_gradients(lesson.gradients, settings.gradient_limit as f32),
            measure: value_loss.without_autodiff(),
        })
    }
}

/// An output squashed into [`LOG_DEVIATIONS`].
fn bounded(output: f32) -> f32 {
    let [low, high] = LOG_DEVIATIONS;
    low + (high - low) * (output + 0.5).tanh().midpoint(1.0)
}

fn bounded_tensor(outputs: Tensor<2>) -> Tensor<2> {
    let [low, high] = LOG_DEVIATIONS;
    ((outputs + 0.5).tanh() + 1.0) * ((high - low) / 2.0) + low
}

impl Explorer for Worker {
    fn explore(&mut self, rows: &[f32]) -> Result<Choices> {
        let rng = &mut self.rng;
        let actions = outputs(
            &self.networks.0,
            &self.blueprint,
            rows,
            &self.device,
            |outputs, mask, action| {
                if !mask.is_empty() {
                    return action.fill(draw_allowed(outputs, mask, rng) as f32);
                }
                let (means, spreads) = outputs.split_at(action.len());
                for ((action, mean), &spread) in action.iter_mut().zip(means).zip(spreads) {
                    *action = (mean + bounded(spread).exp() * rng.sample::<f32, _>(StandardNormal))
                        .tanh();
                }
            },
        )?;
        Ok(Choices { actions, attention: None })
    }

    fn remember(&mut self, transition: Transition) {
        self.rollout.push(transition);
    }
}

impl<T: Task> Learner for A3c<T> {
    const NAME: &'static str = NAME;
    type Task = T;
    type Settings = A3cSettings;
    type Policy = NetworkPolicy<Flat>;
    type State<'a> = A3cState;

    fn new(task: &T, settings: &A3cSettings, seed: u64, device: &Device) -> Result<Self> {
        settings.check()?;
        if let Some(team) = task.training_game().teams().first() {
            settings.check_memory(team)?;
        }
        let (mut rng, device) = (crate::learner_rng(seed), device.clone().inner());
        let returns = Returns { discount: settings.discount as f32, steps: settings.return_steps };
        let collector = |worker| {
            Collector::new(
                task.training_game(),
                0,
                task.rival(),
                settings.worlds,
                returns,
                Seed::new(seed, Purpose::Training).child(worker),
            )
        };
        let collectors = (0..settings.workers as u64).map(collector).collect::<Result<Vec<_>>>()?;
        let team = collectors[0].team().clone();
        let deviations = if team.action.choices() == 0 { team.action.width() } else { 0 };
        let blueprint = Blueprint::new(&team, &settings.network).with_extra_outputs(deviations);
        let critic = MlpConfig::new(team.observation.width(), &settings.network.hidden, 1);
        let networks = (blueprint.build(&mut rng, &device)?, critic.init(&mut rng, &device));
        let worker = |collector| {
            // A rollout also closes the transitions that the one before left open.
            let rows = 2 * settings.return_steps * settings.worlds * team.agents;
            let too_large = "`learner.worlds` times `learner.return_steps` does not fit in memory";
            let rollout = Replay::new(team.row_width(), team.action.width(), rows)
                .map_err(|_| Error::Setting(too_large.into()))?;
            let rng = rand::SeedableRng::from_rng(&mut rng);
            Ok((
                collector,
                Worker {
                    networks: networks.clone(),
                    blueprint: blueprint.clone(),
                    device: device.clone(),
                    rollout,
                    rng,
                },
            ))
        };
        let workers = collectors.into_iter().map(worker).collect::<Result<_>>()?;
        Ok(Self {
            settings: settings.clone(),
            shared: Trained::new(networks, 0.0),
            workers,
            updates: 0,
            loss: RunningMean::default(),
        })
    }

    fn unused_settings(_: &T, _: &A3cSettings) -> Unused {
        NetworkSettings::unused::<Flat>()
    }

    fn advance(&mut self) -> Result<u64> {
        let settings = &self.settings;
        let lessons = self.workers.par_iter_mut().map(|(collector, worker)| {
            (0..settings.return_steps).try_for_each(|_| collector.round(worker).map(drop))?;
            Ok(worker.lesson(settings))
        });
        for (lesson, (_, worker)) in
            lessons.collect::<Result<Vec<_>>>()?.into_iter().zip(&mut self.workers)
        {
            let Some(Lesson { gradients, measure }) = lesson else { continue };
            self.updates += 1;
            self.shared.set_learning_rate(
                settings.learning_rate * annealed(self.updates, settings.anneal_updates),
            );
            self.shared.step(gradients);
            self.loss.add(measure);
            worker.networks = self.shared.module.clone();
        }
        Ok((settings.workers * settings.worlds * settings.return_steps) as u64)
    }

    fn take_metrics(&mut self) -> Result<Vec<(&'static str, f64)>> {
        Ok([("updates", self.updates as f64)]
            .into_iter()
            .chain(self.loss.take("critic_loss")?)
            .collect())
    }

    fn policy(&self) -> NetworkPolicy<Flat> {
        let Worker { blueprint, device, .. } = &self.workers[0].1;
        NetworkPolicy::new(NAME, blueprint, self.shared.module.0.clone(), device)
    }

    fn state(&self) -> Result<A3cState> {
        let workers = self.workers.iter().map(|(collector, worker)| {
            Ok((collector.state(), Weights::of(&worker.networks)?, worker.rng.clone()))
        });
        Ok(A3cState {
            shared: self.shared.state()?,
            workers: workers.collect::<Result<_>>()?,
            updates: self.updates,
            loss: self.loss.state()?,
        })
    }

    fn restore(&mut self, state: A3cState) -> Result<()> {
        for ((collector, worker), (saved, weights, rng)) in
            self.workers.iter_mut().zip(state.workers)
        {
            collector.restore(saved)?;
            weights.load_into(&mut worker.networks)?;
            worker.rng = rng;
        }
        (self.updates, self.loss) =
            (state.updates, RunningMean::from_state(state.loss, &self.workers[0].1.device));
        self.shared.restore(state.shared)
    }
}

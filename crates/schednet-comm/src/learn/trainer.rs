//! Central training of a crew.

use burn::prelude::*;
use marl_core::run::Learner;
use marl_core::settings::{Section, Unused};
use marl_core::weights::{
    Lesson, RunningMean, Trained, TrainedState, Weights, annealed, check_memory,
};
use marl_core::{Arena, Error, Game, Result, Rng, Task};
use marl_kernels::{blend, parameters};
use rand::SeedableRng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::losses::Losses;
use super::method::Kind;
use super::networks::{Blueprint, Critic, Voice};
use super::worker::{Worker, WorkerState};
use super::{Crew, TrainerSettings};
use crate::{Channel, Scheduler};

/// The worlds are shared out by their number alone, so the threads change nothing.
const WORLDS_PER_WORKER: usize = 64;

/// Trains the first team of the task `T` in a [`Run`](marl_core::run::Run). Name it by one of its
/// aliases, such as [`SchedNet`](super::SchedNet).
pub struct Trainer<T: Task, const METHOD: u8> {
    settings: TrainerSettings,
    blueprint: Blueprint,
    device: Device,
    voices: Trained<Vec<Voice>>,
    critic: Trained<Critic>,
    target: (Vec<Voice>, Critic),
    workers: Vec<Worker<T::Game>>,
    updates: u64,
    loss: RunningMean,
}

/// What a checkpoint holds of a [`Trainer`].
#[derive(Serialize, Deserialize)]
pub struct TrainerState<'a> {
    voices: TrainedState,
    critic: TrainedState,
    target: Weights,
    workers: Vec<WorkerState<'a>>,
    updates: u64,
    loss: (f32, u64),
}

impl<T: Task, const METHOD: u8> Trainer<T, METHOD> {
    const KIND: Kind = Kind::ALL[METHOD as usize];

    fn blueprint(task: &T, settings: &TrainerSettings) -> Result<Blueprint> {
        let team = task
            .training_game()
            .teams()
            .into_iter()
            .next()
            .ok_or_else(|| Error::Game("it has no team".into()))?;
        if team.action.choices() == 0 {
            return Err(Error::Policy(format!(
                "`{}` needs discrete actions, not {}",
                Self::NAME,
                team.action
            )));
        }
        let scheduler = Self::KIND.scheduler(settings.channel.scheduler);
        let blueprint = Blueprint {
            agents: team.agents,
            actions: team.action.choices(),
            observation: team.observation,
            channel: Channel { scheduler, ..settings.channel },
            network: settings.network.clone(),
            has_history: Self::KIND == Kind::SchedNet,
            epsilon: Self::KIND.learns_values().then_some(settings.epsilon[1]),
            keeps_messages: matches!(Self::KIND, Kind::Dial | Kind::DialK),
        };
        blueprint.check().map(|()| blueprint)
    }

    fn update(&mut self) {
        self.updates += 1;
        let (settings, blueprint, device, target) =
            (&self.settings, &self.blueprint, &self.device, &self.target);
        let (share, rows) = (
            annealed(self.updates, settings.anneal_updates),
            settings.batch.div_ceil(self.workers.len()),
        );
        let (networks, all_rows) = (
            (self.voices.module.clone(), self.critic.module.clone()),
            (rows * self.workers.len()) as f32,
        );
        let lessons = self.workers.par_iter_mut().map(|worker| {
            let (batch, learning) =
                (worker.draw(rows, blueprint, device), networks.clone().train());
            let (voices, critic, entropy) = (&learning.0, &learning.1, settings.entropy * share);
            let losses = Losses {
                voices,
                critic,
                fixed_critic: &networks.1,
                target,
                blueprint,
                settings,
                entropy,
            };
            let [policy_loss, errors] = match Self::KIND {
                Kind::SchedNet => losses.schednet(&batch),
                Kind::Coma => losses.coma(&batch),
                Kind::Idqn | Kind::Dial | Kind::DialK => losses.q_learning(&batch),
            };
            Lesson {
                measure: errors.clone().without_autodiff() / all_rows,
                ..Lesson::new(&learning, (policy_loss + errors) / all_rows)
            }
        });
        let Lesson { mut gradients, measure } = Lesson::sum(lessons.collect());

        self.critic.set_learning_rate(settings.critic_learning_rate * share);
        self.critic.step(gradients.split_off(parameters(&networks.0).len()));
        self.voices.set_learning_rate(settings.learning_rate * share);
        self.voices.step(gradients);
        // Adam ignores a gradient's size, so a smaller step is a whole one, partly taken back.
        for (voice, before) in self
            .voices
            .module
            .iter_mut()
            .zip(&networks.0)
            .filter(|_| blueprint.channel.is_weighted())
        {
            blend(&mut voice.generator, &before.generator, 1.0 - settings.generator_share as f32);
        }
        self.loss.add(measure);
        match Self::KIND.learns_values() {
            true => blend(&mut self.target.0, &self.voices.module, settings.target_rate as f32),
            false => blend(&mut self.target.1, &self.critic.module, settings.target_rate as f32),
        }
    }
}

impl<T: Task, const METHOD: u8> Learner for Trainer<T, METHOD> {
    const NAME: &'static str = Self::KIND.name();
    type Task = T;
    type Settings = TrainerSettings;
    type Policy = Crew;
    type State<'a> = TrainerState<'a>;

    fn new(task: &T, settings: &TrainerSettings, seed: u64, device: &Device) -> Result<Self> {
        settings.check()?;
        let (blueprint, mut rng, device) = (
            Self::blueprint(task, settings)?,
            marl_core::learner_rng(seed),
            device.clone().inner(),
        );
        let count = settings.worlds.div_ceil(WORLDS_PER_WORKER);
        let worker = |index: usize| {
            let worlds = (settings.worlds + index) / count;
            let replay =
                (settings.replay * worlds / settings.worlds).max(worlds * settings.return_steps);
            Worker::new(
                Arena::new(task, worlds, seed, index as u64)?,
                worlds,
                replay,
                &blueprint,
                Rng::from_rng(&mut rng),
            )
        };
        let workers = (0..count).map(worker).collect::<Result<Vec<_>>>()?;
        let numbers: usize = workers.iter().map(Worker::capacity).sum();
        check_memory(
            "`learner.replay`, which is at least `learner.worlds` times `learner.return_steps`,",
            &[numbers],
        )?;
        check_memory(
            "`learner.batch` with this game and `learner.network`",
            &[settings.batch, workers[0].numbers_per_step(&blueprint)],
        )?;

        let voices: Vec<_> =
            (0..blueprint.agents).map(|_| Voice::new(&blueprint, &mut rng, &device)).collect();
        let second_head = if Self::KIND == Kind::Coma {
            [blueprint.agents * blueprint.actions; 2]
        } else {
            [2 * blueprint.agents, 1]
        };
        let critic = Critic::new(
            workers[0].state_width(&blueprint),
            settings.network.critic,
            second_head,
            &mut rng,
            &device,
        );
        Ok(Self {
            settings: settings.clone(),
            target: (voices.clone(), critic.clone()),
            voices: Trained::new(voices, 0.0),
            critic: Trained::new(critic, 0.0),
            updates: 0,
            loss: RunningMean::default(),
            blueprint,
            device,
            workers,
        })
    }

    fn unused_settings(_: &T, settings: &TrainerSettings) -> Unused {
        settings.unused(Self::KIND)
    }

    fn advance(&mut self) -> Result<u64> {
        let (settings, [first, last]) = (&self.settings, self.settings.epsilon);
        let epsilon = first
            + (last - first) * (self.updates as f64 / settings.epsilon_updates as f64).min(1.0);
        let play = |worker: &mut Worker<_>| {
            worker.play(
                &self.voices.module,
                &self.blueprint,
                settings,
                epsilon.clamp(0.0, 1.0),
                &self.device,
            )
        };
        self.workers.par_iter_mut().try_for_each(play)?;
        (0..self.settings.updates_per_round).for_each(|_| self.update());
        Ok((self.settings.worlds * self.settings.return_steps) as u64)
    }

    fn take_metrics(&mut self) -> Result<Vec<(&'static str, f64)>> {
        Ok([("updates", self.updates as f64)]
            .into_iter()
            .chain(self.loss.take("critic_loss")?)
            .collect())
    }

    fn policy(&self) -> Crew {
        let mut blueprint = self.blueprint.clone();
        if Self::KIND == Kind::DialK {
            blueprint.channel.scheduler = Scheduler::RoundRobin;
        }
        Crew::new(Self::NAME, blueprint, self.voices.module.clone(), self.device.clone())
    }

    fn state(&self) -> Result<TrainerState<'_>> {
        Ok(TrainerState {
            voices: self.voices.state()?,
            critic: self.critic.state()?,
            target: Weights::of(&self.target)?,
            workers: self.workers.iter().map(Worker::state).collect(),
            updates: self.updates,
            loss: self.loss.state()?,
        })
    }

    fn restore(&mut self, state: TrainerState) -> Result<()> {
        self.voices.restore(state.voices)?;
        self.critic.restore(state.critic)?;
        state.target.load_into(&mut self.target)?;
        (self.updates, self.loss) =
            (state.updates, RunningMean::from_state(state.loss, &self.device));
        self.workers
            .iter_mut()
            .zip(state.workers)
            .try_for_each(|(worker, saved)| worker.restore(saved))
    }
}

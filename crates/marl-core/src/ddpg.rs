//! Deep deterministic policy gradient (Lillicrap et al., 2016), for a team that shares one network.
//!
//! A discrete action is relaxed: the critic reads it as a one-hot vector, and the actor learns
//! through the softmax behind a drawn one (the straight-through Gumbel estimator).

use std::borrow::Cow;

use burn::prelude::*;
use burn::tensor::activation::softmax;
use marl_kernels::{Mlp, MlpConfig, blend};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::collector::{Choices, Explorer};
use crate::game::Team;
use crate::network::{Blueprint, Flat, NetworkPolicy, NetworkSettings};
use crate::network::{draw_allowed, gumbel, masked, outputs, split_rows};
use crate::off_policy::{Agent, Memory};
use crate::replay::{Transitions, rows_per_part};
use crate::settings::{Section, Unused, positive, within};
use crate::weights::{
    Lesson, RunningMean, Trained, TrainedState, Weights, annealed, follow, one_hot,
};
use crate::{OffPolicy, ReplaySettings, Result, Transition};

pub(crate) const NAME: &str = "ddpg";

/// DDPG on the task `T`: the algorithm `ddpg`.
pub type Ddpg<T> = OffPolicy<T, DdpgAgent>;

/// The `[learner]` table of a DDPG run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DdpgSettings {
    /// The worlds and the replay.
    #[serde(flatten)]
    pub experience: ReplaySettings,
    /// Adam's step size, for both networks.
    pub learning_rate: f64,
    /// Updates over which that falls to a twentieth. With 0 it stays.
    pub anneal_updates: u64,
    /// The share of the way that the target networks move at each update.
    pub target_rate: f64,
    /// Likewise for the running average that is evaluated and saved; 1 means no averaging.
    pub average_rate: f64,
    /// The standard deviation of exploration, on continuous actions scaled to [-1, 1].
    pub noise: f64,
    /// The penalty on the square of the actor's outputs, which keeps them from saturating.
    pub output_penalty: f64,
    /// The networks' sizes.
    pub network: NetworkSettings,
}

impl Default for DdpgSettings {
    fn default() -> Self {
        Self {
            experience: ReplaySettings::default(),
            learning_rate: 1e-3,
            anneal_updates: 0,
            target_rate: 0.02,
            average_rate: 0.005,
            noise: 0.2,
            output_penalty: 1e-3,
            network: NetworkSettings::default(),
        }
    }
}

impl Section for DdpgSettings {
    fn check(&self) -> Result<()> {
        self.experience.check()?;
        within("learner.learning_rate", self.learning_rate, positive(1e30))?;
        within("learner.target_rate", self.target_rate, positive(1.0))?;
        within("learner.average_rate", self.average_rate, positive(1.0))?;
        within("learner.noise", self.noise, 0.0..=100.0)?;
        within("learner.output_penalty", self.output_penalty, 0.0..=100.0)?;
        self.network.check()
    }
}

impl AsRef<ReplaySettings> for DdpgSettings {
    fn as_ref(&self) -> &ReplaySettings {
        &self.experience
    }
}

/// [`Ddpg`]'s networks and replay.
pub struct DdpgAgent {
    settings: DdpgSettings,
    blueprint: Blueprint,
    device: Device,
    actor: Trained<(Flat, Mlp)>,
    critic: Trained<Mlp>,
    /// The actor's and the critic's.
    targets: (Mlp, Mlp),
    average: (Flat, Mlp),
    memory: Memory,
    loss: RunningMean,
}

/// What a checkpoint holds of a [`DdpgAgent`].
#[derive(Serialize, Deserialize)]
pub struct DdpgState<'a> {
    actor: TrainedState,
    critic: TrainedState,
    targets: Weights,
    average: Weights,
    memory: Cow<'a, Memory>,
    loss: (f32, u64),
}

impl DdpgAgent {
    /// The critic's lesson and the actor's. `noise` is Gumbel's, if the actions are discrete.
    fn lessons(&self, batch: Transitions, noise: Option<Tensor<2>>) -> (Lesson, Lesson) {
        let (space, share) =
            (&self.blueprint.action, (self.settings.experience.batch as f32).recip());
        let value = |critic: &Mlp, seen: &Tensor<2>, actions| {
            critic.forward(Tensor::cat(vec![seen.clone(), actions], 1))
        };
        let best = |scores: Tensor<2>| one_hot(scores.argmax(1).float(), space.choices());

        let (next, mask) = split_rows(batch.next_observations, space);
        let scores = self.targets.0.forward(next.clone());
        let next_actions = if noise.is_some() { best(masked(scores, mask)) } else { scores.tanh() };
        let targets = batch.rewards + batch.discounts * value(&self.targets.1, &next, next_actions);
        let (seen, mask) = split_rows(batch.observations, space);
        let taken =
            if noise.is_some() { one_hot(batch.actions, space.choices()) } else { batch.actions };
        let critic = self.critic.module.clone().train();
        let critic_lesson =
            Lesson::new(&critic, (value(&critic, &seen, taken) - targets).square().sum() * share);

        let actor = self.actor.module.clone().train();
        let scores = actor.1.forward(seen.clone());
        let actions = match noise {
            Some(noise) => {
                let relaxed = softmax(masked(scores.clone() + noise, mask), 1);
                let fixed = relaxed.clone().without_autodiff();
                relaxed + (best(fixed.clone()) - fixed)
            }
            None => scores.clone().tanh(),
        };
        let loss = scores.square().sum() * self.settings.output_penalty
            - value(&self.critic.module, &seen, actions).sum();
        (critic_lesson, Lesson::new(&actor, loss * share))
    }
}

impl Explorer for DdpgAgent {
    fn explore(&mut self, rows: &[f32]) -> Result<Choices> {
        let (rng, deviation) = (&mut self.memory.rng, self.settings.noise as f32);
        let actions = outputs(
            &self.actor.module,
            &self.blueprint,
            rows,
            &self.device,
            |scores, mask, action| {
                if !mask.is_empty() {
                    return action.fill(draw_allowed(scores, mask, rng) as f32);
                }
                for (action, score) in action.iter_mut().zip(scores) {
                    *action = (score.tanh() + deviation * rng.sample::<f32, _>(StandardNormal))
                        .clamp(-1.0, 1.0);
                }
            },
        )?;
        Ok(Choices { actions, attention: None })
    }

    fn remember(&mut self, transition: Transition) {
        self.memory.push(transition);
    }
}

impl Agent for DdpgAgent {
    const NAME: &'static str = NAME;
    type Settings = DdpgSettings;
    type Policy = NetworkPolicy<Flat>;
    type State<'a> = DdpgState<'a>;

    fn new(team: &Team, settings: &DdpgSettings, seed: u64, device: &Device) -> Result<Self> {
        settings.network.check_batch(team, settings.experience.batch)?;
        let (mut rng, device) = (crate::learner_rng(seed), device.clone().inner());
        let blueprint = Blueprint::new(team, &settings.network).with_extra_outputs(0);
        let actor = blueprint.build::<Flat>(&mut rng, &device)?;
        let inputs = team.observation.width() + team.action.scores();
        let critic = MlpConfig::new(inputs, &settings.network.hidden, 1).init(&mut rng, &device);
        Ok(Self {
            targets: (actor.1.clone(), critic.clone()),
            average: actor.clone(),
            actor: Trained::new(actor, settings.learning_rate),
            critic: Trained::new(critic, settings.learning_rate),
            memory: Memory::new(team, &settings.experience, rng)?,
            loss: RunningMean::default(),
            settings: settings.clone(),
            blueprint,
            device,
        })
    }

    fn unused_settings(team: &Team) -> Unused {
        NetworkSettings::unused::<Flat>().when(
            team.action.choices() > 0,
            &["learner.noise"],
            "discrete actions are explored by their softmax",
        )
    }

    fn learn(&mut self, _: u64) {
        let Some(picks) = self.memory.draw(&self.settings.experience) else { return };
        let (choices, rows) =
            (self.blueprint.action.choices(), rows_per_part(picks.len(), &self.device));
        let noise: Vec<_> =
            (0..picks.len() * choices).map(|_| gumbel(&mut self.memory.rng)).collect();
        let (critic, actor) = picks
            .par_chunks(rows)
            .enumerate()
            .map(|(part, picks)| {
                let noise = &noise[part * rows * choices..][..picks.len() * choices];
                let (batch, noise) = self.memory.replay.gather(picks, noise, &self.device);
                self.lessons(batch, noise)
            })
            .unzip();

        let (settings, updates) = (&self.settings, self.memory.updates);
        let (Lesson { gradients, measure }, rate) = (
            Lesson::sum(critic),
            settings.learning_rate * annealed(updates, settings.anneal_updates),
        );
        self.critic.set_learning_rate(rate);
        self.critic.step(gradients);
        self.loss.add(measure);
        self.actor.set_learning_rate(rate);
        self.actor.step(Lesson::sum(actor).gradients);
        blend(
            &mut self.targets,
            &(self.actor.module.1.clone(), self.critic.module.clone()),
            settings.target_rate as f32,
        );
        follow(&mut self.average, &self.actor.module, settings.average_rate, updates);
    }

    fn take_metrics(&mut self) -> Result<Vec<(&'static str, f64)>> {
        Ok([("updates", self.memory.updates as f64)]
            .into_iter()
            .chain(self.loss.take("critic_loss")?)
            .collect())
    }

    fn policy(&self) -> NetworkPolicy<Flat> {
        NetworkPolicy::new(NAME, &self.blueprint, self.average.clone(), &self.device)
    }

    fn state(&self) -> Result<DdpgState<'_>> {
        Ok(DdpgState {
            actor: self.actor.state()?,
            critic: self.critic.state()?,
            targets: Weights::of(&self.targets)?,
            average: Weights::of(&self.average)?,
            memory: Cow::Borrowed(&self.memory),
            loss: self.loss.state()?,
        })
    }

    fn restore(&mut self, state: DdpgState) -> Result<()> {
        self.actor.restore(state.actor)?;
        self.critic.restore(state.critic)?;
        state.targets.load_into(&mut self.targets)?;
        state.average.load_into(&mut self.average)?;
        self.loss = RunningMean::from_state(state.loss, &self.device);
        self.memory.restore(state.memory.into_owned())
    }
}

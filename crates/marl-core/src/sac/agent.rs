//! SAC's networks, replay and update.

use std::borrow::Cow;

use burn::module::Param;
use burn::prelude::*;
use marl_kernels::{Mlp, MlpConfig, blend, squashed_gaussian};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::loss::{Critic, Networks};
use super::{Encoder, SacPolicy, SacSettings};
use crate::collector::{Choices, Explorer};
use crate::game::Team;
use crate::network::Blueprint;
use crate::random::{Purpose, Seed};
use crate::replay::{Replay, Transitions, rows_per_part};
use crate::settings::Section;
use crate::weights::{
    Lesson, RunningMean, Trained, TrainedState, Weights, download, follow, upload,
};
use crate::{Error, Result, Rng, Transition};

/// SAC without the worlds: give it transitions, update it, and take its policy.
pub struct SacAgent<E: Encoder> {
    settings: SacSettings,
    blueprint: Blueprint,
    device: Device,
    actor: Trained<Mlp>,
    critic: Trained<Critic<E>>,
    target: Critic<E>,
    /// The running average of the encoder and the actor.
    average: (E, Mlp),
    log_temperature: Trained<Param<Tensor<1>>>,
    replay: Replay,
    critic_loss: RunningMean,
    entropy: RunningMean,
    counters: Counters,
}

#[derive(Clone, Serialize, Deserialize)]
struct Counters {
    rng: Rng,
    updates: u64,
    transitions: u64,
    largest_reward: f32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct AgentState<'a> {
    actor: TrainedState,
    critic: TrainedState,
    target: Weights,
    average: Weights,
    log_temperature: TrainedState,
    means: [(f32, u64); 2],
    counters: Counters,
    replay: Cow<'a, Replay>,
}

impl<E: Encoder> SacAgent<E> {
    /// An untrained agent for a team with continuous actions.
    pub fn new(team: &Team, settings: &SacSettings, seed: u64, device: &Device) -> Result<Self> {
        Self::seeded(team, settings, Seed::new(seed, Purpose::Learner), device)
    }

    pub(super) fn seeded(
        team: &Team,
        settings: &SacSettings,
        seed: Seed,
        device: &Device,
    ) -> Result<Self> {
        settings.check()?;
        settings.network.check_batch(team, settings.batch)?;
        let (mut rng, device) = (seed.rng(), device.clone().inner());
        let blueprint = Blueprint::new(team, &settings.network);
        let (encoder, actor) = blueprint.build::<E>(&mut rng, &device)?;
        let twins =
            MlpConfig::new(encoder.width() + team.action.width(), &settings.network.hidden, 1);
        let critic = Critic { encoder, twins: twins.with_members(2).init(&mut rng, &device) };
        // A temperature of zero still needs a finite logarithm.
        let log_temperature = Param::from_data([settings.temperature.ln().max(-200.0)], &device);
        Ok(Self {
            average: (critic.encoder.clone(), actor.clone()),
            actor: Trained::new(actor, settings.learning_rate),
            target: critic.clone(),
            critic: Trained::new(critic, settings.learning_rate),
            log_temperature: Trained::new(log_temperature, settings.learning_rate),
            replay: Replay::new(team.observation.width(), team.action.width(), settings.replay)?,
            critic_loss: RunningMean::default(),
            entropy: RunningMean::default(),
            counters: Counters { rng, updates: 0, transitions: 0, largest_reward: 0.0 },
            settings: settings.clone(),
            blueprint,
            device,
        })
    }

    /// Adds a transition to the replay.
    ///
    /// # Panics
    /// If its observations or its action do not have the team's widths.
    pub fn remember(&mut self, transition: Transition) {
        self.counters.transitions += 1;
        self.counters.largest_reward = self.counters.largest_reward.max(transition.reward.abs());
        self.replay.push(transition);
    }

    /// Learns from one batch, once the warm-up is over. It reads nothing back from the device.
    pub fn update(&mut self) {
        if self.counters.transitions < self.settings.warmup.max(1) as u64 {
            return;
        }
        self.counters.updates += 1;
        let trains_actor = self.counters.updates.is_multiple_of(self.settings.actor_period);
        let (rng, stored) = (&mut self.counters.rng, self.replay.len());
        let picks: Vec<_> = (0..self.settings.batch).map(|_| rng.random_range(..stored)).collect();
        let noise_width = 2 * self.blueprint.action.width();
        let noise = self.draw_noise(picks.len() * noise_width);

        let networks = Networks {
            actor: &self.actor.module,
            critic: &self.critic.module,
            target: &self.target,
            temperature: self.log_temperature.module.val().exp().unsqueeze(),
            row_share: (picks.len() as f32).recip(),
        };
        let rows = rows_per_part(picks.len(), &self.device);
        let parts = picks.par_chunks(rows).zip(noise.par_chunks(rows * noise_width));
        let (critic_lessons, actor_lessons): (Vec<_>, Vec<_>) = parts
            .map(|(picks, noise)| {
                let (batch, [next_noise, noise]) = self.gather(picks, noise);
                let (critic, features) = networks.critic_lesson(&batch, next_noise);
                (critic, trains_actor.then(|| networks.actor_lesson(features, noise)))
            })
            .unzip();

        let Lesson { gradients, measure: loss } = Lesson::sum(critic_lessons);
        self.critic.step(gradients);
        self.critic_loss.add(loss);
        if trains_actor {
            let lessons = actor_lessons.into_iter().flatten().collect();
            let Lesson { gradients, measure: entropy } = Lesson::sum(lessons);
            self.actor.step(gradients);
            if self.settings.learn_temperature {
                let aim = self.settings.target_entropy * self.blueprint.action.width() as f64;
                self.log_temperature.step(vec![entropy.clone() - aim]);
            }
            self.entropy.add(entropy);
            blend(&mut self.target, &self.critic.module, self.settings.target_rate as f32);
            let (latest, count) =
                (self.latest(), self.counters.updates / self.settings.actor_period);
            follow(&mut self.average, &latest, self.settings.average_rate, count);
        }
    }

    /// Fails if the critics' errors have left all proportion to the rewards.
    pub fn check(&self) -> Result<()> {
        let Some(loss) = self.critic_loss.value()? else { return Ok(()) };
        let horizon = (1.0 - self.settings.discount).recip().min(1e4);
        let reward = f64::from(self.counters.largest_reward) + self.settings.temperature + 1.0;
        if loss.sqrt() < 1e3 * reward * horizon {
            return Ok(());
        }
        let updates = self.counters.updates;
        Err(Error::Diverged(format!("the critics' loss is {loss:.1e} after {updates} updates")))
    }

    /// The averaged policy, without exploration.
    pub fn policy(&self) -> SacPolicy<E> {
        self.policy_of(self.average.clone())
    }

    /// `updates`, a learned `temperature`, and the mean `critic_loss` and `entropy` since the last
    /// call.
    pub fn take_metrics(&mut self) -> Result<Vec<(&'static str, f64)>> {
        let mut metrics = vec![("updates", self.counters.updates as f64)];
        if self.settings.learn_temperature {
            metrics.push((
                "temperature",
                download(self.log_temperature.module.val().exp())?[0].into(),
            ));
        }
        for (name, mean) in [("critic_loss", &mut self.critic_loss), ("entropy", &mut self.entropy)]
        {
            metrics.extend(mean.take(name)?);
        }
        Ok(metrics)
    }

    fn latest(&self) -> (E, Mlp) {
        (self.critic.module.encoder.clone(), self.actor.module.clone())
    }

    fn policy_of(&self, network: (E, Mlp)) -> SacPolicy<E> {
        SacPolicy::new(E::ALGORITHM, &self.blueprint, network, &self.device)
    }

    fn draw_noise(&mut self, length: usize) -> Vec<f32> {
        (&mut self.counters.rng).sample_iter(StandardNormal).take(length).collect()
    }

    /// The picked transitions, and the noise for the two actions that are drawn in each.
    fn gather(&self, picks: &[usize], noise: &[f32]) -> (Transitions, [Tensor<2>; 2]) {
        let (transitions, noise) = self.replay.gather(picks, noise, &self.device);
        let (noise, width) = (noise.expect("there is noise"), self.blueprint.action.width());
        (transitions, [0, width].map(|start| noise.clone().narrow(1, start, width)))
    }

    pub(super) fn state(&self) -> Result<AgentState<'_>> {
        Ok(AgentState {
            actor: self.actor.state()?,
            critic: self.critic.state()?,
            target: Weights::of(&self.target)?,
            average: Weights::of(&self.average)?,
            log_temperature: self.log_temperature.state()?,
            means: [self.critic_loss.state()?, self.entropy.state()?],
            counters: self.counters.clone(),
            replay: Cow::Borrowed(&self.replay),
        })
    }

    pub(super) fn restore(&mut self, state: AgentState) -> Result<()> {
        self.actor.restore(state.actor)?;
        self.critic.restore(state.critic)?;
        state.target.load_into(&mut self.target)?;
        state.average.load_into(&mut self.average)?;
        self.log_temperature.restore(state.log_temperature)?;
        [self.critic_loss, self.entropy] =
            state.means.map(|mean| RunningMean::from_state(mean, &self.device));
        self.counters = state.counters;
        self.replay.restore(state.replay.into_owned())
    }
}

impl<E: Encoder> Explorer for SacAgent<E> {
    fn explore(&mut self, observations: &[f32]) -> Result<Choices> {
        let (width, actions) = (self.blueprint.observation.width(), self.blueprint.action.width());
        let noise = self.draw_noise(observations.len() / width * actions);
        let noise = upload(noise, actions, &self.device);
        let policy = self.policy_of(self.latest());
        let mut choices = policy
            .choose(observations.to_vec(), width, |head| squashed_gaussian(head, noise).actions)?;
        if !choices.actions.iter().all(|action| action.is_finite()) {
            return Err(Error::Diverged("the actor's output is no longer finite".into()));
        }
        choices.attention.take_if(|_| !self.settings.weigh_rewards);
        Ok(choices)
    }

    fn remember(&mut self, transition: Transition) {
        SacAgent::remember(self, transition);
    }
}

#[cfg(test)]
mod tests;

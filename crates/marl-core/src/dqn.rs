//! Deep Q-learning (Mnih et al., 2015), with the Double and Dueling variants, for discrete actions.
//! A team shares one network, and only allowed actions are tried or counted on.

use std::borrow::Cow;

use burn::prelude::*;
use marl_kernels::{Mlp, blend};
use rand::RngExt;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::collector::{Choices, Explorer};
use crate::game::Team;
use crate::network::{Blueprint, Encoder, Flat, NetworkPolicy, NetworkSettings};
use crate::network::{best_allowed, masked, outputs, split_rows};
use crate::off_policy::{Agent, Memory};
use crate::replay::{Transitions, rows_per_part};
use crate::settings::{Section, Unused, positive, within};
use crate::weights::{Lesson, RunningMean, Trained, TrainedState, Weights, annealed, follow};
use crate::{Error, OffPolicy, ReplaySettings, Result, Transition};

/// DQN on the task `T`: the algorithm `dqn`, or what the encoder's [`DQN`](Encoder::DQN) says.
pub type Dqn<T, E = Flat> = OffPolicy<T, DqnAgent<E>>;

/// The `[learner]` table of a DQN run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DqnSettings {
    /// The worlds and the replay.
    #[serde(flatten)]
    pub experience: ReplaySettings,
    /// Adam's step size.
    pub learning_rate: f64,
    /// Updates over which that falls to a twentieth. With 0 it stays.
    pub anneal_updates: u64,
    /// The share of the way that the target network moves at each update.
    pub target_rate: f64,
    /// Likewise for the running average that is evaluated and saved; 1 means no averaging.
    pub average_rate: f64,
    /// Whether the next action is chosen by the learning network, and only valued by the target.
    pub double: bool,
    /// Whether an action's value is the state's plus an advantage.
    pub dueling: bool,
    /// Advantage learning (Bellemare et al., 2016): a worse action's target falls by this share of its
    /// gap to the best one. The best policy is the same, and small errors change it less. 0 is none.
    pub gap_share: f64,
    /// The chance of a random action starts at 1, and is multiplied by this after each episode.
    pub epsilon_decay: f64,
    /// Its floor.
    pub least_epsilon: f64,
    /// The network's sizes.
    pub network: NetworkSettings,
}

impl Default for DqnSettings {
    fn default() -> Self {
        Self {
            experience: ReplaySettings::default(),
            learning_rate: 1e-3,
            anneal_updates: 0,
            target_rate: 0.02,
            average_rate: 0.005,
            double: true,
            dueling: false,
            gap_share: 0.0,
            epsilon_decay: 0.995,
            least_epsilon: 0.05,
            network: NetworkSettings::default(),
        }
    }
}

impl Section for DqnSettings {
    fn check(&self) -> Result<()> {
        self.experience.check()?;
        within("learner.learning_rate", self.learning_rate, positive(1e30))?;
        within("learner.target_rate", self.target_rate, positive(1.0))?;
        within("learner.average_rate", self.average_rate, positive(1.0))?;
        within("learner.gap_share", self.gap_share, 0.0..1.0)?;
        within("learner.epsilon_decay", self.epsilon_decay, 0.0..=1.0)?;
        within("learner.least_epsilon", self.least_epsilon, 0.0..=1.0)?;
        self.network.check()
    }
}

impl AsRef<ReplaySettings> for DqnSettings {
    fn as_ref(&self) -> &ReplaySettings {
        &self.experience
    }
}

/// [`Dqn`]'s networks and replay.
pub struct DqnAgent<E: Encoder> {
    settings: DqnSettings,
    blueprint: Blueprint,
    device: Device,
    network: Trained<(E, Mlp)>,
    target: (E, Mlp),
    average: (E, Mlp),
    memory: Memory,
    epsilon: f64,
    loss: RunningMean,
}

/// What a checkpoint holds of a [`DqnAgent`].
#[derive(Serialize, Deserialize)]
pub struct DqnState<'a> {
    network: TrainedState,
    target: Weights,
    average: Weights,
    memory: Cow<'a, Memory>,
    epsilon: f64,
    loss: (f32, u64),
}

impl<E: Encoder> DqnAgent<E> {
    /// Learns from one batch, once the warm-up is over. It reads nothing back from the device.
    fn update(&mut self) {
        let Some(picks) = self.memory.draw(&self.settings.experience) else { return };
        let parts = picks.par_chunks(rows_per_part(picks.len(), &self.device));
        let lessons =
            parts.map(|part| self.lesson(self.memory.replay.gather(part, &[], &self.device).0));
        let Lesson { gradients, measure } = Lesson::sum(lessons.collect());

        let (settings, updates) = (&self.settings, self.memory.updates);
        self.network
            .set_learning_rate(settings.learning_rate * annealed(updates, settings.anneal_updates));
        self.network.step(gradients);
        self.loss.add(measure);
        blend(&mut self.target, &self.network.module, settings.target_rate as f32);
        if settings.average_rate < 1.0 {
            follow(&mut self.average, &self.network.module, settings.average_rate, updates);
        }
    }

    /// The squared error of the taken actions' values, as this part's share of the batch's mean.
    fn lesson(&self, batch: Transitions) -> Lesson {
        let (next, mask) = split_rows(batch.next_observations, &self.blueprint.action);
        let next_values = self.values(&self.target, next.clone());
        let ranking = if self.settings.double {
            self.values(&self.network.module, next)
        } else {
            next_values.clone()
        };
        let mut targets = batch.rewards
            + batch.discounts * next_values.gather(1, masked(ranking, mask).argmax(1));

        let learning = self.network.module.clone().train();
        let (seen, mask) = split_rows(batch.observations, &self.blueprint.action);
        let values = self.values(&learning, seen);
        let taken = values.clone().gather(1, batch.actions.int());
        if self.settings.gap_share > 0.0 {
            let gaps = masked(values.without_autodiff(), mask).max_dim(1)
                - taken.clone().without_autodiff();
            targets = targets - gaps * self.settings.gap_share;
        }
        let errors = taken - targets;
        Lesson::new(&learning, errors.square().sum() / self.settings.experience.batch as f32)
    }

    /// `[rows, actions]`
    fn values(&self, (encoder, head): &(E, Mlp), observations: Tensor<2>) -> Tensor<2> {
        let (outputs, actions) =
            (head.forward(encoder.encode(observations).features), self.blueprint.action.choices());
        if !self.settings.dueling {
            return outputs;
        }
        let advantages = outputs.clone().narrow(1, 0, actions);
        advantages.clone() + (outputs.narrow(1, actions, 1) - advantages.mean_dim(1))
    }
}

impl<E: Encoder> Explorer for DqnAgent<E> {
    fn explore(&mut self, rows: &[f32]) -> Result<Choices> {
        let rng = &mut self.memory.rng;
        let actions = outputs(
            &self.network.module,
            &self.blueprint,
            rows,
            &self.device,
            |values, mask, action| {
                let is_random = rng.random_bool(self.epsilon);
                action[0] = best_allowed(
                    values.iter().map(|&value| if is_random { rng.random() } else { value }),
                    mask,
                ) as f32;
            },
        )?;
        Ok(Choices { actions, attention: None })
    }

    fn remember(&mut self, transition: Transition) {
        self.memory.push(transition);
    }
}

impl<E: Encoder> Agent for DqnAgent<E> {
    const NAME: &'static str = E::DQN;
    type Settings = DqnSettings;
    type Policy = NetworkPolicy<E>;
    type State<'a> = DqnState<'a>;

    fn new(team: &Team, settings: &DqnSettings, seed: u64, device: &Device) -> Result<Self> {
        if team.action.choices() == 0 {
            return Err(Error::Policy(format!(
                "`{}` needs discrete actions, not {}",
                E::DQN,
                team.action
            )));
        }
        settings.network.check_batch(team, settings.experience.batch)?;
        let (mut rng, device) = (crate::learner_rng(seed), device.clone().inner());
        let blueprint =
            Blueprint::new(team, &settings.network).with_extra_outputs(settings.dueling.into());
        let network = blueprint.build::<E>(&mut rng, &device)?;
        Ok(Self {
            target: network.clone(),
            average: network.clone(),
            network: Trained::new(network, settings.learning_rate),
            memory: Memory::new(team, &settings.experience, rng)?,
            epsilon: 1.0,
            loss: RunningMean::default(),
            settings: settings.clone(),
            blueprint,
            device,
        })
    }

    fn unused_settings(_: &Team) -> Unused {
        NetworkSettings::unused::<E>()
    }

    fn learn(&mut self, episodes: u64) {
        self.epsilon =
            self.settings.epsilon_decay.powf(episodes as f64).max(self.settings.least_epsilon);
        self.update();
    }

    fn take_metrics(&mut self) -> Result<Vec<(&'static str, f64)>> {
        let counters = [("updates", self.memory.updates as f64), ("epsilon", self.epsilon)];
        Ok(counters.into_iter().chain(self.loss.take("critic_loss")?).collect())
    }

    fn policy(&self) -> NetworkPolicy<E> {
        let network =
            if self.settings.average_rate < 1.0 { &self.average } else { &self.network.module };
        NetworkPolicy::new(E::DQN, &self.blueprint, network.clone(), &self.device)
    }

    fn state(&self) -> Result<DqnState<'_>> {
        Ok(DqnState {
            network: self.network.state()?,
            target: Weights::of(&self.target)?,
            average: Weights::of(&self.average)?,
            memory: Cow::Borrowed(&self.memory),
            epsilon: self.epsilon,
            loss: self.loss.state()?,
        })
    }

    fn restore(&mut self, state: DqnState) -> Result<()> {
        self.network.restore(state.network)?;
        state.target.load_into(&mut self.target)?;
        state.average.load_into(&mut self.average)?;
        (self.epsilon, self.loss) =
            (state.epsilon, RunningMean::from_state(state.loss, &self.device));
        self.memory.restore(state.memory.into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::{ActionSpace, ObservationSpace};
    use crate::weights::{download, upload};

    #[test]
    fn the_loss_matches_a_loop_over_unequal_rows_with_masks() {
        let team = Team::new(1, ObservationSpace::vector(1), ActionSpace::Discrete(3));
        let rows = [
            ([0.3, 1.0, 1.0, 1.0], 0, 1.0, 0.9, [2.0, 1.0, 1.0, 1.0]),
            ([-1.0, 1.0, 1.0, 1.0], 2, -2.0, 0.5, [-3.0, 0.0, 1.0, 0.0]),
            ([4.0, 1.0, 1.0, 0.0], 1, 0.5, 0.0, [0.0; 4]),
        ];
        for (double, dueling, gap_share) in
            [(false, false, 0.0), (true, false, 0.5), (true, true, 0.0)]
        {
            let experience = ReplaySettings { batch: 3, ..ReplaySettings::default() };
            let settings =
                DqnSettings { double, dueling, gap_share, experience, ..DqnSettings::default() };
            let [mut agent, other] = [0, 1].map(|seed| {
                DqnAgent::<Flat>::new(&team, &settings, seed, &Device::flex()).unwrap()
            });
            agent.target = other.target;
            let values = |network: &(Flat, Mlp), x: f32| {
                let all = download(network.1.forward(upload(vec![x], 1, &Device::flex()))).unwrap();
                let shift = if dueling { all[3] - all[..3].iter().sum::<f32>() / 3.0 } else { 0.0 };
                all[..3].iter().map(|value| value + shift).collect::<Vec<_>>()
            };
            let mut expected = 0.0;
            for (observation, action, reward, discount, next) in &rows {
                let ranking =
                    values(if double { &agent.network.module } else { &agent.target }, next[0]);
                let best = (0..3)
                    .filter(|&a| next[1 + a] == 1.0)
                    .max_by(|&a, &b| ranking[a].total_cmp(&ranking[b]));
                let target = reward
                    + discount * best.map_or(0.0, |best| values(&agent.target, next[0])[best]);
                let now = values(&agent.network.module, observation[0]);
                let most = (0..3)
                    .filter(|&a| observation[1 + a] == 1.0)
                    .map(|a| now[a])
                    .fold(f32::MIN, f32::max);
                expected += (now[*action] - target + gap_share as f32 * (most - now[*action]))
                    .powi(2)
                    / 3.0;
                agent.remember(Transition {
                    observation,
                    action: &[*action as f32],
                    reward: *reward,
                    discount: *discount,
                    next_observation: next,
                });
            }
            let batch = agent.memory.replay.gather(&[0, 1, 2], &[], &Device::flex()).0;
            assert!((download(agent.lesson(batch).measure).unwrap()[0] - expected).abs() < 1e-5);
        }
    }
}

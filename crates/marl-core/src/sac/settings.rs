use serde::{Deserialize, Serialize};

use crate::network::{Encoder, NetworkSettings};
use crate::settings::{Section, Unused, positive, within};
use crate::{ReplaySettings, Result};

/// The `[learner]` table of a SAC run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SacSettings {
    /// Worlds played side by side. A round steps each once.
    pub worlds: usize,
    /// Updates after each round.
    pub updates_per_round: usize,
    /// Transitions in an update. Each is one agent's.
    pub batch: usize,
    /// Transitions kept for replay.
    pub replay: usize,
    /// Transitions gathered before the first update.
    pub warmup: usize,
    /// The weight of a reward one step later.
    pub discount: f64,
    /// Actions whose rewards are summed before the critic's estimate takes over.
    pub return_steps: usize,
    /// Adam's step size, for every network.
    pub learning_rate: f64,
    /// The weight of entropy, alpha: fixed, or where learning it starts.
    pub temperature: f64,
    /// Whether to adjust the temperature toward `target_entropy`.
    pub learn_temperature: bool,
    /// The entropy to aim for, for each number in an action.
    pub target_entropy: f64,
    /// The share of the way that the target networks move when they are updated.
    pub target_rate: f64,
    /// The actor, the temperature and the targets change at every this many updates.
    pub actor_period: u64,
    /// The policy that is evaluated and saved is a running average of the one that explores. It
    /// moves this share of the way at each of the actor's updates; 1 means no averaging.
    pub average_rate: f64,
    /// Whether per-node rewards are weighted by attention, or count in full.
    pub weigh_rewards: bool,
    /// The networks' sizes.
    pub network: NetworkSettings,
}

impl SacSettings {
    pub(super) fn unused<E: Encoder>(&self) -> Unused {
        NetworkSettings::unused::<E>().when(
            !self.learn_temperature,
            &["learner.target_entropy"],
            "`learner.learn_temperature` is false",
        )
    }
}

impl Default for SacSettings {
    fn default() -> Self {
        Self {
            worlds: 8,
            updates_per_round: 1,
            batch: 256,
            replay: 100_000,
            warmup: 1_000,
            discount: 0.99,
            return_steps: 3,
            learning_rate: 1e-3,
            temperature: 0.05,
            learn_temperature: false,
            target_entropy: -1.0,
            target_rate: 0.02,
            actor_period: 2,
            average_rate: 0.005,
            weigh_rewards: true,
            network: NetworkSettings::default(),
        }
    }
}

impl Section for SacSettings {
    fn check(&self) -> Result<()> {
        let Self {
            worlds, updates_per_round, batch, replay, warmup, discount, return_steps, ..
        } = *self;
        ReplaySettings { worlds, updates_per_round, batch, replay, warmup, discount, return_steps }
            .check()?;
        within("learner.learning_rate", self.learning_rate, positive(1e30))?;
        if self.learn_temperature {
            within("learner.temperature", self.temperature, positive(1e6))?;
        }
        within("learner.temperature", self.temperature, 0.0..=1e6)?;
        within("learner.target_entropy", self.target_entropy, -100.0..=100.0)?;
        within("learner.target_rate", self.target_rate, positive(1.0))?;
        within("learner.actor_period", self.actor_period, 1..)?;
        within("learner.average_rate", self.average_rate, positive(1.0))?;
        self.network.check()
    }
}

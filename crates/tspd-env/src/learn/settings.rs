//! The `[learner]` table of a routing run.

use marl_core::settings::{Section, positive, within};
use marl_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// How a [`Solver`](super::Solver) is trained. A step is one move that is learned from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrainerSettings {
    /// Learning from the search's tours, which comes first.
    pub imitation: ImitationSettings,
    /// REINFORCE, which follows.
    pub reinforce: ReinforceSettings,
    /// The largest norm of a gradient.
    pub gradient_limit: f64,
    /// The network's sizes.
    pub network: NetworkSettings,
}

/// The `learner.imitation` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImitationSettings {
    /// How long it lasts. With 0, the run is REINFORCE alone.
    pub steps: u64,
    /// Instances in an update, at `game.nodes` stops. Larger instances come in fewer.
    pub batch: usize,
    /// Adam's largest step size. It falls to a twentieth by the end.
    pub learning_rate: f64,
    /// The search's attempts for each stop of an instance.
    pub attempts_per_stop: u64,
    /// How often each solved instance is learned from, on average.
    pub reuse: usize,
    /// Solved instances kept, of each size.
    pub kept: usize,
}

/// The `learner.reinforce` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReinforceSettings {
    /// The steps over which the step size falls to a twentieth, where it stays.
    pub steps: u64,
    /// Instances in an update, at `game.nodes` stops. Larger instances come in fewer.
    pub batch: usize,
    /// Adam's largest step size.
    pub learning_rate: f64,
    /// Plays drawn on each instance. Each is judged against the mean of the greedy play and the
    /// other drawn ones: with 1, against the greedy play alone.
    pub samples: usize,
    /// The weight of each move's entropy, against costs in tenths of the greedy play's.
    pub entropy: f64,
}

/// The `learner.network` table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NetworkSettings {
    /// Of each stop's encoding, and of the LSTM.
    pub width: usize,
    /// Attention heads, which must divide the width.
    pub heads: usize,
    /// The encoder's layers.
    pub layers: usize,
    /// The hidden width of each layer's feed-forward network.
    pub feed_forward: usize,
}

impl Default for TrainerSettings {
    fn default() -> Self {
        Self {
            imitation: ImitationSettings {
                steps: 0,
                batch: 64,
                learning_rate: 2e-3,
                attempts_per_stop: 50,
                reuse: 6,
                kept: 100_000,
            },
            reinforce: ReinforceSettings {
                steps: 1_000_000,
                batch: 16,
                learning_rate: 2e-4,
                samples: 7,
                entropy: 0.002,
            },
            gradient_limit: 1.0,
            network: NetworkSettings { width: 64, heads: 4, layers: 3, feed_forward: 128 },
        }
    }
}

impl Section for TrainerSettings {
    fn check(&self) -> Result<()> {
        let Self { imitation, reinforce, gradient_limit, network } = self;
        within("learner.imitation.batch", imitation.batch, 1..=8192)?;
        within("learner.imitation.learning_rate", imitation.learning_rate, positive(1e30))?;
        within("learner.imitation.attempts_per_stop", imitation.attempts_per_stop, 1..=100_000)?;
        within("learner.imitation.reuse", imitation.reuse, 1..=1000)?;
        within("learner.imitation.kept", imitation.kept, 1..=10_000_000)?;
        within("learner.reinforce.steps", reinforce.steps, 1..)?;
        within("learner.reinforce.batch", reinforce.batch, 1..=8192)?;
        within("learner.reinforce.learning_rate", reinforce.learning_rate, positive(1e30))?;
        within("learner.reinforce.samples", reinforce.samples, 1..=64)?;
        within("learner.reinforce.entropy", reinforce.entropy, 0.0..=100.0)?;
        within("learner.gradient_limit", *gradient_limit, positive(1e30))?;
        network.check()
    }
}

impl NetworkSettings {
    pub(super) fn check(&self) -> Result<()> {
        within("learner.network.width", self.width, 1..=1024)?;
        within("learner.network.heads", self.heads, 1..=64)?;
        within("learner.network.layers", self.layers, ..=16)?;
        within("learner.network.feed_forward", self.feed_forward, 1..=4096)?;
        let (square, feed_forward) = (self.width * self.width, self.width * self.feed_forward);
        marl_core::weights::check_size(
            self.layers * (4 * square + 2 * feed_forward) + 30 * square,
        )?;
        let uneven =
            || Error::Setting("`learner.network.heads` must divide `learner.network.width`".into());
        self.width.is_multiple_of(self.heads).then_some(()).ok_or_else(uneven)
    }
}

use serde::{Deserialize, Serialize};

use super::Encoder;
use crate::Result;
use crate::game::Team;
use crate::settings::{Section, Unused, within};
use crate::weights::check_memory;

/// The `[learner.network]` table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NetworkSettings {
    /// The widths of the hidden layers after the encoder.
    pub hidden: Vec<usize>,
    /// Attention heads.
    pub heads: usize,
    /// The width of each head.
    pub head_width: usize,
    /// Whether every node gets the same weight, to measure what attention adds.
    pub uniform_attention: bool,
}

impl NetworkSettings {
    /// About how many numbers an update holds for each of a `team`'s transitions: copies of its two
    /// observations, and the activations and gradients of an actor and a critic.
    pub(crate) fn numbers_per_transition(&self, team: &Team) -> usize {
        6 * (team.row_width() + team.action.scores()) + 4 * self.hidden.iter().sum::<usize>()
    }

    /// Refuses a batch that does not fit in memory.
    pub(crate) fn check_batch(&self, team: &Team, batch: usize) -> Result<()> {
        let settings = "`learner.batch` with this game and `learner.network.hidden`";
        check_memory(settings, &[batch, self.numbers_per_transition(team)])
    }

    /// What a learner with the encoder `E` would not read.
    pub(crate) fn unused<E: Encoder>() -> Unused {
        let attention = [
            "learner.network.heads",
            "learner.network.head_width",
            "learner.network.uniform_attention",
            "learner.weigh_rewards",
        ];
        Unused::default().when(
            !E::MAY_ATTEND,
            &attention,
            "this algorithm's network has no attention",
        )
    }
}

impl Default for NetworkSettings {
    fn default() -> Self {
        Self { hidden: vec![128, 128], heads: 1, head_width: 32, uniform_attention: false }
    }
}

impl Section for NetworkSettings {
    fn check(&self) -> Result<()> {
        within("the length of learner.network.hidden", self.hidden.len(), ..=16)?;
        for &width in &self.hidden {
            within("learner.network.hidden", width, 1..=4096)?;
        }
        let weights: usize = self.hidden.windows(2).map(|pair| pair[0] * pair[1]).sum();
        within("the number of weights in learner.network.hidden", weights, ..=20_000_000)?;
        within("learner.network.heads", self.heads, 1..=32)?;
        within("learner.network.head_width", self.head_width, 1..=1024)
    }
}

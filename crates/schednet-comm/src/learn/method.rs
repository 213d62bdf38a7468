//! SchedNet and its baselines, as types.

use super::Trainer;
use crate::Scheduler;

/// The algorithm `schednet`.
pub type SchedNet<T> = Trainer<T, { Kind::SchedNet as u8 }>;

/// Counterfactual multi-agent policy gradients, without messages: the algorithm `coma`.
pub type Coma<T> = Trainer<T, { Kind::Coma as u8 }>;

/// Independent Q-learners, without messages: the algorithm `idqn`.
pub type Idqn<T> = Trainer<T, { Kind::Idqn as u8 }>;

/// Q-learners that all speak, and learn through each other's errors what to say: the algorithm `dial`.
pub type Dial<T> = Trainer<T, { Kind::Dial as u8 }>;

/// Trained as [`Dial`], but played with k speakers in turn and the others' messages stale: `dial-k`.
pub type DialK<T> = Trainer<T, { Kind::DialK as u8 }>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    SchedNet,
    Coma,
    Idqn,
    Dial,
    DialK,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::SchedNet, Self::Coma, Self::Idqn, Self::Dial, Self::DialK];

    pub const fn name(self) -> &'static str {
        ["schednet", "coma", "idqn", "dial", "dial-k"][self as usize]
    }

    /// The scheduler that it trains with, if the settings ask for this one.
    pub fn scheduler(self, asked: Scheduler) -> Scheduler {
        match self {
            Self::SchedNet => asked,
            Self::Coma | Self::Idqn => Scheduler::Silent,
            Self::Dial | Self::DialK => Scheduler::Full,
        }
    }

    /// Whether the selectors give values, and there is no critic.
    pub fn learns_values(self) -> bool {
        !matches!(self, Self::SchedNet | Self::Coma)
    }
}

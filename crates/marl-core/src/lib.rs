#![doc = include_str!("../README.md")]
//!
//! | To | Use |
//! |---|---|
//! | Define a game | [`Game`], and [`Task`] for its settings, scenarios and scripts; [`game::check`] tests it |
//! | Play it | [`Policy`]: [`Random`], a [`Script`] or a trained network |
//! | Measure and record play | [`evaluation`] |
//! | Train, with checkpoints | [`run`], with a learner from `sac`, `dqn`, `a3c` or `ddpg` |
//! | Compare settings over seeds | [`sweep`] |

pub mod chart;
pub mod classic;
mod error;
pub mod evaluation;
pub mod game;
mod policy;
mod random;
pub mod run;
pub mod scene;
pub mod settings;
pub mod sweep;
mod task;
mod worlds;

#[cfg(feature = "learn")]
pub mod a3c;
#[cfg(feature = "learn")]
mod arena;
#[cfg(feature = "learn")]
mod collector;
#[cfg(feature = "learn")]
pub mod ddpg;
#[cfg(feature = "learn")]
mod device;
#[cfg(feature = "learn")]
pub mod dqn;
#[cfg(feature = "learn")]
pub mod network;
#[cfg(feature = "learn")]
mod off_policy;
#[cfg(feature = "learn")]
mod replay;
#[cfg(feature = "learn")]
pub mod sac;
#[cfg(all(test, feature = "learn"))]
mod testing;
#[cfg(feature = "learn")]
pub mod weights;

#[cfg(feature = "learn")]
pub use {
    arena::{Arena, ArenaState, TeamView},
    burn,
    device::DeviceKind,
    off_policy::{OffPolicy, ReplaySettings},
    replay::Transition,
};

pub use error::{Error, Result};
pub use game::Game;
pub use policy::{Policy, Random, Script};
pub use rand;
pub use random::{Rng, learner_rng};
pub use task::{Contender, Scenario, Task};
pub use worlds::{Seat, Turn};

//! Multi-agent reinforcement learning on [burn](https://burn.dev).
//!
//! | To | Use |
//! |---|---|
//! | Define a game | [`Game`], and [`Task`] for its settings, scenarios and scripts; [`game::check`] tests it |
//! | Play it | [`Policy`]: [`Random`], a [`Script`] or a trained network |
//! | Measure and record play | [`evaluation`] |
//! | Train, with checkpoints | [`run`], with a learner from `sac`, `dqn`, `a3c` or `ddpg` |
//! | Compare settings over seeds | [`sweep`] |
//!
//! Without the default `learn` feature, the crate does not need burn, and has everything but the
//! training.
//!
//! ```
//! use marl_core::evaluation::evaluate;
//! use marl_core::game::*;
//! use marl_core::{Rng, Script};
//!
//! /// Say the number that you see.
//! #[derive(Clone)]
//! struct Echo(f32);
//!
//! impl Game for Echo {
//!     fn teams(&self) -> Vec<Team> {
//!         vec![Team::new(1, ObservationSpace::vector(1), ActionSpace::continuous(1, 0.0, 1.0))]
//!     }
//!     fn reset(&mut self, rng: &mut Rng) {
//!         self.0 = rand::RngExt::random(rng);
//!     }
//!     fn observe(&self, _agent: usize, observation: &mut Observation) {
//!         observation.own()[0] = self.0;
//!     }
//!     fn step(&mut self, actions: &Actions, rewards: &mut Rewards, _: &mut Rng) -> Outcome {
//!         rewards.add(0, 1.0 - (actions.continuous(0)[0] - self.0).abs());
//!         Outcome::Terminated
//!     }
//! }
//!
//! let script = Script::new(|game: &Echo, actions: &mut Actions| actions.set(0, &[game.0]));
//! let summary = evaluate(&Echo(0.0), &[&script], 100, 0)?;
//! assert_eq!(summary.value("mean_return"), Some(1.0));
//! # Ok::<(), marl_core::Error>(())
//! ```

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
    replay::{Transition, rows_per_part},
};

pub use error::{Error, Result};
pub use game::Game;
pub use policy::{Policy, Random, Script};
pub use rand;
pub use random::{Rng, learner_rng};
pub use task::{Contender, Scenario, Task};
pub use worlds::{Seat, Turn};

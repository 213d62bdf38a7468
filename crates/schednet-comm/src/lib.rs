//! Agents that learn who speaks on a limited channel, what to say, and what to do.
//!
//! After Kim et al., "Learning to Schedule Communication in Multi-agent Reinforcement Learning",
//! ICLR 2019. In each step, every agent turns its own observation into a weight, a [`Scheduler`] picks
//! k speakers, and their messages of l numbers go to everyone.
//!
//! With the default `learn` feature, `learn` trains such a team on any [`Task`](marl_core::Task) with
//! discrete actions. [`PredatorPrey`] and [`Navigation`] are the paper's.
//!
//! ```
//! use marl_core::{Random, Task, evaluation::evaluate};
//! use schednet_comm::PredatorPrey;
//!
//! let summary = evaluate(&PredatorPrey::default().game(), &[&Random], 50, 0)?;
//! assert!(summary.value("mean_steps") > Some(300.0));
//! # Ok::<(), marl_core::Error>(())
//! ```

mod channel;
#[cfg(feature = "learn")]
pub mod learn;
mod tasks;

pub use channel::{Channel, Scheduler};
pub use tasks::{Navigation, NavigationGame, PredatorPrey, PredatorPreyGame};

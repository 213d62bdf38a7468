#![doc = include_str!("../README.md")]
//!
//! [`Channel`] and [`Scheduler`] pick the speakers. [`PredatorPrey`] and [`Navigation`] are the paper's tasks.

mod channel;
#[cfg(feature = "learn")]
pub mod learn;
mod tasks;

pub use channel::{Channel, Scheduler};
pub use marl_core;
pub use tasks::{Navigation, NavigationGame, PredatorPrey, PredatorPreyGame};

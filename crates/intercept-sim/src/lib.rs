#![doc = include_str!("../README.md")]
//!
//! [`Intercept`] is the task, with every rule as a setting. It builds an [`InterceptGame`], which
//! adds groups, observations and rewards to the bare rules in [`Field`].

mod drawing;
mod field;
mod game;
mod intruders;
#[cfg(feature = "learn")]
mod pretrained;
mod pursuers;
mod settings;
mod sight;
mod starts;
mod task;

pub use field::{Attempt, Fate, Field, Player};
pub use game::InterceptGame;
pub use intruders::Opponent;
pub use marl_core;
#[cfg(feature = "learn")]
pub use pretrained::pretrained;
pub use pursuers::PursuerScript;
pub use settings::{Formation, Intercept, RewardSettings, Rules, StartSettings, Variety};

/// A position, a heading or a velocity.
pub type Vector = nalgebra::Vector2<f64>;

#![doc = include_str!("../README.md")]
//!
//! [`GridPath`] is the task, [`Grid`] a map, and [`Planner`] the four planners.

mod cost_aware;
mod game;
mod grid;
#[cfg(feature = "learn")]
pub mod hdmadrl;
mod layout;
mod moving_ai;
mod planners;
mod search;
mod settings;
mod trips;
mod view;

pub use game::GridGame;
pub use grid::{Cell, Grid, MOVES, Move, Neighbours, STAY};
pub use marl_core;
pub use moving_ai::{LONGEST_SIDE, Trip};
pub use planners::Planner;
pub use settings::{Costs, GridPath, Loaded, Training};
pub use view::View;

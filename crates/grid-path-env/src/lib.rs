//! Path planning on a grid whose cells flip between blocked and free.
//!
//! After Chen, Wang and Situ (Systems Engineering and Electronics 48(11), 2026,
//! doi:10.12305/j.issn.1001-506X.2026.11.22). [`GridPath`] is the task, on generated grids or on Moving
//! AI's maps. It comes with three [`Planner`]s, and with the default `learn` feature, the paper's
//! learner in `hdmadrl`.
//!
//! ```
//! use grid_path_env::{GridPath, Planner};
//! use marl_core::{Task, evaluation::evaluate};
//!
//! let game = GridPath { p_flip: 0.2, ..GridPath::default() }.game();
//! let summary = evaluate(&game, &[&Planner::wait_aware()], 200, 0)?;
//! assert!(summary.value("success_rate") > Some(0.95));
//! # Ok::<(), marl_core::Error>(())
//! ```

mod game;
mod grid;
#[cfg(feature = "learn")]
pub mod hdmadrl;
mod layout;
mod moving_ai;
mod planners;
mod search;
mod settings;
mod view;

pub use game::GridGame;
pub use grid::{Cell, Grid, MOVES, Move, Neighbours, STAY};
pub use moving_ai::{LONGEST_SIDE, Trip};
pub use planners::Planner;
pub use settings::{Costs, GridPath, Loaded, Training};
pub use view::View;

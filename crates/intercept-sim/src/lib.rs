//! An abstract game of team tag: pursuers try to tag intruders before they reach a zone.
//!
//! Players are points on a plane without units. The rewards and scenarios follow Wu, Ma, Qin, Zhan
//! and Zhang (Acta Automatica Sinica, doi:10.16383/j.aas.c250382). The paper gives no dynamics, so
//! the rules are this crate's own.
//!
//! [`Intercept`] is the task, with every rule as a setting. It builds an [`InterceptGame`], which
//! adds groups, observations and rewards to the bare rules in [`Field`].
//!
//! ```
//! use intercept_sim::{Intercept, PursuerScript};
//! use marl_core::{Task, evaluation::evaluate};
//!
//! let game = Intercept::default().in_scenario("weave")?.game();
//! let summary = evaluate(&game, &[&PursuerScript::AssignLead], 100, 0)?;
//! assert!(summary.value("success_rate").unwrap() > 0.95);
//! # Ok::<(), marl_core::Error>(())
//! ```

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
#[cfg(feature = "learn")]
pub use pretrained::pretrained;
pub use pursuers::PursuerScript;
pub use settings::{Formation, Intercept, RewardSettings, Rules, StartSettings, Variety};

/// A position, a heading or a velocity.
pub type Vector = nalgebra::Vector2<f64>;

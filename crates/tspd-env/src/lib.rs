#![doc = include_str!("../README.md")]
//!
//! | To | Use |
//! |---|---|
//! | State a problem | [`read`], or [`Instance`] and [`Rules`] |
//! | Solve it | [`Search`] |
//! | Price or improve any tour | [`check`], [`split`], [`polish`] |
//! | Show the result | [`Plan`] |
//! | Play it as a game | [`Tspd`], [`Delivery`] |
//! | Train or use a neural solver | `learn`, with the default feature of that name, which needs burn |

mod checker;
mod error;
mod game;
mod instance;
#[cfg(feature = "learn")]
pub mod learn;
mod map;
mod plan;
mod polish;
mod read;
mod rules;
mod search;
mod space;
mod split;
mod tour;
mod units;

pub use checker::{Violation, check};
pub use error::{Error, Result};
pub use game::{Delivery, MOST_NODES, Training, Tspd, TspdGame, Vehicle};
pub use instance::{Instance, MOST_STOPS, Stop};
pub use map::is_map;
pub use marl_core;
pub use plan::Plan;
pub use polish::polish;
pub use read::{Contents, Options, SavedTour, read, read_tours};
pub use rules::{FlightTime, Rules, TruckMetric};
pub use search::{Limit, Search, Solution};
pub use space::{Point, Space};
pub use split::split;
pub use tour::{Operation, Tour};
pub use units::{Amount, Units};

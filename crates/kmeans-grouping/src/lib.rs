#![doc = include_str!("../README.md")]

mod error;
mod first_fit;
mod group;
mod grouper;
mod identity;
mod partition;
mod relocation;
mod settings;

pub use error::Error;
pub use group::{Group, GroupId, Point};
pub use grouper::Grouper;
pub use settings::{GroupCount, Regrouping, Settings};

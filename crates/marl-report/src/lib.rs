#![doc = include_str!("../README.md")]

mod canvas;
mod error;
mod gif;
mod palette;
mod plot;
mod replacing;
mod replay;
mod report;
mod sweep;
mod table;

pub use error::Error;
pub use marl_core;
pub use marl_core::chart::{Chart, Curve, Style};
pub use replacing::is_replaceable;
pub use replay::Replay;
pub use report::Report;
pub use sweep::save_csv;
pub use table::{Cell, Table};

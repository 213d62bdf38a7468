#![doc = include_str!("../README.md")]

mod forest_study;
mod progress;
mod tables;
mod terminal;

pub use forest_study::forest_study;
pub use marl_core;
pub use progress::{start_run, sweep, train};
pub use tables::print_table;
pub use terminal::Meter;

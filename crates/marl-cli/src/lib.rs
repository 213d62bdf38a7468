#![doc = include_str!("../README.md")]

mod counts;
mod forest_study;
mod outputs;
mod printing;
mod progress;
mod signals;
mod tables;
mod terminal;

pub use counts::{count, count_within};
pub use forest_study::forest_study;
pub use marl_core;
pub use outputs::check_replaceable;
pub use printing::{note, print_line};
pub use progress::{repeat_run, start_run, sweep, train};
pub use tables::print_table;
pub use terminal::Meter;

//! The terminal side of `marl`, which the examples share: a progress bar, Ctrl-C, and tables.

mod forest_study;
mod progress;
mod tables;
mod terminal;

pub use forest_study::forest_study;
pub use progress::{start_run, sweep, train};
pub use tables::print_table;
pub use terminal::Meter;

//! The terminal side of `marl`, which the examples share: a progress bar, Ctrl-C, and tables.

mod progress;
mod tables;

pub use progress::{start_run, train};
pub use tables::print_table;

//! What each command does, for any task.

pub mod forest;
mod lineup;
pub mod list;
pub mod play;
mod reading;
pub mod route;
pub mod sweep;
pub mod train;

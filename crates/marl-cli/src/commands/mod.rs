//! What each command does, for any task.

pub mod forest;
mod lineup;
pub mod list;
pub mod play;
pub mod route;
pub mod sweep;
pub mod train;

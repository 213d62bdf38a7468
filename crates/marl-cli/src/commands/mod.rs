//! What each command does, for any task.

mod lineup;
pub mod list;
pub mod play;
pub mod sweep;
pub mod train;

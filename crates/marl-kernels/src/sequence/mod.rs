//! The parts of a pointer network: attention, normalisation, an LSTM and the pointer itself.

mod attend;
mod lstm;
mod normalize;
mod pointer;

pub use attend::attend;
pub use lstm::lstm;
pub use normalize::normalize;
pub use pointer::{RULED_OUT, pointer_scores};

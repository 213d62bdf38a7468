//! The paper's two tasks.

mod navigation;
mod predator_prey;

pub use navigation::{Navigation, NavigationGame};
pub use predator_prey::{PredatorPrey, PredatorPreyGame};

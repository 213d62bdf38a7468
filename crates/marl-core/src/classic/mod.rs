//! Standard games, on which results compare with other libraries'.

mod cartpole;
mod pendulum;
mod spread;

pub use cartpole::{CartPole, CartPoleGame};
pub use pendulum::{Pendulum, PendulumGame};
pub use spread::{Spread, SpreadGame};

#[cfg(test)]
mod tests;

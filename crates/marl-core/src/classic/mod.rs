//! Standard games, on which results compare with other libraries'.

mod pendulum;
mod spread;

pub use pendulum::{Pendulum, PendulumGame};
pub use spread::{Spread, SpreadGame};

#[cfg(test)]
mod tests;

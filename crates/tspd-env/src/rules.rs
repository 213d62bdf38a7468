//! The rules that differ between papers, and between planners.

use marl_core::settings::{Section, within};
use serde::{Deserialize, Serialize};

/// The largest coordinate, speed or time. Sums of them stay far inside an `f32`.
pub(crate) const LARGEST: f64 = 1e12;

/// How the vehicles move. Times and speeds are in the instance's units.
///
/// An operation with a flight takes `launch_time + max(truck, drone) + landing_time`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// Default 1.
    pub truck_speed: f64,
    /// Default 2.
    pub drone_speed: f64,
    /// How the truck gets from one point to another, unless a matrix gives its times.
    pub truck_metric: TruckMetric,
    /// The longest time for a flight's two legs together. Waiting does not count. Default infinite.
    pub flight_limit: f64,
    /// What each launch costs both vehicles. Default 0.
    pub launch_time: f64,
    /// What each landing costs both vehicles. Default 0.
    pub landing_time: f64,
    /// What the truck spends whenever it arrives at a customer. Default 0.
    pub truck_stop_time: f64,
    /// What the drone spends at its customer. Default 0.
    pub drone_stop_time: f64,
    /// Whether each leg's time is rounded down to a whole number. Default false.
    pub round_down: bool,
    /// Whether the drone may land at the stop where it took off. Default true.
    pub loops: bool,
    /// Whether the truck may come to a stop again, or pass the depot. Default true.
    pub revisits: bool,
}

/// The truck's path between two points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TruckMetric {
    /// A straight line, like the drone's.
    Straight,
    /// Along the axes of the plane.
    Manhattan,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            truck_speed: 1.0,
            drone_speed: 2.0,
            truck_metric: TruckMetric::Straight,
            flight_limit: f64::INFINITY,
            launch_time: 0.0,
            landing_time: 0.0,
            truck_stop_time: 0.0,
            drone_stop_time: 0.0,
            round_down: false,
            loops: true,
            revisits: true,
        }
    }
}

impl Rules {
    /// These rules with neither loops nor revisits, as in most published tables.
    pub fn without_loops(self) -> Self {
        Self { loops: false, revisits: false, ..self }
    }

    /// Whether two legs that take this long together are within the limit, but for rounding.
    pub(crate) fn allows_flight(&self, legs: f64) -> bool {
        legs <= self.flight_limit * (1.0 + 1e-6)
    }

    /// The time of an operation, from the truck's time and that of the drone's two legs.
    pub(crate) fn operation_time(&self, truck: f64, legs: f64) -> f64 {
        self.launch_time + truck.max(legs + self.drone_stop_time) + self.landing_time
    }
}

impl Section for Rules {
    fn check(&self) -> marl_core::Result<()> {
        self.check_under("")
    }
}

impl Rules {
    /// An error names its rule after this `prefix`.
    pub(crate) fn check_under(&self, prefix: &str) -> marl_core::Result<()> {
        let key = |name: &str| format!("{prefix}{name}");
        within(&key("truck_speed"), self.truck_speed, 1.0 / LARGEST..=LARGEST)?;
        within(&key("drone_speed"), self.drone_speed, 1.0 / LARGEST..=LARGEST)?;
        within(&key("flight_limit"), self.flight_limit, 0.0..)?;
        within(&key("launch_time"), self.launch_time, 0.0..=LARGEST)?;
        within(&key("landing_time"), self.landing_time, 0.0..=LARGEST)?;
        within(&key("truck_stop_time"), self.truck_stop_time, 0.0..=LARGEST)?;
        within(&key("drone_stop_time"), self.drone_stop_time, 0.0..=LARGEST)
    }
}

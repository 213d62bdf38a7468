//! The rules that differ between papers, and between planners.

use marl_core::settings::{Section, within};
use serde::{Deserialize, Serialize};

/// The largest coordinate, speed or time. Sums of them stay far inside an `f32`.
pub(crate) const LARGEST: f64 = 1e12;
/// A flight may pass a limit by this factor, for rounding.
pub(crate) const LEEWAY: f64 = 1.0 + 1e-6;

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
    /// The longest distance of a flight's two legs together. Default infinite.
    #[serde(default = "unlimited")]
    pub range: f64,
    /// The longest time of a flight, as `flight_time` counts it. Default infinite.
    pub flight_limit: f64,
    /// What counts toward `flight_limit`. Default [`FlightTime::Legs`], as in the benchmarks.
    #[serde(default)]
    pub flight_time: FlightTime,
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

/// The part of a flight that counts toward [`Rules::flight_limit`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FlightTime {
    /// Only the two legs, as if the drone rested whenever it waits.
    #[default]
    Legs,
    /// All the time from take-off until the drone is back on the truck: the legs, the stop at the
    /// customer, any wait for the truck, and the landing.
    Aloft,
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

fn unlimited() -> f64 {
    f64::INFINITY
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            truck_speed: 1.0,
            drone_speed: 2.0,
            truck_metric: TruckMetric::Straight,
            range: unlimited(),
            flight_limit: unlimited(),
            flight_time: FlightTime::Legs,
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

    /// What counts toward the flight limit, from the truck's time and that of the drone's two legs.
    pub(crate) fn counted_time(&self, truck: f64, legs: f64) -> f64 {
        match self.flight_time {
            FlightTime::Legs => legs,
            FlightTime::Aloft => truck.max(legs + self.drone_stop_time) + self.landing_time,
        }
    }

    /// Whether such a flight is within the flight limit, but for rounding.
    pub(crate) fn allows_flight(&self, truck: f64, legs: f64) -> bool {
        self.counted_time(truck, legs) <= self.flight_limit * LEEWAY
    }

    /// The longest time of a flight's two legs, under the range and the flight limit together.
    pub(crate) fn longest_legs(&self) -> f64 {
        (self.flight_limit - self.counted_time(0.0, 0.0)).min(self.range / self.drone_speed)
    }

    /// The longest time that the truck may take while the drone is out.
    pub(crate) fn longest_drive(&self) -> f64 {
        match self.flight_time {
            FlightTime::Legs => unlimited(),
            FlightTime::Aloft => self.flight_limit - self.landing_time,
        }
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
        within(&key("range"), self.range, 0.0..)?;
        within(&key("flight_limit"), self.flight_limit, 0.0..)?;
        within(&key("launch_time"), self.launch_time, 0.0..=LARGEST)?;
        within(&key("landing_time"), self.landing_time, 0.0..=LARGEST)?;
        within(&key("truck_stop_time"), self.truck_stop_time, 0.0..=LARGEST)?;
        within(&key("drone_stop_time"), self.drone_stop_time, 0.0..=LARGEST)
    }
}

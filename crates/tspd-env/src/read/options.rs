//! What a user adds to a file, or changes in it.

use std::path::PathBuf;

use marl_files::quoted;

use crate::units::Dimension::{Length, Speed, Time};
use crate::{Amount, Error, FlightTime, Instance, Result, Rules, Stop, TruckMetric, Units};

/// Settings for [`read`](super::read). Whatever is `None` stays as the file has it; see [`Rules`].
///
/// Stops in degrees, or with a unit for x and y, need amounts with units, and others bare numbers.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Options {
    /// The depot's name.
    pub depot: Option<String>,
    /// The unit of a sheet's x and y, unless its header has one, as in `x (km)`.
    pub xy_unit: Option<String>,
    /// A sheet of driving times between the stops, by name.
    pub truck_times: Option<PathBuf>,
    /// Their unit, unless the sheet states it.
    pub truck_times_unit: Option<String>,
    /// With units, the default is 30 km/h.
    pub truck_speed: Option<Amount>,
    /// With units, the default is 60 km/h.
    pub drone_speed: Option<Amount>,
    pub truck_metric: Option<TruckMetric>,
    /// The longest distance of one flight, there and on.
    pub range: Option<Amount>,
    /// The longest time from take-off to landing, waiting included. This and the range both hold,
    /// and either replaces a file's own limit.
    pub flight_limit: Option<Amount>,
    pub launch_time: Option<Amount>,
    pub landing_time: Option<Amount>,
    pub truck_stop_time: Option<Amount>,
    pub drone_stop_time: Option<Amount>,
    pub round_down: Option<bool>,
    pub loops: Option<bool>,
    pub revisits: Option<bool>,
}

impl Options {
    /// The stop that is named as the depot, if one is.
    pub(super) fn depot_among(&self, stops: &[Stop]) -> Result<Option<usize>> {
        let Some(name) = self.depot.as_deref().map(str::trim) else { return Ok(None) };
        let mut found =
            (0..stops.len()).filter(|&stop| stops[stop].name.to_lowercase() == name.to_lowercase());
        match (found.next(), found.next()) {
            (Some(depot), None) => Ok(Some(depot)),
            (first, _) => {
                let how_many = if first.is_some() { "more than one stop is" } else { "no stop is" };
                Err(Error::Instance(format!(
                    "the depot is to be {}, but {how_many} called so",
                    quoted(name)
                )))
            }
        }
    }

    pub(super) fn apply(&self, mut instance: Instance) -> Result<Instance> {
        let (old, units) = (*instance.rules(), instance.units());
        let measure = |amount: &Option<Amount>, name, dimension| {
            amount.as_ref().map(|amount| amount.measure(name, dimension, units)).transpose()
        };
        let drone_speed =
            measure(&self.drone_speed, "drone's speed", Speed)?.unwrap_or(old.drone_speed);
        let range = measure(&self.range, "range", Length)?;
        let flight_limit = measure(&self.flight_limit, "flight limit", Time)?;
        let own_limit = if range.is_some() { f64::INFINITY } else { old.flight_limit };
        let rules = Rules {
            truck_speed: measure(&self.truck_speed, "truck's speed", Speed)?
                .unwrap_or(old.truck_speed),
            drone_speed,
            truck_metric: self.truck_metric.unwrap_or(old.truck_metric),
            range: range.unwrap_or(old.range),
            flight_limit: flight_limit.unwrap_or(own_limit),
            flight_time: if flight_limit.is_some() { FlightTime::Aloft } else { old.flight_time },
            launch_time: measure(&self.launch_time, "launch time", Time)?
                .unwrap_or(old.launch_time),
            landing_time: measure(&self.landing_time, "landing time", Time)?
                .unwrap_or(old.landing_time),
            truck_stop_time: measure(&self.truck_stop_time, "stop time", Time)?
                .unwrap_or(old.truck_stop_time),
            drone_stop_time: measure(&self.drone_stop_time, "drone's stop time", Time)?
                .unwrap_or(old.drone_stop_time),
            round_down: self.round_down.unwrap_or(old.round_down),
            loops: self.loops.unwrap_or(old.loops),
            revisits: self.revisits.unwrap_or(old.revisits),
        };
        if let Some(depot) = self.depot_among(instance.stops())? {
            instance = instance.with_depot(depot)?;
        }
        let conflict = match self.truck_times {
            Some(_) if units == Units::Plain => {
                "beside a matrix of times, the drone needs real distances: give the stops in degrees, or the unit of x and y"
            }
            Some(_) if self.truck_speed.is_some() || self.truck_metric.is_some() => {
                "a matrix of times replaces the truck's speed and metric; give one or the other"
            }
            _ => return instance.with_rules(rules),
        };
        Err(Error::Instance(conflict.into()))
    }
}

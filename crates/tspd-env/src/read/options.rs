//! What a user adds to a file, or changes in it.

use std::path::PathBuf;

use marl_files::{Dialect, TextError, quoted};

use super::names::stems_from;
use crate::units::Dimension::{Length, Speed, Time};
use crate::{Amount, Error, FlightTime, Instance, Result, Rules, Stop, TruckMetric, Units};

/// Settings for [`read`](super::read). Whatever is `None` stays as the file has it; see [`Rules`].
///
/// Stops in degrees, or with a unit for x and y, need amounts with units, and others bare numbers.
/// Messages call a field by its flag of `marl route`, such as `--xy-unit` for `xy_unit`.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Options {
    /// How the files were saved. It holds for the matrix too.
    pub dialect: Dialect,
    /// The heading of the stops' names, where it is not a usual one.
    pub name: Option<String>,
    /// Likewise for the latitudes. If it is also `longitude`, each cell holds both.
    pub latitude: Option<String>,
    /// Likewise for the longitudes.
    pub longitude: Option<String>,
    /// Leaves out the rows without a place, which are otherwise an error.
    pub skip_unplaced: bool,
    /// Accepts stops in degrees that lie over 1,000 km from a compact rest.
    pub allow_far_stops: bool,
    /// Keeps the drone from every stop. A matrix then needs no places beside it.
    pub truck_only: bool,
    /// The depot's name.
    pub depot: Option<String>,
    /// The unit of a sheet's x and y, unless its header has one, as in `x (km)`. It may also
    /// be `degrees`, with x as the longitude, or `none`.
    pub xy_unit: Option<String>,
    /// A sheet of driving times between the stops, by name or in their order.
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
        let wanted = name.to_lowercase();
        let mut found = (0..stops.len()).filter(|&stop| stops[stop].name.to_lowercase() == wanted);
        match (found.next(), found.next()) {
            (Some(depot), None) => Ok(Some(depot)),
            _ => {
                let is_namesake = |stop: &&Stop| stems_from(&stop.name.to_lowercase(), &wanted);
                let problem = match stops.iter().find(is_namesake) {
                    Some(stop) => format!("a whole name is needed, such as {}", quoted(&stop.name)),
                    None => "no stop is called so".to_owned(),
                };
                Err(Error::Instance(format!("the depot is to be {}, but {problem}", quoted(name))))
            }
        }
    }

    /// For a file that is no sheet of stops, where these settings would do nothing.
    pub(super) fn refuse_column_settings(&self) -> Result<(), TextError> {
        let settings = [
            ("--xy-unit", &self.xy_unit),
            ("--name", &self.name),
            ("--latitude", &self.latitude),
            ("--longitude", &self.longitude),
        ];
        match settings.iter().find(|(_, value)| value.is_some()) {
            Some((flag, _)) => Err(TextError::new(format!("`{flag}` is only for a CSV of stops"))),
            None => Ok(()),
        }
    }

    /// For a file that is no matrix itself.
    pub(super) fn refuse_lone_times_unit(&self) -> Result<(), TextError> {
        match self.truck_times_unit.is_some() && self.truck_times.is_none() {
            true => Err(TextError::new("`--truck-times-unit` is given, but no `--truck-times`")),
            false => Ok(()),
        }
    }

    pub(super) fn apply(&self, mut instance: Instance) -> Result<Instance> {
        self.refuse_conflicts(&instance)?;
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
        if self.truck_only {
            instance = instance.without_drone();
        }
        instance.with_rules(rules)
    }

    fn refuse_conflicts(&self, instance: &Instance) -> Result<()> {
        let conflict = if instance.units() == Units::Minutes && !self.truck_only {
            "beside a matrix of times, the drone needs real distances: give the stops in degrees, \
             their unit with `--xy-unit`, or `--truck-only`"
        } else if instance.has_truck_times()
            && (self.truck_speed.is_some() || self.truck_metric.is_some())
        {
            "a matrix of times replaces the truck's speed and metric; give one or the other"
        } else {
            return Ok(());
        };
        Err(Error::Instance(conflict.into()))
    }
}

//! Stops, and the times between them.

use std::sync::Arc;

use marl_core::settings::Section;
use marl_files::quoted;

use crate::rules::{LARGEST, LEEWAY};
use crate::{Error, Point, Result, Rules, Space, TruckMetric, Units};

/// The most stops in an instance, the depot included.
pub const MOST_STOPS: usize = 100_000;

/// The depot or a customer.
#[derive(Clone, Debug, PartialEq)]
pub struct Stop {
    /// What the timetable and the map call it.
    pub name: String,
    /// Where it is.
    pub point: Point,
    /// Whether the drone may serve it.
    pub drone_may_serve: bool,
}

impl Stop {
    /// A stop that either vehicle may serve.
    pub fn new(name: impl ToString, point: Point) -> Self {
        Self { name: name.to_string(), point, drone_may_serve: true }
    }
}

/// A problem to solve. Stops count from 0, in the order given. See the [crate's example](crate).
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    stops: Vec<Stop>,
    depot: usize,
    space: Space,
    rules: Rules,
    units: Units,
    truck_times: Option<Arc<[f64]>>,
    /// Each stop's [`Space::embed`].
    embedded: Vec<[f64; 3]>,
}

impl Instance {
    /// These stops under the default [`Rules`]. The first one is the depot.
    pub fn new(stops: Vec<Stop>, space: Space) -> Result<Self> {
        let count = stops.len();
        if !(1..=MOST_STOPS).contains(&count) {
            return Err(Error::Instance(format!("there are {count} stops, not 1 to {MOST_STOPS}")));
        }
        let limits = space.limits();
        let is_inside = |[x, y]: Point| x.abs() <= limits[0] && y.abs() <= limits[1];
        if let Some(Stop { name, point, .. }) = stops.iter().find(|stop| !is_inside(stop.point)) {
            let problem = format!("{} lies at {point:?}, beyond {limits:?}", quoted(name));
            return Err(Error::Instance(problem));
        }
        if let Space::Table(distances) = &space {
            check_matrix(distances, count)?;
        }
        let embedded = stops.iter().map(|stop| space.embed(stop.point)).collect();
        let (rules, units) = (Rules::default(), Units::Plain);
        Ok(Self { stops, depot: 0, space, rules, units, truck_times: None, embedded })
    }

    /// Points in the plane, named by their numbers. The first one is the depot.
    pub fn from_points(points: &[Point]) -> Result<Self> {
        let stops = points.iter().enumerate().map(|(index, &point)| Stop::new(index, point));
        Self::new(stops.collect(), Space::Plane)
    }

    /// Changes the rules.
    pub fn with_rules(self, rules: Rules) -> Result<Self> {
        rules.check()?;
        if rules.truck_metric == TruckMetric::Manhattan && self.space != Space::Plane {
            return Err(Error::Instance("the Manhattan metric needs plain x and y".into()));
        }
        Ok(Self { rules, ..self })
    }

    /// Says what the numbers are in, for a [`Plan`](crate::Plan). It converts nothing.
    pub fn with_units(self, units: Units) -> Self {
        Self { units, ..self }
    }

    /// Makes another stop the depot.
    pub fn with_depot(self, depot: usize) -> Result<Self> {
        match depot < self.stops.len() {
            true => Ok(Self { depot, ..self }),
            false => Err(Error::Instance(format!("there is no stop {depot}, counted from 0"))),
        }
    }

    /// Gives the truck's driving time from each stop to each, row after row, in place of its speed
    /// and metric. The way back may take another time.
    pub fn with_truck_times(self, times: impl Into<Arc<[f64]>>) -> Result<Self> {
        let times = times.into();
        check_matrix(&times, self.stops.len())?;
        Ok(Self { truck_times: Some(times), ..self })
    }

    /// The same stops, all for the truck.
    pub fn without_drone(mut self) -> Self {
        self.stops.iter_mut().for_each(|stop| stop.drone_may_serve = false);
        self
    }

    /// The depot and the customers.
    pub fn stops(&self) -> &[Stop] {
        &self.stops
    }

    /// The depot's number.
    pub fn depot(&self) -> usize {
        self.depot
    }

    /// What the points mean.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// The rules.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// What the numbers are in.
    pub fn units(&self) -> Units {
        self.units
    }

    /// Whether a matrix gives the truck's times.
    pub(crate) fn has_truck_times(&self) -> bool {
        self.truck_times.is_some()
    }

    /// The truck's time for a leg, with its stop at the end.
    ///
    /// # Panics
    /// If a stop does not exist.
    #[inline(always)]
    pub fn truck_time(&self, from: usize, to: usize) -> f64 {
        if from == to {
            return 0.0;
        }
        let driving = match (&self.truck_times, self.rules.truck_metric) {
            (Some(times), _) => times[from * self.stops.len() + to],
            (None, TruckMetric::Straight) => self.distance(from, to) / self.rules.truck_speed,
            (None, TruckMetric::Manhattan) => {
                self.offset(from, to).map(f64::abs).iter().sum::<f64>() / self.rules.truck_speed
            }
        };
        self.round(driving) + if to == self.depot { 0.0 } else { self.rules.truck_stop_time }
    }

    /// The drone's time for one leg.
    ///
    /// # Panics
    /// If a stop does not exist.
    #[inline(always)]
    pub fn drone_time(&self, from: usize, to: usize) -> f64 {
        if from == to { 0.0 } else { self.round(self.distance(from, to) / self.rules.drone_speed) }
    }

    /// Fails if there is only a matrix, and every point is zero. `user` needs them.
    pub fn check_points(&self, user: &str) -> Result<()> {
        match self.embedded().is_none() && self.stops.iter().all(|stop| stop.point == [0.0; 2]) {
            true => Err(Error::Instance(format!(
                "{user} needs coordinates, and these stops have only a matrix"
            ))),
            false => Ok(()),
        }
    }

    /// The points on a map. The globe is flattened around the depot, in kilometres.
    pub(crate) fn flat_points(&self) -> Vec<Point> {
        let centre = self.stops[self.depot].point;
        self.stops.iter().map(|stop| self.space.flatten(stop.point, centre)).collect()
    }

    pub(crate) fn is_for_drone(&self, stop: usize) -> bool {
        stop != self.depot && self.stops[stop].drone_may_serve
    }

    /// The distance from a launch to a customer and on to a landing.
    pub(crate) fn flight_distance(&self, launch: usize, customer: usize, landing: usize) -> f64 {
        self.distance(launch, customer) + self.distance(customer, landing)
    }

    /// Whether that distance is within the drone's range, but for rounding.
    #[inline]
    pub(crate) fn is_in_range(&self, launch: usize, customer: usize, landing: usize) -> bool {
        let range = self.rules.range;
        range.is_infinite() || self.flight_distance(launch, customer, landing) <= range * LEEWAY
    }

    /// Whether the truck takes the same time for each leg both ways, but for its stop.
    pub(crate) fn is_symmetric(&self) -> bool {
        let table = match (&self.truck_times, &self.space) {
            (Some(table), _) | (None, Space::Table(table)) => table,
            (None, _) => return true,
        };
        let stops = self.stops.len();
        (0..stops)
            .all(|from| (0..from).all(|to| table[from * stops + to] == table[to * stops + from]))
    }

    /// Points whose straight-line distances rank like the truck's, unless a table has those.
    pub(crate) fn embedded(&self) -> Option<&[[f64; 3]]> {
        let is_tabled = self.has_truck_times() || matches!(self.space, Space::Table(_));
        (!is_tabled).then_some(&self.embedded)
    }

    #[inline(always)]
    pub(crate) fn distance(&self, from: usize, to: usize) -> f64 {
        if let Space::Table(distances) = &self.space {
            return distances[from * self.stops.len() + to];
        }
        let [x, y, z] = self.offset(from, to);
        self.space.distance((x * x + y * y + z * z).sqrt())
    }

    #[inline]
    fn offset(&self, from: usize, to: usize) -> [f64; 3] {
        let (from, to) = (self.embedded[from], self.embedded[to]);
        [to[0] - from[0], to[1] - from[1], to[2] - from[2]]
    }

    #[inline]
    fn round(&self, time: f64) -> f64 {
        // Times are not negative, and a cast costs no call where `floor` is not an instruction.
        if self.rules.round_down { time as u64 as f64 } else { time }
    }
}

fn check_matrix(values: &[f64], stops: usize) -> Result<()> {
    let problem = if values.len() != stops * stops {
        format!("{stops} stops need a matrix of {} numbers, not {}", stops * stops, values.len())
    } else if let Some(at) = values.iter().position(|value| !(0.0..=LARGEST).contains(value)) {
        let (from, to, value) = (at / stops, at % stops, values[at]);
        format!("the matrix has {value} from stop {from} to {to}, which is not 0 to {LARGEST:e}")
    } else {
        return Ok(());
    };
    Err(Error::Instance(problem))
}

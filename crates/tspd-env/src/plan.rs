//! A solution for people and for scripts: a timetable, and JSON.

use std::fmt;

use marl_files::printable;
use serde_json::{Value, json};

use crate::{FlightTime, Instance, Operation, Solution, Space, TruckMetric, Units};

/// A solution with its instance. It displays as a timetable. See the [crate's example](crate).
///
/// Its methods panic if the tour has not passed [`check`](crate::check) on the instance.
#[derive(Clone, Copy, Debug)]
pub struct Plan<'a> {
    /// What was solved.
    pub instance: &'a Instance,
    /// How.
    pub solution: &'a Solution,
}

struct Event {
    time: f64,
    vehicle: &'static str,
    deed: &'static str,
    stop: usize,
}

impl Plan<'_> {
    /// The share of the truck's time alone that the drone saves.
    pub fn saving(&self) -> f64 {
        let Solution { cost, truck_only_cost, .. } = *self.solution;
        if truck_only_cost > 0.0 { 1.0 - cost / truck_only_cost } else { 0.0 }
    }

    /// The object that `marl route --json` prints, but for its `seconds`.
    pub fn to_json(&self) -> Value {
        let (instance, units) = (self.instance, self.instance.units());
        json!({
            "cost": self.solution.cost,
            "truck_only_cost": self.solution.truck_only_cost,
            "saving": self.saving(),
            "depot": instance.depot(),
            "time_unit": (units != Units::Plain).then_some("min"),
            "distance_unit": (units == Units::KilometresAndMinutes).then_some("km"),
            "truck_legs": self.truck_legs().0,
            "operations": self.solution.tour.operations,
            "names": instance.stops().iter().map(|stop| &stop.name).collect::<Vec<_>>(),
        })
    }

    /// The result in a sentence.
    pub fn headline(&self) -> String {
        let (cost, alone) =
            (self.time(self.solution.cost), self.time(self.solution.truck_only_cost));
        let (verb, percent) =
            (if self.saving() < 0.0 { "loses" } else { "saves" }, 100.0 * self.saving().abs());
        format!(
            "The tour takes {cost}. The truck alone takes {alone}, so this {verb} {percent:.1}%."
        )
    }

    /// Sentences on the depot, the units and the truck's legs.
    pub(crate) fn conditions(&self) -> [String; 3] {
        let (instance, depot) = (self.instance, self.instance.depot());
        let flights = self.solution.tour.operations.iter().filter(|op| op.drone.is_some()).count();
        let (name, customers) = (self.name(depot), instance.stops().len() - 1);
        let allowed = (0..=customers).filter(|&stop| instance.is_for_drone(stop)).count();
        // A name that several stops share may end in the number already.
        let number = format!(" (stop {depot})");
        let name = name.strip_suffix(&number).unwrap_or(&name);
        let units = match (instance.units(), instance.space()) {
            (Units::Plain, _) => "Distances and times are in the file's own units.",
            (Units::Minutes, _) => "Times are minutes.",
            (_, Space::Globe) => "Distances are great-circle kilometres, and times are minutes.",
            _ => "Distances are kilometres, and times are minutes.",
        };
        [
            format!(
                "The depot is {name}{number}. Customers: {customers}, of which the drone may serve {allowed} and serves {flights}."
            ),
            units.to_owned(),
            self.truck_legs().1.to_owned(),
        ]
    }

    pub(crate) fn name(&self, stop: usize) -> String {
        printable(&self.instance.stops()[stop].name)
    }

    fn truck_legs(&self) -> (&'static str, &'static str) {
        match (self.instance.space(), self.instance.rules().truck_metric) {
            _ if self.instance.has_truck_times() => {
                ("matrix", "The truck's times come from the matrix.")
            }
            (Space::Table(_), _) => ("matrix", "The distances are the file's own."),
            (_, TruckMetric::Manhattan) => {
                ("manhattan", "The truck's legs run along the axes, not along roads.")
            }
            (_, TruckMetric::Straight) => {
                ("straight", "The truck's legs are straight lines, not roads.")
            }
        }
    }

    /// A phrase for each rule that bears on the tour.
    fn rules(&self) -> Vec<String> {
        let (instance, rules) = (self.instance, self.instance.rules());
        let mut parts = Vec::new();
        if !instance.has_truck_times() {
            parts.push(format!("truck speed {}", self.speed(rules.truck_speed)));
        }
        if (0..instance.stops().len()).any(|stop| instance.is_for_drone(stop)) {
            parts.push(format!("drone speed {}", self.speed(rules.drone_speed)));
            parts.extend(rules.range.is_finite().then(|| self.range()));
            parts.push(self.flight_limit());
        }
        let times = [
            ("launch", rules.launch_time),
            ("landing", rules.landing_time),
            ("truck's stop", rules.truck_stop_time),
            ("drone's stop", rules.drone_stop_time),
        ];
        for (name, time) in times.into_iter().filter(|&(_, time)| time > 0.0) {
            parts.push(format!("{name} {}", self.time(time)));
        }
        parts.extend((!rules.loops).then(|| "no loops".to_owned()));
        parts.extend((!rules.revisits).then(|| "no revisits".to_owned()));
        parts.extend(rules.round_down.then(|| "legs rounded down".to_owned()));
        parts
    }

    fn range(&self) -> String {
        let unit = if self.instance.units() == Units::Plain { "" } else { " km" };
        format!("range {}{unit}", short(self.instance.rules().range))
    }

    fn flight_limit(&self) -> String {
        let rules = self.instance.rules();
        let counted = match rules.flight_time {
            _ if rules.flight_limit.is_infinite() => return "no flight limit".to_owned(),
            FlightTime::Legs => "for the two legs",
            FlightTime::Aloft => "from take-off to landing",
        };
        format!("flight limit {} {counted}", self.time(rules.flight_limit))
    }

    fn speed(&self, speed: f64) -> String {
        match self.instance.units() {
            Units::KilometresAndMinutes => format!("{} km/h", short(60.0 * speed)),
            Units::Plain | Units::Minutes => short(speed),
        }
    }

    fn time(&self, time: f64) -> String {
        let unit = if self.instance.units() == Units::Plain { "" } else { " min" };
        format!("{time:.digits$}{unit}", digits = self.digits())
    }

    fn digits(&self) -> usize {
        match self.instance.units() {
            Units::Plain if self.solution.cost < 100.0 => 3,
            Units::Plain => 2,
            Units::KilometresAndMinutes | Units::Minutes => 1,
        }
    }

    fn events(&self) -> Vec<Event> {
        let (instance, rules, mut events) = (self.instance, self.instance.rules(), Vec::new());
        let mut is_served = vec![false; instance.stops().len()];
        let mut now = 0.0;
        for Operation { truck, drone } in &self.solution.tour.operations {
            let (first, last) = (truck[0], truck[truck.len() - 1]);
            let (mut tell, mut landed) = (
                |time, vehicle, deed, stop| events.push(Event { time, vehicle, deed, stop }),
                None,
            );
            if let Some(stop) = *drone {
                now += rules.launch_time;
                let arrival = now + instance.drone_time(first, stop);
                tell(now, "drone", "takes off at", first);
                tell(arrival, "drone", "serves", stop);
                landed = Some(arrival + rules.drone_stop_time + instance.drone_time(stop, last));
            }
            for &[from, to] in truck.array_windows().filter(|[from, to]| from != to) {
                now += instance.truck_time(from, to);
                match std::mem::replace(&mut is_served[to], true) {
                    _ if to == instance.depot() => tell(now, "truck", "is back at", to),
                    true => tell(now - rules.truck_stop_time, "truck", "is back at", to),
                    false => tell(now - rules.truck_stop_time, "truck", "serves", to),
                }
            }
            if let Some(landed) = landed {
                now = now.max(landed) + rules.landing_time;
                tell(now, "drone", "is back on the truck at", last);
            }
        }
        events.sort_by(|a, b| a.time.total_cmp(&b.time));
        events
    }
}

impl fmt::Display for Plan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.conditions().iter().try_for_each(|sentence| writeln!(f, "{sentence}"))?;
        let rules = self.rules();
        if !rules.is_empty() {
            writeln!(f, "Rules: {}.", rules.join(", "))?;
        }
        writeln!(f)?;
        let digits = self.digits();
        let width = format!("{:.digits$}", self.solution.cost).len().max(4);
        writeln!(f, "{:>width$}  Event", "Time")?;
        for Event { time, vehicle, deed, stop } in self.events() {
            writeln!(f, "{time:width$.digits$}  {vehicle} {deed} {}", self.name(stop))?;
        }
        write!(f, "\n{}", self.headline())
    }
}

/// With at most three decimals.
fn short(value: f64) -> String {
    ((value * 1e3).round() / 1e3).to_string()
}

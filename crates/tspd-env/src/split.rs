//! The best tour that serves the stops in a given order.

use crate::rules::LEEWAY;
use crate::{Error, Instance, Result, Tour};

/// The truck makes at most this many stops between a launch and the drone's customer in the order,
/// and as many again before the landing.
const REACH: usize = 50;

/// Chooses the flights for a fixed `order` of all the stops, which starts at the depot. The result
/// is the cheapest, by dynamic programming, of those with at most 50 stops on either side of a
/// flight's customer. The truck never waits through a whole flight, nor revisits a stop.
///
/// ```
/// use tspd_env::{Instance, check, split};
///
/// let instance = Instance::from_points(&[[0.0, 0.0], [3.0, 4.0], [6.0, 0.0]])?;
/// // The drone's 10 at twice the speed take less than the truck's 6 out, let alone 6 back.
/// assert_eq!(check(&instance, &split(&instance, &[0, 1, 2])?), Ok(10.0));
/// # Ok::<(), tspd_env::Error>(())
/// ```
pub fn split(instance: &Instance, order: &[usize]) -> Result<Tour> {
    let mut sorted = order.to_vec();
    sorted.sort_unstable();
    if order.first() != Some(&instance.depot()) || !sorted.into_iter().eq(0..instance.stops().len())
    {
        return Err(Error::Instance("an order has every stop once, and the depot first".into()));
    }
    let mut splitter = Splitter::new(instance);
    splitter.cost(order);
    Ok(splitter.tour())
}

/// The tables of [`split`], kept for the next order.
pub(crate) struct Splitter<'a> {
    instance: &'a Instance,
    /// The order, with the depot again at the end.
    path: Vec<usize>,
    /// The truck's time to each position, through all before it.
    driven: Vec<f64>,
    /// The best way for both vehicles to be at each position.
    best: Vec<Arrival>,
}

#[derive(Clone, Copy)]
struct Arrival {
    time: f64,
    launch: usize,
    flown: Option<usize>,
}

impl<'a> Splitter<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        Self { instance, path: Vec::new(), driven: Vec::new(), best: Vec::new() }
    }

    pub fn cost(&mut self, order: &[usize]) -> f64 {
        order.clone_into(&mut self.path);
        self.path.push(order[0]);
        self.driven.clear();
        self.driven.push(0.0);
        for (position, leg) in self.path.windows(2).enumerate() {
            self.driven.push(self.driven[position] + self.instance.truck_time(leg[0], leg[1]));
        }
        self.best.clear();
        self.best.resize(self.path.len(), Arrival { time: f64::INFINITY, launch: 0, flown: None });
        self.best[0].time = 0.0;
        for position in 1..self.path.len() {
            let leg = self.driven[position] - self.driven[position - 1];
            self.offer(position - 1, None, position, leg);
            if self.instance.is_for_drone(self.path[position]) {
                self.offer_flights(position);
            }
        }
        self.best[order.len()].time
    }

    /// The tour of the latest [`cost`](Self::cost).
    pub fn tour(&self) -> Tour {
        let mut landings = vec![self.path.len() - 1];
        while let Some(&landing @ 1..) = landings.last() {
            landings.push(self.best[landing].launch);
        }
        let mut tour = Tour::default();
        for &landing in landings.iter().rev().skip(1) {
            let Arrival { launch, flown, .. } = self.best[landing];
            let truck = (launch..=landing).filter(|&position| Some(position) != flown);
            tour.push(truck.map(|at| self.path[at]).collect(), flown.map(|at| self.path[at]));
        }
        tour
    }

    /// Once the drone is the one that waits, a longer operation does no better than driving on.
    fn offer_flights(&mut self, flown: usize) {
        let (instance, rules, stop) = (self.instance, self.instance.rules(), self.path[flown]);
        let shortcut = instance.truck_time(self.path[flown - 1], self.path[flown + 1]);
        let saved = self.driven[flown + 1] - self.driven[flown - 1] - shortcut;
        let longest_legs = rules.longest_legs() * LEEWAY;
        let mut end = self.path.len().min(flown + REACH + 2);
        for launch in (flown.saturating_sub(REACH + 1)..flown).rev() {
            let out = instance.drone_time(self.path[launch], stop);
            if out > longest_legs {
                continue;
            }
            for landing in flown + 1..end {
                let legs = out + instance.drone_time(stop, self.path[landing]);
                let truck = self.driven[landing] - self.driven[launch] - saved;
                if rules.allows_flight(truck, legs)
                    && instance.is_in_range(self.path[launch], stop, self.path[landing])
                    && (rules.loops || self.path[launch] != self.path[landing])
                {
                    self.offer(launch, Some(flown), landing, rules.operation_time(truck, legs));
                    if truck >= legs + rules.drone_stop_time {
                        end = landing;
                        break;
                    }
                }
            }
            if end == flown + 1 {
                break;
            }
        }
    }

    fn offer(&mut self, launch: usize, flown: Option<usize>, landing: usize, duration: f64) {
        let time = self.best[launch].time + duration;
        if time < self.best[landing].time {
            self.best[landing] = Arrival { time, launch, flown };
        }
    }
}

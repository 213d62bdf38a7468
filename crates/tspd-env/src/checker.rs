//! Prices a tour by the rules alone. It shares no code with the search.

use crate::{Instance, Operation, Tour};

/// The rule that a tour breaks. Operations and stops count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Violation {
    #[error("operation {operation} has no stop for the truck")]
    NoTruck { operation: usize },
    #[error("operation {operation} names stop {stop}, which does not exist")]
    UnknownStop { operation: usize, stop: usize },
    #[error("operation {operation} starts at stop {start}, but the truck is at stop {truck}")]
    Disconnected { operation: usize, start: usize, truck: usize },
    #[error("the tour ends at stop {stop}, not at the depot")]
    EndsAway { stop: usize },
    #[error("stop {stop} is never served")]
    Unserved { stop: usize },
    #[error("the drone serves stop {stop}, which the truck or another flight serves too")]
    ServedTwice { stop: usize },
    #[error("operation {operation} flies to stop {stop}, which the drone may not serve")]
    NotForDrone { operation: usize, stop: usize },
    #[error(
        "operation {operation} flies for a time of {time:.3}, over the flight limit of {limit:.3}"
    )]
    OutOfRange { operation: usize, time: f64, limit: f64 },
    #[error(
        "operation {operation} flies a distance of {distance:.3}, over the range of {range:.3}"
    )]
    TooFar { operation: usize, distance: f64, range: f64 },
    #[error("operation {operation} lands where it took off, but loops are forbidden")]
    Loop { operation: usize },
    #[error("operation {operation} drives to stop {stop} again, but revisits are forbidden")]
    Revisit { operation: usize, stop: usize },
}

/// The time at which both vehicles are back, or the first rule that the tour breaks.
///
/// ```
/// use tspd_env::{Instance, Operation, Tour, check};
///
/// let instance = Instance::from_points(&[[0.0, 0.0], [3.0, 0.0], [0.0, 4.0]])?;
/// let mut tour = Tour { operations: vec![Operation { truck: vec![0, 1, 0], drone: None }] };
/// assert_eq!(check(&instance, &tour).unwrap_err().to_string(), "stop 2 is never served");
///
/// tour.operations[0].drone = Some(2);
/// assert_eq!(check(&instance, &tour), Ok(6.0));
/// # Ok::<(), tspd_env::Error>(())
/// ```
pub fn check(instance: &Instance, tour: &Tour) -> Result<f64, Violation> {
    let (stops, depot, rules) = (instance.stops().len(), instance.depot(), instance.rules());
    let (mut driven_to, mut flown_to) = (vec![false; stops], vec![false; stops]);
    let (mut at, mut cost, mut came_home) = (depot, 0.0, None);
    for (operation, Operation { truck, drone }) in tour.operations.iter().enumerate() {
        if let Some(&stop) = truck.iter().chain(drone).find(|&&stop| stop >= stops) {
            return Err(Violation::UnknownStop { operation, stop });
        }
        let &start = truck.first().ok_or(Violation::NoTruck { operation })?;
        if start != at {
            return Err(Violation::Disconnected { operation, start, truck: at });
        }
        let mut driving = 0.0;
        for &stop in &truck[1..] {
            if stop == at {
                continue;
            }
            let revisit = came_home.or(driven_to[stop].then_some((operation, stop)));
            if let Some((operation, stop)) = revisit.filter(|_| !rules.revisits) {
                return Err(Violation::Revisit { operation, stop });
            }
            came_home = (stop == depot).then_some((operation, stop));
            driving += instance.truck_time(at, stop);
            (at, driven_to[stop]) = (stop, true);
        }
        let Some(stop) = *drone else {
            cost += driving;
            continue;
        };
        let legs = instance.drone_time(start, stop) + instance.drone_time(stop, at);
        if !instance.is_for_drone(stop) {
            return Err(Violation::NotForDrone { operation, stop });
        } else if std::mem::replace(&mut flown_to[stop], true) {
            return Err(Violation::ServedTwice { stop });
        } else if start == at && !rules.loops {
            return Err(Violation::Loop { operation });
        } else if !instance.is_in_range(start, stop, at) {
            let distance = instance.flight_distance(start, stop, at);
            return Err(Violation::TooFar { operation, distance, range: rules.range });
        } else if !rules.allows_flight(driving, legs) {
            let time = rules.counted_time(driving, legs);
            return Err(Violation::OutOfRange { operation, time, limit: rules.flight_limit });
        }
        cost += rules.operation_time(driving, legs);
    }
    if at != depot {
        return Err(Violation::EndsAway { stop: at });
    }
    match (0..stops).find(|&stop| stop != depot && driven_to[stop] == flown_to[stop]) {
        Some(stop) if driven_to[stop] => Err(Violation::ServedTwice { stop }),
        Some(stop) => Err(Violation::Unserved { stop }),
        None => Ok(cost),
    }
}

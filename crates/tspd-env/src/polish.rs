//! Post-processing: 2-opt and relocation on a tour's order, each priced by an exact split.

use crate::search::nearest;
use crate::split::Splitter;
use crate::{Error, Instance, Result, Tour, check};

const NEIGHBOURS: usize = 8;

/// Improves a legal tour until no reversal or relocation toward one of a stop's 8 nearest helps.
/// Its time grows with the square of the stops, so it suits a few hundred at most.
pub fn polish(instance: &Instance, tour: &Tour) -> Result<Tour> {
    let given =
        check(instance, tour).map_err(|violation| Error::Instance(violation.to_string()))?;
    let (mut order, mut splitter) = (tour.order(), Splitter::new(instance));
    if order.len() < 3 {
        return Ok(tour.clone());
    }
    let neighbours = nearest(instance, NEIGHBOURS.min(order.len() - 1)).1;
    let (mut best, mut trial, mut quiet_stops) = (splitter.cost(&order), Vec::new(), 0);
    for stop in (0..order.len()).cycle() {
        quiet_stops += 1;
        for (&near, change) in
            neighbours[stop].iter().flat_map(|near| CHANGES.map(|change| (near, change)))
        {
            let [from, to] =
                [stop, near].map(|stop| order.iter().position(|&s| s == stop).unwrap_or_default());
            order.clone_into(&mut trial);
            change(&mut trial, from, to);
            let depot = trial.iter().position(|&stop| stop == order[0]).unwrap_or_default();
            trial.rotate_left(depot);
            if trial != order
                && let cost = splitter.cost(&trial)
                && cost < best * (1.0 - 1e-9)
            {
                (best, quiet_stops) = (cost, 0);
                std::mem::swap(&mut order, &mut trial);
            }
        }
        if quiet_stops >= order.len() {
            break;
        }
    }
    Ok(if splitter.cost(&order) < given { splitter.tour() } else { tour.clone() })
}

/// Each makes neighbours of the stops at two positions.
const CHANGES: [fn(&mut Vec<usize>, usize, usize); 4] = [
    |order, a, b| order[a.min(b) + 1..=a.max(b)].reverse(),
    |order, a, b| order[a.min(b)..a.max(b)].reverse(),
    |order, from, to| relocate(order, from, to),
    |order, from, to| relocate(order, from, to + 1),
];

fn relocate(order: &mut Vec<usize>, from: usize, before: usize) {
    let stop = order.remove(from);
    order.insert(before - usize::from(from < before), stop);
}

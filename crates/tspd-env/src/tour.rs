//! A solution, as a chain of operations.

use serde::{Deserialize, Serialize};

/// The truck drives from one stop to another, while the drone may serve one customer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operation {
    /// The truck's stops, both ends included. A truck that waits has one.
    pub truck: Vec<usize>,
    /// The drone's customer. It takes off at the truck's first stop, and lands at its last.
    pub drone: Option<usize>,
}

/// Operations that lead from the depot back to it. [`check`](crate::check) prices one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tour {
    /// Each starts where the one before ends.
    pub operations: Vec<Operation>,
}

impl Tour {
    /// The truck drives through these stops, and back to the first.
    pub(crate) fn by_truck(mut order: Vec<usize>) -> Self {
        order.extend(order.first().copied());
        let mut tour = Self::default();
        tour.push(order, None);
        tour
    }

    /// The same stops in the same order, all served by the truck.
    pub(crate) fn grounded(&self) -> Self {
        match self.operations.iter().any(|operation| operation.drone.is_some()) {
            true => Self::by_truck(self.order()),
            // It may revisit stops, and be the shorter for it.
            false => self.clone(),
        }
    }

    /// Adds an operation. One without a flight joins the last, if that has none either.
    pub(crate) fn push(&mut self, mut truck: Vec<usize>, drone: Option<usize>) {
        truck.dedup();
        match self.operations.last_mut() {
            _ if drone.is_none() && truck.len() < 2 => {}
            Some(last) if drone.is_none() && last.drone.is_none() => last.truck.extend(&truck[1..]),
            _ => self.operations.push(Operation { truck, drone }),
        }
    }

    /// The stops in the order that they are served, with a drone's right after its launch.
    pub fn order(&self) -> Vec<usize> {
        let first = self.operations.first().and_then(|operation| operation.truck.first());
        let later =
            self.operations.iter().flat_map(|op| op.drone.iter().chain(op.truck.iter().skip(1)));
        let mut seen = std::collections::HashSet::new();
        first.into_iter().chain(later).copied().filter(|&stop| seen.insert(stop)).collect()
    }
}

//! The search: first for the truck alone, then for both vehicles, by ruin and recreate under
//! simulated annealing.

mod annealing;
mod budget;
mod cycle;
mod insertion;
mod moves;
mod network;
mod route;
mod three_opt;
mod truck;

use std::ops::ControlFlow;

use marl_core::Rng;
use marl_core::settings::{positive, within};
use rand::SeedableRng;

use crate::{Error, Instance, Result, Tour, check, split};
use annealing::Annealing;
use budget::{Budget, Span};
use network::Network;
pub(crate) use network::nearest;
use route::Route;

/// The share of the limit that goes to the truck alone, which gives the start and the saving.
const TRUCK_SHARE: f64 = 0.1;

/// When a search ends. One of a few stops ends sooner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    /// After this long, on all of rayon's threads. Runs differ, and more threads find better tours.
    Seconds(f64),
    /// After this many attempts. The seed then fixes the tour, on any number of threads.
    Iterations(u64),
}

/// The search for a good tour. See the [crate's example](crate).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Search {
    /// When it ends.
    pub limit: Limit,
    /// Fixes its chances.
    pub seed: u64,
}

/// What a search found.
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    /// The best tour.
    pub tour: Tour,
    /// Its time, as [`check`] has it.
    pub cost: f64,
    /// The time of the best tour that it found for the truck alone.
    pub truck_only_cost: f64,
}

impl Search {
    /// A search of this many seconds, with seed 0.
    pub fn seconds(seconds: f64) -> Self {
        Self { limit: Limit::Seconds(seconds), seed: 0 }
    }

    /// A search of this many attempts, with seed 0. One takes about a microsecond.
    pub fn iterations(iterations: u64) -> Self {
        Self { limit: Limit::Iterations(iterations), seed: 0 }
    }

    /// A quick search, of 200 attempts for each stop.
    pub fn quick(instance: &Instance) -> Self {
        Self::iterations(200 * instance.stops().len() as u64)
    }

    /// Searches until the limit. It fails only if that is out of range.
    pub fn solve(&self, instance: &Instance) -> Result<Solution> {
        self.solve_with(instance, |_| ControlFlow::Continue(()))
    }

    /// Like [`solve`](Self::solve). Every thread tells `observer` the share of the limit that is
    /// spent, many times a millisecond. Once it breaks, the best tour so far is returned.
    pub fn solve_with(
        &self,
        instance: &Instance,
        observer: impl Fn(f64) -> ControlFlow<()> + Sync,
    ) -> Result<Solution> {
        match self.limit {
            Limit::Seconds(seconds) => within("seconds", seconds, positive(1e9))?,
            Limit::Iterations(iterations) => within("iterations", iterations, 1..)?,
        }
        if instance.stops().len() == 1 {
            return Ok(Solution { tour: Tour::default(), cost: 0.0, truck_only_cost: 0.0 });
        }
        let budget = Budget::start(self.limit, &observer);
        let mut rng = Rng::seed_from_u64(self.seed);
        let network = Network::new(instance);
        let flies = network.is_for_drone.contains(&true);
        let (truck_tour, spent) =
            truck::solve(&network, &budget, if flies { TRUCK_SHARE } else { 1.0 }, &mut rng);
        if !flies {
            let cost = price(instance, &truck_tour);
            return Ok(Solution { tour: truck_tour, cost, truck_only_cost: cost });
        }

        let order = truck_tour.order();
        let mut start = Route::of(&network, &split(instance, &order)?);
        // The split allows a flight a little more rounding than the search does.
        if start.cost.is_infinite() {
            start = Route::of(&network, &Tour::by_truck(order));
        }
        let span = Span { start: spent, end: 1.0 };
        let stage = Annealing { budget: &budget, span, flies, scale: network.typical_leg() };
        let tour = stage.improve(start, &mut rng).best_tour();

        // What the second stage learned about driving is no saving by the drone.
        let truck_tour = cheaper(instance, truck::finish(&network, truck_tour), tour.grounded());
        let truck_only_cost = price(instance, &truck_tour);
        let tour = cheaper(instance, truck_tour, tour);
        Ok(Solution { cost: price(instance, &tour), tour, truck_only_cost })
    }

    /// Prices a tour from elsewhere, and searches for the truck's own to set beside it. It fails if
    /// the tour breaks a rule.
    pub fn compare(&self, instance: &Instance, tour: Tour) -> Result<Solution> {
        let cost = check(instance, &tour).map_err(|broken| Error::Instance(broken.to_string()))?;
        let found = self.solve(&instance.clone().without_drone())?.cost;
        let truck_only_cost = found.min(price(instance, &tour.grounded()));
        Ok(Solution { tour, cost, truck_only_cost })
    }
}

fn price(instance: &Instance, tour: &Tour) -> f64 {
    check(instance, tour).expect("the search keeps to the rules")
}

/// The `first` tour, unless the `second` costs less.
fn cheaper(instance: &Instance, first: Tour, second: Tour) -> Tour {
    if price(instance, &second) < price(instance, &first) { second } else { first }
}

//! Ruin and recreate under simulated annealing: first for the truck alone, then for both.

mod annealing;
mod budget;
mod insertion;
mod moves;
mod network;
mod route;

use std::ops::ControlFlow;

use marl_core::Rng;
use marl_core::settings::{positive, within};
use rand::SeedableRng;

use crate::{Instance, Result, Tour, check, split};
use annealing::Annealing;
use budget::{Budget, Span};
use moves::Mover;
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
        let price = |tour: &Tour| check(instance, tour).expect("the search keeps to the rules");
        if instance.stops().len() == 1 {
            return Ok(Solution { tour: Tour::default(), cost: 0.0, truck_only_cost: 0.0 });
        }
        let (budget, mut rng) =
            (Budget::start(self.limit, &observer), Rng::seed_from_u64(self.seed));
        let network = Network::new(instance);
        let mut builder = Mover::new(Route::new(&network), false, Rng::from_rng(&mut rng));
        builder.build();

        let flies = network.is_for_drone.contains(&true);
        let rest =
            Span { start: budget.spent(Span { start: 0.0, end: 1.0 }, 0).min(1.0), end: 1.0 };
        let span = Span { end: rest.at(if flies { TRUCK_SHARE } else { 1.0 }), ..rest };
        let stage = Annealing { budget: &budget, span, flies: false, scale: network.typical_leg() };
        let mut tour = stage.improve(builder.route, &mut rng).best_tour();
        let truck_only_cost = price(&tour);
        if flies {
            let start = Route::of(&network, &split(instance, &tour.order())?);
            let stage = Annealing { span: Span { start: span.end, end: 1.0 }, flies, ..stage };
            tour = std::cmp::min_by(tour, stage.improve(start, &mut rng).best_tour(), |a, b| {
                price(a).total_cmp(&price(b))
            });
        }
        Ok(Solution { cost: price(&tour), tour, truck_only_cost })
    }
}

//! Simulated annealing over the attempts, on one thread or several.

use marl_core::Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::Limit;
use super::budget::{Budget, Span};
use super::moves::Mover;
use super::network::{DEPOT, Id};
use super::route::Route;

/// The first and the last temperature in typical legs, for the truck alone and with the drone.
const TEMPERATURES: [[f64; 2]; 2] = [[0.5, 0.03], [1.2, 0.04]];
/// A search cools anew after the cube of its stops in attempts, and ends after this many such cycles.
const MOST_CYCLES: f64 = 400.0;
const ATTEMPTS_BETWEEN_CHECKS: u64 = 32;
/// A thread gets a share of the ring only if that holds this many stops.
const SMALLEST_SHARE: usize = 150;
/// The ring is cut anew for each round, so that the same legs are not always at a boundary.
const MOST_ROUNDS: usize = 40;
/// Cutting and joining cost as much as about one attempt for each stop.
const FEWEST_ATTEMPTS_PER_STOP: f64 = 20.0;
/// Under an iteration limit, the work must not depend on the threads.
const MOST_REPEATABLE_SHARES: usize = 8;

/// One stage of a search.
pub(super) struct Annealing<'a> {
    pub budget: &'a Budget<'a>,
    pub span: Span,
    pub flies: bool,
    /// The time of a typical leg, which sets the temperature.
    pub scale: f64,
}

impl Annealing<'_> {
    /// Returns a route whose best is the best found.
    pub fn improve<'a>(&self, route: Route<'a>, rng: &mut Rng) -> Route<'a> {
        let most_shares = route.network.len() / SMALLEST_SHARE;
        let (shares, chains) = match (self.budget.limit, rayon::current_num_threads()) {
            (Limit::Iterations(_), _) => ((most_shares / 4).min(MOST_REPEATABLE_SHARES), 1),
            (Limit::Seconds(_), threads) => (most_shares.min(threads), threads),
        };
        if shares > 1 {
            return self.improve_in_shares(route, shares, rng);
        }
        let movers: Vec<_> = (0..chains)
            .map(|_| Mover::new(route.clone(), self.flies, Rng::from_rng(rng)))
            .collect();
        let routes = movers.into_par_iter().map(|mover| self.run_chain(mover));
        routes.min_by(|a, b| a.best_cost().total_cmp(&b.best_cost())).expect("there is a chain")
    }

    /// A small instance gains more from cooling many times than from cooling slowly.
    fn run_chain<'a>(&self, mut mover: Mover<'a>) -> Route<'a> {
        let longest_cycle = (mover.route.network.len() as f64).powi(3);
        let (mut attempts, mut cycle_start, mut cycle_attempts) =
            (0, self.budget.spent(self.span, 0), 0.0);
        loop {
            let spent = self.budget.spent(self.span, attempts);
            if spent >= self.span.end || attempts as f64 > MOST_CYCLES * longest_cycle {
                return mover.route;
            }
            if cycle_attempts >= longest_cycle {
                (cycle_start, cycle_attempts) = (spent, 0.0);
            }
            let progress = (spent - cycle_start) / (self.span.end - cycle_start);
            self.run_batch(&mut mover, progress.max(cycle_attempts / longest_cycle));
            attempts += ATTEMPTS_BETWEEN_CHECKS;
            cycle_attempts += ATTEMPTS_BETWEEN_CHECKS as f64;
        }
    }

    /// Each thread improves one arc of the ring.
    fn improve_in_shares<'a>(
        &self,
        mut route: Route<'a>,
        count: usize,
        rng: &mut Rng,
    ) -> Route<'a> {
        let attempts = self.budget.expected_attempts(self.span) / route.network.len() as f64;
        let rounds = ((attempts / FEWEST_ATTEMPTS_PER_STOP) as usize).clamp(1, MOST_ROUNDS);
        for round in 0..rounds {
            let span = self.span.part(round, rounds);
            if self.budget.spent(span, 0) >= span.end {
                continue;
            }
            let arcs: Vec<_> =
                cut(&route, count, rng).into_iter().map(|arc| (arc, Rng::from_rng(rng))).collect();
            let count = arcs.len() as u64;
            let improve = |(arc, rng): (Vec<Id>, Rng)| {
                let mut mover = Mover::new(route.share(&arc), self.flies, rng);
                let flown =
                    arc.iter().filter(|&&id| route[id].launch == id && !route[id].is_free());
                mover.stops = flown.map(|&id| route[id].flown).collect();
                mover.stops.extend(arc.iter().map(|&id| route.network.stop_of(id)));
                let mut attempts = 0;
                while let spent = self.budget.spent(span, attempts)
                    && spent < span.end
                {
                    self.run_batch(
                        &mut mover,
                        (spent - self.span.start) / (self.span.end - self.span.start),
                    );
                    attempts += count * ATTEMPTS_BETWEEN_CHECKS;
                }
                (arc[0], mover.route)
            };
            let shares: Vec<_> = arcs.into_par_iter().map(improve).collect();
            route.join(&shares);
        }
        route
    }

    fn run_batch(&self, mover: &mut Mover, progress: f64) {
        let [hot, cold] = TEMPERATURES[usize::from(self.flies)];
        let temperature = self.scale * hot * (cold / hot).powf(progress);
        for _ in 0..ATTEMPTS_BETWEEN_CHECKS {
            let surprise = -(1.0 - mover.rng.random::<f32>()).ln();
            mover.attempt(temperature * f64::from(surprise));
        }
    }
}

/// The ring in about `count` arcs of whole operations, from a random place.
fn cut(route: &Route, count: usize, rng: &mut Rng) -> Vec<Vec<Id>> {
    let ring: Vec<_> = route.ring(DEPOT).collect();
    let mut arcs = vec![Vec::new()];
    for (position, id) in route.ring(route[ring[rng.random_range(..ring.len())]].launch).enumerate()
    {
        if route[id].launch == id && position * count >= arcs.len() * ring.len() {
            arcs.push(Vec::new());
        }
        arcs.last_mut().expect("there is an arc").push(id);
    }
    arcs
}

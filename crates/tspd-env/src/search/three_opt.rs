//! Iterated 3-opt for the truck alone. It takes each leg for as long one way as the other.
//!
//! On many stops it gets further in a tenth of the time than ruin and recreate does in all of it.
//! That keeps the truck's own tour, against which the saving is measured, a fair rival.

use marl_core::Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::Limit;
use super::budget::{Budget, Span};
use super::cycle::Cycle;
use super::network::{DEPOT, Id, Network};

/// A kick moves three stretches of at most this many stops.
const LONGEST_STRETCH: usize = 30;
/// A kick and its repair take about as long as this many attempts of ruin and recreate.
const ATTEMPTS_PER_KICK: u64 = 32;
const KICKS_BETWEEN_CHECKS: u64 = 4;
/// The first temperature, in typical legs. It falls evenly to zero.
const TEMPERATURE: f64 = 0.2;
/// A move joins a stop only to one of this many nearest.
const NEAREST: usize = 10;

#[derive(Clone)]
pub(super) struct ThreeOpt<'a> {
    network: &'a Network<'a>,
    cycle: Cycle,
    /// Each stop's nearest, with the time to them.
    nearest: Vec<(Id, f32)>,
    /// The stops whose legs have changed since they were last looked at.
    waiting: Vec<Id>,
    is_waiting: Vec<bool>,
    nearest_each: usize,
}

impl<'a> ThreeOpt<'a> {
    /// Improves this `order` of all the stops until no move helps.
    pub fn descend_from(network: &'a Network<'a>, order: Vec<Id>) -> Self {
        let nearest_each = NEAREST.min(network.len() - 1);
        let nearest_of = |stop: Id| {
            let mut nearest: Vec<_> = network.neighbours(stop)[..nearest_each]
                .iter()
                .map(|&near| (near, network.drive_either_way(stop, near)))
                .collect();
            nearest.sort_by(|a, b| a.1.total_cmp(&b.1));
            nearest
        };
        let mut search = Self {
            network,
            nearest_each,
            nearest: (0..network.len() as Id).flat_map(nearest_of).collect(),
            waiting: order.clone(),
            is_waiting: vec![true; order.len()],
            cycle: Cycle::new(order),
        };
        search.descend();
        search.cycle.accept();
        search
    }

    /// Kicks the tour and repairs it until the `span` ends. Under a time limit, each thread does so
    /// on its own.
    ///
    /// The first kicks gain the most and cost little. So under an iteration limit it goes beyond its
    /// span to make one for each stop, as far as the whole limit would allow.
    pub fn improve(self, budget: &Budget, mut span: Span, rng: &mut Rng) -> Self {
        if let Limit::Iterations(limit) = budget.limit {
            let needed = ATTEMPTS_PER_KICK as f64 * self.network.len() as f64 / limit as f64;
            span.end = span.end.max(needed.min(1.0));
        }
        let chains = match budget.limit {
            Limit::Iterations(_) => 1,
            Limit::Seconds(_) => rayon::current_num_threads(),
        };
        let rngs: Vec<_> = (0..chains).map(|_| Rng::from_rng(rng)).collect();
        let chains = rngs.into_par_iter().map(|mut rng| {
            let mut chain = self.clone();
            (chain.run_chain(budget, span, &mut rng), chain)
        });
        let best = chains.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|&(gain, _)| gain > 0.0);
        best.map_or(self, |(_, chain)| chain)
    }

    /// The instance's numbers of the stops, from the depot on.
    pub fn order(&self) -> Vec<usize> {
        let stops = (0..self.cycle.order().len()).map(|steps| self.cycle.ahead(DEPOT, steps));
        stops.map(|stop| self.network.stops[stop as usize]).collect()
    }

    /// Returns the time that it gained.
    fn run_chain(&mut self, budget: &Budget, span: Span, rng: &mut Rng) -> f64 {
        let hottest = TEMPERATURE * self.network.typical_leg();
        let mut attempts = 0;
        let mut gained = 0.0;
        while let spent = budget.spent(span, attempts)
            && spent < span.end
        {
            let temperature = hottest * (span.end - spent) / (span.end - span.start);
            for _ in 0..KICKS_BETWEEN_CHECKS {
                let allowance = -temperature * (1.0 - rng.random::<f64>()).ln();
                let gain = self.kick(rng) + self.descend();
                if gain + allowance >= 0.0 {
                    gained += gain;
                    self.cycle.accept();
                } else {
                    self.cycle.reject();
                }
            }
            attempts += KICKS_BETWEEN_CHECKS * ATTEMPTS_PER_KICK;
        }
        gained
    }

    /// The double bridge, which no single 3-opt move undoes: three stretches that follow each other
    /// come in the opposite order. Returns the time that it gained, which is mostly below zero.
    fn kick(&mut self, rng: &mut Rng) -> f64 {
        let stops = self.network.len();
        let longest = LONGEST_STRETCH.min(stops / 4);
        let mut end = rng.random_range(..stops as Id);
        let [(a, b), (c, d), (e, f), (g, h)] = [(); 4].map(|()| {
            let cut = (end, self.cycle.ahead(end, 1));
            end = self.cycle.ahead(end, rng.random_range(1..=longest));
            cut
        });
        // The stretches are b..c, d..e and f..g. All turn round together, and then each turns back.
        self.apply(&[[a, b, g, h], [a, g, f, e], [g, e, d, c], [e, c, b, h]]);
        let removed = self.leg(a, b) + self.leg(c, d) + self.leg(e, f) + self.leg(g, h);
        removed - self.leg(a, f) - self.leg(g, d) - self.leg(e, b) - self.leg(c, h)
    }

    /// Makes improving moves at the waiting stops until none is left. Returns the time that it gained.
    fn descend(&mut self) -> f64 {
        let mut gained = 0.0;
        while let Some(stop) = self.waiting.pop() {
            self.is_waiting[stop as usize] = false;
            let gain = self.improve_at(stop, true).or_else(|| self.improve_at(stop, false));
            gained += gain.unwrap_or_default();
        }
        gained
    }

    /// Makes the first improving move that removes the leg from `t1`, and returns its gain.
    ///
    /// The names are Lin and Kernighan's: a move removes the legs t1-t2, t3-t4 and t5-t6, and adds
    /// t2-t3, t4-t5 and t6-t1. It is followed only while what it removes outweighs what it adds.
    fn improve_at(&mut self, t1: Id, is_forward: bool) -> Option<f64> {
        let t2 = self.cycle.beside(t1, is_forward);
        let first_leg = self.leg(t1, t2);
        // A gain as small as the rounding could be undone and made again for ever.
        let least_gain = 1e-9 * first_leg;
        for rank in 0..self.nearest_each {
            let (t3, added) = self.near(t2, rank);
            if added >= first_leg {
                break;
            }
            if t3 == t1 || t3 == self.cycle.beside(t2, is_forward) {
                continue;
            }
            // With t4 before t3, the leg t4-t1 would close the tour. With t4 after it, t2..t3 is a
            // circle of its own, which the third pair of legs must open.
            for can_close in [true, false] {
                let t4 = self.cycle.beside(t3, is_forward != can_close);
                let open_gain = first_leg - added + self.leg(t3, t4);
                if can_close
                    && let gain = open_gain - self.leg(t4, t1)
                    && gain > least_gain
                {
                    self.apply(&[[t1, t2, t4, t3]]);
                    return Some(gain);
                }
                let gain = self.finish_move([t1, t2, t3, t4], open_gain, least_gain, is_forward);
                if gain.is_some() {
                    return gain;
                }
            }
        }
        None
    }

    /// Looks for the t5 and t6 that complete an improving move, makes it, and returns its gain.
    #[inline(always)]
    fn finish_move(
        &mut self,
        [t1, t2, t3, t4]: [Id; 4],
        open_gain: f64,
        least_gain: f64,
        is_forward: bool,
    ) -> Option<f64> {
        let can_close = t4 != self.cycle.beside(t3, is_forward);
        for rank in 0..self.nearest_each {
            let (t5, added) = self.near(t4, rank);
            if added >= open_gain {
                break;
            }
            if t5 == t1 || t5 == t3 {
                continue;
            }
            let is_inside = self.cycle.is_between(t2, t5, t3, is_forward);
            let after = self.cycle.beside(t5, is_forward);
            let before = self.cycle.beside(t5, !is_forward);
            let gain_with = |t6: Id| {
                let gain = open_gain - added + self.leg(t5, t6) - self.leg(t6, t1);
                (gain > least_gain).then_some(gain)
            };
            if can_close {
                let t6 = if is_inside { after } else { before };
                if t6 != t4
                    && let Some(gain) = gain_with(t6)
                {
                    self.apply(&[[t1, t2, t4, t3], [t1, t4, t6, t5]]);
                    return Some(gain);
                }
            } else if is_inside {
                // The two parts of t2..t3 change places, or else each turns round.
                if let Some(gain) = gain_with(after) {
                    self.apply(&[[t1, t2, t3, t4], [t1, t3, after, t5], [t3, t5, t2, t4]]);
                    return Some(gain);
                }
                if t5 != t2
                    && let Some(gain) = gain_with(before)
                {
                    self.apply(&[[t1, t2, before, t5], [t2, t5, t3, t4]]);
                    return Some(gain);
                }
            }
        }
        None
    }

    /// Makes these 2-opt moves in turn, and has their stops looked at again.
    fn apply(&mut self, exchanges: &[[Id; 4]]) {
        for &ends in exchanges {
            self.cycle.exchange(ends);
            for stop in ends {
                if !std::mem::replace(&mut self.is_waiting[stop as usize], true) {
                    self.waiting.push(stop);
                }
            }
        }
    }

    #[inline(always)]
    fn near(&self, stop: Id, rank: usize) -> (Id, f64) {
        let (near, time) = self.nearest[stop as usize * self.nearest_each + rank];
        (near, time.into())
    }

    #[inline(always)]
    fn leg(&self, a: Id, b: Id) -> f64 {
        self.network.drive_either_way(a, b).into()
    }
}

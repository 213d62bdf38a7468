//! The truck's tour without the drone, which gives the start and measures the saving.

use marl_core::Rng;
use rand::SeedableRng;

use super::annealing::Annealing;
use super::budget::{Budget, Span};
use super::cheaper;
use super::moves::Mover;
use super::network::{DEPOT, Network};
use super::route::Route;
use super::three_opt::ThreeOpt;
use crate::Tour;

/// Up to this many stops, ruin and recreate comes near the best tour soon enough on its own.
const MOST_WITHOUT_THREE_OPT: usize = 100;
/// Where annealing must follow 3-opt, it takes over after this share of the budget.
const THREE_OPT_SHARE: f64 = 0.03;
/// Its temperatures are then scaled by this, so that it does not undo 3-opt's work.
const COOLER: f64 = 0.4;

/// Builds a first tour, and improves it for this `share` of the budget that is then left. Also
/// returns the share of the whole budget that it has spent.
pub(super) fn solve(network: &Network, budget: &Budget, share: f64, rng: &mut Rng) -> (Tour, f64) {
    let mut builder = Mover::new(Route::new(network), false, Rng::from_rng(rng));
    builder.build();
    let three_opt = (network.len() > MOST_WITHOUT_THREE_OPT)
        .then(|| ThreeOpt::descend_from(network, builder.route.ring(DEPOT).collect()));
    let rest = Span { start: budget.spent(Span { start: 0.0, end: 1.0 }, 0).min(1.0), end: 1.0 };
    let span = Span { end: rest.at(share), ..rest };
    let annealing = Annealing { budget, span, flies: false, scale: network.typical_leg() };
    let tour = match three_opt {
        None => annealing.improve(builder.route, rng).best_tour(),
        Some(three_opt) if !has_more_to_offer(network) => {
            Tour::by_truck(three_opt.improve(budget, span, rng).order())
        }
        Some(three_opt) => {
            let handover = rest.at(THREE_OPT_SHARE);
            let order = three_opt.improve(budget, Span { end: handover, ..span }, rng).order();
            let start = Route::of(network, &better_way_round(network, order));
            let span = Span { start: handover, ..span };
            let annealing = Annealing { span, scale: COOLER * annealing.scale, ..annealing };
            annealing.improve(start, rng).best_tour()
        }
    };
    (tour, span.end)
}

/// Gives a tour from [`solve`] the 3-opt moves that it has not had, in case its budget was tiny.
pub(super) fn finish(network: &Network, tour: Tour) -> Tour {
    if network.len() > MOST_WITHOUT_THREE_OPT {
        return tour;
    }
    let ids = tour.order().iter().map(|&stop| network.ids[stop]).collect();
    let order = ThreeOpt::descend_from(network, ids).order();
    cheaper(network.instance, tour, better_way_round(network, order))
}

/// Whether a matrix may hold what 3-opt cannot see: one-way times, or short cuts by a revisit.
fn has_more_to_offer(network: &Network) -> bool {
    let instance = network.instance;
    !network.is_symmetric || (instance.rules().revisits && instance.embedded().is_none())
}

fn better_way_round(network: &Network, order: Vec<usize>) -> Tour {
    let mut reversed = order.clone();
    reversed[1..].reverse();
    cheaper(network.instance, Tour::by_truck(order), Tour::by_truck(reversed))
}

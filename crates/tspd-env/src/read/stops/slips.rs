//! Places that are more likely a slip than a wish.

use crate::space::bounds;
use crate::{Point, Space, Stop};

/// A stray stop lies more than this many kilometres from the rest.
const LEAST_GAP: f64 = 1000.0;
/// Degrees of one region span no more than this, and lie several times as far from zero.
const WIDEST_REGION: f64 = 10.0;
const LEAST_REMOTENESS: f64 = 4.0;

/// The stops in degrees that lie far from a compact majority, each with its kilometres from the
/// middle. The majority is compact if the gap around it is wider than it is itself.
pub(super) fn strays(stops: &[Stop]) -> Vec<(usize, f64)> {
    let [low, high] = bounds(&stops.iter().map(|stop| stop.point).collect::<Vec<_>>());
    // No degree is longer than 112 km, so the stops of one town need no closer look.
    if 112.0 * (high[0] - low[0] + high[1] - low[1]) < LEAST_GAP {
        return Vec::new();
    }
    // On the sphere itself, the date line parts nothing.
    let points: Vec<_> = stops.iter().map(|stop| Space::Globe.embed(stop.point)).collect();
    // Failed address lookups give 0, 0, and must not outvote the true places.
    let found: Vec<_> = (0..stops.len()).filter(|&stop| stops[stop].point != [0.0; 2]).collect();
    let middle =
        [0, 1, 2].map(|axis| median(found.iter().map(|&stop| points[stop][axis]).collect()));
    let kilometres = |point: &[f64; 3]| {
        let squares = (0..3).map(|axis| (point[axis] - middle[axis]).powi(2));
        Space::Globe.distance(squares.sum::<f64>().sqrt())
    };
    let mut outward: Vec<_> = points.iter().map(kilometres).enumerate().collect();
    outward.sort_by(|a, b| a.1.total_cmp(&b.1));
    let follows_a_gap = |&rank: &usize| {
        let radius = outward[rank - 1].1;
        outward[rank].1 - radius > LEAST_GAP.max(2.0 * radius)
    };
    let first = (found.len() / 2 + 1..stops.len()).find(follows_a_gap);
    let mut strays = outward.split_off(first.unwrap_or(stops.len()));
    strays.sort_by_key(|&(stop, _)| stop);
    strays
}

fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

/// Whether x and y are within the range of degrees, have fine fractions, and huddle far from zero,
/// as the degrees of one region do. Signs are ignored, in case one was lost, and so is the 0, 0 of a
/// failed address lookup.
pub(super) fn look_like_degrees(stops: &[Stop]) -> bool {
    let sizes = stops.iter().map(|stop| stop.point.map(f64::abs));
    let sizes: Vec<Point> = sizes.filter(|&size| size != [0.0; 2]).collect();
    let [low, high] = bounds(&sizes);
    let extent = (high[0] - low[0]).max(high[1] - low[1]);
    let is_fine = |x: &f64| (10.0 * x - (10.0 * x).round()).abs() > 1e-6;
    high[0].max(high[1]) <= 180.0
        && high[0].min(high[1]) <= 90.0
        && (f64::MIN_POSITIVE..=WIDEST_REGION).contains(&extent)
        && low[0].max(low[1]) >= LEAST_REMOTENESS * extent
        && sizes.as_flattened().iter().any(is_fine)
}

/// Whether every coordinate is whole. Whole degrees lie about 100 km apart, so no address has them.
pub(super) fn are_whole(stops: &[Stop]) -> bool {
    stops.iter().flat_map(|stop| stop.point).all(|x| x.fract() == 0.0)
}

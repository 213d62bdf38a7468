//! Runs through a histogram's bins, and works out the impurity after a split at each.

use pulp::Simd;

use super::{LANES, Lanes, PerLane, part};
use crate::Criterion;
use crate::grow::impurity::Total;
use crate::grow::node::Tally;

/// The least impurity in each lane, and the bin that gives it.
#[derive(Clone, Copy)]
pub(super) struct Best {
    pub impurities: PerLane<f32>,
    pub bins: PerLane<f32>,
}

/// Where a scan puts the missing values.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Missing {
    Left,
    Right,
    /// In proportion, by WEKA's rules.
    Both,
}

impl Lanes {
    /// Tries a split at each of the first bins.
    #[inline(always)]
    pub(super) fn scan<S: Simd>(
        &mut self,
        simd: S,
        lanes: usize,
        tried: usize,
        tally: &Tally,
        criterion: Criterion,
        side: Missing,
    ) -> Best {
        let (bins, missing) = self.histogram.split_at_mut(self.bin_count * self.classes);
        self.left.clear();
        match side {
            Missing::Left => self.left.extend_from_slice(missing),
            Missing::Right | Missing::Both => self.left.resize(self.classes, [0.0; LANES]),
        }
        let [zero, one, total] = [0.0, 1.0, tally.total].map(|number| simd.splat_f32s(number));
        // Less than this on one side is an error of rounding, not a row.
        let least = simd.splat_f32s((tally.total * 1e-7).max(1e-3));
        let mut found = Best { impurities: [f32::INFINITY; LANES], bins: [0.0; LANES] };
        for vector in 0..lanes.div_ceil(S::F32_LANES) {
            let mut missing_total = zero;
            for missing in missing.iter_mut().filter(|_| side != Missing::Right) {
                missing_total = simd.add_f32s(missing_total, *part::<S>(missing, vector));
            }
            let placed_total =
                if side == Missing::Both { simd.sub_f32s(total, missing_total) } else { total };
            let mut left_total = if side == Missing::Left { missing_total } else { zero };
            let carries_over = *part::<S>(&mut self.carries_over, vector);
            let (mut best, mut best_bin, mut bin) = (simd.splat_f32s(f32::INFINITY), zero, zero);
            for cells in bins.chunks_exact_mut(self.classes).take(tried) {
                left_total = simd.mul_f32s(left_total, carries_over);
                for cell in &mut *cells {
                    left_total = simd.add_f32s(left_total, *part::<S>(cell, vector));
                }
                let left_share = simd.div_f32s(left_total, placed_total);
                let whole_left = if side == Missing::Both {
                    simd.mul_f32s(left_share, total)
                } else {
                    left_total
                };
                let of_left = Total::new(simd, whole_left);
                let of_right = Total::new(simd, simd.sub_f32s(total, whole_left));
                let mut impurity = zero;
                for (((cell, sum), missing), &weight) in
                    cells.iter_mut().zip(&mut self.left).zip(&mut *missing).zip(&tally.weights)
                {
                    let sum = part::<S>(sum, vector);
                    *sum =
                        simd.add_f32s(simd.mul_f32s(*sum, carries_over), *part::<S>(cell, vector));
                    let left = if side == Missing::Both {
                        simd.add_f32s(*sum, simd.mul_f32s(*part::<S>(missing, vector), left_share))
                    } else {
                        *sum
                    };
                    let right = simd.sub_f32s(simd.splat_f32s(weight), left);
                    let terms = simd.add_f32s(
                        criterion.term(simd, left, of_left),
                        criterion.term(simd, right, of_right),
                    );
                    impurity = simd.add_f32s(impurity, terms);
                }
                let lighter = simd.min_f32s(left_total, simd.sub_f32s(placed_total, left_total));
                let is_better = simd.and_m32s(
                    simd.less_than_f32s(least, lighter),
                    simd.less_than_f32s(impurity, best),
                );
                best = simd.select_f32s(is_better, impurity, best);
                best_bin = simd.select_f32s(is_better, bin, best_bin);
                bin = simd.add_f32s(bin, one);
            }
            *part::<S>(&mut found.impurities, vector) = best;
            *part::<S>(&mut found.bins, vector) = best_bin;
        }
        found
    }
}

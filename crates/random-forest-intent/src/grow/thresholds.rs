//! The best threshold on each of several numeric attributes at once.
//!
//! Each attribute takes one lane of a vector. Running sums, impurities and the search for the best
//! then need no step across lanes, whatever the number of classes.

use std::array::from_fn;

use pulp::{Arch, Simd};
use wide::u16x8;

use super::node::{Node, Tally};
use super::ranks::{MISSING, Rank};
use crate::Criterion;

pub(super) const LANES: usize = 8;
/// Up to here, comparing every row with every other is the fastest way to rank them.
pub(super) const SMALL_NODE: usize = 64;
/// The most cells in a histogram: 8 MB.
const MOST_CELLS: usize = 1 << 18;

type Lanes<T> = [T; LANES];

#[derive(Default)]
pub(super) struct Thresholds {
    /// For each sample, its ranks and its bins. Missing values get the bin after the last.
    ranks: Vec<u16x8>,
    bins: Vec<u16x8>,
    /// The weight in each bin of each class. All zeros between calls.
    histogram: Vec<Lanes<f32>>,
    /// For each class, its weight in the bins so far.
    left: Vec<Lanes<f32>>,
    best_bins: Lanes<f32>,
}

impl Thresholds {
    /// The least impurity after a split on each of up to [`LANES`] `columns`: infinite if there is none.
    #[inline(always)]
    pub fn search<S: Simd>(
        &mut self,
        simd: S,
        node: &Node,
        columns: &[usize],
        most_bins: usize,
    ) -> Lanes<f32> {
        let Node { table, samples, tally, criterion } = *node;
        let [a, b, c, d, e, f, g, h] = from_fn(|lane| *columns.get(lane).unwrap_or(&columns[0]));
        grow_to(&mut self.ranks, samples.len());
        grow_to(&mut self.bins, samples.len());
        for (ranks, sample) in self.ranks.iter_mut().zip(samples) {
            let row = table.row(sample.row);
            *ranks =
                u16x8::from_array([row[a], row[b], row[c], row[d], row[e], row[f], row[g], row[h]]);
        }
        let (classes, mut least) = (tally.classes.len(), [f32::INFINITY; LANES]);
        let Some((bins, has_missing)) =
            self.assign_bins(samples.len(), most_bins.min(MOST_CELLS / classes))
        else {
            return least;
        };

        grow_to(&mut self.histogram, (bins + 1) * classes);
        for (sample, bins) in samples.iter().zip(&self.bins) {
            let of_class = &mut self.histogram[tally.place(sample)..];
            for (lane, &bin) in bins.as_array().iter().enumerate().take(columns.len()) {
                of_class[usize::from(bin) * classes][lane] += sample.weight;
            }
        }
        self.left.clear();
        self.left.resize(classes, [0.0; LANES]);
        for vector in 0..columns.len().div_ceil(S::F32_LANES) {
            // Each of the usual cases gets code of its own.
            *part::<S>(&mut least, vector) = match (criterion, has_missing) {
                (Criterion::InformationGain, false) => {
                    self.scan(simd, vector, bins, tally, Criterion::InformationGain, false)
                }
                (Criterion::Gini, false) => {
                    self.scan(simd, vector, bins, tally, Criterion::Gini, false)
                }
                (_, true) => self.scan(simd, vector, bins, tally, criterion, true),
            };
        }
        self.histogram[..(bins + 1) * classes].fill([0.0; LANES]);
        least
    }

    /// Copies out the latest search's ranks in `lane`. Returns the highest left of its best split.
    #[inline(always)]
    pub fn choose(&self, lane: usize, rows: usize, chosen: &mut Vec<Rank>) -> Rank {
        let (end, mut cut) = (u16x8::splat(self.best_bins[lane] as u16 + 1), u16x8::splat(0));
        grow_to(chosen, rows);
        for ((chosen, ranks), bins) in chosen.iter_mut().zip(&self.ranks[..rows]).zip(&self.bins) {
            *chosen = ranks.as_array()[lane];
            cut = cut.max(*ranks & bins.simd_lt(end));
        }
        cut.as_array()[lane]
    }

    /// Returns the number of bins and whether a value is missing, unless every lane is constant.
    #[inline(always)]
    fn assign_bins(&mut self, rows: usize, most_bins: usize) -> Option<(usize, bool)> {
        let (all_ranks, [zero, one, missing]) =
            (&self.ranks[..rows], [0, 1, MISSING].map(u16x8::splat));
        let (mut low, mut end, mut top) = (missing, zero, zero);
        for &ranks in all_ranks {
            // Adding 1 wraps a missing value round to the lowest.
            (low, end, top) = (low.min(ranks), end.max(ranks + one), top.max(ranks));
        }
        let spans = end.saturating_sub(low).max(one).to_array();
        let widest = usize::from(spans.into_iter().fold(0, u16::max));
        if widest == 1 {
            return None;
        }

        let bins = widest.min(if rows <= SMALL_NODE { rows } else { most_bins });
        let targets = self.bins.iter_mut().zip(all_ranks);
        if bins == widest {
            targets.for_each(|(bins, &ranks)| *bins = ranks - low);
        } else if rows <= SMALL_NODE {
            for (bins, &ranks) in targets {
                // A true comparison is -1.
                *bins = all_ranks.iter().fold(zero, |lower, other| lower - other.simd_lt(ranks));
            }
        } else {
            // A scale just below 1 would merge the two lowest ranks, and so has them counted from 1.
            let scales = u16x8::from_array(
                spans.map(|span| ((bins << 16) / usize::from(span)).min(0xffff) as u16),
            );
            let low = low + scales.simd_eq(missing);
            targets.for_each(|(bins, &ranks)| *bins = (ranks - low).mul_keep_high(scales));
        }
        let has_missing = top.to_array().contains(&MISSING);
        for (known, ranks) in self.bins.iter_mut().zip(if has_missing { all_ranks } else { &[] }) {
            *known = ranks.simd_eq(missing).select(u16x8::splat(bins as u16), *known);
        }
        Some((bins, has_missing))
    }

    /// Tries a split after each bin, in the lanes of one `vector`. Missing values go both ways, in proportion.
    #[inline(always)]
    fn scan<S: Simd>(
        &mut self,
        simd: S,
        vector: usize,
        bins: usize,
        tally: &Tally,
        criterion: Criterion,
        has_missing: bool,
    ) -> S::f32s {
        let classes = tally.classes.len();
        let (splits, missing) = self.histogram[..(bins + 1) * classes].split_at_mut(bins * classes);
        let (zero, one, total) =
            (simd.splat_f32s(0.0), simd.splat_f32s(1.0), simd.splat_f32s(tally.total));
        let mut known_total = total;
        for missing in missing.iter_mut().filter(|_| has_missing) {
            known_total = simd.sub_f32s(known_total, *part::<S>(missing, vector));
        }
        // Less than this on one side is an error of rounding, not a row.
        let least = simd.splat_f32s((tally.total * 1e-7).max(1e-3));
        let (mut best, mut best_bin, mut bin, mut left_total) =
            (simd.splat_f32s(f32::INFINITY), zero, zero, zero);
        for cells in splits.chunks_exact_mut(classes).take(bins - 1) {
            for cell in &mut *cells {
                left_total = simd.add_f32s(left_total, *part::<S>(cell, vector));
            }
            let left_share = simd.div_f32s(left_total, known_total);
            let whole_left =
                if has_missing { simd.mul_f32s(left_share, total) } else { left_total };
            let (per_left, per_right) = (
                simd.div_f32s(one, whole_left),
                simd.div_f32s(one, simd.sub_f32s(total, whole_left)),
            );
            let mut impurity = zero;
            for (((cell, sum), missing), &weight) in
                cells.iter_mut().zip(&mut self.left).zip(&mut *missing).zip(&tally.weights)
            {
                let sum = part::<S>(sum, vector);
                *sum = simd.add_f32s(*sum, *part::<S>(cell, vector));
                let left = if has_missing {
                    simd.add_f32s(*sum, simd.mul_f32s(*part::<S>(missing, vector), left_share))
                } else {
                    *sum
                };
                let right = simd.sub_f32s(simd.splat_f32s(weight), left);
                let terms = simd.add_f32s(
                    criterion.term(simd, left, per_left),
                    criterion.term(simd, right, per_right),
                );
                impurity = simd.add_f32s(impurity, terms);
            }
            let lighter = simd.min_f32s(left_total, simd.sub_f32s(known_total, left_total));
            let is_better = simd
                .and_m32s(simd.less_than_f32s(least, lighter), simd.less_than_f32s(impurity, best));
            (best, best_bin) = (
                simd.select_f32s(is_better, impurity, best),
                simd.select_f32s(is_better, bin, best_bin),
            );
            bin = simd.add_f32s(bin, one);
        }
        *part::<S>(&mut self.best_bins, vector) = best_bin;
        best
    }
}

/// The lanes that one of the processor's vectors holds.
#[inline(always)]
fn part<S: Simd>(lanes: &mut Lanes<f32>, vector: usize) -> &mut S::f32s {
    &mut S::as_mut_simd_f32s(lanes).0[vector % (LANES / S::F32_LANES)]
}

#[inline(always)]
fn grow_to<T: Clone + Default>(buffer: &mut Vec<T>, length: usize) {
    if buffer.len() < length {
        buffer.resize(length, T::default());
    }
}

/// The widest instructions whose vectors have at most [`LANES`] numbers.
pub(super) fn instructions() -> Arch {
    #[cfg(target_arch = "x86_64")]
    return pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3);
    #[cfg(not(target_arch = "x86_64"))]
    Arch::new()
}

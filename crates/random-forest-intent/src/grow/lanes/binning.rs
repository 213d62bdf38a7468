//! Sorts a node's rows into the bins between the thresholds that are tried.

use std::array::from_fn;

use rand::RngExt;
use wide::u16x8;

use super::{Lanes, SMALL_NODE, grow_to};
use crate::Rng;
use crate::grow::ranks::MISSING;

impl Lanes {
    /// Notes each lane's span and whether it has blanks. Returns its lowest rank.
    #[inline(always)]
    pub(super) fn measure(&mut self, rows: usize) -> u16x8 {
        let [zero, one, missing] = [0, 1, MISSING].map(u16x8::splat);
        let (mut low, mut end, mut top) = (missing, zero, zero);
        for &ranks in &self.ranks[..rows] {
            // Adding 1 wraps a missing value round to the lowest.
            (low, end, top) = (low.min(ranks), end.max(ranks + one), top.max(ranks));
        }
        self.spans = end.saturating_sub(low).max(one).to_array();
        self.has_blanks = top.to_array().map(|top| top == MISSING);
        self.is_coarse = rows > SMALL_NODE;
        grow_to(&mut self.bins, rows);
        low
    }

    /// Parts each number at `count` random ranks, and gives each label a bin. Returns the number of bins.
    #[inline(always)]
    pub(super) fn draw_bins(
        &mut self,
        rows: usize,
        low: u16x8,
        is_nominal: &[bool],
        count: usize,
        rng: &mut Rng,
    ) -> usize {
        let spans = u16x8::from_array(self.spans);
        let has_labels =
            from_fn(|lane| if is_nominal.get(lane) == Some(&true) { u16::MAX } else { 0 });
        let has_labels = u16x8::from_array(has_labels);
        let (all_ranks, all_bins) = (&self.ranks[..rows], &mut self.bins[..rows]);
        for (bins, &ranks) in all_bins.iter_mut().zip(all_ranks) {
            *bins = (ranks - low) & has_labels;
        }
        for _ in 0..count {
            let bits: u128 = rng.random();
            let shares = u16x8::from_array(from_fn(|lane| (bits >> (16 * lane)) as u16));
            // No rank lies above a label's cut.
            let cuts = (low + shares.mul_keep_high(spans - u16x8::splat(1))) | has_labels;
            for (bins, &ranks) in all_bins.iter_mut().zip(all_ranks) {
                // A true comparison is -1.
                *bins -= cuts.simd_lt(ranks);
            }
        }
        let most_labels = (spans & has_labels).to_array().into_iter().fold(0, u16::max);
        let has_numbers = is_nominal.contains(&false);
        usize::from(most_labels).max(if has_numbers { count + 1 } else { 0 })
    }

    /// Gives each rank a bin if the node is small or its ranks are few, and else makes `most_bins` even
    /// ones. Returns the number of bins.
    #[inline(always)]
    pub(super) fn assign_bins(&mut self, rows: usize, low: u16x8, most_bins: usize) -> usize {
        let (all_ranks, spans) = (&self.ranks[..rows], self.spans);
        let [zero, missing] = [0, MISSING].map(u16x8::splat);
        let widest = usize::from(spans.into_iter().fold(0, u16::max));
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
        bins
    }
}

//! The best split on each of several attributes at once: a threshold, or one of a few labels.
//!
//! Each attribute takes one lane of a vector. Running sums, impurities and the search for the best
//! then need no step across lanes, whatever the number of classes.

use std::array::from_fn;
use std::ops::Range;

use pulp::{Arch, Simd};
use wide::u16x8;

use super::impurity::Total;
use super::node::{Node, Tally};
use super::ranks::{MISSING, Rank};
use crate::tree::Blanks;
use crate::{Criterion, Rules};

pub(super) const LANES: usize = 8;
/// Up to here, comparing every row with every other is the fastest way to rank them.
pub(super) const SMALL_NODE: usize = 64;
/// A nominal attribute with up to this many labels can take a lane.
pub(super) const FEW_LABELS: usize = 8;
/// The most cells in a histogram: 8 MB.
const MOST_CELLS: usize = 1 << 18;

type PerLane<T> = [T; LANES];

#[derive(Default)]
pub(super) struct Lanes {
    /// For each sample, its ranks and its bins. Missing values get the bin after the last.
    ranks: Vec<u16x8>,
    bins: Vec<u16x8>,
    /// The weight in each bin of each class.
    histogram: Vec<PerLane<f32>>,
    bin_count: usize,
    classes: usize,
    /// The ranks from a lane's lowest to its highest.
    spans: PerLane<u16>,
    /// Whether the node is so large that ranks may share a bin.
    is_coarse: bool,
    has_blanks: PerLane<bool>,
    /// 1 where the left side gathers the bins so far, and 0 where it is a single label's.
    carries_over: PerLane<f32>,
    /// For each class, its weight on the left.
    left: Vec<PerLane<f32>>,
    best_bins: PerLane<f32>,
    blanks_go_left: PerLane<bool>,
}

/// The least impurity in each lane, and the bin that gives it.
#[derive(Clone, Copy)]
struct Best {
    impurities: PerLane<f32>,
    bins: PerLane<f32>,
}

/// Where a scan puts the missing values.
#[derive(Clone, Copy, PartialEq)]
enum Missing {
    Left,
    Right,
    /// In proportion, by WEKA's rules.
    Both,
}

impl Lanes {
    /// Takes the node's ranks in up to [`LANES`] `columns`.
    #[inline(always)]
    pub fn gather(&mut self, node: &Node, columns: &[usize]) {
        let [a, b, c, d, e, f, g, h] = from_fn(|lane| *columns.get(lane).unwrap_or(&columns[0]));
        grow_to(&mut self.ranks, node.samples.len());
        for (ranks, sample) in self.ranks.iter_mut().zip(node.samples) {
            let row = node.table.row(sample.row);
            *ranks =
                u16x8::from_array([row[a], row[b], row[c], row[d], row[e], row[f], row[g], row[h]]);
        }
    }

    /// Takes these ranks, for the first lane.
    pub fn fill(&mut self, ranks: &[Rank]) {
        self.ranks.clear();
        self.ranks.extend(ranks.iter().map(|&rank| u16x8::splat(rank)));
    }

    /// The least impurity after a split in each lane: infinite if there is none.
    #[inline(always)]
    pub fn search<S: Simd>(
        &mut self,
        simd: S,
        node: &Node,
        is_nominal: &[bool],
        most_bins: usize,
    ) -> PerLane<f32> {
        let Node { samples, tally, criterion, rules, .. } = *node;
        let (lanes, classes) = (is_nominal.len(), tally.classes.len());
        let has_labels = is_nominal.contains(&true);
        // Each label, and the blank, needs a bin of its own.
        let fewest_bins = if has_labels { FEW_LABELS + 1 } else { 0 };
        let most_bins = most_bins.min(MOST_CELLS / classes).max(fewest_bins);
        grow_to(&mut self.bins, samples.len());
        let bins = self.assign_bins(samples.len(), most_bins);
        let has_blanks = self.has_blanks.contains(&true);
        if bins == 1 && !has_blanks {
            return [f32::INFINITY; LANES];
        }

        (self.bin_count, self.classes) = (bins, classes);
        self.histogram.clear();
        self.histogram.resize((bins + 1) * classes, [0.0; LANES]);
        self.count(simd, node, lanes, bins + usize::from(has_blanks));

        self.carries_over = from_fn(|lane| f32::from(is_nominal.get(lane) != Some(&true)));
        // The last bin can stand against the blanks, or against the other labels.
        let tried = if has_blanks || has_labels { bins } else { bins - 1 };
        // Each of the usual cases gets code of its own.
        let mut best = match criterion {
            _ if has_blanks && rules == Rules::Weka => {
                self.scan(simd, lanes, tried, tally, criterion, Missing::Both)
            }
            Criterion::InformationGain => {
                self.scan(simd, lanes, tried, tally, Criterion::InformationGain, Missing::Right)
            }
            Criterion::Gini => {
                self.scan(simd, lanes, tried, tally, Criterion::Gini, Missing::Right)
            }
        };
        self.blanks_go_left = [false; LANES];
        if has_blanks && rules == Rules::Binary {
            let other = self.scan(simd, lanes, bins - 1, tally, criterion, Missing::Left);
            for lane in (0..lanes).filter(|&lane| self.has_blanks[lane]) {
                if other.impurities[lane] < best.impurities[lane] {
                    best.impurities[lane] = other.impurities[lane];
                    best.bins[lane] = other.bins[lane];
                    self.blanks_go_left[lane] = true;
                }
            }
        }
        self.best_bins = best.bins;
        best.impurities
    }

    /// Adds each sample's weight to the histogram, in which only the first `used` bins get any.
    #[inline(always)]
    fn count<S: Simd>(&mut self, simd: S, node: &Node, lanes: usize, used: usize) {
        let (samples, classes) = (node.samples.iter().zip(&self.bins), self.classes);
        if 2 * used > lanes {
            for (sample, bins) in samples {
                let of_class = &mut self.histogram[node.tally.place(sample)..];
                for (lane, &bin) in bins.as_array().iter().enumerate().take(lanes) {
                    of_class[usize::from(bin) * classes][lane] += sample.weight;
                }
            }
            return;
        }
        // With so few bins, it is quicker to visit every one, for all lanes at once.
        for (sample, bins) in samples {
            let of_class = &mut self.histogram[node.tally.place(sample)..];
            let mut bins = bins.to_array().map(f32::from);
            let [zero, weight] = [0.0, sample.weight].map(|number| simd.splat_f32s(number));
            for bin in 0..used {
                for vector in 0..LANES / S::F32_LANES {
                    let is_here =
                        simd.equal_f32s(*part::<S>(&mut bins, vector), simd.splat_f32s(bin as f32));
                    let cell = part::<S>(&mut of_class[bin * classes], vector);
                    *cell = simd.add_f32s(*cell, simd.select_f32s(is_here, weight, zero));
                }
            }
        }
    }

    /// Copies out the ranks in `lane`. Returns the highest left of its best split, and the blanks' side.
    #[inline(always)]
    pub fn choose(&self, lane: usize, rows: usize, chosen: &mut Vec<Rank>) -> (Rank, Blanks) {
        let (end, mut cut) = (u16x8::splat(self.best_bins[lane] as u16 + 1), u16x8::splat(0));
        grow_to(chosen, rows);
        for ((chosen, ranks), bins) in chosen.iter_mut().zip(&self.ranks[..rows]).zip(&self.bins) {
            *chosen = ranks.as_array()[lane];
            cut = cut.max(*ranks & bins.simd_lt(end));
        }
        let blanks =
            Blanks { go_right: !self.blanks_go_left[lane], were_seen: self.has_blanks[lane] };
        (cut.as_array()[lane], blanks)
    }

    /// The number of bins, without that of the missing values.
    pub fn bins(&self) -> usize {
        self.bin_count
    }

    /// About how many splits were tried in a lane, up to 255.
    #[inline(always)]
    pub fn splits(&self, lane: usize) -> u8 {
        let bins = self.bin_count.min(self.spans[lane].into());
        bins.saturating_sub(1).min(u8::MAX.into()) as u8
    }

    /// The bins on both sides of a lane's best threshold, if they may hide others.
    #[inline(always)]
    pub fn bins_beside_best(&self, lane: usize) -> Option<Range<usize>> {
        let best = self.best_bins[lane] as usize;
        let shares_bins = self.is_coarse && usize::from(self.spans[lane]) > self.bin_count;
        shares_bins.then(|| best..self.bin_count.min(best + 2))
    }

    /// The weight in these bins of the class at `place`.
    #[inline(always)]
    pub fn weight_in(&self, bins: Range<usize>, place: usize, lane: usize) -> f32 {
        bins.map(|bin| self.histogram[bin * self.classes + place][lane]).sum()
    }

    /// Each sample's rank and bin.
    pub fn ranks_and_bins(&self, lane: usize) -> impl Iterator<Item = (Rank, usize)> {
        let pairs = self.ranks.iter().zip(&self.bins);
        pairs.map(move |(ranks, bins)| (ranks.as_array()[lane], bins.as_array()[lane].into()))
    }

    /// Returns the number of bins.
    #[inline(always)]
    fn assign_bins(&mut self, rows: usize, most_bins: usize) -> usize {
        let (all_ranks, [zero, one, missing]) =
            (&self.ranks[..rows], [0, 1, MISSING].map(u16x8::splat));
        let (mut low, mut end, mut top) = (missing, zero, zero);
        for &ranks in all_ranks {
            // Adding 1 wraps a missing value round to the lowest.
            (low, end, top) = (low.min(ranks), end.max(ranks + one), top.max(ranks));
        }
        let spans = end.saturating_sub(low).max(one).to_array();
        let widest = usize::from(spans.into_iter().fold(0, u16::max));

        let bins = widest.min(if rows <= SMALL_NODE { rows } else { most_bins });
        self.spans = spans;
        self.is_coarse = rows > SMALL_NODE;
        self.has_blanks = top.to_array().map(|top| top == MISSING);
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
        let has_missing = self.has_blanks.contains(&true);
        for (known, ranks) in self.bins.iter_mut().zip(if has_missing { all_ranks } else { &[] }) {
            *known = ranks.simd_eq(missing).select(u16x8::splat(bins as u16), *known);
        }
        bins
    }

    /// Tries a split at each of the first bins.
    #[inline(always)]
    fn scan<S: Simd>(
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

/// The lanes that one of the processor's vectors holds.
#[inline(always)]
fn part<S: Simd>(lanes: &mut PerLane<f32>, vector: usize) -> &mut S::f32s {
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

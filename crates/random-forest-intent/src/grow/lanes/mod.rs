//! The best split on each of several attributes at once: a threshold, or one of a few labels.
//!
//! Each attribute takes one lane of a vector. Running sums, impurities and the search for the best
//! then need no step across lanes, whatever the number of classes.

mod binning;
mod scan;

use std::array::from_fn;
use std::ops::Range;

use pulp::{Arch, Simd};
use wide::u16x8;

use super::node::Node;
use super::ranks::{MISSING, Rank};
use crate::tree::Blanks;
use crate::{Criterion, Rng, Rules};
use scan::Missing;

pub(super) const LANES: usize = 8;
/// Up to here, comparing every row with every other is the fastest way to rank them.
pub(super) const SMALL_NODE: usize = 64;
/// A nominal attribute with up to this many labels can take a lane.
pub(super) const FEW_LABELS: usize = 8;
/// The most cells in a histogram: 8 MB.
const MOST_CELLS: usize = 1 << 18;

type PerLane<T> = [T; LANES];

/// Which thresholds a search tries.
#[derive(Clone, Copy)]
pub(super) enum Thresholds {
    /// All of a small node's, and in a large one those between this many bins.
    Binned(usize),
    /// This many random ones.
    Drawn(usize),
}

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
        thresholds: Thresholds,
        rng: &mut Rng,
    ) -> PerLane<f32> {
        let Node { samples, tally, criterion, rules, .. } = *node;
        let (lanes, classes) = (is_nominal.len(), tally.classes.len());
        let has_labels = is_nominal.contains(&true);
        let rows = samples.len();
        let low = self.measure(rows);
        let bins = match thresholds {
            Thresholds::Binned(most_bins) => {
                // Each label, and the blank, needs a bin of its own.
                let fewest_bins = if has_labels { FEW_LABELS + 1 } else { 0 };
                self.assign_bins(rows, low, most_bins.min(MOST_CELLS / classes).max(fewest_bins))
            }
            Thresholds::Drawn(count) => self.draw_bins(rows, low, is_nominal, count, rng),
        };
        let has_blanks = self.has_blanks.contains(&true);
        if has_blanks {
            for (bin, ranks) in self.bins.iter_mut().zip(&self.ranks[..rows]) {
                *bin = ranks.simd_eq(u16x8::splat(MISSING)).select(u16x8::splat(bins as u16), *bin);
            }
        }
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

    /// About how many splits a lane offers among these `rows`, up to 255.
    #[inline(always)]
    pub fn splits(&self, lane: usize, rows: usize) -> u8 {
        let ranks = rows.min(self.spans[lane].into());
        ranks.saturating_sub(1).min(u8::MAX.into()) as u8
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

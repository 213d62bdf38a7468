//! Growing trees.

mod bag;
mod forks;
mod impurity;
mod node;
mod partition;
mod ranks;
mod thresholds;

use std::ops::Range;

use pulp::{Arch, Simd};
use rand::RngExt;
use rayon::prelude::*;

use crate::tree::Tree;
use crate::{Dataset, Result, Rng, Settings};
pub(crate) use bag::Bagger;
use forks::Forks;
use node::{Node, Sample, Tally};
use partition::Partition;
use ranks::{Rank, Ranks, Scale};
use thresholds::{LANES, SMALL_NODE, Thresholds};

/// A smaller gain than this share of a node's weight may be an error of rounding.
const LEAST_GAIN: f32 = 5e-7;
/// In a table with more rows, a node tries at most one threshold for every few of its own.
const LARGE_TABLE: usize = 10_000;
const ROWS_PER_THRESHOLD: usize = 4;

/// A dataset made ready for growing any of a forest's trees.
pub(crate) struct Nursery<'a> {
    data: &'a Dataset,
    settings: &'a Settings,
    table: Ranks,
    bagger: Bagger,
    /// Attributes drawn at each node.
    drawn: usize,
}

impl<'a> Nursery<'a> {
    pub fn new(data: &'a Dataset, settings: &'a Settings) -> Result<Self> {
        let attributes = data.attributes.columns.len();
        settings.check(attributes)?;
        let drawn = settings.attributes.unwrap_or(attributes.ilog2() as usize + 1);
        Ok(Self {
            data,
            settings,
            bagger: Bagger::new(data, settings)?,
            table: Ranks::new(&data.attributes)?,
            drawn,
        })
    }

    /// The trees with these numbers, on all threads. Each depends only on its number.
    pub fn grow(&self, numbers: Range<usize>) -> Vec<Tree> {
        self.grow_with(thresholds::instructions(), numbers)
    }

    fn most_bins(&self, rows: usize) -> usize {
        let is_thrifty =
            self.data.rows() > LARGE_TABLE && self.settings.thresholds < usize::from(Rank::MAX);
        let affordable =
            if is_thrifty { (rows / ROWS_PER_THRESHOLD).max(SMALL_NODE) } else { usize::MAX };
        affordable.min(self.settings.thresholds + 1)
    }

    fn grow_with(&self, instructions: Arch, numbers: Range<usize>) -> Vec<Tree> {
        let grow = |grower: &mut Grower, number| instructions.dispatch(Growth { grower, number });
        numbers.into_par_iter().map_init(|| Grower::new(self), grow).collect()
    }
}

/// Has the whole of a tree's growth compiled for the processor's widest instructions.
struct Growth<'a, 'b> {
    grower: &'a mut Grower<'b>,
    number: usize,
}

impl pulp::WithSimd for Growth<'_, '_> {
    type Output = Tree;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Tree {
        self.grower.grow(simd, self.number)
    }
}

#[derive(Clone, Copy)]
struct Split {
    column: usize,
    gain: f32,
    /// The highest rank on the left, for a number.
    cut: Option<Rank>,
}

/// One thread's working memory.
struct Grower<'a> {
    nursery: &'a Nursery<'a>,
    counts: Vec<f32>,
    /// The attributes, with those that a node has drawn in front.
    columns: Vec<usize>,
    /// Each of a node's rows' rank in the best numeric attribute so far.
    chosen: Vec<Rank>,
    partition: Partition,
    tally: Tally,
    thresholds: Thresholds,
    forks: Forks,
}

impl<'a> Grower<'a> {
    fn new(nursery: &'a Nursery) -> Self {
        let (counts, columns, chosen, partition, thresholds, forks) = Default::default();
        Self {
            nursery,
            counts,
            columns,
            chosen,
            partition,
            tally: Tally::new(nursery.data.classes.len()),
            thresholds,
            forks,
        }
    }

    #[inline(always)]
    fn grow(&mut self, simd: impl Simd, number: usize) -> Tree {
        let Nursery { settings, table, .. } = self.nursery;
        let mut rng = self.fill_bag(number);
        let (mut tree, mut gains, mut shares) =
            (Tree::new(), vec![0.0; table.scales.len()], Vec::new());
        // Each node that waits: its index, where its rows start, and its depth.
        let (mut waiting, mut tests) = (vec![(0, 0, 0)], Vec::new());
        while let Some((index, start, depth)) = waiting.pop() {
            self.tally.count(&self.partition.samples[start..]);
            let may_split = self.tally.classes.len() > 1
                && self.tally.total >= settings.min_split as f32
                && Some(depth) != settings.max_depth;
            // Coarse bins may hide the only split, so a large node looks again before it gives up.
            let (rows, mut split) = (self.partition.samples.len() - start, None);
            let most_bins = self.nursery.most_bins(rows);
            for most_bins in [most_bins, usize::from(Rank::MAX)]
                .into_iter()
                .take(if rows > SMALL_NODE { 2 } else { 1 })
            {
                if may_split && split.is_none() {
                    split = self.best_split(simd, start, most_bins, &mut rng);
                }
            }
            let children = match split {
                Some(Split { column, cut: Some(cut), .. }) => {
                    let ranks = self.partition.at_rank(start, &self.chosen, cut, &mut rng);
                    tests.extend(ranks.map(|ranks| (index, column, ranks)));
                    ranks.map(|_| tree.make_threshold(index, column, 0.0))
                }
                Some(Split { column, .. }) => {
                    let labels = self.forks.labels(table, column, &self.partition.samples[start..]);
                    self.partition.by_label(start, table, column, &labels, &mut rng);
                    let children = tree.make_fork(index, column, labels);
                    // A label that no row here has is answered as this node would be.
                    self.tally.shares(&mut shares);
                    tree.make_leaf(children.end - 1, &shares, 0.0);
                    Some(children)
                }
                None => None,
            };
            if let Some((children, Split { column, gain, .. })) = children.zip(split) {
                gains[column] += gain;
                waiting.extend(
                    children
                        .zip(&self.partition.starts)
                        .map(|(child, &start)| (child, start, depth + 1)),
                );
            } else {
                self.tally.shares(&mut shares);
                tree.make_leaf(index, &shares, self.tally.total);
                self.partition.samples.truncate(start);
            }
        }
        // Each number is far away in memory, and in one loop the processor waits for many at once.
        for (index, column, [below, above]) in tests {
            tree.set_threshold(index, table.threshold(column, below, above));
        }
        tree.gains = (0..).zip(gains).filter(|gain| gain.1 > 0.0).collect();
        tree.finish()
    }

    #[inline(always)]
    fn fill_bag(&mut self, number: usize) -> Rng {
        let Nursery { data, bagger, table, .. } = self.nursery;
        let rng = bagger.bag(number, &mut self.counts);
        let samples = &mut self.partition.samples;
        samples.resize(self.counts.len() + 1, Sample::default());
        let mut count = 0;
        for (row, (&weight, &class)) in (0..).zip(self.counts.iter().zip(&data.targets)) {
            samples[count] = Sample { row, class: class as u16, weight };
            count += usize::from(weight > 0.0);
        }
        samples.truncate(count);
        self.columns.clear();
        self.columns.extend(0..table.scales.len());
        rng
    }

    /// The best of the drawn attributes; if none of them gains, the first further one that does.
    #[inline(always)]
    fn best_split(
        &mut self,
        simd: impl Simd,
        start: usize,
        most_bins: usize,
        rng: &mut Rng,
    ) -> Option<Split> {
        let Nursery { settings, table, drawn, .. } = self.nursery;
        let (samples, tally, criterion) =
            (&self.partition.samples[start..], &self.tally, settings.criterion);
        let node = Node { table, samples, tally, criterion };
        let (impurity, mut best) = (tally.impurity(criterion), None::<Split>);

        let mut next = 0;
        while next < self.columns.len() && (next < *drawn || best.is_none()) {
            let is_extra = next >= *drawn;
            let batch =
                next..(next + LANES).min(if is_extra { self.columns.len() } else { *drawn });
            next = batch.end;
            let (mut numeric, mut lanes) = ([0; LANES], 0);
            for place in batch.clone() {
                let other = rng.random_range(place as u32..self.columns.len() as u32);
                self.columns.swap(place, other as usize);
                numeric[lanes] = self.columns[place];
                lanes +=
                    usize::from(matches!(table.scales[self.columns[place]], Scale::Numbers(_)));
            }
            let mut after = [0.0; LANES];
            if lanes > 0 {
                after = self.thresholds.search(simd, &node, &numeric[..lanes], most_bins);
            }
            let (mut lane, mut best_lane) = (0, None);
            for &column in &self.columns[batch] {
                let (after, own_lane) = match table.scales[column] {
                    Scale::Labels(labels) => (self.forks.search(&node, column, labels), None),
                    Scale::Numbers(_) => {
                        lane += 1;
                        (after[lane - 1], Some(lane - 1))
                    }
                };
                if impurity - after > best.map_or(LEAST_GAIN * tally.total, |best| best.gain) {
                    (best, best_lane) =
                        (Some(Split { column, gain: impurity - after, cut: None }), own_lane);
                    if is_extra {
                        break;
                    }
                }
            }
            if let Some((best, lane)) = best.as_mut().zip(best_lane) {
                best.cut = Some(self.thresholds.choose(lane, samples.len(), &mut self.chosen));
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_portable_path_grows_the_same_trees() {
        let (data, settings) =
            (crate::synthetic::intents(&[300; 5], 0).unwrap(), Settings::default());
        let nursery = Nursery::new(&data, &settings).unwrap();
        assert!(nursery.grow_with(Arch::Scalar, 0..10) == nursery.grow(0..10));
    }
}

//! Grows one tree after another, from the root down.

use std::ops::Range;

use pulp::Simd;

use super::Nursery;
use super::lanes::Thresholds;
use super::node::{Node, Sample, Tally};
use super::partition::Partition;
use super::ranks::{MISSING, Rank};
use super::splitter::{Split, Splitter, Test};
use super::strangers::Strangers;
use crate::tree::{Blanks, Tree};
use crate::{Rng, Rules};

/// One thread's working memory.
pub(super) struct Grower<'a> {
    nursery: &'a Nursery<'a>,
    counts: Vec<f32>,
    partition: Partition,
    tally: Tally,
    splitter: Splitter,
    shares: Vec<(u16, f32)>,
    thresholds: Vec<RankedThreshold>,
}

/// A node that is still to be made a leaf or a test.
#[derive(Clone, Copy)]
struct Waiting {
    index: usize,
    /// Where its rows start.
    start: usize,
    depth: usize,
}

/// A test on a number, whose threshold is known only by the ranks on both sides of it.
struct RankedThreshold {
    node: Waiting,
    column: usize,
    ranks: [Rank; 2],
    blanks: Blanks,
}

impl<'a> Grower<'a> {
    pub fn new(nursery: &'a Nursery) -> Self {
        let (counts, partition, shares, thresholds) = Default::default();
        let tally = Tally::new(nursery.data.classes.len());
        let splitter = Splitter::new(&nursery.table, nursery.settings.rules, nursery.drawn);
        Self { nursery, counts, partition, tally, splitter, shares, thresholds }
    }

    #[inline(always)]
    pub fn grow(&mut self, simd: impl Simd, number: usize) -> Tree {
        let mut rng = self.fill_bag(number);
        self.splitter.start_tree();
        let mut tree = Tree::new();
        let mut gains = vec![0.0; self.nursery.table.scales.len()];
        let mut waiting = vec![Waiting { index: 0, start: 0, depth: 0 }];
        while let Some(node) = waiting.pop() {
            self.tally.count(&self.partition.samples[node.start..]);
            if let Some(split) = self.find_split(simd, node, &mut rng)
                && let Some(children) = self.make_test(&mut tree, number, node, split, &mut rng)
            {
                gains[split.column] += split.gain;
                let child = |(index, &start)| Waiting { index, start, depth: node.depth + 1 };
                waiting.extend(children.zip(&self.partition.starts).map(child));
            } else {
                self.tally.shares(&mut self.shares);
                tree.make_leaf(node.index, &self.shares, self.tally.total);
                self.partition.samples.truncate(node.start);
            }
        }
        tree.gains = (0..).zip(gains).filter(|gain| gain.1 > 0.0).collect();
        let mut tree = tree.finish();
        self.set_thresholds(&mut tree, number);
        tree
    }

    #[inline(always)]
    fn fill_bag(&mut self, number: usize) -> Rng {
        let Nursery { data, bagger, .. } = self.nursery;
        let rng = bagger.bag(number, &mut self.counts);
        let samples = &mut self.partition.samples;
        samples.resize(self.counts.len() + 1, Sample::default());
        let mut count = 0;
        for (row, (&weight, &class)) in (0..).zip(self.counts.iter().zip(&data.targets)) {
            samples[count] = Sample { row, class: class as u16, weight };
            count += usize::from(weight > 0.0);
        }
        samples.truncate(count);
        rng
    }

    #[inline(always)]
    fn find_split(&mut self, simd: impl Simd, waiting: Waiting, rng: &mut Rng) -> Option<Split> {
        let Nursery { settings, table, .. } = self.nursery;
        let may_split = self.tally.classes.len() > 1
            && self.tally.total >= settings.min_split as f32
            && Some(waiting.depth) != settings.max_depth;
        if !may_split {
            return None;
        }
        let samples = &self.partition.samples[waiting.start..];
        let (criterion, rules) = (settings.criterion, settings.rules);
        let node = Node { table, samples, tally: &self.tally, criterion, rules };
        // A few thresholds may miss the only split, so the node tries all before it gives up.
        let all = Thresholds::Binned(Rank::MAX.into());
        for thresholds in self.nursery.first_thresholds(samples.len()).into_iter().chain([all]) {
            if let Some(split) = self.splitter.best_split(simd, &node, thresholds, rng) {
                return Some(split);
            }
        }
        None
    }

    /// Hands the node's rows to its children, and returns those, unless one would have none.
    #[inline(always)]
    fn make_test(
        &mut self,
        tree: &mut Tree,
        number: usize,
        node: Waiting,
        Split { column, test, .. }: Split,
        rng: &mut Rng,
    ) -> Option<Range<usize>> {
        let Nursery { settings, table, .. } = self.nursery;
        let Splitter { ranks, subset, subsets, forks, .. } = &mut self.splitter;
        let samples = &self.partition.samples[node.start..];
        match test {
            Test::Threshold(cut, blanks) => {
                let ranks = &mut ranks[..samples.len()];
                if !blanks.go_right {
                    ranks
                        .iter_mut()
                        .for_each(|rank| *rank = if *rank == MISSING { cut } else { *rank });
                }
                let ranks = self.partition.at_rank(node.start, ranks, cut, settings.rules, rng)?;
                self.thresholds.push(RankedThreshold { node, column, ranks, blanks });
                Some(tree.make_threshold(node.index, column))
            }
            Test::Subset => {
                let sides = &mut ranks[..samples.len()];
                let strangers = Strangers::at(number, node.depth);
                let named = subsets.name_one_side(subset, samples, sides, strangers);
                self.partition.at_rank(node.start, sides, 0, settings.rules, rng)?;
                Some(tree.make_subset(node.index, column, named))
            }
            Test::Fork => {
                let labels = forks.labels(table, column, samples);
                self.partition.by_label(node.start, table, column, &labels, rng);
                let children = tree.make_fork(node.index, column, labels);
                // A label that no row here has is answered as this node would be.
                self.tally.shares(&mut self.shares);
                tree.make_leaf(children.end - 1, &self.shares, 0.0);
                Some(children)
            }
        }
    }

    /// Each number is far away in memory, and in one loop the processor waits for many at once.
    #[inline(always)]
    fn set_thresholds(&mut self, tree: &mut Tree, number: usize) {
        let Nursery { settings, table, .. } = self.nursery;
        for RankedThreshold { node, column, ranks, blanks } in self.thresholds.drain(..) {
            let blanks = match settings.rules {
                Rules::Weka => Blanks::default(),
                Rules::Binary if blanks.were_seen => blanks,
                Rules::Binary => {
                    let left = tree.node(node.index).children().start;
                    let left_share = tree.weight(left) / tree.weight(node.index);
                    let go_left = Strangers::at(number, node.depth).join(left_share);
                    Blanks { go_right: !go_left, were_seen: false }
                }
            };
            tree.set_threshold(node.index, table.threshold(column, ranks[0], ranks[1]), blanks);
        }
    }
}

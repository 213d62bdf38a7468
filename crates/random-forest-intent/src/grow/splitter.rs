//! Draws a node's attributes, and finds the best split among them.

use pulp::Simd;
use rand::RngExt;

use super::closer::CloserLook;
use super::forks::Forks;
use super::lanes::{FEW_LABELS, LANES, Lanes};
use super::node::Node;
use super::ranks::{Rank, Ranks, Scale};
use super::subsets::Subsets;
use crate::tree::Blanks;
use crate::{Rng, Rules};

#[derive(Clone, Copy)]
pub(super) struct Split {
    pub column: usize,
    pub gain: f32,
    pub test: Test,
}

#[derive(Clone, Copy)]
pub(super) enum Test {
    /// With the highest rank on the left.
    Threshold(Rank, Blanks),
    /// [`Splitter::subset`] against the other labels.
    Subset,
    /// A branch for each label.
    Fork,
}

/// How an attribute's best split is found.
#[derive(Clone, Copy, PartialEq)]
enum Search {
    Thresholds,
    /// Each label against the rest.
    SingleLabels,
    Subsets,
    /// Among this many labels.
    Fork(usize),
}

pub(super) struct Splitter {
    /// Each of a node's rows' rank in the best attribute so far, unless that is a fork's.
    pub ranks: Vec<Rank>,
    pub subset: Vec<Rank>,
    pub subsets: Subsets,
    pub forks: Forks,
    searches: Vec<Search>,
    /// The attributes, with those that a node has drawn in front.
    columns: Vec<usize>,
    drawn: usize,
    lanes: Lanes,
    closer_look: CloserLook,
}

impl Splitter {
    pub fn new(table: &Ranks, rules: Rules, drawn: usize) -> Self {
        let mut most_labels = 0;
        let search = |scale: &Scale| {
            let Scale::Labels(labels) = *scale else { return Search::Thresholds };
            most_labels = most_labels.max(labels);
            match rules {
                Rules::Weka => Search::Fork(labels),
                Rules::Binary if labels <= FEW_LABELS => Search::SingleLabels,
                Rules::Binary => Search::Subsets,
            }
        };
        let searches = table.scales.iter().map(search).collect();
        let (ranks, subset, forks, columns, lanes, closer_look) = Default::default();
        let subsets = Subsets::new(most_labels);
        Self { ranks, subset, subsets, forks, searches, columns, drawn, lanes, closer_look }
    }

    /// Forgets the draws of the tree before, so that no tree depends on its thread.
    pub fn start_tree(&mut self) {
        self.columns.clear();
        self.columns.extend(0..self.searches.len());
    }

    /// The best of the drawn attributes; if none of them gains, the first further one that does.
    #[inline(always)]
    pub fn best_split(
        &mut self,
        simd: impl Simd,
        node: &Node,
        most_bins: usize,
        rng: &mut Rng,
    ) -> Option<Split> {
        let impurity = node.tally.impurity(node.criterion);
        let least_gain = node.criterion.least_gain(impurity, node.tally.total);
        let mut best = None::<Split>;
        let mut next = 0;
        while next < self.columns.len() && (next < self.drawn || best.is_none()) {
            let is_extra = next >= self.drawn;
            let end = if is_extra { self.columns.len() } else { self.drawn };
            let batch = next..(next + LANES).min(end);
            next = batch.end;
            let (mut in_lanes, mut is_nominal, mut lanes) = ([0; LANES], [false; LANES], 0);
            for place in batch.clone() {
                let other = rng.random_range(place as u32..self.columns.len() as u32);
                self.columns.swap(place, other as usize);
                let search = self.searches[self.columns[place]];
                in_lanes[lanes] = self.columns[place];
                is_nominal[lanes] = search == Search::SingleLabels;
                lanes += usize::from(matches!(search, Search::Thresholds | Search::SingleLabels));
            }
            let mut after = [0.0; LANES];
            if lanes > 0 {
                self.lanes.gather(node, &in_lanes[..lanes]);
                after = self.lanes.search(simd, node, &is_nominal[..lanes], most_bins);
            }

            let (mut lane, mut best_lane) = (0, None);
            for &column in &self.columns[batch] {
                let search = self.searches[column];
                let gain = match search {
                    Search::Fork(labels) => impurity - self.forks.search(node, column, labels),
                    Search::Subsets => self.subsets.search(node, column, rng),
                    Search::Thresholds | Search::SingleLabels => {
                        lane += 1;
                        impurity - after[lane - 1]
                    }
                };
                if gain > best.map_or(least_gain, |best| best.gain) {
                    let test;
                    (test, best_lane) = match search {
                        Search::Fork(_) => (Test::Fork, None),
                        Search::Subsets => {
                            std::mem::swap(&mut self.ranks, &mut self.subsets.ordinals);
                            std::mem::swap(&mut self.subset, &mut self.subsets.best);
                            (Test::Subset, None)
                        }
                        // The test is worked out below, for the best lane alone.
                        _ => (Test::Subset, Some(lane - 1)),
                    };
                    best = Some(Split { column, gain, test });
                    if is_extra {
                        break;
                    }
                }
            }
            if let Some((best, lane)) = best.as_mut().zip(best_lane) {
                let (cut, blanks) = self.lanes.choose(lane, node.samples.len(), &mut self.ranks);
                if is_nominal[lane] {
                    self.subset.clear();
                    self.subset.push(cut);
                } else {
                    let closer = self.closer_look.search(simd, node, &self.lanes, lane);
                    let (cut, blanks) = closer.unwrap_or((cut, blanks));
                    best.test = Test::Threshold(cut, blanks);
                }
            }
        }
        best
    }
}

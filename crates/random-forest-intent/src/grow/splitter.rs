//! Draws a node's attributes, and finds the best split among them.

use std::ops::Range;

use pulp::Simd;
use rand::RngExt;

use super::closer::CloserLook;
use super::forks::Forks;
use super::impurity::ln;
use super::lanes::{FEW_LABELS, LANES, Lanes, Thresholds};
use super::node::Node;
use super::ranks::{Rank, Ranks, Scale};
use super::subsets::Subsets;
use crate::tree::Blanks;
use crate::{Rng, Rules};

/// An attribute that cannot split a node is drawn again, up to this many times the usual draws in all.
const MOST_DRAWS: usize = 2;
/// The best of many splits gains by chance alone, in proportion to the logarithm of their number and
/// to a row's impurity. This is about the factor between them.
const GAIN_BY_CHANCE: f32 = 1.5;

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

impl Search {
    fn takes_a_lane(self) -> bool {
        matches!(self, Self::Thresholds | Self::SingleLabels)
    }
}

pub(super) struct Splitter {
    /// Each of a node's rows' rank in the best attribute so far, unless that is a fork's.
    pub ranks: Vec<Rank>,
    pub subset: Vec<Rank>,
    pub subsets: Subsets,
    pub forks: Forks,
    searches: Vec<Search>,
    /// The attributes that may be drawn.
    candidates: Vec<usize>,
    /// The same, with those that a node has drawn in front.
    columns: Vec<usize>,
    drawn: usize,
    /// For each number of splits that an attribute may offer, its gain by chance for each unit of impurity.
    handicaps: Vec<f32>,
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
        let is_candidate = |&column: &usize| rules == Rules::Weka || table.varies[column];
        let candidates = (0..table.scales.len()).filter(is_candidate).collect();
        let subsets = Subsets::new(most_labels);
        let factor = if rules == Rules::Weka { 0.0 } else { GAIN_BY_CHANCE };
        let handicaps = (0..=u8::MAX).map(|splits| factor * ln(splits.max(1).into())).collect();
        Self {
            ranks,
            subset,
            subsets,
            forks,
            searches,
            candidates,
            columns,
            drawn,
            handicaps,
            lanes,
            closer_look,
        }
    }

    /// Forgets the draws of the tree before, so that no tree depends on its thread.
    pub fn start_tree(&mut self) {
        self.columns.clear();
        self.columns.extend(&self.candidates);
    }

    /// The best of the drawn attributes; if none of them gains, the first further one that does.
    #[inline(always)]
    pub fn best_split(
        &mut self,
        simd: impl Simd,
        node: &Node,
        thresholds: Thresholds,
        rng: &mut Rng,
    ) -> Option<Split> {
        let impurity = node.tally.impurity(node.criterion);
        let least_gain = node.criterion.least_gain(impurity, node.tally.total);
        let row_impurity = impurity / node.tally.total;
        let most_draws = self.drawn * if node.rules == Rules::Weka { 1 } else { MOST_DRAWS };
        let (mut best, mut best_score) = (None, f32::NEG_INFINITY);
        // The attributes that were looked at, and those among them that could split the node.
        let (mut seen, mut usable) = (0, 0);
        let mut is_done = false;
        while !is_done && seen < self.columns.len() {
            let size = if seen < self.drawn { LANES.min(self.drawn - seen) } else { LANES };
            let batch = seen..self.columns.len().min(seen + size);
            let after = self.search_lanes(simd, node, batch.clone(), thresholds, rng);

            let (mut lane, mut best_lane) = (0, None);
            for &column in &self.columns[batch] {
                let search = self.searches[column];
                let (gain, splits) = match search {
                    Search::Fork(labels) => (impurity - self.forks.search(node, column, labels), 1),
                    // A subset has paid for its choice already.
                    Search::Subsets => (self.subsets.search(node, column, rng), 1),
                    Search::Thresholds | Search::SingleLabels => {
                        lane += 1;
                        (
                            impurity - after[lane - 1],
                            self.lanes.splits(lane - 1, node.samples.len()),
                        )
                    }
                };
                let score = gain - row_impurity * self.handicaps[usize::from(splits)];
                if gain > least_gain && score > best_score {
                    // A lane's test is worked out below, for the best one alone.
                    let test = if let Search::Fork(_) = search { Test::Fork } else { Test::Subset };
                    (best, best_score) = (Some(Split { column, gain, test }), score);
                    best_lane = search.takes_a_lane().then(|| lane - 1);
                    if search == Search::Subsets {
                        std::mem::swap(&mut self.ranks, &mut self.subsets.ordinals);
                        std::mem::swap(&mut self.subset, &mut self.subsets.best);
                    }
                }
                seen += 1;
                usable += usize::from(gain.is_finite());
                is_done = best.is_some() && (usable >= self.drawn || seen >= most_draws);
                if is_done {
                    break;
                }
            }
            if let Some((best, lane)) = best.as_mut().zip(best_lane) {
                best.test = self.test_in_lane(simd, node, best.column, lane, rng);
            }
        }
        best
    }

    /// Draws the attributes at these places, and searches those that take a lane. Returns the least
    /// impurity in each lane.
    #[inline(always)]
    fn search_lanes(
        &mut self,
        simd: impl Simd,
        node: &Node,
        places: Range<usize>,
        thresholds: Thresholds,
        rng: &mut Rng,
    ) -> [f32; LANES] {
        let (mut columns, mut is_nominal, mut lanes) = ([0; LANES], [false; LANES], 0);
        for place in places {
            let other = rng.random_range(place as u32..self.columns.len() as u32);
            self.columns.swap(place, other as usize);
            let search = self.searches[self.columns[place]];
            columns[lanes] = self.columns[place];
            is_nominal[lanes] = search == Search::SingleLabels;
            lanes += usize::from(search.takes_a_lane());
        }
        if lanes == 0 {
            return [f32::INFINITY; LANES];
        }
        self.lanes.gather(node, &columns[..lanes]);
        self.lanes.search(simd, node, &is_nominal[..lanes], thresholds, rng)
    }

    /// The best test in a lane of the latest search, which holds `column`.
    #[inline(always)]
    fn test_in_lane(
        &mut self,
        simd: impl Simd,
        node: &Node,
        column: usize,
        lane: usize,
        rng: &mut Rng,
    ) -> Test {
        let (cut, blanks) = self.lanes.choose(lane, node.samples.len(), &mut self.ranks);
        if self.searches[column] == Search::SingleLabels {
            self.subset.clear();
            self.subset.push(cut);
            return Test::Subset;
        }
        let closer = self.closer_look.search(simd, node, &self.lanes, lane, rng);
        let (cut, blanks) = closer.unwrap_or((cut, blanks));
        Test::Threshold(cut, blanks)
    }
}

//! A second look at a threshold that was found among coarse bins.
//!
//! A rare class in a narrow band may lie within one bin. A threshold at that bin's edge would leave it
//! among many other rows, which later splits on other attributes then scatter.

use pulp::Simd;

use super::lanes::{Lanes, Thresholds};
use super::node::{Node, Sample};
use super::ranks::{MISSING, Rank};
use crate::Rng;
use crate::tree::Blanks;

/// The look is taken if the bins beside the threshold hold this share of some class.
const CROWDED: f32 = 0.1;
const BINS: usize = 1024;

#[derive(Default)]
pub(super) struct CloserLook {
    /// The rows in the bins beside the threshold, and then stand-ins for all others.
    samples: Vec<Sample>,
    ranks: Vec<Rank>,
    lanes: Lanes,
}

impl CloserLook {
    /// A better threshold within the two bins beside the best one of a `coarse` search's `lane`.
    #[inline(always)]
    pub fn search(
        &mut self,
        simd: impl Simd,
        node: &Node,
        coarse: &Lanes,
        lane: usize,
        rng: &mut Rng,
    ) -> Option<(Rank, Blanks)> {
        let near = coarse.bins_beside_best(lane)?;
        let is_crowded = |(place, &total): (usize, &f32)| {
            coarse.weight_in(near.clone(), place, lane) >= CROWDED * total
        };
        if !node.tally.weights.iter().enumerate().any(is_crowded) {
            return None;
        }

        self.samples.clear();
        self.ranks.clear();
        for (sample, (rank, bin)) in node.samples.iter().zip(coarse.ranks_and_bins(lane)) {
            if near.contains(&bin) {
                self.samples.push(*sample);
                self.ranks.push(rank);
            }
        }
        let (&lowest, &highest) = self.ranks.iter().min().zip(self.ranks.iter().max())?;
        let bins = coarse.bins();
        let others = [
            (0..near.start, lowest.saturating_sub(1)),
            (near.end..bins, highest + 1),
            (bins..bins + 1, MISSING),
        ];
        for (bins, rank) in others {
            for (place, &class) in node.tally.classes.iter().enumerate() {
                let weight = coarse.weight_in(bins.clone(), place, lane);
                if weight > 0.0 {
                    self.samples.push(Sample { row: 0, class, weight });
                    self.ranks.push(rank);
                }
            }
        }

        self.lanes.fill(&self.ranks);
        let [impurity, ..] = self.lanes.search(
            simd,
            &Node { samples: &self.samples, ..*node },
            &[false],
            Thresholds::Binned(BINS),
            rng,
        );
        let (cut, blanks) = self.lanes.choose(0, self.samples.len(), &mut self.ranks);
        (impurity.is_finite() && (lowest..=highest).contains(&cut)).then_some((cut, blanks))
    }
}

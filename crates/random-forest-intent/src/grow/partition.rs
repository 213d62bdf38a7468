//! Hands a node's rows to its children.
//!
//! Rows lie on a stack. A node's are on top, and its children's take their place, one child after another.

use rand::RngExt;

use super::node::Sample;
use super::ranks::{MISSING, Rank, Ranks};
use crate::{Rng, Rules};

/// A lighter fragment of a row follows one branch at random. Without this, the fragments of a table
/// with many gaps would multiply at every level.
const LIGHTEST_SPLIT_FRAGMENT: f32 = 1.0 / 64.0;

#[derive(Default)]
pub(super) struct Partition {
    pub samples: Vec<Sample>,
    /// Where each child of the latest split starts.
    pub starts: Vec<usize>,
    spare: Vec<Sample>,
    missing: Vec<Sample>,
    children: Vec<Vec<Sample>>,
}

impl Partition {
    /// Splits at a rank, given each row's. A missing one goes right, or both ways by WEKA's `rules`.
    /// Returns the highest rank on the left and the lowest on the right, unless one side is empty.
    #[inline(always)]
    pub fn at_rank(
        &mut self,
        start: usize,
        ranks: &[Rank],
        cut: Rank,
        rules: Rules,
        rng: &mut Rng,
    ) -> Option<[Rank; 2]> {
        let samples = &mut self.samples[start..];
        self.spare.resize(self.spare.len().max(samples.len()), Sample::default());
        self.missing.clear();
        let (mut left, mut right, mut above) = (0, 0, MISSING);
        for (index, &rank) in ranks[..samples.len()].iter().enumerate() {
            let sample = samples[index];
            if rules == Rules::Weka && rank == MISSING {
                self.missing.push(sample);
                continue;
            }
            // Both sides get a copy and one keeps it, because a branch could not be predicted.
            (samples[left], self.spare[right]) = (sample, sample);
            (left, right) = (left + usize::from(rank <= cut), right + usize::from(rank > cut));
            above = above.min(rank.wrapping_sub(cut + 1));
        }
        self.samples.truncate(start + left);
        if self.missing.is_empty() {
            self.starts.clear();
            self.starts.extend([start, start + left]);
            self.samples.extend_from_slice(&self.spare[..right]);
        } else {
            self.children.resize_with(self.children.len().max(2), Vec::new);
            self.children[0].extend(self.samples.drain(start..));
            self.children[1].extend_from_slice(&self.spare[..right]);
            self.share_out(2, rng);
        }
        (left > 0 && right > 0).then(|| [cut, cut + 1 + above])
    }

    /// Splits by `labels`, which are in order and are all that the node has.
    pub fn by_label(
        &mut self,
        start: usize,
        table: &Ranks,
        column: usize,
        labels: &[Rank],
        rng: &mut Rng,
    ) {
        self.children.resize_with(self.children.len().max(labels.len()), Vec::new);
        self.missing.clear();
        for sample in self.samples.drain(start..) {
            let child = labels.binary_search(&table.row(sample.row)[column]);
            child.map_or(&mut self.missing, |child| &mut self.children[child]).push(sample);
        }
        self.share_out(labels.len(), rng);
    }

    /// Stacks the children, each with its share of the rows whose value is missing.
    fn share_out(&mut self, count: usize, rng: &mut Rng) {
        let children = &mut self.children[..count];
        if !self.missing.is_empty() {
            let running = children.iter().scan(0.0, |sum, child| {
                *sum += child.iter().map(|sample| sample.weight).sum::<f32>();
                Some(*sum)
            });
            let ends: Vec<_> = running.collect();
            let total = ends[count - 1];
            for &sample in &self.missing {
                if sample.weight < LIGHTEST_SPLIT_FRAGMENT * count as f32 / 2.0 {
                    let drawn = total * rng.random::<f32>();
                    children[ends.partition_point(|&end| end <= drawn).min(count - 1)].push(sample);
                    continue;
                }
                for (child, (start, end)) in
                    children.iter_mut().zip([0.0].iter().chain(&ends).zip(&ends))
                {
                    let weight = sample.weight * (end - start) / total;
                    child.extend((weight > 0.0).then_some(Sample { weight, ..sample }));
                }
            }
        }
        self.starts.clear();
        for child in children {
            self.starts.push(self.samples.len());
            self.samples.append(child);
        }
    }
}

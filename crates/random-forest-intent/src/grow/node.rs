//! The rows at a node, and how mixed their classes are.

use super::ranks::Ranks;
use crate::{Criterion, Rules};

const PARTIAL_SUMS: usize = 4;

/// A row, or by WEKA's rules a fragment of one whose value was missing.
#[derive(Clone, Copy, Default)]
pub(super) struct Sample {
    pub row: u32,
    pub class: u16,
    /// Above 0.
    pub weight: f32,
}

/// What the search for a node's split reads.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub table: &'a Ranks,
    pub samples: &'a [Sample],
    pub tally: &'a Tally,
    pub criterion: Criterion,
    pub rules: Rules,
}

/// The classes that are present at a node. Deep nodes have few, so histograms are over these alone.
pub(super) struct Tally {
    /// Each class's place in `classes`, if it is there.
    pub places: Vec<u16>,
    pub classes: Vec<u16>,
    pub weights: Vec<f32>,
    pub total: f32,
    sums: Vec<f32>,
    /// For each class, several running sums. All zeros between calls, like `sums`.
    partial_sums: Vec<[f32; PARTIAL_SUMS]>,
}

impl Tally {
    pub fn new(classes: usize) -> Self {
        Self {
            places: vec![0; classes],
            classes: Vec::new(),
            weights: Vec::new(),
            total: 0.0,
            sums: vec![0.0; classes],
            partial_sums: vec![[0.0; PARTIAL_SUMS]; classes],
        }
    }

    #[inline(always)]
    pub fn count(&mut self, samples: &[Sample]) {
        if samples.len() > PARTIAL_SUMS * (self.sums.len() + 2) {
            self.sum_many(samples);
        } else {
            self.sum_few(samples);
        }
        self.weights.clear();
        for (place, &class) in (0..).zip(&self.classes) {
            self.places[usize::from(class)] = place;
            self.weights.push(std::mem::take(&mut self.sums[usize::from(class)]));
        }
        self.total = self.weights.iter().sum();
    }

    /// Rows take turns among several sums, so that none waits for the addition before it.
    #[inline(always)]
    fn sum_many(&mut self, samples: &[Sample]) {
        for (turn, &Sample { class, weight, .. }) in samples.iter().enumerate() {
            self.partial_sums[usize::from(class)][turn % PARTIAL_SUMS] += weight;
        }
        self.classes.clear();
        for (class, (sum, parts)) in (0..).zip(self.sums.iter_mut().zip(&mut self.partial_sums)) {
            *sum = std::mem::take(parts).iter().sum();
            self.classes.extend((*sum > 0.0).then_some(class));
        }
    }

    /// Looks only at the classes that the rows have.
    #[inline(always)]
    fn sum_few(&mut self, samples: &[Sample]) {
        self.classes.resize(samples.len().min(self.sums.len()) + 1, 0);
        let mut present = 0;
        for &Sample { class, weight, .. } in samples {
            let sum = &mut self.sums[usize::from(class)];
            self.classes[present] = class;
            present += usize::from(*sum == 0.0);
            *sum += weight;
        }
        self.classes.truncate(present);
    }

    #[inline(always)]
    pub fn place(&self, sample: &Sample) -> usize {
        self.places[usize::from(sample.class)].into()
    }

    /// The node's impurity, times its weight.
    #[inline(always)]
    pub fn impurity(&self, criterion: Criterion) -> f32 {
        criterion.impurity(self.weights.iter().copied(), self.total)
    }

    /// Each class with its share, in the classes' order.
    pub fn shares(&self, shares: &mut Vec<(u16, f32)>) {
        shares.clear();
        shares.extend(
            self.classes
                .iter()
                .zip(&self.weights)
                .map(|(&class, weight)| (class, weight / self.total)),
        );
        shares.sort_unstable_by_key(|share| share.0);
    }
}

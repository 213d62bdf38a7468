//! A split with a branch for each label, by WEKA's rules.

use super::node::{Node, Sample};
use super::ranks::{MISSING, Rank, Ranks};

#[derive(Default)]
pub(super) struct Forks {
    /// The labels that the latest node has, and each one's weight.
    present: Vec<(Rank, f32)>,
    /// For each label: 1 more than its place in `present`, or 0.
    places: Vec<u16>,
    /// The weight of each class: first where the label is missing, then for each of `present`.
    histogram: Vec<f32>,
}

impl Forks {
    /// The labels that `samples` have in a column that has been searched, in order.
    pub fn labels(&mut self, table: &Ranks, column: usize, samples: &[Sample]) -> Box<[Rank]> {
        let all = samples.iter().map(|sample| table.row(sample.row)[column]);
        let is_new = |&label: &Rank| {
            label != MISSING && std::mem::replace(&mut self.places[usize::from(label)], 1) == 0
        };
        let mut labels: Box<[_]> = all.filter(is_new).collect();
        labels.iter().for_each(|&label| self.places[usize::from(label)] = 0);
        labels.sort_unstable();
        labels
    }

    /// The impurity after a split on `column`: infinite if it has only one label here.
    #[inline(always)]
    pub fn search(&mut self, node: &Node, column: usize, labels: usize) -> f32 {
        let Node { table, samples, tally, criterion, .. } = *node;
        let classes = tally.classes.len();
        self.places.resize(self.places.len().max(labels), 0);
        self.present.clear();
        self.histogram.clear();
        self.histogram.resize(classes, 0.0);
        for sample in samples {
            let (label, mut place) = (table.row(sample.row)[column], 0);
            if label != MISSING {
                let known = &mut self.places[usize::from(label)];
                if *known == 0 {
                    self.present.push((label, 0.0));
                    self.histogram.resize(self.histogram.len() + classes, 0.0);
                    *known = self.present.len() as u16;
                }
                place = usize::from(*known);
            }
            self.histogram[place * classes + tally.place(sample)] += sample.weight;
        }

        let (missing, branches) = self.histogram.split_at(classes);
        for ((label, weight), branch) in self.present.iter_mut().zip(branches.chunks_exact(classes))
        {
            (self.places[usize::from(*label)], *weight) = (0, branch.iter().sum());
        }
        if self.present.len() < 2 {
            return f32::INFINITY;
        }
        let known: f32 = self.present.iter().map(|label| label.1).sum();
        let mut impurity = 0.0;
        for (&(_, weight), branch) in self.present.iter().zip(branches.chunks_exact(classes)) {
            let share = weight / known;
            let weights = branch.iter().zip(missing).map(|(own, missing)| own + share * missing);
            impurity += criterion.impurity(weights, share * tally.total);
        }
        impurity
    }
}

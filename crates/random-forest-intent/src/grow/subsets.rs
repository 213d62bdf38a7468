//! A split of many labels in two, which pays for its freedom.
//!
//! Among enough labels, some subset fits any classes by chance. So a subset's gain counts only as far
//! as it exceeds the information that it takes to name that subset: the logarithm of the number of
//! subsets of its size. Labels that tell nothing about the class do not earn that back.

use rand::RngExt;

use super::impurity::ln;
use super::node::{Node, Sample};
use super::ranks::Rank;
use super::strangers::Strangers;
use crate::{Criterion, Rng};

/// A choice among this many subsets is free, so that a node with a few labels can always split.
const FREE_CHOICES: f32 = 4.0;

#[derive(Default)]
pub(super) struct Subsets {
    /// Each of the latest node's rows' label.
    pub ordinals: Vec<Rank>,
    /// The latest search's best subset.
    pub best: Vec<Rank>,
    /// The labels that the latest node has.
    present: Vec<Label>,
    /// For each ordinal: 1 more than its place in `present`. All zeros between calls.
    places: Vec<u32>,
    /// For each ordinal, whether it is in a subset. All false between calls.
    marks: Vec<bool>,
    /// For each class at the node: 1 if it is on the first team, and else 0.
    teams: Vec<f32>,
    /// For each class at the node, its weight in the subset.
    inside: Vec<f32>,
}

#[derive(Clone, Copy)]
struct Label {
    ordinal: Rank,
    sums: Sums,
    /// How surely it favours the first team.
    leaning: f32,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    rows: f32,
    weight: f32,
    /// The weight of the first team.
    first: f32,
}

impl Sums {
    fn add(&mut self, other: Self) {
        self.rows += other.rows;
        self.weight += other.weight;
        self.first += other.first;
    }

    fn without(self, part: Self) -> Self {
        Self {
            rows: self.rows - part.rows,
            weight: self.weight - part.weight,
            first: self.first - part.first,
        }
    }

    /// The entropy of the two teams, times their weight.
    #[inline(always)]
    fn entropy(self) -> f32 {
        Criterion::InformationGain.impurity([self.first, self.weight - self.first], self.weight)
    }
}

impl Subsets {
    /// For columns of up to this many labels.
    pub fn new(labels: usize) -> Self {
        Self { places: vec![0; labels + 1], marks: vec![false; labels + 1], ..Self::default() }
    }

    /// The gain of the best subset of `column`'s labels, less its price. If none is worth that, it is
    /// minus infinity.
    #[inline(always)]
    pub fn search(&mut self, node: &Node, column: usize, rng: &mut Rng) -> f32 {
        self.pick_teams(node.tally.classes.len(), rng);
        let whole = self.count(node, column);
        let Some(kept_share) = self.choose(whole) else { return f32::NEG_INFINITY };
        kept_share * (node.tally.impurity(node.criterion) - self.impurity_after(node))
    }

    /// Names either `subset` or the node's other labels, so that strangers fall on the unnamed side.
    /// Replaces each of the `samples`' `ordinals` with 0 if it is named, and else with 1.
    pub fn name_one_side(
        &mut self,
        subset: &[Rank],
        samples: &[Sample],
        ordinals: &mut [Rank],
        strangers: Strangers,
    ) -> Box<[Rank]> {
        self.mark(subset, true);
        let (mut inside, mut total) = (0.0, 0.0);
        for (sample, &ordinal) in samples.iter().zip(&*ordinals) {
            // If the node has blanks, a stranger can only be a new label, and so is unlike them.
            let weight = sample.weight * f32::from(ordinal != 0);
            inside += weight * f32::from(self.marks[usize::from(ordinal)]);
            total += weight;
        }
        let mut named: Box<[Rank]> = subset.into();
        if strangers.join(inside / total) {
            let is_new =
                |&ordinal: &Rank| !std::mem::replace(&mut self.marks[usize::from(ordinal)], true);
            named = ordinals.iter().copied().filter(is_new).collect();
            self.mark(subset, false);
        }
        ordinals
            .iter_mut()
            .for_each(|ordinal| *ordinal = Rank::from(!self.marks[usize::from(*ordinal)]));
        self.mark(&named, false);
        named.sort_unstable();
        named
    }

    fn mark(&mut self, ordinals: &[Rank], is_marked: bool) {
        ordinals.iter().for_each(|&ordinal| self.marks[usize::from(ordinal)] = is_marked);
    }

    /// Labels can be put in order between two classes only, so the classes form two random teams.
    fn pick_teams(&mut self, classes: usize, rng: &mut Rng) {
        self.teams.clear();
        self.teams.push(0.0);
        self.teams.extend((1..classes).map(|_| f32::from(rng.random::<bool>())));
        if !self.teams.contains(&1.0) {
            self.teams[1..].fill(1.0);
        }
    }

    /// Sums up each label's rows, and returns the sums of all.
    #[inline(always)]
    fn count(&mut self, node: &Node, column: usize) -> Sums {
        self.ordinals.clear();
        self.ordinals.extend(node.samples.iter().map(|sample| node.table.row(sample.row)[column]));
        self.present.clear();
        for (sample, &ordinal) in node.samples.iter().zip(&self.ordinals) {
            let place = &mut self.places[usize::from(ordinal)];
            if *place == 0 {
                self.present.push(Label { ordinal, sums: Sums::default(), leaning: 0.0 });
                *place = self.present.len() as u32;
            }
            let first = sample.weight * self.teams[node.tally.place(sample)];
            let row = Sums { rows: 1.0, weight: sample.weight, first };
            self.present[*place as usize - 1].sums.add(row);
        }
        let mut whole = Sums::default();
        for label in &self.present {
            self.places[usize::from(label.ordinal)] = 0;
            whole.add(label.sums);
        }
        whole
    }

    /// Finds the best subset among those that lean most to one team. Returns the share of its gain
    /// that is left after its price, if any is.
    #[inline(always)]
    fn choose(&mut self, whole: Sums) -> Option<f32> {
        // A rare label has little evidence, and so stays in the middle, with the larger side.
        let usual_share = whole.first / whole.weight;
        for Label { sums, leaning, .. } in &mut self.present {
            *leaning = (sums.first - usual_share * sums.weight) / sums.weight.sqrt();
        }
        self.present.sort_unstable_by(|a, b| {
            a.leaning.total_cmp(&b.leaning).then(a.ordinal.cmp(&b.ordinal))
        });

        let (labels, entropy) = (self.present.len(), whole.entropy());
        let mut before = Sums::default();
        let mut ln_subsets = 0.0;
        let (mut best_profit, mut best) = (0.0, None);
        for (size, label) in (1..labels).zip(&self.present) {
            before.add(label.sums);
            let after = whole.without(before);
            ln_subsets += ln((labels - size + 1) as f32 / size as f32);
            // A row that was drawn twice doubles its gain, but is no more evidence than before.
            let smaller = if 2 * size <= labels { before } else { after };
            let repeats = smaller.weight / smaller.rows;
            let price = repeats * (ln_subsets - ln(FREE_CHOICES)).max(0.0);
            let gain = entropy - before.entropy() - after.entropy();
            if gain - price > best_profit && after.weight > 0.0 {
                (best_profit, best) = (gain - price, Some((size, gain)));
            }
        }
        let (size, gain) = best?;
        let (low, high) = self.present.split_at(size);
        let smaller = if 2 * size <= labels { low } else { high };
        self.best.clear();
        self.best.extend(smaller.iter().map(|label| label.ordinal));
        Some(best_profit / gain)
    }

    /// Over all the classes, and by the forest's own criterion.
    #[inline(always)]
    fn impurity_after(&mut self, node: &Node) -> f32 {
        let Node { samples, tally, criterion, .. } = *node;
        let best = std::mem::take(&mut self.best);
        self.mark(&best, true);
        self.inside.clear();
        self.inside.resize(tally.classes.len(), 0.0);
        for (sample, &ordinal) in samples.iter().zip(&self.ordinals) {
            self.inside[tally.place(sample)] +=
                sample.weight * f32::from(self.marks[usize::from(ordinal)]);
        }
        self.mark(&best, false);
        self.best = best;

        let inside_total: f32 = self.inside.iter().sum();
        let outside = self.inside.iter().zip(&tally.weights).map(|(inside, all)| all - inside);
        criterion.impurity(self.inside.iter().copied(), inside_total)
            + criterion.impurity(outside, tally.total - inside_total)
    }
}

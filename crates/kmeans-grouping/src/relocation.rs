//! Splits one group and merges two others, wherever that lowers the sum of squares.
//!
//! Lloyd's algorithm moves centroids only a little. When one flock parts and two others meet, it
//! leaves one centroid between two flocks, and two in one.

use nalgebra::SVector;

use crate::partition::Partition;
use crate::{Group, Point};

/// The most rounds of Lloyd's algorithm in trying a split.
const SPLIT_ROUNDS: usize = 6;
/// A round that adds less than this share to a split's gain is its last.
const SLIGHT_PROGRESS: f64 = 0.02;
/// Half of a group is offered to a neighbour only if the group's sum of squares is at least this
/// share of what a merger of the whole would cost. Tighter groups have nothing to give.
const LOOSE_SHARE: f64 = 0.2;
/// Smaller gains than this share of the sum of squares may be rounding errors.
const ROUNDING: f64 = 1e-9;

/// Some points, as far as the cost of a merger depends on them.
#[derive(Clone, Copy, Debug)]
struct Mass<const D: usize> {
    size: f64,
    centroid: SVector<f64, D>,
}

impl<const D: usize> Mass<D> {
    fn of(group: &Group<D>) -> Self {
        Self { size: group.size as f64, centroid: group.centroid.into() }
    }

    /// How much the sum of squares rises if the two become one: Ward's distance.
    fn merging_cost(self, other: Self) -> f64 {
        let weight = self.size * other.size / (self.size + other.size);
        weight * (self.centroid - other.centroid).norm_squared()
    }
}

/// A way to cut a group in two.
#[derive(Clone, Copy, Debug)]
struct Split<const D: usize> {
    label: usize,
    halves: [Mass<D>; 2],
    /// How much the sum of squares falls.
    gain: f64,
}

/// A group's sum of squares, and its cheapest merger.
#[derive(Clone, Copy, Debug, Default)]
struct Standing {
    squares: f64,
    partner: usize,
    merging_cost: f64,
    /// Where its members' offsets end.
    end: usize,
    /// Each group takes part in one change at most, so that the changes' profits add up.
    is_changed: bool,
}

/// What merges into another group, to make up for a split.
#[derive(Clone, Copy)]
enum Joiner {
    /// The whole group with this label.
    Group(usize),
    /// This half of the group that splits.
    Half(usize),
}

/// The working memory, kept because allocating it would take longer than regrouping a few points.
#[derive(Clone, Debug, Default)]
pub(crate) struct Relocation<const D: usize> {
    standings: Vec<Standing>,
    /// The members' offsets from their centroid, group after group.
    offsets: Vec<SVector<f64, D>>,
    /// The splits that might pay for a merger, the best first.
    splits: Vec<Split<D>>,
}

impl<const D: usize> Relocation<D> {
    /// Moves centroids to where they lower the sum of squares by more than `tolerance` of it.
    /// Returns whether any moved; Lloyd's algorithm must then follow.
    pub fn improve(
        &mut self,
        partition: &mut Partition<D>,
        points: &[Point<D>],
        tolerance: f64,
    ) -> bool {
        if partition.groups.len() < 2 {
            return false;
        }
        self.measure(partition, points);
        self.find_splits(partition);
        let squares: f64 = self.standings.iter().map(|standing| standing.squares).sum();
        let least_profit = tolerance.max(ROUNDING) * squares;
        for split in &self.splits {
            let budget = split.gain - least_profit;
            if let Some((host, joiner)) =
                cheapest_merger(split, budget, &partition.groups, &self.standings)
            {
                exchange(split, host, joiner, &mut partition.groups, &mut self.standings);
            }
        }
        self.standings.iter().any(|standing| standing.is_changed)
    }

    fn measure(&mut self, partition: &Partition<D>, points: &[Point<D>]) {
        let Partition { groups, labels, .. } = partition;
        let mut start = 0;
        self.standings.clear();
        for group in groups {
            self.standings.push(Standing {
                end: start,
                merging_cost: f64::INFINITY,
                ..Standing::default()
            });
            start += group.size;
        }
        self.offsets.resize(points.len(), SVector::zeros());
        for (point, &label) in points.iter().zip(labels) {
            let standing = &mut self.standings[label];
            let offset = point.place() - SVector::from(groups[label].centroid);
            standing.squares += offset.norm_squared();
            self.offsets[standing.end] = offset;
            standing.end += 1;
        }
        for first in 0..groups.len() {
            for second in 0..first {
                let cost = Mass::of(&groups[first]).merging_cost(Mass::of(&groups[second]));
                for (label, partner) in [(first, second), (second, first)] {
                    let standing = &mut self.standings[label];
                    if cost < standing.merging_cost {
                        (standing.merging_cost, standing.partner) = (cost, partner);
                    }
                }
            }
        }
    }

    fn find_splits(&mut self, partition: &Partition<D>) {
        let costs = self.standings.iter().map(|standing| standing.merging_cost);
        let cheapest_merger = costs.fold(f64::INFINITY, f64::min);
        self.splits.clear();
        for (label, (group, standing)) in partition.groups.iter().zip(&self.standings).enumerate() {
            // A split gains at most the group's whole sum of squares.
            if standing.squares > cheapest_merger.min(LOOSE_SHARE * standing.merging_cost)
                && let Some(mut halves) =
                    bisect(&self.offsets[standing.end - group.size..standing.end])
            {
                let gain = halves[0].merging_cost(halves[1]);
                halves.iter_mut().for_each(|half| half.centroid += SVector::from(group.centroid));
                self.splits.push(Split { label, halves, gain });
            }
        }
        self.splits.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    }
}

/// The group to merge into and what joins it, if any merger after this split costs less than `budget`.
fn cheapest_merger<const D: usize>(
    split: &Split<D>,
    mut budget: f64,
    groups: &[Group<D>],
    standings: &[Standing],
) -> Option<(usize, Joiner)> {
    if standings[split.label].is_changed {
        return None;
    }
    let is_available = |label: usize| label != split.label && !standings[label].is_changed;
    let mut cheapest = None;
    for host in (0..groups.len()).filter(|&host| is_available(host)) {
        let mut offer = |cost, joiner| {
            if cost < budget {
                budget = cost;
                cheapest = Some((host, joiner));
            }
        };
        let Standing { partner, merging_cost, .. } = standings[host];
        if is_available(partner) {
            offer(merging_cost, Joiner::Group(partner));
        }
        for (index, half) in split.halves.iter().enumerate() {
            offer(half.merging_cost(Mass::of(&groups[host])), Joiner::Half(index));
        }
    }
    cheapest
}

/// Moves the centroids for a split and the merger that makes up for it.
fn exchange<const D: usize>(
    &Split { label, halves, .. }: &Split<D>,
    host: usize,
    joiner: Joiner,
    groups: &mut [Group<D>],
    standings: &mut [Standing],
) {
    let hosting = Mass::of(&groups[host]);
    let joining = match joiner {
        Joiner::Group(partner) => Mass::of(&groups[partner]),
        Joiner::Half(index) => halves[index],
    };
    let mut place = |label: usize, centroid: SVector<f64, D>| {
        groups[label].centroid = centroid.into();
        standings[label].is_changed = true;
    };
    place(
        host,
        hosting.centroid.lerp(&joining.centroid, joining.size / (hosting.size + joining.size)),
    );
    match joiner {
        Joiner::Group(partner) => {
            place(label, halves[0].centroid);
            place(partner, halves[1].centroid);
        }
        Joiner::Half(index) => place(label, halves[1 - index].centroid),
    }
}

/// Two-means on points whose mean is 0, starting from a cut across their longest direction.
fn bisect<const D: usize>(offsets: &[SVector<f64, D>]) -> Option<[Mass<D>; 2]> {
    let lengths = offsets.iter().map(|offset| (offset.norm_squared(), offset));
    let (_, farthest) = lengths.reduce(|a, b| if b.0 > a.0 { b } else { a })?;
    // One step of the power method turns a lone straggler's direction toward the group's own axis.
    let toward = farthest.try_normalize(0.0)?;
    let axis: SVector<f64, D> = offsets.iter().map(|offset| offset * offset.dot(&toward)).sum();
    let mut normal = axis / axis.amax();
    let mut threshold = 0.0;
    let mut best = None;
    let mut best_gain = 0.0;
    for _ in 0..SPLIT_ROUNDS {
        let mut size = 0.0;
        let mut sum = SVector::zeros();
        for offset in offsets {
            let is_beyond = f64::from(u8::from(offset.dot(&normal) > threshold));
            size += is_beyond;
            sum += offset * is_beyond;
        }
        let rest = offsets.len() as f64 - size;
        if size == 0.0 || rest == 0.0 {
            break;
        }
        let beyond = Mass { size, centroid: sum / size };
        let before = Mass { size: rest, centroid: -sum / rest };
        best = Some([beyond, before]);
        let gain = beyond.merging_cost(before);
        if gain <= best_gain * (1.0 + SLIGHT_PROGRESS) {
            break;
        }
        best_gain = gain;
        normal = beyond.centroid - before.centroid;
        threshold = normal.dot(&(beyond.centroid + before.centroid)) / 2.0;
    }
    best
}

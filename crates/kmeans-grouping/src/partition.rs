//! Which point is in which group, and Lloyd's algorithm on that.

use nalgebra::SVector;
use serde::{Deserialize, Serialize};

use crate::{Group, GroupId, Point, Settings};

/// The label of a point that has no group yet.
pub(crate) const UNKNOWN: usize = usize::MAX;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Partition<const D: usize> {
    /// Oldest first.
    pub groups: Vec<Group<D>>,
    /// For each point, its group's place in `groups`.
    pub labels: Vec<usize>,
    pub next_id: u64,
}

impl<const D: usize> Partition<D> {
    /// Starts a group. It is dropped unless the next assignment gives it a member.
    pub fn seed(&mut self, centroid: [f64; D]) {
        let id = self.new_id();
        self.groups.push(Group { id, size: 0, centroid, spread: 0.0, velocity: [0.0; D] });
    }

    /// Gives each group its id from `ids`, or else a new one, and puts the oldest first again.
    pub fn rename(&mut self, ids: &[Option<GroupId>]) {
        let ids: Vec<_> = ids.iter().map(|id| id.unwrap_or_else(|| self.new_id())).collect();
        self.groups.iter_mut().zip(&ids).for_each(|(group, &id)| group.id = id);
        if ids.is_sorted() {
            return;
        }
        self.groups.sort_unstable_by_key(|group| group.id);
        let place = |id: &GroupId| self.groups.partition_point(|group| group.id < *id);
        let places: Vec<_> = ids.iter().map(place).collect();
        self.labels.iter_mut().for_each(|label| *label = places[*label]);
    }

    fn new_id(&mut self) -> GroupId {
        self.next_id += 1;
        GroupId(self.next_id - 1)
    }

    /// The place of the group whose centroid is nearest; ties go to the oldest.
    #[inline]
    pub fn nearest(groups: &[Group<D>], point: &Point<D>) -> usize {
        let mut best = (0, f64::INFINITY);
        for (label, group) in groups.iter().enumerate() {
            let distance = squared_distance(group, point);
            if distance < best.1 {
                best = (label, distance);
            }
        }
        best.0
    }

    /// Moves each centroid to its members' mean, and drops the groups without any. Returns the sum
    /// of the squared moves.
    pub fn centre(&mut self, points: &[Point<D>]) -> f64 {
        // Offsets from one member, so that the mean of equal points is exactly that point.
        let mut sums = vec![(0, SVector::zeros(), SVector::zeros()); self.groups.len()];
        for (point, &label) in points.iter().zip(&self.labels) {
            let Some((size, origin, offsets)) = sums.get_mut(label) else { continue };
            if *size == 0 {
                *origin = point.place();
            }
            *size += 1;
            *offsets += point.place() - *origin;
        }
        let mut moved = 0.0;
        for (group, (size, origin, offsets)) in self.groups.iter_mut().zip(sums) {
            group.size = size;
            if size > 0 {
                let centroid = origin + offsets / size as f64;
                moved += (centroid - SVector::from(group.centroid)).norm_squared();
                group.centroid = centroid.into();
            }
        }
        self.drop_empty();
        moved
    }

    /// Lloyd's algorithm, from the present centroids.
    pub fn settle(&mut self, points: &[Point<D>], settings: &Settings) {
        let mut small_move = None;
        for _ in 0..settings.max_iterations {
            let mut changed = false;
            for (point, label) in points.iter().zip(&mut self.labels) {
                let nearest = Self::nearest(&self.groups, point);
                changed |= nearest != *label;
                *label = nearest;
            }
            if !changed {
                break;
            }
            let small = *small_move.get_or_insert_with(|| settings.tolerance * variance(points));
            if self.centre(points) <= small {
                break;
            }
        }
        self.drop_empty();
    }

    /// Each group's farthest member, if that is beyond `reach` of its centroid. Farthest first.
    pub fn outliers<'a>(&self, points: &'a [Point<D>], reach: f64) -> Vec<&'a Point<D>> {
        let mut farthest = vec![(reach, None); self.groups.len()];
        for (point, &label) in points.iter().zip(&self.labels) {
            let distance = squared_distance(&self.groups[label], point).sqrt();
            if distance > farthest[label].0 {
                farthest[label] = (distance, Some(point));
            }
        }
        farthest.sort_by(|a, b| b.0.total_cmp(&a.0));
        farthest.into_iter().filter_map(|(_, point)| point).collect()
    }

    /// Joins groups that together stay within `reach` of their centroid. The larger keeps its id.
    pub fn merge_within(&mut self, points: &[Point<D>], reach: f64) {
        let mut members = vec![Vec::new(); self.groups.len()];
        self.labels.iter().enumerate().for_each(|(point, &label)| members[label].push(point));
        for first in 0..members.len() {
            for second in first + 1..members.len() {
                let [a, b] = [first, second].map(|label| &self.groups[label]);
                let (size, gap) =
                    (a.size + b.size, SVector::from(b.centroid) - SVector::from(a.centroid));
                if a.size == 0 || b.size == 0 || gap.norm_squared() > (2.0 * reach).powi(2) {
                    continue;
                }
                let centroid = SVector::from(a.centroid) + gap * (b.size as f64 / size as f64);
                let mut both = members[first].iter().chain(&members[second]);
                if both.all(|&member| (points[member].place() - centroid).norm() <= reach) {
                    let (kept, gone) =
                        if b.size > a.size { (second, first) } else { (first, second) };
                    let moved = std::mem::take(&mut members[gone]);
                    moved.iter().for_each(|&member| self.labels[member] = kept);
                    members[kept].extend(moved);
                    (self.groups[kept].size, self.groups[kept].centroid) = (size, centroid.into());
                    self.groups[gone].size = 0;
                }
            }
        }
        self.drop_empty();
    }

    /// Works out each group's spread and velocity.
    pub fn describe(&mut self, points: &[Point<D>]) {
        for group in &mut self.groups {
            (group.spread, group.velocity) = (0.0, [0.0; D]);
        }
        for (point, &label) in points.iter().zip(&self.labels) {
            let group = &mut self.groups[label];
            group.spread = group.spread.max(squared_distance(group, point));
            group.velocity = (SVector::from(group.velocity) + SVector::from(point.velocity)).into();
        }
        for group in &mut self.groups {
            group.spread = group.spread.sqrt();
            group.velocity = group.velocity.map(|sum| sum / group.size as f64);
        }
    }

    fn drop_empty(&mut self) {
        if self.groups.iter().all(|group| group.size > 0) {
            return;
        }
        let mut kept = 0;
        let places = self.groups.iter().map(|group| {
            let place = kept;
            kept += usize::from(group.size > 0);
            place
        });
        let places: Vec<_> = places.collect();
        for label in &mut self.labels {
            *label = places.get(*label).copied().unwrap_or(UNKNOWN);
        }
        self.groups.retain(|group| group.size > 0);
    }
}

#[inline]
fn squared_distance<const D: usize>(group: &Group<D>, point: &Point<D>) -> f64 {
    (point.place() - SVector::from(group.centroid)).norm_squared()
}

/// Along an average axis.
fn variance<const D: usize>(points: &[Point<D>]) -> f64 {
    let mean = points.iter().map(Point::place).sum::<SVector<f64, D>>() / points.len() as f64;
    let squares = points.iter().map(|point| (point.place() - mean).norm_squared());
    squares.sum::<f64>() / (points.len() * D) as f64
}

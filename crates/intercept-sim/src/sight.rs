//! What pursuers see: an edge to each of the nearest groups of intruders.

use kmeans_grouping::{Group, Grouper, Point, Regrouping, Settings};
use marl_core::game::{Observation, ObservationSpace};
use serde::{Deserialize, Serialize};

use crate::field::{length_and_direction, playing};
use crate::{Field, Intercept, Player, Vector};

/// Change it with the meaning of any feature, so that older policies are refused.
const LAYOUT: &str = "intercept/pursuer/1";
const OWN_FEATURES: usize = 4;
const EDGE_FEATURES: usize = 16;
/// A chase is reckoned to close at least this share of the pursuer's speed.
const SLOWEST_CLOSING: f32 = 0.25;
const LONGEST_LEAD_STEPS: f64 = 50.0;

/// The groups, and each pursuer's targets: the nearest member of each group that it sees.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sight {
    grouper: Grouper<2>,
    most_seen: usize,
    /// Each intruder's place in the list of groups, while it is in play.
    membership: Vec<usize>,
    /// Each pursuer's place among those in play.
    places: Vec<usize>,
    /// `[pursuer in play, group seen]`
    targets: Vec<Target>,
    /// `[intruder, pursuer in play]`: steps until they could meet, if the intruder keeps its course.
    arrivals: Vec<f32>,
    /// For each intruder, the two earliest arrivals.
    earliest: Vec<[f32; 2]>,
    /// Pursuers and intruders in play.
    counts: [usize; 2],
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Target {
    pub intruder: usize,
    pub distance: f64,
}

impl Sight {
    pub fn space(settings: &Intercept) -> ObservationSpace {
        ObservationSpace::entities(OWN_FEATURES, settings.groups_seen, EDGE_FEATURES).named(LAYOUT)
    }

    pub fn new(settings: &Intercept) -> Self {
        let groups = (settings.intruders as f64 / settings.group_size).ceil() as usize;
        // The groups are part of what policies observe, so how they form is a rule of the game.
        let grouping = Settings {
            regrouping: Regrouping::WarmStart,
            ..Settings::fixed(groups).every(settings.regroup_every)
        };
        Self {
            grouper: Grouper::new(grouping).expect("the settings were checked"),
            most_seen: settings.groups_seen,
            membership: vec![0; settings.intruders],
            places: vec![0; settings.pursuers],
            targets: Vec::new(),
            arrivals: Vec::new(),
            earliest: vec![[0.0; 2]; settings.intruders],
            counts: [0; 2],
        }
    }

    pub fn groups(&self) -> &[Group<2>] {
        self.grouper.groups()
    }

    pub fn has_spare_pursuers(&self) -> bool {
        self.counts[0] > self.counts[1]
    }

    /// The group of an intruder that was in play at the latest look.
    pub fn group_of(&self, intruder: usize) -> &Group<2> {
        &self.groups()[self.membership[intruder]]
    }

    /// The node under which a pursuer sees an intruder's group, if it does.
    pub fn node_of(&self, pursuer: usize, intruder: usize) -> Option<usize> {
        let group = self.membership[intruder];
        self.targets_of(pursuer).iter().position(|target| self.membership[target.intruder] == group)
    }

    /// Of a pursuer that was in play at the latest look, nearest first.
    pub fn targets_of(&self, pursuer: usize) -> &[Target] {
        let seen = self.most_seen.min(self.groups().len());
        &self.targets[self.places[pursuer] * seen..][..seen]
    }

    pub fn look(&mut self, field: &Field) {
        self.group(field);
        let [mut xs, mut ys] = [(); 2].map(|()| Vec::with_capacity(field.pursuers.len()));
        for (place, (index, pursuer)) in playing(&field.pursuers).enumerate() {
            self.places[index] = place;
            xs.push(pursuer.position.x as f32);
            ys.push(pursuer.position.y as f32);
        }
        self.counts = [xs.len(), self.grouper.labels().len()];
        let nearest = self.measure(field, &xs, &ys);
        self.choose_targets(field, &nearest);
    }

    fn group(&mut self, field: &Field) {
        let point = |(id, player): (usize, &Player)| Point::at(id as u64, player.position.into());
        let points: Vec<_> = playing(&field.intruders).map(point).collect();
        let has_changed = !field.attempts.is_empty() || points.len() != self.grouper.labels().len();
        let update = if has_changed { Grouper::regroup } else { Grouper::update };
        update(&mut self.grouper, &points).expect("positions are finite, and numbers distinct");
        for (point, &label) in points.iter().zip(self.grouper.labels()) {
            self.membership[point.id as usize] = label;
        }
    }

    /// Fills in the arrivals, and returns `[group, pursuer in play]`: the nearest member. This is
    /// the one loop over all pairs, and is kept simple enough for the compiler to vectorise.
    fn measure(&mut self, field: &Field, xs: &[f32], ys: &[f32]) -> Vec<Nearest> {
        let (count, speed) = (xs.len(), field.pursuers.first().map_or(1.0, |p| p.speed as f32));
        let mut nearest = vec![Nearest::NONE; self.groups().len() * count];
        self.arrivals.resize(field.intruders.len() * count, 0.0);
        for (index, intruder) in playing(&field.intruders) {
            let (at, velocity) =
                (intruder.position.cast::<f32>(), intruder.velocity().cast::<f32>());
            let slack = (intruder.speed * field.rules.tag_range / 2.0) as f32;
            let arrivals = &mut self.arrivals[index * count..][..count];
            let nearest = &mut nearest[self.membership[index] * count..][..count];
            for (((x, y), arrival), nearest) in xs.iter().zip(ys).zip(&mut *arrivals).zip(nearest) {
                let (dx, dy) = (at.x - x, at.y - y);
                let squared = dx * dx + dy * dy + 1e-12;
                let distance = squared.sqrt();
                // Matching the intruder's sideways speed leaves the rest for closing. All three
                // speeds are times the distance here.
                let sideways = (velocity.x * dy - velocity.y * dx).abs() - slack;
                let sideways = if sideways > 0.0 { sideways } else { 0.0 };
                let spare = speed * speed * squared - sideways * sideways;
                let closing =
                    spare.abs().sqrt().copysign(spare) - velocity.x * dx - velocity.y * dy;
                let slowest = SLOWEST_CLOSING * speed * distance;
                *arrival = squared / if closing > slowest { closing } else { slowest };
                *nearest = (*nearest).min(Nearest::new(distance, index));
            }
            self.earliest[index] =
                arrivals.iter().fold([f32::INFINITY; 2], |[first, second], &x| {
                    if x >= second { [first, second] } else { [first.min(x), first.max(x)] }
                });
        }
        nearest
    }

    fn choose_targets(&mut self, field: &Field, nearest: &[Nearest]) {
        let (count, seen) = (self.counts[0], self.most_seen.min(self.groups().len()));
        // An insertion sort without branches, for all pursuers at once: `[rank, pursuer]`.
        let (mut ranks, mut carried) =
            (vec![Nearest::NONE; seen * count], vec![Nearest::NONE; count]);
        for group in nearest.chunks_exact(count.max(1)) {
            carried.copy_from_slice(group);
            for rank in ranks.chunks_exact_mut(count) {
                for (kept, carried) in rank.iter_mut().zip(&mut carried) {
                    (*kept, *carried) = ((*kept).min(*carried), (*kept).max(*carried));
                }
            }
        }
        self.targets.clear();
        for (place, (_, pursuer)) in playing(&field.pursuers).enumerate() {
            self.targets.extend(ranks.iter().skip(place).step_by(count).map(|nearest| {
                let intruder = nearest.intruder();
                Target {
                    intruder,
                    distance: (field.intruders[intruder].position - pursuer.position).norm(),
                }
            }));
        }
    }

    /// Everything is in the pursuer's own frame, and scaled to about 1. Speeds show only as times
    /// and shares, which keeps faster intruders than in training within a familiar range.
    pub fn observe(&self, field: &Field, index: usize, observation: &mut Observation) {
        let (pursuer, [pursuers, intruders]) = (&field.pursuers[index], self.counts);
        let (zone, toward_zone) = length_and_direction(pursuer.sees(-pursuer.position));
        let crowd = (pursuers as f64 / intruders.max(1) as f64).min(6.0) / 2.0;
        let own: [_; OWN_FEATURES] = [zone.min(150.0) / 50.0, toward_zone.x, toward_zone.y, crowd];
        observation.own().copy_from_slice(&own.map(|feature| feature as f32));

        for (node, target) in self.targets_of(index).iter().enumerate() {
            let intruder = &field.intruders[target.intruder];
            let (offset, heading) = (
                pursuer.sees(intruder.position - pursuer.position),
                pursuer.sees(intruder.heading),
            );
            let (distance, direction) = length_and_direction(offset);
            let relative = (heading * intruder.speed - Vector::x() * pursuer.speed)
                / (intruder.speed + pursuer.speed);
            let (arrival, earlier, rival) = self.race(target.intruder, index);
            let (_, aim) = length_and_direction(
                offset + heading * intruder.speed * arrival.min(LONGEST_LEAD_STEPS),
            );
            let centroid = pursuer
                .sees(Vector::from(self.group_of(target.intruder).centroid) - intruder.position);
            let edge: [_; EDGE_FEATURES] = [
                arrival.min(80.0) / 25.0,
                5.0 / (distance + 2.0),
                aim.x,
                aim.y,
                // The turn that is needed for each step that is left.
                10.0 * aim.y / (arrival + 2.0),
                direction.y,
                heading.x,
                heading.y,
                -direction.dot(&relative),
                2.0 * direction.perp(&relative),
                intruder.position.norm().min(150.0) / 50.0,
                (self.group_of(target.intruder).size as f64).min(6.0) / 3.0,
                (centroid.y / 10.0).clamp(-2.0, 2.0),
                earlier.min(10.0) / 5.0,
                1.0 / (1.0 + earlier),
                ((rival - arrival) / 5.0).clamp(-2.0, 2.0),
            ];
            observation.node(node).copy_from_slice(&edge.map(|feature| feature as f32));
        }
    }

    /// When `pursuer` would meet `intruder`, how many teammates would before, and when the first
    /// of its teammates would.
    fn race(&self, intruder: usize, pursuer: usize) -> (f64, f64, f64) {
        let arrivals = &self.arrivals[intruder * self.counts[0]..][..self.counts[0]];
        let (own, [first, second]) = (arrivals[self.places[pursuer]], self.earliest[intruder]);
        let earlier: u32 = arrivals.iter().map(|&other| u32::from(other < own)).sum();
        (own.into(), earlier.into(), if earlier == 0 { second } else { first }.into())
    }
}

/// A distance with an intruder's number in its last 11 bits, so that the smaller of two floats
/// picks both at once. The distance keeps 12 bits, which only settles near ties by number.
#[derive(Clone, Copy)]
struct Nearest(f32);

impl Nearest {
    const NONE: Self = Self(f32::INFINITY);
    const NUMBER: u32 = (1 << 11) - 1;

    fn new(distance: f32, intruder: usize) -> Self {
        const { assert!(crate::settings::MOST_PLAYERS <= Self::NUMBER as usize) };
        Self(f32::from_bits(distance.to_bits() & !Self::NUMBER | intruder as u32))
    }

    fn min(self, other: Self) -> Self {
        if self.0 < other.0 { self } else { other }
    }

    fn max(self, other: Self) -> Self {
        if self.0 > other.0 { self } else { other }
    }

    fn intruder(self) -> usize {
        (self.0.to_bits() & Self::NUMBER) as usize
    }
}

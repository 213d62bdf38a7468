//! What pursuers see: a graph from each pursuer to each group of intruders.

use kmeans_grouping::{Group, Grouper, Point, Settings};
use marl_core::game::{Observation, ObservationSpace};
use serde::{Deserialize, Serialize};

use crate::field::playing;
use crate::{Field, Intercept, Player, Vector};

/// Change it with the meaning of any feature, so that older policies are refused.
const LAYOUT: &str = "intercept/pursuer/1";
const OWN_FEATURES: usize = 4;
const EDGE_FEATURES: usize = 16;

/// The groups, and each pursuer's target in each: the member nearest to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sight {
    grouper: Grouper<2>,
    /// Each intruder's place in the list of groups, while it is in play.
    membership: Vec<usize>,
    /// `[intruder, pursuer]`, squared; infinite for a pursuer out of play.
    distances: Vec<f32>,
    /// `[pursuer, group]`
    targets: Vec<Target>,
    pursuers_per_intruder: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Target {
    pub intruder: usize,
    pub distance: f32,
}

impl Sight {
    pub fn space(settings: &Intercept) -> ObservationSpace {
        ObservationSpace::entities(OWN_FEATURES, settings.groups, EDGE_FEATURES).named(LAYOUT)
    }

    pub fn new(settings: &Intercept) -> Self {
        let grouping = Settings::fixed(settings.groups).every(settings.regroup_every);
        Self {
            grouper: Grouper::new(grouping).expect("the settings were checked"),
            membership: Vec::new(),
            distances: Vec::new(),
            targets: Vec::new(),
            pursuers_per_intruder: 0.0,
        }
    }

    pub fn groups(&self) -> &[Group<2>] {
        self.grouper.groups()
    }

    /// The node of an intruder that was in play at the latest look.
    pub fn node_of(&self, intruder: usize) -> usize {
        self.membership[intruder]
    }

    /// One for each group.
    pub fn targets_of(&self, pursuer: usize) -> &[Target] {
        let groups = self.groups().len();
        &self.targets[pursuer * groups..][..groups]
    }

    pub fn look(&mut self, field: &Field) {
        self.group(field);
        let (pursuers, groups) = (field.pursuers.len(), self.groups().len());
        self.distances.resize(field.intruders.len() * pursuers, 0.0);
        self.targets.clear();
        self.targets.resize(pursuers * groups, Target { intruder: 0, distance: f32::INFINITY });
        for (intruder, player) in playing(&field.intruders) {
            let distances = &mut self.distances[intruder * pursuers..][..pursuers];
            let targets = self.targets[self.membership[intruder]..].iter_mut().step_by(groups);
            for ((pursuer, distance), target) in field.pursuers.iter().zip(distances).zip(targets) {
                let squared = (player.position - pursuer.position).norm_squared() as f32;
                *distance = if pursuer.is_playing() { squared } else { f32::INFINITY };
                if squared < target.distance {
                    *target = Target { intruder, distance: squared };
                }
            }
        }
        self.targets.iter_mut().for_each(|target| target.distance = target.distance.sqrt());
        let [chasing, chased] = [&field.pursuers, &field.intruders].map(|t| playing(t).count());
        self.pursuers_per_intruder = chasing as f64 / chased.max(1) as f64;
    }

    fn group(&mut self, field: &Field) {
        let point = |(id, player): (usize, &Player)| Point::at(id as u64, player.position.into());
        let points: Vec<_> = playing(&field.intruders).map(point).collect();
        let has_changed = !field.attempts.is_empty() || points.len() != self.grouper.labels().len();
        let update = if has_changed { Grouper::regroup } else { Grouper::update };
        update(&mut self.grouper, &points).expect("positions are finite, and numbers distinct");
        self.membership.resize(field.intruders.len(), 0);
        for (point, &label) in points.iter().zip(self.grouper.labels()) {
            self.membership[point.id as usize] = label;
        }
    }

    /// Everything is in the pursuer's own frame, and scaled to about 1.
    pub fn observe(&self, field: &Field, index: usize, observation: &mut Observation) {
        let pursuer = &field.pursuers[index];
        let (zone, toward_zone) = length_and_direction(pursuer.sees(-pursuer.position));
        let crowd = self.pursuers_per_intruder.min(6.0) / 2.0;
        let own: [_; OWN_FEATURES] = [zone / 50.0, toward_zone.x, toward_zone.y, crowd];
        observation.own().copy_from_slice(&own.map(|feature| feature as f32));

        for (node, (group, target)) in self.groups().iter().zip(self.targets_of(index)).enumerate()
        {
            let intruder = &field.intruders[target.intruder];
            let (distance, direction) =
                length_and_direction(pursuer.sees(intruder.position - pursuer.position));
            let velocity = pursuer.sees(intruder.velocity());
            let relative = velocity - Vector::x() * pursuer.speed;
            let sideways = direction.perp(&relative);
            let centroid = pursuer.sees(Vector::from(group.centroid) - pursuer.position);
            let (nearer, rival) = self.rivals(field, target.intruder, index);
            let edge: [_; EDGE_FEATURES] = [
                distance / 50.0,
                5.0 / (distance + 2.0),
                direction.x,
                direction.y,
                velocity.x,
                velocity.y,
                -direction.dot(&relative) / 2.0,
                sideways,
                // The drift of the bearing.
                5.0 * sideways / (distance + 2.0),
                intruder.position.norm() / 50.0,
                (group.size as f64).min(6.0) / 3.0,
                centroid.x / 50.0,
                centroid.y / 50.0,
                nearer.min(10.0) / 5.0,
                1.0 / (1.0 + nearer),
                ((rival - distance) / 10.0).clamp(-2.0, 2.0),
            ];
            observation.node(node).copy_from_slice(&edge.map(|feature| feature as f32));
        }
    }

    /// How many teammates are nearer to `intruder`, and the distance of the nearest teammate.
    fn rivals(&self, field: &Field, intruder: usize, pursuer: usize) -> (f64, f64) {
        let count = field.pursuers.len();
        let distances = &self.distances[intruder * count..][..count];
        let nearer: u32 =
            distances.iter().map(|&other| u32::from(other < distances[pursuer])).sum();
        let others = distances[..pursuer].iter().chain(&distances[pursuer + 1..]);
        // Non-negative floats order as their bits do, and a minimum of integers is vectorised.
        let nearest = others.map(|other| other.to_bits()).fold(f32::INFINITY.to_bits(), u32::min);
        (nearer.into(), f32::from_bits(nearest).sqrt().into())
    }
}

fn length_and_direction(vector: Vector) -> (f64, Vector) {
    let length = vector.norm();
    (length, vector * length.max(1e-9).recip())
}

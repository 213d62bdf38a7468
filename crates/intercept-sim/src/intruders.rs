//! The intruders' scripts, and what intruders see when they learn.

use marl_core::game::{Observation, ObservationSpace};
use serde::{Deserialize, Serialize};

use crate::field::{length_and_direction, nearest, playing, rotated};
use crate::{Field, Player};

/// How the intruders play. Each heads for the origin, plus an angle of its script's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Opponent {
    /// Straight in.
    Direct,
    /// From side to side, each in its own phase.
    Weave,
    /// Away from the nearest pursuer, while that is within 15 and in the way.
    Dodge,
    /// Around to the left or the right, by turns along the line, until within 30 of the origin.
    Flank,
}

impl Opponent {
    /// The action of intruder `index`. Its `phase`, in radians, lasts for an episode.
    pub fn turn(self, field: &Field, index: usize, phase: f64) -> f32 {
        let intruder = &field.intruders[index];
        let angle = match self {
            Self::Weave => 0.8 * (0.2 * field.steps as f64 + phase).sin(),
            Self::Dodge => dodge(intruder, &field.pursuers),
            Self::Flank if intruder.position.norm() > 30.0 => [0.9, -0.9][index % 2],
            Self::Flank | Self::Direct => 0.0,
        };
        intruder.turn_toward(rotated(-intruder.position, angle), &field.rules)
    }
}

fn dodge(intruder: &Player, pursuers: &[Player]) -> f64 {
    let Some(threat) = nearest(pursuers, intruder.position) else { return 0.0 };
    let (inward, toward) = (-intruder.position, threat.position - intruder.position);
    match (toward.norm() <= 15.0 && inward.dot(&toward) > 0.0, inward.perp(&toward) > 0.0) {
        (false, _) => 0.0,
        (true, true) => -1.2,
        (true, false) => 1.2,
    }
}

const PURSUERS_SEEN: usize = 4;

pub(crate) fn space() -> ObservationSpace {
    ObservationSpace::entities(4, PURSUERS_SEEN, 8).named("intercept/intruder/1")
}

/// The zone and the nearest pursuers, in the intruder's own frame.
pub(crate) fn observe(field: &Field, index: usize, observation: &mut Observation) {
    let intruder = &field.intruders[index];
    let (zone, inward) = length_and_direction(intruder.sees(-intruder.position));
    let own = [zone / 50.0, inward.x, inward.y, intruder.speed];
    observation.own().copy_from_slice(&own.map(|feature| feature as f32));

    let distance_to = |(_, p): (_, &Player)| ((p.position - intruder.position).norm_squared(), *p);
    let mut threats: Vec<_> = playing(&field.pursuers).map(distance_to).collect();
    if threats.len() > PURSUERS_SEEN {
        threats.select_nth_unstable_by(PURSUERS_SEEN, |a, b| a.0.total_cmp(&b.0));
    }
    for (node, (_, pursuer)) in threats.iter().take(PURSUERS_SEEN).enumerate() {
        let (distance, way) =
            length_and_direction(intruder.sees(pursuer.position - intruder.position));
        let heading = intruder.sees(pursuer.heading);
        let relative = intruder.sees(pursuer.velocity() - intruder.velocity()) / 2.0;
        let edge = [
            distance / 50.0,
            5.0 / (distance + 2.0),
            way.x,
            way.y,
            heading.x,
            heading.y,
            -way.dot(&relative),
            way.perp(&relative),
        ];
        observation.node(node).copy_from_slice(&edge.map(|feature| feature as f32));
    }
}

//! The intruders' scripts.

use serde::{Deserialize, Serialize};

use crate::field::{nearest, rotated};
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

//! The pursuers' scripts.

use marl_core::{Policy, Result, Turn};
use pathfinding::prelude::{Matrix, kuhn_munkres_min};

use crate::field::{nearest, playing};
use crate::{Field, InterceptGame, Player};

/// What each further pursuer of one intruder costs, as a distance.
const SLOT_COST: f64 = 1000.0;
/// The solver counts in whole numbers.
const UNITS_PER_DISTANCE: f64 = 1e6;
const LONGEST_LEAD_STEPS: f64 = 20.0;

/// Hand-written pursuers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PursuerScript {
    /// Each heads for its nearest intruder.
    Nearest,
    /// They share out the intruders evenly, at the least total distance, anew at each step.
    Assign,
    /// Like `Assign`, but each aims where its target is about to be.
    AssignLead,
}

impl PursuerScript {
    /// Calls `choose` with the number and the action of each pursuer in play.
    pub fn turns(self, field: &Field, mut choose: impl FnMut(usize, f32)) {
        let targets = match self {
            Self::Nearest => {
                let target =
                    |(_, pursuer): (_, &Player)| nearest(&field.intruders, pursuer.position);
                playing(&field.pursuers).filter_map(target).collect()
            }
            Self::Assign | Self::AssignLead => assign(field),
        };
        for ((index, pursuer), target) in playing(&field.pursuers).zip(targets) {
            let mut aim = target.position - pursuer.position;
            if self == Self::AssignLead {
                let steps = aim.norm() / (pursuer.speed + target.speed);
                aim += target.velocity() * steps.min(LONGEST_LEAD_STEPS);
            }
            choose(index, pursuer.turn_toward(aim, &field.rules));
        }
    }
}

/// A target for each pursuer in play.
fn assign(field: &Field) -> Vec<&Player> {
    let [pursuers, intruders] = [&field.pursuers, &field.intruders]
        .map(|team| team.iter().filter(|player| player.is_playing()).collect::<Vec<_>>());
    if pursuers.is_empty() || intruders.is_empty() {
        return Vec::new();
    }
    let count = intruders.len();
    let slots = pursuers.len().next_multiple_of(count);
    let costs = Matrix::from_fn(pursuers.len(), slots, |(pursuer, slot)| {
        let distance = (intruders[slot % count].position - pursuers[pursuer].position).norm();
        ((distance + SLOT_COST * (slot / count) as f64) * UNITS_PER_DISTANCE) as i64
    });
    kuhn_munkres_min(&costs).1.into_iter().map(|slot| intruders[slot % count]).collect()
}

impl Policy<InterceptGame> for PursuerScript {
    fn act(&mut self, turn: &mut Turn<InterceptGame>) -> Result<()> {
        for seats in turn.seats().chunk_by(|a, b| a.world == b.world) {
            let (game, actions, _) = turn.world(seats[0].world);
            self.turns(game.field(), |pursuer, action| actions.set(pursuer, &[action]));
        }
        Ok(())
    }
}

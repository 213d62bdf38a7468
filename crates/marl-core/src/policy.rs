//! The contract of everything that chooses actions.

use dyn_clone::DynClone;
use rand::{RngExt, seq::IteratorRandom};

use crate::chart::Chart;
use crate::game::{ActionSpace, Actions, Game};
use crate::{Error, Result, Rng, Turn};

/// Drives one team in a batch of worlds: a script, a planner or a network.
///
/// Each batch gets its own clone, so a policy may keep memory for each world.
pub trait Policy<G: Game>: DynClone + Send + Sync {
    /// Chooses an action for each of the turn's seats.
    fn act(&mut self, turn: &mut Turn<G>) -> Result<()>;

    /// An episode starts in this world of the batch: forget the one before.
    fn begin_episode(&mut self, _world: usize) {}

    /// Charts of how it plays `game`, for reports.
    fn charts(&self, _game: &G, _seed: u64) -> Result<Vec<Chart>> {
        Ok(Vec::new())
    }
}

dyn_clone::clone_trait_object!(<G> Policy<G> where G: Game);

/// Chooses uniformly among the allowed actions.
#[derive(Clone, Copy, Debug)]
pub struct Random;

impl<G: Game> Policy<G> for Random {
    fn act(&mut self, turn: &mut Turn<G>) -> Result<()> {
        for seat in turn.seats() {
            let (space, agent) = (&turn.team().action, seat.agent);
            let (game, actions, rng) = turn.world(seat.world);
            match space {
                ActionSpace::Continuous(ranges) => {
                    draw_within(ranges, actions.continuous_mut(agent), rng)
                }
                ActionSpace::Discrete(count) => {
                    let choice = (0..*count).filter(|&a| game.allows(agent, a)).choose(rng);
                    let stuck =
                        || Error::Game(format!("agent {agent} must act, but may do nothing"));
                    actions.set_discrete(agent, choice.ok_or_else(stuck)?);
                }
            }
        }
        Ok(())
    }
}

/// Apart from its caller, and without `random_range`'s checks, the generator stays in registers.
#[inline(never)]
fn draw_within(ranges: &[[f32; 2]], action: &mut [f32], rng: &mut Rng) {
    for (number, &[low, high]) in action.iter_mut().zip(ranges) {
        *number = (low + rng.random::<f32>() * (high - low)).min(high);
    }
}

/// A policy from a function that reads one game and sets its team's actions.
///
/// Each episode gets a fresh clone of the function, so what it captures is its memory. See the
/// [crate's example](crate).
#[derive(Clone)]
pub struct Script<F> {
    fresh: F,
    by_world: Vec<F>,
}

impl<F> Script<F> {
    /// A script that calls `function` once for each world and step.
    pub fn new<G>(function: F) -> Self
    where
        F: FnMut(&G, &mut Actions),
    {
        Self { fresh: function, by_world: Vec::new() }
    }
}

impl<G: Game, F: FnMut(&G, &mut Actions) + Clone + Send + Sync> Policy<G> for Script<F> {
    fn act(&mut self, turn: &mut Turn<G>) -> Result<()> {
        for seats in turn.seats().chunk_by(|a, b| a.world == b.world) {
            let (game, actions, _) = turn.world(seats[0].world);
            self.by_world[seats[0].world](game, actions);
        }
        Ok(())
    }

    fn begin_episode(&mut self, world: usize) {
        self.by_world.resize(self.by_world.len().max(world + 1), self.fresh.clone());
        self.by_world[world] = self.fresh.clone();
    }
}

//! The planner `cost-aware`, which minimises the expected cost of the rest of the episode.
//!
//! The exact problem has a state for every pattern of the whole grid. Each cell flips on its own,
//! though, so its chance to be free at any later time follows from the present grid. [`near`] runs
//! dynamic programming on those chances around the agent, and [`far`] prices the way beyond.

mod far;
mod near;

use crate::{Cell, Costs, Grid, GridGame, Move, Neighbours};
use far::FarField;
use near::Lookahead;

/// Every step costs at least this share of the other costs, so that no wait is quite free.
const LEAST_DELAY: f64 = 1e-3;

/// The planner's memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct CostAware {
    lookahead: Lookahead,
    /// One for each world.
    far_fields: Vec<Option<FarField>>,
}

impl CostAware {
    pub fn begin_episode(&mut self, world: usize) {
        self.far_fields.resize(self.far_fields.len().max(world + 1), None);
        self.far_fields[world] = None;
    }

    pub fn best_move(&mut self, world: usize, game: &GridGame) -> Move {
        let problem = Problem::of(game);
        let kept = &mut self.far_fields[world];
        kept.take_if(|far_field| far_field.is_stale(&problem));
        self.lookahead.best_move(&problem, kept.get_or_insert_with(|| FarField::new(&problem)))
    }
}

/// All that the planner knows: the rules, and the present.
struct Problem<'a> {
    grid: &'a Grid,
    agent: Cell,
    goal: Cell,
    neighbours: Neighbours,
    p_flip: f32,
    steps_left: u32,
    moving: f32,
    /// Charged for every step. The game spares the first few, which changes no choice, since every
    /// episode has them.
    delay: f32,
    collision: f32,
    failure: f32,
}

impl<'a> Problem<'a> {
    fn of(game: &'a GridGame) -> Self {
        let Costs { moving, delay, collision, failure } = game.costs();
        let [agent, goal] = game.ends();
        let steps_left = game.steps_left().max(1);
        let other_costs = moving + game.p_flip() * collision;
        let least_delay = LEAST_DELAY * if other_costs > 0.0 { other_costs } else { LEAST_DELAY };
        Self {
            grid: game.grid(),
            agent,
            goal,
            neighbours: game.neighbours(),
            p_flip: game.p_flip() as f32,
            steps_left,
            moving: moving as f32,
            delay: delay.max(least_delay) as f32,
            collision: collision as f32,
            failure: failure as f32,
        }
    }

    /// The cost of standing still from `time` steps after now until the end.
    fn cost_of_giving_up(&self, time: u32) -> f32 {
        self.delay * (self.steps_left - time) as f32 + self.failure
    }

    /// The share of a cell's present state that outlasts one step.
    fn persistence(&self) -> f32 {
        1.0 - 2.0 * self.p_flip
    }

    /// The chance that a cell is free when the share `memory` of its present state is left.
    #[inline]
    fn chance_free(&self, cell: Cell, memory: f32) -> f32 {
        match self.grid.is_free(cell) {
            _ if cell == self.goal => 1.0,
            true => 0.5 + 0.5 * memory,
            false => 0.5 - 0.5 * memory,
        }
    }
}

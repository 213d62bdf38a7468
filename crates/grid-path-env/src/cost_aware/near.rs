//! Dynamic programming over the time, the agent's cell, and which of the four cells beside it are
//! free. Those four follow the game's rules exactly while the agent stands. After a move, the new
//! ones are drawn from their chances at that time.

use std::array::from_fn;

use super::Problem;
use super::far::FarField;
use crate::grid::{length, moved};
use crate::{Cell, MOVES, Move, STAY};

/// It looks this many cells each way, which covers the paper's grid from any corner.
pub(super) const REACH: i32 = 7;
/// It looks ahead until this share of the present grid is left in the chances.
const FAINT_MEMORY: f32 = 0.3;
/// Looking further does not pay, because the errors of drawing cells anew add up.
const LONGEST_HORIZON: u32 = 16;

/// A number for each pattern of the four cells beside the agent. Bit `i` of a pattern is set if the
/// cell toward `MOVES[i]` is free.
type ByPattern = [f32; 16];

/// The working memory.
#[derive(Clone, Debug, Default)]
pub(super) struct Lookahead {
    places: Vec<Place>,
    /// For each place, the expected cost from one step later on.
    later: Vec<ByPattern>,
    now: Vec<ByPattern>,
}

/// A cell within reach, or just beyond it.
#[derive(Clone, Debug)]
struct Place {
    cell: Cell,
    /// The first time at which the agent could be here.
    earliest: u32,
    /// For each of the four sides, 0.5 if it is free now, and else -0.5.
    sides: [f32; 4],
    /// The moves that can ever succeed from here, diagonals last. A place without any takes the far field's value.
    exits: [Option<Exit>; 8],
}

#[derive(Clone, Copy, Debug)]
struct Exit {
    step: Move,
    /// The place that it leads to.
    target: usize,
    /// The sides that must be free.
    needs: usize,
    /// The target's sides that are then known to be free.
    leaves_free: usize,
}

impl Lookahead {
    pub fn best_move(&mut self, problem: &Problem, far_field: &FarField) -> Move {
        let horizon = horizon(problem, far_field);
        let own = self.lay_out(problem, far_field, REACH.min(horizon as i32));
        self.later.resize(self.places.len(), [0.0; 16]);
        self.now.resize(self.places.len(), [0.0; 16]);
        for time in (1..=horizon).rev() {
            let step = Step::new(problem, time, &self.places, &self.later);
            for (index, place) in self.places.iter().enumerate() {
                if place.earliest > time {
                    continue;
                }
                self.now[index] = if time == horizon || place.exits[0].is_none() {
                    [far_field.cost(problem, place.cell, time); 16]
                } else {
                    step.least_cost(index)
                };
            }
            std::mem::swap(&mut self.now, &mut self.later);
        }
        Step::new(problem, 0, &self.places, &self.later).choose(own)
    }

    /// Lists the places, and returns the agent's.
    fn lay_out(&mut self, problem: &Problem, far_field: &FarField, reach: i32) -> usize {
        let Problem { grid, agent, goal, neighbours, .. } = *problem;
        let [xs, ys] = grid.around(agent, reach + 1);
        let place_of = |[x, y]: Cell| (y - ys.start) as usize * xs.len() + (x - xs.start) as usize;
        let place = |cell: Cell| {
            let is_inside = (0..2).all(|axis| (cell[axis] - agent[axis]).abs() <= reach)
                && far_field.is_on_the_way(problem, cell);
            let mut steps = neighbours.moves().filter(|&step| {
                is_inside && cell != goal && grid.blocked_in_the_way(cell, step).is_some()
            });
            let exit = |step: Move| Exit {
                step,
                target: place_of(moved(cell, step)),
                needs: sides_toward(step) & !side_at(cell, goal),
                leaves_free: sides_toward(step.map(|along| -along)),
            };
            Place {
                cell,
                earliest: neighbours.steps(agent, cell),
                sides: from_fn(|side| problem.chance_free(moved(cell, MOVES[side]), 1.0) - 0.5),
                exits: from_fn(|_| steps.next().map(exit)),
            }
        };
        self.places.clear();
        self.places.extend(ys.clone().flat_map(|y| xs.clone().map(move |x| [x, y])).map(place));
        place_of(agent)
    }
}

/// The steps to look ahead.
fn horizon(problem: &Problem, far_field: &FarField) -> u32 {
    // On a still grid the far field is exact.
    if problem.p_flip == 0.0 {
        return 1;
    }
    if problem.steps_left <= LONGEST_HORIZON {
        return problem.steps_left;
    }
    let is_enough = |&time: &u32| {
        let memory = problem.persistence().abs().powi(time as i32);
        memory < FAINT_MEMORY || time as f32 >= 2.0 * far_field.steps(problem)
    };
    (REACH as u32..LONGEST_HORIZON).find(is_enough).unwrap_or(LONGEST_HORIZON)
}

/// The bits of the one or two sides that a move crosses.
fn sides_toward([x, y]: Move) -> usize {
    usize::from(y < 0) | usize::from(y > 0) << 1 | usize::from(x < 0) << 2 | usize::from(x > 0) << 3
}

/// The bit of the side of `cell` on which `other` lies, or 0 if it is not beside it.
fn side_at(cell: Cell, other: Cell) -> usize {
    (0..4).find(|&side| moved(cell, MOVES[side]) == other).map_or(0, |side| 1 << side)
}

/// One step of the future, with the costs that follow it.
struct Step<'a> {
    problem: &'a Problem<'a>,
    places: &'a [Place],
    later: &'a [ByPattern],
    /// The share of the present grid that is left when the agent chooses.
    memory: f32,
}

impl<'a> Step<'a> {
    fn new(problem: &'a Problem, time: u32, places: &'a [Place], later: &'a [ByPattern]) -> Self {
        Self { problem, places, later, memory: problem.persistence().powi(time as i32) }
    }

    /// The Bellman equation: the expected cost from a place on, with the best action for each pattern.
    fn least_cost(&self, index: usize) -> ByPattern {
        let Problem { p_flip, delay, collision, .. } = *self.problem;
        let place = &self.places[index];
        let staying = before_flips(self.later[index], p_flip);
        let worst = self.later[index].into_iter().fold(0.0, greater);
        let mut least = staying;
        // Patterns leave out the corners, so a diagonal counts by what it saves on average.
        let mut saving = [0.0; 16];
        for exit in place.exits.iter().map_while(Option::as_ref) {
            let arriving = self.cost_of_arriving(exit);
            if arriving >= worst {
                continue;
            }
            let trying = self.cost_of_trying(index, exit, arriving);
            if exit.step.contains(&0) {
                least = from_fn(|pattern| lesser(least[pattern], trying[pattern]));
                continue;
            }
            let corner = self.places[exit.target].cell;
            let is_free = self.problem.chance_free(corner, self.memory);
            let stays_free = if corner == self.problem.goal { 1.0 } else { 1.0 - p_flip };
            saving = from_fn(|pattern| {
                let colliding = collision + staying[pattern];
                let saved =
                    |open| greater(least[pattern] - mix(colliding, trying[pattern], open), 0.0);
                greater(saving[pattern], mix(saved(p_flip), saved(stays_free), is_free))
            });
        }
        from_fn(|pattern| delay + least[pattern] - saving[pattern])
    }

    /// The best action now, when every cell is known. A move wins a tie with staying.
    fn choose(&self, index: usize) -> Move {
        let Problem { p_flip, collision, .. } = *self.problem;
        let place = &self.places[index];
        let pattern: usize = (0..4).map(|side| usize::from(place.sides[side] > 0.0) << side).sum();
        let staying = before_flips(self.later[index], p_flip)[pattern];
        let moves = place.exits.iter().flatten().map(|exit| {
            let trying = self.cost_of_trying(index, exit, self.cost_of_arriving(exit))[pattern];
            if exit.step.contains(&0) {
                return (exit.step, trying);
            }
            let corner = self.places[exit.target].cell;
            let is_open = self.problem.chance_free(corner, self.problem.persistence());
            (exit.step, mix(collision + staying, trying, is_open))
        });
        let best = moves.chain([(STAY, staying)]).min_by(|a, b| a.1.total_cmp(&b.1));
        best.map_or(STAY, |(step, _)| step)
    }

    /// The cost of a move that succeeds, and of all that follows.
    #[inline]
    fn cost_of_arriving(&self, exit: &Exit) -> f32 {
        let memory = self.memory * self.problem.persistence();
        let sides = self.places[exit.target].sides;
        let is_free: [f32; 4] = from_fn(|side| match exit.leaves_free >> side & 1 {
            1 => 1.0,
            _ => 0.5 + sides[side] * memory,
        });
        let costs = &self.later[exit.target];
        let costs: [f32; 8] = from_fn(|rest| mix(costs[rest], costs[rest + 8], is_free[3]));
        let costs: [f32; 4] = from_fn(|rest| mix(costs[rest], costs[rest + 4], is_free[2]));
        let costs: [f32; 2] = from_fn(|rest| mix(costs[rest], costs[rest + 2], is_free[1]));
        self.problem.moving * length(exit.step) as f32 + mix(costs[0], costs[1], is_free[0])
    }

    /// The expected cost of choosing a move, as far as the four sides decide whether it succeeds.
    #[inline]
    fn cost_of_trying(&self, index: usize, exit: &Exit, arriving: f32) -> ByPattern {
        let needs = exit.needs as u32;
        let outcomes = from_fn(|pattern| {
            let colliding = self.problem.collision + self.later[index][pattern];
            if pattern as u32 & needs == needs { arriving } else { colliding }
        });
        before_flips(outcomes, self.problem.p_flip)
    }
}

/// The expected cost for each pattern, from the costs after each side has had its chance to flip.
#[inline(always)]
fn before_flips(costs: ByPattern, p_flip: f32) -> ByPattern {
    #[inline(always)]
    fn flip_side(costs: ByPattern, bit: usize, p_flip: f32) -> ByPattern {
        from_fn(|pattern| mix(costs[pattern], costs[pattern ^ bit], p_flip))
    }
    let costs = flip_side(costs, 1, p_flip);
    let costs = flip_side(costs, 2, p_flip);
    let costs = flip_side(costs, 4, p_flip);
    flip_side(costs, 8, p_flip)
}

/// The mean of `otherwise` and `then`, if the second has this chance.
#[inline(always)]
pub(super) fn mix(otherwise: f32, then: f32, chance: f32) -> f32 {
    otherwise * (1.0 - chance) + then * chance
}

/// Unlike `f32::min`, this need not look out for NaN, and so is one instruction.
#[inline(always)]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

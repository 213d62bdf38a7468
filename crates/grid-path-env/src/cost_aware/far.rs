//! The expected cost of the whole way to the goal, roughly, for the cells around the agent.
//!
//! It spreads from the goal as in Dijkstra's algorithm. At each cell the agent is taken to leave by
//! the best side that is free, and else to wait or to go round.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::Problem;
use super::near::{REACH, mix};
use crate::grid::{length, moved};
use crate::{Cell, MOVES, Move};

/// The steps that the agent is taken to need for each cell, in judging what it will find there.
const PACE: u32 = 2;
/// The moves that it takes to go round a cell that has closed in the meantime.
const DETOUR: f32 = 4.0;
/// A cell is worth a closer look if the way through it costs at most this many moves more.
const SPARE_MOVES: f32 = 6.0;
/// A far field is kept for one more step for each so many cells to the goal, up to a limit.
const CELLS_PER_STEP_KEPT: u32 = 8;
const MOST_STEPS_KEPT: u32 = 64;

/// The expected cost and steps from a cell to the goal.
#[derive(Clone, Copy, Debug)]
struct Way {
    cost: f32,
    steps: f32,
}

impl Way {
    const NONE: Self = Self { cost: f32::INFINITY, steps: f32::INFINITY };

    fn after(self, cost: f32, steps: f32) -> Self {
        Self { cost: self.cost + cost, steps: self.steps + steps }
    }

    /// This way, or with the given chance the `other`.
    fn or(self, other: Self, chance: f32) -> Self {
        Self {
            cost: mix(self.cost, other.cost, chance),
            steps: mix(self.steps, other.steps, chance),
        }
    }

    fn cheaper(self, other: Self) -> Self {
        if other.cost < self.cost { other } else { self }
    }
}

/// The ways from every cell that the agent may look at before they are worked out anew.
#[derive(Clone, Debug)]
pub(super) struct FarField {
    columns: Range<i32>,
    rows: Range<i32>,
    ways: Vec<Way>,
    /// It serves while more steps than this are left.
    expiry: u32,
}

impl FarField {
    pub fn new(problem: &Problem) -> Self {
        let Problem { grid, agent, goal, neighbours, .. } = *problem;
        let distance = neighbours.steps(agent, goal);
        let steps_kept = match problem.p_flip {
            0.0 => MOST_STEPS_KEPT,
            _ => (1 + distance / CELLS_PER_STEP_KEPT).min(MOST_STEPS_KEPT),
        };
        let [columns, rows] = grid.around(agent, REACH + steps_kept as i32);
        let all = spread_from_goal(problem, &columns, &rows);
        let cells = rows.clone().flat_map(|y| columns.clone().map(move |x| [x, y]));
        let ways = cells.map(|cell| all[grid.index(cell)]).collect();
        Self { columns, rows, ways, expiry: problem.steps_left.saturating_sub(steps_kept) }
    }

    pub fn is_stale(&self, problem: &Problem) -> bool {
        problem.steps_left <= self.expiry
    }

    /// Whether a good way from the agent might lead through `cell`.
    pub fn is_on_the_way(&self, problem: &Problem, cell: Cell) -> bool {
        let moves = problem.neighbours.steps(problem.agent, cell) as f32;
        let slack = (SPARE_MOVES - moves) * cost_of_a_move(problem);
        self.way(cell).cost <= self.way(problem.agent).cost + slack
    }

    /// The steps that the agent is expected to need.
    pub fn steps(&self, problem: &Problem) -> f32 {
        self.way(problem.agent).steps
    }

    fn way(&self, [x, y]: Cell) -> Way {
        let row = (y - self.rows.start) as usize;
        self.ways[row * self.columns.len() + (x - self.columns.start) as usize]
    }

    /// The expected cost from `cell` on, `time` steps from now, with the risk of being too late.
    pub fn cost(&self, problem: &Problem, cell: Cell, time: u32) -> f32 {
        if cell == problem.goal {
            return 0.0;
        }
        let giving_up = problem.cost_of_giving_up(time);
        let steps_left = problem.steps_left - time;
        let way = self.way(cell);
        if way.cost >= giving_up || problem.neighbours.steps(cell, problem.goal) > steps_left {
            return giving_up;
        }
        let haste = way.steps / steps_left as f32;
        let is_late = match problem.p_flip {
            0.0 => f32::from(haste > 1.0),
            // An even chance when the time is just enough on average, and 6% with twice the time.
            _ => haste.powi(4) / (1.0 + haste.powi(4)),
        };
        giving_up.min(way.cost + is_late * problem.failure)
    }
}

/// The way from each cell of the grid, as far as it takes to reach all of these columns and rows.
fn spread_from_goal(problem: &Problem, columns: &Range<i32>, rows: &Range<i32>) -> Vec<Way> {
    let Problem { grid, goal, neighbours, .. } = *problem;
    let mut settled = vec![Way::NONE; grid.cells()];
    let mut offered = vec![Way::NONE; grid.cells()];
    offered[grid.index(goal)] = Way { cost: 0.0, steps: 0.0 };
    // The bits of floats that are not negative sort as the floats do.
    let mut frontier = BinaryHeap::from([Reverse((0, grid.index(goal) as u32))]);
    let is_standable = |cell: Cell| match problem.p_flip {
        0.0 => grid.is_free(cell),
        _ => grid.contains(cell),
    };
    let mut wanted = columns.len() * rows.len();
    while let Some(Reverse((_, index))) = frontier.pop()
        && wanted > 0
    {
        let index = index as usize;
        if settled[index].cost.is_finite() {
            continue;
        }
        settled[index] = offered[index];
        let cell = grid.cell(index);
        wanted -= usize::from(columns.contains(&cell[0]) && rows.contains(&cell[1]));
        for from in neighbours.moves().map(|step| moved(cell, step)) {
            if !is_standable(from) || settled[grid.index(from)].cost.is_finite() {
                continue;
            }
            let (way, best) = (way_from(problem, from, &settled), &mut offered[grid.index(from)]);
            if way.cost < best.cost.min(problem.cost_of_giving_up(0)) {
                *best = way;
                frontier.push(Reverse((way.cost.to_bits(), grid.index(from) as u32)));
            }
        }
    }
    settled
}

/// A move to a cell whose way is known.
#[derive(Clone, Copy)]
struct Exit {
    /// The way if it is taken, with the collisions to be expected.
    way: Way,
    /// The chance that it is open when the agent comes, and stays so while it moves.
    chance: f32,
    is_open_now: bool,
}

/// The way from one cell, by those of its neighbours that are settled.
fn way_from(problem: &Problem, cell: Cell, settled: &[Way]) -> Way {
    let Problem { agent, neighbours, p_flip, delay, .. } = *problem;
    let time = 1 + PACE * neighbours.steps(agent, cell);
    let memory = problem.persistence().max(0.0).powi(time as i32);
    let exit = |step| exit(problem, cell, step, memory, settled);
    let mut exits = [Exit { way: Way::NONE, chance: 0.0, is_open_now: false }; 4];
    let mut count = 0;
    for side in MOVES[..4].iter().filter_map(|&step| exit(step)) {
        exits[count] = side;
        count += 1;
    }
    let exits = &mut exits[..count];
    exits.sort_unstable_by(|a, b| a.way.cost.total_cmp(&b.way.cost));

    // What is left to do if every side worth taking is shut.
    let mut shut = Way { cost: problem.cost_of_giving_up(0), steps: problem.steps_left as f32 };
    let mut first_to_open = shut;
    let mut any_opens = 0.0;
    for exit in exits.iter().filter(|_| p_flip > 0.0) {
        let only_this_opens = (1.0 - any_opens) * p_flip;
        any_opens += only_this_opens;
        first_to_open = first_to_open.or(exit.way, only_this_opens / any_opens);
        shut = shut.cheaper(first_to_open.after(delay / any_opens, 1.0 / any_opens));
        if exit.is_open_now {
            shut = shut.cheaper(exit.way.after(DETOUR * cost_of_a_move(problem), DETOUR));
        }
    }
    let worth_taking = exits.iter().rev().filter(|exit| exit.way.cost < shut.cost);
    let straight = worth_taking.fold(shut, |way, exit| way.or(exit.way, exit.chance));

    // A diagonal is open only when two sides are, so it saves no more than it does over those.
    let best_side = exits.first().map_or(straight, |exit| exit.way);
    let diagonals =
        neighbours.moves().skip(4).filter_map(exit).map(|Exit { way, chance, .. }| {
            let side = if p_flip > 0.0 { best_side.cheaper(straight) } else { straight };
            straight.after(chance * (way.cost - side.cost), chance * (way.steps - side.steps))
        });
    diagonals.fold(straight, Way::cheaper)
}

fn exit(problem: &Problem, cell: Cell, step: Move, memory: f32, settled: &[Way]) -> Option<Exit> {
    let blocked = problem.grid.blocked_in_the_way(cell, step)?;
    let target = moved(cell, step);
    let onward = settled[problem.grid.index(target)];
    if onward.cost.is_infinite() {
        return None;
    }
    let crossed = [target, [cell[0], target[1]], [target[0], cell[1]]];
    let crossed = &crossed[..if step.contains(&0) { 1 } else { 3 }];
    let mut is_open = 1.0;
    let mut holds = 1.0;
    for &cell in crossed.iter().filter(|&&cell| cell != problem.goal) {
        is_open *= problem.chance_free(cell, memory);
        holds *= 1.0 - surprise(problem);
    }
    let collisions = (1.0 - holds) / holds;
    let cost =
        problem.moving * length(step) as f32 + problem.delay + collisions * problem.collision;
    Some(Exit { way: onward.after(cost, 1.0), chance: is_open * holds, is_open_now: blocked == 0 })
}

/// The chance that a cell does the less likely thing in a step.
fn surprise(problem: &Problem) -> f32 {
    problem.p_flip.min(1.0 - problem.p_flip)
}

fn cost_of_a_move(problem: &Problem) -> f32 {
    problem.moving + problem.delay + surprise(problem) * problem.collision
}

//! The planners to beat.

use marl_core::{Policy, Result, Rng, Turn};
use rand::RngExt;

use crate::cost_aware::CostAware;
use crate::grid::moved;
use crate::search::Search;
use crate::{Cell, GridGame, Move, STAY};

/// The share of RRT's samples that are the goal.
const GOAL_BIAS: f64 = 0.2;
/// Its samples in one plan: so many for each cell, up to a limit.
const SAMPLES_PER_CELL: usize = 8;
const MOST_SAMPLES: usize = 10_000;

/// A policy that reads the whole grid and plans on it. See the [crate's example](crate).
#[derive(Clone, Debug)]
pub struct Planner {
    kind: Kind,
    search: Search,
    cost_aware: CostAware,
    /// For each world, RRT's moves that are left, the next one last.
    paths: Vec<Vec<Move>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Replan,
    WaitAware,
    CostAware,
    Rrt,
}

impl Planner {
    /// Follows a shortest free path, found anew each step, and stays if there is none.
    pub fn replan() -> Self {
        Self::of(Kind::Replan)
    }

    /// Prices a blocked cell at 1 + 1 / `p_flip` steps, and waits in front of it.
    pub fn wait_aware() -> Self {
        Self::of(Kind::WaitAware)
    }

    /// Takes the action with the least expected cost of moving, delay, collisions and failure, by
    /// dynamic programming on each cell's chance to be free later. It stays where it is if going on
    /// would cost more than failing.
    pub fn cost_aware() -> Self {
        Self::of(Kind::CostAware)
    }

    /// Follows a path from a rapidly-exploring random tree, and grows another when any of it is blocked.
    pub fn rrt() -> Self {
        Self::of(Kind::Rrt)
    }

    fn of(kind: Kind) -> Self {
        Self {
            kind,
            search: Search::default(),
            cost_aware: CostAware::default(),
            paths: Vec::new(),
        }
    }

    fn choose(&mut self, world: usize, game: &GridGame, rng: &mut Rng) -> Option<Move> {
        if self.kind == Kind::CostAware {
            return Some(self.cost_aware.best_move(world, game));
        }
        let (grid, [agent, _]) = (game.grid(), game.ends());
        if self.kind != Kind::Rrt {
            let toll = (self.kind == Kind::WaitAware && game.p_flip() > 0.0)
                .then(|| game.p_flip().recip());
            let (step, _) = self.search.best_move(grid, game.ends(), game.neighbours(), toll)?;
            return grid.allows(agent, step).then_some(step);
        }
        let path = &mut self.paths[world];
        let follow = |path: &[Move]| {
            path.iter()
                .rev()
                .try_fold(agent, |cell, &step| grid.allows(cell, step).then(|| moved(cell, step)))
        };
        // The path's next move is still there if it failed, and is behind the agent if not.
        if game.episode.trail.last().is_some_and(|&before| before != agent) {
            path.pop();
        }
        if follow(path) != Some(game.ends()[1]) {
            *path = grow_tree(game, rng).unwrap_or_default();
        }
        path.last().copied()
    }
}

/// The moves from the agent to the goal, the first one last.
fn grow_tree(game: &GridGame, rng: &mut Rng) -> Option<Vec<Move>> {
    let (grid, [agent, goal], neighbours) = (game.grid(), game.ends(), game.neighbours());
    if !grid.connects(agent, goal, neighbours) {
        return None;
    }
    // Each node's cell, and its parent's place.
    let (mut tree, mut is_in_tree) = (vec![(agent, 0)], vec![false; grid.cells()]);
    is_in_tree[grid.index(agent)] = true;
    for _ in 0..(SAMPLES_PER_CELL * grid.cells()).min(MOST_SAMPLES) {
        let sample = if rng.random_bool(GOAL_BIAS) {
            goal
        } else {
            grid.cell(rng.random_range(..grid.cells()))
        };
        let gap = |cell: Cell| (cell[0] - sample[0]).pow(2) + (cell[1] - sample[1]).pow(2);
        let (parent, &(from, _)) = tree.iter().enumerate().min_by_key(|(_, node)| gap(node.0))?;
        let targets = neighbours
            .moves()
            .filter(|&step| grid.allows(from, step))
            .map(|step| moved(from, step));
        let Some(cell) =
            targets.filter(|&cell| !is_in_tree[grid.index(cell)]).min_by_key(|&cell| gap(cell))
        else {
            continue;
        };
        is_in_tree[grid.index(cell)] = true;
        tree.push((cell, parent));
        if cell == goal {
            let nodes = std::iter::successors(Some((cell, parent)), |&(_, parent)| {
                (parent > 0).then(|| tree[parent])
            });
            return Some(
                nodes
                    .map(|(cell, parent)| [0, 1].map(|axis| cell[axis] - tree[parent].0[axis]))
                    .collect(),
            );
        }
    }
    None
}

impl Policy<GridGame> for Planner {
    fn act(&mut self, turn: &mut Turn<GridGame>) -> Result<()> {
        for seat in turn.seats() {
            let (game, actions, rng) = turn.world(seat.world);
            let step = self.choose(seat.world, game, rng).unwrap_or(STAY);
            actions.set_discrete(
                seat.agent,
                game.action_for(step).expect("planners make only the game's moves"),
            );
        }
        Ok(())
    }

    fn begin_episode(&mut self, world: usize) {
        self.paths.resize(self.paths.len().max(world + 1), Vec::new());
        self.paths[world].clear();
        self.cost_aware.begin_episode(world);
    }
}

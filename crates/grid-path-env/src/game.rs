//! The rules.

use std::sync::Arc;

use marl_core::game::{
    self, ActionSpace, Actions, Attention, Observation, Outcome, Rewards, Score, Team,
};
use marl_core::scene::{Colour, Scene};
use marl_core::{Game, Result, Rng};
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use crate::grid::{length, moved};
use crate::layout::{Atlas, generate};
use crate::settings::MOST_BLOCKED;
use crate::view::Frame;
use crate::{Cell, Costs, Grid, GridPath, LONGEST_SIDE, Move, Neighbours, STAY, View};

/// The paper allows 50 steps on a side of 8.
const STEPS_PER_SIDE: f64 = 50.0 / 8.0;
const STEPS_PER_LENGTH: f64 = 4.0;
const SHAPED_SCALE: f64 = 0.1;
/// On a larger grid, a scene shows only this many cells each way around the agent.
const WIDEST_SCENE: i32 = 48;

/// One agent heads for a goal, while cells flip between blocked and free.
#[derive(Clone, Debug)]
pub struct GridGame {
    settings: Arc<GridPath>,
    atlas: Option<Arc<Atlas>>,
    pub(crate) episode: Episode,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Episode {
    pub grid: Grid,
    pub agent: Cell,
    pub goal: Cell,
    pub p_flip: f64,
    pub max_steps: u32,
    /// The steps that cost no delay.
    fewest_steps: u32,
    /// Where each step started.
    pub trail: Vec<Cell>,
    collisions: u32,
    has_just_collided: bool,
    cost: f64,
}

impl GridGame {
    pub(crate) fn new(settings: GridPath, atlas: Option<Arc<Atlas>>) -> Self {
        let grid = atlas
            .as_ref()
            .map_or_else(|| Grid::new(settings.size, settings.size), |atlas| atlas.grid.clone());
        let episode = Episode { grid, ..Episode::default() };
        Self { settings: Arc::new(settings), atlas, episode }
    }

    /// The cells as they are now.
    pub fn grid(&self) -> &Grid {
        &self.episode.grid
    }

    /// The agent's cell, and the goal.
    pub fn ends(&self) -> [Cell; 2] {
        [self.episode.agent, self.episode.goal]
    }

    /// This episode's chance that a cell flips in a step.
    pub fn p_flip(&self) -> f64 {
        self.episode.p_flip
    }

    /// What an episode costs.
    pub fn costs(&self) -> Costs {
        self.settings.costs
    }

    /// The steps until the episode is truncated.
    pub fn steps_left(&self) -> u32 {
        self.episode.max_steps.saturating_sub(self.episode.trail.len() as u32)
    }

    /// The cells that one move reaches.
    pub fn neighbours(&self) -> Neighbours {
        self.settings.neighbours
    }

    /// The action that makes this move now, if there is one. The centred view turns the actions with it.
    pub fn action_for(&self, step: Move) -> Option<usize> {
        self.neighbours().actions().iter().position(|&seen| self.frame().to_grid(seen) == step)
    }

    /// Plays one step without the contract's buffers. Returns its cost, and how it ended.
    ///
    /// # Panics
    /// If `step` is not one of [`MOVES`](crate::MOVES).
    #[inline]
    pub fn play(&mut self, step: Move, rng: &mut Rng) -> (f64, Outcome) {
        let (episode, costs) = (&mut self.episode, &self.settings.costs);
        episode.grid.flip(episode.p_flip, rng);
        episode.grid.set_blocked(episode.agent, false);
        episode.grid.set_blocked(episode.goal, false);
        episode.trail.push(episode.agent);
        episode.has_just_collided = !episode.grid.allows(episode.agent, step);
        let mut cost =
            if episode.trail.len() as u32 > episode.fewest_steps { costs.delay } else { 0.0 };
        if episode.has_just_collided {
            (cost, episode.collisions) = (cost + costs.collision, episode.collisions + 1);
        } else {
            (cost, episode.agent) =
                (cost + costs.moving * length(step), moved(episode.agent, step));
        }
        let is_late = episode.trail.len() as u32 >= episode.max_steps;
        let outcome = if episode.agent == episode.goal {
            Outcome::Terminated
        } else {
            Outcome::truncated_if(is_late)
        };
        cost += if outcome == Outcome::Truncated { costs.failure } else { 0.0 };
        episode.cost += cost;
        (cost, outcome)
    }

    #[inline]
    pub(crate) fn frame(&self) -> Frame {
        if self.settings.view == View::Centred {
            Frame::toward(self.ends())
        } else {
            Frame::UPRIGHT
        }
    }

    /// The chance that a move fails, with the flips that fall before it.
    fn collision_chance(&self, step: Move) -> f64 {
        let Episode { grid, agent, goal, p_flip, .. } = &self.episode;
        let target = moved(*agent, step);
        let is_open = |cell: Cell| match cell {
            _ if cell == *agent || cell == *goal => 1.0,
            _ if grid.is_free(cell) => 1.0 - p_flip,
            _ => *p_flip,
        };
        let beside = if step.contains(&0) {
            1.0
        } else {
            is_open([agent[0], target[1]]) * is_open([target[0], agent[1]])
        };
        1.0 - grid.blocked_in_the_way(*agent, step).map_or(0.0, |_| is_open(target) * beside)
    }

    /// The true costs with far less noise. Every step pays delay, which
    /// adds a constant, and the least cost of the way that is left serves as a potential.
    fn shaped_step(&mut self, step: Move, rng: &mut Rng) -> (f64, Outcome) {
        let (Costs { moving, delay, collision, failure }, neighbours) =
            (self.settings.costs, self.neighbours());
        let [from, goal] = self.ends();
        let least = |cell| {
            moving * neighbours.distance(cell, goal)
                + delay * f64::from(neighbours.steps(cell, goal))
        };
        let chance = self.collision_chance(step);
        let (_, outcome) = self.play(step, rng);
        let moved = if self.episode.agent == from { STAY } else { step };
        let cost = delay + chance * collision + moving * length(moved) + least(self.episode.agent)
            - least(from);
        if outcome != Outcome::Truncated {
            return (SHAPED_SCALE * cost, outcome);
        }
        let failure = failure + self.settings.training.extra_failure;
        match self.settings.view {
            // An agent that sees the clock should count on nothing after it has run out.
            View::Centred => {
                (SHAPED_SCALE * (cost + (failure - least(self.episode.agent))), Outcome::Terminated)
            }
            View::Whole => (SHAPED_SCALE * (cost + failure), outcome),
        }
    }
}

impl Game for GridGame {
    fn teams(&self) -> Vec<Team> {
        let actions = ActionSpace::Discrete(self.neighbours().actions().len());
        vec![Team::new(1, self.settings.view.space(self.grid()), actions)]
    }

    fn reset(&mut self, rng: &mut Rng) {
        let (settings, episode) = (&*self.settings, &mut self.episode);
        episode.p_flip = (settings.flip_rate()
            * settings.training.flip_factors.choose(rng).unwrap_or(&1.0))
        .min(1.0);
        let shortest;
        ([episode.agent, episode.goal], shortest) = if let Some(atlas) = &self.atlas {
            episode.grid.clone_from(&atlas.grid);
            atlas.draw(settings.neighbours, rng)
        } else {
            let size = settings
                .size
                .saturating_mul(*settings.training.size_factors.choose(rng).unwrap_or(&1))
                .min(LONGEST_SIDE);
            if episode.grid.size()[0] != i32::from(size) {
                episode.grid = Grid::new(size, size);
            }
            let share = (settings.blocked_share
                * settings.training.blocked_factors.choose(rng).unwrap_or(&1.0))
            .min(MOST_BLOCKED);
            (generate(&mut episode.grid, share, settings.neighbours, rng), 0.0)
        };
        let side = f64::from(episode.grid.size().iter().sum::<i32>()) / 2.0;
        let usual =
            (STEPS_PER_SIDE * side).max(STEPS_PER_LENGTH * shortest).ceil().min(900_000.0) as u32;
        episode.max_steps = if settings.max_steps > 0 { settings.max_steps } else { usual };
        episode.fewest_steps = settings.neighbours.steps(episode.agent, episode.goal);
        episode.trail.clear();
        (episode.collisions, episode.has_just_collided, episode.cost) = (0, false, 0.0);
    }

    fn observe(&self, _: usize, observation: &mut Observation) {
        self.settings.view.write(self, observation.own());
    }

    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, rng: &mut Rng) -> Outcome {
        let step = self.frame().to_grid(self.neighbours().actions()[actions.discrete(0)]);
        let (cost, outcome) = if self.settings.training.shaped {
            self.shaped_step(step, rng)
        } else {
            self.play(step, rng)
        };
        rewards.add(0, -cost as f32);
        outcome
    }

    fn scores(&self) -> Vec<Score> {
        let Episode { agent, goal, cost, collisions, .. } = self.episode;
        vec![
            Score::rate("success_rate", agent == goal),
            Score::mean("mean_cost", cost),
            Score::mean("mean_collisions", collisions.into()),
        ]
    }

    fn scene(&self, _: &Attention) -> Option<Scene> {
        let Episode { grid, agent, goal, trail, cost, collisions, has_just_collided, .. } =
            &self.episode;
        let place = |[x, y]: Cell| [f64::from(x), -f64::from(y)];
        let mut scene = Scene::new(format!("cost {cost:.0}, collisions {collisions}"));
        let [xs, ys] = [0, 1].map(|axis| {
            let first = (agent[axis] - WIDEST_SCENE / 2)
                .clamp(0, (grid.size()[axis] - WIDEST_SCENE).max(0));
            first..grid.size()[axis].min(first + WIDEST_SCENE)
        });
        for cell in ys.flat_map(|y| xs.clone().map(move |x| [x, y])) {
            if grid.is_water(cell) && grid.is_free(cell) {
                scene.square(place(cell), 0.94, Colour::Team(0)).faded(0.25).named("water");
                continue;
            }
            let square = scene.square(place(cell), 0.94, Colour::Neutral);
            if grid.is_free(cell) {
                square.faded(0.1)
            } else {
                square.named("blocked")
            };
        }
        scene.square(place(*goal), 0.7, Colour::Team(2)).named("goal");
        for (&from, &to) in
            trail.iter().zip(trail.iter().skip(1).chain([agent])).filter(|(from, to)| from != to)
        {
            scene.line(place(from), place(to), Colour::Team(0)).named("agent");
        }
        scene.disc(place(*agent), 0.3, Colour::Team(0)).named("agent");
        if *has_just_collided {
            scene.disc(place(*agent), 0.45, Colour::Team(1)).faded(0.6).named("collision");
        }
        Some(scene)
    }

    fn snapshot(&self) -> Option<Vec<u8>> {
        game::encode(&self.episode)
    }

    fn restore(&mut self, snapshot: &[u8]) -> Result<()> {
        game::decode(snapshot).map(|saved| self.episode = saved)
    }
}

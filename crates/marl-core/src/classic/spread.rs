//! mpe2's simple_spread, with continuous actions.

use nalgebra::Vector2;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::game::{self, ActionSpace, Actions, Attention, Observation, ObservationSpace};
use crate::game::{Outcome, Rewards, Team};
use crate::scene::{Colour, Scene};
use crate::settings::{Section, within};
use crate::{Game, Result, Rng, Task};

const TIME_STEP: f64 = 0.1;
const DAMPING: f64 = 0.25;
const THRUST: f64 = 5.0;
const RADIUS: f64 = 0.15;
const CONTACT_FORCE: f64 = 100.0;
const CONTACT_MARGIN: f64 = 1e-3;

type Vector = Vector2<f64>;

/// The task `spread`: agents cover as many landmarks without bumping into each other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    /// The number of agents, and of landmarks. Default 3.
    pub agents: usize,
    /// The weight of an agent's own collisions in its reward; the rest goes to the distances of
    /// the landmarks from their nearest agents. Default 0.5.
    pub local_ratio: f64,
    /// The episode is truncated here. Default 25.
    pub max_steps: usize,
}

impl Default for Spread {
    fn default() -> Self {
        Self { agents: 3, local_ratio: 0.5, max_steps: 25 }
    }
}

impl Section for Spread {
    fn check(&self) -> Result<()> {
        within("game.agents", self.agents, 1..=200)?;
        within("game.local_ratio", self.local_ratio, 0.0..=1.0)?;
        within("game.max_steps", self.max_steps, 1..=100_000)
    }
}

impl Task for Spread {
    const NAME: &'static str = "spread";
    type Game = SpreadGame;

    fn game(&self) -> SpreadGame {
        let [positions, velocities, landmarks] =
            [(); 3].map(|()| vec![Vector::zeros(); self.agents]);
        SpreadGame { positions, velocities, landmarks, steps: 0, settings: self.clone() }
    }

    fn presets() -> Vec<(&'static str, &'static str)> {
        vec![("default", include_str!("../../presets/spread.toml"))]
    }
}

/// An agent observes its velocity and position, and a node for each landmark and then each
/// teammate: the offset to it, its distance, and whether it is a teammate. A landmark's node also
/// says how much nearer the agent is to it than the nearest teammate. That is mpe2's observation,
/// and what follows from it.
///
/// Its action is five numbers from 0 to 1: unused, left, right, down and up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpreadGame {
    pub(super) positions: Vec<Vector>,
    velocities: Vec<Vector>,
    pub(super) landmarks: Vec<Vector>,
    steps: usize,
    settings: Spread,
}

impl SpreadGame {
    fn teammates(&self, agent: usize) -> impl Iterator<Item = &Vector> {
        self.positions[..agent].iter().chain(&self.positions[agent + 1..])
    }

    /// The place of each node of an agent's observation.
    fn nodes(&self, agent: usize) -> impl Iterator<Item = &Vector> {
        self.landmarks.iter().chain(self.teammates(agent))
    }

    /// The sum of each landmark's distance to its nearest agent.
    fn uncovered(&self) -> f64 {
        self.landmarks.iter().map(|mark| nearest_distance(mark, &self.positions)).sum()
    }

    fn force_on(&self, agent: usize, action: &[f32]) -> Vector {
        let push = Vector2::new(action[2] - action[1], action[4] - action[3]).cast() * THRUST;
        self.teammates(agent).fold(push, |force, other| {
            let away = self.positions[agent] - other;
            let overlap = (2.0 * RADIUS - away.norm()) / CONTACT_MARGIN;
            if overlap < -40.0 {
                return force;
            }
            let softened = (overlap.max(0.0) + (-overlap.abs()).exp().ln_1p()) * CONTACT_MARGIN;
            force + away.try_normalize(0.0).unwrap_or_default() * CONTACT_FORCE * softened
        })
    }
}

/// Infinite if there are no `others`.
fn nearest_distance<'a>(place: &Vector, others: impl IntoIterator<Item = &'a Vector>) -> f64 {
    others
        .into_iter()
        .map(|other| (other - place).norm_squared())
        .fold(f64::INFINITY, f64::min)
        .sqrt()
}

impl Game for SpreadGame {
    fn teams(&self) -> Vec<Team> {
        let agents = self.settings.agents;
        let observation = ObservationSpace::entities(4, 2 * agents - 1, 5).named("spread/1");
        vec![Team::new(agents, observation, ActionSpace::continuous(5, 0.0, 1.0))]
    }

    fn reset(&mut self, rng: &mut Rng) {
        for place in self.positions.iter_mut().chain(&mut self.landmarks) {
            *place = Vector::from_fn(|_, _| rng.random_range(-1.0..1.0));
        }
        self.velocities.fill(Vector::zeros());
        self.steps = 0;
    }

    fn observe(&self, agent: usize, observation: &mut Observation) {
        let (position, velocity) = (self.positions[agent], self.velocities[agent]);
        let own = [velocity.x, velocity.y, position.x, position.y];
        observation.own().copy_from_slice(&own.map(|feature| feature as f32));
        for (node, place) in self.nodes(agent).enumerate() {
            let (offset, is_teammate) = (place - position, node >= self.landmarks.len());
            let lead = match is_teammate {
                true => 0.0,
                false => (nearest_distance(place, self.teammates(agent)) - offset.norm()).min(3.0),
            };
            let edge = [offset.x, offset.y, offset.norm(), is_teammate.into(), lead];
            observation.node(node).copy_from_slice(&edge.map(|feature| feature as f32));
        }
    }

    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, _: &mut Rng) -> Outcome {
        let (agents, local) = (0..self.positions.len(), self.settings.local_ratio);
        let forces: Vec<_> =
            agents.clone().map(|i| self.force_on(i, actions.continuous(i))).collect();
        for ((position, velocity), force) in
            self.positions.iter_mut().zip(&mut self.velocities).zip(forces)
        {
            *position += *velocity * TIME_STEP;
            *velocity = *velocity * (1.0 - DAMPING) + force * TIME_STEP;
        }

        let uncovered = self.uncovered();
        for agent in agents {
            let touches = |other: &&Vector| (*other - self.positions[agent]).norm() < 2.0 * RADIUS;
            let collisions = self.teammates(agent).filter(touches).count() as f64;
            rewards.add(agent, -((1.0 - local) * uncovered + local * collisions) as f32);
        }
        self.steps += 1;
        Outcome::truncated_if(self.steps >= self.settings.max_steps)
    }

    fn scene(&self, attention: &Attention) -> Option<Scene> {
        let mut scene = Scene::new(format!("{:.2} from the landmarks in all", self.uncovered()));
        for &mark in &self.landmarks {
            scene.disc(mark.into(), 0.05, Colour::Neutral).named("landmarks");
        }
        for (agent, &position) in self.positions.iter().enumerate() {
            for (&place, &weight) in self.nodes(agent).zip(attention.of(agent)) {
                scene.attention(position.into(), place.into(), weight, Colour::Series(agent));
            }
            scene.disc(position.into(), RADIUS, Colour::Series(agent)).faded(0.5).named("agents");
        }
        Some(scene)
    }

    fn snapshot(&self) -> Option<Vec<u8>> {
        game::encode(self)
    }

    fn restore(&mut self, snapshot: &[u8]) -> Result<()> {
        game::decode(snapshot).map(|saved| *self = saved)
    }
}

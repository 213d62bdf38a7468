//! mpe2's simple_spread, with continuous actions.

use nalgebra::Vector2;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::game::{self, ActionSpace, Actions, Attention, Observation, ObservationSpace};
use crate::game::{Outcome, Rewards, Team};
use crate::scene::{Colour, Scene};
use crate::settings::{Section, Unused, within};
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
        let ((distances, nearest, moved), settings) = (Default::default(), self.clone());
        let mut game = SpreadGame {
            positions,
            velocities,
            landmarks,
            steps: 0,
            settings,
            distances,
            nearest,
            moved,
        };
        game.measure();
        game
    }

    fn unused_settings(&self, _: bool) -> Unused {
        Unused::default().when(true, &["learner.weigh_rewards"], "`spread` pays nothing for a node")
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
    /// For each agent, its distance to each landmark and then to each agent.
    #[serde(skip)]
    distances: Vec<f64>,
    /// For each landmark, the two smallest of them.
    #[serde(skip)]
    nearest: Vec<[f64; 2]>,
    /// Room for the next positions.
    #[serde(skip)]
    moved: Vec<Vector>,
}

impl SpreadGame {
    /// Works out the distances, after anything has moved.
    pub(super) fn measure(&mut self) {
        let agents = self.positions.len();
        self.distances.resize(2 * agents * agents, 0.0);
        self.nearest.resize(agents, [0.0; 2]);
        for (index, (mark, nearest)) in self.landmarks.iter().zip(&mut self.nearest).enumerate() {
            let (mut first, mut second) = (f64::INFINITY, f64::INFINITY);
            for (agent, position) in self.positions.iter().enumerate() {
                let distance = (mark - position).norm();
                self.distances[2 * agents * agent + index] = distance;
                // Comparisons, since `min` would also look out for NaN.
                let farther = if distance > first { distance } else { first };
                first = if distance < first { distance } else { first };
                second = if farther < second { farther } else { second };
            }
            *nearest = [first, second];
            for other in 0..index {
                let distance = (self.positions[other] - self.positions[index]).norm();
                self.distances[(2 * index + 1) * agents + other] = distance;
                self.distances[(2 * other + 1) * agents + index] = distance;
            }
        }
    }

    /// An agent's distances to the landmarks, and to the agents.
    fn distances_of(&self, agent: usize) -> (&[f64], &[f64]) {
        let agents = self.positions.len();
        self.distances[2 * agents * agent..][..2 * agents].split_at(agents)
    }

    /// The place of each node of an agent's observation.
    fn nodes(&self, agent: usize) -> impl Iterator<Item = &Vector> {
        self.landmarks.iter().chain(&self.positions[..agent]).chain(&self.positions[agent + 1..])
    }

    /// The sum of each landmark's distance to its nearest agent.
    fn uncovered(&self) -> f64 {
        self.nearest.iter().map(|[first, _]| first).sum()
    }

    fn force_on(&self, agent: usize, action: &[f32]) -> Vector {
        let mut force = Vector2::new(action[2] - action[1], action[4] - action[3]).cast() * THRUST;
        for (other, &distance) in self.distances_of(agent).1.iter().enumerate() {
            if other != agent && distance <= 2.0 * RADIUS + 40.0 * CONTACT_MARGIN {
                let overlap = (2.0 * RADIUS - distance) / CONTACT_MARGIN;
                let softened = (overlap.max(0.0) + (-overlap.abs()).exp().ln_1p()) * CONTACT_MARGIN;
                let away = self.positions[agent] - self.positions[other];
                force += away.try_normalize(0.0).unwrap_or_default() * CONTACT_FORCE * softened;
            }
        }
        force
    }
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
        self.measure();
    }

    fn observe(&self, agent: usize, observation: &mut Observation) {
        let (position, velocity) = (self.positions[agent], self.velocities[agent]);
        let own = [velocity.x, velocity.y, position.x, position.y];
        observation.own().copy_from_slice(&own.map(|feature| feature as f32));
        let ((to_marks, to_agents), agents) = (self.distances_of(agent), self.positions.len());
        let mut describe = |node: usize, place: Vector, [distance, is_teammate, lead]: [f64; 3]| {
            let edge = [place.x - position.x, place.y - position.y, distance, is_teammate, lead];
            observation.node(node).copy_from_slice(&edge.map(|feature| feature as f32));
        };
        for (mark, (&distance, &[first, second])) in to_marks.iter().zip(&self.nearest).enumerate()
        {
            let lead = if distance == first { second } else { first } - distance;
            describe(mark, self.landmarks[mark], [distance, 0.0, lead.min(3.0)]);
        }
        for teammate in 0..agents - 1 {
            let other = teammate + usize::from(teammate >= agent);
            describe(agents + teammate, self.positions[other], [to_agents[other], 1.0, 0.0]);
        }
    }

    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, _: &mut Rng) -> Outcome {
        let (agents, local) = (self.positions.len(), self.settings.local_ratio);
        // The forces come from the places before the step, and the moves from the velocities before it.
        let mut moved = std::mem::take(&mut self.moved);
        moved.clear();
        for agent in 0..agents {
            let (velocity, force) =
                (self.velocities[agent], self.force_on(agent, actions.continuous(agent)));
            moved.push(self.positions[agent] + velocity * TIME_STEP);
            self.velocities[agent] = velocity * (1.0 - DAMPING) + force * TIME_STEP;
        }
        self.moved = std::mem::replace(&mut self.positions, moved);
        self.measure();

        let uncovered = self.uncovered();
        for agent in 0..agents {
            let touching =
                self.distances_of(agent).1.iter().filter(|&&distance| distance < 2.0 * RADIUS);
            let collisions = touching.count().saturating_sub(1) as f64;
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
        *self = game::decode(snapshot)?;
        self.measure();
        Ok(())
    }
}

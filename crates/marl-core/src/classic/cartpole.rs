//! Gymnasium's CartPole-v1.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::game::{self, ActionSpace, Actions, Attention, Observation, ObservationSpace};
use crate::game::{Outcome, Rewards, Team};
use crate::scene::{Colour, Scene};
use crate::settings::{Section, within};
use crate::{Game, Result, Rng, Task};

const TIME_STEP: f64 = 0.02;
const GRAVITY: f64 = 9.8;
const FORCE: f64 = 10.0;
const POLE_MASS: f64 = 0.1;
const TOTAL_MASS: f64 = 1.1;
const HALF_LENGTH: f64 = 0.5;
const TRACK_END: f64 = 2.4;
const FALLEN_DEGREES: f64 = 12.0;

/// The task `cartpole`: push a cart left or right to keep a pole on it upright.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CartPole {
    /// The episode is truncated here. Default 500.
    pub max_steps: usize,
}

impl Default for CartPole {
    fn default() -> Self {
        Self { max_steps: 500 }
    }
}

impl Section for CartPole {
    fn check(&self) -> Result<()> {
        within("game.max_steps", self.max_steps, 1..=100_000)
    }
}

impl Task for CartPole {
    const NAME: &'static str = "cartpole";
    type Game = CartPoleGame;

    fn game(&self) -> CartPoleGame {
        CartPoleGame { state: [0.0; 4], steps: 0, max_steps: self.max_steps }
    }

    fn presets() -> Vec<(&'static str, &'static str)> {
        vec![("default", include_str!("../../presets/cartpole.toml"))]
    }
}

/// One agent observes the state, and pushes left (0) or right (1). Each step pays 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CartPoleGame {
    /// The cart's position and speed, and the pole's angle from upright and its rate.
    pub state: [f64; 4],
    steps: usize,
    max_steps: usize,
}

impl Game for CartPoleGame {
    fn teams(&self) -> Vec<Team> {
        vec![Team::new(
            1,
            ObservationSpace::vector(4).named("cartpole/1"),
            ActionSpace::Discrete(2),
        )]
    }

    fn reset(&mut self, rng: &mut Rng) {
        (self.state, self.steps) = ([(); 4].map(|()| rng.random_range(-0.05..0.05)), 0);
    }

    fn observe(&self, _: usize, observation: &mut Observation) {
        observation.own().copy_from_slice(&self.state.map(|value| value as f32));
    }

    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, _: &mut Rng) -> Outcome {
        let ([_, speed, angle, rate], force) = (self.state, [-FORCE, FORCE][actions.discrete(0)]);
        let (sin, cos) = angle.sin_cos();
        let push = (force + POLE_MASS * HALF_LENGTH * rate * rate * sin) / TOTAL_MASS;
        let turning = (GRAVITY * sin - cos * push)
            / (HALF_LENGTH * (4.0 / 3.0 - POLE_MASS * cos * cos / TOTAL_MASS));
        let speeding = push - POLE_MASS * HALF_LENGTH * turning * cos / TOTAL_MASS;
        for (value, change) in self.state.iter_mut().zip([speed, speeding, rate, turning]) {
            *value += TIME_STEP * change;
        }
        self.steps += 1;
        rewards.add(0, 1.0);
        let has_failed =
            self.state[0].abs() > TRACK_END || self.state[2].abs() > FALLEN_DEGREES.to_radians();
        if has_failed {
            Outcome::Terminated
        } else {
            Outcome::truncated_if(self.steps >= self.max_steps)
        }
    }

    fn scene(&self, _: &Attention) -> Option<Scene> {
        let ([x, _, angle, _], mut scene) =
            (self.state, Scene::new(format!("step {}", self.steps)));
        scene.line([-TRACK_END, 0.0], [TRACK_END, 0.0], Colour::Neutral);
        scene.square([x, 0.0], 0.3, Colour::Team(0));
        scene.line([x, 0.0], [x + angle.sin(), angle.cos()], Colour::Team(1));
        Some(scene)
    }

    fn snapshot(&self) -> Option<Vec<u8>> {
        game::encode(self)
    }

    fn restore(&mut self, snapshot: &[u8]) -> Result<()> {
        game::decode(snapshot).map(|saved| *self = saved)
    }
}

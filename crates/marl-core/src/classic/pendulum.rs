//! Gymnasium's Pendulum-v1.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::game::{self, ActionSpace, Actions, Attention, Observation, ObservationSpace};
use crate::game::{Outcome, Rewards, Team};
use crate::scene::{Colour, Scene};
use crate::settings::{Section, within};
use crate::{Game, Result, Rng, Task};

const TIME_STEP: f64 = 0.05;
const MAX_SPEED: f64 = 8.0;
const MAX_TORQUE: f32 = 2.0;

/// The task `pendulum`: swing a rod upright with too little torque to lift it directly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pendulum {
    /// Default 10.
    pub gravity: f64,
    /// The episode is truncated here. Default 200.
    pub max_steps: usize,
}

impl Default for Pendulum {
    fn default() -> Self {
        Self { gravity: 10.0, max_steps: 200 }
    }
}

impl Section for Pendulum {
    fn check(&self) -> Result<()> {
        within("game.gravity", self.gravity, 0.0..=1e3)?;
        within("game.max_steps", self.max_steps, 1..=100_000)
    }
}

impl Task for Pendulum {
    const NAME: &'static str = "pendulum";
    type Game = PendulumGame;

    fn game(&self) -> PendulumGame {
        PendulumGame { angle: 0.0, speed: 0.0, steps: 0, settings: self.clone() }
    }

    fn presets() -> Vec<(&'static str, &'static str)> {
        vec![
            ("default", include_str!("../../presets/pendulum.toml")),
            ("paper", include_str!("../../presets/pendulum-paper.toml")),
        ]
    }
}

/// One agent observes the angle's cosine and sine and the speed, and applies a torque within 2.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PendulumGame {
    /// From upright, counter-clockwise, in radians.
    pub angle: f64,
    /// In radians a second.
    pub speed: f64,
    steps: usize,
    settings: Pendulum,
}

impl Game for PendulumGame {
    fn teams(&self) -> Vec<Team> {
        let observation = ObservationSpace::vector(3).named("pendulum/1");
        vec![Team::new(1, observation, ActionSpace::continuous(1, -MAX_TORQUE, MAX_TORQUE))]
    }

    fn reset(&mut self, rng: &mut Rng) {
        (self.angle, self.speed) = (rng.random_range(-PI..PI), rng.random_range(-1.0..1.0));
        self.steps = 0;
    }

    fn observe(&self, _: usize, observation: &mut Observation) {
        let features = [self.angle.cos(), self.angle.sin(), self.speed];
        observation.own().copy_from_slice(&features.map(|feature| feature as f32));
    }

    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, _: &mut Rng) -> Outcome {
        let torque = f64::from(actions.continuous(0)[0]);
        let lean = (self.angle + PI).rem_euclid(TAU) - PI;
        rewards.add(0, -(lean.powi(2) + 0.1 * self.speed.powi(2) + 0.001 * torque.powi(2)) as f32);

        let acceleration = 1.5 * self.settings.gravity * self.angle.sin() + 3.0 * torque;
        self.speed = (self.speed + acceleration * TIME_STEP).clamp(-MAX_SPEED, MAX_SPEED);
        self.angle += self.speed * TIME_STEP;
        self.steps += 1;
        Outcome::truncated_if(self.steps >= self.settings.max_steps)
    }

    fn scene(&self, _: &Attention) -> Option<Scene> {
        let (y, x) = (self.angle + FRAC_PI_2).sin_cos();
        let mut scene = Scene::new(format!("speed {:+.1}", self.speed));
        scene.disc([0.0, 0.0], 1.1, Colour::Neutral).faded(0.1);
        scene.line([0.0, 0.0], [x, y], Colour::Team(0));
        scene.disc([x, y], 0.08, Colour::Team(0));
        Some(scene)
    }

    fn snapshot(&self) -> Option<Vec<u8>> {
        game::encode(self)
    }

    fn restore(&mut self, snapshot: &[u8]) -> Result<()> {
        game::decode(snapshot).map(|saved| *self = saved)
    }
}

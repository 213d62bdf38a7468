//! Two agents must reach their destinations, and each sees only the other's.

use marl_core::game::{self, ActionSpace, Actions, Attention, Observation, ObservationSpace};
use marl_core::game::{Outcome, Rewards, Score, Team};
use marl_core::scene::{Colour, Scene};
use marl_core::settings::{Section, within};
use marl_core::{Game, Result, Rng, Task};
use rand::RngExt;
use serde::{Deserialize, Serialize};

const STEP_REWARD: f32 = -0.1;
const ARRIVAL_REWARD: f32 = 1.0;

/// The task `navigation`. The paper gives no details, so these are ours.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Navigation {
    /// The cells of each agent's line. Default 10.
    pub length: i32,
    /// The least and the most cells from each agent's start to its destination. Default 1-2 and 4-5.
    pub distances: [[i32; 2]; 2],
    /// The episode is truncated here. Default 100.
    pub max_steps: usize,
}

impl Default for Navigation {
    fn default() -> Self {
        Self { length: 10, distances: [[1, 2], [4, 5]], max_steps: 100 }
    }
}

impl Section for Navigation {
    fn check(&self) -> Result<()> {
        within("game.length", self.length, 2..=1000)?;
        for [least, most] in self.distances {
            within("game.distances", least, 1..self.length)?;
            within("game.distances", most, least..self.length)?;
        }
        within("game.max_steps", self.max_steps, 1..=100_000)
    }
}

impl Task for Navigation {
    const NAME: &'static str = "navigation";
    type Game = NavigationGame;

    fn game(&self) -> NavigationGame {
        NavigationGame { lines: [[0; 2]; 2], steps: 0, settings: self.clone() }
    }

    fn presets() -> Vec<(&'static str, &'static str)> {
        vec![
            ("default", include_str!("../../presets/navigation.toml")),
            (
                "paper",
                concat!(include_str!("../../presets/paper.toml"), "[learner.channel]\nl = 1"),
            ),
        ]
    }
}

/// An agent observes the other's position and destination, as shares of the line. Its actions are left,
/// stay and right.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NavigationGame {
    /// Each agent's position and destination.
    lines: [[i32; 2]; 2],
    steps: usize,
    settings: Navigation,
}

impl NavigationGame {
    fn have_arrived(&self) -> bool {
        self.lines.iter().all(|[position, destination]| position == destination)
    }

    fn shares(&self, agent: usize) -> [f32; 2] {
        self.lines[agent].map(|cell| cell as f32 / (self.settings.length - 1) as f32)
    }
}

impl Game for NavigationGame {
    fn teams(&self) -> Vec<Team> {
        vec![Team::new(
            2,
            ObservationSpace::vector(2).named("navigation/1"),
            ActionSpace::Discrete(3),
        )]
    }

    fn reset(&mut self, rng: &mut Rng) {
        self.lines = self.settings.distances.map(|[least, most]| {
            let distance = rng.random_range(least..=most);
            let low = rng.random_range(0..self.settings.length - distance);
            if rng.random() { [low, low + distance] } else { [low + distance, low] }
        });
        self.steps = 0;
    }

    fn observe(&self, agent: usize, observation: &mut Observation) {
        observation.own().copy_from_slice(&self.shares(1 - agent));
    }

    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, _: &mut Rng) -> Outcome {
        for (agent, [position, _]) in self.lines.iter_mut().enumerate() {
            *position =
                (*position + actions.discrete(agent) as i32 - 1).clamp(0, self.settings.length - 1);
        }
        self.steps += 1;
        (0..2).for_each(|agent| {
            rewards.add(agent, STEP_REWARD + if self.have_arrived() { ARRIVAL_REWARD } else { 0.0 })
        });
        if self.have_arrived() {
            Outcome::Terminated
        } else {
            Outcome::truncated_if(self.steps >= self.settings.max_steps)
        }
    }

    fn situation(&self, agent: usize) -> &'static str {
        let [position, destination] = self.lines[1 - agent];
        ["the other must go left", "the other has arrived", "the other must go right"]
            [((destination - position).signum() + 1) as usize]
    }

    fn scores(&self) -> Vec<Score> {
        vec![
            Score::mean("mean_steps", self.steps as f64),
            Score::rate("success_rate", self.have_arrived()),
        ]
    }

    fn scene(&self, attention: &Attention) -> Option<Scene> {
        let mut scene = Scene::new(
            attention.speakers().iter().map(|agent| format!("{agent} speaks ")).collect::<String>(),
        );
        for (agent, &[position, destination]) in self.lines.iter().enumerate() {
            let place = |cell: i32| [f64::from(cell), -1.5 * agent as f64];
            (0..self.settings.length)
                .for_each(|cell| _ = scene.square(place(cell), 0.94, Colour::Neutral).faded(0.1));
            scene
                .square(place(destination), 0.94, Colour::Series(agent))
                .faded(0.3)
                .named("destinations");
            if attention.speakers().contains(&agent) {
                scene.disc(place(position), 0.47, Colour::Team(3)).faded(0.35).named("speaker");
            }
            scene.disc(place(position), 0.3, Colour::Series(agent)).named("agents");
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

//! A small task that can be told to misbehave.

use marl_core::game::*;
use marl_core::run::Settings;
use marl_core::sac::GatSac;
use marl_core::settings::{Overrides, Section};
use marl_core::{Game, Rng, Task};
use rand::RngExt;
use serde::{Deserialize, Serialize};

/// Two agents each walk toward a mark, for 7 steps.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Walk {
    /// `observation` or `reward`: what becomes NaN now and then.
    pub fault: String,
    pub layout: String,
    pub without_snapshots: bool,
}

impl Section for Walk {}

impl Task for Walk {
    const NAME: &'static str = "walk";
    type Game = Walkers;

    fn game(&self) -> Walkers {
        Walkers { settings: self.clone(), gaps: [0.0; 2], step: 0 }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Walkers {
    settings: Walk,
    gaps: [f32; 2],
    step: u32,
}

impl Walkers {
    fn spoil(&self, part: &str, value: f32) -> f32 {
        if self.settings.fault == part && self.step > 2 && self.gaps[0] > 0.6 {
            f32::NAN
        } else {
            value
        }
    }
}

impl Game for Walkers {
    fn teams(&self) -> Vec<Team> {
        let observation = ObservationSpace::entities(0, 2, 1).named(&self.settings.layout);
        vec![Team::new(2, observation, ActionSpace::continuous(1, -0.2, 0.2))]
    }

    fn reset(&mut self, rng: &mut Rng) {
        (self.gaps, self.step) = ([(); 2].map(|()| rng.random_range(-1.0..1.0)), 0);
    }

    fn observe(&self, agent: usize, observation: &mut Observation) {
        observation.node(agent)[0] = self.spoil("observation", self.gaps[agent]);
    }

    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, rng: &mut Rng) -> Outcome {
        for agent in 0..2 {
            self.gaps[agent] += rng.random_range(-0.1..0.1) - actions.continuous(agent)[0];
            rewards.add_for_node(agent, agent, self.spoil("reward", -self.gaps[agent].abs()));
        }
        self.step += 1;
        if self.step == 7 { Outcome::Truncated } else { Outcome::Running }
    }

    fn snapshot(&self) -> Option<Vec<u8>> {
        encode(self).filter(|_| !self.settings.without_snapshots)
    }

    fn restore(&mut self, snapshot: &[u8]) -> marl_core::Result<()> {
        decode(snapshot).map(|saved| *self = saved)
    }
}

/// Small networks and a replay that wraps, with `changes` as TOML.
pub fn settings(changes: &str) -> Settings<GatSac<Walk>> {
    let small = "run = { steps = 600, evaluate_every = 200, evaluation_episodes = 20 }
        [learner]
        worlds = 3
        batch = 40
        replay = 300
        warmup = 50
        learn_temperature = true
        network = { hidden = [16], head_width = 4 }";
    let [small, changes] = [small, changes].map(|text| Overrides::parse(text, "test").unwrap());
    Settings::default().with(&small.then(changes)).unwrap()
}

//! Adversarial training on a game other than interception.
#![cfg(feature = "learn")]

use marl_core::burn::prelude::Device;
use marl_core::evaluation::evaluate;
use marl_core::game::*;
use marl_core::run::{Run, Settings};
use marl_core::sac::{Adversarial, Flat, SacPolicy, best_response};
use marl_core::settings::{Overrides, Section};
use marl_core::{Game, Rng, Script, Task};
use rand::RngExt;
use serde::{Deserialize, Serialize};

/// Both teams see a number and guess it. Each is paid how much nearer its guess is.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Guessing {
    number: f32,
}

impl Section for Guessing {}

impl Task for Guessing {
    const NAME: &'static str = "guessing";
    type Game = Self;

    fn game(&self) -> Self {
        self.clone()
    }
}

impl Game for Guessing {
    fn teams(&self) -> Vec<Team> {
        vec![Team::new(1, ObservationSpace::vector(1), ActionSpace::continuous(1, -1.0, 1.0)); 2]
    }

    fn reset(&mut self, rng: &mut Rng) {
        self.number = rng.random_range(-0.8..0.8);
    }

    fn observe(&self, _: usize, observation: &mut Observation) {
        observation.own()[0] = self.number;
    }

    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, _: &mut Rng) -> Outcome {
        let [first, second] =
            [0, 1].map(|agent| (actions.continuous(agent)[0] - self.number).abs());
        rewards.add(0, second - first);
        rewards.add(1, first - second);
        Outcome::Terminated
    }
}

fn settings() -> Settings<Adversarial<Guessing, Flat>> {
    let text = "run = { steps = 24000, evaluate_every = 2000 }
        [learner]
        batch = 64
        warmup = 50
        temperature = 0.005
        learning_rate = 0.005
        network.hidden = [32]
        pool = { size = 3, snapshot_every = 200, rival_period = 2 }";
    Settings::default().with(&Overrides::parse(text, "test").unwrap()).unwrap()
}

fn exact(agent: usize) -> impl marl_core::Policy<Guessing> {
    Script::new(move |game: &Guessing, actions| actions.set(agent, &[game.number]))
}

#[test]
fn both_teams_learn_and_checkpoints_average() {
    let (folder, mut checkpoints) = (tempfile::tempdir().unwrap(), Vec::new());
    let mut run = Run::create(settings(), &folder, &Device::flex()).unwrap();
    checkpoints.push(run.policy());
    run.train().unwrap();
    checkpoints.push(run.policy());

    let against_exact =
        evaluate(&Guessing::default(), &[&run.policy(), &exact(1)], 500, 0).unwrap();
    assert!(against_exact.value("mean_return").unwrap() > -0.05);
    // A rival that had learned nothing would be behind by about 0.4.
    let metrics = marl_core::run::RunFolder::open(&folder).unwrap().metrics().unwrap();
    assert!(metrics.last().unwrap().value("score_against_pool").unwrap() < 0.1);

    let action = |policies: &[SacPolicy<Flat>]| {
        SacPolicy::average(policies).unwrap().actions(&[0.5]).unwrap()[0]
    };
    let [early, late] = [0, 1].map(|index| checkpoints[index].clone());
    assert_eq!(action(&[late.clone(), late.clone()]), late.actions(&[0.5]).unwrap()[0]);
    let mixed = action(&[early.clone(), late.clone(), late.clone()]);
    assert!((mixed - action(&[late.clone(), late.clone(), early])).abs() < 1e-5);
    assert!((mixed - action(&[late])).abs() > 0.01);
}

#[test]
fn a_best_response_draws_level_with_a_frozen_exact_player() {
    let (game, sac) = (Guessing::default(), settings().learner.sac);
    let response =
        best_response::<_, Flat>(&game, 1, Box::new(exact(0)), &sac, 12_000, 0, &Device::flex());
    let summary = evaluate(&game, &[&exact(0), &response.unwrap()], 500, 0).unwrap();
    assert!(summary.value("mean_return").unwrap() < 0.05);
}

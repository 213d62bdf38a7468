use marl_kernels::parameters;

use super::*;
use crate::Game;
use crate::game::*;
use crate::sac::side::Side;
use crate::sac::{Flat, GraphAttention, NetworkSettings};
use crate::testing::Ledger;

fn small() -> SacSettings {
    let network = NetworkSettings { hidden: vec![16], ..NetworkSettings::default() };
    SacSettings {
        batch: 32,
        warmup: 1,
        learning_rate: 0.01,
        target_rate: 0.2,
        network,
        ..SacSettings::default()
    }
}

fn train<E: Encoder>(game: impl Game, settings: &SacSettings, rounds: usize) -> SacAgent<E> {
    let opposition: Box<dyn crate::Policy<_>> = Box::new(crate::Random);
    let settings = SacSettings { worlds: 2, ..settings.clone() };
    let mut side = Side::new(game, 0, opposition, &settings, 0, &Device::flex()).unwrap();
    (0..rounds).try_for_each(|_| side.advance().map(drop)).unwrap();
    side.agent
}

fn numbers(module: &impl Module) -> Vec<f32> {
    download(Tensor::cat(parameters(module), 0)).unwrap()
}

/// One state, and an ending after `length` steps. The reward is 1, less `fussiness` times the
/// squared distance of the action from 5.
#[derive(Clone)]
struct OneState {
    step: u32,
    length: u32,
    ending: Outcome,
    fussiness: f32,
}

impl Game for OneState {
    fn teams(&self) -> Vec<Team> {
        vec![Team::new(1, ObservationSpace::vector(1), ActionSpace::continuous(1, 2.0, 6.0))]
    }

    fn reset(&mut self, _: &mut Rng) {
        self.step = 0;
    }

    fn observe(&self, _: usize, observation: &mut Observation) {
        observation.own()[0] = 1.0;
    }

    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, _: &mut Rng) -> Outcome {
        rewards.add(0, 1.0 - self.fussiness * (actions.continuous(0)[0] - 5.0).powi(2));
        self.step += 1;
        if self.step == self.length { self.ending } else { Outcome::Running }
    }
}

#[test]
fn a_time_limit_is_not_a_true_end() {
    for (length, ending, value) in [(5, Outcome::Truncated, 10.0), (1, Outcome::Terminated, 1.0)] {
        for return_steps in [1, 3] {
            let settings = SacSettings { discount: 0.9, temperature: 0.0, return_steps, ..small() };
            let agent = train::<Flat>(
                OneState { step: 0, length, ending, fussiness: 0.0 },
                &settings,
                1500,
            );
            let input = Tensor::from_floats([[1.0, 0.0]], &agent.device);
            for estimate in download(agent.critic.module.twins.forward(input)).unwrap() {
                assert!((estimate / value - 1.0).abs() < 0.03, "{estimate} is not {value}");
            }
        }
    }
}

#[test]
fn a_learned_temperature_brings_entropy_to_its_target_around_the_best_action() {
    let game = OneState { step: 0, length: 1, ending: Outcome::Terminated, fussiness: 1.0 };
    for target_entropy in [-1.0, 0.0] {
        let network = NetworkSettings { hidden: vec![32, 32], ..NetworkSettings::default() };
        let settings = SacSettings { learn_temperature: true, target_entropy, network, ..small() };
        let mut agent = train::<Flat>(game.clone(), &settings, 2000);
        agent.take_metrics().unwrap();
        (0..400).for_each(|_| agent.update());
        let entropy = agent.entropy.value().unwrap().unwrap();
        assert!((entropy - target_entropy).abs() < 0.1, "{entropy} is not {target_entropy}");

        let summary = crate::evaluation::evaluate(&game, &[&agent.policy()], 1, 0).unwrap();
        assert!(summary.value("mean_return").unwrap() > 0.97);
    }
}

#[test]
fn the_target_starts_equal_to_the_critic_and_then_trails_it() {
    let agent = train::<GraphAttention>(Ledger::default(), &small(), 0);
    assert_eq!(numbers(&agent.target), numbers(&agent.critic.module));
    let later = train::<GraphAttention>(Ledger::default(), &small(), 20);
    assert_ne!(numbers(&later.target), numbers(&agent.target));
    assert_ne!(numbers(&later.target), numbers(&later.critic.module));
}

#[test]
fn junk_from_agents_that_have_left_changes_no_weight() {
    let weights = |junk| {
        let agent = train::<GraphAttention>(Ledger { junk, ..Ledger::default() }, &small(), 60);
        numbers(&(agent.critic.module, agent.actor.module))
    };
    assert_eq!(weights(0.0), weights(1e30));
}

#[test]
fn a_batch_in_which_every_agent_has_left_stays_finite() {
    let team = &Ledger::default().teams()[0];
    let mut agent = SacAgent::<GraphAttention>::new(team, &small(), 0, &Device::flex()).unwrap();
    let (observation, next_observation) = (&[0.0; 5], &[f32::NAN; 5]);
    agent.remember(Transition {
        observation,
        action: &[0.0],
        reward: 1.0,
        discount: 0.0,
        next_observation,
    });
    (0..10).for_each(|_| agent.update());
    assert!(agent.check().is_ok() && agent.state().is_ok());
    assert_eq!(agent.counters.updates, 10);
}

//! The game and policy contracts, on games small enough to work out by hand.

use marl_core::evaluation::evaluate;
use marl_core::game::*;
use marl_core::{Game, Random, Rng, Script};
use rand::RngExt;

/// Three agents against one, for four steps. Each is paid the number that it names, out of 0 to 3,
/// but 0 is never allowed.
#[derive(Clone, Default)]
struct Naming {
    step: u32,
    draw: f64,
}

impl Game for Naming {
    fn teams(&self) -> Vec<Team> {
        [3, 1]
            .map(|size| Team::new(size, ObservationSpace::vector(1), ActionSpace::Discrete(4)))
            .into()
    }

    fn reset(&mut self, _: &mut Rng) {
        self.step = 0;
    }

    fn observe(&self, _: usize, _: &mut Observation) {}

    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, rng: &mut Rng) -> Outcome {
        (0..4).for_each(|agent| rewards.add(agent, actions.discrete(agent) as f32));
        (self.step, self.draw) = (self.step + 1, rng.random());
        if self.step == 4 { Outcome::Terminated } else { Outcome::Running }
    }

    fn allows(&self, _: usize, action: usize) -> bool {
        action != 0
    }

    fn scores(&self) -> Vec<Score> {
        vec![Score::mean("mean_draw", self.draw)]
    }
}

fn always(number: usize) -> impl marl_core::Policy<Naming> {
    Script::new(move |_: &Naming, actions| {
        (0..3).for_each(|agent| actions.set_discrete(agent, number))
    })
}

#[test]
fn returns_are_named_for_an_agent_or_for_the_team() {
    let summary = evaluate(&Naming::default(), &[&always(2), &Random], 50, 0).unwrap();
    assert_eq!(summary.value("mean_return"), Some(8.0));
    assert_eq!(summary.value("mean_team_return"), Some(24.0));
    assert_eq!(summary.value("mean_steps"), Some(4.0));
}

#[test]
fn random_play_is_uniform_over_what_is_allowed() {
    let summary = evaluate(&Naming::default(), &[&Random, &Random], 4000, 0).unwrap();
    assert!((summary.value("mean_return").unwrap() - 8.0).abs() < 0.05);
}

#[test]
fn policies_meet_the_same_chances_under_one_seed_only() {
    let draws = |policy: &dyn marl_core::Policy<_>, seed| {
        evaluate(&Naming::default(), &[policy, &Random], 40, seed).unwrap().get("mean_draw")
    };
    assert_eq!(draws(&Random, 3), draws(&always(1), 3));
    assert_ne!(draws(&Random, 3), draws(&Random, 4));
}

#[test]
fn a_script_has_its_own_memory_in_each_episode() {
    let mut calls = 0;
    let counting = Script::new(move |_: &Naming, actions| {
        calls += 1;
        (0..3).for_each(|agent| actions.set_discrete(agent, calls.min(3)));
    });
    let summary = evaluate(&Naming::default(), &[&counting, &Random], 50, 0).unwrap();
    assert_eq!(summary.value("mean_return"), Some(1.0 + 2.0 + 3.0 + 3.0));
}

#[test]
fn illegal_actions_and_missing_policies_are_named() {
    let error = |policies: &[&dyn marl_core::Policy<_>]| {
        evaluate(&Naming::default(), policies, 1, 0).unwrap_err().to_string()
    };
    assert_eq!(
        error(&[&always(0), &Random]),
        "agent 0 chose [0.0], which the game does not allow now"
    );
    assert_eq!(
        error(&[&always(4), &Random]),
        "agent 0 chose [4.0], but must choose one of 4 actions"
    );
    assert_eq!(error(&[&Random]), "2 teams need as many policies, not 1");
}

#[test]
fn a_long_evaluation_plays_every_episode_once() {
    let episodes = 40_001;
    let draws = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let seen = draws.clone();
    let watching = Script::new(move |game: &Naming, actions| {
        (0..3).for_each(|agent| actions.set_discrete(agent, 1));
        seen.lock().unwrap().extend((game.step == 1).then_some(game.draw.to_bits()));
    });
    let summary = evaluate(&Naming::default(), &[&watching, &Random], episodes, 0).unwrap();
    let draws = draws.lock().unwrap();
    let distinct = std::collections::HashSet::<_>::from_iter(draws.iter());
    assert_eq!([summary.episodes, draws.len(), distinct.len()], [episodes; 3]);
}

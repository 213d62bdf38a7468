//! Episodes that `tests/record.py` took from Gymnasium 1.4 and mpe2 1.2.

use serde::Deserialize;

use super::*;
use crate::game::{Actions, Observation, Outcome, Rewards, Roster, check};
use crate::random::{Purpose, Seed};
use crate::{Game, Task};

type Rows = Vec<Vec<f32>>;

#[derive(Deserialize)]
struct Episode {
    start: Vec<f64>,
    #[serde(default)]
    terminates: bool,
    /// The actions, the rewards and the next observations.
    steps: Vec<(Rows, Vec<f32>, Rows)>,
}

fn recorded(name: &str) -> Vec<Episode> {
    let all: serde_json::Value =
        serde_json::from_str(include_str!("../../tests/recorded.json")).unwrap();
    serde_json::from_value(all[name].clone()).unwrap()
}

/// `columns` are the places in our observation of the numbers in theirs.
fn assert_follows(mut game: impl Game, episode: &Episode, columns: &[usize]) {
    let roster = Roster::new(game.teams()).unwrap();
    let (space, rng) = (&roster.teams[0].observation, &mut Seed::new(0, Purpose::Evaluation).rng());
    for (step, (chosen, paid, seen)) in episode.steps.iter().enumerate() {
        let (mut actions, mut rewards) = (Actions::new(&roster), Rewards::default());
        chosen.iter().enumerate().for_each(|(agent, action)| actions.set(agent, action));
        let outcome = game.step(&actions, &mut rewards, rng);
        let ending = if episode.terminates { Outcome::Terminated } else { Outcome::Truncated };
        assert_eq!(
            outcome,
            if step + 1 == episode.steps.len() { ending } else { Outcome::Running }
        );
        for agent in 0..paid.len() {
            let mut row = vec![0.0; space.width()];
            game.observe(agent, &mut Observation::new(space, &mut row));
            let ours = columns.iter().map(|&column| row[column]).chain([rewards.total(agent)]);
            for (ours, theirs) in ours.zip(seen[agent].iter().chain([&paid[agent]])) {
                assert!((ours - theirs).abs() < 1e-4, "step {step}: {ours} is not {theirs}");
            }
        }
    }
}

#[test]
fn pendulum_follows_gymnasium() {
    check(&Pendulum::default().game()).unwrap();
    for episode in recorded("pendulum") {
        let mut game = Pendulum::default().game();
        (game.angle, game.speed) = (episode.start[0], episode.start[1]);
        assert_follows(game, &episode, &[0, 1, 2]);
    }
}

#[test]
fn cartpole_follows_gymnasium() {
    check(&CartPole::default().game()).unwrap();
    for episode in recorded("cartpole") {
        let mut game = CartPole::default().game();
        game.state.copy_from_slice(&episode.start);
        assert_follows(game, &episode, &[0, 1, 2, 3]);
    }
}

#[test]
fn spread_follows_mpe2() {
    check(&Spread::default().game()).unwrap();
    for episode in recorded("spread") {
        let mut game = Spread::default().game();
        let places = game.positions.iter_mut().chain(&mut game.landmarks);
        places.zip(episode.start.as_chunks().0).for_each(|(place, &start)| *place = start.into());
        game.measure();
        assert_follows(game, &episode, &[0, 1, 2, 3, 4, 5, 9, 10, 14, 15, 19, 20, 24, 25]);
    }
}

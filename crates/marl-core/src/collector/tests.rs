use super::*;
use crate::random::Purpose;
use crate::replay::Replay;
use crate::testing::Ledger;

const DISCOUNT: f32 = 0.5;
const ATTENTION: f32 = 0.25;
const CAPACITY: usize = 37;

/// Acts on the tags in each observation, and keeps transitions in a plain list and in a replay.
struct Recorder {
    list: Vec<Vec<f32>>,
    replay: Replay,
}

fn tagged_action(observation: &[f32]) -> f32 {
    (observation[0] + observation[2]) / 4.0
}

impl Explorer for Recorder {
    fn explore(&mut self, observations: &[f32]) -> Result<Choices> {
        let actions: Vec<_> = observations.chunks(5).map(tagged_action).collect();
        Ok(Choices { attention: Some(vec![ATTENTION; actions.len()]), actions })
    }

    fn remember(&mut self, t: Transition) {
        self.replay.push(t);
        self.list
            .push([t.observation, t.action, &[t.reward, t.discount], t.next_observation].concat());
    }
}

/// Every transition of an episode, worked out from the whole of it.
fn naive_transitions(game: &Ledger, look_ahead: usize) -> Vec<Vec<f32>> {
    let mut rows = Vec::new();
    for agent in 0..3 {
        let observation = |step: u32| [game.episode, step as f32, agent as f32, 1.0, 1.0];
        let leaves = agent == 2 && game.length >= 3;
        let end = if leaves { 3 } else { game.length };
        let acts: Vec<_> = (0..end).filter(|step| agent != 1 || step % 2 == 0).collect();
        for (index, &start) in acts.iter().enumerate() {
            let stop = acts.get(index + look_ahead).copied().unwrap_or(end);
            let paid = |step: u32| (step + 10 * agent) as f32 + ATTENTION * 100.0;
            let weight = |step: u32| DISCOUNT.powi((step - start) as i32);
            let reward = (start..stop).map(|step| weight(step) * paid(step)).sum();
            let is_over = stop == end && (leaves || game.terminates);
            let (discount, next) =
                if is_over { (0.0, [0.0; 5]) } else { (weight(stop), observation(stop)) };
            let seen = observation(start);
            rows.push([&seen[..], &[tagged_action(&seen), reward, discount], &next].concat());
        }
    }
    rows
}

fn sorted(mut rows: Vec<Vec<f32>>) -> Vec<Vec<f32>> {
    rows.sort_by(|a, b| a.partial_cmp(b).unwrap());
    rows
}

fn start(look_ahead: usize) -> (Collector<Ledger, Box<dyn Policy<Ledger>>>, Recorder) {
    let returns = Returns { discount: DISCOUNT, steps: look_ahead };
    let game = Ledger { junk: 1e9, ..Ledger::default() };
    let collector = Collector::new(
        game,
        0,
        Box::new(crate::Random) as _,
        3,
        returns,
        Seed::new(0, Purpose::Training),
    )
    .unwrap();
    (collector, Recorder { list: Vec::new(), replay: Replay::new(5, 1, CAPACITY).unwrap() })
}

/// Covers last observations under auto-reset, truncation against termination, the dying step,
/// junk from agents that have left, waiting, and rows of different worlds and agents.
#[test]
fn transitions_equal_those_worked_out_from_whole_episodes() {
    for look_ahead in [1, 3, 20] {
        let (mut collector, mut recorder) = start(look_ahead);
        let mut finished = Vec::new();
        for _ in 0..200 {
            let games = collector.worlds.iter().map(|world| world.game.clone());
            finished.extend(games.filter(|game| game.step + 1 == game.length));
            collector.round(&mut recorder).unwrap();
        }
        recorder.list.retain(|row| finished.iter().any(|game| game.episode == row[0]));
        let expected = finished.iter().flat_map(|game| naive_transitions(game, look_ahead));
        assert!(finished.len() > 100);
        assert_eq!(sorted(recorder.list), sorted(expected.collect()));
    }
}

#[test]
fn the_replay_holds_the_latest_of_a_plain_list_through_many_wraps() {
    let (mut collector, mut recorder) = start(3);
    for _ in 0..100 {
        collector.round(&mut recorder).unwrap();
        let Recorder { list, replay } = &recorder;
        let kept = (0..replay.len()).map(|index| replay.row(index).to_vec());
        let latest = list[list.len().saturating_sub(CAPACITY)..].to_vec();
        assert_eq!(sorted(kept.collect()), sorted(latest));
    }
    assert!(recorder.list.len() > 10 * CAPACITY);
}

#[test]
fn each_agent_of_each_world_gets_its_own_action_within_its_range() {
    let (mut collector, mut recorder) = start(1);
    collector.act(&mut recorder).unwrap();
    for world in &collector.worlds {
        for agent in 0..3 {
            let chosen = (world.game.episode + agent as f32) / 4.0;
            assert_eq!(world.actions.continuous(agent), [4.0 + 2.0 * chosen]);
        }
    }
}

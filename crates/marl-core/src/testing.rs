//! A game whose every value says where it came from.

use rand::RngExt;

use crate::game::*;
use crate::{Game, Rng};

/// Agent `a` observes `(episode, step, a)` and one node. Step `t` pays it `t + 10 a`, and 100 on
/// account of the node. Agent 1 waits in odd steps, and agent 2 leaves in its third.
#[derive(Clone, Debug, Default)]
pub struct Ledger {
    pub episode: f32,
    pub step: u32,
    pub length: u32,
    pub terminates: bool,
    /// What agents that have left observe and are paid.
    pub junk: f32,
}

impl Game for Ledger {
    fn teams(&self) -> Vec<Team> {
        vec![Team::new(
            3,
            ObservationSpace::entities(3, 1, 1),
            ActionSpace::continuous(1, 2.0, 6.0),
        )]
    }

    fn reset(&mut self, rng: &mut Rng) {
        let (episode, length) = (rng.random(), rng.random_range(1..9));
        *self = Self { episode, step: 0, length, terminates: rng.random(), junk: self.junk };
    }

    fn observe(&self, agent: usize, observation: &mut Observation) {
        observation.own().copy_from_slice(&[self.episode, self.step as f32, agent as f32]);
        observation.node(0)[0] = if self.status(agent) == Status::Left { self.junk } else { 1.0 };
    }

    fn step(&mut self, _: &Actions, rewards: &mut Rewards, _: &mut Rng) -> Outcome {
        for agent in 0..3 {
            let is_gone = self.status(agent) == Status::Left;
            rewards.add(
                agent,
                if is_gone { self.junk } else { (self.step + 10 * agent as u32) as f32 },
            );
            rewards.add_for_node(agent, 0, 100.0);
        }
        self.step += 1;
        match (self.step == self.length, self.terminates) {
            (false, _) => Outcome::Running,
            (true, true) => Outcome::Terminated,
            (true, false) => Outcome::Truncated,
        }
    }

    fn status(&self, agent: usize) -> Status {
        match agent {
            1 if self.step % 2 == 1 => Status::Waiting,
            2 if self.step >= 3 => Status::Left,
            _ => Status::Acting,
        }
    }
}

//! The checker, on a game that can be broken in many ways.

use std::sync::atomic::{AtomicU32, Ordering};

use marl_core::game::*;
use marl_core::{Game, Result, Rng};

/// Counts to five. Agent 1 leaves after the second step.
#[derive(Clone)]
struct Counting {
    fault: &'static str,
    step: u32,
    total: u32,
}

impl Game for Counting {
    fn teams(&self) -> Vec<Team> {
        let agents = if self.fault == "growing" && self.step == 3 { 3 } else { 2 };
        let actions = ActionSpace::Discrete(if self.fault == "no actions" { 0 } else { 2 });
        vec![Team::new(agents, ObservationSpace::entities(1, 2, 1), actions)]
    }

    fn reset(&mut self, _: &mut Rng) {
        self.step = 0;
        if self.fault != "stale" {
            self.total = 0;
        }
    }

    fn observe(&self, _: usize, observation: &mut Observation) {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        observation.node(0)[0] = match self.fault {
            "global" => CALLS.fetch_add(1, Ordering::Relaxed) as f32,
            "last look" if self.step == 5 => f32::INFINITY,
            _ => self.total as f32,
        };
        observation.own()[usize::from(self.fault == "overrun")] = 1.0;
    }

    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, _: &mut Rng) -> Outcome {
        rewards.add_for_node(0, usize::from(self.fault == "unseen"), 1.0);
        rewards.add(usize::from(self.fault == "late pay"), 1.0);
        self.total += 1 + actions.discrete(0) as u32;
        self.step += 1;
        Outcome::truncated_if(self.step == 5 && self.fault != "endless")
    }

    fn status(&self, agent: usize) -> Status {
        let is_back = self.fault == "comeback" && self.step > 3;
        let is_gone = (agent == 1 && self.step >= 2 && !is_back) || self.fault == "empty";
        if is_gone { Status::Left } else { Status::Acting }
    }

    fn allows(&self, _: usize, _: usize) -> bool {
        self.fault != "stuck"
    }

    fn scores(&self) -> Vec<Score> {
        vec![Score::mean("mean_total", if self.fault == "score" { f64::NAN } else { 1.0 })]
    }

    fn snapshot(&self) -> Option<Vec<u8>> {
        encode(&(self.step, self.total))
    }

    fn restore(&mut self, snapshot: &[u8]) -> Result<()> {
        let (step, total) = decode(snapshot)?;
        (self.step, self.total) =
            (step, if self.fault == "forgetful" { self.total } else { total });
        Ok(())
    }
}

#[test]
fn a_sound_game_passes_and_each_fault_is_named() {
    let check = |fault| check(&Counting { fault, step: 0, total: 0 });
    check("").unwrap();
    for (fault, expected) in [
        ("no actions", "team 0 chooses one of 0 actions"),
        ("growing", "step 3 changes `teams`"),
        ("empty", "starts with every agent gone"),
        ("stale", "`reset` must clear everything"),
        ("global", "the observations of step 1 differ with the same seed"),
        ("last look", "after step 5, number 1 of agent 0's observation is inf"),
        ("overrun", "`observe` panicked: index out of bounds"),
        ("unseen", "pays agent 0 for node 1, which it did not observe"),
        ("late pay", "step 3 pays agent 1, who had left"),
        ("endless", "has still not ended"),
        ("comeback", "step 4 brings back agent 1"),
        ("stuck", "must act, but may do nothing"),
        ("score", "its score `mean_total` is NaN"),
        ("forgetful", "after `restore`"),
    ] {
        let message = check(fault).unwrap_err().to_string();
        assert!(message.contains(expected), "{fault}: {message}");
    }
}

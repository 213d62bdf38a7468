//! The latest transitions, kept to learn from again.

use serde::{Deserialize, Serialize};

use crate::settings::refusal;
use crate::{Error, Result};

const LARGEST_BYTES: usize = 16_000_000_000;

/// What one agent saw and did, and what came of it over the next few steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transition<'a> {
    /// What it saw.
    pub observation: &'a [f32],
    /// What it did, with continuous ranges scaled to [-1, 1].
    pub action: &'a [f32],
    /// The discounted sum of the rewards until `next_observation`.
    pub reward: f32,
    /// The weight of what follows `next_observation`: 0 if the agent's episode truly ended.
    pub discount: f32,
    /// What it saw then. With a discount of 0, it is ignored.
    pub next_observation: &'a [f32],
}

/// A ring of transitions. Each is whole in one row, so none can read a neighbour's slot:
/// observation, action, reward, discount, next observation.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Replay {
    #[serde(with = "marl_files::floats")]
    rows: Vec<f32>,
    observation: usize,
    action: usize,
    capacity: usize,
    oldest: usize,
}

impl Replay {
    pub fn new(observation: usize, action: usize, capacity: usize) -> Result<Self> {
        let mut replay = Self { rows: Vec::new(), observation, action, capacity, oldest: 0 };
        let most = LARGEST_BYTES / (replay.width() * size_of::<f32>());
        if capacity > most {
            let allowed = format!("at most {most} for this game, which is 16 GB");
            return Err(refusal("learner.replay", capacity, &allowed));
        }
        replay.reserve()?;
        Ok(replay)
    }

    /// Claims all the memory at once; the system provides it as the ring fills.
    fn reserve(&mut self) -> Result<()> {
        let missing = self.capacity * self.width() - self.rows.len();
        self.rows.try_reserve_exact(missing).map_err(|_| {
            Error::Setting(format!(
                "there is no memory for a `learner.replay` of {}",
                self.capacity
            ))
        })
    }

    pub fn restore(&mut self, saved: Self) -> Result<()> {
        let shape = |replay: &Self| (replay.observation, replay.action, replay.capacity);
        if shape(&saved) != shape(self) {
            return Err(Error::Policy(
                "the saved replay is for other spaces than the game's".into(),
            ));
        }
        *self = saved;
        self.reserve()
    }

    /// The widths of a row's five parts.
    pub fn columns(&self) -> [usize; 5] {
        [self.observation, self.action, 1, 1, self.observation]
    }

    pub fn width(&self) -> usize {
        self.columns().iter().sum()
    }

    pub fn len(&self) -> usize {
        self.rows.len() / self.width()
    }

    pub fn row(&self, index: usize) -> &[f32] {
        &self.rows[index * self.width()..][..self.width()]
    }

    pub fn push(&mut self, transition: Transition) {
        let Transition { observation, action, reward, discount, next_observation } = transition;
        let (width, mut index) = (self.width(), self.len());
        if index < self.capacity {
            self.rows.resize(self.rows.len() + width, 0.0);
        } else {
            (index, self.oldest) = (self.oldest, (self.oldest + 1) % self.capacity);
        }
        let (seen, rest) = self.rows[index * width..][..width].split_at_mut(self.observation);
        let (done, rest) = rest.split_at_mut(self.action);
        let (returns, next) = rest.split_at_mut(2);
        seen.copy_from_slice(observation);
        done.copy_from_slice(action);
        returns.copy_from_slice(&[reward, discount]);
        if discount == 0.0 {
            next.fill(0.0);
        } else {
            next.copy_from_slice(next_observation);
        }
    }
}

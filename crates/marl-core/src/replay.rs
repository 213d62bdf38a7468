//! The latest transitions, kept to learn from again.

use burn::prelude::*;
use serde::{Deserialize, Serialize};

use crate::settings::refusal;
use crate::weights::upload;
use crate::{Error, Result};

const LARGEST_BYTES: usize = 16_000_000_000;

/// What one agent saw and did, and what came of it over the next few steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transition<'a> {
    /// What it saw; then for discrete actions, a 1 or a 0 for each by whether it was allowed.
    pub observation: &'a [f32],
    /// What it did, with continuous ranges scaled to [-1, 1]. A discrete action is its number.
    pub action: &'a [f32],
    /// The discounted sum of the rewards until `next_observation`.
    pub reward: f32,
    /// The weight of what follows `next_observation`: 0 if the agent's episode truly ended.
    pub discount: f32,
    /// What it saw then. With a discount of 0, it is ignored.
    pub next_observation: &'a [f32],
}

/// Transitions on a device, each tensor `[rows, _]`.
pub(crate) struct Transitions {
    pub observations: Tensor<2>,
    pub actions: Tensor<2>,
    pub rewards: Tensor<2>,
    pub discounts: Tensor<2>,
    pub next_observations: Tensor<2>,
}

/// On the CPU, each thread takes parts of a batch through the whole update, which keeps their
/// activations in its cache. The parts depend on the batch alone, so the threads change no sum.
pub(crate) fn rows_per_part(batch: usize, device: &Device) -> usize {
    batch.div_ceil(if *device == Device::flex() {
        (batch / 256).clamp(2, 16).next_power_of_two()
    } else {
        1
    })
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

    /// Sends the picked transitions to the device as one tensor, with any `extra` numbers for each.
    pub fn gather(
        &self,
        picks: &[usize],
        extra: &[f32],
        device: &Device,
    ) -> (Transitions, Option<Tensor<2>>) {
        let extra_width = extra.len() / picks.len();
        let mut values = Vec::with_capacity(picks.len() * self.width() + extra.len());
        for (index, &pick) in picks.iter().enumerate() {
            values.extend_from_slice(self.row(pick));
            values.extend_from_slice(&extra[index * extra_width..][..extra_width]);
        }
        let (rows, mut end) = (upload(values, self.width() + extra_width, device), 0);
        let mut take = |width: usize| {
            end += width;
            rows.clone().narrow(1, end - width, width)
        };
        let [observations, actions, rewards, discounts, next_observations] =
            self.columns().map(&mut take);
        (
            Transitions { observations, actions, rewards, discounts, next_observations },
            (extra_width > 0).then(|| take(extra_width)),
        )
    }

    pub fn clear(&mut self) {
        self.rows.clear();
        self.oldest = 0;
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

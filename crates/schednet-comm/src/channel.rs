//! The shared channel, and who gets to speak on it.

use marl_core::settings::{Section, within};
use marl_core::{Error, Result, Rng};
use rand::RngExt;
use serde::{Deserialize, Serialize};

/// How speakers are picked from the agents' weights, each between 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scheduler {
    /// The k largest weights. Ties go to the lowest number.
    Top,
    /// k drawn without replacement, in proportion to `exp(weight)`.
    Softmax,
    /// The next k in turn, whatever their weights.
    RoundRobin,
    /// Everyone, whatever k is.
    Full,
    /// Nobody.
    Silent,
    /// Without an arbiter: each sends in slot `floor((1 - weight) * slots)`, those in one slot collide
    /// and are lost, and the round ends after k successes. With many slots, this is [`Top`](Self::Top).
    CsmaSlotted,
    /// Without an arbiter: each waits for an exponential time of rate `exp(weight)`, and the first k
    /// speak. This is exactly [`Softmax`](Self::Softmax).
    CsmaExponential,
}

/// The `learner.channel` table.
///
/// ```
/// use rand::SeedableRng;
/// use schednet_comm::Channel;
///
/// let (channel, mut rng) = (Channel { k: 2, ..Channel::default() }, marl_core::Rng::seed_from_u64(0));
/// assert_eq!(channel.speakers(&[Some(0.6), Some(0.1), None, Some(0.9)], 0, &mut rng), [0, 3]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Channel {
    /// Default [`Scheduler::Top`].
    pub scheduler: Scheduler,
    /// Speakers in a step. Default 1.
    pub k: usize,
    /// Numbers in a message. Default 2.
    pub l: usize,
    /// For [`Scheduler::CsmaSlotted`]. Default 1024.
    pub slots: u32,
}

impl Default for Channel {
    fn default() -> Self {
        Self { scheduler: Scheduler::Top, k: 1, l: 2, slots: 1024 }
    }
}

impl Section for Channel {
    fn check(&self) -> Result<()> {
        within("learner.channel.k", self.k, 1..)?;
        within("learner.channel.l", self.l, 1..=1024)?;
        within("learner.channel.slots", self.slots, 1..)
    }
}

impl Channel {
    /// Fails if it has room for more speakers than a team has agents.
    pub fn check_for(&self, agents: usize) -> Result<()> {
        self.check()?;
        let crowded = || {
            Error::Setting(format!(
                "`learner.channel.k` is {}, but the team has only {agents} agents",
                self.k
            ))
        };
        (self.k <= agents).then_some(()).ok_or_else(crowded)
    }

    /// How many messages a broadcast has room for.
    pub fn places(&self, agents: usize) -> usize {
        match self.scheduler {
            Scheduler::Full => agents,
            Scheduler::Silent => 0,
            _ => self.k,
        }
    }

    /// Whether the weights decide anything.
    pub fn is_weighted(&self) -> bool {
        !matches!(self.scheduler, Scheduler::RoundRobin | Scheduler::Full | Scheduler::Silent)
    }

    /// The speakers in this step of an episode, in order. An agent without a weight is not there.
    pub fn speakers(&self, weights: &[Option<f32>], step: usize, rng: &mut Rng) -> Vec<usize> {
        let present = weights
            .iter()
            .enumerate()
            .filter_map(|(agent, weight)| Some((agent, f64::from((*weight)?))));
        let mut present: Vec<_> = present.collect();
        let mut speakers: Vec<_> = match self.scheduler {
            Scheduler::Silent => Vec::new(),
            Scheduler::Full => present.iter().map(|own| own.0).collect(),
            Scheduler::Top => self.first(present, |weight| -weight),
            Scheduler::CsmaExponential => {
                self.first(present, |weight| -(1.0 - rng.random::<f64>()).ln() / weight.exp())
            }
            Scheduler::RoundRobin => {
                let turns = (0..self.k.min(present.len()))
                    .map(|place| (step * self.k + place) % present.len());
                turns.map(|turn| present[turn].0).collect()
            }
            Scheduler::Softmax => {
                let draw = |_| {
                    let mut left =
                        rng.random::<f64>() * present.iter().map(|own| own.1.exp()).sum::<f64>();
                    let drawn = present.iter().position(|own| {
                        left -= own.1.exp();
                        left < 0.0
                    });
                    Some(present.remove(drawn.or(present.len().checked_sub(1))?).0)
                };
                (0..self.k).map_while(draw).collect()
            }
            Scheduler::CsmaSlotted => {
                let slot = |own: &(usize, f64)| {
                    (((1.0 - own.1) * f64::from(self.slots)) as u32)
                        .min(self.slots.saturating_sub(1))
                };
                present.sort_by_key(slot);
                let alone = present
                    .chunk_by(|a, b| slot(a) == slot(b))
                    .filter(|senders| senders.len() == 1);
                alone.take(self.k).map(|senders| senders[0].0).collect()
            }
        };
        speakers.sort_unstable();
        speakers
    }

    /// The k with the least `delay`.
    fn first(
        &self,
        mut present: Vec<(usize, f64)>,
        mut delay: impl FnMut(f64) -> f64,
    ) -> Vec<usize> {
        present.iter_mut().for_each(|own| own.1 = delay(own.1));
        present.sort_by(|a, b| a.1.total_cmp(&b.1));
        present.iter().take(self.k).map(|own| own.0).collect()
    }
}

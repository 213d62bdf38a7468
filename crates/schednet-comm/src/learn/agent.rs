//! One trained agent, with nothing of the others.

use burn::prelude::*;
use marl_core::run::StoredPolicy;
use marl_core::weights::{Weights, download, upload};
use marl_core::{Error, Result, Rng};
use marl_files::Format;
use rand::SeedableRng;
use serde::{Deserialize, Serialize};

use super::networks::{Blueprint, Voice, logistic};
use crate::Channel;

const FORMAT: Format = Format { name: "agent", version: 1 };

/// One agent of a [`Crew`](super::Crew), to run on its own observation and the broadcast. It saves as
/// one file; see [`StoredPolicy`].
///
/// In each step it makes a [`bid`](Self::bid), and then it [`act`](Self::act)s on what it hears.
///
/// ```
/// use marl_core::{DeviceKind, Rng};
/// use rand::SeedableRng;
///
/// let mut agent = schednet_comm::learn::pretrained(&DeviceKind::Cpu.open()?)?.agents().remove(0);
/// let observation = [0.5, 0.5, 1.0, 1.0, 0.0, 0.25];
/// let bid = agent.bid(&observation)?;
/// // Here it wins the channel, and hears its own message.
/// let action = agent.act(&observation, &bid.message, true, None, &mut Rng::seed_from_u64(0))?;
/// assert!(action < 5 && (0.0..=1.0).contains(&bid.weight));
/// # Ok::<(), marl_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Agent {
    number: usize,
    blueprint: Blueprint,
    voice: Voice,
    device: Device,
    history: f32,
}

/// What an [`Agent`] offers the channel.
#[derive(Clone, Debug, PartialEq)]
pub struct Bid {
    /// How much it wants to speak, from 0 to 1.
    pub weight: f32,
    /// What it would say.
    pub message: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
struct AgentFile {
    number: usize,
    blueprint: Blueprint,
    voice: Weights,
}

impl Agent {
    pub(super) fn new(number: usize, blueprint: Blueprint, voice: Voice, device: Device) -> Self {
        Self { number, blueprint, voice, device, history: 0.0 }
    }

    /// Its number in its team, which settles ties and its message's place in a broadcast.
    pub fn number(&self) -> usize {
        self.number
    }

    /// The channel that it was trained on.
    pub fn channel(&self) -> Channel {
        self.blueprint.channel
    }

    /// The numbers in a broadcast: the speakers' messages in the order of their agents, then zeros for any
    /// that are missing. Under DIAL, each agent has its own place, where its latest message stays.
    pub fn broadcast_width(&self) -> usize {
        self.blueprint.places() * self.blueprint.channel.l
    }

    /// Forgets how often it has spoken.
    pub fn begin_episode(&mut self) {
        self.history = 0.0;
    }

    /// Its weight and its message.
    pub fn bid(&self, observation: &[f32]) -> Result<Bid> {
        let input = self.input(observation)?;
        let weight = logistic(download(self.voice.generator.forward(input.clone()))?[0]);
        Ok(Bid { weight, message: download(self.voice.encoder.forward(input))? })
    }

    /// Its action: any, or one that is `allowed`. `has_spoken` says whether its own message went out.
    pub fn act(
        &mut self,
        observation: &[f32],
        broadcast: &[f32],
        has_spoken: bool,
        allowed: Option<&[bool]>,
        rng: &mut Rng,
    ) -> Result<usize> {
        let (input, actions) = (self.input(observation)?, self.blueprint.actions);
        check("a broadcast", broadcast, self.broadcast_width())?;
        let mask: Vec<f32> = allowed.map_or(vec![1.0; actions], |allowed| {
            allowed.iter().map(|&is_so| u8::from(is_so).into()).collect()
        });
        if mask.len() != actions || !mask.contains(&1.0) {
            return Err(Error::Policy(format!(
                "`allowed` must cover all {actions} actions, and allow one"
            )));
        }
        let broadcast = (!broadcast.is_empty())
            .then(|| upload(broadcast.to_vec(), broadcast.len(), &self.device));
        let turn = self
            .blueprint
            .tells_turn()
            .then(|| upload(vec![u8::from(has_spoken).into()], 1, &self.device));
        let outputs = download(self.voice.select(input, broadcast, turn))?;
        marl_core::network::check_outputs(&outputs)?;
        self.history = self.blueprint.history(self.history, has_spoken);
        Ok(self.blueprint.choose(&outputs, &mask, self.blueprint.epsilon.unwrap_or_default(), rng))
    }

    fn input(&self, observation: &[f32]) -> Result<Tensor<2>> {
        check("an observation", observation, self.blueprint.observation.width())?;
        let input = self.blueprint.input(observation, self.history).collect();
        Ok(upload(input, self.blueprint.input_width(), &self.device))
    }
}

fn check(what: &str, values: &[f32], width: usize) -> Result<()> {
    let is_sound = values.len() == width && values.iter().all(|value| value.is_finite());
    is_sound.then_some(()).ok_or_else(|| {
        Error::Policy(format!("{what} has {width} finite numbers, but this is {values:?}"))
    })
}

impl StoredPolicy for Agent {
    fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(FORMAT.to_bytes(&AgentFile {
            number: self.number,
            blueprint: self.blueprint.clone(),
            voice: Weights::of(&self.voice)?,
        }))
    }

    fn from_bytes(bytes: &[u8], device: &Device) -> Result<Self> {
        let (AgentFile { number, blueprint, voice: weights }, device) =
            (FORMAT.from_bytes(bytes)?, device.clone().inner());
        blueprint.check()?;
        let mut voice = Voice::new(&blueprint, &mut Rng::seed_from_u64(0), &device);
        weights.load_into(&mut voice)?;
        Ok(Self::new(number, blueprint, voice, device))
    }
}

//! Each agent's three networks, and the central critic.

use burn::prelude::*;
use burn::tensor::activation::{relu, softmax};
use marl_core::game::{ObservationSpace, Team};
use marl_core::network::{best_allowed, draw_allowed};
use marl_core::settings::within;
use marl_core::weights::check_size;
use marl_core::{Error, Result, Rng};
use marl_kernels::{Mlp, MlpConfig};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::NetworkSettings;
use crate::Channel;

const MOST_AGENTS: usize = 256;
/// How sharply the critic's view of the weights tells the largest from the rest.
const SHARPNESS: f32 = 10.0;

/// All that fixes a team's networks but their weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Blueprint {
    pub agents: usize,
    pub observation: ObservationSpace,
    pub actions: usize,
    pub channel: Channel,
    pub network: NetworkSettings,
    /// Whether an agent observes its speaking history.
    pub has_history: bool,
    /// If the selectors give values and not logits, the chance of a random action.
    pub epsilon: Option<f64>,
    /// Whether every agent keeps its place in the broadcast, where its latest message stays.
    pub keeps_messages: bool,
}

impl Blueprint {
    pub fn check(&self) -> Result<()> {
        within("the number of agents", self.agents, 1..=MOST_AGENTS)?;
        within("the number of actions", self.actions, 1..=10_000)?;
        self.observation.check()?;
        within("epsilon", self.epsilon.unwrap_or_default(), 0.0..=1.0)?;
        self.channel.check_for(self.agents)?;
        self.network.check()?;
        check_size(
            self.agents * self.layers().iter().map(MlpConfig::parameter_count).sum::<usize>(),
        )
    }

    /// Of an agent's weight generator, its encoder and its selector.
    fn layers(&self) -> [MlpConfig; 3] {
        let (Self { network, channel, actions, .. }, input) = (self, self.input_width());
        let heard = self.places() * channel.l + usize::from(self.tells_turn());
        [
            MlpConfig::new(input, &network.speaker, 1),
            MlpConfig::new(input, &network.speaker, channel.l),
            MlpConfig::new(input + heard, &network.selector, *actions),
        ]
    }

    pub fn check_fit(&self, team: &Team) -> Result<()> {
        let Self { agents, observation, actions, .. } = self;
        if (*agents, observation, *actions)
            == (team.agents, &team.observation, team.action.choices())
        {
            return Ok(());
        }
        Err(Error::Policy(format!(
            "the policy is for {agents} agents that read {observation} and choose one of {actions} actions, but the \
             game has {} that read {} and choose {}",
            team.agents, team.observation, team.action
        )))
    }

    /// An agent's observation, and its speaking history.
    pub fn input_width(&self) -> usize {
        self.observation.width() + 1
    }

    /// An agent's observation and its speaking history, as its networks see them: from -2 to 2.
    pub fn input(&self, observation: &[f32], history: f32) -> impl Iterator<Item = f32> {
        let centred = |value: f32, [least, most]: [f32; 2]| {
            (value - least.midpoint(most)) * (4.0 / (most - least))
        };
        let seen = observation.iter().map(move |&value| centred(value, self.network.input_range));
        seen.chain([if self.has_history { centred(history, [0.0, 1.0]) } else { 0.0 }])
    }

    /// Whether a selector is told if its own message went out.
    pub fn tells_turn(&self) -> bool {
        self.network.knows_turn && self.has_history && self.places() > 0
    }

    /// The messages in a broadcast.
    pub fn places(&self) -> usize {
        if self.keeps_messages { self.agents } else { self.channel.places(self.agents) }
    }

    /// The speaking history after a step.
    pub fn history(&self, before: f32, has_spoken: bool) -> f32 {
        if self.has_history { before.midpoint(u8::from(has_spoken).into()) } else { 0.0 }
    }

    /// An action from a selector's `outputs`, or with the chance `epsilon` any that `mask` allows.
    pub fn choose(&self, outputs: &[f32], mask: &[f32], epsilon: f64, rng: &mut Rng) -> usize {
        let is_random = epsilon > 0.0 && rng.random_bool(epsilon);
        match self.epsilon {
            _ if is_random => best_allowed(outputs.iter().map(|_| rng.random()), mask),
            Some(_) => best_allowed(outputs.iter().copied(), mask),
            None => draw_allowed(outputs, mask, rng),
        }
    }
}

/// One agent's networks. No weights are shared between agents.
#[derive(Module, Debug)]
pub(super) struct Voice {
    /// Gives the logit of its weight.
    pub generator: Mlp,
    pub encoder: Mlp,
    selector: Mlp,
}

impl Voice {
    pub fn new(blueprint: &Blueprint, rng: &mut Rng, device: &Device) -> Self {
        let [generator, encoder, selector] =
            blueprint.layers().map(|layers| layers.init(rng, device));
        Self { generator, encoder, selector }
    }

    /// `[rows, actions]`. A silent channel has no broadcast, and `has_spoken` is `[rows, 1]`.
    pub fn select(
        &self,
        input: Tensor<2>,
        broadcast: Option<Tensor<2>>,
        has_spoken: Option<Tensor<2>>,
    ) -> Tensor<2> {
        self.selector.forward(Tensor::cat(
            [input].into_iter().chain(broadcast).chain(has_spoken).collect(),
            1,
        ))
    }
}

/// Shared layers on the global state, under a head for V(s) and one for Q, which adds to V.
#[derive(Module, Debug)]
pub(super) struct Critic {
    shared: Mlp,
    value: Mlp,
    advantage: Mlp,
}

impl Critic {
    /// The second head reads so many `inputs` beside the state, and has so many `outputs`.
    pub fn new(
        state: usize,
        width: usize,
        [inputs, outputs]: [usize; 2],
        rng: &mut Rng,
        device: &Device,
    ) -> Self {
        Self {
            shared: MlpConfig::new(state, &[width], width).init(rng, device),
            value: MlpConfig::new(width, &[], 1).init(rng, device),
            advantage: MlpConfig::new(width + inputs, &[width], outputs).init(rng, device),
        }
    }

    /// The shared features, and V.
    pub fn read(&self, states: Tensor<2>) -> [Tensor<2>; 2] {
        let features = relu(self.shared.forward(states));
        [features.clone(), self.value.forward(features)]
    }

    /// Q less V.
    pub fn advantage(&self, features: Tensor<2>, choice: Tensor<2>) -> Tensor<2> {
        self.advantage.forward(Tensor::cat(vec![features, choice], 1))
    }

    /// Q(s, w) less V. What matters is mostly which weight is largest, so the head also gets their softmax.
    pub fn advantage_of_weights(&self, features: Tensor<2>, weights: Tensor<2>) -> Tensor<2> {
        self.advantage(
            features,
            Tensor::cat(vec![softmax(weights.clone() * SHARPNESS, 1), weights], 1),
        )
    }
}

pub(super) fn logistic(logit: f32) -> f32 {
    (1.0 + (-logit).exp()).recip()
}

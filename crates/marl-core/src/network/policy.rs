//! A trained network, on its own.

use burn::prelude::*;
use marl_kernels::{Mlp, MlpConfig, blend};
use rand::SeedableRng;
use serde::{Deserialize, Serialize};

use super::{Encoded, Encoder, Flat, NetworkSettings, best_allowed};
use crate::collector::{Choices, stretch};
use crate::game::{ActionSpace, ObservationSpace, Team};
use crate::run::{POLICY_FORMAT, StoredPolicy, expect_algorithm};
use crate::settings::{Section, within};
use crate::weights::{Weights, check_size, download, upload};
use crate::{Error, Game, Policy, Result, Rng, Turn};

const MOST_OUTPUTS: usize = 100_000;

/// All that fixes a policy but its weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Blueprint {
    pub observation: ObservationSpace,
    pub action: ActionSpace,
    network: NetworkSettings,
    /// The actor's, of which the first are the actions or their scores. SAC's are two for each action.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    outputs: Option<usize>,
}

impl Blueprint {
    pub fn new(team: &Team, network: &NetworkSettings) -> Self {
        Self {
            observation: team.observation.clone(),
            action: team.action.clone(),
            network: network.clone(),
            outputs: None,
        }
    }

    /// For an actor with an output for each action, and so many more.
    pub fn with_extra_outputs(self, extra: usize) -> Self {
        Self { outputs: Some(self.action.scores() + extra), ..self }
    }

    /// An untrained encoder and actor.
    pub fn build<E: Encoder>(&self, rng: &mut Rng, device: &Device) -> Result<(E, Mlp)> {
        self.network.check()?;
        self.observation.check()?;
        if self.outputs.is_none() && self.action.choices() > 0 {
            return Err(Error::Policy(format!(
                "SAC needs continuous actions, not {}",
                self.action
            )));
        }
        let (scores, outputs) =
            (self.action.scores(), self.outputs.unwrap_or(2 * self.action.width()));
        within("the number of the network's outputs", outputs, scores.max(1)..=MOST_OUTPUTS)?;
        let encoder = E::new(&self.observation, &self.network, rng, device)?;
        let actor = MlpConfig::new(encoder.width(), &self.network.hidden, outputs);
        check_size(actor.parameter_count())?;
        Ok((encoder, actor.init(rng, device)))
    }
}

#[derive(Serialize, Deserialize)]
struct PolicyFile {
    algorithm: String,
    blueprint: Blueprint,
    encoder: Weights,
    actor: Weights,
}

/// A network that plays its mean action, or its best allowed one. It saves as one file; see
/// [`StoredPolicy`].
#[derive(Clone, Debug)]
pub struct NetworkPolicy<E> {
    pub(crate) algorithm: &'static str,
    pub(crate) blueprint: Blueprint,
    pub(crate) encoder: E,
    pub(crate) actor: Mlp,
    pub(crate) device: Device,
}

impl<E: Encoder> NetworkPolicy<E> {
    pub(crate) fn new(
        algorithm: &'static str,
        blueprint: &Blueprint,
        (encoder, actor): (E, Mlp),
        device: &Device,
    ) -> Self {
        Self { algorithm, blueprint: blueprint.clone(), encoder, actor, device: device.clone() }
    }

    /// The layout of the observations that [`actions`](Self::actions) takes.
    pub fn observation_space(&self) -> &ObservationSpace {
        &self.blueprint.observation
    }

    /// The ranges of the actions that it gives.
    pub fn action_space(&self) -> &ActionSpace {
        &self.blueprint.action
    }

    /// The same policy for observations with room for another number of nodes, if its encoder
    /// takes any number.
    pub fn with_nodes(mut self, nodes: usize) -> Result<Self> {
        let observation = ObservationSpace { nodes, ..self.blueprint.observation.clone() };
        let team = Team::new(1, observation, self.blueprint.action.clone());
        self.check_fit(&team)?;
        self.blueprint.observation = team.observation;
        Ok(self)
    }

    /// The policy whose weights are the mean of these ones', such as checkpoints of one run.
    pub fn average(policies: &[Self]) -> Result<Self> {
        let mut mean =
            policies.first().ok_or(Error::Policy("there is no policy to average".into()))?.clone();
        for (count, policy) in (1u32..).zip(policies).skip(1) {
            if policy.blueprint != mean.blueprint || policy.device != mean.device {
                return Err(Error::Policy(
                    "only policies with the same spaces, sizes and device can be averaged".into(),
                ));
            }
            blend(&mut mean.encoder, &policy.encoder, (count as f32).recip());
            blend(&mut mean.actor, &policy.actor, (count as f32).recip());
        }
        Ok(mean)
    }

    /// The actions for one or more observations, row after row: exactly those that it plays in
    /// evaluation. [`Observation::new`](crate::game::Observation::new) helps to fill a row.
    /// A discrete action is its number, and every one counts as allowed.
    pub fn actions(&self, observations: &[f32]) -> Result<Vec<f32>> {
        let (width, given) = (self.blueprint.observation.width(), observations.len());
        if given % width != 0 {
            return Err(Error::Policy(format!(
                "an observation has {width} numbers, but {given} were given"
            )));
        }
        match observations.iter().position(|value| !value.is_finite()) {
            Some(place) => Err(Error::Policy(format!(
                "number {place} of the observations is {}",
                observations[place]
            ))),
            None if given == 0 => Ok(Vec::new()),
            None => {
                let masks = vec![1.0; given / width * self.blueprint.action.choices()];
                Ok(self.decide(observations.to_vec(), width, &masks)?.actions)
            }
        }
    }

    /// `pick` turns the actor's outputs into actions.
    pub(crate) fn choose(
        &self,
        observations: Vec<f32>,
        width: usize,
        pick: impl FnOnce(Tensor<2>) -> Tensor<2>,
    ) -> Result<Choices> {
        let Encoded { features, attention } =
            self.encoder.encode(upload(observations, width, &self.device));
        let actions = download(pick(self.actor.forward(features)))?;
        let attention = attention.map(|weights| download(weights.mean_dim(2))).transpose()?;
        Ok(Choices { actions, attention })
    }

    /// The mean actions, within the action space's ranges; or the best that `masks` allow.
    fn decide(&self, observations: Vec<f32>, width: usize, masks: &[f32]) -> Result<Choices> {
        let space = &self.blueprint.action;
        let mut choices =
            self.choose(observations, width, |head| head.narrow(1, 0, space.scores()))?;
        if let &ActionSpace::Discrete(count) = space {
            let best =
                |(scores, mask): (&[f32], _)| best_allowed(scores.iter().copied(), mask) as f32;
            choices.actions =
                choices.actions.chunks(count).zip(masks.chunks(count)).map(best).collect();
            return Ok(choices);
        }
        for action in choices.actions.chunks_exact_mut(space.width()) {
            action.iter_mut().for_each(|value| *value = value.tanh());
            stretch(space, action);
        }
        Ok(choices)
    }

    fn check_fit(&self, team: &Team) -> Result<()> {
        let Blueprint { observation: own, action, .. } = &self.blueprint;
        let other = &team.observation;
        let nodes_fit = own.nodes == other.nodes || (E::TAKES_ANY_NODE_COUNT && other.nodes > 0);
        if !nodes_fit || (own.own, own.edge, &own.layout) != (other.own, other.edge, &other.layout)
        {
            return Err(Error::Policy(format!(
                "the policy has another observation layout than the game: it reads {own}, but the \
                 game gives {other}"
            )));
        }
        if *action != team.action {
            let wanted = &team.action;
            return Err(Error::Policy(format!("the policy chooses {action}, not {wanted}")));
        }
        Ok(())
    }
}

impl<G: Game, E: Encoder> Policy<G> for NetworkPolicy<E> {
    fn act(&mut self, turn: &mut Turn<G>) -> Result<()> {
        let team = turn.team();
        self.check_fit(team)?;
        let Choices { actions, attention } =
            self.decide(turn.observations()?, team.observation.width(), &turn.masks())?;
        for (seat, action) in turn.seats().iter().zip(actions.chunks_exact(team.action.width())) {
            turn.world(seat.world).1.set(seat.agent, action);
        }
        if let Some(attention) = attention {
            for (&seat, row) in turn.seats().iter().zip(attention.chunks(team.observation.nodes)) {
                turn.set_attention(seat, row);
            }
        }
        Ok(())
    }
}

impl<E: Encoder> StoredPolicy for NetworkPolicy<E> {
    fn to_bytes(&self) -> Result<Vec<u8>> {
        let (encoder, actor) = (Weights::of(&self.encoder)?, Weights::of(&self.actor)?);
        Ok(POLICY_FORMAT.to_bytes(&PolicyFile {
            algorithm: self.algorithm.to_owned(),
            blueprint: self.blueprint.clone(),
            encoder,
            actor,
        }))
    }

    fn from_bytes(bytes: &[u8], device: &Device) -> Result<Self> {
        let mut names = vec![E::ALGORITHM, E::DQN];
        if E::ALGORITHM == Flat::ALGORITHM {
            names.extend([crate::a3c::NAME, crate::ddpg::NAME]);
        }
        names.dedup();
        let algorithm = expect_algorithm(bytes, &names)?;
        let (file, device): (PolicyFile, _) =
            (POLICY_FORMAT.from_bytes(bytes)?, device.clone().inner());
        let (mut encoder, mut actor) =
            file.blueprint.build::<E>(&mut Rng::seed_from_u64(0), &device)?;
        file.encoder.load_into(&mut encoder)?;
        file.actor.load_into(&mut actor)?;
        Ok(Self { algorithm, blueprint: file.blueprint, encoder, actor, device })
    }
}

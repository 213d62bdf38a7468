//! Soft actor-critic (Haarnoja et al., 2018) for a team that shares one network.
//!
//! [`GatSac`] reads an agent's nodes through graph attention, and weights the game's per-node
//! rewards by that attention. [`FlatSac`] reads the observation as one vector. Both are [`Sac`]
//! with an [`Encoder`], and train in a [`Run`](crate::run::Run). [`Adversarial`] trains both teams of
//! a game against each other's past selves. [`SacAgent`] is the learner
//! without the worlds, for a loop of your own.

mod adversarial;
mod agent;
mod loss;
mod pool;
mod settings;
mod side;

use burn::prelude::Device;

pub use crate::network::{Encoded, Encoder, Flat, GraphAttention, NetworkSettings, seeded};
use crate::run::Learner;
use crate::settings::Unused;
use crate::{Game, Policy, Result, Task};
pub use adversarial::{Adversarial, AdversarialSettings, AdversarialState};
pub use agent::SacAgent;
pub use pool::PoolSettings;
pub use settings::SacSettings;
pub use side::SacState;
use side::Side;

/// What SAC trains: an actor that plays its mean action.
pub type SacPolicy<E> = crate::network::NetworkPolicy<E>;

/// SAC for the first team of the task `T`, on the features of the encoder `E`.
pub struct Sac<T: Task, E: Encoder>(Side<T::Game, Box<dyn Policy<T::Game>>, E>);

/// GAT+SAC: the algorithm `gat-sac`.
pub type GatSac<T> = Sac<T, GraphAttention>;

/// SAC on flat observations: the algorithm `sac`.
pub type FlatSac<T> = Sac<T, Flat>;

impl<T: Task, E: Encoder> Learner for Sac<T, E> {
    const NAME: &'static str = E::ALGORITHM;
    type Task = T;
    type Settings = SacSettings;
    type Policy = SacPolicy<E>;
    type State<'a> = SacState<'a>;

    fn new(task: &T, settings: &SacSettings, seed: u64, device: &Device) -> Result<Self> {
        Side::new(task.training_game(), 0, task.rival(), settings, seed, device).map(Self)
    }

    fn unused_settings(_: &T, settings: &SacSettings) -> Unused {
        settings.unused::<E>()
    }

    fn advance(&mut self) -> Result<u64> {
        self.0.advance()
    }

    fn take_metrics(&mut self) -> Result<Vec<(&'static str, f64)>> {
        self.0.agent.take_metrics()
    }

    fn policy(&self) -> SacPolicy<E> {
        self.0.agent.policy()
    }

    fn state(&self) -> Result<SacState<'_>> {
        self.0.state()
    }

    fn restore(&mut self, state: SacState) -> Result<()> {
        self.0.restore(state)
    }
}

/// Trains a fresh `team` for `steps` against a `frozen` policy, outside any run. How well it then
/// does shows how far that policy can be exploited.
pub fn best_response<G: Game, E: Encoder>(
    game: &G,
    team: usize,
    frozen: Box<dyn Policy<G>>,
    settings: &SacSettings,
    steps: u64,
    seed: u64,
    device: &Device,
) -> Result<SacPolicy<E>> {
    let (mut side, mut done) = (Side::new(game.clone(), team, frozen, settings, seed, device)?, 0);
    rayon::scope(|_| {
        while done < steps {
            done += side.advance()?;
        }
        Ok(side.agent.policy())
    })
}

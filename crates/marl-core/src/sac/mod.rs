//! Soft actor-critic (Haarnoja et al., 2018) for a team that shares one network.
//!
//! [`GatSac`] reads an agent's nodes through graph attention, and weights the game's per-node
//! rewards by that attention. [`FlatSac`] reads the observation as one vector. Both are [`Sac`]
//! with an [`Encoder`], and train in a [`Run`](crate::run::Run). [`SacAgent`] is the learner
//! without the worlds, for a loop of your own.

mod agent;
mod encoder;
mod loss;
mod policy;
mod settings;

use burn::prelude::Device;
use serde::{Deserialize, Serialize};

use crate::collector::{Collector, CollectorState, Returns};
use crate::random::{Purpose, Seed};
use crate::run::Learner;
use crate::{Result, Task};
use agent::AgentState;
pub use agent::SacAgent;
pub use encoder::{Encoded, Encoder, Flat, GraphAttention, seeded};
pub use policy::SacPolicy;
pub use settings::{NetworkSettings, SacSettings};

/// SAC for the task `T`, on the features of the encoder `E`.
pub struct Sac<T: Task, E: Encoder> {
    collector: Collector<T::Game>,
    agent: SacAgent<E>,
    updates_per_round: usize,
}

/// GAT+SAC: the algorithm `gat-sac`.
pub type GatSac<T> = Sac<T, GraphAttention>;

/// SAC on flat observations: the algorithm `sac`.
pub type FlatSac<T> = Sac<T, Flat>;

/// What a checkpoint holds of a [`Sac`].
#[derive(Serialize, Deserialize)]
pub struct SacState<'a> {
    collector: CollectorState,
    agent: AgentState<'a>,
}

impl<T: Task, E: Encoder> Learner for Sac<T, E> {
    const NAME: &'static str = E::ALGORITHM;
    type Task = T;
    type Settings = SacSettings;
    type Policy = SacPolicy<E>;
    type State<'a> = SacState<'a>;

    fn new(task: &T, settings: &SacSettings, seed: u64, device: &Device) -> Result<Self> {
        let returns = Returns { discount: settings.discount as f32, steps: settings.return_steps };
        let episodes = Seed::new(seed, Purpose::Training);
        let collector = Collector::new(task.training_game(), settings.worlds, returns, episodes)?;
        let agent = SacAgent::new(collector.team(), settings, seed, device)?;
        Ok(Self { collector, agent, updates_per_round: settings.updates_per_round })
    }

    fn advance(&mut self) -> Result<u64> {
        let steps = self.collector.round(&mut self.agent)?;
        (0..self.updates_per_round).for_each(|_| self.agent.update());
        self.agent.check()?;
        Ok(steps)
    }

    fn take_metrics(&mut self) -> Result<Vec<(&'static str, f64)>> {
        self.agent.take_metrics()
    }

    fn policy(&self) -> SacPolicy<E> {
        self.agent.policy()
    }

    fn state(&self) -> Result<SacState<'_>> {
        Ok(SacState { collector: self.collector.state(), agent: self.agent.state()? })
    }

    fn restore(&mut self, state: SacState) -> Result<()> {
        self.collector.restore(state.collector)?;
        self.agent.restore(state.agent)
    }
}

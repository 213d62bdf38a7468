//! One team's SAC agent, with the worlds that it learns in.

use burn::prelude::Device;
use serde::{Deserialize, Serialize};

use super::agent::AgentState;
use super::{Encoder, SacAgent, SacSettings};
use crate::collector::{Collector, CollectorState, Opposition, Returns};
use crate::random::{Purpose, Seed};
use crate::settings::Section;
use crate::{Game, Result};

pub(super) struct Side<G, O, E: Encoder> {
    pub collector: Collector<G, O>,
    pub agent: SacAgent<E>,
    updates_per_round: usize,
}

/// What a checkpoint holds of a [`Sac`](super::Sac).
#[derive(Serialize, Deserialize)]
pub struct SacState<'a> {
    collector: CollectorState,
    agent: AgentState<'a>,
}

impl<G: Game, O: Opposition<G>, E: Encoder> Side<G, O, E> {
    pub fn new(
        game: G,
        team: usize,
        opposition: O,
        settings: &SacSettings,
        seed: u64,
        device: &Device,
    ) -> Result<Self> {
        settings.check()?;
        let [episodes, learning] =
            [Purpose::Training, Purpose::Learner].map(|p| Seed::new(seed, p).child(team as u64));
        let returns = Returns { discount: settings.discount as f32, steps: settings.return_steps };
        let collector = Collector::new(game, team, opposition, settings.worlds, returns, episodes)?;
        let agent = SacAgent::seeded(collector.team(), settings, learning, device)?;
        Ok(Self { collector, agent, updates_per_round: settings.updates_per_round })
    }

    /// One round and its updates. Returns the steps.
    pub fn advance(&mut self) -> Result<u64> {
        let steps = self.collector.round(&mut self.agent)?;
        (0..self.updates_per_round).for_each(|_| self.agent.update());
        self.agent.check().map(|()| steps)
    }

    pub fn state(&self) -> Result<SacState<'_>> {
        Ok(SacState { collector: self.collector.state(), agent: self.agent.state()? })
    }

    pub fn restore(&mut self, state: SacState) -> Result<()> {
        self.collector.restore(state.collector)?;
        self.agent.restore(state.agent)
    }
}

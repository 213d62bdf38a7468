//! Both teams learn, each against a pool of the other's past selves.

use burn::prelude::Device;
use serde::{Deserialize, Serialize};

use super::pool::{Pool, PoolState};
use super::side::Side;
use super::{Encoder, GraphAttention, PoolSettings, SacPolicy, SacSettings, SacState};
use crate::random::{Purpose, Seed};
use crate::run::Learner;
use crate::settings::{Section, Unused};
use crate::{Error, Game, Random, Result, Task};

/// The `[learner]` table of adversarial training: SAC's settings, for both teams, and the pools'.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AdversarialSettings {
    /// Its keys stand directly in the table.
    #[serde(flatten)]
    pub sac: SacSettings,
    /// Who meets whom.
    pub pool: PoolSettings,
}

impl Section for AdversarialSettings {
    fn check(&self) -> Result<()> {
        self.sac.check().and_then(|()| self.pool.check())
    }
}

/// SAC for both teams of a task's [duel](Task::duel): the algorithm `adversarial`. Its policy is
/// the first team's.
///
/// The game's first score says who beat whom, and must be higher when the first team does better.
pub struct Adversarial<T: Task, E: Encoder = GraphAttention> {
    sides: [PooledSide<T::Game, E>; 2],
    settings: PoolSettings,
    rounds: u64,
    device: Device,
}

type PooledSide<G, E> = Side<G, Pool<G, E>, E>;

/// What a checkpoint holds of an [`Adversarial`].
#[derive(Serialize, Deserialize)]
pub struct AdversarialState<'a> {
    sides: [(SacState<'a>, PoolState); 2],
    rounds: u64,
}

impl<T: Task, E: Encoder> Learner for Adversarial<T, E> {
    const NAME: &'static str = "adversarial";
    const PLAYS_DUEL: bool = true;
    type Task = T;
    type Settings = AdversarialSettings;
    type Policy = SacPolicy<E>;
    type State<'a> = AdversarialState<'a>;

    fn new(task: &T, settings: &AdversarialSettings, seed: u64, device: &Device) -> Result<Self> {
        settings.check()?;
        let (game, AdversarialSettings { sac, pool }) = (task.duel(), settings);
        let teams = game.teams().len();
        if teams != 2 {
            return Err(Error::Policy(format!(
                "adversarial training needs two teams, not {teams}"
            )));
        }
        let side = |team: usize, script| {
            let rng = Seed::new(seed, Purpose::Opponents).child(team as u64).rng();
            Side::new(game.clone(), team, Pool::new(1 - team, script, pool, rng), sac, seed, device)
        };
        let sides = [side(0, task.rival())?, side(1, Box::new(Random))?];
        Ok(Self { sides, settings: pool.clone(), rounds: 0, device: device.clone() })
    }

    fn unused_settings(_: &T, settings: &AdversarialSettings) -> Unused {
        settings.sac.unused::<E>()
    }

    fn advance(&mut self) -> Result<u64> {
        self.rounds += 1;
        if self.rounds.is_multiple_of(self.settings.snapshot_every) {
            for team in 0..2 {
                let snapshot = self.sides[team].agent.policy();
                self.sides[1 - team].collector.opposition.add(snapshot);
            }
        }
        self.sides[usize::from(self.rounds.is_multiple_of(self.settings.rival_period))].advance()
    }

    fn take_metrics(&mut self) -> Result<Vec<(&'static str, f64)>> {
        let [first, second] = &mut self.sides;
        let mut metrics = first.agent.take_metrics()?;
        let rival_loss =
            second.agent.take_metrics()?.into_iter().find(|(name, _)| *name == "critic_loss");
        metrics.extend(rival_loss.map(|(_, loss)| ("rival_critic_loss", loss)));
        metrics.extend(
            first.collector.opposition.mean_headline().map(|score| ("score_against_pool", score)),
        );
        Ok(metrics)
    }

    fn policy(&self) -> SacPolicy<E> {
        self.sides[0].agent.policy()
    }

    fn state(&self) -> Result<AdversarialState<'_>> {
        let [first, second] = self
            .sides
            .each_ref()
            .map(|side| Ok::<_, Error>((side.state()?, side.collector.opposition.state()?)));
        Ok(AdversarialState { sides: [first?, second?], rounds: self.rounds })
    }

    fn restore(&mut self, state: AdversarialState) -> Result<()> {
        self.rounds = state.rounds;
        for (side, (own, pool)) in self.sides.iter_mut().zip(state.sides) {
            side.collector.opposition.restore(pool, &self.device)?;
            side.restore(own)?;
        }
        Ok(())
    }
}

//! What DQN and DDPG share: worlds that fill a replay, and an agent that learns from it.

use burn::prelude::Device;
use rand::RngExt;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::collector::{Collector, CollectorState, Explorer, Returns};
use crate::game::Team;
use crate::random::{Purpose, Seed};
use crate::replay::Replay;
use crate::run::{Learner, StoredPolicy};
use crate::settings::{Section, Unused, within};
use crate::{Game, Policy, Result, Rng, Task};

/// How experience is gathered and replayed. These keys lie directly in the `[learner]` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReplaySettings {
    /// Worlds played side by side. A round steps each once.
    pub worlds: usize,
    /// Updates after each round.
    pub updates_per_round: usize,
    /// Transitions in an update. Each is one agent's.
    pub batch: usize,
    /// Transitions kept for replay.
    pub replay: usize,
    /// Transitions gathered before the first update.
    pub warmup: usize,
    /// The weight of a reward one step later.
    pub discount: f64,
    /// Actions whose rewards are summed before the network's estimate takes over.
    pub return_steps: usize,
}

impl Default for ReplaySettings {
    fn default() -> Self {
        Self {
            worlds: 8,
            updates_per_round: 1,
            batch: 128,
            replay: 100_000,
            warmup: 1000,
            discount: 0.99,
            return_steps: 3,
        }
    }
}

impl Section for ReplaySettings {
    fn check(&self) -> Result<()> {
        within("learner.worlds", self.worlds, 1..=4096)?;
        within("learner.updates_per_round", self.updates_per_round, 1..=4096)?;
        within("learner.batch", self.batch, 1..=1 << 17)?;
        within("learner.replay", self.replay, 1..)?;
        within("learner.warmup", self.warmup, ..=1 << 40)?;
        within("learner.discount", self.discount, 0.0..=1.0)?;
        within("learner.return_steps", self.return_steps, 1..=1000)
    }
}

/// An agent's replay, with the generator that draws from it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Memory {
    pub replay: Replay,
    pub rng: Rng,
    pub updates: u64,
    transitions: u64,
}

impl Memory {
    pub fn new(team: &Team, settings: &ReplaySettings, rng: Rng) -> Result<Self> {
        let replay = Replay::new(team.row_width(), team.action.width(), settings.replay)?;
        Ok(Self { replay, rng, updates: 0, transitions: 0 })
    }

    pub fn push(&mut self, transition: crate::Transition) {
        self.transitions += 1;
        self.replay.push(transition);
    }

    /// The next update's batch, once the warm-up is over.
    pub fn draw(&mut self, settings: &ReplaySettings) -> Option<Vec<usize>> {
        (self.transitions >= settings.warmup.max(1) as u64).then(|| {
            self.updates += 1;
            (0..settings.batch).map(|_| self.rng.random_range(..self.replay.len())).collect()
        })
    }

    pub fn restore(&mut self, saved: Self) -> Result<()> {
        (self.rng, self.updates, self.transitions) = (saved.rng, saved.updates, saved.transitions);
        self.replay.restore(saved.replay)
    }
}

/// A learner without its worlds. It cannot be named outside this crate.
pub trait Agent: Explorer + Sized + Send + 'static {
    const NAME: &'static str;
    type Settings: Section + AsRef<ReplaySettings>;
    type Policy: StoredPolicy + 'static;
    type State<'a>: Serialize + DeserializeOwned;

    fn new(team: &Team, settings: &Self::Settings, seed: u64, device: &Device) -> Result<Self>;

    fn unused_settings(team: &Team) -> Unused;

    /// `episodes` have finished so far.
    fn learn(&mut self, episodes: u64);

    fn take_metrics(&mut self) -> Result<Vec<(&'static str, f64)>>;

    fn policy(&self) -> Self::Policy;

    fn state(&self) -> Result<Self::State<'_>>;

    fn restore(&mut self, state: Self::State<'_>) -> Result<()>;
}

/// An agent `A` that learns the first team of the task `T` from a replay; see
/// [`Dqn`](crate::dqn::Dqn) and [`Ddpg`](crate::ddpg::Ddpg).
pub struct OffPolicy<T: Task, A> {
    collector: Collector<T::Game, Box<dyn Policy<T::Game>>>,
    agent: A,
    updates_per_round: usize,
}

#[derive(Serialize, Deserialize)]
pub struct OffPolicyState<S> {
    collector: CollectorState,
    agent: S,
}

impl<T: Task, A: Agent<Policy: Policy<T::Game>>> Learner for OffPolicy<T, A> {
    const NAME: &'static str = A::NAME;
    type Task = T;
    type Settings = A::Settings;
    type Policy = A::Policy;
    type State<'a> = OffPolicyState<A::State<'a>>;

    fn new(task: &T, settings: &A::Settings, seed: u64, device: &Device) -> Result<Self> {
        settings.check()?;
        let &ReplaySettings { worlds, updates_per_round, discount, return_steps, .. } =
            settings.as_ref();
        let returns = Returns { discount: discount as f32, steps: return_steps };
        let collector = Collector::new(
            task.training_game(),
            0,
            task.rival(),
            worlds,
            returns,
            Seed::new(seed, Purpose::Training),
        )?;
        let agent = A::new(collector.team(), settings, seed, device)?;
        Ok(Self { collector, agent, updates_per_round })
    }

    fn unused_settings(task: &T, _: &A::Settings) -> Unused {
        task.training_game().teams().first().map(A::unused_settings).unwrap_or_default()
    }

    fn advance(&mut self) -> Result<u64> {
        let steps = self.collector.round(&mut self.agent)?;
        (0..self.updates_per_round)
            .for_each(|_| self.agent.learn(self.collector.episodes_finished()));
        Ok(steps)
    }

    fn take_metrics(&mut self) -> Result<Vec<(&'static str, f64)>> {
        self.agent.take_metrics()
    }

    fn policy(&self) -> A::Policy {
        self.agent.policy()
    }

    fn state(&self) -> Result<Self::State<'_>> {
        Ok(OffPolicyState { collector: self.collector.state(), agent: self.agent.state()? })
    }

    fn restore(&mut self, state: Self::State<'_>) -> Result<()> {
        self.collector.restore(state.collector)?;
        self.agent.restore(state.agent)
    }
}

//! The contract between a game and everything that plays, trains on or draws it.

mod buffers;
mod checker;
mod reward;
mod spaces;

pub use buffers::{Actions, Attention, Observation, Rewards};
pub use checker::check;
pub use reward::{Rewarded, Step};
pub(crate) use spaces::Roster;
pub use spaces::{ActionSpace, ObservationSpace, Team};

use crate::{Result, Rng, scene::Scene};

/// One world, in which agents act together, step by step.
///
/// Agents are numbered from 0 through all the teams, the first team's first. Only the first four
/// methods are required. All chance must come from the generators that are passed in, and `reset`
/// must leave nothing of the episode before. See the [crate's example](crate).
pub trait Game: Clone + Send + Sync + 'static {
    /// Who plays. It never changes, and covers the most agents that an episode can have.
    fn teams(&self) -> Vec<Team>;

    /// Starts an episode.
    fn reset(&mut self, rng: &mut Rng);

    /// Writes what `agent` sees into `observation`, which starts as zeros. After a truncation it
    /// is called once more for each agent that has not left.
    fn observe(&self, agent: usize, observation: &mut Observation);

    /// Plays the actions of the agents that are [`Status::Acting`], and pays their rewards.
    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, rng: &mut Rng) -> Outcome;

    /// Whether `agent` acts in the coming step.
    fn status(&self, _agent: usize) -> Status {
        Status::Acting
    }

    /// Whether `agent` may take a discrete action now. At least one must be allowed.
    fn allows(&self, _agent: usize, _action: usize) -> bool {
        true
    }

    /// Appends what a central critic may know, always as many numbers. If there are none, it reads every
    /// agent's observation instead.
    fn state(&self, _state: &mut Vec<f32>) {}

    /// A few words on where `agent` stands, by which a report groups its messages.
    fn situation(&self, _agent: usize) -> &'static str {
        "any"
    }

    /// The game's own measures of an episode that has just ended: always the same names, in the
    /// same order. The first one is the headline.
    fn scores(&self) -> Vec<Score> {
        Vec::new()
    }

    /// A picture of this moment, given where the agents are looking.
    fn scene(&self, _attention: &Attention) -> Option<Scene> {
        None
    }

    /// The episode so far, for a checkpoint; [`encode`] makes it from a serde type. Without it, a
    /// resumed run starts new episodes, and so differs from an unbroken one.
    fn snapshot(&self) -> Option<Vec<u8>> {
        None
    }

    /// Goes back to a [`snapshot`](Self::snapshot); see [`decode`].
    fn restore(&mut self, _snapshot: &[u8]) -> Result<()> {
        Err(crate::Error::Game("it has `snapshot`, but not `restore`".into()))
    }
}

/// Where an agent stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It observes and acts in the coming step.
    Acting,
    /// It sits the step out. Rewards meanwhile count toward its latest action.
    Waiting,
    /// It is out until the next episode. The step in which it left was its last with a reward.
    Left,
}

/// How a step ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The episode goes on.
    Running,
    /// It is over by the rules: no reward can follow.
    Terminated,
    /// A time limit cut it short: learners still count what would have followed.
    Truncated,
}

impl Outcome {
    /// `Truncated` if the time is up, and else `Running`.
    pub fn truncated_if(time_is_up: bool) -> Self {
        if time_is_up { Self::Truncated } else { Self::Running }
    }
}

/// One measure of one episode. Evaluation averages it under its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    pub(crate) name: &'static str,
    pub(crate) value: f64,
    pub(crate) is_rate: bool,
}

impl Score {
    /// Something that happened or did not. End its name in `_rate`, and tables show a percentage.
    pub fn rate(name: &'static str, happened: bool) -> Self {
        Self { name, value: happened.into(), is_rate: true }
    }

    /// A quantity, named for its mean, such as `mean_cost`.
    pub fn mean(name: &'static str, value: f64) -> Self {
        Self { name, value, is_rate: false }
    }
}

const SNAPSHOT: marl_files::Format = marl_files::Format { name: "snapshot", version: 1 };

/// A game's state as a [`Game::snapshot`].
pub fn encode(state: &impl serde::Serialize) -> Option<Vec<u8>> {
    Some(SNAPSHOT.to_bytes(state))
}

/// The state that [`encode`] was given.
pub fn decode<T: serde::de::DeserializeOwned>(snapshot: &[u8]) -> Result<T> {
    Ok(SNAPSHOT.from_bytes(snapshot)?)
}

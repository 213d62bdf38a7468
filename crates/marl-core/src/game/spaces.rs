//! What a team's agents see and can do.

use std::{fmt, ops::Range};

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Agents with the same spaces, driven by one policy.
#[derive(Clone, Debug, PartialEq)]
pub struct Team {
    /// How many there are.
    pub agents: usize,
    /// What each one sees.
    pub observation: ObservationSpace,
    /// What each one can do.
    pub action: ActionSpace,
}

impl Team {
    /// A team of `agents`.
    pub fn new(agents: usize, observation: ObservationSpace, action: ActionSpace) -> Self {
        Self { agents, observation, action }
    }
}

/// The layout of one agent's observation.
///
/// As a row of numbers it is the agent's own features, then each node's edge features, then a 1 or
/// a 0 for each node, by whether it is present.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ObservationSpace {
    /// The number of the agent's own features.
    pub own: usize,
    /// The most nodes that it can see: entities such as teammates, targets or groups.
    pub nodes: usize,
    /// The number of features of each node, as this agent sees it.
    pub edge: usize,
    /// What the numbers mean. A saved policy refuses a game with another name here.
    pub layout: String,
}

impl ObservationSpace {
    /// A fixed number of features.
    pub fn vector(length: usize) -> Self {
        Self::entities(length, 0, 0)
    }

    /// `own` features, and a set of up to `nodes` entities with `edge` features each.
    pub fn entities(own: usize, nodes: usize, edge: usize) -> Self {
        Self { own, nodes, edge, layout: String::new() }
    }

    /// Sets [`layout`](Self::layout). Change it whenever a feature's meaning changes.
    pub fn named(self, layout: &str) -> Self {
        Self { layout: layout.to_owned(), ..self }
    }

    /// The length of an observation as a row of numbers.
    #[inline]
    pub fn width(&self) -> usize {
        self.own + self.nodes * (self.edge + 1)
    }
}

impl fmt::Display for ObservationSpace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} numbers", self.own)?;
        if self.nodes > 0 {
            write!(f, " and {} nodes of {}", self.nodes, self.edge)?;
        }
        if !self.layout.is_empty() {
            write!(f, " in the layout `{}`", self.layout)?;
        }
        Ok(())
    }
}

/// What one agent chooses in a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ActionSpace {
    /// One of this many actions, counted from 0.
    Discrete(usize),
    /// Some numbers, each between its own lowest and highest value.
    Continuous(Vec<[f32; 2]>),
}

impl ActionSpace {
    /// `length` numbers, all between `low` and `high`.
    pub fn continuous(length: usize, low: f32, high: f32) -> Self {
        Self::Continuous(vec![[low, high]; length])
    }

    /// The length of an action as a row of numbers.
    #[inline]
    pub fn width(&self) -> usize {
        match self {
            Self::Discrete(_) => 1,
            Self::Continuous(ranges) => ranges.len(),
        }
    }

    /// The number of discrete actions: 0 if they are continuous.
    pub fn choices(&self) -> usize {
        if let Self::Discrete(count) = self { *count } else { 0 }
    }

    /// The outputs that a network needs: one for each discrete action, or each continuous number.
    #[cfg(feature = "learn")]
    pub(crate) fn scores(&self) -> usize {
        self.choices().max(self.width())
    }

    #[inline]
    pub(crate) fn contains(&self, action: &[f32]) -> bool {
        match self {
            Self::Discrete(count) => {
                (0.0..*count as f32).contains(&action[0]) && action[0] == action[0] as u32 as f32
            }
            Self::Continuous(ranges) => {
                ranges.iter().zip(action).all(|([low, high], x)| (low..=high).contains(&x))
            }
        }
    }

    fn is_sound(&self) -> bool {
        match self {
            // Actions travel as f32, which counts exactly this far.
            Self::Discrete(count) => (1..=1 << 24).contains(count),
            Self::Continuous(ranges) => {
                let is_range = |&[low, high]: &[f32; 2]| low < high && (high - low).is_finite();
                !ranges.is_empty() && ranges.iter().all(is_range)
            }
        }
    }
}

impl fmt::Display for ActionSpace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Discrete(count) => write!(f, "one of {count} actions"),
            Self::Continuous(ranges) => write!(f, "numbers within {ranges:?}"),
        }
    }
}

/// A game's teams, checked, with the numbers of their agents.
#[derive(Clone, Debug)]
pub(crate) struct Roster {
    pub teams: Vec<Team>,
    /// Each agent's team.
    membership: Vec<usize>,
}

impl Roster {
    pub fn new(teams: Vec<Team>) -> Result<Self> {
        if teams.is_empty() {
            return Err(Error::Game("it has no team".into()));
        }
        for (index, Team { agents, observation, action }) in teams.iter().enumerate() {
            let problem = if *agents == 0 {
                "has no agents".to_owned()
            } else if observation.width() == 0 || (observation.nodes > 0 && observation.edge == 0) {
                format!("observes {observation}, which is empty")
            } else if !action.is_sound() {
                format!("chooses {action}, which is empty or unbounded")
            } else {
                continue;
            };
            return Err(Error::Game(format!("team {index} {problem}")));
        }
        let sizes = teams.iter().map(|team| team.agents).enumerate();
        let membership = sizes.flat_map(|(team, size)| std::iter::repeat_n(team, size)).collect();
        Ok(Self { teams, membership })
    }

    pub fn agent_count(&self) -> usize {
        self.membership.len()
    }

    #[inline]
    pub fn agents_of(&self, team: usize) -> Range<usize> {
        let first = self.teams[..team].iter().map(|team| team.agents).sum();
        first..first + self.teams[team].agents
    }

    #[inline]
    pub fn team_of(&self, agent: usize) -> Option<&Team> {
        self.membership.get(agent).map(|&team| &self.teams[team])
    }
}

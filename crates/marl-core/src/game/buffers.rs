//! What passes between a game and its players in one step.

use super::{ObservationSpace, Roster};

/// One agent's observation, for [`Game::observe`](super::Game::observe) to fill.
#[derive(Debug)]
pub struct Observation<'a> {
    own: &'a mut [f32],
    edges: &'a mut [f32],
    present: &'a mut [f32],
    edge: usize,
}

impl<'a> Observation<'a> {
    /// Clears `row`, and views it as an observation in `space`.
    ///
    /// # Panics
    /// If `row` is not [`ObservationSpace::width`] long.
    #[inline]
    pub fn new(space: &ObservationSpace, row: &'a mut [f32]) -> Self {
        assert_eq!(row.len(), space.width(), "the length of an observation's row");
        row.fill(0.0);
        Self::in_zeros(space, row)
    }

    #[inline]
    pub(crate) fn in_zeros(space: &ObservationSpace, row: &'a mut [f32]) -> Self {
        let (own, rest) = row.split_at_mut(space.own);
        let (edges, present) = rest.split_at_mut(space.nodes * space.edge);
        Self { own, edges, present, edge: space.edge }
    }

    /// The agent's own features: the whole of a vector observation.
    #[inline]
    pub fn own(&mut self) -> &mut [f32] {
        self.own
    }

    /// Marks `node` as present, and returns its features.
    ///
    /// # Panics
    /// If the space has no such node.
    #[inline]
    pub fn node(&mut self, node: usize) -> &mut [f32] {
        self.present[node] = 1.0;
        &mut self.edges[node * self.edge..][..self.edge]
    }
}

/// A row of numbers for each agent, as long as its team needs.
#[derive(Clone, Debug)]
struct Rows {
    values: Vec<f32>,
    starts: Vec<usize>,
}

impl Rows {
    fn new(roster: &Roster, width: fn(&super::Team) -> usize) -> Self {
        let mut starts = vec![0];
        for team in &roster.teams {
            (0..team.agents).for_each(|_| starts.push(starts[starts.len() - 1] + width(team)));
        }
        Self { values: vec![0.0; starts[starts.len() - 1]], starts }
    }

    #[inline]
    fn get(&self, agent: usize) -> &[f32] {
        &self.values[self.starts[agent]..self.starts[agent + 1]]
    }

    #[inline]
    fn get_mut(&mut self, agent: usize) -> &mut [f32] {
        &mut self.values[self.starts[agent]..self.starts[agent + 1]]
    }
}

/// Every agent's action in one world. Only those of acting agents mean anything.
#[derive(Clone, Debug)]
pub struct Actions(Rows);

impl Actions {
    pub(crate) fn new(roster: &Roster) -> Self {
        Self(Rows::new(roster, |team| team.action.width()))
    }

    /// A continuous action, within its space's ranges.
    #[inline]
    pub fn continuous(&self, agent: usize) -> &[f32] {
        self.0.get(agent)
    }

    /// A discrete action that the game allows.
    #[inline]
    pub fn discrete(&self, agent: usize) -> usize {
        self.0.get(agent)[0] as usize
    }

    /// Chooses a continuous action.
    ///
    /// # Panics
    /// If `action` is not as long as the agent's space.
    #[inline]
    pub fn set(&mut self, agent: usize, action: &[f32]) {
        self.0.get_mut(agent).copy_from_slice(action);
    }

    #[inline]
    pub(crate) fn continuous_mut(&mut self, agent: usize) -> &mut [f32] {
        self.0.get_mut(agent)
    }

    /// Chooses a discrete action.
    #[inline]
    pub fn set_discrete(&mut self, agent: usize, action: usize) {
        self.set(agent, &[action as f32]);
    }
}

/// What a policy shows in replays: how much each agent attends to each node of its latest observation,
/// and who speaks.
#[derive(Clone, Debug)]
pub struct Attention(Rows, Vec<usize>);

impl Attention {
    pub(crate) fn new(roster: &Roster) -> Self {
        Self(Rows::new(roster, |team| team.observation.nodes), Vec::new())
    }

    /// A weight for each node. All are zero under a policy without attention.
    pub fn of(&self, agent: usize) -> &[f32] {
        self.0.get(agent)
    }

    /// The agents whose messages go out in this step.
    pub fn speakers(&self) -> &[usize] {
        &self.1
    }

    pub(crate) fn set_speakers(&mut self, agents: impl IntoIterator<Item = usize>) {
        self.1.clear();
        self.1.extend(agents);
    }

    pub(crate) fn set(&mut self, agent: usize, weights: &[f32]) {
        self.0.get_mut(agent).copy_from_slice(weights);
    }

    pub(crate) fn clear(&mut self) {
        self.0.values.fill(0.0);
        self.1.clear();
    }
}

/// What a step pays. Payments to one agent add up.
#[derive(Clone, Debug, Default)]
pub struct Rewards {
    pub(crate) payments: Vec<Payment>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Payment {
    pub agent: usize,
    pub node: Option<usize>,
    pub amount: f32,
}

impl Rewards {
    /// Pays `agent`.
    #[inline]
    pub fn add(&mut self, agent: usize, amount: f32) {
        self.payments.push(Payment { agent, node: None, amount });
    }

    /// Pays `agent` on account of one node of its latest observation. GAT+SAC learns from this
    /// weighted by the agent's attention to that node. Reported returns count it in full.
    #[inline]
    pub fn add_for_node(&mut self, agent: usize, node: usize, amount: f32) {
        self.payments.push(Payment { agent, node: Some(node), amount });
    }

    /// Takes back everything that has been paid in this step.
    pub fn clear(&mut self) {
        self.payments.clear();
    }

    /// All that `agent` has been paid in this step.
    pub fn total(&self, agent: usize) -> f32 {
        self.payments.iter().filter(|paid| paid.agent == agent).map(|paid| paid.amount).sum()
    }
}

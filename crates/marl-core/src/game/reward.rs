//! A game with other rewards.

use super::{Actions, Attention, Game, Observation, Outcome, Rewards, Score, Status, Team};
use crate::{Result, Rng, scene::Scene};

/// What a reward function is shown.
#[derive(Debug)]
#[non_exhaustive]
pub struct Step<'a, G> {
    /// The game before the step.
    pub before: &'a G,
    /// What the agents did.
    pub actions: &'a Actions,
    /// The game after it.
    pub after: &'a G,
    /// How it ended.
    pub outcome: Outcome,
}

/// Any game, with a function that changes its rewards after each step.
///
/// ```
/// use marl_core::classic::Pendulum;
/// use marl_core::evaluation::evaluate;
/// use marl_core::game::Rewarded;
/// use marl_core::{Random, Task};
///
/// let steady = Rewarded::new(Pendulum::default().game(), |_step, rewards| {
///     rewards.clear();
///     rewards.add(0, 1.0);
/// });
/// assert_eq!(evaluate(&steady, &[&Random], 1, 0)?.value("mean_return"), Some(200.0));
/// # Ok::<(), marl_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Rewarded<G> {
    /// The game itself.
    pub inner: G,
    change: std::sync::Arc<Change<G>>,
}

type Change<G> = dyn Fn(Step<G>, &mut Rewards) + Send + Sync;

impl<G> Rewarded<G> {
    /// `change` gets the game's own rewards, to add to or to clear.
    pub fn new(inner: G, change: impl Fn(Step<G>, &mut Rewards) + Send + Sync + 'static) -> Self {
        Self { inner, change: std::sync::Arc::new(change) }
    }
}

impl<G: Game> Game for Rewarded<G> {
    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, rng: &mut Rng) -> Outcome {
        let before = self.inner.clone();
        let outcome = self.inner.step(actions, rewards, rng);
        (self.change)(Step { before: &before, actions, after: &self.inner, outcome }, rewards);
        outcome
    }

    fn teams(&self) -> Vec<Team> {
        self.inner.teams()
    }

    fn reset(&mut self, rng: &mut Rng) {
        self.inner.reset(rng);
    }

    fn observe(&self, agent: usize, observation: &mut Observation) {
        self.inner.observe(agent, observation);
    }

    fn status(&self, agent: usize) -> Status {
        self.inner.status(agent)
    }

    fn allows(&self, agent: usize, action: usize) -> bool {
        self.inner.allows(agent, action)
    }

    fn state(&self, state: &mut Vec<f32>) {
        self.inner.state(state);
    }

    fn situation(&self, agent: usize) -> &'static str {
        self.inner.situation(agent)
    }

    fn scores(&self) -> Vec<Score> {
        self.inner.scores()
    }

    fn scene(&self, attention: &Attention) -> Option<Scene> {
        self.inner.scene(attention)
    }

    fn snapshot(&self) -> Option<Vec<u8>> {
        self.inner.snapshot()
    }

    fn restore(&mut self, snapshot: &[u8]) -> Result<()> {
        self.inner.restore(snapshot)
    }
}

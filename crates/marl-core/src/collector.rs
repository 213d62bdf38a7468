//! Plays a batch of worlds without end, and turns one team's play into n-step transitions.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::game::{ActionSpace, Outcome, Roster, Status, Team};
use crate::random::Seed;
use crate::settings::within;
use crate::weights::check_memory;
use crate::worlds::{self, SavedWorld, Seat, World};
use crate::{Error, Game, Policy, Result, Transition};

/// 4 GB of observations that wait for their returns.
const MOST_OPEN_NUMBERS: usize = 1_000_000_000;

/// The side of a learner that the collector talks to.
pub trait Explorer {
    /// Chooses for each row of `observations`.
    fn explore(&mut self, observations: &[f32]) -> Result<Choices>;

    fn remember(&mut self, transition: Transition);
}

/// Whoever plays the teams that are not learning.
pub(crate) trait Opposition<G: Game> {
    fn begin_episode(&mut self, world: usize);

    fn decide(&mut self, worlds: &mut [World<G>], roster: &Roster, team: usize) -> Result<()>;

    /// `headline` is the episode's first score.
    fn end_episode(&mut self, _world: usize, _headline: f64) {}
}

impl<G: Game> Opposition<G> for Box<dyn Policy<G>> {
    fn begin_episode(&mut self, world: usize) {
        self.as_mut().begin_episode(world);
    }

    fn decide(&mut self, worlds: &mut [World<G>], roster: &Roster, team: usize) -> Result<()> {
        worlds::decide(worlds, roster, team, self.as_mut(), |_| true)
    }
}

/// A network's decisions, row after row.
pub struct Choices {
    /// With continuous ranges scaled to [-1, 1].
    pub actions: Vec<f32>,
    /// A weight for each node.
    pub attention: Option<Vec<f32>>,
}

/// How rewards become returns.
#[derive(Clone, Copy)]
pub(crate) struct Returns {
    pub discount: f32,
    /// How many of its own actions an agent looks ahead.
    pub steps: usize,
}

pub(crate) struct Collector<G, O> {
    pub opposition: O,
    /// The team that learns.
    team: usize,
    roster: Roster,
    worlds: Vec<World<G>>,
    returns: Returns,
    seed: Seed,
    progress: Progress,
}

#[derive(Clone, Serialize, Deserialize)]
struct Progress {
    episodes_started: u64,
    /// For each world, for each agent of any team.
    trails: Vec<Vec<Trail>>,
}

/// An agent's latest actions, whose returns are still being summed.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Trail {
    open: VecDeque<Open>,
    /// The weights of the per-node rewards, from its latest action. Empty means in full.
    attention: Vec<f32>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Open {
    /// The observation, then the action.
    #[serde(with = "marl_files::floats")]
    decision: Vec<f32>,
    reward: f32,
    discount: f32,
}

impl Open {
    fn close<'a>(&'a self, next_observation: &'a [f32]) -> Transition<'a> {
        let (observation, action) = self.decision.split_at(next_observation.len());
        let Self { reward, discount, .. } = *self;
        Transition { observation, action, reward, discount, next_observation }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct CollectorState {
    progress: Progress,
    worlds: Vec<Option<SavedWorld>>,
}

impl<G: Game, O: Opposition<G>> Collector<G, O> {
    pub fn new(
        game: G,
        team: usize,
        mut opposition: O,
        worlds: usize,
        returns: Returns,
        seed: Seed,
    ) -> Result<Self> {
        let roster = Roster::new(game.teams())?;
        let missing = || Error::Policy(format!("the game has no team {team}, counted from 0"));
        let learners = roster.teams.get(team).ok_or_else(missing)?;
        let each = learners.agents * learners.observation.width() * (returns.steps + 2);
        within("learner.worlds", worlds, ..=MOST_OPEN_NUMBERS / each)?;
        let open =
            learners.row_width() + learners.action.width() + size_of::<Open>() / size_of::<f32>();
        check_memory(
            "`learner.worlds` times `learner.return_steps`",
            &[worlds, returns.steps, learners.agents, open],
        )?;

        let trails = vec![vec![Trail::default(); roster.agent_count()]; worlds];
        let progress = Progress { episodes_started: worlds as u64, trails };
        (0..worlds).for_each(|world| opposition.begin_episode(world));
        let worlds = (0..worlds).map(|i| World::new(game.clone(), &roster, seed.child(i as u64)));
        let worlds = worlds.collect::<Result<_>>()?;
        Ok(Self { opposition, team, roster, worlds, returns, seed, progress })
    }

    pub fn team(&self) -> &Team {
        &self.roster.teams[self.team]
    }

    pub fn episodes_finished(&self) -> u64 {
        self.progress.episodes_started - self.worlds.len() as u64
    }

    /// Steps every world once. Returns the number of steps.
    pub fn round(&mut self, explorer: &mut impl Explorer) -> Result<u64> {
        self.act(explorer)?;
        for other in (0..self.roster.teams.len()).filter(|&team| team != self.team) {
            self.opposition.decide(&mut self.worlds, &self.roster, other)?;
        }
        for world in 0..self.worlds.len() {
            self.worlds[world].step(&self.roster)?;
            self.credit(world);
            self.close_finished(world, explorer)?;
            if !self.worlds[world].is_running() {
                self.opposition
                    .end_episode(world, self.worlds[world].scores(&self.roster)[0].value);
                self.restart(world)?;
            }
        }
        Ok(self.worlds.len() as u64)
    }

    fn act(&mut self, explorer: &mut impl Explorer) -> Result<()> {
        let team = &self.roster.teams[self.team];
        let seats = worlds::seats(&self.worlds, &self.roster, self.team);
        if seats.is_empty() {
            return Ok(());
        }
        let observations = worlds::observe(&self.worlds, team, &seats, team.row_width())?;
        let Choices { mut actions, attention } = explorer.explore(&observations)?;

        let nodes = team.observation.nodes;
        let observations = observations.chunks_exact(team.row_width());
        let decisions = observations.zip(actions.chunks_exact_mut(team.action.width()));
        for (row, (Seat { world, agent }, (observation, action))) in
            seats.into_iter().zip(decisions).enumerate()
        {
            let trail = &mut self.progress.trails[world][agent];
            if trail.open.len() == self.returns.steps
                && let Some(oldest) = trail.open.pop_front()
            {
                explorer.remember(oldest.close(observation));
            }
            let decision = [observation, action].concat();
            trail.open.push_back(Open { decision, reward: 0.0, discount: 1.0 });
            if let Some(attention) = &attention {
                attention[row * nodes..][..nodes].clone_into(&mut trail.attention);
            }
            stretch(&team.action, action);
            self.worlds[world].actions.set(agent, action);
        }
        Ok(())
    }

    /// Adds the step's rewards to every open transition.
    fn credit(&mut self, world: usize) {
        let trails = &mut self.progress.trails[world];
        for paid in &self.worlds[world].rewards.payments {
            let Trail { open, attention } = &mut trails[paid.agent];
            let weight = paid.node.and_then(|node| attention.get(node)).unwrap_or(&1.0);
            open.iter_mut().for_each(|open| open.reward += open.discount * weight * paid.amount);
        }
        for open in trails.iter_mut().flat_map(|trail| &mut trail.open) {
            open.discount *= self.returns.discount;
        }
    }

    /// Closes the transitions of the agents that will not act again in this episode.
    fn close_finished(&mut self, index: usize, explorer: &mut impl Explorer) -> Result<()> {
        let (world, team) = (&self.worlds[index], &self.roster.teams[self.team]);
        for (agent, trail) in self.progress.trails[index].iter_mut().enumerate() {
            let is_final =
                world.outcome == Outcome::Terminated || world.game.status(agent) == Status::Left;
            if trail.open.is_empty() || (world.is_running() && !is_final) {
                continue;
            }
            let mut last = vec![0.0; team.row_width()];
            if is_final {
                trail.open.iter_mut().for_each(|open| open.discount = 0.0);
            } else {
                world.observe(team, agent, &mut last)?;
            }
            trail.open.drain(..).for_each(|open| explorer.remember(open.close(&last)));
        }
        Ok(())
    }

    fn restart(&mut self, world: usize) -> Result<()> {
        self.opposition.begin_episode(world);
        self.progress.episodes_started += 1;
        self.worlds[world].reset(&self.roster, self.seed.child(self.progress.episodes_started - 1))
    }

    pub fn state(&self) -> CollectorState {
        let worlds = self.worlds.iter().map(World::save).collect();
        CollectorState { progress: self.progress.clone(), worlds }
    }

    pub fn restore(&mut self, state: CollectorState) -> Result<()> {
        let shape = |progress: &Progress| progress.trails.iter().map(Vec::len).collect::<Vec<_>>();
        if shape(&state.progress) != shape(&self.progress) {
            return Err(Error::Policy("the saved worlds have other teams than the game".into()));
        }
        self.progress = state.progress;
        for (index, saved) in state.worlds.into_iter().enumerate() {
            if let Some(saved) = saved {
                self.worlds[index].restore(saved)?;
            } else {
                self.progress.trails[index].fill(Trail::default());
                self.restart(index)?;
            }
        }
        Ok(())
    }
}

/// Turns a network's action, within [-1, 1], into one within the space's ranges.
pub(crate) fn stretch(space: &ActionSpace, action: &mut [f32]) {
    if let ActionSpace::Continuous(ranges) = space {
        for (value, &[low, high]) in action.iter_mut().zip(ranges) {
            *value = (low.midpoint(high) + *value * (high - low) / 2.0).clamp(low, high);
        }
    }
}

#[cfg(test)]
mod tests;

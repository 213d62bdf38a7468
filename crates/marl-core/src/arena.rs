//! Worlds for a learner that treats a team as one: all its agents' views, and their mean reward.

use serde::{Deserialize, Serialize};

use crate::game::{Outcome, Roster, Status, Team};
use crate::random::{Purpose, Seed};
use crate::worlds::{self, SavedWorld, World};
use crate::{Game, Policy, Result, Task};

/// A batch of a task's training games, in which a learner plays the first team's discrete actions.
pub struct Arena<G: Game> {
    roster: Roster,
    worlds: Vec<World<G>>,
    rival: Box<dyn Policy<G>>,
    seed: Seed,
    episodes_started: u64,
}

/// What a team has before it in one world. Agents that do not act have zeros throughout.
#[derive(Clone, Debug, Default)]
pub struct TeamView {
    /// Each agent's observation.
    pub observations: Vec<f32>,
    /// For each agent and action, 1 if it is allowed.
    pub masks: Vec<f32>,
    /// The game's [`state`](Game::state), or else the observations again.
    pub state: Vec<f32>,
}

/// What a checkpoint holds of an [`Arena`].
#[derive(Serialize, Deserialize)]
pub struct ArenaState {
    worlds: Vec<Option<SavedWorld>>,
    episodes_started: u64,
}

impl<G: Game> Arena<G> {
    /// So many `worlds`. Arenas with one `seed` and different numbers `part` play different episodes.
    pub fn new<T: Task<Game = G>>(task: &T, worlds: usize, seed: u64, part: u64) -> Result<Self> {
        let (game, mut rival, seed) =
            (task.training_game(), task.rival(), Seed::new(seed, Purpose::Training).child(part));
        let (roster, episodes_started) = (Roster::new(game.teams())?, worlds as u64);
        (0..worlds).for_each(|world| rival.begin_episode(world));
        let worlds = (0..episodes_started)
            .map(|episode| World::new(game.clone(), &roster, seed.child(episode)));
        Ok(Self { worlds: worlds.collect::<Result<_>>()?, roster, rival, seed, episodes_started })
    }

    /// The team that learns.
    pub fn team(&self) -> &Team {
        &self.roster.teams[0]
    }

    /// Whether one of the team's agents sits out the coming step in this world.
    pub fn has_waiting_agent(&self, world: usize) -> bool {
        (0..self.team().agents)
            .any(|agent| self.worlds[world].game.status(agent) == Status::Waiting)
    }

    /// Fills `view` from a world that is running or has just been truncated.
    pub fn view(&self, world: usize, view: &mut TeamView) -> Result<()> {
        let (world, team) = (&self.worlds[world], self.team());
        let (width, choices) = (team.observation.width(), team.action.choices());
        view.observations.clear();
        view.observations.resize(team.agents * width, 0.0);
        view.masks.clear();
        view.masks.resize(team.agents * choices, 0.0);
        for agent in (0..team.agents).filter(|&agent| world.game.status(agent) == Status::Acting) {
            world.observe(team, agent, &mut view.observations[agent * width..][..width])?;
            world.mask(agent, &mut view.masks[agent * choices..][..choices]);
        }
        view.state.clear();
        world.game.state(&mut view.state);
        if view.state.is_empty() {
            view.state.extend_from_slice(&view.observations);
        }
        Ok(())
    }

    /// Steps every world with an action for each agent of each. Returns each world's mean reward and
    /// outcome. One that has ended must [`restart`](Self::restart) before the next step.
    ///
    /// # Panics
    /// If there are not that many actions.
    pub fn step(&mut self, actions: &[usize]) -> Result<Vec<(f32, Outcome)>> {
        for other in 1..self.roster.teams.len() {
            worlds::decide(&mut self.worlds, &self.roster, other, self.rival.as_mut(), |_| true)?;
        }
        let agents = self.team().agents;
        assert_eq!(actions.len(), self.worlds.len() * agents, "the number of actions");
        let step = |(world, actions): (&mut World<G>, &[usize])| {
            actions
                .iter()
                .enumerate()
                .for_each(|(agent, &action)| world.actions.set_discrete(agent, action));
            world.step(&self.roster)?;
            let own = world.rewards.payments.iter().filter(|paid| paid.agent < agents);
            Ok((own.map(|paid| paid.amount).sum::<f32>() / agents as f32, world.outcome))
        };
        self.worlds.iter_mut().zip(actions.chunks_exact(agents)).map(step).collect()
    }

    /// Starts a new episode in a world.
    pub fn restart(&mut self, world: usize) -> Result<()> {
        self.rival.begin_episode(world);
        self.episodes_started += 1;
        self.worlds[world].reset(&self.roster, self.seed.child(self.episodes_started - 1))
    }

    /// What a checkpoint needs.
    pub fn state(&self) -> ArenaState {
        ArenaState {
            worlds: self.worlds.iter().map(World::save).collect(),
            episodes_started: self.episodes_started,
        }
    }

    /// Goes back to a [`state`](Self::state). Games without snapshots start new episodes.
    pub fn restore(&mut self, state: ArenaState) -> Result<()> {
        self.episodes_started = state.episodes_started;
        (0..self.worlds.len()).zip(state.worlds).try_for_each(|(world, saved)| match saved {
            Some(saved) => self.worlds[world].restore(saved),
            None => self.restart(world),
        })
    }
}

//! A batch of worlds, and the checks between a game and its players.

use crate::game::{ActionSpace, Score, Status, Team};
use crate::game::{Actions, Attention, Game, Observation, Outcome, Rewards, Roster};
use crate::random::Seed;
use crate::{Error, Policy, Result, Rng};

/// A game with an episode in progress.
#[derive(Clone)]
pub(crate) struct World<G> {
    pub game: G,
    pub episode: Episode,
    pub actions: Actions,
    pub attention: Attention,
    pub rewards: Rewards,
    pub outcome: Outcome,
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Episode {
    /// The game's chances are apart from the players', so that all policies meet the same ones.
    game_rng: Rng,
    players_rng: Rng,
    pub steps: u64,
    /// The sum of the first team's rewards.
    team_return: f64,
}

#[cfg(feature = "learn")]
pub(crate) type SavedWorld = (serde_bytes::ByteBuf, Episode);

impl Episode {
    fn new(seed: Seed) -> Self {
        let (game_rng, players_rng) = (seed.child(0).rng(), seed.child(1).rng());
        Self { game_rng, players_rng, steps: 0, team_return: 0.0 }
    }
}

impl<G: Game> World<G> {
    pub fn new(game: G, roster: &Roster, seed: Seed) -> Result<Self> {
        let mut world = Self {
            game,
            episode: Episode::new(seed),
            actions: Actions::new(roster),
            attention: Attention::new(roster),
            rewards: Rewards::default(),
            outcome: Outcome::Running,
        };
        world.reset(roster, seed)?;
        Ok(world)
    }

    pub fn reset(&mut self, roster: &Roster, seed: Seed) -> Result<()> {
        (self.episode, self.outcome) = (Episode::new(seed), Outcome::Running);
        self.attention.clear();
        self.game.reset(&mut self.episode.game_rng);
        if (0..roster.agent_count()).all(|agent| self.game.status(agent) == Status::Left) {
            return Err(Error::Game("an episode starts with every agent gone".into()));
        }
        Ok(())
    }

    /// What a checkpoint needs, if the game can say.
    #[cfg(feature = "learn")]
    pub fn save(&self) -> Option<SavedWorld> {
        Some((self.game.snapshot()?.into(), self.episode.clone()))
    }

    #[cfg(feature = "learn")]
    pub fn restore(&mut self, (snapshot, episode): SavedWorld) -> Result<()> {
        self.episode = episode;
        self.game.restore(&snapshot)
    }

    pub fn is_running(&self) -> bool {
        self.outcome == Outcome::Running
    }

    /// Fills any room after the observation with the agent's [`mask`](Self::mask).
    pub fn observe(&self, team: &Team, agent: usize, row: &mut [f32]) -> Result<()> {
        row.fill(0.0);
        self.observe_in_zeros(team, agent, row);
        self.check_observation(agent, row)
    }

    fn observe_in_zeros(&self, team: &Team, agent: usize, row: &mut [f32]) {
        let (row, mask) = row.split_at_mut(team.observation.width());
        self.mask(agent, mask);
        self.game.observe(agent, &mut Observation::in_zeros(&team.observation, row));
    }

    fn check_observation(&self, agent: usize, row: &[f32]) -> Result<()> {
        if are_finite(row) {
            return Ok(());
        }
        let place = row.iter().position(|x| !x.is_finite()).unwrap_or_default();
        Err(Error::Game(format!(
            "after step {}, number {place} of agent {agent}'s observation is {}",
            self.episode.steps, row[place]
        )))
    }

    /// 1 for each action that is allowed. After an episode's end none may be, and then all count.
    pub fn mask(&self, agent: usize, mask: &mut [f32]) {
        mask.iter_mut()
            .enumerate()
            .for_each(|(action, entry)| *entry = u8::from(self.game.allows(agent, action)).into());
        if !mask.contains(&1.0) {
            mask.fill(1.0);
        }
    }

    pub fn step(&mut self, roster: &Roster) -> Result<()> {
        self.check_actions(roster)?;
        self.rewards.clear();
        self.outcome = self.game.step(&self.actions, &mut self.rewards, &mut self.episode.game_rng);
        self.episode.steps += 1;
        for paid in &self.rewards.payments {
            let nodes = roster.team_of(paid.agent).map(|team| team.observation.nodes);
            let problem = match (nodes, paid.node) {
                (None, _) => "who does not exist".to_owned(),
                (Some(nodes), Some(node)) if node >= nodes => format!("for node {node} of {nodes}"),
                _ if !paid.amount.is_finite() => format!("a reward of {}", paid.amount),
                _ => {
                    if paid.agent < roster.teams[0].agents {
                        self.episode.team_return += f64::from(paid.amount);
                    }
                    continue;
                }
            };
            let (step, agent) = (self.episode.steps, paid.agent);
            return Err(Error::Game(format!("step {step} pays agent {agent} {problem}")));
        }
        Ok(())
    }

    /// The game's own scores for a finished episode, then those that every game has.
    pub fn scores(&self, roster: &Roster) -> Vec<Score> {
        let Episode { steps, team_return, .. } = self.episode;
        let mut scores = self.game.scores();
        let common = [
            Score::mean("mean_return", team_return / roster.teams[0].agents as f64),
            Score::mean("mean_team_return", team_return),
            Score::mean("mean_steps", steps as f64),
        ];
        // A game may put one of these first, as its headline.
        let missing =
            common.map(|score| scores.iter().all(|own| own.name != score.name).then_some(score));
        scores.extend(missing.into_iter().flatten());
        scores
    }

    fn check_actions(&self, roster: &Roster) -> Result<()> {
        for (index, team) in roster.teams.iter().enumerate() {
            for agent in roster.agents_of(index).filter(|&a| self.game.status(a) == Status::Acting)
            {
                let action = self.actions.continuous(agent);
                let is_discrete = matches!(team.action, ActionSpace::Discrete(_));
                let problem = if !team.action.contains(action) {
                    format!("but must choose {}", team.action)
                } else if is_discrete && !self.game.allows(agent, self.actions.discrete(agent)) {
                    "which the game does not allow now".to_owned()
                } else {
                    continue;
                };
                return Err(Error::Policy(format!("agent {agent} chose {action:?}, {problem}")));
            }
        }
        Ok(())
    }
}

/// Only a full exponent carries into the sign. With no early exit, this is vectorised.
#[inline]
fn are_finite(values: &[f32]) -> bool {
    let carries = values.iter().fold(0, |all, value| all | (value.abs().to_bits() + (1 << 23)));
    carries >> 31 == 0
}

/// One agent in one world of a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seat {
    /// The world's place in the batch.
    pub world: usize,
    /// The agent's number in its game.
    pub agent: usize,
}

/// One team's move in a batch of worlds: what a [`Policy`] reads, and where it writes.
pub struct Turn<'a, G> {
    team: &'a Team,
    first_agent: usize,
    seats: &'a [Seat],
    worlds: &'a mut [World<G>],
}

impl<'a, G: Game> Turn<'a, G> {
    /// The team whose move it is.
    pub fn team(&self) -> &'a Team {
        self.team
    }

    /// The number of the team's first agent.
    pub fn first_agent(&self) -> usize {
        self.first_agent
    }

    /// The agents that must act, world by world. Never empty.
    pub fn seats(&self) -> &'a [Seat] {
        self.seats
    }

    /// What each seat observes, row after row.
    pub fn observations(&self) -> Result<Vec<f32>> {
        observe(self.worlds, self.team, self.seats, self.team.observation.width())
    }

    /// For each seat and each discrete action, 1 if the game allows it, and else 0.
    pub fn masks(&self) -> Vec<f32> {
        let choices = self.team.action.choices();
        let mut masks = vec![0.0; self.seats.len() * choices];
        for (seat, mask) in self.seats.iter().zip(masks.chunks_exact_mut(choices.max(1))) {
            self.worlds[seat.world].mask(seat.agent, mask);
        }
        masks
    }

    /// A world's game, its actions to fill in, and a generator for the players' own chances.
    pub fn world(&mut self, world: usize) -> (&G, &mut Actions, &mut Rng) {
        let World { game, actions, episode, .. } = &mut self.worlds[world];
        (game, actions, &mut episode.players_rng)
    }

    /// Tells replays which agents speak in this step.
    pub fn set_speakers(&mut self, world: usize, agents: impl IntoIterator<Item = usize>) {
        self.worlds[world].attention.set_speakers(agents);
    }

    /// Tells replays how much an agent attends to each node of its observation.
    pub fn set_attention(&mut self, seat: Seat, weights: &[f32]) {
        self.worlds[seat.world].attention.set(seat.agent, weights);
    }
}

/// The agents of `team` that act now.
pub(crate) fn seats<G: Game>(worlds: &[World<G>], roster: &Roster, team: usize) -> Vec<Seat> {
    let mut seats = Vec::with_capacity(worlds.len() * roster.teams[team].agents);
    for (index, world) in worlds.iter().enumerate().filter(|(_, world)| world.is_running()) {
        let acting = roster.agents_of(team).filter(|&a| world.game.status(a) == Status::Acting);
        seats.extend(acting.map(|agent| Seat { world: index, agent }));
    }
    seats
}

pub(crate) fn observe<G: Game>(
    worlds: &[World<G>],
    team: &Team,
    seats: &[Seat],
    width: usize,
) -> Result<Vec<f32>> {
    let mut rows = vec![0.0; seats.len() * width];
    for (seat, row) in seats.iter().zip(rows.chunks_exact_mut(width)) {
        worlds[seat.world].observe_in_zeros(team, seat.agent, row);
    }
    // Reading a row straight after it is written would stall the processor.
    if !are_finite(&rows) {
        for (seat, row) in seats.iter().zip(rows.chunks_exact(width)) {
            worlds[seat.world].check_observation(seat.agent, row)?;
        }
    }
    Ok(rows)
}

/// Has `policy` choose for `team` in the running worlds that are `chosen`.
pub(crate) fn decide<G: Game>(
    worlds: &mut [World<G>],
    roster: &Roster,
    team: usize,
    policy: &mut dyn Policy<G>,
    chosen: impl Fn(usize) -> bool,
) -> Result<()> {
    let mut seats = seats(worlds, roster, team);
    seats.retain(|seat| chosen(seat.world));
    if seats.is_empty() {
        return Ok(());
    }
    let first_agent = roster.agents_of(team).start;
    policy.act(&mut Turn { team: &roster.teams[team], first_agent, seats: &seats, worlds })
}

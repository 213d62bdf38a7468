//! Plays a game at random, looking for breaches of its contract.

use super::{Game, Roster, Score, Status};
use crate::error::catch_panic;
use crate::evaluation::Tally;
use crate::random::{Purpose, Seed};
use crate::worlds::{self, World};
use crate::{Error, Random, Result};

const EPISODES: u64 = 20;
const LONGEST_EPISODE: u64 = 100_000;

/// Plays 20 episodes at random, several times each, and names the first thing that the game does
/// wrong: a panic, a number that is not finite, an episode that never ends, an agent that comes back
/// or is paid after it left, a reward for a node that was not observed, chance or memory outside
/// the seed, or a snapshot that does not restore. Call it in a test.
pub fn check<G: Game>(game: &G) -> Result<()> {
    let roster = Roster::new(guarded("teams", || game.teams())?)?;
    let (mut used, mut scores) = (game.clone(), Vec::new());
    for episode in 0..EPISODES {
        let seed = Seed::new(episode, Purpose::Evaluation);
        let start = |game: &G| guarded("reset", || World::new(game.clone(), &roster, seed))?;
        let first = play(start(game)?, &roster, None)?;
        first.compare(
            &play(start(game)?, &roster, None)?,
            "with the same seed and actions; draw all chances from the generator that is passed in",
        )?;
        first.compare(
            &play(start(&used)?, &roster, None)?,
            "after an earlier episode; `reset` must clear everything",
        )?;
        first.compare(
            &play(start(game)?, &roster, Some(&used))?,
            "after `restore`; the snapshot must hold everything that changes",
        )?;
        scores.push(first.scores);
        used = first.game;
    }
    let mut tally = Tally::default();
    scores.iter().try_for_each(|episode| tally.add(episode))
}

/// All that could be seen of one episode.
struct Trace<G> {
    /// For each step, its parts by name.
    steps: Vec<[(&'static str, Vec<f32>); 3]>,
    scores: Vec<Score>,
    game: G,
}

impl<G> Trace<G> {
    fn compare(&self, other: &Self, circumstances: &str) -> Result<()> {
        let mut steps = self.steps.iter().zip(&other.steps).enumerate();
        let difference = steps.find_map(|(step, (ours, theirs))| {
            let (part, _) = ours.iter().zip(theirs).find(|(ours, theirs)| ours != theirs)?;
            Some(format!("the {} of step {} differ", part.0, step + 1))
        });
        let values = |trace: &Self| {
            trace.scores.iter().map(|score| score.value.to_bits()).collect::<Vec<_>>()
        };
        let difference = difference
            .or((values(self) != values(other)).then(|| "the scores or the length differ".into()));
        difference
            .map_or(Ok(()), |difference| Err(Error::Game(format!("{difference} {circumstances}"))))
    }
}

/// With a `spare` game, each step goes on in a copy of that, restored from a snapshot.
fn play<G: Game>(mut world: World<G>, roster: &Roster, spare: Option<&G>) -> Result<Trace<G>> {
    let mut steps = Vec::new();
    let statuses = |game: &G| {
        guarded("status", || (0..roster.agent_count()).map(|a| game.status(a)).collect::<Vec<_>>())
    };
    while world.is_running() {
        if let Some(spare) = spare
            && let Some(snapshot) = guarded("snapshot", || world.game.snapshot())?
        {
            world.game = spare.clone();
            guarded("restore", || world.game.restore(&snapshot))??;
        }
        let before = statuses(&world.game)?;
        let observations = observe(&world, roster, |agent| before[agent] == Status::Acting)?;
        for team in 0..roster.teams.len() {
            let worlds = std::slice::from_mut(&mut world);
            guarded("allows", || worlds::decide(worlds, roster, team, &mut Random, |_| true))??;
        }
        guarded("scene", || world.game.scene(&world.attention))?;
        guarded("step", || world.step(roster))??;
        let after = statuses(&world.game)?;
        if let Some(problem) = breach(&world, roster, [&before, &after], &observations) {
            return Err(Error::Game(format!("step {} {problem}", world.episode.steps)));
        }
        if world.outcome == super::Outcome::Truncated {
            observe(&world, roster, |agent| after[agent] != Status::Left)?;
        }
        steps.push([
            ("observations", observations.concat()),
            ("rewards", (0..after.len()).map(|agent| world.rewards.total(agent)).collect()),
            ("statuses", after.into_iter().map(|status| f32::from(status as u8)).collect()),
        ]);
    }
    guarded("scene", || world.game.scene(&world.attention))?;
    Ok(Trace { steps, scores: guarded("scores", || world.scores(roster))?, game: world.game })
}

/// A row for each agent, which is empty unless it `looks`.
fn observe<G: Game>(
    world: &World<G>,
    roster: &Roster,
    looks: impl Fn(usize) -> bool,
) -> Result<Vec<Vec<f32>>> {
    let mut rows = vec![Vec::new(); roster.agent_count()];
    for (index, team) in roster.teams.iter().enumerate() {
        for agent in roster.agents_of(index).filter(|&agent| looks(agent)) {
            rows[agent].resize(team.observation.width(), 0.0);
            guarded("observe", || world.observe(team, agent, &mut rows[agent]))??;
        }
    }
    Ok(rows)
}

/// What the step just played did wrong, if anything.
fn breach<G: Game>(
    world: &World<G>,
    roster: &Roster,
    [before, after]: [&[Status]; 2],
    seen: &[Vec<f32>],
) -> Option<String> {
    if world.game.teams() != roster.teams {
        return Some("changes `teams`, which must stay the same".into());
    }
    if world.is_running() && world.episode.steps >= LONGEST_EPISODE {
        return Some(
            "has still not ended the episode; return `Outcome::Truncated` at a time limit".into(),
        );
    }
    if let Some(agent) =
        (0..before.len()).find(|&a| before[a] == Status::Left && after[a] != Status::Left)
    {
        return Some(format!(
            "brings back agent {agent}, who had left; use `Status::Waiting` for a pause"
        ));
    }
    world.rewards.payments.iter().filter(|paid| paid.amount != 0.0).find_map(|paid| {
        let (agent, row) = (paid.agent, &seen[paid.agent]);
        let nodes = roster.team_of(agent)?.observation.nodes;
        match paid.node {
            _ if before[agent] == Status::Left => {
                Some(format!("pays agent {agent}, who had left and cannot learn from it"))
            }
            Some(node) if !row.is_empty() && row[row.len() - nodes + node] == 0.0 => {
                Some(format!("pays agent {agent} for node {node}, which it did not observe"))
            }
            _ => None,
        }
    })
}

fn guarded<T>(method: &str, call: impl FnOnce() -> T) -> Result<T> {
    catch_panic(call).map_err(|message| Error::Game(format!("`{method}` {message}")))
}

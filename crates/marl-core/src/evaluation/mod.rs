//! Playing episodes to measure and record policies.
//!
//! A seed fixes the episodes, so policies that share one are compared on the same starts. They
//! are never episodes that a run trained or drew its curve on.

mod summary;

use std::ops::Range;

use rayon::prelude::*;

use crate::game::{Roster, Score};
use crate::random::{Purpose, Seed};
use crate::scene::Scene;
use crate::settings::within;
use crate::worlds::{self, World};
use crate::{Contender, Error, Game, Policy, Result, Task};
pub use summary::{Estimate, Evaluation, Label, Summary};
pub(crate) use summary::{Moments, Tally};

/// Enough worlds for a network to work on whole matrices, and few enough to share out evenly.
const WORLDS_PER_BATCH: usize = 16;
/// The scores of this many episodes wait in memory at a time.
const EPISODES_PER_WAVE: usize = 1024 * WORLDS_PER_BATCH;
const MOST_EPISODES: usize = 10_000_000;
const LONGEST_EPISODE: u64 = 1_000_000;
const LONGEST_RECORDING: usize = 10_000;

/// Plays `episodes` on all threads, with one policy for each team.
///
/// Besides the game's own [scores](Game::scores), it measures the first team's `mean_return` (per
/// agent) and `mean_team_return` (their sum), and `mean_steps`.
pub fn evaluate<G: Game>(
    game: &G,
    policies: &[&dyn Policy<G>],
    episodes: usize,
    seed: u64,
) -> Result<Summary> {
    evaluate_from(game, policies, episodes, Seed::new(seed, Purpose::Evaluation))
}

pub(crate) fn evaluate_from<G: Game>(
    game: &G,
    policies: &[&dyn Policy<G>],
    episodes: usize,
    seed: Seed,
) -> Result<Summary> {
    within("episodes", episodes, 1..=MOST_EPISODES)?;
    let mut tally = Tally::default();
    for start in (0..episodes).step_by(EPISODES_PER_WAVE) {
        let end = episodes.min(start + EPISODES_PER_WAVE);
        let batches = (start..end).into_par_iter().step_by(WORLDS_PER_BATCH).map(|first| {
            play(game, policies, first..end.min(first + WORLDS_PER_BATCH), seed, |_| Ok(()))
        });
        // Adding in the episodes' order keeps every sum the same on any number of threads.
        for scores in batches.collect::<Result<Vec<_>>>()?.iter().flatten() {
            tally.add(scores)?;
        }
    }
    Ok(tally.summary())
}

/// Evaluates each contender on the same episodes of `task`, in a `scenario` or as it is.
pub fn compare<T: Task>(
    task: &T,
    scenario: Option<&str>,
    contenders: &[Contender<T::Game>],
    episodes: usize,
    seed: u64,
) -> Result<Vec<Evaluation>> {
    let task = task.in_any_scenario(scenario)?;
    let label = task.label(scenario)?;
    let evaluate = |Contender { name, policy }: &Contender<T::Game>| {
        let summary =
            against_rival(&task, policy.as_ref(), |game, all| evaluate(game, all, episodes, seed))?;
        Ok(Evaluation { policy: name.clone(), label: label.clone(), summary })
    };
    contenders.iter().map(evaluate).collect()
}

/// Calls `play` with the task's game, `policy` for its first team, and its rival for any others.
pub fn against_rival<T: Task, R>(
    task: &T,
    policy: &dyn Policy<T::Game>,
    play: impl FnOnce(&T::Game, &[&dyn Policy<T::Game>]) -> R,
) -> R {
    let (game, rival) = (task.game(), task.rival());
    let mut policies = vec![policy];
    policies.resize(game.teams().len(), rival.as_ref());
    play(&game, &policies)
}

/// The scenes of the episode that [`evaluate`] plays first with this seed: one before each step,
/// and one at the end.
pub fn record<G: Game>(game: &G, policies: &[&dyn Policy<G>], seed: u64) -> Result<Vec<Scene>> {
    let mut scenes = Vec::new();
    play(game, policies, 0..1, Seed::new(seed, Purpose::Evaluation), |world| {
        within("the number of steps in a replay", scenes.len(), ..=LONGEST_RECORDING)?;
        let scene = world.game.scene(&world.attention);
        scenes.push(scene.ok_or_else(|| Error::Game("it has no `scene` to draw".into()))?);
        Ok(())
    })?;
    Ok(scenes)
}

/// Plays some episodes side by side. `watch` sees each world before each step, and at its end.
fn play<G: Game>(
    game: &G,
    policies: &[&dyn Policy<G>],
    episodes: Range<usize>,
    seed: Seed,
    mut watch: impl FnMut(&World<G>) -> Result<()>,
) -> Result<Vec<Vec<Score>>> {
    let roster = Roster::new(game.teams())?;
    let (teams, given) = (roster.teams.len(), policies.len());
    if teams != given {
        return Err(Error::Policy(format!("{teams} teams need as many policies, not {given}")));
    }
    let worlds =
        episodes.map(|episode| World::new(game.clone(), &roster, seed.child(episode as u64)));
    let mut worlds = worlds.collect::<Result<Vec<_>>>()?;
    let mut policies: Vec<_> =
        policies.iter().map(|&policy| dyn_clone::clone_box(policy)).collect();
    for policy in &mut policies {
        (0..worlds.len()).for_each(|world| policy.begin_episode(world));
    }

    while worlds.iter().any(World::is_running) {
        for (team, policy) in policies.iter_mut().enumerate() {
            worlds::decide(&mut worlds, &roster, team, policy.as_mut(), |_| true)?;
        }
        for world in worlds.iter_mut().filter(|world| world.is_running()) {
            watch(world)?;
            world.step(&roster)?;
            if !world.is_running() {
                world.attention.clear();
                watch(world)?;
            } else if world.episode.steps >= LONGEST_EPISODE {
                let problem = format!("an episode has not ended after {LONGEST_EPISODE} steps");
                return Err(Error::Game(problem));
            }
        }
    }
    Ok(worlds.iter().map(|world| world.scores(&roster)).collect())
}

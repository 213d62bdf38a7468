//! From the names on the command line to policies, and the games that they play.

use std::path::Path;

use anyhow::{Context, Result, bail};
use marl_core::evaluation::{Evaluation, evaluate, record};
use marl_core::run::RunFolder;
use marl_core::settings::Overrides;
use marl_core::{Contender, Error, Task};
use marl_report::Replay;

use crate::arguments::{Common, Episodes};
use crate::catalogue::Entry;

/// Policies to compare. A run plays by its saved settings, and a named policy by the first run's.
pub struct Lineup<T: Task> {
    pub players: Vec<Player<T>>,
    changes: Overrides,
}

pub struct Player<T: Task> {
    contender: Contender<T::Game>,
    settings: T,
}

enum Source<T: Task> {
    Named(Contender<T::Game>),
    Run(RunFolder),
}

impl<T: Task> Lineup<T> {
    /// Each name is one of the task's policies, or else a run folder.
    pub fn new(entry: &Entry<T>, names: &[String], common: &Common) -> Result<Self> {
        let named = T::baselines();
        let source = |name: &String| match named.iter().find(|known| known.name == *name) {
            Some(contender) => Ok(Source::Named(contender.clone())),
            None if Path::new(name).exists() => RunFolder::open(name).map(Source::Run),
            None => {
                let known = named.iter().map(|known| known.name.as_str()).chain(["a run folder"]);
                Err(Error::unknown("policy", name, known))
            }
        };
        Self::load(entry, names.iter().map(source).collect::<Result<_, _>>()?, common)
    }

    /// The runs, and then the task's own policies.
    pub fn of_runs(entry: &Entry<T>, runs: &[RunFolder], common: &Common) -> Result<Self> {
        let named = T::baselines().into_iter().map(Source::Named);
        Self::load(entry, runs.iter().cloned().map(Source::Run).chain(named).collect(), common)
    }

    fn load(entry: &Entry<T>, sources: Vec<Source<T>>, common: &Common) -> Result<Self> {
        let (changes, device) = (common.changes()?, common.device.open()?);
        if let Some(key) = changes.keys().find(|key| !key.starts_with("game.")) {
            bail!("`{key}` is not a setting of the game; only `game.*` can be set here");
        }
        let first_run = sources.iter().find_map(|source| match source {
            Source::Run(run) => Some(run.game::<T>()),
            Source::Named(_) => None,
        });
        let shared = first_run.transpose()?.unwrap_or_default();
        let player = |source| match source {
            Source::Named(contender) => Ok(Player { contender, settings: shared.clone() }),
            Source::Run(run) => {
                let settings = run.game()?;
                let policy = (entry.algorithm(run.algorithm())?.load)(&run.policy_path(), &device)?;
                Ok(Player { contender: Contender { name: run.name(), policy }, settings })
            }
        };
        Ok(Self { players: sources.into_iter().map(player).collect::<Result<_>>()?, changes })
    }

    /// Every player in every scenario, one result at a time. Bad names and settings fail first.
    pub fn evaluate(
        &self,
        scenarios: &[String],
        episodes: &Episodes,
    ) -> Result<impl Iterator<Item = Result<Evaluation>>> {
        let mut matches = Vec::new();
        for scenario in expand::<T>(scenarios) {
            for player in &self.players {
                matches.push((&player.contender, self.game(player, scenario)?));
            }
        }
        Ok(matches.into_iter().map(|(Contender { name, policy }, (scenario, game))| {
            let summary = evaluate(&game, &[policy.as_ref()], episodes.count, episodes.seed)
                .with_context(|| format!("{name} in {scenario}"))?;
            Ok(Evaluation { policy: name.clone(), scenario, summary })
        }))
    }

    pub fn replay(&self, player: &Player<T>, scenario: Option<&str>, seed: u64) -> Result<Replay> {
        let (Contender { name, policy }, (scenario, game)) =
            (&player.contender, self.game(player, scenario)?);
        let title = format!("{name} in {scenario}");
        let scenes = record(&game, &[policy.as_ref()], seed).context(title.clone())?;
        Ok(Replay::new(title, scenes))
    }

    /// The scenario's name, and its game.
    fn game(&self, player: &Player<T>, scenario: Option<&str>) -> Result<(String, T::Game)> {
        let start = match scenario {
            Some(name) => player.settings.in_scenario(name)?,
            None => player.settings.clone(),
        };
        let settings = self.changes.apply_to_game(start)?;
        Ok((scenario.unwrap_or_else(|| settings.scenario_name()).to_owned(), settings.game()))
    }
}

/// `None` stands for the settings as they are.
pub fn expand<T: Task>(scenarios: &[String]) -> Vec<Option<&str>> {
    let named = scenarios.iter().flat_map(|name| match name.as_str() {
        "all" => T::scenarios().iter().map(|scenario| Some(scenario.name)).collect(),
        name => vec![Some(name)],
    });
    let named: Vec<_> = named.collect();
    if named.is_empty() { vec![None] } else { named }
}

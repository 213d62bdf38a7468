//! From the names on the command line to policies, and the games that they play.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail};
use marl_cli::note;
use marl_core::evaluation::{Evaluation, Label, against_rival, evaluate, record};
use marl_core::run::RunFolder;
use marl_core::settings::{Overrides, Unused, list};
use marl_core::{Contender, Error, Task};
use marl_report::{Replay, Report};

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
    File(String),
    Run(RunFolder),
}

impl<T: Task> Lineup<T> {
    /// Each name is one of the task's policies, a run folder or a policy file. Without any, it has
    /// every named policy that suits the game.
    pub fn new(entry: &Entry<T>, names: &[String], common: &Common) -> Result<Self> {
        if names.is_empty() {
            return Self::of_runs(entry, &[], common);
        }
        let named = T::baselines();
        let source = |name: &String| match named.iter().find(|known| known.name == *name) {
            Some(_) if RunFolder::exists(name) => {
                bail!(
                    "`{name}` is both a named policy and a run folder; rename the folder, or write ./{name} for it"
                )
            }
            Some(contender) => Ok(Source::Named(contender.clone())),
            None if Path::new(name).is_file() => Ok(Source::File(name.clone())),
            None if Path::new(name).exists() => Ok(Source::Run(RunFolder::open(name)?)),
            None => {
                let others = ["a run folder", "a policy file"];
                let known = named.iter().map(|known| known.name.as_str()).chain(others);
                Err(Error::unknown("policy", name, known).into())
            }
        };
        Self::load(entry, names.iter().map(source).collect::<Result<_>>()?, common)
    }

    /// The runs, and then the task's own policies that suit the game.
    pub fn of_runs(entry: &Entry<T>, runs: &[RunFolder], common: &Common) -> Result<Self> {
        let named = T::baselines().into_iter().map(Source::Named);
        let mut lineup = Self::load(
            entry,
            runs.iter().cloned().map(Source::Run).chain(named).collect(),
            common,
        )?;
        for player in lineup.players.split_off(runs.len()) {
            let name = &player.contender.name;
            match lineup.changes.apply_to_game(player.settings.clone())?.suits(name) {
                true => lineup.players.push(player),
                false => note(format_args!(
                    "`{name}` cannot play under these settings, and is left out."
                )),
            }
        }
        Ok(lineup)
    }

    fn load(entry: &Entry<T>, sources: Vec<Source<T>>, common: &Common) -> Result<Self> {
        let (changes, device) = (common.changes()?, common.device.open()?);
        if let Some(key) = changes.keys().find(|key| !key.starts_with("game.")) {
            bail!("`{key}` is not a setting of the game; only `game.*` can be set here");
        }
        let first_run = sources.iter().find_map(|source| match source {
            Source::Run(run) => Some(run.game::<T>()),
            _ => None,
        });
        let shared = first_run.transpose()?.unwrap_or_default();
        let load = |name: String, path: &Path| -> Result<_> {
            let policy = entry.load(path, &device)?;
            Ok(Contender { name, policy })
        };
        let player = |source| match source {
            Source::Named(contender) => Ok(Player { contender, settings: shared.clone() }),
            Source::File(name) => Ok(Player {
                contender: load(name.clone(), name.as_ref())?,
                settings: shared.clone(),
            }),
            Source::Run(run) if !run.policy_path().exists() => {
                bail!(
                    "{}: this run has no policy yet, since it has saved no checkpoint",
                    run.name()
                )
            }
            Source::Run(run) => Ok(Player {
                settings: run.game()?,
                contender: load(run.name(), &run.policy_path())?,
            }),
        };
        let players = sources.into_iter().map(player).collect::<Result<_>>()?;
        let lineup = Self { players, changes };
        lineup.print_notes();
        Ok(lineup)
    }

    /// Each note once, though several players share its game. Bad settings are refused later.
    fn print_notes(&self) {
        let mut games: Vec<_> = self.players.iter().map(|player| player.settings.clone()).collect();
        games.dedup_by_key(|game| list(game));
        let games = games.into_iter().flat_map(|game| self.changes.apply_to_game(game));
        for line in games.flat_map(|game| game.notes()).collect::<BTreeSet<_>>() {
            note(line);
        }
    }

    /// Every player in every scenario, one result at a time. Bad names and settings fail first.
    pub fn evaluate(
        &self,
        scenarios: &[String],
        episodes: &Episodes,
    ) -> Result<impl Iterator<Item = Result<Evaluation>>> {
        let mut matches = Vec::new();
        for scenario in T::expand_scenarios(scenarios) {
            for player in &self.players {
                matches.push((&player.contender, self.task(player, scenario)?));
            }
        }
        self.check_all_used(matches.iter().map(|(_, (_, task))| task))?;
        Ok(matches.into_iter().map(|(Contender { name, policy }, (scenario, task))| {
            let summary = against_rival(&task, policy.as_ref(), |game, all| {
                evaluate(game, all, episodes.count, episodes.seed)
            })
            .with_context(|| format!("{name} in {scenario}"))?;
            Ok(Evaluation { policy: name.clone(), label: scenario, summary })
        }))
    }

    fn replay(&self, player: &Player<T>, scenario: Option<&str>, seed: u64) -> Result<Replay> {
        let (Contender { name, policy }, (scenario, task)) =
            (&player.contender, self.task(player, scenario)?);
        let title = format!("{name} in {scenario}");
        let scenes = against_rival(&task, policy.as_ref(), |game, all| record(game, all, seed))
            .context(title.clone())?;
        Ok(Replay::new(title, scenes))
    }

    /// The last player's replay, for which every change must be of use.
    pub fn watch(&self, scenario: Option<&str>, seed: u64) -> Result<Replay> {
        let player = &self.players[self.players.len() - 1];
        self.check_all_used([&self.task(player, scenario)?.1])?;
        self.replay(player, scenario, seed)
    }

    /// Adds a player's replay and its own charts.
    pub fn show(
        &self,
        report: Report,
        player: &Player<T>,
        scenario: Option<&str>,
        seed: u64,
    ) -> Result<Report> {
        let Contender { name, policy } = &player.contender;
        let charts = policy.charts(&self.task(player, scenario)?.1.game(), seed)?;
        Ok(report
            .with_policy_charts(name, &charts)?
            .with_replay(self.replay(player, scenario, seed)?))
    }

    /// Refuses a change that none of the games in `tasks` would read.
    fn check_all_used<'a>(&self, tasks: impl IntoIterator<Item = &'a T>) -> Result<()> {
        let each = tasks.into_iter().map(|task| task.unused_settings(false));
        let unused: Unused = each.reduce(|all, next| all.shared_with(&next)).unwrap_or_default();
        Ok(unused.when(true, &["game.training"], "only training reads it").refuse(&self.changes)?)
    }

    /// The settings that `player` plays by in a scenario, with its label.
    fn task(&self, player: &Player<T>, scenario: Option<&str>) -> Result<(Label, T)> {
        let settings = self.changes.apply_to_game(player.settings.in_any_scenario(scenario)?)?;
        Ok((settings.label(scenario)?, settings))
    }
}

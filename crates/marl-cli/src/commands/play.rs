//! `marl eval`, `marl watch` and `marl report`

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use marl_cli::check_replaceable;
use marl_core::Task;
use marl_core::run::RunFolder;
use marl_report::{Replay, Report, Table};

use super::lineup::Lineup;
use crate::arguments;
use crate::catalogue::Entry;

pub fn eval<T: Task>(entry: &Entry<T>, arguments: &arguments::Eval) -> Result<()> {
    let lineup = Lineup::new(entry, &arguments.policy, &arguments.common)?;
    let mut results = lineup.evaluate(&arguments.scenario, &arguments.episodes)?;
    if arguments.json {
        return results.try_for_each(|result| Ok(writeln!(io::stdout(), "{}", result?.to_json())?));
    }
    Ok(marl_cli::print_table(&Table::of_all_metrics(&results.collect::<Result<Vec<_>>>()?))?)
}

pub fn watch<T: Task>(entry: &Entry<T>, arguments: &arguments::Watch) -> Result<()> {
    Replay::check_output(&arguments.out)?;
    check_replaceable(&arguments.out, arguments.force)?;
    let lineup = Lineup::new(entry, arguments.policy.as_slice(), &arguments.common)?;
    lineup.watch(arguments.scenario.as_deref(), arguments.seed)?.save(&arguments.out)?;
    Ok(writeln!(io::stdout(), "{}", arguments.out.display())?)
}

pub fn report<T: Task>(
    entry: &Entry<T>,
    runs: &[RunFolder],
    arguments: &arguments::Report,
) -> Result<()> {
    let folder = if let [run] = runs { run.path() } else { Path::new("") };
    let path = arguments.out.clone().unwrap_or_else(|| folder.join("report.html"));
    Report::check_output(&path)?;
    check_replaceable(&path, arguments.force)?;
    let mut report = Report::new(format!("Report on {}", T::NAME)).with_runs(runs)?;

    // A run that failed before its first checkpoint still shows its curves.
    let runs: Vec<_> = runs.iter().filter(|run| run.policy_path().exists()).cloned().collect();
    let lineup = Lineup::of_runs(entry, &runs, &arguments.common)?;
    let results = lineup.evaluate(&arguments.scenario, &arguments.episodes)?;
    report = report.with_results(&results.collect::<Result<Vec<_>>>()?);
    let scenario = T::expand_scenarios(&arguments.scenario)[0];
    for player in &lineup.players[..runs.len()] {
        report = lineup.show(report, player, scenario, arguments.episodes.seed)?;
    }
    report.save(&path)?;
    Ok(writeln!(io::stdout(), "{}", path.display())?)
}

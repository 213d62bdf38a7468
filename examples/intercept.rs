//! Trains GAT+SAC on the interception game, compares it with the scripts, and writes a report.
//!
//!     cargo run --release --example intercept

mod common;

use clap::Parser;
use intercept_sim::Intercept;
use marl_core::evaluation::{compare, record};
use marl_core::run::RunFolder;
use marl_core::sac::GatSac;
use marl_core::{Contender, Task};
use marl_report::{Replay, Report, Table};

fn main() -> anyhow::Result<()> {
    let arguments = common::Arguments::parse();
    let run = arguments.train::<GatSac<Intercept>>()?;

    let (task, policy, seed) = (&run.settings().game, run.policy(), arguments.seed);
    let mut teams = vec![Contender::new("learned", policy.clone())];
    teams.extend(Intercept::scripts());
    let mut results = Vec::new();
    for scenario in ["20v10", "15v10", "10v10"] {
        results.extend(compare(task, Some(scenario), &teams, arguments.episodes(), seed)?);
    }

    let scenes = record(&task.game(), &[&policy], seed)?;
    let report = Report::new("GAT+SAC learns the interception game")
        .with_replay(Replay::new("The learned team, 20 against 10", scenes))
        .with_results(&results)
        .with_runs(&[RunFolder::open(run.path())?])?;
    common::save(&report, run.path())?;
    Ok(marl_cli::print_table(&Table::of_headline(&results))?)
}

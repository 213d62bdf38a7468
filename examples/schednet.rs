//! Trains SchedNet on predator-prey with one speaker a step, and writes a report on who says what.
//!
//!     cargo run --release --example schednet

mod common;

use clap::Parser;
use marl_core::evaluation::{compare, record};
use marl_core::run::RunFolder;
use marl_core::{Contender, Policy, Task};
use marl_report::{Replay, Report, Table};
use schednet_comm::PredatorPrey;
use schednet_comm::learn::SchedNet;

fn main() -> anyhow::Result<()> {
    let arguments = common::Arguments::parse();
    let run = arguments.train::<SchedNet<PredatorPrey>>()?;

    let (task, crew, seed) = (&run.settings().game, run.policy(), arguments.seed);
    let mut teams = vec![Contender::new("learned", crew.clone())];
    teams.extend(PredatorPrey::baselines());
    let results = compare(task, None, &teams, arguments.episodes(), seed)?;

    let game = task.game();
    let report = Report::new("SchedNet learns who speaks, and what to say")
        .with_results(&results)
        .with_policy_charts("the learned team", &crew.charts(&game, seed)?)?
        .with_replay(Replay::new(
            "One chase, with a ring on the speaker",
            record(&game, &[&crew], seed)?,
        ))
        .with_runs(&[RunFolder::open(run.path())?])?;
    common::save(&report, run.path())?;
    Ok(marl_cli::print_table(&Table::of_headline(&results))?)
}

//! Trains the learned solver for truck-and-drone routing, compares it with the search, and writes a
//! report.
//!
//!     cargo run --release --example tspd

mod common;

use clap::Parser;
use marl_core::evaluation::{compare, record};
use marl_core::run::RunFolder;
use marl_core::{Contender, Task};
use marl_report::{Replay, Report, Table};
use tspd_env::Tspd;
use tspd_env::learn::{Decoding, LstmTrainer};

fn main() -> anyhow::Result<()> {
    let arguments = common::Arguments::parse();
    let run = arguments.train::<LstmTrainer>()?;

    let (task, policy, seed) = (&run.settings().game, run.policy(), arguments.seed);
    let decoded =
        |samples, polish| policy.clone().with_decoding(Decoding { samples, polish, seed });
    let mut solvers = vec![
        Contender::new("greedy", decoded(0, false)),
        Contender::new("polished", decoded(0, true)),
        Contender::new("128 samples", decoded(128, false)),
    ];
    solvers.extend(Tspd::policies());
    let results = compare(task, None, &solvers, arguments.episodes(), seed)?;
    marl_cli::print_table(&Table::of_headline(&results))?;

    let report = Report::new("A network learns to route a truck and a drone")
        .with_replay(Replay::new("The greedy tour", record(&task.game(), &[&policy], seed)?))
        .with_results(&results)
        .with_runs(&[RunFolder::open(run.path())?])?;
    common::save(&report, run.path())
}

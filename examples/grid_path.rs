//! Trains HDMADRL on the changing grid, compares it with the planners, and writes a report.
//!
//!     cargo run --release --example grid_path

mod common;

use clap::Parser;
use grid_path_env::GridPath;
use grid_path_env::hdmadrl::Hdmadrl;
use marl_core::evaluation::{compare, record};
use marl_core::run::RunFolder;
use marl_core::{Contender, Task};
use marl_report::{Replay, Report, Table};

fn main() -> anyhow::Result<()> {
    let arguments = common::Arguments::parse();
    let run = arguments.train::<Hdmadrl>()?;

    let (task, policy, seed) = (&run.settings().game, run.policy(), arguments.seed);
    let mut policies = vec![Contender::new("learned", policy.clone())];
    policies.extend(GridPath::planners());
    let mut results = Vec::new();
    for flip_rate in ["0.00", "0.02", "0.10", "0.20"] {
        results.extend(compare(task, Some(flip_rate), &policies, arguments.episodes(), seed)?);
    }
    for table in &Table::of_each_metric(&results)[..2] {
        marl_cli::print_table(table)?;
    }

    let scenes = record(&task.game(), &[&policy], seed)?;
    let report = Report::new("HDMADRL learns to cross a changing grid")
        .with_replay(Replay::new("The learned policy, with a tenth of the cells flipping", scenes))
        .with_results(&results)
        .with_runs(&[RunFolder::open(run.path())?])?;
    common::save(&report, run.path())
}

//! Trains GAT+SAC on the interception game, compares it with the scripts, and writes a report.
//!
//!     cargo run --release --example intercept

use std::path::PathBuf;

use clap::Parser;
use intercept_sim::Intercept;
use marl_core::evaluation::{compare, record};
use marl_core::run::{RunFolder, Settings};
use marl_core::sac::GatSac;
use marl_core::{Contender, DeviceKind, Task};
use marl_report::{Replay, Report, Table};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Trains GAT+SAC on the interception game, and writes a report.
#[derive(Parser)]
struct Arguments {
    /// Fixes the whole run
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Steps to train, instead of the preset's
    #[arg(long)]
    steps: Option<u64>,
    /// Episodes for each policy and scenario
    #[arg(long, default_value = "1000")]
    episodes: std::num::NonZeroU16,
    /// Where the networks run: cpu, or gpu with `--features wgpu`
    #[arg(long, default_value = "cpu")]
    device: DeviceKind,
    /// A new folder for the run and its report [default: runs/intercept-N]
    #[arg(long)]
    out: Option<PathBuf>,
}

fn main() -> anyhow::Result<()> {
    let Arguments { seed, steps, episodes, device, out } = Arguments::parse();
    let mut settings = Settings::<GatSac<Intercept>>::preset("default")?;
    settings.seed = seed;
    settings.run.steps = steps.unwrap_or(settings.run.steps);

    let mut run = marl_cli::start_run(settings, out.as_deref(), &device.open()?)?;
    marl_cli::train(&mut run)?;

    let (task, policy) = (&run.settings().game, run.policy());
    let mut teams = vec![Contender::new("learned", policy.clone())];
    teams.extend(Intercept::scripts());
    let mut results = Vec::new();
    for scenario in ["20v10", "15v10", "10v10"] {
        results.extend(compare(task, Some(scenario), &teams, episodes.get().into(), seed)?);
    }
    marl_cli::print_table(&Table::of_headline(&results))?;

    let path = run.path().join("report.html");
    Report::new("GAT+SAC learns the interception game")
        .with_replay(Replay::new(
            "The learned team, 20 against 10",
            record(&task.game(), &[&policy], seed)?,
        ))
        .with_results(&results)
        .with_runs(&[RunFolder::open(run.path())?])?
        .save(&path)?;
    println!("Report: {}", path.display());
    Ok(())
}

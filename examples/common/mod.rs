//! What the studies' examples share: their arguments, the training run, and saving the report.

use std::path::{Path, PathBuf};

use marl_core::DeviceKind;
use marl_core::run::{Learner, Run, Settings};
use marl_report::Report;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Trains a policy, compares it with others, and writes a report.
#[derive(clap::Parser)]
pub struct Arguments {
    /// Fixes the whole run
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Steps to train, instead of the preset's
    #[arg(long, value_parser = marl_cli::count::<u64>)]
    steps: Option<u64>,
    /// Episodes for each policy and scenario
    #[arg(long, default_value = "1000", value_parser = marl_cli::count_within::<usize>(1..=10_000_000))]
    episodes: usize,
    /// Where the networks run: cpu, or gpu with `--features wgpu`
    #[arg(long, default_value = "cpu")]
    device: DeviceKind,
    /// A new folder for the run and its report [default: runs/TASK-N]
    #[arg(long)]
    out: Option<PathBuf>,
}

impl Arguments {
    pub fn episodes(&self) -> usize {
        self.episodes
    }

    /// Trains the task's default preset, with a progress bar.
    pub fn train<L: Learner>(&self) -> anyhow::Result<Run<L>> {
        let mut settings = Settings::<L>::preset("default")?;
        settings.seed = self.seed;
        settings.run.steps = self.steps.unwrap_or(settings.run.steps);
        let mut run = marl_cli::start_run(settings, self.out.as_deref(), &self.device.open()?)?;
        marl_cli::train(&mut run)?;
        Ok(run)
    }
}

pub fn save(report: &Report, folder: &Path) -> anyhow::Result<()> {
    let path = folder.join("report.html");
    report.save(&path)?;
    marl_cli::print_line(format_args!("Report: {}", path.display()))?;
    Ok(())
}

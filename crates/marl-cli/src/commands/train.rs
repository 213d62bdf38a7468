//! `marl train`

use std::io::{self, Write};

use anyhow::{Result, bail};
use marl_core::run::{Learner, Run, RunFolder, Settings};
use marl_core::settings::{Overrides, positive, within};

use crate::arguments::Train;

/// The file's settings, then each `--set`, then the flags.
pub fn changes(arguments: &Train) -> Result<Overrides> {
    let file = arguments.config.as_deref().map(Overrides::read).transpose()?;
    let mut changes = file.unwrap_or_default().then(arguments.common.changes()?);
    if let Some(algo) = &arguments.algo {
        changes = changes.with("algo", algo.as_str());
    }
    if let Some(seed) = arguments.seed {
        changes = changes.with("seed", seed);
    }
    if let Some(steps) = arguments.steps {
        changes = changes.with("run.steps", steps);
    }
    if let Some(seconds) = arguments.seconds {
        within("--seconds", seconds, positive(1e9))?;
        changes = changes.with("run.seconds", seconds);
    }
    Ok(changes)
}

pub fn start<L: Learner>(changes: &Overrides, arguments: &Train) -> Result<()> {
    let settings = Settings::<L>::preset(&arguments.preset)?.with(changes)?;
    let device = arguments.common.device.open()?;
    finish(marl_cli::start_run(settings, arguments.out.as_deref(), &device)?)
}

pub fn resume<L: Learner>(folder: &RunFolder, arguments: &Train) -> Result<()> {
    let changes = changes(arguments)?;
    if let Some(key) = changes.keys().find(|key| !key.starts_with("run.")) {
        bail!("`{key}` cannot change when a run resumes; only `run.*` can");
    }
    finish(Run::<L>::resume(folder.path(), &changes, &arguments.common.device.open()?)?)
}

/// Trains, and prints the run's folder for the next command.
fn finish<L: Learner>(mut run: Run<L>) -> Result<()> {
    marl_cli::train(&mut run)?;
    Ok(writeln!(io::stdout(), "{}", run.path().display())?)
}

//! `marl train`

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, bail};
use marl_core::run::{Learner, Run, Settings};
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

/// Only a run's own file names the program's `version`. A pipe cannot be read a second time.
fn is_saved_by_a_run(config: &Path) -> bool {
    let has_version = |text: String| {
        Overrides::parse(&text, "").is_ok_and(|saved| saved.get("version").is_some())
    };
    config.is_file() && marl_files::read_text(config, 1).is_ok_and(has_version)
}

/// Trains, and prints the run's folder for the next command.
pub fn train<L: Learner>(changes: &Overrides, arguments: &Train) -> Result<()> {
    let device = arguments.common.device.open()?;
    let mut run = match (&arguments.resume, changes.keys().find(|key| !key.starts_with("run."))) {
        (Some(_), Some(key)) => bail!("`{key}` cannot change when a run resumes; only `run.*` can"),
        (Some(folder), None) => Run::resume(folder, changes, &device)?,
        (None, _) => {
            let settings = Settings::<L>::preset(&arguments.preset)?.with(changes)?;
            settings.unused().refuse(&arguments.common.changes()?)?;
            let folder = arguments.out.as_deref();
            match arguments.config.as_deref().is_some_and(is_saved_by_a_run) {
                true => marl_cli::repeat_run(settings, folder, &device)?,
                false => marl_cli::start_run(settings, folder, &device)?,
            }
        }
    };
    marl_cli::train(&mut run)?;
    Ok(writeln!(io::stdout(), "{}", run.path().display())?)
}

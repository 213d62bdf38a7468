//! Training at a terminal.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};
use marl_core::Task;
use marl_core::burn::prelude::Device;
use marl_core::run::{Algorithm, Ending, Learner, Progress, Run, RunFolder, Settings};
use marl_core::settings::Section;
use marl_core::sweep::{Results, Sweep};

use crate::note;
use crate::terminal::Meter;

const RUNS: &str = "runs";

/// Starts a run in `folder`, or else in the first free one of `runs/TASK-1`, `runs/TASK-2`... It refuses
/// a setting that was changed to no effect.
pub fn start_run<L: Learner>(
    settings: Settings<L>,
    folder: Option<&Path>,
    device: &Device,
) -> Result<Run<L>> {
    settings.check()?;
    settings.check_all_used()?;
    create_run(settings, folder, device)
}

/// Like [`start_run`], for settings that an earlier run has recorded. A run may record a setting that
/// it does not read, as in a sweep that shares it between variants, so that is only pointed out.
pub fn repeat_run<L: Learner>(
    settings: Settings<L>,
    folder: Option<&Path>,
    device: &Device,
) -> Result<Run<L>> {
    settings.check()?;
    if let Err(problem) = settings.check_all_used() {
        note(format_args!("{problem}. It is kept as the run recorded it."));
    }
    create_run(settings, folder, device)
}

fn create_run<L: Learner>(
    settings: Settings<L>,
    folder: Option<&Path>,
    device: &Device,
) -> Result<Run<L>> {
    if let Some(folder) = folder {
        return Ok(Run::create(settings, folder, device)?);
    }
    let mut number = 1;
    let folder = loop {
        let folder = Path::new(RUNS).join(format!("{}-{number}", L::Task::NAME));
        // Creating it is what claims it, so runs that start together get one each.
        match fs::create_dir_all(RUNS).map(|()| fs::create_dir(&folder)) {
            Ok(Ok(())) => break folder,
            Ok(Err(error)) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            Ok(Err(error)) | Err(error) => {
                return Err(error).with_context(|| format!("cannot create {}", folder.display()));
            }
        }
    };
    Ok(Run::create(settings, &folder, device).inspect_err(|_| drop(fs::remove_dir(&folder)))?)
}

/// Trains with a progress bar on standard error. Ctrl-C, or a polite kill, saves the run and ends
/// the process with status 130.
pub fn train<L: Learner>(run: &mut Run<L>) -> Result<()> {
    let (folder, first_step, meter) =
        (run.path().display().to_string(), run.steps(), Meter::start()?);
    note(format_args!("Training {} on {} in {folder}", L::NAME, L::Task::NAME));
    run.settings().game.notes().into_iter().for_each(note);
    let ending = run.train_with(|progress| meter.update(progress.fraction, || describe(&progress)));
    let seconds = meter.finish();
    if ending? == Ending::Interrupted {
        let step = run.steps();
        meter.exit_interrupted(&format!(
            "Saved at step {step}. To go on: marl train --resume \"{folder}\""
        ));
    }
    note(match (RunFolder::open(run.path())?.why_untrained()?, run.steps() - first_step) {
        (Some(reason), _) => format!("Nothing was learned: {reason}. Give it more `--steps`."),
        (None, 0) => format!("The run already has its {first_step} steps. Give it more `--steps`."),
        (None, steps) => format!("Trained {steps} steps in {seconds:.1} s"),
    });
    Ok(())
}

/// Runs a sweep in `folder`, with a progress bar and Ctrl-C as in [`train`].
pub fn sweep<T: Task>(
    sweep: &Sweep,
    algorithms: &[Algorithm<T>],
    folder: &Path,
    device: &Device,
) -> Result<Results> {
    let meter = Meter::start()?;
    let results = sweep.run(algorithms, folder, device, |progress| {
        meter.update(progress.fraction, || {
            format!("{} of {} runs done", progress.done, progress.total)
        })
    });
    let seconds = meter.finish();
    let results =
        results?.unwrap_or_else(|| meter.exit_interrupted("Saved. Run the same command to go on."));
    note(format_args!("Swept in {seconds:.1} s"));
    Ok(results)
}

fn describe(progress: &Progress) -> String {
    let headline = progress.latest.and_then(|point| {
        let name = point.names().next()?;
        Some(format!(", {name} {:.2}", point.value(name)?))
    });
    format!("{} steps{}", progress.steps, headline.unwrap_or_default())
}

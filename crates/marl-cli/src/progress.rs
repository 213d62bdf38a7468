//! Training at a terminal.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use marl_core::Task;
use marl_core::burn::prelude::Device;
use marl_core::run::{Ending, Learner, Progress, Run, Settings};

const RUNS: &str = "runs";
const BAR_LENGTH: u64 = 1000;
const BAR_PERIOD: Duration = Duration::from_millis(100);
/// Where standard error is a file, a plain line takes the bar's place.
const LINE_PERIOD: Duration = Duration::from_secs(5);

/// Starts a run in `folder`, or else in the first free one of `runs/TASK-1`, `runs/TASK-2`...
pub fn start_run<L: Learner>(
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
    static TRAINING: AtomicBool = AtomicBool::new(false);
    static INTERRUPTED: AtomicBool = AtomicBool::new(false);
    TRAINING.store(true, Ordering::SeqCst);
    let handler = ctrlc::set_handler(|| match TRAINING.load(Ordering::SeqCst) {
        true => INTERRUPTED.store(true, Ordering::SeqCst),
        false => std::process::exit(130),
    });
    if !matches!(handler, Err(ctrlc::Error::MultipleHandlers)) {
        handler.context("cannot listen for Ctrl-C")?;
    }

    let (folder, first_step) = (run.path().display().to_string(), run.steps());
    eprintln!("Training {} on {} in {folder}", L::NAME, L::Task::NAME);
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {elapsed:>3}  {wide_msg}")?;
    let bar = ProgressBar::new(BAR_LENGTH).with_style(style);
    let period = if bar.is_hidden() { LINE_PERIOD } else { BAR_PERIOD };
    let mut shown = Instant::now();
    let ending = run.train_with(|progress| {
        if shown.elapsed() >= period {
            shown = Instant::now();
            show(&bar, &progress);
        }
        match INTERRUPTED.load(Ordering::SeqCst) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    });
    TRAINING.store(false, Ordering::SeqCst);
    bar.finish_and_clear();

    if ending? == Ending::Interrupted {
        eprintln!("Saved at step {}. To go on: marl train --resume \"{folder}\"", run.steps());
        std::process::exit(130);
    }
    eprintln!("Trained {} steps in {:.1} s", run.steps() - first_step, bar.elapsed().as_secs_f64());
    Ok(())
}

fn show(bar: &ProgressBar, progress: &Progress) {
    let headline = progress.latest.and_then(|point| {
        let name = point.names().next()?;
        Some(format!(", {name} {:.2}", point.value(name)?))
    });
    let message = format!("{} steps{}", progress.steps, headline.unwrap_or_default());
    if bar.is_hidden() {
        eprintln!("{:3.0}%  {message}", 100.0 * progress.fraction);
    }
    bar.set_position((progress.fraction * BAR_LENGTH as f64) as u64);
    bar.set_message(message);
}

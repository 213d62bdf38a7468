//! Working through a sweep: all of it on this machine's cores, or some of its runs.

use std::collections::HashMap;
use std::fs::File;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use burn::prelude::Device;

use super::builds::run_folders;
use super::job::{Job, Outcome};
use super::plan::Plan;
use super::{Results, Sweep};
use crate::run::{Algorithm, Ending, LOCK, RunFolder, lock};
use crate::{Error, Result, Task};

const UNPOISONED: &str = "nothing panics under this lock";

/// How far a sweep has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// Runs that are trained and evaluated, or have failed.
    pub done: usize,
    /// All its distinct runs.
    pub total: usize,
    /// The share of the training that is done, from 0 to 1.
    pub fraction: f64,
}

impl Sweep {
    /// Trains and evaluates whatever `folder` still lacks, one run for each of rayon's threads at
    /// a time. Bad settings fail before any work, whereas a run that fails is listed in the results.
    ///
    /// Returns `None` if `observer` broke. Everything is then saved, and another call goes on.
    pub fn run<T: Task>(
        &self,
        algorithms: &[Algorithm<T>],
        folder: &Path,
        device: &Device,
        observer: impl Fn(Progress) -> ControlFlow<()> + Sync,
    ) -> Result<Option<Results>> {
        let plan = Plan::new(self, algorithms, folder)?;
        let _claim = Self::claim(folder)?;
        let Some(outcomes) = self.work(&plan.distinct_jobs(), device, observer)? else {
            return Ok(None);
        };
        self.gather(&plan, |job| outcomes[&job.name].clone(), device).map(Some)
    }

    /// Creates `folder`, and keeps other sweeps out of it until the file is dropped. [`run`](Self::run) does so itself.
    pub fn claim(folder: &Path) -> Result<File> {
        std::fs::create_dir_all(folder).map_err(marl_files::Error::io("create", folder))?;
        lock(folder)
    }

    /// Whether a sweep has ever [claimed](Self::claim) `folder`. Its runs show that too, because a
    /// copy of the folder may lack the empty lock file.
    pub fn has_claimed(folder: &Path) -> bool {
        let has_lock = folder.join(LOCK).is_file() && !RunFolder::exists(folder);
        has_lock || run_folders(folder).next().is_some()
    }

    /// The names of the runs that `folder` still lacks. To spread a sweep over machines, give each some
    /// of them for [`run_only`](Self::run_only), and then take the [`results`](Self::results).
    pub fn missing<T: Task>(
        &self,
        algorithms: &[Algorithm<T>],
        folder: &Path,
    ) -> Result<Vec<String>> {
        let plan = Plan::new(self, algorithms, folder)?;
        let jobs =
            plan.distinct_jobs().into_iter().filter(|job| job.kept(&self.file.evaluation).is_err());
        Ok(jobs.map(|job| job.name.clone()).collect())
    }

    /// The [notes](Task::notes) on the game that the variants share.
    pub fn notes<T: Task>(
        &self,
        algorithms: &[Algorithm<T>],
        folder: &Path,
    ) -> Result<Vec<String>> {
        Ok(Plan::new(self, algorithms, folder)?.game.notes())
    }

    /// Trains and evaluates the runs with these names, while other processes may work on others.
    /// It fails if any of them does.
    pub fn run_only<T: Task>(
        &self,
        names: &[String],
        algorithms: &[Algorithm<T>],
        folder: &Path,
        device: &Device,
        observer: impl Fn(Progress) -> ControlFlow<()> + Sync,
    ) -> Result<Ending> {
        let plan = Plan::new(self, algorithms, folder)?;
        let mut jobs = plan.distinct_jobs();
        jobs.retain(|job| names.contains(&job.name));
        if let Some(name) = names.iter().find(|&name| jobs.iter().all(|job| job.name != *name)) {
            return Err(self
                .blame(format!("it has no run `{name}`; have its files or the program changed?")));
        }
        let Some(outcomes) = self.work(&jobs, device, observer)? else {
            return Ok(Ending::Interrupted);
        };
        let failure = jobs
            .iter()
            .find_map(|job| Some(Error::run(&job.name, outcomes[&job.name].as_ref().err()?)));
        failure.map_or(Ok(Ending::Finished), Err)
    }

    /// The results of what `folder` has, without any training. An unfinished run counts as failed.
    pub fn results<T: Task>(
        &self,
        algorithms: &[Algorithm<T>],
        folder: &Path,
        device: &Device,
    ) -> Result<Results> {
        self.gather(
            &Plan::new(self, algorithms, folder)?,
            |job| job.kept(&self.file.evaluation),
            device,
        )
    }

    /// Each job's outcome by its name, unless interrupted.
    fn work<T: Task>(
        &self,
        queue: &[&Job<T>],
        device: &Device,
        observer: impl Fn(Progress) -> ControlFlow<()> + Sync,
    ) -> Result<Option<HashMap<String, Outcome>>> {
        let (next, stopped, total) = (AtomicUsize::new(0), AtomicBool::new(false), queue.len());
        let state = Mutex::new((HashMap::new(), vec![0.0; total]));
        let report = |index: usize, own: f64| {
            let progress = {
                let (outcomes, fractions) = &mut *state.lock().expect(UNPOISONED);
                fractions[index] = own;
                Progress {
                    done: outcomes.len(),
                    total,
                    fraction: fractions.iter().sum::<f64>() / total as f64,
                }
            };
            if observer(progress).is_break() {
                stopped.store(true, Relaxed);
            }
            if stopped.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let worker = || {
            while !stopped.load(Relaxed)
                && let index = next.fetch_add(1, Relaxed)
                && let Some(job) = queue.get(index)
            {
                if let Some(outcome) =
                    job.attempt(&self.file.evaluation, device, |fraction| report(index, fraction))
                {
                    state.lock().expect(UNPOISONED).0.insert(job.name.clone(), outcome);
                    let _ = report(index, 1.0);
                }
            }
        };

        // Each worker has a pool of its own, so that no run waits for another's stolen work.
        let workers = rayon::current_num_threads().min(total);
        let pool = |_| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(rayon::current_num_threads() / workers)
                .build()
        };
        let pools = (0..workers).map(pool).collect::<Result<Vec<_>, _>>();
        let pools = pools.map_err(|error| Error::Device(error.to_string()))?;
        std::thread::scope(|scope| {
            pools.iter().for_each(|pool| drop(scope.spawn(|| pool.install(worker))))
        });
        let (outcomes, _) = state.into_inner().expect(UNPOISONED);
        Ok((outcomes.len() == total).then_some(outcomes))
    }
}

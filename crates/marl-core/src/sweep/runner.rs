//! Working through a sweep on this machine's cores.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use burn::prelude::Device;

use super::file::{Episodes, FigureRequest, Variant};
use super::job::Job;
use super::{Figure, Results, SeedResult, Sweep, VariantResult};
use crate::error::catch_panic;
use crate::evaluation::{Evaluation, against_rival, compare, evaluate, record};
use crate::run::{Algorithm, Ending, Metrics, RunFolder, lock};
use crate::{Error, Result, Task};

/// Episodes to look through for a lost one.
const LONGEST_SEARCH: u64 = 300;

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

type Outcome = Result<(Vec<Evaluation>, Vec<Metrics>), String>;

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
        let variants = self.variants()?;
        let jobs = self.plan(algorithms, &variants, folder).map_err(|error| self.blame(error))?;
        let shared = self.shared().filtered(|key| key.starts_with("game.") || key == "preset");
        let baseline_game =
            Job::new(algorithms, &shared, 0, folder).map_err(|error| self.blame(error))?.game;

        let mut named = T::baselines();
        named.retain(|policy| baseline_game.suits(&policy.name));
        let wanted = self.file.comparisons.iter().flat_map(|comparison| &comparison.metrics);
        for metric in wanted {
            let known = compare(&baseline_game, None, &named[..1], 1, 0)?.remove(0).summary.metrics;
            if known.iter().all(|(name, _)| name != metric) {
                return Err(self.blame(Error::unknown(
                    "metric",
                    metric,
                    known.iter().map(|known| &known.0),
                )));
            }
        }

        std::fs::create_dir_all(folder).map_err(marl_files::Error::io("create", folder))?;
        let _lock = lock(folder)?;
        let Some(outcomes) = self.work(&jobs, device, observer)? else { return Ok(None) };
        // These are never kept: nothing says when a script or a shipped policy has changed.
        let (Episodes { scenarios, episodes, seed }, mut baselines) =
            (&self.file.evaluation, Vec::new());
        for scenario in T::expand_scenarios(scenarios) {
            baselines.extend(compare(&baseline_game, scenario, &named, *episodes, *seed)?);
        }

        let variants = variants.into_iter().zip(&jobs).map(|(Variant { name, changes }, jobs)| {
            let mut result =
                VariantResult { name, changes, seeds: Vec::new(), failures: Vec::new() };
            for (job, &seed) in jobs.iter().zip(&self.file.seeds) {
                match outcomes[&job.folder].clone() {
                    Ok((evaluations, curve)) => {
                        result.seeds.push(SeedResult {
                            seed,
                            folder: job.folder.clone(),
                            evaluations,
                            curve,
                        });
                    }
                    Err(message) => result.failures.push((seed, message)),
                }
            }
            result
        });
        let (variants, mut figures): (Vec<_>, _) = (variants.collect(), Vec::new());
        for request in &self.file.figures {
            let (_, jobs) = variants
                .iter()
                .zip(&jobs)
                .find(|(v, _)| v.name == request.variant)
                .expect("checked");
            if let Some(job) = jobs.iter().find(|job| outcomes[&job.folder].is_ok()) {
                figures.push(self.draw(request, job, device)?);
            }
        }
        let title = self.file.title.clone().unwrap_or_else(|| format!("A sweep of {}", T::NAME));
        let comparisons = self.file.comparisons.clone();
        Ok(Some(Results {
            title,
            shared: self.shared(),
            variants,
            baselines,
            figures,
            comparisons,
        }))
    }

    /// Each variant's job for each seed, with everything checked.
    fn plan<'a, T: Task>(
        &self,
        algorithms: &'a [Algorithm<T>],
        variants: &[Variant],
        folder: &Path,
    ) -> Result<Vec<Vec<Job<'a, T>>>> {
        if self.task() != T::NAME {
            return Err(Error::unknown("task", self.task(), [T::NAME]));
        }
        let drawn = self.file.figures.iter().map(|figure| figure.scenario.as_deref());
        for scenario in
            T::expand_scenarios(&self.file.evaluation.scenarios).into_iter().chain(drawn)
        {
            T::default().in_any_scenario(scenario)?;
        }
        let names = || variants.iter().map(|variant| &variant.name);
        if let Some(figure) =
            self.file.figures.iter().find(|f| names().all(|name| *name != f.variant))
        {
            return Err(Error::unknown("variant", &figure.variant, names()));
        }
        if let Some(taken) = T::baselines().iter().find(|b| names().any(|name| *name == b.name)) {
            return Err(Error::Setting(format!(
                "`{}` names a policy, and so cannot name a variant",
                taken.name
            )));
        }
        let policies: Vec<_> =
            names().cloned().chain(T::baselines().into_iter().map(|named| named.name)).collect();
        let scenarios: Vec<_> =
            T::expand_scenarios(&self.file.evaluation.scenarios).into_iter().flatten().collect();
        for comparison in &self.file.comparisons {
            if let Some(name) = comparison.policies.iter().find(|name| !policies.contains(name)) {
                return Err(Error::unknown("variant or policy", name, policies));
            }
            if let Some(name) =
                comparison.scenarios.iter().find(|name| !scenarios.contains(&name.as_str()))
            {
                return Err(Error::unknown("evaluated scenario", name, scenarios));
            }
        }
        let jobs = |variant: &Variant| {
            let changes = self.shared().then(variant.changes.clone());
            let jobs =
                self.file.seeds.iter().map(|&seed| Job::new(algorithms, &changes, seed, folder));
            jobs.collect::<Result<_>>()
                .map_err(|error| Error::Setting(format!("variant `{}`: {error}", variant.name)))
        };
        variants.iter().map(jobs).collect()
    }

    /// Each job's outcome by its folder, unless interrupted.
    fn work<T: Task>(
        &self,
        jobs: &[Vec<Job<T>>],
        device: &Device,
        observer: impl Fn(Progress) -> ControlFlow<()> + Sync,
    ) -> Result<Option<HashMap<PathBuf, Outcome>>> {
        let mut seen = std::collections::HashSet::new();
        let queue: Vec<_> = jobs.iter().flatten().filter(|job| seen.insert(&job.folder)).collect();
        let (next, stopped, outcomes) =
            (AtomicUsize::new(0), AtomicBool::new(false), Mutex::new(HashMap::new()));
        let (done, fractions) = (AtomicUsize::new(0), Mutex::new(vec![0.0; queue.len()]));
        let report = |index: usize, own: f64| {
            let mut fractions = fractions.lock().expect("nothing panics under this lock");
            fractions[index] = own;
            let fraction = fractions.iter().sum::<f64>() / queue.len() as f64;
            drop(fractions);
            if observer(Progress { done: done.load(Relaxed), total: queue.len(), fraction })
                .is_break()
            {
                stopped.store(true, Relaxed);
            }
            if stopped.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let worker = || {
            while !stopped.load(Relaxed)
                && let (index, Some(job)) = {
                    let index = next.fetch_add(1, Relaxed);
                    (index, queue.get(index))
                }
            {
                let outcome =
                    catch_panic(|| self.complete(job, device, |fraction| report(index, fraction)));
                let outcome = outcome.and_then(|result| result.map_err(|error| error.to_string()));
                let advice = |message| {
                    format!("{message} (delete {} to start this run over)", job.folder.display())
                };
                if let Some(outcome) = outcome.map_err(advice).transpose() {
                    outcomes
                        .lock()
                        .expect("nothing panics under this lock")
                        .insert(job.folder.clone(), outcome);
                    done.fetch_add(1, Relaxed);
                    let _ = report(index, 1.0);
                }
            }
        };

        // Each worker has a pool of its own, so that no run waits for another's stolen work.
        let workers = rayon::current_num_threads().min(queue.len());
        let threads = rayon::current_num_threads() / workers;
        let pools =
            (0..workers).map(|_| rayon::ThreadPoolBuilder::new().num_threads(threads).build());
        let pools = pools
            .collect::<Result<Vec<_>, _>>()
            .map_err(|error| Error::Device(error.to_string()))?;
        std::thread::scope(|scope| {
            pools.iter().for_each(|pool| drop(scope.spawn(|| pool.install(worker))))
        });
        let outcomes = outcomes.into_inner().expect("nothing panics under this lock");
        Ok((outcomes.len() == queue.len()).then_some(outcomes))
    }

    /// Trains and evaluates one job, unless interrupted.
    fn complete<T: Task>(
        &self,
        job: &Job<T>,
        device: &Device,
        report: impl Fn(f64) -> ControlFlow<()> + Sync,
    ) -> Result<Option<(Vec<Evaluation>, Vec<Metrics>)>> {
        if job.train(device, |progress| report(progress.fraction))? == Ending::Interrupted {
            return Ok(None);
        }
        let mut evaluations = Vec::new();
        for scenario in T::expand_scenarios(&self.file.evaluation.scenarios) {
            if report(1.0).is_break() {
                return Ok(None);
            }
            evaluations.push(job.evaluate(scenario, &self.file.evaluation, device)?);
        }
        Ok(Some((evaluations, RunFolder::open(&job.folder)?.metrics()?)))
    }

    fn draw<T: Task>(
        &self,
        request: &FigureRequest,
        job: &Job<T>,
        device: &Device,
    ) -> Result<Figure> {
        let scenario = request.scenario.as_deref();
        let (task, first) = (job.game.in_any_scenario(scenario)?, self.file.evaluation.seed);
        let subject = format!("{} in {}", request.variant, task.label(scenario)?.scenario);
        against_rival(&task, job.policy(device)?.as_ref(), |game, policies| {
            let (mut seed, mut title) = (first, subject.clone());
            if request.lost {
                let headline =
                    |seed| Ok((evaluate(game, policies, 1, seed)?.metrics[0].1.value, seed));
                let episodes = (first..first.saturating_add(LONGEST_SEARCH)).map(headline);
                let episodes = episodes.collect::<Result<Vec<_>>>()?;
                let (score, worst) =
                    episodes.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, first));
                let is_lost = score == 0.0
                    && evaluate(game, policies, 1, worst)?.metrics[0].0.ends_with("_rate");
                let kind = if is_lost {
                    "a lost episode".into()
                } else {
                    format!("the worst of {LONGEST_SEARCH} episodes")
                };
                (seed, title) = (worst, format!("{subject}: {kind}"));
            }
            let (scenes, charts) =
                (record(game, policies, seed)?, policies[0].charts(game, first)?);
            Ok(Figure { title, scenes, as_paths: request.paths, charts })
        })
    }
}

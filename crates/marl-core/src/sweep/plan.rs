//! A sweep's runs, with every name and setting checked.

use std::collections::HashSet;
use std::path::Path;

use super::Sweep;
use super::builds::OtherRuns;
use super::file::Variant;
use super::job::Job;
use crate::evaluation::compare;
use crate::run::Algorithm;
use crate::settings::Unused;
use crate::{Contender, Error, Result, Task};

pub(super) struct Plan<'a, T: Task> {
    /// Each with its job for each seed.
    pub variants: Vec<(Variant, Vec<Job<'a, T>>)>,
    /// The game of the shared settings, and the task's named policies that can play it.
    pub game: T,
    pub baselines: Vec<Contender<T::Game>>,
}

impl<'a, T: Task> Plan<'a, T> {
    pub fn new(sweep: &Sweep, algorithms: &'a [Algorithm<T>], folder: &Path) -> Result<Self> {
        let variants = sweep.variants()?;
        let plan = || {
            let mut baselines = T::baselines();
            check_names::<T>(sweep, &variants, &baselines)?;
            let with_jobs = |variant: Variant| {
                let changes = sweep.shared().then(variant.changes.clone());
                let jobs = sweep
                    .file
                    .seeds
                    .iter()
                    .map(|&seed| Job::new(algorithms, &changes, seed, folder));
                let blame = |error| Error::Setting(format!("variant `{}`: {error}", variant.name));
                let jobs = jobs.collect::<Result<Vec<_>>>().map_err(blame)?;
                Ok((variant, jobs))
            };
            let mut variants = variants.into_iter().map(with_jobs).collect::<Result<Vec<_>>>()?;
            check_all_used(sweep, &variants)?;
            if sweep.reuses_other_builds {
                let others = OtherRuns::find(algorithms, folder)?;
                let mut jobs = variants.iter_mut().flat_map(|(_, jobs)| jobs);
                jobs.try_for_each(|job| job.adopt(&others))?;
            }
            let shared = sweep.shared().filtered(|key| key.starts_with("game.") || key == "preset");
            let game = Job::new(algorithms, &shared, 0, folder)?.game;
            baselines.retain(|policy| game.suits(&policy.name));

            for metric in sweep.file.comparisons.iter().flat_map(|comparison| &comparison.metrics) {
                let known = compare(&game, None, &baselines[..1], 1, 0)?.remove(0).summary.metrics;
                expect("metric", metric, known.iter().map(|(name, _)| name.as_str()))?;
            }
            Ok(Self { variants, game, baselines })
        };
        plan().map_err(|error: Error| sweep.blame(error))
    }

    /// Variants with the same settings share their runs.
    pub fn distinct_jobs(&self) -> Vec<&Job<'a, T>> {
        let mut seen = HashSet::new();
        let jobs = self.variants.iter().flat_map(|(_, jobs)| jobs);
        jobs.filter(|job| seen.insert(&job.name)).collect()
    }
}

/// A variant must use its own settings, and each shared setting must be of use to some variant.
fn check_all_used<T: Task>(sweep: &Sweep, variants: &[(Variant, Vec<Job<T>>)]) -> Result<()> {
    let mut unused_by_all: Option<Unused> = None;
    for (variant, jobs) in variants {
        let Job { game, unused, .. } = &jobs[0];
        // A scenario may read a setting of the game that training does not, but none of the learner's.
        let mut unused = unused.clone();
        for scenario in T::expand_scenarios(&sweep.file.evaluation.scenarios) {
            let in_scenario = game.in_any_scenario(scenario)?.unused_settings(false);
            unused = unused.shared_with(&in_scenario.when(true, &["learner"], "nothing learns"));
        }
        let blame = |error| Error::Setting(format!("variant `{}`: {error}", variant.name));
        unused.refuse(&variant.changes).map_err(blame)?;
        unused_by_all = Some(match unused_by_all {
            Some(earlier) => earlier.shared_with(&unused),
            None => unused,
        });
    }
    unused_by_all.unwrap_or_default().refuse(&sweep.shared())
}

fn check_names<T: Task>(
    sweep: &Sweep,
    variants: &[Variant],
    baselines: &[Contender<T::Game>],
) -> Result<()> {
    expect("task", sweep.task(), [T::NAME])?;
    let (file, scenarios) = (&sweep.file, T::expand_scenarios(&sweep.file.evaluation.scenarios));
    let drawn = file.figures.iter().map(|figure| figure.scenario.as_deref());
    for scenario in scenarios.iter().copied().chain(drawn) {
        T::default().in_any_scenario(scenario)?;
    }
    let variants = variants.iter().map(|variant| variant.name.as_str());
    let baselines = baselines.iter().map(|baseline| baseline.name.as_str());
    if let Some(taken) = variants.clone().find(|&name| baselines.clone().any(|other| other == name))
    {
        return Err(Error::Setting(format!(
            "`{taken}` names a policy, and so cannot name a variant"
        )));
    }
    for figure in &file.figures {
        expect("variant", &figure.variant, variants.clone())?;
    }
    for comparison in &file.comparisons {
        for name in &comparison.policies {
            expect("variant or policy", name, variants.clone().chain(baselines.clone()))?;
        }
        for name in &comparison.scenarios {
            expect("evaluated scenario", name, scenarios.iter().flatten().copied())?;
        }
    }
    Ok(())
}

fn expect<'a>(
    kind: &'static str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Result<()> {
    let known = Vec::from_iter(known);
    known.contains(&name).then_some(()).ok_or_else(|| Error::unknown(kind, name, known))
}

//! From a sweep's runs to its results.

use burn::prelude::Device;

use super::file::{Episodes, FigureRequest};
use super::job::{Job, Outcome};
use super::plan::Plan;
use super::{Figure, Results, SeedResult, Sweep, VariantResult};
use crate::evaluation::{Estimate, against_rival, compare, evaluate, record};
use crate::run::RunFolder;
use crate::{Result, Task};

/// Episodes to look through for a lost one.
const LONGEST_SEARCH: u64 = 300;

impl Sweep {
    pub(super) fn gather<T: Task>(
        &self,
        plan: &Plan<T>,
        outcome: impl Fn(&Job<T>) -> Outcome,
        device: &Device,
    ) -> Result<Results> {
        // These are never kept: nothing says when a script or a shipped policy has changed.
        let (Episodes { scenarios, episodes, seed }, mut baselines) =
            (&self.file.evaluation, Vec::new());
        for scenario in T::expand_scenarios(scenarios) {
            baselines.extend(compare(&plan.game, scenario, &plan.baselines, *episodes, *seed)?);
        }

        let mut variants = Vec::new();
        for (variant, jobs) in &plan.variants {
            let (mut seeds, mut failures) = (Vec::new(), Vec::new());
            for (job, &seed) in jobs.iter().zip(&self.file.seeds) {
                match outcome(job) {
                    Ok((evaluations, curve)) => seeds.push(SeedResult {
                        seed,
                        folder: job.folder.clone(),
                        evaluations,
                        curve,
                        why_untrained: RunFolder::open(&job.folder)?.why_untrained()?,
                    }),
                    Err(message) => failures.push((seed, message)),
                }
            }
            let (name, changes) = (variant.name.clone(), variant.changes.clone());
            let run = jobs[0].run_settings()?;
            variants.push(VariantResult { name, changes, run, seeds, failures });
        }

        let mut figures = Vec::new();
        for request in &self.file.figures {
            let wanted =
                plan.variants.iter().filter(|(variant, _)| variant.name == request.variant);
            if let Some(job) = wanted.flat_map(|(_, jobs)| jobs).find(|job| outcome(job).is_ok()) {
                figures.push(self.draw(request, job, device)?);
            }
        }
        let title = self.file.title.clone().unwrap_or_else(|| format!("A sweep of {}", T::NAME));
        let comparisons = self.file.comparisons.clone();
        Ok(Results { title, shared: self.shared(), variants, baselines, figures, comparisons })
    }

    fn draw<T: Task>(
        &self,
        request: &FigureRequest,
        job: &Job<T>,
        device: &Device,
    ) -> Result<Figure> {
        let scenario = request.scenario.as_deref();
        let (task, first) = (job.game.in_any_scenario(scenario)?, self.file.evaluation.seed);
        let mut title = format!("{} in {}", request.variant, task.label(scenario)?.scenario);
        against_rival(&task, job.policy(device)?.as_ref(), |game, policies| {
            let mut seed = first;
            if request.lost {
                let headline =
                    |seed| Ok((seed, evaluate(game, policies, 1, seed)?.metrics.remove(0)));
                let episodes = (first..=first.saturating_add(LONGEST_SEARCH - 1)).map(headline);
                let episodes = episodes.collect::<Result<Vec<_>>>()?.into_iter();
                // Fewer steps and a lower cost are better, and more of anything else.
                let merit = |(name, score): &(String, Estimate)| {
                    if matches!(name.as_str(), "mean_steps" | "mean_cost") {
                        -score.value
                    } else {
                        score.value
                    }
                };
                let (worst, (name, score)) = episodes
                    .min_by(|a, b| merit(&a.1).total_cmp(&merit(&b.1)))
                    .expect("there is an episode");
                seed = worst;
                title = match score.value == 0.0 && name.ends_with("_rate") {
                    true => format!("{title}: a lost episode"),
                    false => format!("{title}: the worst of {LONGEST_SEARCH} episodes"),
                };
            }
            let (scenes, charts) =
                (record(game, policies, seed)?, policies[0].charts(game, first)?);
            Ok(Figure { title, scenes, as_paths: request.paths, charts })
        })
    }
}

//! What a sweep found.

use std::path::PathBuf;

use super::statistics;
use crate::evaluation::{Evaluation, Summary};
use crate::run::Metrics;
use crate::scene::Scene;
use crate::settings::{Overrides, RunSettings};

/// A whole sweep's results. `marl-report` turns them into a page and a CSV file.
#[derive(Clone, Debug)]
pub struct Results {
    /// The file's title.
    pub title: String,
    /// The settings that all variants share.
    pub shared: Overrides,
    /// In the file's order.
    pub variants: Vec<VariantResult>,
    /// The task's named policies, on the same episodes.
    pub baselines: Vec<Evaluation>,
    /// The episodes that the file asks to see.
    pub figures: Vec<Figure>,
    /// The tables and plots that it asks for.
    pub comparisons: Vec<Comparison>,
}

/// Some of a sweep's policies in some of its scenarios, side by side.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Comparison {
    /// Its heading.
    pub title: String,
    /// Variants and named policies.
    pub policies: Vec<String>,
    /// The scenarios in its table. Default all.
    #[serde(default)]
    pub scenarios: Vec<String>,
    /// The metrics in its table and its plots.
    pub metrics: Vec<String>,
    /// If given, each metric is plotted across all the scenarios, on an axis of this name.
    pub axis: Option<String>,
}

impl Results {
    /// A line on each run that failed.
    pub fn failures(&self) -> impl Iterator<Item = String> {
        self.variants.iter().flat_map(|VariantResult { name, failures, .. }| {
            failures.iter().map(move |(seed, message)| format!("{name}, seed {seed}: {message}"))
        })
    }

    /// Every variant's [`evaluations`](VariantResult::evaluations), and then the baselines.
    pub fn evaluations(&self) -> Vec<Evaluation> {
        let variants = self.variants.iter().flat_map(VariantResult::evaluations);
        variants.chain(self.baselines.iter().cloned()).collect()
    }
}

/// One variant over all the seeds.
#[derive(Clone, Debug)]
pub struct VariantResult {
    /// Its name in the file, with its point on the grid.
    pub name: String,
    /// How it differs from the shared settings.
    pub changes: Overrides,
    /// The budget of each of its runs.
    pub run: RunSettings,
    /// The seeds that finished.
    pub seeds: Vec<SeedResult>,
    /// The others, each with its error.
    pub failures: Vec<(u32, String)>,
}

/// One finished run.
#[derive(Clone, Debug)]
pub struct SeedResult {
    /// Its seed.
    pub seed: u32,
    /// Its run folder.
    pub folder: PathBuf,
    /// One for each scenario.
    pub evaluations: Vec<Evaluation>,
    /// Its learning curve.
    pub curve: Vec<Metrics>,
    /// Why it has learned nothing, if so.
    pub why_untrained: Option<String>,
}

impl SeedResult {
    /// The steps that it trained for.
    pub fn steps(&self) -> u64 {
        self.curve.last().map_or(0, Metrics::steps)
    }
}

/// One episode to draw.
#[derive(Clone, Debug)]
pub struct Figure {
    /// Whose it is.
    pub title: String,
    /// Its moments.
    pub scenes: Vec<Scene>,
    /// Whether to draw everyone's path in one picture, rather than a replay.
    pub as_paths: bool,
    /// The policy's own [charts](crate::Policy::charts).
    pub charts: Vec<crate::chart::Chart>,
}

impl VariantResult {
    /// For each scenario, each metric's mean across the seeds, with Student's 95% interval. From
    /// ten seeds on, it is the interquartile mean.
    pub fn evaluations(&self) -> Vec<Evaluation> {
        let Some(first) = self.seeds.first() else { return Vec::new() };
        let across_seeds = |(scenario, Evaluation { label, summary, .. }): (usize, &Evaluation)| {
            let metrics = summary.metrics.iter().map(|(name, _)| {
                let values = self
                    .seeds
                    .iter()
                    .filter_map(|seed| seed.evaluations[scenario].summary.value(name));
                (name.clone(), statistics::across_seeds(name, values.collect()))
            });
            let summary = Summary { episodes: summary.episodes, metrics: metrics.collect() };
            Evaluation { policy: self.name.clone(), label: label.clone(), summary }
        };
        first.evaluations.iter().enumerate().map(across_seeds).collect()
    }

    /// The learning curve across the seeds, likewise, as far as all reach. Where a learner's rounds
    /// vary in length, each point is at the seeds' mean number of steps.
    pub fn curve(&self) -> Vec<Metrics> {
        let shared = 0..self.seeds.iter().map(|seed| seed.curve.len()).min().unwrap_or_default();
        let across_seeds = |index: usize| {
            let points: Vec<_> = self.seeds.iter().map(|seed| &seed.curve[index]).collect();
            let steps = points.iter().map(|point| point.steps()).sum::<u64>() / points.len() as u64;
            let metrics = points[0].names().map(|name| {
                let values = points.iter().filter_map(|point| point.value(name));
                (name.to_owned(), statistics::across_seeds(name, values.collect()))
            });
            Metrics::new(steps, Some(&Summary { episodes: 0, metrics: metrics.collect() }), [])
        };
        shared.map(across_seeds).collect()
    }
}

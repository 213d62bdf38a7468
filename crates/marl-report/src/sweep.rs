//! A sweep's results as a page and as CSV.

use std::io::Write;
use std::path::Path;
use std::slice;

use marl_core::evaluation::{Estimate, Evaluation, Label};
use marl_core::sweep::{Comparison, Results, SeedResult, VariantResult};
use marl_files::as_text;

use crate::report::Series;
use crate::table::{distinct, heading};
use crate::{Cell, Chart, Curve, Error, Replay, Report, Style, Table};

const INTERVALS: &str = "A variant has the mean across its seeds, or from ten seeds on the interquartile mean, \
    with Student's 95% interval across the seeds. A named policy has its mean, with a 95% interval across the episodes.";

const OWN_GAME: &str = ". * has game settings of its own";

/// What the named policies play in the same scenario.
fn standard<'a>(results: &'a Results, label: &Label) -> Option<&'a Label> {
    results
        .baselines
        .iter()
        .map(|baseline| &baseline.label)
        .find(|known| known.scenario == label.scenario)
}

/// The variants that play another game than the named policies.
fn with_own_games(results: &Results) -> Vec<String> {
    let differs = |one: &Evaluation| {
        standard(results, &one.label).is_some_and(|standard| *standard != one.label)
    };
    results.evaluations().into_iter().filter(differs).map(|one| one.policy).collect()
}

/// Such as `3 seeds of 320,000 steps`.
fn training(VariantResult { seeds, run, .. }: &VariantResult) -> String {
    let count = if seeds.len() == 1 { "1 seed".into() } else { format!("{} seeds", seeds.len()) };
    let budget = match run.seconds > 0.0 {
        true => format!("{} s", run.seconds),
        false => format!("{} steps", with_commas(run.steps)),
    };
    match seeds.iter().find_map(|seed| seed.why_untrained.as_ref()) {
        Some(reason) => format!("{count} of {budget}, in which nothing was learned: {reason}"),
        None => format!("{count} of {budget}"),
    }
}

fn with_commas(number: u64) -> String {
    let mut digits = number.to_string();
    for place in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(place, ',');
    }
    digits
}

/// The end of a caption, with the seeds and the budgets behind the variants that are `shown`.
fn describe_training(results: &Results, shown: impl Fn(&String) -> bool) -> String {
    let variants = results.variants.iter().filter(|one| shown(&one.name) && !one.seeds.is_empty());
    let trainings = distinct(variants.clone().map(training));
    if let [training] = &trainings[..] {
        return format!(". Each variant has {training}");
    }
    let describe = |shared: &String| {
        let alike = variants.clone().filter(|variant| training(variant) == *shared);
        let names: Vec<_> = alike.map(|variant| variant.name.as_str()).collect();
        format!(". {}: {shared}", names.join(", "))
    };
    trainings.iter().map(describe).collect()
}

impl Table {
    /// One table for each metric, the headline first: scenarios against variants and baselines.
    pub fn of_sweep(results: &Results) -> Vec<Self> {
        let (mut evaluations, marked) = (results.evaluations(), with_own_games(results));
        for Evaluation { policy, label, .. } in &mut evaluations {
            *label = standard(results, label).unwrap_or(label).clone();
            if marked.contains(policy) {
                policy.push('*');
            }
        }
        let mut tables = Self::of_each_metric(&evaluations);
        let training = describe_training(results, |_| true);
        for table in &mut tables {
            table.caption += &training;
            if !marked.is_empty() {
                table.caption += OWN_GAME;
            }
        }
        tables
    }

    /// A row for each of a comparison's policies, and a column for each scenario and metric.
    fn of_comparison(comparison: &Comparison, results: &Results) -> Self {
        let (all, marked) = (&results.evaluations(), with_own_games(results));
        let Comparison { title, policies, scenarios, metrics, .. } = comparison;
        let evaluated = distinct(all.iter().map(|evaluation| &evaluation.label.scenario));
        let scenarios =
            evaluated.into_iter().filter(|name| scenarios.is_empty() || scenarios.contains(name));
        let columns: Vec<_> = scenarios
            .flat_map(|scenario| metrics.iter().map(move |metric| (scenario, metric)))
            .collect();
        let row = |policy: &String| {
            let cell = |&(scenario, metric): &(&String, &String)| {
                find(all, policy, scenario, metric)
                    .map(|estimate| Cell::number(estimate, metric.ends_with("_rate")))
            };
            [Cell::name(format!("{policy}{}", if marked.contains(policy) { "*" } else { "" }))]
                .into_iter()
                .chain(columns.iter().map(|column| cell(column).unwrap_or_default()))
                .collect()
        };
        let is_one_scenario = columns.len() == metrics.len();
        let name = |&(scenario, metric): &(&String, &String)| match is_one_scenario {
            true => heading(metric),
            false => {
                format!("{scenario}: {}", metric.trim_start_matches("mean_").replace('_', " "))
            }
        };
        let header = ["Policy".to_owned()].into_iter().chain(columns.iter().map(name)).collect();
        Self {
            caption: format!(
                "{title}, with 95% intervals{}{}",
                describe_training(results, |name| policies.contains(name)),
                if policies.iter().any(|policy| marked.contains(policy)) { OWN_GAME } else { "" }
            ),
            header,
            name_columns: 1,
            rows: policies.iter().map(row).collect(),
        }
    }
}

fn find(all: &[Evaluation], policy: &str, scenario: &str, metric: &str) -> Option<Estimate> {
    all.iter()
        .find(|one| one.policy == policy && one.label.scenario == scenario)?
        .summary
        .get(metric)
}

impl Report {
    /// A page of a sweep's tables, failures, learning curves and figures.
    pub fn of_sweep(results: &Results) -> Result<Self, Error> {
        let series =
            results.variants.iter().filter(|variant| !variant.seeds.is_empty()).map(|variant| {
                Series {
                    name: variant.name.clone(),
                    curve: variant.curve(),
                    settings: variant.seeds.iter().fold(
                        format!("{}{}", results.shared, variant.changes),
                        |text, run| {
                            format!("{text}# seed {}: {}\n", run.seed, run.folder.display())
                        },
                    ),
                }
            });
        let mut report = Self::new(&results.title).with_series(series.collect())?;
        (report.tables, report.note) = (Table::of_sweep(results), INTERVALS);
        report.failures.extend(results.failures());
        for comparison in &results.comparisons {
            report = report.with_comparison(comparison, results)?;
        }
        for figure in &results.figures {
            let draw = if figure.as_paths { Replay::paths } else { Replay::new };
            report = report.with_policy_charts(&figure.title, &figure.charts)?;
            report = report.with_replay(draw(figure.title.clone(), figure.scenes.clone()));
        }
        Ok(report)
    }

    fn with_comparison(self, comparison: &Comparison, results: &Results) -> Result<Self, Error> {
        let all = &results.evaluations();
        let Comparison { title, policies, metrics, axis, .. } = comparison;
        let report = self.with_heading(title).with_table(Table::of_comparison(comparison, results));
        let Some(axis) = axis else { return Ok(report) };
        let x_names = distinct(all.iter().map(|evaluation| evaluation.label.scenario.clone()));
        let chart = |metric: &String| {
            let curve = |policy: &String| {
                let points = (0..).zip(&x_names).filter_map(|(x, scenario)| {
                    Some((f64::from(x), find(all, policy, scenario, metric)?))
                });
                Curve { name: policy.clone(), points: points.collect() }
            };
            let (style, curves) = (Style::of_metric(metric), policies.iter().map(curve).collect());
            Chart {
                title: heading(metric),
                x_label: axis.clone(),
                x_names: x_names.clone(),
                style,
                curves,
            }
        };
        report.with_charts(&metrics.iter().map(chart).collect::<Vec<_>>())
    }
}

const COLUMNS: [&str; 11] = [
    "policy", "seed", "scenario", "episodes", "metric", "value", "low", "high", "error", "seeds",
    "steps",
];

/// Writes a row for each policy, seed, scenario and metric. Where `seed` is empty, the row is a
/// variant's figure across its seeds or a named policy's mean. A seed that failed has only its `error`.
pub fn save_csv(results: &Results, path: &Path) -> Result<(), Error> {
    Ok(marl_files::write_with(path, |file| {
        let mut csv = csv::Writer::from_writer(file);
        csv.write_record(COLUMNS)?;
        for variant in &results.variants {
            for evaluation in &variant.evaluations() {
                write_rows(&mut csv, &variant.name, "", &variant.seeds, evaluation)?;
            }
        }
        for evaluation in &results.baselines {
            write_rows(&mut csv, &evaluation.policy, "", &[], evaluation)?;
        }
        for variant in &results.variants {
            for run in &variant.seeds {
                let seed = run.seed.to_string();
                for evaluation in &run.evaluations {
                    write_rows(&mut csv, &variant.name, &seed, slice::from_ref(run), evaluation)?;
                }
            }
        }
        for variant in &results.variants {
            for (seed, message) in &variant.failures {
                csv.write_record(
                    [&variant.name, &seed.to_string(), "", "", "", "", "", "", message, "", ""]
                        .map(|cell| as_text(cell).into_owned()),
                )?;
            }
        }
        csv.flush()
    })?)
}

/// A row for each metric of an evaluation, which stands on these `runs`.
fn write_rows(
    csv: &mut csv::Writer<impl Write>,
    policy: &str,
    seed: &str,
    runs: &[SeedResult],
    Evaluation { label, summary, .. }: &Evaluation,
) -> csv::Result<()> {
    let episodes = summary.episodes.to_string();
    let total_steps: u64 = runs.iter().map(SeedResult::steps).sum();
    let training = match runs.len() as u64 {
        0 => Default::default(),
        count => [count, total_steps / count].map(|number| number.to_string()),
    };
    summary.metrics.iter().try_for_each(|(metric, estimate)| {
        let names = [policy, seed, &label.scenario, &episodes, metric];
        let names = names.map(|name| as_text(name).into_owned());
        let numbers = [estimate.value, estimate.interval[0], estimate.interval[1]];
        let numbers = numbers.map(|x| if x.is_finite() { x.to_string() } else { String::new() });
        let no_error = [String::new()];
        csv.write_record(names.iter().chain(&numbers).chain(&no_error).chain(&training))
    })
}

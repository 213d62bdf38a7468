//! Results as rows and columns of text, for a page or a terminal.

use marl_core::evaluation::{Estimate, Evaluation, Label};

/// Results laid out for reading.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// What it shows.
    pub caption: String,
    /// The columns' names.
    pub header: Vec<String>,
    /// How many columns, from the left, hold names rather than numbers.
    pub name_columns: usize,
    /// Its cells.
    pub rows: Vec<Vec<Cell>>,
}

/// A name, or a number with its interval.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cell {
    /// The name or the number.
    pub text: String,
    /// The number's interval, or nothing.
    pub interval: String,
}

impl Cell {
    /// A cell without an interval.
    pub fn name(text: impl ToString) -> Self {
        Self { text: text.to_string(), interval: String::new() }
    }

    fn metric(evaluation: &Evaluation, name: &str) -> Option<Self> {
        Some(Self::number(evaluation.summary.get(name)?, name.ends_with("_rate")))
    }

    /// A number with its interval, unless that is NaN. A rate is shown as a percentage.
    pub fn number(estimate: Estimate, is_rate: bool) -> Self {
        let (scale, digits, unit) = if is_rate { (100.0, 1, "%") } else { (1.0, 2, "") };
        let [value, low, high] =
            [estimate.value, estimate.interval[0], estimate.interval[1]].map(|x| scale * x);
        let interval = match (high - value) - (value - low) {
            skew if skew.is_nan() => String::new(),
            skew if unit.is_empty() && skew.abs() < 0.01 => format!("±{:.2}", high - value),
            _ if low < 0.0 => format!("({low:.digits$} to {high:.digits$})"),
            _ => format!("({low:.digits$}-{high:.digits$})"),
        };
        Self { text: format!("{value:.digits$}{unit}"), interval }
    }
}

impl Table {
    /// Every metric, with a row for each evaluation.
    pub fn of_all_metrics(evaluations: &[Evaluation]) -> Self {
        let metrics = metric_names(evaluations);
        let row = |evaluation: &Evaluation| {
            let names = [&evaluation.label.to_string(), &evaluation.policy].map(Cell::name);
            let cells =
                metrics.iter().map(|name| Cell::metric(evaluation, name).unwrap_or_default());
            names.into_iter().chain(cells).collect()
        };
        Self {
            caption: caption("Results", evaluations),
            header: ["scenario", "policy"]
                .iter()
                .chain(&metrics)
                .map(|name| heading(name))
                .collect(),
            name_columns: 2,
            rows: evaluations.iter().map(row).collect(),
        }
    }

    /// The game's first metric, with a row for each scenario and a column for each policy.
    pub fn of_headline(evaluations: &[Evaluation]) -> Self {
        metric_names(evaluations)
            .first()
            .map(|name| Self::of_metric(evaluations, name))
            .unwrap_or_default()
    }

    /// Like [`of_headline`](Self::of_headline), for every metric in turn.
    pub fn of_each_metric(evaluations: &[Evaluation]) -> Vec<Self> {
        metric_names(evaluations)
            .into_iter()
            .map(|name| Self::of_metric(evaluations, name))
            .collect()
    }

    fn of_metric(evaluations: &[Evaluation], metric: &str) -> Self {
        let policies = distinct(evaluations.iter().map(|evaluation| evaluation.policy.as_str()));
        let scenarios = distinct(evaluations.iter().map(|evaluation| &evaluation.label));
        let row = |scenario: &Label| {
            let cells = policies.iter().map(|&policy| {
                let found = evaluations.iter().find(|e| e.label == *scenario && e.policy == policy);
                found.and_then(|evaluation| Cell::metric(evaluation, metric)).unwrap_or_default()
            });
            [Cell::name(scenario)].into_iter().chain(cells).collect()
        };
        Self {
            caption: caption(&heading(metric), evaluations),
            header: ["Scenario"].iter().chain(&policies).map(|&name| name.to_owned()).collect(),
            name_columns: 1,
            rows: scenarios.into_iter().map(row).collect(),
        }
    }
}

/// `mean_steps` as `Mean steps`.
pub(crate) fn heading(name: &str) -> String {
    let mut letters = name.chars().map(|letter| if letter == '_' { ' ' } else { letter });
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// In order of first appearance.
pub(crate) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}

fn metric_names(evaluations: &[Evaluation]) -> Vec<&str> {
    distinct(evaluations.iter().flat_map(|e| &e.summary.metrics).map(|metric| metric.0.as_str()))
}

fn caption(subject: &str, evaluations: &[Evaluation]) -> String {
    let counts = distinct(evaluations.iter().map(|e| e.summary.episodes.to_string()));
    match counts.join(" or ").as_str() {
        "1" => format!("{subject} of one episode"),
        counts => format!("{subject} over {counts} episodes, with 95% intervals"),
    }
}

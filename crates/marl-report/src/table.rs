//! Results as rows and columns of text, for a page or a terminal.

use marl_core::evaluation::{Evaluation, Label};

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
    fn name(text: &str) -> Self {
        Self { text: text.to_owned(), interval: String::new() }
    }

    fn metric(evaluation: &Evaluation, name: &str) -> Option<Self> {
        let estimate = evaluation.summary.get(name)?;
        let [low, high] = estimate.interval;
        if name.ends_with("_rate") {
            let [value, low, high] = [estimate.value, low, high].map(|share| 100.0 * share);
            return Some(Self {
                text: format!("{value:.1}%"),
                interval: format!("({low:.1}-{high:.1})"),
            });
        }
        let half = (high - low) / 2.0;
        let interval = if half.is_finite() { format!("±{half:.2}") } else { String::new() };
        Some(Self { text: format!("{:.2}", estimate.value), interval })
    }
}

impl Table {
    /// Every metric, with a row for each evaluation.
    pub fn of_all_metrics(evaluations: &[Evaluation]) -> Self {
        let metrics = metric_names(evaluations);
        let row = |evaluation: &Evaluation| {
            let names =
                [&evaluation.label.to_string(), &evaluation.policy].map(|name| Cell::name(name));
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
        let Some(&metric) = metric_names(evaluations).first() else { return Self::default() };
        let policies = distinct(evaluations.iter().map(|evaluation| evaluation.policy.as_str()));
        let scenarios = distinct(evaluations.iter().map(|evaluation| &evaluation.label));
        let row = |scenario: &Label| {
            let cells = policies.iter().map(|&policy| {
                let found = evaluations.iter().find(|e| e.label == *scenario && e.policy == policy);
                found.and_then(|evaluation| Cell::metric(evaluation, metric)).unwrap_or_default()
            });
            [Cell::name(&scenario.to_string())].into_iter().chain(cells).collect()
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

fn metric_names(evaluations: &[Evaluation]) -> Vec<&'static str> {
    distinct(evaluations.iter().flat_map(|e| &e.summary.metrics).map(|metric| metric.0))
}

fn caption(subject: &str, evaluations: &[Evaluation]) -> String {
    let counts = distinct(evaluations.iter().map(|e| e.summary.episodes.to_string()));
    match counts.join(" or ").as_str() {
        "1" => format!("{subject} of one episode"),
        counts => format!("{subject} over {counts} episodes, with 95% intervals"),
    }
}

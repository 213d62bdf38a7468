//! Means over episodes, with their intervals.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::game::Score;
use crate::{Error, Result};

/// The normal distribution's 97.5th percentile.
const Z: f64 = 1.959_964;

/// A mean with its 95% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The mean.
    pub value: f64,
    /// The interval's ends. One episode gives a quantity no interval: both are NaN.
    pub interval: [f64; 2],
}

impl Estimate {
    /// A number without an interval.
    pub fn exact(value: f64) -> Self {
        Self { value, interval: [f64::NAN; 2] }
    }

    /// Wilson's interval, which stays honest at 0% and 100%.
    fn of_rate(values: &[f64]) -> Self {
        let (n, value) = (values.len() as f64, mean(values));
        let shrink = 1.0 + Z * Z / n;
        let centre = (value + Z * Z / (2.0 * n)) / shrink;
        let half = Z * (value * (1.0 - value) / n + Z * Z / (4.0 * n * n)).sqrt() / shrink;
        let interval = [(centre - half).clamp(0.0, value), (centre + half).clamp(value, 1.0)];
        Self { value, interval }
    }

    /// The mean of `values`, with the normal approximation's interval.
    pub fn of_mean(values: &[f64]) -> Self {
        let (n, value) = (values.len() as f64, mean(values));
        let variance = values.iter().map(|x| (x - value).powi(2)).sum::<f64>() / (n - 1.0);
        let half = Z * (variance / n).sqrt();
        Self { value, interval: [value - half, value + half] }
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// What some episodes came to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// How many there were.
    pub episodes: usize,
    /// Each metric by name, the headline first.
    pub metrics: Vec<(String, Estimate)>,
}

impl Summary {
    pub(crate) fn new(episodes: &[Vec<Score>]) -> Result<Self> {
        let first = &episodes[0];
        for scores in episodes {
            if !scores.iter().map(|score| score.name).eq(first.iter().map(|score| score.name)) {
                return Err(Error::Game("its scores differ in name between episodes".into()));
            }
            if let Some(Score { name, value, .. }) = scores.iter().find(|s| !s.value.is_finite()) {
                return Err(Error::Game(format!("its score `{name}` is {value}")));
            }
        }
        let metrics = first.iter().enumerate().map(|(column, score)| {
            let values: Vec<_> = episodes.iter().map(|scores| scores[column].value).collect();
            let estimate = if score.is_rate { Estimate::of_rate } else { Estimate::of_mean };
            (score.name.to_owned(), estimate(&values))
        });
        Ok(Self { episodes: episodes.len(), metrics: metrics.collect() })
    }

    /// The metric with this name.
    pub fn get(&self, name: &str) -> Option<Estimate> {
        self.metrics.iter().find(|metric| metric.0 == name).map(|metric| metric.1)
    }

    /// The mean of the metric with this name.
    pub fn value(&self, name: &str) -> Option<f64> {
        self.get(name).map(|estimate| estimate.value)
    }

    /// `episodes`, each metric, and each metric's interval as `NAME_ci`.
    pub(crate) fn to_json(&self) -> Map<String, Value> {
        let mut object = Map::from_iter([("episodes".to_owned(), json!(self.episodes))]);
        for (name, estimate) in &self.metrics {
            object.insert(name.clone(), json!(estimate.value));
            object.insert(format!("{name}_ci"), json!(estimate.interval));
        }
        object
    }
}

/// Which game was played.
#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    /// The scenario's name.
    pub scenario: String,
    /// The game's settings that differ from that scenario's own.
    pub changes: Vec<(String, toml::Value)>,
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let changes: Vec<_> =
            self.changes.iter().map(|(key, value)| format!("{key}={value}")).collect();
        match changes.is_empty() {
            true => write!(f, "{}", self.scenario),
            false => write!(f, "{} ({})", self.scenario, changes.join(", ")),
        }
    }
}

/// One policy's results in one scenario.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// The policy's name.
    pub policy: String,
    /// What it played.
    pub label: Label,
    /// The results.
    pub summary: Summary,
}

impl Evaluation {
    /// One line of `marl eval --json`.
    pub fn to_json(&self) -> String {
        let Label { scenario, changes } = &self.label;
        let changes: Map<_, _> =
            changes.iter().map(|(key, value)| (format!("game.{key}"), json!(value))).collect();
        let names = [
            ("policy", json!(self.policy)),
            ("scenario", json!(scenario)),
            ("changes", json!(changes)),
        ];
        let names = names.map(|(key, value)| (key.to_owned(), value));
        Value::from_iter(names.into_iter().chain(self.summary.to_json())).to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_interval(estimate: Estimate, expected: [f64; 2]) {
        let is_near = estimate.interval.iter().zip(expected).all(|(a, e)| (a - e).abs() < 1e-4);
        assert!(is_near, "{estimate:?} is not {expected:?}");
    }

    #[test]
    fn intervals_match_hand_calculations() {
        // With no failure, Wilson's lower end is n / (n + z^2).
        assert_interval(Estimate::of_rate(&[1.0; 100]), [0.9630, 1.0]);
        assert_interval(Estimate::of_rate(&[0.0, 1.0].repeat(50)), [0.4038, 0.5962]);
        // The mean is 2 and the standard deviation 1.
        assert_interval(Estimate::of_mean(&[1.0, 2.0, 3.0]), [0.8684, 3.1316]);
    }
}

//! Means over episodes, with their intervals.

use std::fmt;

use distrs::StudentsT;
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

    /// The mean of `values`, with Student's t interval.
    pub fn of_mean(values: &[f64]) -> Self {
        let mut moments = Moments::default();
        values.iter().for_each(|&value| moments.add(value));
        moments.as_mean()
    }
}

/// What a mean and its interval need of any number of values.
#[derive(Clone, Copy, Default)]
pub(crate) struct Moments {
    count: f64,
    sum: f64,
    /// The sum of the squared distances from the mean.
    squares: f64,
}

impl Moments {
    /// Welford's update, which stays accurate where the values are large and alike.
    pub fn add(&mut self, value: f64) {
        if self.count > 0.0 {
            self.squares += (value - self.mean()).powi(2) * self.count / (self.count + 1.0);
        }
        self.count += 1.0;
        self.sum += value;
    }

    fn mean(&self) -> f64 {
        self.sum / self.count
    }

    /// Half the width of Student's t interval, if `count` values count toward the mean.
    pub fn margin(&self, count: f64) -> f64 {
        if count < 2.0 {
            return f64::NAN;
        }
        let standard_error = (self.squares / (count * (count - 1.0))).sqrt();
        StudentsT::ppf(0.975, count - 1.0) * standard_error
    }

    fn as_mean(&self) -> Estimate {
        let value = self.mean();
        let margin = self.margin(self.count);
        Estimate { value, interval: [value - margin, value + margin] }
    }

    /// Wilson's interval, which stays honest at 0% and 100%.
    fn as_rate(&self) -> Estimate {
        let (n, value) = (self.count, self.mean());
        let shrink = 1.0 + Z * Z / n;
        let centre = (value + Z * Z / (2.0 * n)) / shrink;
        let half = Z * (value * (1.0 - value) / n + Z * Z / (4.0 * n * n)).sqrt() / shrink;
        let interval = [(centre - half).clamp(0.0, value), (centre + half).clamp(value, 1.0)];
        Estimate { value, interval }
    }
}

/// A [`Summary`] in the making, whose memory does not grow with the episodes.
#[derive(Default)]
pub(crate) struct Tally {
    episodes: usize,
    /// The first episode's scores, each with the values of all episodes.
    columns: Vec<(Score, Moments)>,
}

impl Tally {
    pub fn add(&mut self, scores: &[Score]) -> Result<()> {
        if self.episodes == 0 {
            self.columns = scores.iter().map(|&score| (score, Moments::default())).collect();
        }
        let names = self.columns.iter().map(|(first, _)| first.name);
        if !scores.iter().map(|score| score.name).eq(names) {
            return Err(Error::Game("its scores differ in name between episodes".into()));
        }
        for (Score { name, value, .. }, (_, moments)) in scores.iter().zip(&mut self.columns) {
            if !value.is_finite() {
                return Err(Error::Game(format!("its score `{name}` is {value}")));
            }
            moments.add(*value);
        }
        self.episodes += 1;
        Ok(())
    }

    pub fn summary(&self) -> Summary {
        let metrics = self.columns.iter().map(|(score, moments)| {
            let estimate = if score.is_rate { moments.as_rate() } else { moments.as_mean() };
            (score.name.to_owned(), estimate)
        });
        Summary { episodes: self.episodes, metrics: metrics.collect() }
    }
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
        let rate = |values: &[f64]| {
            let mut tally = Tally::default();
            values.iter().for_each(|&value| tally.add(&[Score::rate("won", value > 0.0)]).unwrap());
            tally.summary().metrics[0].1
        };
        // With no failure, Wilson's lower end is n / (n + z^2).
        assert_interval(rate(&[1.0; 100]), [0.9630, 1.0]);
        assert_interval(rate(&[0.0, 1.0].repeat(50)), [0.4038, 0.5962]);
        // The tables give t as 12.7062, 4.3027 and 1.9842 for 1, 2 and 99 degrees of freedom.
        assert_interval(Estimate::of_mean(&[-1.0, 1.0]), [-12.7062, 12.7062]);
        assert_interval(Estimate::of_mean(&[1.0, 2.0, 3.0]), [-0.4841, 4.4841]);
        let large = [1e9 - 1.0, 1e9 + 1.0].repeat(50);
        assert_interval(Estimate::of_mean(&large), [1e9 - 0.1994, 1e9 + 0.1994]);
        assert!(Estimate::of_mean(&[1.0]).interval[0].is_nan());
    }
}

//! Plots as data. `marl-report` draws them.

use crate::evaluation::Estimate;

/// Some curves on one pair of axes.
#[derive(Clone, Debug, Default)]
pub struct Chart {
    /// What is on the y axis.
    pub title: String,
    /// What is on the x axis.
    pub x_label: String,
    /// If there are any, x counts through these from 0.
    pub x_names: Vec<String>,
    /// How it is drawn.
    pub style: Style,
    /// What is drawn.
    pub curves: Vec<Curve>,
}

/// How a [`Chart`] is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// Lines, in bands that show their intervals.
    #[default]
    Lines,
    /// Likewise, for shares from 0 to 1, as percentages.
    Rates,
    /// Lines on the whole range from 0 to 1.
    Shares,
    /// Points alone.
    Dots,
}

/// One series of a [`Chart`].
#[derive(Clone, Debug)]
pub struct Curve {
    /// Its entry in the legend.
    pub name: String,
    /// Each x with its y.
    pub points: Vec<(f64, Estimate)>,
}

impl Style {
    /// [`Rates`](Self::Rates) if the metric's name ends in `_rate`.
    pub fn of_metric(name: &str) -> Self {
        if name.ends_with("_rate") { Self::Rates } else { Self::Lines }
    }
}

//! Curves and clouds of points, as SVG.

use marl_core::evaluation::Estimate;
use marl_core::run::Metrics;
use marl_core::scene::Colour;
use plotters::prelude::*;

use crate::Error;
use crate::palette::{self, LegendEntry};
use crate::table::heading;

const SIZE: (u32, u32) = (460, 270);

/// A plot for [`Report::with_charts`](crate::Report::with_charts).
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

/// A drawn chart.
#[derive(Clone, Debug)]
pub(crate) struct Plot {
    pub title: String,
    pub svg: String,
    pub legend: Vec<LegendEntry>,
}

impl Chart {
    /// One measure against the steps, for each run.
    pub(crate) fn of_runs(name: &str, runs: &[Vec<Metrics>]) -> Self {
        let point = |point: &Metrics| {
            let value = point.value(name)?;
            Some((
                point.steps() as f64,
                Estimate { value, interval: point.interval(name).unwrap_or([value; 2]) },
            ))
        };
        let curve = |run: &Vec<Metrics>| Curve {
            name: String::new(),
            points: run.iter().filter_map(point).collect(),
        };
        let (style, curves) = (Style::of_metric(name), runs.iter().map(curve).collect());
        Self { title: heading(name), x_label: "steps".into(), style, curves, ..Self::default() }
    }

    pub(crate) fn plot(&self) -> Result<Plot, Error> {
        let mut svg = String::new();
        self.draw(&mut svg).map_err(Error::drawing)?;
        let entry = |(index, curve): (usize, &Curve)| LegendEntry {
            name: curve.name.clone(),
            colour: palette::css(Colour::Series(index)),
        };
        let legend = self
            .curves
            .iter()
            .enumerate()
            .filter(|(_, curve)| !curve.name.is_empty())
            .map(entry)
            .collect();
        Ok(Plot { title: self.title.clone(), svg, legend })
    }

    fn draw(&self, svg: &mut String) -> Result<(), Box<dyn std::error::Error>> {
        let points = || self.curves.iter().flat_map(Curve::finite_points);
        let across = padded(
            points().map(|point| point.0),
            if self.style == Style::Dots { 0.05 } else { 0.0 },
        );
        let up = padded(points().flat_map(|point| point.1), 0.05);
        let up =
            if self.style == Style::Rates { up.start.max(-0.02)..up.end.min(1.02) } else { up };

        let area = SVGBackend::with_string(svg, SIZE).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin(10)
            .margin_right(24)
            .x_label_area_size(38)
            .y_label_area_size(48)
            .build_cartesian_2d(across, up)?;
        let x_text = |&x: &f64| match self.x_names.get(x as usize) {
            Some(name) if x.fract() == 0.0 => name.clone(),
            _ if self.x_names.is_empty() => short(x),
            _ => String::new(),
        };
        let y_text = |&y: &f64| {
            if self.style == Style::Rates { format!("{}%", short(100.0 * y)) } else { short(y) }
        };
        chart
            .configure_mesh()
            .x_desc(&self.x_label)
            .x_labels(self.x_names.len().clamp(5, 12) + 1)
            .y_labels(6)
            .x_label_formatter(&x_text)
            .y_label_formatter(&y_text)
            .label_style(("sans-serif", 15))
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .axis_style(BLACK.mix(0.4))
            .draw()?;

        for (index, curve) in self.curves.iter().enumerate() {
            let [red, green, blue] = palette::rgb(Colour::Series(index));
            let colour = RGBColor(red, green, blue);
            let along =
                |level: usize| curve.finite_points().map(move |(x, levels)| (x, levels[level]));
            if self.style == Style::Dots {
                chart
                    .draw_series(along(1).map(|at| Circle::new(at, 2, colour.mix(0.5).filled())))?;
                continue;
            }
            chart.draw_series([Polygon::new(
                along(0).chain(along(2).rev()).collect::<Vec<_>>(),
                colour.mix(0.15),
            )])?;
            let dots = if curve.points.len() == 1 { 3 } else { 0 };
            chart
                .draw_series(LineSeries::new(along(1), colour.stroke_width(2)).point_size(dots))?;
        }
        Ok(area.present()?)
    }
}

impl Style {
    pub(crate) fn of_metric(name: &str) -> Self {
        if name.ends_with("_rate") { Self::Rates } else { Self::Lines }
    }
}

impl Curve {
    /// Each x, with the low end, the value and the high end.
    fn finite_points(&self) -> impl DoubleEndedIterator<Item = (f64, [f64; 3])> {
        let finite = self.points.iter().filter(|(x, y)| x.is_finite() && y.value.is_finite());
        finite.map(|&(x, Estimate { value, interval: [low, high] })| {
            (x, [low.min(value), value, high.max(value)])
        })
    }
}

/// The range of `values`, with a `share` of it more at each end. It is never empty.
fn padded(values: impl Iterator<Item = f64>, share: f64) -> std::ops::Range<f64> {
    let [low, high] = values
        .map(|value| [value; 2])
        .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
        .unwrap_or_default();
    let margin = if high > low { share * (high - low) } else { (0.01 * high.abs()).max(0.01) };
    low - margin..high + margin
}

/// 20000 as `20k`, and 0.30000001 as `0.3`.
fn short(value: f64) -> String {
    let (scaled, unit) = match value.abs() {
        1e6.. => (value / 1e6, "M"),
        1e3.. => (value / 1e3, "k"),
        _ => (value, ""),
    };
    format!("{}{unit}", (scaled * 1e4).round() / 1e4 + 0.0)
}

//! Curves and clouds of points, as SVG.

use marl_core::chart::{Chart, Curve, Style};
use marl_core::evaluation::Estimate;
use marl_core::run::Metrics;
use marl_core::scene::Colour;
use plotters::prelude::*;

use crate::Error;
use crate::palette::{self, LegendEntry};
use crate::table::heading;

const SIZE: (u32, u32) = (460, 270);

/// A drawn chart.
#[derive(Clone, Debug)]
pub(crate) struct Plot {
    pub title: String,
    pub svg: String,
    pub legend: Vec<LegendEntry>,
}

impl Plot {
    /// One measure against the steps, for each run.
    pub fn of_runs(name: &str, runs: &[Vec<Metrics>]) -> Result<Self, Error> {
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
        Self::new(&Chart {
            title: heading(name),
            x_label: "steps".into(),
            style,
            curves,
            ..Chart::default()
        })
    }

    pub fn new(chart: &Chart) -> Result<Plot, Error> {
        let mut svg = String::new();
        Self::draw(chart, &mut svg).map_err(Error::drawing)?;
        let entry = |(index, curve): (usize, &Curve)| LegendEntry {
            name: curve.name.clone(),
            colour: palette::css(Colour::Series(index)),
        };
        let legend = chart
            .curves
            .iter()
            .enumerate()
            .filter(|(_, curve)| !curve.name.is_empty())
            .map(entry)
            .collect();
        Ok(Plot { title: chart.title.clone(), svg, legend })
    }

    fn draw(chart: &Chart, svg: &mut String) -> Result<(), Box<dyn std::error::Error>> {
        let points = || chart.curves.iter().flat_map(finite_points);
        let across = padded(
            points().map(|point| point.0),
            if chart.style == Style::Dots { 0.05 } else { 0.0 },
        );
        let up = padded(points().flat_map(|point| point.1), 0.05);
        let up = match chart.style {
            Style::Rates => up.start.max(-0.02)..up.end.min(1.02),
            Style::Shares => -0.02..1.02,
            Style::Lines | Style::Dots => up,
        };

        let area = SVGBackend::with_string(svg, SIZE).into_drawing_area();
        let mut axes = ChartBuilder::on(&area)
            .margin(10)
            .margin_right(24)
            .x_label_area_size(38)
            .y_label_area_size(48)
            .build_cartesian_2d(across, up)?;
        let x_text = |&x: &f64| match chart.x_names.get(x as usize) {
            Some(name) if x.fract() == 0.0 => name.clone(),
            _ if chart.x_names.is_empty() => short(x),
            _ => String::new(),
        };
        let y_text = |&y: &f64| {
            if chart.style == Style::Rates { format!("{}%", short(100.0 * y)) } else { short(y) }
        };
        axes.configure_mesh()
            .x_desc(&chart.x_label)
            .x_labels(chart.x_names.len().clamp(5, 12) + 1)
            .y_labels(6)
            .x_label_formatter(&x_text)
            .y_label_formatter(&y_text)
            .label_style(("sans-serif", 15))
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .axis_style(BLACK.mix(0.4))
            .draw()?;

        for (index, curve) in chart.curves.iter().enumerate() {
            let [red, green, blue] = palette::rgb(Colour::Series(index));
            let colour = RGBColor(red, green, blue);
            let along =
                |level: usize| finite_points(curve).map(move |(x, levels)| (x, levels[level]));
            if chart.style == Style::Dots {
                axes.draw_series(along(1).map(|at| Circle::new(at, 2, colour.mix(0.5).filled())))?;
                continue;
            }
            axes.draw_series([Polygon::new(
                along(0).chain(along(2).rev()).collect::<Vec<_>>(),
                colour.mix(0.15),
            )])?;
            let dots = if curve.points.len() == 1 { 3 } else { 0 };
            axes.draw_series(LineSeries::new(along(1), colour.stroke_width(2)).point_size(dots))?;
        }
        Ok(area.present()?)
    }
}

/// Each x, with the low end, the value and the high end.
fn finite_points(curve: &Curve) -> impl DoubleEndedIterator<Item = (f64, [f64; 3])> {
    let finite = curve.points.iter().filter(|(x, y)| x.is_finite() && y.value.is_finite());
    finite.map(|&(x, Estimate { value, interval: [low, high] })| {
        (x, [low.min(value), value, high.max(value)])
    })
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

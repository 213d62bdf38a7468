//! Learning curves as SVG.

use marl_core::run::Metrics;
use marl_core::scene::Colour;
use plotters::prelude::*;

use crate::table::heading;
use crate::{Error, palette};

const SIZE: (u32, u32) = (460, 270);

/// One measure against the steps, for each run.
#[derive(Clone, Debug)]
pub(crate) struct Plot {
    pub title: String,
    pub svg: String,
}

struct Sample {
    steps: f64,
    value: f64,
    interval: [f64; 2],
}

impl Plot {
    pub fn new(name: &str, runs: &[Vec<Metrics>]) -> Result<Self, Error> {
        let sample = |point: &Metrics| {
            let value = point.value(name)?;
            let interval = point.interval(name).unwrap_or([value; 2]);
            Some(Sample { steps: point.steps() as f64, value, interval })
        };
        let curves: Vec<Vec<_>> =
            runs.iter().map(|run| run.iter().filter_map(sample).collect()).collect();
        let mut svg = String::new();
        draw(&mut svg, &curves, name.ends_with("_rate")).map_err(Error::drawing)?;
        Ok(Self { title: heading(name), svg })
    }
}

fn draw(
    svg: &mut String,
    curves: &[Vec<Sample>],
    is_rate: bool,
) -> Result<(), Box<dyn std::error::Error>> {
    let samples = || curves.iter().flatten();
    let steps = samples().map(|sample| sample.steps).fold(1.0, f64::max);
    let low = samples().map(|sample| sample.interval[0]).reduce(f64::min).unwrap_or_default();
    let high = samples().map(|sample| sample.interval[1]).reduce(f64::max).unwrap_or_default();
    let margin = (0.05 * (high - low)).max(0.01 * high.abs()).max(1e-6);
    let values = if is_rate { -0.02..1.02 } else { low - margin..high + margin };

    let area = SVGBackend::with_string(svg, SIZE).into_drawing_area();
    let mut chart = ChartBuilder::on(&area)
        .margin(10)
        .margin_right(24)
        .x_label_area_size(38)
        .y_label_area_size(48)
        .build_cartesian_2d(0.0..steps, values)?;
    let value_label = |&y: &f64| if is_rate { format!("{:.0}%", 100.0 * y) } else { short(y) };
    chart
        .configure_mesh()
        .x_desc("steps")
        .x_labels(6)
        .y_labels(6)
        .x_label_formatter(&|&x| short(x))
        .y_label_formatter(&value_label)
        .label_style(("sans-serif", 15))
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.08))
        .axis_style(BLACK.mix(0.4))
        .draw()?;

    for (index, curve) in curves.iter().enumerate() {
        let [red, green, blue] = palette::rgb(Colour::Series(index));
        let colour = RGBColor(red, green, blue);
        let edge =
            |end: usize| curve.iter().map(move |sample| (sample.steps, sample.interval[end]));
        let band: Vec<_> = edge(0).chain(edge(1).rev()).collect();
        chart.draw_series([Polygon::new(band, colour.mix(0.15))])?;
        let points = curve.iter().map(|sample| (sample.steps, sample.value));
        let dots = if curve.len() == 1 { 3 } else { 0 };
        chart.draw_series(LineSeries::new(points, colour.stroke_width(2)).point_size(dots))?;
    }
    Ok(area.present()?)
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

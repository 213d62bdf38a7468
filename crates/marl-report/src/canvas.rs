//! Scenes as SVG shapes, for pages, animations and GIFs alike. No text passes through here.

use marl_core::scene::{Colour, Form, Place, Scene, Shape};

use crate::palette::{LegendEntry, css};

const LONGEST_SIDE: f64 = 760.0;
const MARGIN: f64 = 20.0;

/// A view that holds every scene of a replay.
#[derive(Clone, Debug)]
pub(crate) struct Canvas {
    pub width: u16,
    pub height: u16,
    /// The shapes' names. A shape has the class `layer-N` if its name is entry N.
    pub legend: Vec<LegendEntry>,
    top_left: Place,
    scale: f64,
}

impl Canvas {
    pub fn fit(scenes: &[Scene]) -> Self {
        let (mut low, mut high) = ([f64::INFINITY; 2], [f64::NEG_INFINITY; 2]);
        let mut legend: Vec<LegendEntry> = Vec::new();
        for shape in scenes.iter().flat_map(|scene| &scene.shapes) {
            for corner in corners(shape.form) {
                for axis in (0..2).filter(|&axis| corner[axis].is_finite()) {
                    (low[axis], high[axis]) =
                        (low[axis].min(corner[axis]), high[axis].max(corner[axis]));
                }
            }
            if !shape.name.is_empty() && legend.iter().all(|entry| entry.name != shape.name) {
                // No one colour stands for a series.
                let colour = if let Colour::Series(_) = shape.colour {
                    Colour::Neutral
                } else {
                    shape.colour
                };
                legend.push(LegendEntry { name: shape.name.to_owned(), colour: css(colour) });
            }
        }
        let size = [0, 1].map(|axis| (high[axis] - low[axis]).max(0.0));
        let scale = LONGEST_SIDE / size[0].max(size[1]).max(1e-9);
        let [width, height] = size.map(|side| (side * scale + 2.0 * MARGIN).round() as u16);
        Self { width, height, legend, top_left: [low[0], high[1]], scale }
    }

    pub fn draw(&self, scene: &Scene) -> String {
        scene.shapes.iter().map(|shape| self.draw_shape(shape)).collect()
    }

    fn draw_shape(&self, shape: &Shape) -> String {
        let colour = css(shape.colour);
        let stroke = format!(r#"stroke="{colour}" stroke-width="1.6""#);
        let body = match shape.form {
            Form::Disc { centre, radius } => {
                let ([x, y], radius) = (self.pixel(centre), radius * self.scale);
                format!(r#"circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" fill="{colour}""#)
            }
            Form::Square { centre, side } => {
                let side = side * self.scale;
                let [x, y] = self.pixel(centre).map(|middle| middle - side / 2.0);
                format!(
                    r#"path d="M{x:.1} {y:.1}h{side:.1}v{side:.1}h-{side:.1}z" fill="{colour}""#
                )
            }
            Form::Line { from, to } => {
                let [[x1, y1], [x2, y2]] = [from, to].map(|end| self.pixel(end));
                format!(r#"path d="M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}" {stroke}"#)
            }
            Form::Arrow { at, heading } => {
                let ([x, y], degrees) = (self.pixel(at), -heading.to_degrees());
                let place = format!("translate({x:.1} {y:.1})rotate({degrees:.0})");
                format!(r#"path d="M8 0L-6 5L-3 0L-6-5z" transform="{place}" fill="{colour}""#)
            }
            Form::Dot { at } => {
                let [x, y] = self.pixel(at);
                format!(r#"circle cx="{x:.1}" cy="{y:.1}" r="1.4" fill="{colour}""#)
            }
            Form::Cross { at } => {
                let [x, y] = self.pixel(at);
                format!(r#"path d="M{x:.1} {y:.1}m-4-4l8 8m0-8l-8 8" {stroke}"#)
            }
        };
        let layer = self.legend.iter().position(|entry| entry.name == shape.name);
        let class = layer.map(|layer| format!(r#" class="layer-{layer}""#)).unwrap_or_default();
        format!(r#"<{body} opacity="{:.2}"{class}/>"#, shape.opacity)
    }

    fn pixel(&self, [x, y]: Place) -> [f64; 2] {
        let [left, top] = self.top_left;
        [x - left, top - y].map(|offset| MARGIN + offset * self.scale)
    }
}

fn corners(form: Form) -> [Place; 2] {
    match form {
        Form::Disc { centre, radius } => [-radius, radius].map(|reach| centre.map(|x| x + reach)),
        Form::Square { centre, side } => [-side, side].map(|reach| centre.map(|x| x + reach / 2.0)),
        Form::Line { from, to } => [from, to],
        Form::Arrow { at, .. } | Form::Cross { at } | Form::Dot { at } => [at, at],
    }
}

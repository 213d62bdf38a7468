//! A plan as an SVG map.

use askama::Template;

use crate::space::bounds;
use crate::{Error, Plan, Point, Result, Units};

const SIDE: f64 = 760.0;
/// Room for the outermost names.
const MARGIN: f64 = 70.0;
/// With more stops than this, names show only under the pointer.
const MOST_LABELS: usize = 60;

#[derive(Template)]
#[template(path = "map.svg")]
struct Map {
    width: f64,
    /// Where the drawing ends and the text starts.
    foot: f64,
    sentences: Vec<String>,
    truck: String,
    drone: String,
    marks: Vec<Mark>,
    radius: f64,
    has_labels: bool,
    /// Its length, and what that stands for.
    scale_bar: (f64, String),
}

struct Mark {
    at: Point,
    name: String,
    class: &'static str,
}

/// Whether these first bytes of a file are those of a map from [`Plan::to_svg`].
///
/// ```
/// assert!(!tspd_env::is_map(b"<svg xmlns=\"http://www.w3.org/2000/svg\"><title>Our logo</title>"));
/// ```
pub fn is_map(start: &[u8]) -> bool {
    let start = String::from_utf8_lossy(start);
    let mut lines = start.lines();
    lines.next().is_some_and(|line| line.starts_with("<svg "))
        && lines.next().is_some_and(|line| line.starts_with("<title>The tour takes "))
}

impl Plan<'_> {
    /// A map with north up. It fails if the file had only distances, and no points.
    pub fn to_svg(&self) -> Result<String> {
        self.instance.check_points("a map")?;
        let points = self.instance.flat_points();
        let [low, high] = bounds(&points);
        let extent = (high[0] - low[0]).max(high[1] - low[1]).max(1e-9);
        let (scale, left) =
            (SIDE / extent, MARGIN + SIDE * (1.0 - (high[0] - low[0]) / extent) / 2.0);
        let pixel = |stop: usize| {
            [
                left + (points[stop][0] - low[0]) * scale,
                MARGIN / 2.0 + (high[1] - points[stop][1]) * scale,
            ]
        };
        let path = |stops: &[usize]| -> String {
            let step = |(index, [x, y]): (usize, Point)| {
                format!("{}{x:.1} {y:.1}", if index == 0 { 'M' } else { 'L' })
            };
            stops.iter().map(|&stop| pixel(stop)).enumerate().map(step).collect()
        };

        let operations = &self.solution.tour.operations;
        let mark = |stop| Mark { at: pixel(stop), name: self.name(stop), class: "truck" };
        let mut marks: Vec<_> = (0..points.len()).map(mark).collect();
        operations.iter().flat_map(|op| op.drone).for_each(|stop| marks[stop].class = "drone");
        marks[self.instance.depot()].class = "depot";
        let flights = operations
            .iter()
            .filter_map(|op| Some([op.truck[0], op.drone?, op.truck[op.truck.len() - 1]]));
        let bar = 10f64.powf((extent / 4.0).log10().floor());
        let unit = if self.instance.units() == Units::KilometresAndMinutes { " km" } else { "" };
        let map = Map {
            width: SIDE + 2.0 * MARGIN,
            foot: ((high[1] - low[1]) * scale + MARGIN).round(),
            sentences: [self.headline()].into_iter().chain(self.conditions()).collect(),
            truck: operations.iter().map(|operation| path(&operation.truck)).collect(),
            drone: flights.map(|flight| path(&flight)).collect(),
            radius: (60.0 / (points.len() as f64).sqrt()).clamp(1.0, 5.0),
            has_labels: marks.len() <= MOST_LABELS,
            marks,
            scale_bar: (bar * scale, format!("{}{unit}", bar as f32)),
        };
        map.render().map_err(|error| Error::Instance(format!("cannot draw the map: {error}")))
    }
}

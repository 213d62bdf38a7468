//! Distances between stops.

use std::sync::Arc;

/// `[x, y]`, or on the globe `[longitude, latitude]` in degrees.
pub type Point = [f64; 2];

/// The Earth's mean radius in kilometres.
const EARTH_RADIUS: f64 = 6371.0088;

/// What an instance's points mean.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Space {
    /// Euclidean distances.
    Plane,
    /// Great-circle kilometres.
    Globe,
    /// TSPLIB's `EUC_2D`: Euclidean, to the nearest whole number.
    Rounded,
    /// TSPLIB's `CEIL_2D`: Euclidean, rounded up.
    RoundedUp,
    /// TSPLIB's `ATT`.
    Att,
    /// TSPLIB's `GEO`, on points whose fractions are minutes of arc.
    Geo,
    /// The distance from each stop to each, row after row. Points serve only the map.
    Table(Arc<[f64]>),
}

impl Space {
    /// How far from zero each coordinate may be.
    pub(crate) fn limits(&self) -> Point {
        if *self == Self::Globe { [360.0, 90.0] } else { [crate::rules::LARGEST; 2] }
    }

    /// Where a point lies among those for which nearer in a straight line means nearer here.
    pub(crate) fn embed(&self, point: Point) -> [f64; 3] {
        let on_sphere = |[longitude, latitude]: Point| {
            let (height, reach) = latitude.sin_cos();
            [reach * longitude.cos(), reach * longitude.sin(), height]
        };
        match self {
            Self::Globe => on_sphere(point.map(f64::to_radians)),
            #[allow(clippy::approx_constant, reason = "TSPLIB's optima depend on its short pi")]
            Self::Geo => on_sphere(point.map(|x| 3.141592 * (x.trunc() + x.fract() / 0.6) / 180.0)),
            _ => [point[0], point[1], 0.0],
        }
    }

    /// Where a point lies on a map that is true at `centre`.
    pub(crate) fn flatten(&self, point: Point, centre: Point) -> Point {
        if !matches!(self, Self::Globe | Self::Geo) {
            return point;
        }
        let east = (point[0] - centre[0] + 180.0).rem_euclid(360.0) - 180.0;
        [east * centre[1].to_radians().cos(), point[1] - centre[1]]
            .map(|degrees| EARTH_RADIUS * degrees.to_radians())
    }

    /// The distance between two points that are a `chord` apart once embedded.
    #[inline]
    pub(crate) fn distance(&self, chord: f64) -> f64 {
        let angle = || 2.0 * (chord / 2.0).min(1.0).asin();
        match self {
            Self::Plane | Self::Table(_) => chord,
            Self::Globe => EARTH_RADIUS * angle(),
            Self::Rounded => chord.round(),
            Self::RoundedUp => chord.ceil(),
            // Rounding first keeps a whole distance from being pushed up by the square root's error.
            Self::Att => ((chord * chord * 1e6).round() / 1e7).sqrt().ceil(),
            Self::Geo => (6378.388 * angle() + 1.0).floor(),
        }
    }
}

/// The lowest and the highest corner of the box around `points`.
pub(crate) fn bounds(points: &[Point]) -> [Point; 2] {
    let along = |axis: usize| points.iter().map(move |point| point[axis]);
    [f64::min, f64::max].map(|pick| [0, 1].map(|axis| along(axis).reduce(pick).unwrap_or_default()))
}

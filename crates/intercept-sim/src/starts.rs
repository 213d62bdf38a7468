//! Where an episode begins.

use marl_core::Rng;
use rand::RngExt;

use crate::field::rotated;
use crate::{Field, Formation, Intercept, Player, Variety, Vector};

/// A scattered intruder's bearing is within this of the episode's, in radians.
const SCATTER_ANGLE: f64 = 0.8;
/// Its distance is within this share of the usual one.
const SCATTER_DEPTH: f64 = 0.2;

impl Field {
    /// The start of an episode under `settings`, varied by `variety`.
    pub fn start(settings: &Intercept, variety: &Variety, rng: &mut Rng) -> Self {
        let start = &settings.start;
        let fewest = (settings.pursuers as f64 * variety.fewest_pursuers).ceil() as usize;
        let pursuers = rng.random_range(fewest..=settings.pursuers);
        let pursuers = line(0.0, start.pursuer_x, start.pursuer_spacing, pursuers);
        let pursuers = pursuers
            .map(|place| {
                Player::new(jitter(place, start.jitter, rng), Vector::x(), settings.pursuer_speed)
            })
            .collect();

        let [slowest, fastest] = variety.speed_factors;
        let speed = settings.intruder_speed * rng.random_range(slowest..=fastest);
        let intruders = intruder_places(settings, rng.random_bool(variety.scattered), rng);
        let intruders = intruders.into_iter().map(|place| {
            let place = jitter(place, start.jitter, rng);
            Player::new(place, -place, speed)
        });
        let mut field = Self::new(settings.rules, pursuers, intruders.collect());
        field.rules.tag_chance *= rng.random_range(variety.lowest_tag_chance..=1.0);
        field
    }
}

fn intruder_places(settings: &Intercept, scattered: bool, rng: &mut Rng) -> Vec<Vector> {
    let (start, count) = (&settings.start, settings.intruders);
    let (bearing, distance) = (around(start.bearing_range, rng), start.intruder_distance);
    let line =
        |turn, distance, count| line(bearing + turn, distance, start.intruder_spacing, count);
    match settings.formation {
        _ if scattered => {
            let place = |_| {
                let distance = distance * (1.0 + around(SCATTER_DEPTH, rng));
                rotated(Vector::x() * distance, bearing + around(SCATTER_ANGLE, rng))
            };
            (0..count).map(place).collect()
        }
        Formation::Line => line(0.0, distance, count).collect(),
        Formation::Split => {
            let wing = (0.3 * count as f64).round() as usize;
            let wings =
                [start.wing_angle, -start.wing_angle].map(|turn| line(turn, distance, wing));
            let rear = line(0.0, start.rear_distance, count - 2 * wing);
            wings.into_iter().flatten().chain(rear).collect()
        }
    }
}

/// Places in a line that is centred on `bearing`, and square to it.
fn line(bearing: f64, distance: f64, spacing: f64, count: usize) -> impl Iterator<Item = Vector> {
    let middle = (count as f64 - 1.0) / 2.0;
    (0..count).map(move |k| rotated(Vector::new(distance, spacing * (k as f64 - middle)), bearing))
}

fn jitter(place: Vector, size: f64, rng: &mut Rng) -> Vector {
    place.map(|coordinate| coordinate + around(size, rng))
}

fn around(size: f64, rng: &mut Rng) -> f64 {
    rng.random_range(-size..=size)
}

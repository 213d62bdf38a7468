//! Times regrouping beside linfa's warm start, on blobs that drift and mix.
//!
//!     cargo bench --bench regroup -- POINTS GROUPS [FILE]
//!
//! It prints JSON. FILE gets the starting centroids and the frames as raw `f64`, for scikit-learn.

use std::time::Instant;

use kmeans_grouping::{Grouper, Point, Settings};
use linfa::{DatasetBase, traits::Fit};
use linfa_clustering::{KMeans, KMeansInit};
use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

const FRAMES: usize = 20;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let number =
        |index: usize, default| arguments.get(index).map_or(Ok(default), |word| word.parse());
    let (count, groups) = (number(0, 1000)?, number(1, 8)?);

    let frames = drifting_blobs(count, groups);
    let mut fitted = Grouper::new(Settings::fixed(groups))?;
    let start: Vec<_> = fitted.update(&frames[0])?.iter().map(|group| group.centroid).collect();
    let places = |frame: &[Point<2>]| frame.iter().map(|point| point.position).collect::<Vec<_>>();
    if let Some(path) = arguments.get(2) {
        let all = start.iter().copied().chain(frames[1..].iter().flat_map(|frame| places(frame)));
        std::fs::write(path, all.flatten().flat_map(f64::to_le_bytes).collect::<Vec<_>>())?;
    }

    let (ours, centroids) = time(|| {
        let mut grouper = fitted.clone();
        frames[1..].iter().for_each(|frame| drop(grouper.regroup(frame)));
        grouper.groups().iter().map(|group| group.centroid).collect()
    });
    let datasets: Vec<_> =
        frames[1..].iter().map(|x| DatasetBase::from(Array2::from(places(x)))).collect();
    let (linfa, linfa_centroids) = time(|| {
        let last = datasets.iter().fold(Array2::from(start.clone()), |centroids, dataset| {
            let warm =
                KMeans::params(groups).n_runs(1).init_method(KMeansInit::Precomputed(centroids));
            warm.tolerance(LINFA_TOLERANCE).fit(dataset).expect("a fit").centroids().clone()
        });
        last.rows().into_iter().map(|row| [row[0], row[1]]).collect()
    });
    let result = serde_json::json!({
        "milliseconds": ours,
        "inertia": inertia(&frames[FRAMES], &centroids),
        "linfa_milliseconds": linfa,
        "linfa_inertia": inertia(&frames[FRAMES], &linfa_centroids),
    });
    println!("{result}");
    Ok(())
}

/// linfa's is a distance. This is about what the default tolerance comes to on these points.
const LINFA_TOLERANCE: f64 = 0.06;

fn drifting_blobs(count: usize, groups: usize) -> Vec<Vec<Point<2>>> {
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
    let mut around = |centre: [f64; 2], size: f64| {
        centre.map(|x| x + size * rng.sample::<f64, _>(StandardNormal))
    };
    let blobs: Vec<_> =
        (0..groups).map(|_| (around([0.0; 2], 6.0), around([0.0; 2], 0.2))).collect();
    let points: Vec<_> = (0..count)
        .map(|i| (around(blobs[i % groups].0, 1.0), around(blobs[i % groups].1, 0.03)))
        .collect();
    let frame = |time: usize| {
        let place = |(start, velocity): &([f64; 2], [f64; 2])| {
            [0, 1].map(|x| start[x] + time as f64 * velocity[x])
        };
        (0..).zip(&points).map(|(id, point)| Point::at(id, place(point))).collect()
    };
    (0..=FRAMES).map(frame).collect()
}

/// Milliseconds a frame, and the last centroids.
fn time(follow: impl Fn() -> Vec<[f64; 2]>) -> (f64, Vec<[f64; 2]>) {
    let (centroids, clock, mut repeats) = (follow(), Instant::now(), 0);
    while clock.elapsed().as_secs_f64() < 0.5 {
        std::hint::black_box(follow());
        repeats += 1;
    }
    (1e3 * clock.elapsed().as_secs_f64() / (repeats * FRAMES) as f64, centroids)
}

fn inertia(points: &[Point<2>], centroids: &[[f64; 2]]) -> f64 {
    let nearest = |&Point { position: [x, y], .. }: &Point<2>| {
        centroids
            .iter()
            .map(|[a, b]| (x - a).powi(2) + (y - b).powi(2))
            .fold(f64::INFINITY, f64::min)
    };
    points.iter().map(nearest).sum()
}

//! Centroids for points that have no groups yet.

use linfa::{DatasetBase, traits::Fit};
use linfa_clustering::KMeans;
use ndarray::Array2;

use crate::{Point, Settings};

/// Up to `count` centroids from linfa's k-means++, whose own seed is fixed. Some may repeat.
pub(crate) fn centroids<const D: usize>(
    points: &[Point<D>],
    count: usize,
    settings: &Settings,
) -> Vec<[f64; D]> {
    if points.len() <= count {
        return points.iter().map(|point| point.position).collect();
    }
    let records =
        Array2::from_shape_fn((points.len(), D), |(row, axis)| points[row].position[axis]);
    let fit = KMeans::params(count)
        .n_runs(1)
        .max_n_iterations(settings.max_iterations as u64)
        .fit(&DatasetBase::from(records))
        .expect("the settings and the points were checked");
    fit.centroids().rows().into_iter().map(|row| std::array::from_fn(|axis| row[axis])).collect()
}

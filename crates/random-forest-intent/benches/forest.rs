//! Fits on one CSV of numbers, predicts another, and prints the times and the accuracy as JSON.
//!
//!     cargo bench --bench forest -- ours|smartcore TRAIN TEST
//!
//! The class is the last column, as a whole number. `benches/forest.py` writes such files.

use std::time::Instant;

use linfa::prelude::*;
use ndarray::{Array1, Array2};
use random_forest_intent::Settings;
use smartcore::ensemble::random_forest_classifier::{
    RandomForestClassifier, RandomForestClassifierParameters,
};
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::tree::decision_tree_classifier::SplitCriterion;

fn read(path: &str) -> (Array2<f64>, Array1<usize>) {
    let rows: Vec<Vec<f64>> =
        csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect();
    let width = rows[0].len() - 1;
    (
        Array2::from_shape_fn((rows.len(), width), |(row, column)| rows[row][column]),
        rows.iter().map(|row| row[width] as usize).collect(),
    )
}

/// The result, and the median milliseconds of as many tries as fit in half a second.
fn timed<R>(mut work: impl FnMut() -> R) -> (R, f64) {
    let mut times = Vec::new();
    loop {
        let (started, result) = (Instant::now(), work());
        times.push(1e3 * started.elapsed().as_secs_f64());
        if times.iter().sum::<f64>() > 500.0 {
            times.sort_by(f64::total_cmp);
            return (result, times[times.len() / 2]);
        }
    }
}

fn main() {
    let arguments: Vec<_> =
        std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [library, train, test] = arguments.as_slice() else {
        return eprintln!("give ours or smartcore, and two files");
    };
    let ((records, classes), (asked, actual)) = (read(train), read(test));
    let (fit, (predicted, predict)) = if library == "ours" {
        let data = Dataset::new(records, classes);
        let (classifier, fit) = timed(|| Settings::default().fit(&data).unwrap());
        (fit, timed(|| classifier.predict(&asked).to_vec()))
    } else {
        let parameters = RandomForestClassifierParameters::default()
            .with_n_trees(100)
            .with_criterion(SplitCriterion::Entropy);
        let parameters = parameters.with_m(records.ncols().ilog2() as usize + 1);
        let dense = |matrix: &Array2<f64>| {
            DenseMatrix::new(
                matrix.nrows(),
                matrix.ncols(),
                matrix.t().iter().copied().collect(),
                true,
            )
            .unwrap()
        };
        let (records, asked, classes) = (dense(&records), dense(&asked), classes.to_vec());
        let (forest, fit) =
            timed(|| RandomForestClassifier::fit(&records, &classes, parameters.clone()).unwrap());
        (fit, timed(|| forest.predict(&asked).unwrap()))
    };
    let accuracy =
        predicted.iter().zip(&actual).filter(|(a, b)| a == b).count() as f64 / actual.len() as f64;
    println!("{}", serde_json::json!({ "fit": fit, "predict": predict, "accuracy": accuracy }));
}

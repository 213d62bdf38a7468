//! Fits on one table, predicts another, and prints the times and the accuracy as JSON.
//!
//!     cargo bench --bench forest -- ours|smartcore TRAIN TEST
//!
//! The class is the last column. smartcore takes a CSV of numbers, whose class is a whole number.
//! `benches/forest.py` writes such files.

use std::time::Instant;

use random_forest_intent::{Forest, Result, Roles, Settings, TableFile};
use serde_json::{Value, json};
use smartcore::ensemble::random_forest_classifier::{
    RandomForestClassifier, RandomForestClassifierParameters,
};
use smartcore::linalg::basic::matrix::DenseMatrix;

fn read(path: &str) -> (DenseMatrix<f64>, Vec<usize>) {
    let mut rows: Vec<Vec<f64>> =
        csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect();
    let classes = rows.iter_mut().map(|row| row.pop().unwrap() as usize).collect();
    (DenseMatrix::from_2d_vec(&rows).unwrap(), classes)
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

fn ours(train: &str, test: &str) -> Result<Value> {
    let (data, _) = TableFile::open(train.as_ref())?.dataset(&Roles::default())?;
    let (forest, fit) = timed(|| Forest::grow(&data, &Settings::default()).unwrap());
    let (asked, _) = TableFile::open(test.as_ref())?.dataset_for(&forest, None)?;
    let (_, predict) =
        timed(|| Vec::from_iter(forest.predict(asked.attributes()).unwrap().indices()));
    Ok(json!({ "fit": fit, "predict": predict, "accuracy": forest.evaluate(&asked)?.accuracy() }))
}

fn smartcore(train: &str, test: &str) -> Value {
    let (records, classes) = read(train);
    let (asked, actual) = read(test);
    let parameters = RandomForestClassifierParameters::default().with_n_trees(100);
    let (forest, fit) =
        timed(|| RandomForestClassifier::fit(&records, &classes, parameters.clone()).unwrap());
    let (predicted, predict) = timed(|| forest.predict(&asked).unwrap());
    let right = predicted.iter().zip(&actual).filter(|(a, b)| a == b).count();
    json!({ "fit": fit, "predict": predict, "accuracy": right as f64 / actual.len() as f64 })
}

fn main() -> Result<()> {
    let arguments: Vec<_> =
        std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match arguments.as_slice() {
        [library, train, test] if library == "ours" => println!("{}", ours(train, test)?),
        [_, train, test] => println!("{}", smartcore(train, test)),
        _ => eprintln!("give ours or smartcore, and two files"),
    }
    Ok(())
}

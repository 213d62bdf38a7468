//! Cross-validation.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::error::within;
use crate::{Confusion, Dataset, Forest, Result, Rng, Settings};

/// On a table with fewer cells than this, several folds are grown at once.
const SMALL_TABLE: usize = 100_000;

/// How rows are held out in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folds {
    /// In this many random parts, each with its share of every class.
    Stratified(usize),
    /// One at a time.
    LeaveOneOut,
}

impl Folds {
    /// The rows of each fold, in order.
    pub fn assign(self, data: &Dataset, seed: u64) -> Result<Vec<Vec<usize>>> {
        let count = if let Self::Stratified(count) = self { count } else { data.rows() };
        within("the number of rows to cross-validate", data.rows(), 2..=crate::MOST_ROWS)?;
        within("folds", count, 2..=data.rows())?;
        let mut rows: Vec<_> = (0..data.rows()).collect();
        rows.shuffle(&mut Rng::seed_from_u64(seed));
        rows.sort_by_key(|&row| data.targets[row]);
        let mut folds: Vec<Vec<_>> =
            (0..count).map(|fold| rows[fold..].iter().step_by(count).copied().collect()).collect();
        folds.iter_mut().for_each(|fold| fold.sort_unstable());
        Ok(folds)
    }
}

/// Predicts every row by a forest that was grown without its fold. The settings' seed also draws the folds.
///
/// ```
/// use random_forest_intent::{Folds, Settings, cross_validate, synthetic};
///
/// let confusion = cross_validate(&synthetic::intents(&[40; 5], 0)?, &Settings::default(), Folds::Stratified(10))?;
/// assert_eq!(confusion.rows(), 200);
/// assert!(confusion.accuracy() > Some(0.7));
/// # Ok::<(), random_forest_intent::Error>(())
/// ```
pub fn cross_validate(data: &Dataset, settings: &Settings, folds: Folds) -> Result<Confusion> {
    let score = |fold: &Vec<usize>| -> Result<Vec<_>> {
        let [learning, held_out] = hold_out(data, fold);
        let predictions = Forest::grow(&learning, settings)?.predict(&held_out.attributes)?;
        Ok(held_out
            .targets
            .iter()
            .map(|&class| class as usize)
            .zip(predictions.indices())
            .collect())
    };
    let is_small = data.rows() * data.attributes.columns.len() < SMALL_TABLE;
    let folds = folds.assign(data, settings.seed)?;
    let pairs = folds
        .par_iter()
        .with_min_len(if is_small { 1 } else { folds.len() })
        .map(score)
        .collect::<Result<Vec<_>>>()?;
    Ok(Confusion::new(data.classes.clone(), pairs.concat()))
}

/// The other rows, and those of `fold`.
pub(crate) fn hold_out(data: &Dataset, fold: &[usize]) -> [Dataset; 2] {
    let others: Vec<_> = (0..data.rows()).filter(|row| fold.binary_search(row).is_err()).collect();
    [data.select(&others), data.select(fold)]
}

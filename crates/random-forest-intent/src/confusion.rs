//! How predictions compare with the truth.

use std::collections::BTreeMap;

/// A confusion matrix. It counts rows, whatever their weights.
///
/// ```
/// use random_forest_intent::Confusion;
///
/// let confusion = Confusion::new(vec!["cat".into(), "dog".into()], [(0, 0), (0, 1), (1, 1), (1, 1)]);
/// assert_eq!(confusion.accuracy(), Some(0.75));
/// assert_eq!(confusion.commonest(), Some((0, 0.5)));
/// assert_eq!((confusion.recall(0), confusion.precision(0)), (Some(0.5), Some(1.0)));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confusion {
    classes: Vec<String>,
    counts: BTreeMap<(usize, usize), usize>,
    /// For each class: its rows, and its predictions.
    totals: Vec<[usize; 2]>,
}

impl Confusion {
    /// Counts pairs of an actual and a predicted class, each as its place in `classes`.
    ///
    /// # Panics
    /// If there is no such place.
    pub fn new(classes: Vec<String>, pairs: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let (mut counts, mut totals) = (BTreeMap::new(), vec![[0; 2]; classes.len()]);
        for (actual, predicted) in pairs {
            *counts.entry((actual, predicted)).or_default() += 1;
            totals[actual][0] += 1;
            totals[predicted][1] += 1;
        }
        Self { classes, counts, totals }
    }

    /// The classes that the other methods take by their places.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The rows that were scored.
    pub fn rows(&self) -> usize {
        self.counts.values().sum()
    }

    /// The rows of one class that were predicted as another, or the same.
    pub fn count(&self, actual: usize, predicted: usize) -> usize {
        self.counts.get(&(actual, predicted)).copied().unwrap_or_default()
    }

    /// The scored rows of one class.
    pub fn rows_of(&self, class: usize) -> usize {
        self.totals.get(class).map_or(0, |totals| totals[0])
    }

    /// The share of the rows that were right, if there are any.
    pub fn accuracy(&self) -> Option<f64> {
        share((0..self.classes.len()).map(|class| self.count(class, class)).sum(), self.rows())
    }

    /// The class with the most rows, and its share of them: the accuracy of always naming that class.
    pub fn commonest(&self) -> Option<(usize, f64)> {
        let class = (0..self.classes.len()).rev().max_by_key(|&class| self.rows_of(class))?;
        Some((class, share(self.rows_of(class), self.rows())?))
    }

    /// The share of a class's rows that were found, if it has any.
    pub fn recall(&self, class: usize) -> Option<f64> {
        share(self.count(class, class), self.totals.get(class)?[0])
    }

    /// The share of a class's predictions that were right, if it has any.
    pub fn precision(&self, class: usize) -> Option<f64> {
        share(self.count(class, class), self.totals.get(class)?[1])
    }
}

pub(crate) fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

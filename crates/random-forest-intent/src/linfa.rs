//! Plain matrices, through linfa's traits.

use linfa::dataset::{AsSingleTargets, DatasetBase, Label};
use linfa::traits::{Fit, PredictInplace};
use ndarray::{Array1, Array2, ArrayBase, Data, Ix2};

use crate::table::Values;
use crate::{Column, Dataset, Error, Forest, Predictions, Result, Settings, Table};

/// A forest on a matrix, with labels of any of linfa's types. [`Settings`] fits it.
///
/// NaN is a missing value. linfa's `predict` cannot fail, and so panics on a matrix with other columns;
/// [`probabilities`](Self::probabilities) returns an error instead.
///
/// ```
/// use linfa::prelude::*;
/// use ndarray::array;
/// use random_forest_intent::Settings;
///
/// let data = Dataset::new(array![[1.0], [2.0], [3.0], [7.0], [8.0], [9.0]], array![0, 0, 0, 1, 1, 1]);
/// let classifier = Settings::default().fit(&data)?;
/// assert_eq!(classifier.predict(&array![[2.5], [8.5]]), array![0, 1]);
/// # Ok::<(), random_forest_intent::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Classifier<L> {
    forest: Forest,
    labels: Vec<L>,
}

impl<L> Classifier<L> {
    /// The forest. Its attributes are `x0`, `x1` and so on, and its classes the labels' `Debug` forms, without quotes.
    pub fn forest(&self) -> &Forest {
        &self.forest
    }

    /// The labels, in order.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    /// A row for each of `records`, and a column for each of the [`labels`](Self::labels).
    pub fn probabilities<F: Copy + Into<f64>>(
        &self,
        records: &ArrayBase<impl Data<Elem = F>, Ix2>,
    ) -> Result<Array2<f32>> {
        let all = self.predictions(records)?.probabilities().flatten().copied().collect();
        Ok(Array2::from_shape_vec((records.nrows(), self.labels.len()), all)
            .map_err(linfa::Error::from)?)
    }

    fn predictions<F: Copy + Into<f64>>(
        &self,
        records: &ArrayBase<impl Data<Elem = F>, Ix2>,
    ) -> Result<Predictions> {
        let (given, wanted) = (records.ncols(), self.forest.attributes().len());
        if given != wanted {
            return Err(Error::Table(format!("the forest takes {wanted} columns, not {given}")));
        }
        self.forest.predict(&Table::from_matrix(records.view())?)
    }
}

impl<F, D, L, T> Fit<ArrayBase<D, Ix2>, T, Error> for Settings
where
    F: Copy + Into<f64>,
    D: Data<Elem = F>,
    L: Label,
    T: AsSingleTargets<Elem = L>,
{
    type Object = Classifier<L>;

    fn fit(&self, dataset: &DatasetBase<ArrayBase<D, Ix2>, T>) -> Result<Classifier<L>> {
        let targets = dataset.targets.as_single_targets();
        let labels: Vec<_> =
            std::collections::BTreeSet::from_iter(&targets).into_iter().cloned().collect();
        let values = Values::Nominal {
            labels: labels
                .iter()
                .map(|label| format!("{label:?}").trim_matches('"').to_owned())
                .collect(),
            codes: targets
                .iter()
                .map(|label| labels.partition_point(|known| known < label) as u32)
                .collect(),
        };
        let mut data = Dataset::from_parts(
            Table::from_matrix(dataset.records.view())?,
            Column { name: "class".into(), values },
        )?;
        if !dataset.weights.is_empty() {
            data = data.with_weights(
                &dataset.weights.iter().map(|&weight| weight.into()).collect::<Vec<_>>(),
            )?;
        }
        Ok(Classifier { forest: Forest::grow(&data, self)?, labels })
    }
}

impl<F: Copy + Into<f64>, D: Data<Elem = F>, L: Label> PredictInplace<ArrayBase<D, Ix2>, Array1<L>>
    for Classifier<L>
{
    fn predict_inplace(&self, records: &ArrayBase<D, Ix2>, targets: &mut Array1<L>) {
        let predictions = self.predictions(records).unwrap_or_else(|error| panic!("{error}"));
        *targets = predictions.indices().map(|class| self.labels[class].clone()).collect();
    }

    fn default_target(&self, records: &ArrayBase<D, Ix2>) -> Array1<L> {
        Array1::default(records.nrows())
    }
}

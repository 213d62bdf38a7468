//! How a forest is grown.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::within;

/// The most trees in a forest.
pub const MOST_TREES: usize = 1_000_000;

/// How a forest is grown. The defaults are WEKA's. See the [crate's example](crate).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Default 100.
    pub trees: usize,
    /// Attributes drawn at each node; more are drawn until one gains. Default floor(log2 M) + 1, of M.
    pub attributes: Option<usize>,
    /// Default information gain.
    pub criterion: Criterion,
    /// Default averaged probabilities.
    pub voting: Voting,
    /// The most tests on the way to a leaf. Default none.
    pub max_depth: Option<usize>,
    /// A node with fewer rows than this, repeats counted, is a leaf. Default 2.
    pub min_split: usize,
    /// Whether each tree learns from rows drawn with replacement, in proportion to their weights.
    /// If not, it learns from all of them, weighted. Default true.
    pub bootstrap: bool,
    /// Multiplies the rows' weights. Default equal.
    pub class_weights: ClassWeights,
    /// The most thresholds tried on a number in a node of over 64 rows, evenly spaced by their
    /// ranks in the column.
    /// Default 255. With 65,535, every one is tried.
    pub thresholds: usize,
    /// Fixes the forest, on any machine and any number of threads. Default 0.
    pub seed: u64,
}

/// What a split should lower.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Criterion {
    /// Entropy.
    InformationGain,
    /// Gini's impurity.
    Gini,
}

/// How the trees' answers become the forest's. A tie goes to the first class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Voting {
    /// The mean of their class distributions.
    Average,
    /// Each votes for its likeliest class, and the probabilities are the shares of the votes.
    Majority,
}

/// A factor on each class's rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ClassWeights {
    /// 1 for all.
    Equal,
    /// Whatever gives every class the same weight in total.
    Balanced,
    /// By label, and 1 for the others.
    Given(Vec<(String, f64)>),
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            trees: 100,
            attributes: None,
            criterion: Criterion::InformationGain,
            voting: Voting::Average,
            max_depth: None,
            min_split: 2,
            bootstrap: true,
            class_weights: ClassWeights::Equal,
            thresholds: 255,
            seed: 0,
        }
    }
}

impl Settings {
    pub(crate) fn check(&self, attributes: usize) -> Result<()> {
        within("trees", self.trees, 1..=MOST_TREES)?;
        within("attributes", self.attributes.unwrap_or(1), 1..=attributes)?;
        within("min_split", self.min_split, 2..=crate::MOST_ROWS)?;
        within("thresholds", self.thresholds, 1..=65_535)
    }
}

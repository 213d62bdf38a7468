//! How a forest is grown.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::within;

/// The most trees in a forest.
pub const MOST_TREES: usize = 1_000_000;

/// How a forest is grown. The defaults are Breiman's, and [`weka`](Self::weka) has WEKA's. See the [crate's example](crate).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Default 100.
    pub trees: usize,
    /// How labels and blanks are split. Default in two.
    #[serde(default = "Rules::of_version_1")]
    pub rules: Rules,
    /// Attributes tried at each node; more are drawn until one gains. Of M, the default is floor(√M),
    /// or by WEKA's rules floor(log2 M) + 1.
    pub attributes: Option<usize>,
    /// Default Gini's impurity.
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
    /// ranks in the column. More are tried beside the best, if a class is concentrated there.
    /// A smaller node tries all, but one of up to 24 rows only two random ones, if the rules are
    /// binary and there is a bootstrap.
    /// Default 255. With 65,535, every node tries every one.
    pub thresholds: usize,
    /// Fixes the forest, on any machine and any number of threads. Default 0.
    pub seed: u64,
}

/// How a tree treats nominal attributes and blanks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rules {
    /// Every test has two branches. Some labels stand against the rest, and must gain more the more
    /// ways there were to pick them. Blanks go to the side where they gain most.
    Binary,
    /// A branch for each label, and a blank follows every branch in proportion. A column of many
    /// labels then swamps the others, and a blank carries no meaning.
    Weka,
}

impl Rules {
    /// The first version of a forest's file knew no others.
    fn of_version_1() -> Self {
        Self::Weka
    }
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
            rules: Rules::Binary,
            attributes: None,
            criterion: Criterion::Gini,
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
    /// The defaults of WEKA's `RandomForest`: its [rules](Rules::Weka), and information gain.
    pub fn weka() -> Self {
        Self { rules: Rules::Weka, criterion: Criterion::InformationGain, ..Self::default() }
    }

    /// How many of `attributes` are drawn at each node.
    pub(crate) fn drawn(&self, attributes: usize) -> usize {
        self.attributes.unwrap_or(match self.rules {
            Rules::Binary => attributes.isqrt(),
            Rules::Weka => attributes.ilog2() as usize + 1,
        })
    }

    pub(crate) fn check(&self, attributes: usize) -> Result<()> {
        within("trees", self.trees, 1..=MOST_TREES)?;
        within("attributes", self.attributes.unwrap_or(1), 1..=attributes)?;
        within("min_split", self.min_split, 2..=crate::MOST_ROWS)?;
        within("thresholds", self.thresholds, 1..=65_535)
    }
}

#![doc = include_str!("../README.md")]
//!
//! | To | Use |
//! |---|---|
//! | Bring data | [`Table`] and [`Dataset`]; [`TableFile`] for ARFF and CSV; [`Classifier`] for linfa's matrices |
//! | Grow, predict, save | [`Forest`], with [`Settings`] |
//! | Measure | [`Forest::out_of_bag`], [`cross_validate`], [`Confusion`], [`Study`] |
//! | Explain | [`Forest::impurity_importances`], [`Forest::permutation_importances`], [`Forest::tree`] |

mod confusion;
mod dataset;
mod error;
mod files;
mod forest;
mod grow;
mod importance;
mod key;
mod linfa;
mod names;
mod predictions;
mod schema;
mod settings;
mod study;
pub mod synthetic;
mod table;
mod tree;
mod validation;

pub use self::linfa::Classifier;
pub use confusion::Confusion;
pub use dataset::{Dataset, MOST_CLASSES};
pub use error::{Error, Result};
pub use files::{
    DateFormat, Decimal, Dialect, Encoding, Notation, Notes, Roles, Separator, TableFile,
};
pub use forest::Forest;
pub use predictions::Predictions;
pub use schema::Attribute;
pub use settings::{ClassWeights, Criterion, MOST_TREES, Rules, Settings, Voting};
pub use study::{Findings, Scores, Size, Study};
pub use table::{Column, MOST_COLUMNS, MOST_ROWS, Table};
pub use tree::Drawing;
pub use validation::{Folds, cross_validate};

type Rng = rand_xoshiro::Xoshiro256PlusPlus;

//! Random forests for tables, with WEKA's defaults: numeric and nominal attributes, missing values,
//! and weights. A seed gives the same forest on any number of threads.
//!
//! | To | Use |
//! |---|---|
//! | Bring data | [`Table`] and [`Dataset`]; [`TableFile`] for ARFF and CSV; [`Classifier`] for linfa's matrices |
//! | Grow, predict, save | [`Forest`], with [`Settings`] |
//! | Measure | [`Forest::out_of_bag`], [`cross_validate`], [`Confusion`], [`Study`] |
//! | Explain | [`Forest::impurity_importances`], [`Forest::permutation_importances`], [`Forest::tree`] |
//!
//! ```
//! use random_forest_intent::{Column, Dataset, Forest, Settings, Table};
//!
//! let table = Table::new(vec![
//!     Column::numeric("grams", [5.0, 7.0, f64::NAN, 150.0, 170.0, 140.0]),
//!     Column::nominal("colour", ["red", "red", "red", "green", "yellow", "green"]),
//!     Column::nominal("fruit", ["cherry", "cherry", "cherry", "pear", "pear", "pear"]),
//! ])?;
//! let forest = Forest::grow(&Dataset::new(table, "fruit")?, &Settings::default())?;
//!
//! let new = Table::new(vec![Column::nominal("colour", ["green"]), Column::numeric("grams", [160.0])])?;
//! assert!(forest.predict(&new)?.labels().eq(["pear"]));
//! # Ok::<(), random_forest_intent::Error>(())
//! ```

mod confusion;
mod dataset;
mod error;
mod files;
mod forest;
mod grow;
mod importance;
mod linfa;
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
pub use files::{Notes, Roles, TableFile};
pub use forest::Forest;
pub use predictions::Predictions;
pub use schema::Attribute;
pub use settings::{ClassWeights, Criterion, MOST_TREES, Settings, Voting};
pub use study::{Findings, Scores, Size, Study};
pub use table::{Column, MOST_COLUMNS, MOST_ROWS, Table};
pub use tree::Drawing;
pub use validation::{Folds, cross_validate};

type Rng = rand_xoshiro::Xoshiro256PlusPlus;

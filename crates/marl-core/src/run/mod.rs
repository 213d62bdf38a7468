//! Training runs, and the folders that hold them.
//!
//! A `Run` is the one loop around every `Learner`: it keeps to the budget, draws the learning
//! curve, and saves checkpoints from which it resumes bit for bit. [`RunFolder`] reads what it left.

#[cfg(feature = "learn")]
mod algorithm;
mod folder;
#[cfg(feature = "learn")]
mod learner;
#[cfg(feature = "learn")]
mod settings;
#[cfg(feature = "learn")]
mod storage;
#[cfg(feature = "learn")]
mod tensorboard;
#[cfg(feature = "learn")]
mod training;

#[cfg(feature = "learn")]
pub(crate) use {
    learner::read_policy,
    storage::{BUSY, LOCK, lock},
};

pub use folder::{Metrics, RunFolder};
#[cfg(feature = "learn")]
pub use {
    algorithm::Algorithm,
    learner::{Learner, POLICY_FORMAT, StoredPolicy, algorithm_of, expect_algorithm},
    settings::Settings,
    training::{Ending, Progress, Run},
};

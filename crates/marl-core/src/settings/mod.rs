//! Settings in layers: defaults, a preset, a file, single keys.
//!
//! ```
//! use marl_core::settings::{Overrides, RunSettings};
//!
//! let run = Overrides::assignment("steps=5000")?.apply(RunSettings::default())?;
//! assert_eq!(run.steps, 5000);
//!
//! let error = Overrides::assignment("stepz=1")?.apply(run).unwrap_err();
//! assert_eq!(error.to_string(), "there is no setting `stepz`; did you mean `steps`?");
//! # Ok::<(), marl_core::Error>(())
//! ```

mod count;
mod overrides;
mod unused;

use std::fmt::{Debug, Display};
use std::ops::{Bound, RangeBounds};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Error, Result};
#[cfg(feature = "learn")]
pub(crate) use count::deserialize_count;
pub use count::parse_count;
pub use overrides::{Overrides, list};
pub use unused::Unused;

/// The `format` of the settings files that runs save.
pub(crate) const FORMAT_VERSION: i64 = 1;

/// A table of settings.
pub trait Section: Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Refuses values that make no sense; see [`within`].
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

/// Refuses a setting outside `range`, naming it, its value and the range. NaN is always outside.
pub fn within<T: PartialOrd + Debug>(
    key: &str,
    value: T,
    range: impl RangeBounds<T>,
) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    let describe = |bound: Bound<&T>, included, excluded| match bound {
        Bound::Included(limit) => Some(format!("{included} {limit:?}")),
        Bound::Excluded(limit) => Some(format!("{excluded} {limit:?}")),
        Bound::Unbounded => None,
    };
    let limits = [
        describe(range.start_bound(), "at least", "above"),
        describe(range.end_bound(), "at most", "below"),
    ];
    let limits: Vec<_> = limits.into_iter().flatten().collect();
    Err(refusal(key, format_args!("{value:?}"), &limits.join(" and ")))
}

/// The range above zero and up to `most`, for [`within`].
pub fn positive(most: f64) -> impl RangeBounds<f64> {
    (Bound::Excluded(0.0), Bound::Included(most))
}

pub(crate) fn refusal(key: &str, value: impl Display, allowed: &str) -> Error {
    Error::Setting(format!("`{key}` is {value}, but must be {allowed}"))
}

/// How long a run lasts, and what it does on the way. None of it changes what is learned in a
/// given number of steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunSettings {
    /// Steps of all worlds together, rounded up to a whole round of them.
    pub steps: u64,
    /// If above 0, the run lasts this long instead, and then records the steps that it reached.
    pub seconds: f64,
    /// The longest time between checkpoints.
    pub checkpoint_seconds: f64,
    /// Steps between the points of the learning curve.
    pub evaluate_every: u64,
    /// Episodes behind each point. With 0, the points hold only the learner's own measures.
    pub evaluation_episodes: usize,
}

impl Default for RunSettings {
    fn default() -> Self {
        Self {
            steps: 100_000,
            seconds: 0.0,
            checkpoint_seconds: 45.0,
            evaluate_every: 5_000,
            evaluation_episodes: 64,
        }
    }
}

impl Section for RunSettings {
    fn check(&self) -> Result<()> {
        within("run.steps", self.steps, 1..=1_000_000_000_000)?;
        within("run.seconds", self.seconds, 0.0..=1e9)?;
        within("run.checkpoint_seconds", self.checkpoint_seconds, positive(1e9))?;
        within("run.evaluate_every", self.evaluate_every, 1..)?;
        within("run.evaluation_episodes", self.evaluation_episodes, 0..=1_000_000)
    }
}

//! Settings that would have no effect.

use super::Overrides;
use crate::Result;

/// The settings that a task or a learner would not read as things stand, each with the reason.
///
/// ```
/// use marl_core::settings::{Overrides, Unused};
///
/// let is_windy = false;
/// let unused = Unused::default().when(!is_windy, &["game.gusts"], "`game.windy` is false");
/// let error = unused.refuse(&Overrides::assignment("game.gusts=3")?).unwrap_err();
/// assert_eq!(error.to_string(), "`game.gusts` would have no effect, since `game.windy` is false");
/// # Ok::<(), marl_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Unused(Vec<(&'static str, String)>);

impl Unused {
    /// Adds `keys` if `condition` holds. A table's key stands for all the settings in it.
    pub fn when(mut self, condition: bool, keys: &[&'static str], reason: &str) -> Self {
        if condition {
            self.0.extend(keys.iter().map(|&key| (key, reason.to_owned())));
        }
        self
    }

    /// These and the `others`.
    pub fn and(mut self, others: Self) -> Self {
        self.0.extend(others.0);
        self
    }

    /// Only those that are also among the `others`.
    pub fn shared_with(mut self, others: &Self) -> Self {
        self.0.retain(|(key, _)| others.reason(key).is_some());
        self
    }

    /// Fails if `changes` set any of them.
    pub fn refuse(&self, changes: &Overrides) -> Result<()> {
        let Some((key, reason)) = changes.keys().find_map(|key| Some((key, self.reason(key)?)))
        else {
            return Ok(());
        };
        Err(changes.blame(key, &format!("`{key}` would have no effect, since {reason}")))
    }

    fn reason(&self, key: &str) -> Option<&str> {
        let covers = |known: &str| {
            key.strip_prefix(known).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        self.0.iter().find(|(known, _)| covers(known)).map(|(_, reason)| reason.as_str())
    }
}

//! Matching the names of columns and labels.

use std::collections::HashMap;

/// Finds names as people type them: exactly, or else the only one that differs just in its case, or
/// that is the same number.
pub(crate) struct Names<'a> {
    exact: HashMap<&'a str, usize>,
    loose: HashMap<String, Option<usize>>,
}

impl<'a> Names<'a> {
    pub fn new(names: impl IntoIterator<Item = &'a String>) -> Self {
        let (mut exact, mut loose) = (HashMap::new(), HashMap::new());
        for (index, name) in names.into_iter().enumerate() {
            exact.insert(name.as_str(), index);
            loose
                .entry(Self::loosely(name))
                .and_modify(|found| *found = None)
                .or_insert(Some(index));
        }
        Self { exact, loose }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.exact.get(name).copied().or_else(|| *self.loose.get(&Self::loosely(name))?)
    }

    /// The first of the same `names` that differs from another only in those ways.
    pub fn first_lookalike(&self, names: &'a [String]) -> Option<&'a String> {
        names.iter().find(|name| self.loose.get(&Self::loosely(name)) == Some(&None))
    }

    fn loosely(name: &str) -> String {
        let number = marl_files::any_number(name.trim()).filter(|number| number.abs() < 1e15);
        number.map_or_else(|| name.trim().to_lowercase(), |number| number.to_string())
    }
}

use serde::{Deserialize, Serialize};

use crate::Error;

/// How many groups there are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum GroupCount {
    /// This many, or one for each distinct point if those are fewer.
    Fixed(usize),
    /// As many as it takes for no member to lie farther than this from its centroid, just after a
    /// regrouping. Groups split when they grow wider, and merge when together they would fit.
    MaxSpread(f64),
}

/// What a regrouping does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Regrouping {
    /// Lloyd's algorithm from the present groups, and then whatever splits and mergers make the
    /// groups tighter. Ids follow the members.
    Full,
    /// Lloyd's algorithm alone, as in a warm start of other libraries. Ids follow the centroids,
    /// and two flocks may be left in one group.
    WarmStart,
}

impl Regrouping {
    /// A grouper that was saved without this setting goes on as it began.
    fn when_not_saved() -> Self {
        Self::WarmStart
    }
}

/// How a [`Grouper`](crate::Grouper) works.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// How many groups there are.
    pub count: GroupCount,
    /// Every this many updates regroup. In between, points stay in their groups. Default 1.
    pub period: usize,
    /// The most rounds of Lloyd's algorithm in one fit. Default 300.
    pub max_iterations: usize,
    /// A fit ends once the centroids' squared moves add up to at most this share of the points'
    /// variance along an average axis, as in scikit-learn. A split with a merger must likewise
    /// save more than this share of the sum of squares. Default 1e-4.
    pub tolerance: f64,
    /// What a regrouping does. Default [`Regrouping::Full`].
    #[serde(default = "Regrouping::when_not_saved")]
    pub regrouping: Regrouping,
}

impl Settings {
    /// `groups` groups, regrouped at every update.
    pub fn fixed(groups: usize) -> Self {
        Self {
            count: GroupCount::Fixed(groups),
            period: 1,
            max_iterations: 300,
            tolerance: 1e-4,
            regrouping: Regrouping::Full,
        }
    }

    /// As many groups as keep each one's spread within `largest`, regrouped at every update.
    pub fn max_spread(largest: f64) -> Self {
        Self { count: GroupCount::MaxSpread(largest), ..Self::fixed(1) }
    }

    /// Sets [`period`](Self::period).
    pub fn every(self, period: usize) -> Self {
        Self { period, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let at_least = |name, value: f64, lowest, allowed| {
            if value >= lowest { Ok(()) } else { Err(Error::Setting { name, value, allowed }) }
        };
        match self.count {
            GroupCount::Fixed(groups) => at_least("count", groups as f64, 1.0, "at least 1")?,
            GroupCount::MaxSpread(spread) => {
                at_least("count", spread, 0.0, "a spread of 0 or more")?
            }
        }
        at_least("period", self.period as f64, 1.0, "at least 1")?;
        at_least("max_iterations", self.max_iterations as f64, 1.0, "at least 1")?;
        at_least("tolerance", self.tolerance, 0.0, "at least 0")
    }
}

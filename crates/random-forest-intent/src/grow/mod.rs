//! Growing trees.

mod bag;
mod closer;
mod forks;
mod grower;
mod impurity;
mod lanes;
mod node;
mod partition;
mod ranks;
mod splitter;
mod strangers;
mod subsets;

use std::ops::Range;

use pulp::{Arch, Simd};
use rayon::prelude::*;

use crate::tree::Tree;
use crate::{Dataset, Result, Rules, Settings};
pub(crate) use bag::Bagger;
use grower::Grower;
use lanes::{SMALL_NODE, Thresholds};
use ranks::{Rank, Ranks};

/// In a table with more rows, a node tries at most one threshold for every few of its own.
const LARGE_TABLE: usize = 10_000;
const ROWS_PER_THRESHOLD: usize = 4;
/// Among this few rows, the very best threshold mostly fits noise. A few random ones make the trees
/// differ more, and so give the forest smoother borders.
const TINY_NODE: usize = 24;
const DRAWN_THRESHOLDS: usize = 2;

/// A dataset made ready for growing any of a forest's trees.
pub(crate) struct Nursery<'a> {
    data: &'a Dataset,
    settings: &'a Settings,
    table: Ranks,
    bagger: Bagger,
    /// Attributes drawn at each node.
    drawn: usize,
}

impl<'a> Nursery<'a> {
    pub fn new(data: &'a Dataset, settings: &'a Settings) -> Result<Self> {
        let attributes = data.attributes.columns.len();
        settings.check(attributes)?;
        let drawn = settings.drawn(attributes);
        Ok(Self {
            data,
            settings,
            bagger: Bagger::new(data, settings)?,
            table: Ranks::new(data, settings.rules)?,
            drawn,
        })
    }

    /// The trees with these numbers, on all threads. Each depends only on its number.
    pub fn grow(&self, numbers: Range<usize>) -> Vec<Tree> {
        self.grow_with(lanes::instructions(), numbers)
    }

    /// What a node with this many rows tries first, unless that is every threshold.
    fn first_thresholds(&self, rows: usize) -> Option<Thresholds> {
        let Settings { rules, bootstrap, thresholds, .. } = *self.settings;
        if thresholds == usize::from(Rank::MAX) {
            return None;
        }
        if rows <= SMALL_NODE {
            let is_random = rules == Rules::Binary && bootstrap && rows <= TINY_NODE;
            return is_random.then_some(Thresholds::Drawn(DRAWN_THRESHOLDS));
        }
        let is_large = self.data.rows() > LARGE_TABLE;
        let affordable =
            if is_large { (rows / ROWS_PER_THRESHOLD).max(SMALL_NODE) } else { usize::MAX };
        Some(Thresholds::Binned(affordable.min(thresholds + 1)))
    }

    fn grow_with(&self, instructions: Arch, numbers: Range<usize>) -> Vec<Tree> {
        let grow = |grower: &mut Grower, number| instructions.dispatch(Growth { grower, number });
        numbers.into_par_iter().map_init(|| Grower::new(self), grow).collect()
    }
}

/// Has the whole of a tree's growth compiled for the processor's widest instructions.
struct Growth<'a, 'b> {
    grower: &'a mut Grower<'b>,
    number: usize,
}

impl pulp::WithSimd for Growth<'_, '_> {
    type Output = Tree;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Tree {
        self.grower.grow(simd, self.number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_portable_path_grows_the_same_trees() {
        let (data, settings) =
            (crate::synthetic::intents(&[300; 5], 0).unwrap(), Settings::default());
        let nursery = Nursery::new(&data, &settings).unwrap();
        assert!(nursery.grow_with(Arch::Scalar, 0..10) == nursery.grow(0..10));
    }
}

//! A node in 16 bytes, whose test takes no branch that the processor could mispredict.

use std::hint::select_unpredictable;

use crate::key::{self, Key, LAST_FLAG, SIGN};

/// A row goes to `next`, or to the node after that. A leaf, and a test that does not fit here, leads
/// to itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Step {
    /// The least key that goes right, or for labels a flag for each that goes left, from the top bit down.
    test: u64,
    /// The column, under the two flags.
    packed: u32,
    pub next: u32,
}

const BLANKS_GO_RIGHT: u32 = 1 << 31;
const ON_LABELS: u32 = 1 << 30;

impl Step {
    /// As a threshold no cell reaches this test, and as flags it sends every label left.
    pub fn halt(own: usize) -> Self {
        Self { test: Key::MAX, packed: 0, next: own as u32 }
    }

    pub fn on_number(column: usize, threshold: f64, blanks_go_right: bool, next: usize) -> Self {
        let flag = if blanks_go_right { BLANKS_GO_RIGHT } else { 0 };
        Self { test: key::of_number(threshold), packed: column as u32 | flag, next: next as u32 }
    }

    /// Sends the labels with these `ordinals` left, if each has a flag of its own.
    pub fn on_labels(column: usize, ordinals: &[u16], next: usize) -> Option<Self> {
        let flag = |ordinal: u16| (usize::from(ordinal) < LAST_FLAG).then(|| SIGN >> ordinal);
        let left = ordinals.iter().try_fold(0, |flags, &ordinal| Some(flags | flag(ordinal)?))?;
        Some(Self { test: left, packed: column as u32 | ON_LABELS, next: next as u32 })
    }

    #[inline(always)]
    pub fn column(self) -> usize {
        (self.packed & (ON_LABELS - 1)) as usize
    }

    pub fn threshold(self) -> f64 {
        key::number(self.test)
    }

    #[inline(always)]
    pub fn blanks_go_right(self) -> bool {
        self.packed & BLANKS_GO_RIGHT != 0
    }

    /// Enough for a test on a number that is not blank.
    #[inline(always)]
    pub fn is_reached_by(self, cell: Key) -> bool {
        cell >= self.test
    }

    /// Enough in a tree that tests only labels.
    #[inline(always)]
    pub fn leaves_out(self, cell: Key) -> bool {
        self.flag_on_top(cell) < SIGN
    }

    /// For any test and any cell.
    #[inline(always)]
    pub fn sends_right(self, cell: Key) -> bool {
        // Taking 1 from both sides wraps a blank round from the least key to the greatest.
        let turn = Key::from(self.blanks_go_right());
        let is_on_labels = self.packed & ON_LABELS != 0;
        let value =
            select_unpredictable(is_on_labels, !self.flag_on_top(cell), cell.wrapping_sub(turn));
        value >= select_unpredictable(is_on_labels, SIGN, self.test.wrapping_sub(turn))
    }

    #[inline(always)]
    fn flag_on_top(self, cell: Key) -> u64 {
        self.test.wrapping_shl(cell as u32)
    }
}

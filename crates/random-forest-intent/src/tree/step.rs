//! A node in 16 bytes, whose test takes no branch that the processor could mispredict.

use crate::key::{self, BLANK, Key};

/// A row goes to `next`, or to the node after that. A leaf, and a test that does not fit here, leads
/// to itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Step {
    /// The least key that goes right, or for labels a bit for each key that does.
    test: u64,
    /// The column, under the two flags.
    packed: u32,
    pub next: u32,
}

const BLANKS_GO_RIGHT: u32 = 1 << 31;
const ON_LABELS: u32 = 1 << 30;
/// The last bit stands for this key and all above it.
const LAST_BIT: Key = 63;

impl Step {
    pub fn halt(own: usize) -> Self {
        Self { test: Key::MAX, packed: 0, next: own as u32 }
    }

    pub fn on_number(column: usize, threshold: f64, blanks_go_right: bool, next: usize) -> Self {
        let flag = if blanks_go_right { BLANKS_GO_RIGHT } else { 0 };
        Self { test: key::of_number(threshold), packed: column as u32 | flag, next: next as u32 }
    }

    /// Sends `keys` left, if each has a bit of its own.
    pub fn on_labels(column: usize, keys: &[u16], next: usize) -> Option<Self> {
        let bit = |&key: &u16| (Key::from(key) < LAST_BIT).then(|| 1 << key);
        let left = keys.iter().try_fold(0u64, |bits, key| Some(bits | bit(key)?))?;
        Some(Self { test: !left, packed: column as u32 | ON_LABELS, next: next as u32 })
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

    /// For any test and any cell.
    #[inline(always)]
    pub fn sends_right(self, cell: Key) -> bool {
        let as_number = self.is_reached_by(cell) | (self.blanks_go_right() & (cell == BLANK));
        let as_label = self.test >> cell.min(LAST_BIT) & 1 == 1;
        std::hint::select_unpredictable(self.packed & ON_LABELS != 0, as_label, as_number)
    }
}

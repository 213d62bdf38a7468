//! Where a test sends what it never met in training: a blank, or a label that none of its rows had.
//!
//! Following both branches would take time that grows with the tree, and always taking the heavier
//! one would make the forest sure of a guess. So each test picks one side for good, and across the
//! trees each side is picked in proportion to its weight.

/// The choice of one node of one tree.
#[derive(Clone, Copy)]
pub(super) struct Strangers {
    /// From 0 to 1.
    draw: f32,
}

impl Strangers {
    /// The multiples of an irrational number spread more evenly than random ones would. Each depth
    /// has its own, and the first tree always takes the heavier side.
    pub fn at(tree: usize, depth: usize) -> Self {
        let irrational = (4.0 * depth as f64 + 2.0).sqrt();
        Self { draw: (0.5 + tree as f64 * irrational).fract() as f32 }
    }

    /// Whether they join the side that has this `share` of the node's weight, and not the other.
    pub fn join(self, share: f32) -> bool {
        self.draw < share
    }
}

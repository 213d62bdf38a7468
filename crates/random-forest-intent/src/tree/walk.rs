//! Takes a block of rows through a tree, and adds up its answers.

use super::{Node, Note, Step, Tree};
use crate::Voting;

/// Tests that a row passes between two looks at whether it has arrived.
const STRIDE: usize = 5;
/// Rows that take their steps together, while their cells are in the nearest cache.
const GROUP: usize = 64;
const NODES_WORTH_A_ROW: usize = 100;
const CACHE_LINE: usize = 64;

/// Rows of numbers and labels' codes. NaN is missing.
pub(crate) struct Block {
    pub cells: Vec<f64>,
    pub width: usize,
    /// For each row, whether any cell may be missing.
    pub has_gap: Vec<bool>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    row: u32,
    node: u32,
}

pub(crate) struct Walker {
    voting: Voting,
    classes: usize,
    moving: Vec<Place>,
    halted: Vec<Place>,
    /// The branches still to follow for one row, each with its share of that row.
    branches: Vec<(usize, f32)>,
    answer: Vec<f32>,
}

impl Walker {
    pub fn new(voting: Voting, classes: usize) -> Self {
        let (moving, halted, branches) = Default::default();
        Self { voting, classes, moving, halted, branches, answer: vec![0.0; classes] }
    }

    /// Adds the tree's answer for each of `rows` that `is_wanted` to that row of `votes`.
    pub fn vote(
        &mut self,
        tree: &Tree,
        block: &Block,
        is_wanted: impl Fn(usize) -> bool,
        votes: &mut [f32],
    ) {
        let rows = block.has_gap.len();
        self.moving.resize(rows + 1, Place::default());
        self.halted.resize(rows + 1, Place::default());
        let (mut moving, mut halted) = (0, 0);
        for (row, &has_gap) in block.has_gap.iter().enumerate() {
            let (place, is_wanted) = (Place { row: row as u32, node: 0 }, is_wanted(row));
            (self.moving[moving], self.halted[halted]) = (place, place);
            moving += usize::from(is_wanted & !has_gap);
            halted += usize::from(is_wanted & has_gap);
        }
        if moving * NODES_WORTH_A_ROW > tree.len() {
            fetch(tree);
        }
        while moving > 0 {
            (moving, halted) =
                advance(&tree.steps, block, &mut self.moving[..moving], &mut self.halted, halted);
        }
        for index in 0..halted {
            let Place { row, node } = self.halted[index];
            match tree.node(node as usize) {
                Node::Pure(class) => votes[row as usize * self.classes + usize::from(class)] += 1.0,
                _ => {
                    let cells = &block.cells[row as usize * block.width..][..block.width];
                    self.follow(
                        tree,
                        node as usize,
                        cells,
                        &mut votes[row as usize * self.classes..][..self.classes],
                    );
                }
            }
        }
    }

    /// The general way down, from `start`: a missing value follows every branch, in proportion.
    fn follow(&mut self, tree: &Tree, start: usize, cells: &[f64], votes: &mut [f32]) {
        let answer = if self.voting == Voting::Average { &mut *votes } else { &mut self.answer };
        let mut branch = Some((start, 1.0));
        while let Some((index, share)) = branch.take().or_else(|| self.branches.pop()) {
            match tree.node(index) {
                Node::Pure(class) => answer[usize::from(class)] += share,
                Node::Mixed(mix) => {
                    mix.iter().for_each(|&(class, part)| answer[usize::from(class)] += share * part)
                }
                Node::Threshold { column, threshold, first } if !cells[column].is_nan() => {
                    branch = Some((first + usize::from(cells[column] >= threshold), share));
                }
                Node::Fork(fork) if !cells[fork.column].is_nan() => {
                    let found = fork.labels.binary_search(&(cells[fork.column] as u16));
                    branch = Some((fork.first + found.unwrap_or(fork.labels.len()), share));
                }
                test => {
                    let per_weight = share / tree.weight(index);
                    self.branches.extend(
                        test.children().map(|child| (child, per_weight * tree.weight(child))),
                    );
                }
            }
        }
        if self.voting == Voting::Majority {
            votes[crate::predictions::likeliest(&self.answer)] += 1.0;
            self.answer.fill(0.0);
        }
    }
}

/// Reads through a tree in order, which fills the cache much faster than the walk's jumps would.
fn fetch(tree: &Tree) {
    let steps = tree.steps.iter().step_by(CACHE_LINE / size_of::<Step>()).map(|step| step.next);
    let notes = tree.notes.iter().step_by(CACHE_LINE / size_of::<Note>()).map(|note| note.packed);
    std::hint::black_box(steps.chain(notes).fold(0, u32::wrapping_add));
}

/// Moves every row a few tests on, and sorts out those that have halted. The rows do not depend on
/// each other and nothing branches, so the processor works on many at once.
#[inline(never)]
fn advance(
    steps: &[Step],
    block: &Block,
    moving: &mut [Place],
    halted: &mut [Place],
    mut done: usize,
) -> (usize, usize) {
    let (cells, width) = (block.cells.as_slice(), block.width);
    let step = |Place { row, node }: &mut Place| {
        let Step { threshold, column, next } = steps[*node as usize];
        *node = next + u32::from(cells[*row as usize * width + column as usize] >= threshold);
    };
    for group in moving.chunks_mut(GROUP) {
        (0..STRIDE).for_each(|_| group.iter_mut().for_each(step));
    }
    let mut left = 0;
    for index in 0..moving.len() {
        let place = moving[index];
        let has_halted = steps[place.node as usize].next == place.node;
        (moving[left], halted[done]) = (place, place);
        left += usize::from(!has_halted);
        done += usize::from(has_halted);
    }
    (left, done)
}

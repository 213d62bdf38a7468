//! Takes a block of rows through a tree, and adds up its answers.

use super::{LabelTest, Node, Note, Step, Tree};
use crate::key::{self, BLANK, Key};
use crate::{Rules, Settings, Voting};

/// Tests that a row passes between two looks at whether it has arrived.
const STRIDE: usize = 5;
/// Rows that take their steps together, while their cells are in the nearest cache.
const GROUP: usize = 64;
const NODES_WORTH_A_ROW: usize = 100;
const CACHE_LINE: usize = 64;

/// Rows of keys.
pub(crate) struct Block {
    pub cells: Vec<Key>,
    pub width: usize,
    /// For each row, whether any cell may be blank.
    pub has_gap: Vec<bool>,
}

impl Block {
    fn row(&self, row: u32) -> &[Key] {
        &self.cells[row as usize * self.width..][..self.width]
    }
}

#[derive(Clone, Copy, Default)]
struct Place {
    row: u32,
    node: u32,
}

pub(crate) struct Walker {
    rules: Rules,
    voting: Voting,
    classes: usize,
    moving: Vec<Place>,
    halted: Vec<Place>,
    /// The branches still to follow for one row, each with its share of that row.
    branches: Vec<(usize, f32)>,
    answer: Vec<f32>,
}

impl Walker {
    pub fn new(settings: &Settings, classes: usize) -> Self {
        let Settings { rules, voting, .. } = *settings;
        let (moving, halted, branches) = Default::default();
        Self { rules, voting, classes, moving, halted, branches, answer: vec![0.0; classes] }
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
        let divides_rows = self.rules == Rules::Weka;
        let mut has_any_gap = false;
        for (row, &has_gap) in block.has_gap.iter().enumerate() {
            let place = Place { row: row as u32, node: 0 };
            let is_wanted = is_wanted(row);
            let may_divide = divides_rows & has_gap;
            (self.moving[moving], self.halted[halted]) = (place, place);
            moving += usize::from(is_wanted & !may_divide);
            halted += usize::from(is_wanted & may_divide);
            has_any_gap |= has_gap;
        }
        if moving * NODES_WORTH_A_ROW > tree.len() {
            fetch(tree);
        }
        let has_only_numbers = divides_rows || (!has_any_gap && tree.label_tests.is_empty());
        let has_only_labels = tree.len() == 2 * tree.label_tests.len() + 1;
        // Few rows arrive sooner than they would in a balanced tree, so the first look can wait.
        let mut stride = STRIDE.max(tree.len().ilog2() as usize + 1);
        while moving + halted > 0 {
            while moving > 0 {
                let rows = (&mut self.moving[..moving], &mut self.halted[halted..]);
                let arrived = if has_only_numbers {
                    advance(&tree.steps, block, rows, stride, Step::is_reached_by)
                } else if has_only_labels {
                    advance(&tree.steps, block, rows, stride, Step::leaves_out)
                } else {
                    advance(&tree.steps, block, rows, stride, Step::sends_right)
                };
                stride = STRIDE;
                (moving, halted) = (moving - arrived, halted + arrived);
            }
            moving = self.settle(tree, block, std::mem::take(&mut halted), votes);
        }
    }

    /// Counts the halted rows' votes, or takes them past a long list of labels. Returns how many move on.
    fn settle(&mut self, tree: &Tree, block: &Block, halted: usize, votes: &mut [f32]) -> usize {
        let mut moving = 0;
        for index in 0..halted {
            let Place { row, node } = self.halted[index];
            let first_vote = row as usize * self.classes;
            match tree.node(node as usize) {
                Node::Pure(class) => votes[first_vote + usize::from(class)] += 1.0,
                Node::Subset(LabelTest { column, labels, first }) => {
                    let ordinal = key::ordinal(block.row(row)[*column]);
                    let is_other = labels.binary_search_by_key(&ordinal, |&at| at.into()).is_err();
                    self.moving[moving] = Place { row, node: *first as u32 + u32::from(is_other) };
                    moving += 1;
                }
                _ => {
                    let votes = &mut votes[first_vote..][..self.classes];
                    self.follow(tree, node as usize, block.row(row), votes);
                }
            }
        }
        moving
    }

    /// Answers at a mixed leaf, or goes down from `start` by WEKA's rules: a blank follows every
    /// branch, in proportion.
    fn follow(&mut self, tree: &Tree, start: usize, cells: &[Key], votes: &mut [f32]) {
        let answer = if self.voting == Voting::Average { &mut *votes } else { &mut self.answer };
        let mut branch = Some((start, 1.0));
        while let Some((index, share)) = branch.take().or_else(|| self.branches.pop()) {
            match tree.node(index) {
                Node::Pure(class) => answer[usize::from(class)] += share,
                Node::Mixed(mix) => {
                    mix.iter().for_each(|&(class, part)| answer[usize::from(class)] += share * part)
                }
                Node::Threshold { column, first, .. } if cells[column] != BLANK => {
                    let goes_right = tree.steps[index].is_reached_by(cells[column]);
                    branch = Some((first + usize::from(goes_right), share));
                }
                Node::Fork(fork) if cells[fork.column] != BLANK => {
                    let code = key::ordinal(cells[fork.column]) - 1;
                    let found = fork.labels.binary_search(&(code as u16));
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

/// Moves every row `stride` tests on, and hands over those that have halted. Returns how many those are.
///
/// The rows do not depend on each other and nothing branches, so the processor works on many at once.
#[inline(never)]
fn advance(
    steps: &[Step],
    block: &Block,
    (moving, halted): (&mut [Place], &mut [Place]),
    stride: usize,
    goes_right: impl Fn(Step, Key) -> bool,
) -> usize {
    let (cells, width) = (block.cells.as_slice(), block.width);
    let take_step = |Place { row, node }: &mut Place| {
        let step = steps[*node as usize];
        let cell = cells[*row as usize * width + step.column()];
        *node = step.next + u32::from(goes_right(step, cell));
    };
    for group in moving.chunks_mut(GROUP) {
        (0..stride).for_each(|_| group.iter_mut().for_each(take_step));
    }
    let (mut kept, mut done) = (0, 0);
    for index in 0..moving.len() {
        let place = moving[index];
        let has_halted = steps[place.node as usize].next == place.node;
        (moving[kept], halted[done]) = (place, place);
        kept += usize::from(!has_halted);
        done += usize::from(has_halted);
    }
    done
}

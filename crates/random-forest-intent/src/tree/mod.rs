//! One tree, laid out for walking many rows through it.

mod drawing;
mod step;
mod stored;
mod walk;

use std::ops::Range;

pub use drawing::Drawing;
use step::Step;
pub(crate) use walk::{Block, Walker};

/// A node's children lie side by side, somewhere after it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tree {
    steps: Vec<Step>,
    notes: Vec<Note>,
    /// The classes of the leaves that have several, each with its share.
    mixes: Vec<Box<[(u16, f32)]>>,
    label_tests: Vec<LabelTest>,
    /// For each attribute that it tests, the impurity that those tests remove.
    pub gains: Vec<(u32, f32)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Note {
    /// A kind in the top bits, and a class or an index below: a million rows make many nodes.
    packed: u32,
    /// Of the training rows that came here.
    weight: f32,
}

const KIND: u32 = 7 << 29;
const PURE: u32 = 0;
const MIXED: u32 = 1 << 29;
const THRESHOLD: u32 = 2 << 29;
const SUBSET: u32 = 3 << 29;
const FORK: u32 = 4 << 29;

/// A test on a nominal attribute.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LabelTest {
    pub column: usize,
    /// In order.
    pub labels: Box<[u16]>,
    pub first: usize,
}

/// Where a test on a number sends a blank. WEKA's rules send it both ways, whatever this says.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Blanks {
    pub go_right: bool,
    /// Whether training met any at this node.
    pub were_seen: bool,
}

pub(crate) enum Node<'a> {
    Pure(u16),
    Mixed(&'a [(u16, f32)]),
    /// A number below the threshold goes to the first child. An infinite one parts numbers from blanks.
    Threshold {
        column: usize,
        threshold: f64,
        blanks: Blanks,
        first: usize,
    },
    /// The labels are [ordinals](crate::key::of_label), and go to the first child. All others go to the second.
    Subset(&'a LabelTest),
    /// The labels are codes, and each has a child. A last leaf, without weight, takes the rest.
    Fork(&'a LabelTest),
}

impl Node<'_> {
    pub fn children(&self) -> Range<usize> {
        match *self {
            Self::Pure(_) | Self::Mixed(_) => 0..0,
            Self::Threshold { first, .. } | Self::Subset(&LabelTest { first, .. }) => {
                first..first + 2
            }
            Self::Fork(LabelTest { labels, first, .. }) => *first..first + labels.len() + 1,
        }
    }
}

impl Tree {
    /// A root that is still to be made a leaf or a test.
    pub fn new() -> Self {
        let (steps, notes, mixes, label_tests, gains) = Default::default();
        let mut tree = Self { steps, notes, mixes, label_tests, gains };
        tree.add_nodes(1);
        tree
    }

    pub fn len(&self) -> usize {
        self.steps.len()
    }

    #[inline(always)]
    pub fn node(&self, index: usize) -> Node<'_> {
        let packed = self.notes[index].packed;
        match (packed & KIND, (packed & !KIND) as usize) {
            (PURE, class) => Node::Pure(class as u16),
            (MIXED, mix) => Node::Mixed(&self.mixes[mix]),
            (THRESHOLD, seen) => {
                let step = self.steps[index];
                Node::Threshold {
                    column: step.column(),
                    threshold: step.threshold(),
                    blanks: Blanks { go_right: step.blanks_go_right(), were_seen: seen == 1 },
                    first: step.next as usize,
                }
            }
            (SUBSET, test) => Node::Subset(&self.label_tests[test]),
            (_, test) => Node::Fork(&self.label_tests[test]),
        }
    }

    pub fn weight(&self, index: usize) -> f32 {
        self.notes[index].weight
    }

    /// `shares` are in the order of their classes, and add up to 1.
    pub fn make_leaf(&mut self, index: usize, shares: &[(u16, f32)], weight: f32) {
        let packed = if let [(class, _)] = shares {
            PURE | u32::from(*class)
        } else {
            self.mixes.push(shares.into());
            MIXED | (self.mixes.len() - 1) as u32
        };
        self.notes[index] = Note { packed, weight };
    }

    /// Makes a test on a number, which [`set_threshold`](Self::set_threshold) completes. Returns its children.
    pub fn make_threshold(&mut self, index: usize, column: usize) -> Range<usize> {
        let children = self.add_nodes(2);
        self.steps[index] = Step::on_number(column, 0.0, false, children.start);
        self.notes[index].packed = THRESHOLD;
        children
    }

    pub fn set_threshold(&mut self, index: usize, threshold: f64, blanks: Blanks) {
        let step = self.steps[index];
        self.steps[index] =
            Step::on_number(step.column(), threshold, blanks.go_right, step.next as usize);
        self.notes[index].packed = THRESHOLD | u32::from(blanks.were_seen);
    }

    /// Returns its children; see [`Node::Subset`].
    pub fn make_subset(&mut self, index: usize, column: usize, labels: Box<[u16]>) -> Range<usize> {
        let children = self.add_nodes(2);
        if let Some(step) = Step::on_labels(column, &labels, children.start) {
            self.steps[index] = step;
        }
        self.add_label_test(index, SUBSET, LabelTest { column, labels, first: children.start });
        children
    }

    /// Returns its children; see [`Node::Fork`].
    pub fn make_fork(&mut self, index: usize, column: usize, labels: Box<[u16]>) -> Range<usize> {
        let children = self.add_nodes(labels.len() + 1);
        self.add_label_test(index, FORK, LabelTest { column, labels, first: children.start });
        children
    }

    /// Gives each test the weight of its leaves, once every node is made.
    pub fn finish(mut self) -> Self {
        for index in (0..self.len()).rev() {
            let children = self.node(index).children();
            if !children.is_empty() {
                self.notes[index].weight =
                    self.notes[children].iter().map(|child| child.weight).sum();
            }
        }
        self.steps.shrink_to_fit();
        self.notes.shrink_to_fit();
        self
    }

    fn add_label_test(&mut self, index: usize, kind: u32, test: LabelTest) {
        self.notes[index].packed = kind | self.label_tests.len() as u32;
        self.label_tests.push(test);
    }

    fn add_nodes(&mut self, count: usize) -> Range<usize> {
        let added = self.len()..self.len() + count;
        self.steps.extend(added.clone().map(Step::halt));
        self.notes.resize(added.end, Note { packed: PURE, weight: 0.0 });
        added
    }
}

//! One tree, laid out for walking many rows through it.

mod drawing;
mod stored;
mod walk;

use std::ops::Range;

pub use drawing::Drawing;
pub(crate) use walk::{Block, Walker};

/// A node's children lie side by side, somewhere after it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tree {
    steps: Vec<Step>,
    notes: Vec<Note>,
    /// The classes of the leaves that have several, each with its share.
    mixes: Vec<Box<[(u16, f32)]>>,
    forks: Vec<Fork>,
    /// For each attribute that it tests, the impurity that those tests remove.
    pub gains: Vec<(u32, f32)>,
}

/// A row goes to `next`, or to the node after that if it reaches the threshold. Any node but a test
/// on a number leads to itself, so that walking needs no branch.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Step {
    threshold: f64,
    column: u32,
    next: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Note {
    /// A kind in the top two bits, and a class or an index below: a million rows make many nodes.
    packed: u32,
    /// Of the training rows that came here.
    weight: f32,
}

const PURE: u32 = 0;
const MIXED: u32 = 1 << 30;
const THRESHOLD: u32 = 2 << 30;
const FORK: u32 = 3 << 30;

/// A test on a label. It has a child for each of `labels`, then a leaf without weight for the rest.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fork {
    pub column: usize,
    pub labels: Box<[u16]>,
    pub first: usize,
}

pub(crate) enum Node<'a> {
    Pure(u16),
    Mixed(&'a [(u16, f32)]),
    Threshold { column: usize, threshold: f64, first: usize },
    Fork(&'a Fork),
}

impl Node<'_> {
    pub fn children(&self) -> Range<usize> {
        match *self {
            Self::Pure(_) | Self::Mixed(_) => 0..0,
            Self::Threshold { first, .. } => first..first + 2,
            Self::Fork(Fork { labels, first, .. }) => *first..first + labels.len() + 1,
        }
    }
}

impl Tree {
    /// A root that is still to be made a leaf or a test.
    pub fn new() -> Self {
        let (steps, notes, mixes, forks, gains) = Default::default();
        let mut tree = Self { steps, notes, mixes, forks, gains };
        tree.add_nodes(1);
        tree
    }

    pub fn len(&self) -> usize {
        self.steps.len()
    }

    #[inline(always)]
    pub fn node(&self, index: usize) -> Node<'_> {
        let packed = self.notes[index].packed;
        match (packed & FORK, (packed & !FORK) as usize) {
            (PURE, class) => Node::Pure(class as u16),
            (MIXED, mix) => Node::Mixed(&self.mixes[mix]),
            (THRESHOLD, _) => {
                let Step { threshold, column, next } = self.steps[index];
                Node::Threshold { column: column as usize, threshold, first: next as usize }
            }
            (_, fork) => Node::Fork(&self.forks[fork]),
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

    /// Returns its children: below the threshold, and from it on.
    pub fn make_threshold(&mut self, index: usize, column: usize, threshold: f64) -> Range<usize> {
        let children = self.add_nodes(2);
        self.steps[index] = Step { threshold, column: column as u32, next: children.start as u32 };
        self.notes[index].packed = THRESHOLD;
        children
    }

    pub fn set_threshold(&mut self, index: usize, threshold: f64) {
        self.steps[index].threshold = threshold;
    }

    /// `labels` are in order. Returns its children; see [`Fork`].
    pub fn make_fork(&mut self, index: usize, column: usize, labels: Box<[u16]>) -> Range<usize> {
        let children = self.add_nodes(labels.len() + 1);
        self.notes[index].packed = FORK | self.forks.len() as u32;
        self.forks.push(Fork { column, labels, first: children.start });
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

    fn add_nodes(&mut self, count: usize) -> Range<usize> {
        let added = self.len()..self.len() + count;
        self.steps.extend(added.clone().map(|own| Step {
            threshold: f64::INFINITY,
            column: 0,
            next: own as u32,
        }));
        self.notes.resize(added.end, Note { packed: PURE, weight: 0.0 });
        added
    }
}

//! A tree in a file: a list of numbers, each in its shortest exact form.
//!
//! Nodes come depth first, a test's last child first. Each starts with four times a number, plus its
//! kind. Kinds 4 to 7, which version 1 lacks, are written as 0 to 3 with every bit flipped.
//!
//! | Kind | The number | Then |
//! |---|---|---|
//! | 0, a leaf of one class | the class | its weight |
//! | 1, a leaf of several | how many | its weight; each class and its share |
//! | 2, 4, 5 and 6, a test on a number, by where it sends [blanks](THRESHOLDS) | the attribute | the threshold |
//! | 3, a branch for each label | the attribute | how many labels; each one's code |
//! | 7, some labels against the rest | the attribute | how many labels; each one's ordinal |

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::{Blanks, LabelTest, Node, Tree};
use crate::Rules;
use crate::schema::Schema;

const PURE: u8 = 0;
const MIXED: u8 = 1;
const FORK: u8 = 3;
const SUBSET: u8 = 7;
const THRESHOLDS: [(u8, Blanks); 4] = [
    (2, Blanks { go_right: false, were_seen: false }),
    (4, Blanks { go_right: true, were_seen: false }),
    (5, Blanks { go_right: false, were_seen: true }),
    (6, Blanks { go_right: true, were_seen: true }),
];

fn head(number: usize, kind: u8) -> f64 {
    let bits = 4 * number as i32 + i32::from(kind % 4);
    (if kind < 4 { bits } else { !bits }).into()
}

/// The number and the kind.
fn parts(head: f64) -> (usize, u8) {
    let head = head as i32;
    let (bits, first_kind) = if head < 0 { (!head, 4) } else { (head, 0) };
    (bits as usize / 4, first_kind + (bits % 4) as u8)
}

struct Shortest(f64);

impl Serialize for Shortest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            whole if f64::from(whole as i32) == whole => serializer.serialize_i32(whole as i32),
            single if f64::from(single as f32) == single => serializer.serialize_f32(single as f32),
            double => serializer.serialize_f64(double),
        }
    }
}

impl Serialize for Tree {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut numbers, mut waiting) = (Vec::with_capacity(2 * self.len()), vec![0]);
        while let Some(index) = waiting.pop() {
            let (node, weight) = (self.node(index), f64::from(self.weight(index)));
            let mut list = |LabelTest { column, labels, .. }: &LabelTest, kind| {
                numbers.extend([head(*column, kind), labels.len() as f64]);
                numbers.extend(labels.iter().map(|&label| f64::from(label)));
            };
            match node {
                Node::Pure(class) => numbers.extend([head(class.into(), PURE), weight]),
                Node::Mixed(mix) => {
                    numbers.extend([head(mix.len(), MIXED), weight]);
                    numbers.extend(
                        mix.iter().flat_map(|&(class, share)| [f64::from(class), share.into()]),
                    );
                }
                Node::Threshold { column, threshold, blanks, .. } => {
                    let found = THRESHOLDS.iter().find(|entry| entry.1 == blanks);
                    numbers.extend([head(column, found.expect("each has a kind").0), threshold])
                }
                Node::Subset(test) => list(test, SUBSET),
                Node::Fork(test) => list(test, FORK),
            }
            waiting.extend(node.children());
        }
        (numbers.into_iter().map(Shortest).collect::<Vec<_>>(), &self.gains).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (numbers, gains): (Vec<f64>, _) = Deserialize::deserialize(deserializer)?;
        let tree =
            Self::from_numbers(&numbers).ok_or_else(|| D::Error::custom("a tree is malformed"))?;
        Ok(Self { gains, ..tree })
    }
}

impl Tree {
    fn from_numbers(mut numbers: &[f64]) -> Option<Self> {
        let mut take = |count: usize| {
            numbers.split_off(..count).filter(|taken| taken.iter().all(|x| !x.is_nan()))
        };
        let (mut tree, mut waiting) = (Self::new(), vec![0]);
        while let Some(index) = waiting.pop() {
            let &[head, value] = take(2)?.as_array()?;
            let (number, kind) = parts(head);
            match kind {
                PURE => tree.make_leaf(index, &[(number.try_into().ok()?, 1.0)], value as f32),
                MIXED => {
                    let pairs = take(2 * number)?.as_chunks().0.iter();
                    let shares: Vec<_> =
                        pairs.map(|&[class, share]| (class as u16, share as f32)).collect();
                    tree.make_leaf(index, &shares, value as f32);
                }
                SUBSET | FORK => {
                    let labels = take(value as usize)?.iter().map(|&label| label as u16).collect();
                    let make = if kind == FORK { Self::make_fork } else { Self::make_subset };
                    waiting.extend(make(&mut tree, index, number, labels));
                }
                _ => {
                    let (_, blanks) = THRESHOLDS.into_iter().find(|entry| entry.0 == kind)?;
                    waiting.extend(tree.make_threshold(index, number));
                    tree.set_threshold(index, value, blanks);
                }
            }
        }
        numbers.is_empty().then(|| tree.finish())
    }

    /// Whether it names only attributes, labels and classes that exist, has sound weights, and
    /// has only the tests that `rules` allow.
    pub fn fits(&self, schema: &Schema, rules: Rules) -> bool {
        let is_class = |class: u16| usize::from(class) < schema.classes.len();
        let labels_of = |column: usize| {
            schema.attributes.get(column).map(|attribute| attribute.labels.as_ref().map(Vec::len))
        };
        let has_labels = |test: &LabelTest, extra: usize| {
            let count = labels_of(test.column).flatten();
            count.is_some_and(|count| test.labels.iter().all(|&at| usize::from(at) < count + extra))
        };
        let is_sound = |index: usize| {
            let weight = self.weight(index);
            (0.0..=f32::MAX).contains(&weight)
                && match self.node(index) {
                    Node::Pure(class) => is_class(class),
                    Node::Mixed(mix) => {
                        !mix.is_empty()
                            && mix.iter().all(|&(class, share)| {
                                is_class(class) && (0.0..=1.0).contains(&share)
                            })
                    }
                    Node::Threshold { column, .. } => {
                        weight > 0.0 && labels_of(column) == Some(None)
                    }
                    // A blank has an ordinal too.
                    Node::Subset(test) => rules == Rules::Binary && has_labels(test, 1),
                    Node::Fork(test) => rules == Rules::Weka && weight > 0.0 && has_labels(test, 0),
                }
        };
        (0..self.len()).all(is_sound)
            && self.gains.iter().all(|gain| (gain.0 as usize) < schema.attributes.len())
    }
}

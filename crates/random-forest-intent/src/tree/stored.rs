//! A tree in a file: a list of numbers, each in its shortest exact form.
//!
//! Nodes come depth first, a test's last child first. Each starts with four times a number, plus its kind:
//!
//! | Kind | The number | Then |
//! |---|---|---|
//! | 0, a leaf of one class | the class | its weight |
//! | 1, a leaf of several | how many | its weight; each class and its share |
//! | 2, a test on a number | the attribute | the threshold |
//! | 3, a test on a label | the attribute | how many labels; each label |

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::{Node, Tree};
use crate::schema::Schema;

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
            let head = |number: usize, kind: usize| (4 * number + kind) as f64;
            match node {
                Node::Pure(class) => numbers.extend([head(class.into(), 0), weight]),
                Node::Mixed(mix) => {
                    numbers.extend([head(mix.len(), 1), weight]);
                    numbers.extend(
                        mix.iter().flat_map(|&(class, share)| [f64::from(class), share.into()]),
                    );
                }
                Node::Threshold { column, threshold, .. } => {
                    numbers.extend([head(column, 2), threshold])
                }
                Node::Fork(fork) => {
                    numbers.extend([head(fork.column, 3), fork.labels.len() as f64]);
                    numbers.extend(fork.labels.iter().map(|&label| f64::from(label)));
                }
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
            numbers.split_off(..count).filter(|taken| taken.iter().all(|x| x.is_finite()))
        };
        let (mut tree, mut waiting) = (Self::new(), vec![0]);
        while let Some(index) = waiting.pop() {
            let &[head, value] = take(2)?.as_array()?;
            let number = head as u32 as usize / 4;
            match head as u32 % 4 {
                0 => tree.make_leaf(index, &[(number.try_into().ok()?, 1.0)], value as f32),
                1 => {
                    let pairs = take(2 * number)?.as_chunks().0.iter();
                    let shares: Vec<_> =
                        pairs.map(|&[class, share]| (class as u16, share as f32)).collect();
                    tree.make_leaf(index, &shares, value as f32);
                }
                2 => waiting.extend(tree.make_threshold(index, number, value)),
                _ => {
                    let labels = take(value as usize)?.iter().map(|&label| label as u16).collect();
                    waiting.extend(tree.make_fork(index, number, labels));
                }
            }
        }
        numbers.is_empty().then(|| tree.finish())
    }

    /// Whether it names only attributes, labels and classes that exist, and has sound weights.
    pub fn fits(&self, schema: &Schema) -> bool {
        let is_class = |class: u16| usize::from(class) < schema.classes.len();
        let labels_of = |column: usize| {
            schema.attributes.get(column).map(|attribute| attribute.labels.as_ref().map(Vec::len))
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
                    Node::Fork(fork) => {
                        let count = labels_of(fork.column).flatten();
                        weight > 0.0
                            && count.is_some_and(|count| {
                                fork.labels.iter().all(|&label| usize::from(label) < count)
                            })
                    }
                }
        };
        (0..self.len()).all(is_sound)
            && self.gains.iter().all(|gain| (gain.0 as usize) < schema.attributes.len())
    }
}

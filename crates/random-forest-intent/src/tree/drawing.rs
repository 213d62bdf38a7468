//! One tree for people: as text, DOT or SVG.

use std::fmt;

use askama::Template;
use marl_files::printable;

use super::{Blanks, Node, Tree};
use crate::schema::Schema;

const LETTER_WIDTH: usize = 7;
const LEVEL_HEIGHT: usize = 80;
/// Longer names are cut short in a picture.
const LONGEST_SHOWN: usize = 28;
/// Deeper lines of text state their depth, or the text would grow with the square of it.
const DEEPEST_INDENT: usize = 50;

/// One of a forest's trees, from [`Forest::tree`](crate::Forest::tree). It displays as text.
///
/// A leaf shows its likeliest class, the weight of its rows, and after `/` that of other classes.
#[derive(Clone, Debug)]
pub struct Drawing {
    /// Depth first.
    boxes: Vec<Item>,
}

#[derive(Clone, Debug)]
struct Item {
    depth: usize,
    /// The item above, and the condition on the way down from it.
    edge: Option<(usize, String)>,
    text: String,
    is_leaf: bool,
}

#[derive(Template)]
#[template(path = "tree.svg")]
struct Picture {
    width: usize,
    height: usize,
    boxes: Vec<Placed>,
}

struct Placed {
    centre: [usize; 2],
    width: usize,
    text: String,
    is_leaf: bool,
    /// The centre of the box above, and the condition.
    edge: Option<([usize; 2], String)>,
}

impl Drawing {
    pub(crate) fn new(tree: &Tree, schema: &Schema, max_depth: Option<usize>) -> Self {
        let (mut boxes, mut waiting) = (Vec::new(), vec![(0, 0, None)]);
        while let Some((index, depth, edge)) = waiting.pop() {
            let (node, weight) = (tree.node(index), tree.weight(index));
            let leaf = |class: u16, share: f32| {
                let others = if share < 1.0 {
                    format!("/{}", rounded(weight * (1.0 - share)))
                } else {
                    String::new()
                };
                (
                    format!("{} ({}{others})", schema.classes[usize::from(class)], rounded(weight)),
                    Vec::new(),
                )
            };
            let (text, conditions) = match node {
                Node::Pure(class) => leaf(class, 1.0),
                Node::Mixed(mix) => {
                    let (class, share) = mix
                        .iter()
                        .fold(mix[0], |best, &next| if next.1 > best.1 { next } else { best });
                    leaf(class, share)
                }
                _ if max_depth == Some(depth) => (format!("... ({})", rounded(weight)), Vec::new()),
                Node::Threshold { column, threshold, blanks, .. } => {
                    (schema.attributes[column].name.clone(), on_number(threshold, blanks).into())
                }
                Node::Subset(test) => {
                    let attribute = &schema.attributes[test.column];
                    let all = attribute.labels.as_deref().unwrap_or_default();
                    (attribute.name.clone(), on_labels(&test.labels, all).into())
                }
                Node::Fork(fork) => {
                    let attribute = &schema.attributes[fork.column];
                    let all = attribute.labels.as_deref().unwrap_or_default();
                    let known =
                        fork.labels.iter().map(|&label| format!("= {}", all[usize::from(label)]));
                    let others = (fork.labels.len() < all.len()).then(|| "is any other".to_owned());
                    (attribute.name.clone(), known.chain(others).collect())
                }
            };
            let children = node.children().zip(&conditions).rev();
            waiting.extend(children.map(|(child, condition)| {
                (child, depth + 1, Some((boxes.len(), printable(condition))))
            }));
            boxes.push(Item {
                depth,
                edge,
                text: printable(&text),
                is_leaf: conditions.is_empty(),
            });
        }
        Self { boxes }
    }

    /// For Graphviz.
    pub fn to_dot(&self) -> String {
        let label =
            |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
        let line = |(index, Item { edge, text, is_leaf, .. }): (usize, &Item)| {
            let shape = if *is_leaf { "box" } else { "ellipse" };
            let edge = edge.as_ref().map(|(above, condition)| {
                format!("  {above} -> {index} [label=\"{}\"];\n", label(condition))
            });
            format!(
                "  {index} [label=\"{}\", shape={shape}];\n{}",
                label(text),
                edge.unwrap_or_default()
            )
        };
        format!(
            "digraph tree {{\n{}}}\n",
            self.boxes.iter().enumerate().map(line).collect::<String>()
        )
    }

    /// A picture, with the leaves side by side.
    pub fn to_svg(&self) -> String {
        let shown = |text: &str| match text.char_indices().nth(LONGEST_SHOWN) {
            Some((end, _)) => format!("{}...", &text[..end]),
            None => text.to_owned(),
        };
        let width_of = |text: &str| LETTER_WIDTH * shown(text).chars().count() + 14;
        // Each leaf gets a column, wide enough for all that stands above it alone.
        let (mut spans, mut right) = (vec![[usize::MAX, 0]; self.boxes.len()], 10);
        for (span, item) in spans.iter_mut().zip(&self.boxes).filter(|(_, item)| item.is_leaf) {
            let above = item.edge.as_ref().map_or(0, |(above, condition)| {
                width_of(condition).max(width_of(&self.boxes[*above].text) / 2)
            });
            let width = width_of(&item.text).max(above) + 8;
            (*span, right) = ([right + width / 2; 2], right + width);
        }
        let mut centres = vec![[0; 2]; self.boxes.len()];
        for (index, item) in self.boxes.iter().enumerate().rev() {
            let x = spans[index][0].midpoint(spans[index][1]);
            centres[index] = [x, 24 + LEVEL_HEIGHT * item.depth];
            if let Some((above, _)) = item.edge {
                spans[above] = [spans[above][0].min(x), spans[above][1].max(x)];
            }
        }
        let place = |(item, &centre): (&Item, _)| Placed {
            centre,
            width: width_of(&item.text),
            text: shown(&item.text),
            is_leaf: item.is_leaf,
            edge: item.edge.as_ref().map(|(above, condition)| (centres[*above], shown(condition))),
        };
        let height = centres.iter().map(|centre| centre[1]).max().unwrap_or_default() + 24;
        Picture {
            width: right + 10,
            height,
            boxes: self.boxes.iter().zip(&centres).map(place).collect(),
        }
        .to_string()
    }
}

impl fmt::Display for Drawing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for Item { depth, edge, text, is_leaf } in &self.boxes {
            match edge {
                Some((above, condition)) => {
                    f.write_str(&"|   ".repeat(DEEPEST_INDENT.min(depth - 1)))?;
                    if *depth > DEEPEST_INDENT {
                        write!(f, "[depth {depth}] ")?;
                    }
                    write!(f, "{} {condition}", self.boxes[*above].text)?;
                    if *is_leaf { writeln!(f, ": {text}")? } else { writeln!(f)? }
                }
                None if *is_leaf => writeln!(f, "{text}")?,
                None => {}
            }
        }
        Ok(())
    }
}

/// The conditions on the two branches. Blanks are named where training met some.
fn on_number(threshold: f64, blanks: Blanks) -> [String; 2] {
    if threshold == f64::INFINITY {
        return ["is given", "is blank"].map(String::from);
    }
    let mut conditions = ["<", ">="].map(|sign| format!("{sign} {}", plain(threshold)));
    if blanks.were_seen {
        conditions[usize::from(blanks.go_right)] += " or blank";
    }
    conditions
}

/// The conditions on the two branches, of which the first takes the labels with these `ordinals`.
fn on_labels(ordinals: &[u16], all: &[String]) -> [String; 2] {
    let codes = ordinals.iter().filter_map(|&ordinal| usize::from(ordinal).checked_sub(1));
    let labels: Vec<_> = codes.map(|code| all[code].as_str()).collect();
    let or_blank = if labels.len() < ordinals.len() { " or blank" } else { "" };
    let named = match labels.as_slice() {
        [] => "is blank".to_owned(),
        [label] => format!("= {label}{or_blank}"),
        _ => format!("in {{{}}}{or_blank}", labels.join(", ")),
    };
    [named, "is any other".to_owned()]
}

fn rounded(weight: f32) -> f64 {
    (f64::from(weight) * 100.0).round() / 100.0
}

/// To 12 digits, which hides the rounding in a midpoint.
fn plain(number: f64) -> String {
    let short: f64 = format!("{number:.11e}").parse().unwrap_or(number);
    if short == 0.0 || (1e-5..1e12).contains(&short.abs()) {
        short.to_string()
    } else {
        format!("{short:e}")
    }
}

//! A graph whose nodes have features that are 0 or 1, and labels.

use std::collections::HashSet;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use burn::prelude::*;
use gat::Graph;
use marl_core::Rng;
use marl_files::{Row, Sheet, TextError, lines, quoted, read_text};
use rand::{RngExt, SeedableRng};

/// 4 GB of dense features.
const MOST_CELLS: usize = 1_000_000_000;
const MOST_MEGABYTES: u64 = 4000;
const MOST_CLASSES: i64 = 10_000;

pub struct Dataset {
    /// `[nodes, features]`. Each row sums to 1, or is empty.
    pub features: Tensor<2>,
    pub graph: Graph,
    pub classes: usize,
    pub train: Split,
    pub validation: Split,
    pub test: Split,
}

pub struct Split {
    pub nodes: Vec<usize>,
    /// `[nodes, 1]`
    pub labels: Tensor<2, Int>,
}

#[derive(Clone, Default)]
struct Node {
    /// The features that are 1.
    ones: Vec<usize>,
    label: Option<i64>,
    split: String,
}

impl Dataset {
    pub fn read(folder: &Path, device: &Device) -> Result<Self> {
        let path = folder.join("features.txt");
        let text = read_text(&path, MOST_MEGABYTES)?;
        let lines: Vec<_> = lines(&text).collect();
        let (mut nodes, mut seen) = (vec![Node::default(); lines.len()], HashSet::new());
        let mut once = |file, node| {
            ensure!(seen.insert((file, node)), "node {node} comes twice");
            Ok(node)
        };
        for (number, line) in lines {
            let place = || format!("{}, line {number}", path.display());
            let numbers = line.split_whitespace().map(str::parse).collect::<Result<Vec<_>, _>>();
            let mut numbers = numbers.with_context(place)?;
            let ones = numbers.split_off(1);
            once("features", numbers[0])
                .and_then(|node| find(&mut nodes, node))
                .with_context(place)?
                .ones = ones;
        }
        read_pairs(folder, "labels.csv", ["node", "label"], |node, label: i64| {
            ensure!(label < MOST_CLASSES, "a label must be below {MOST_CLASSES}");
            find(&mut nodes, once("labels", node)?)
                .map(|node| node.label = (label >= 0).then_some(label))
        })?;
        read_pairs(folder, "split.csv", ["node", "split"], |node, split: String| {
            let split = split.to_lowercase();
            ensure!(
                ["train", "val", "test", "none"].contains(&&*split),
                "`{split}` is not train, val, test or none"
            );
            find(&mut nodes, once("split", node)?).map(|node| node.split = split)
        })?;
        let mut edges = Vec::new();
        read_pairs(folder, "edges.csv", ["source", "target"], |source, target: usize| {
            find(&mut nodes, source.max(target)).map(|_| edges.push((source, target)))
        })?;
        Self::new(&nodes, edges, device)
    }

    /// Five communities that link mostly within themselves, and lean toward their own words.
    pub fn generate(device: &Device) -> Result<Self> {
        let (count, classes, words, rng) = (1500, 5, 200, &mut Rng::seed_from_u64(0));
        let mut related = |node: usize, range: usize, chance: f64| match rng.random_range(..range) {
            any if rng.random_bool(chance) => any - any % classes + node % classes,
            any => any,
        };
        let edges = (0..2 * count).map(|i| (i / 2, related(i / 2, count, 0.75))).collect();
        let node = |index: usize| Node {
            ones: (0..12).map(|_| related(index, words, 0.3)).collect(),
            label: Some((index % classes) as i64),
            split: if index < 100 {
                "train"
            } else if index < 500 {
                "val"
            } else {
                "test"
            }
            .into(),
        };
        Self::new(&(0..count).map(node).collect::<Vec<_>>(), edges, device)
    }

    /// `edges` are undirected.
    fn new(nodes: &[Node], edges: Vec<(usize, usize)>, device: &Device) -> Result<Self> {
        let highest =
            nodes.iter().flat_map(|node| &node.ones).max().context("no node has a feature")?;
        ensure!(
            *highest < MOST_CELLS / nodes.len(),
            "nodes times features must be at most {MOST_CELLS}"
        );
        let width = highest + 1;
        let mut features = vec![0.0f32; nodes.len() * width];
        for (node, row) in nodes.iter().zip(features.chunks_mut(width)) {
            node.ones.iter().for_each(|&one| row[one] += (node.ones.len() as f32).recip());
        }
        let mut edges: Vec<_> = edges.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).collect();
        edges.sort_unstable();
        edges.dedup();

        let split = |name: &str| {
            let members = nodes.iter().enumerate().filter(|(_, node)| node.split == name);
            let labelled = members.map(|(index, node)| match node.label {
                Some(label) => Ok((index, label)),
                None => bail!("node {index} is in `{name}`, but has no label"),
            });
            let (nodes, labels): (Vec<_>, Vec<_>) = labelled.collect::<Result<_>>()?;
            ensure!(!nodes.is_empty(), "no node is in `{name}`");
            let labels = Tensor::<1, Int>::from_data(labels.as_slice(), device);
            Ok(Split { nodes, labels: labels.unsqueeze_dim(1) })
        };
        Ok(Self {
            features: Tensor::from_data(TensorData::new(features, [nodes.len(), width]), device),
            graph: Graph::new(nodes.len(), edges)?,
            classes: nodes.iter().filter_map(|node| node.label).max().unwrap_or(0) as usize + 1,
            train: split("train")?,
            validation: split("val")?,
            test: split("test")?,
        })
    }
}

fn find(nodes: &mut [Node], index: usize) -> Result<&mut Node> {
    let count = nodes.len();
    nodes
        .get_mut(index)
        .with_context(|| format!("there is no node {index}: features.txt has {count}, from 0"))
}

/// Hands over each row of a CSV file with two columns.
fn read_pairs<T: FromStr>(
    folder: &Path,
    name: &str,
    header: [&str; 2],
    mut take: impl FnMut(usize, T) -> Result<()>,
) -> Result<()> {
    let path = folder.join(name);
    let text = read_text(&path, MOST_MEGABYTES)?;
    let mut read = || {
        let (sheet, header) = (Sheet::parse(&text)?, header.join(","));
        let found = sheet.header().join(",");
        ensure!(
            found.eq_ignore_ascii_case(&header),
            "the header must be `{header}`, not `{found}`"
        );
        sheet.for_each_row(|row| {
            take(parse(row, 0)?, parse(row, 1)?).with_context(|| format!("line {}", row.line()))
        })
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn parse<T: FromStr>(row: Row, column: usize) -> Result<T, TextError> {
    let cell = row.cell(column);
    cell.parse().map_err(|_| row.error(column, format!("{} is of the wrong kind", quoted(cell))))
}

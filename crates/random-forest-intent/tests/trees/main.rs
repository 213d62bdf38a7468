//! Trees and forests, against hand calculations, smartcore, and faults known from other libraries.

mod blanks;
mod forests;
mod labels;
mod thresholds;

use random_forest_intent::*;

const GAP: f64 = f64::NAN;

fn table<const N: usize>(columns: [Column; N]) -> Table {
    Table::new(columns.into()).unwrap()
}

fn numbers(values: &[f64]) -> Table {
    table([Column::numeric("x", values.iter().copied())])
}

/// A class for each word.
fn labelled(table: Table, classes: &str) -> Dataset {
    Dataset::from_parts(table, Column::nominal("class", classes.split(' '))).unwrap()
}

/// One tree that sees every row and attribute.
fn whole(data: &Dataset) -> Settings {
    Settings {
        trees: 1,
        bootstrap: false,
        attributes: Some(data.attributes().columns().len()),
        ..Settings::default()
    }
}

fn one_tree(data: &Dataset) -> Forest {
    Forest::grow(data, &whole(data)).unwrap()
}

fn one_weka_tree(data: &Dataset) -> Forest {
    let Settings { rules, criterion, .. } = Settings::weka();
    Forest::grow(data, &Settings { rules, criterion, ..whole(data) }).unwrap()
}

fn text(forest: &Forest) -> String {
    forest.tree(0, None).unwrap().to_string()
}

fn chances(forest: &Forest, table: &Table) -> Vec<f32> {
    forest
        .predict(table)
        .unwrap()
        .probabilities()
        .flatten()
        .map(|chance| (chance * 1e4).round() / 1e4)
        .collect()
}

fn rng(seed: u64) -> rand_xoshiro::Xoshiro256PlusPlus {
    rand::SeedableRng::seed_from_u64(seed)
}

fn yes_or_no(attributes: Vec<Column>, answers: &[bool]) -> Dataset {
    let class = Column::nominal("class", answers.iter().map(|&yes| if yes { "yes" } else { "no" }));
    Dataset::from_parts(Table::new(attributes).unwrap(), class).unwrap()
}

fn accuracy(forest: &Forest, data: &Dataset) -> f64 {
    forest.evaluate(data).unwrap().accuracy().unwrap()
}

/// The most tests on the way to a leaf of the first tree.
fn depth(forest: &Forest) -> usize {
    let whole = forest.tree(0, None).unwrap().to_dot();
    let depths: Vec<_> = (0..100_000).collect();
    depths.partition_point(|&depth| forest.tree(0, Some(depth)).unwrap().to_dot() != whole)
}

//! Thresholds in large nodes, and deep trees.

use rand::RngExt;
use random_forest_intent::*;

use crate::{GAP, labelled, numbers, rng, text, whole, yes_or_no};

/// Yes where the first of ten numbers lies in a band of this `width`.
fn band(rows: usize, width: f64, seed: u64) -> Dataset {
    let rng = &mut rng(seed);
    let first: Vec<f64> = (0..rows).map(|_| rng.random()).collect();
    let answers: Vec<_> = first.iter().map(|x| (0.4..0.4 + width).contains(x)).collect();
    let mut columns = vec![Column::numeric("x0", first)];
    columns.extend(
        (1..10).map(|at| Column::numeric(format!("x{at}"), (0..rows).map(|_| rng.random()))),
    );
    yes_or_no(columns, &answers)
}

#[test]
fn a_rare_narrow_band_is_found_as_well_as_by_trying_every_threshold() {
    for (rows, width) in [(20_000, 0.003), (100_000, 0.001)] {
        let fresh = band(200_000, width, 9);
        let recall = |thresholds| {
            let of_seed = |seed| {
                let settings = Settings { trees: 20, thresholds, ..Settings::default() };
                let forest = Forest::grow(&band(rows, width, seed), &settings).unwrap();
                forest.evaluate(&fresh).unwrap().recall(1).unwrap()
            };
            (0..3).map(of_seed).sum::<f64>() / 3.0
        };
        let (usual, exact) = (recall(Settings::default().thresholds), recall(65_535));
        assert!(usual > exact - 0.05 && usual > 0.85, "{rows} rows: {usual}, {exact}");
    }
}

#[test]
fn a_threshold_within_a_bin_is_exact() {
    // The larger column has more numbers than there are ranks.
    for rows in [50_000, 400_000] {
        let cells = (0..rows).map(f64::from).chain([GAP; 9]);
        let answers: Vec<_> = cells.clone().map(|x| (20_011.0..20_047.0).contains(&x)).collect();
        let data = yes_or_no(vec![Column::numeric("x", cells)], &answers);
        let forest = Forest::grow(&data, &Settings { max_depth: Some(2), ..whole(&data) }).unwrap();
        assert!(text(&forest).contains("x >= 20010.5: yes (36)"), "{}", text(&forest));
    }
}

#[test]
fn the_text_of_a_deep_tree_grows_only_with_its_nodes() {
    let cells: Vec<_> = (0..3000).map(f64::from).collect();
    let data = labelled(numbers(&cells), "a b ".repeat(1500).trim());
    let forest = Forest::grow(&data, &Settings { thresholds: 65_535, ..whole(&data) }).unwrap();
    let text = text(&forest);
    assert!(text.contains("[depth 1000] x") && text.lines().all(|line| line.len() < 250));
}

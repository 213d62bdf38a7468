//! Blanks go to whichever side is better.

use rand::RngExt;
use random_forest_intent::*;

use crate::{GAP, accuracy, chances, labelled, numbers, one_tree, rng, text, whole, yes_or_no};

#[test]
fn blanks_join_the_rows_that_they_resemble_or_stand_alone() {
    let column = || numbers(&[1.0, 2.0, 8.0, 9.0, GAP]);
    for (classes, expected) in [
        ("a a b b a", "x < 5 or blank: a (3)\nx >= 5: b (2)\n"),
        ("a a b b b", "x < 5: a (2)\nx >= 5 or blank: b (3)\n"),
        ("a a a a b", "x is given: a (4)\nx is blank: b (1)\n"),
    ] {
        let data = labelled(column(), classes);
        let forest = Forest::from_bytes(&one_tree(&data).to_bytes()).unwrap();
        assert_eq!(text(&forest), expected);
        assert_eq!(accuracy(&forest, &data), 1.0);
    }
    let forest = one_tree(&labelled(numbers(&[1.0, 1.0, GAP]), "a a b"));
    assert_eq!(chances(&forest, &numbers(&[f64::MAX, GAP])), [1.0, 0.0, 0.0, 1.0]);
}

#[test]
fn a_column_that_is_only_ticked_or_blank_decides() {
    let ticks: Vec<_> = (0..100).map(|row| row % 5 < 2).collect();
    let as_label = Column::nominal("member", ticks.iter().map(|tick| tick.then_some("x")));
    let as_number =
        Column::numeric("member", ticks.iter().map(|&tick| if tick { 1.0 } else { GAP }));
    for column in [as_label, as_number] {
        let rng = &mut rng(0);
        let age = Column::numeric("age", (0..100).map(|_| rng.random()));
        let data = yes_or_no(vec![age, column], &ticks);
        let scores = cross_validate(&data, &Settings::default(), Folds::Stratified(10)).unwrap();
        assert_eq!(scores.accuracy(), Some(1.0));
    }
}

#[test]
fn the_first_split_is_the_best_that_trying_every_one_finds() {
    let gini = |side: &[bool]| {
        let yes = side.iter().filter(|&&yes| yes).count() as f64;
        2.0 * yes * (1.0 - yes / (side.len() as f64).max(1.0))
    };
    for seed in 0..200 {
        let rng = &mut rng(seed);
        let rows = rng.random_range(10..150);
        let cell = |_| if rng.random_bool(0.3) { GAP } else { f64::from(rng.random_range(0..40)) };
        let cells: Vec<_> = (0..rows).map(cell).collect();
        let answers: Vec<bool> = (0..rows).map(|_| rng.random()).collect();
        let impurity = |is_left: &dyn Fn(usize) -> bool| {
            let side = |left| (0..rows).filter(move |&row| is_left(row) == left);
            [true, false].map(|left| gini(&Vec::from_iter(side(left).map(|row| answers[row]))))
        };
        let splits = (0..=40).flat_map(|cut| [true, false].map(|left| (f64::from(cut), left)));
        let least = splits
            .map(|(cut, left)| impurity(&|row| cells[row] < cut || (left && cells[row].is_nan())))
            .fold(f64::INFINITY, |least, sides| least.min(sides[0] + sides[1]));

        let data = yes_or_no(vec![Column::numeric("x", cells.clone())], &answers);
        let stump = Forest::grow(&data, &Settings { max_depth: Some(1), ..whole(&data) }).unwrap();
        let shares: Vec<_> = chances(&stump, data.attributes()).into_iter().step_by(2).collect();
        let ours: f64 = impurity(&|row| shares[row] == shares[0]).iter().sum();
        assert!((ours - least).abs() < 1e-3, "seed {seed}: {ours} is not {least}");
    }
}

#[test]
fn a_blank_that_training_never_met_gets_the_classes_shares() {
    let cells: Vec<_> = (0..1000).map(f64::from).collect();
    let answers: Vec<_> = cells.iter().map(|cell| (100.0..400.0).contains(cell)).collect();
    let data = yes_or_no(vec![Column::numeric("x", cells)], &answers);
    let forest = Forest::grow(&data, &Settings::default()).unwrap();
    let yes = chances(&forest, &numbers(&[GAP]))[1];
    assert!((yes - 0.3).abs() < 0.05, "{yes}");
    // A lone tree takes the heavier side.
    assert_eq!(chances(&one_tree(&data), &numbers(&[GAP])), [1.0, 0.0]);
}

#[test]
fn a_row_full_of_blanks_reaches_one_leaf_of_each_tree() {
    for gaps in [0.0, 0.8] {
        let rng = &mut rng(0);
        let mut draw = |gaps| {
            let mut cell = || if rng.random_bool(gaps) { GAP } else { rng.random() };
            let column = |at| Column::numeric(format!("x{at}"), (0..2000).map(|_| cell()));
            (0..30).map(column).collect::<Vec<_>>()
        };
        let answers: Vec<_> = (0..2000).map(|row| row % 2 == 0).collect();
        let data = yes_or_no(draw(gaps), &answers);
        let forest = Forest::grow(&data, &Settings { trees: 1, ..Settings::default() }).unwrap();
        // Nearly every leaf is pure, so a row that was divided would show in its probabilities.
        let chances = chances(&forest, &Table::new(draw(0.8)).unwrap());
        let whole = chances.iter().filter(|chance| chance.fract() == 0.0).count();
        assert!(whole > 3900, "{whole}");
    }
}

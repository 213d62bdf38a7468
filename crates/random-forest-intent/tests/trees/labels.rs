//! Nominal attributes, split in two.

use rand::RngExt;
use random_forest_intent::*;

use crate::{accuracy, chances, depth, labelled, one_tree, rng, table, text, yes_or_no};

fn numbered(name: &str, labels: &[usize]) -> Column {
    let labels: Vec<_> = labels.iter().map(|label| format!("{name}{label}")).collect();
    Column::nominal(name, labels.iter().map(String::as_str))
}

/// The class depends on `age` alone, and is flipped in a share of the rows. A surname is noise.
fn customers(rows: usize, surnames: Option<usize>, flipped: f64, seed: u64) -> Dataset {
    let rng = &mut rng(seed);
    let ages: Vec<f64> = (0..rows).map(|_| rng.random_range(18.0..80.0)).collect();
    let answers: Vec<_> =
        ages.iter().map(|&age| (age > 65.0) != rng.random_bool(flipped)).collect();
    let mut columns = vec![Column::numeric("age", ages)];
    columns.push(Column::numeric("spend", (0..rows).map(|_| rng.random())));
    if let Some(surnames) = surnames {
        let labels: Vec<_> = (0..rows).map(|_| rng.random_range(0..surnames)).collect();
        columns.push(numbered("surname", &labels));
    }
    yes_or_no(columns, &answers)
}

#[test]
fn labels_that_mean_nothing_cost_no_accuracy_and_rank_low() {
    for (rows, surnames, flipped) in [(300, 200, 0.0), (2000, 30, 0.1), (2000, 50_000, 0.1)] {
        for class_weights in [ClassWeights::Equal, ClassWeights::Balanced] {
            let settings = Settings { class_weights, ..Settings::default() };
            let grow = |surnames| Forest::grow(&customers(rows, surnames, flipped, 0), &settings);
            let (with, without) = (grow(Some(surnames)).unwrap(), grow(None).unwrap());
            let fresh = customers(5000, Some(surnames), flipped, 1);
            let (with_them, without_them) = (accuracy(&with, &fresh), accuracy(&without, &fresh));
            assert!(with_them > without_them - 0.01, "{surnames}: {with_them}, {without_them}");
            let importances = with.impurity_importances();
            assert!(importances[2] < importances[0] / 2.0, "{importances:?}");
        }
    }
}

#[test]
fn labels_that_decide_the_class_are_learned_from_a_few_rows_each() {
    for (towns, classes) in [(12, 2), (70, 3), (600, 2), (600, 10)] {
        let draw = |seed| {
            let rng = &mut rng(seed);
            let labels: Vec<_> = (0..8 * towns).map(|_| rng.random_range(0..towns)).collect();
            let noise = Column::numeric("noise", labels.iter().map(|_| rng.random()));
            let class: Vec<_> = labels.iter().map(|town| town % classes).collect();
            Dataset::from_parts(
                table([numbered("town", &labels), noise]),
                numbered("class", &class),
            )
        };
        let forest = Forest::grow(&draw(0).unwrap(), &Settings::default()).unwrap();
        let fresh = draw(1).unwrap();
        assert!(accuracy(&forest, &fresh) > 0.97, "{towns}: {}", accuracy(&forest, &fresh));
        assert_eq!(Forest::from_bytes(&forest.to_bytes()).unwrap(), forest);
    }
}

#[test]
fn a_tree_does_not_take_meaningless_labels_one_by_one() {
    let data = customers(20_000, Some(5000), 0.5, 0);
    let forest = Forest::grow(&data, &Settings { trees: 1, ..Settings::default() }).unwrap();
    assert!(depth(&forest) < 150, "{}", depth(&forest));
}

#[test]
fn one_label_or_a_subset_stands_against_the_rest() {
    let colours = Column::nominal("colour", "red blue green green blue".split(' '));
    let forest = one_tree(&labelled(table([colours]), "a b b b b"));
    assert_eq!(text(&forest), "colour = red: a (1)\ncolour is any other: b (4)\n");

    let labels: Vec<_> = (0..100).map(|row| row % 10).collect();
    let answers: Vec<_> = labels.iter().map(|label| [1, 4, 8].contains(label)).collect();
    let forest = one_tree(&yes_or_no(vec![numbered("x", &labels)], &answers));
    assert_eq!(text(&forest), "x in {x1, x4, x8}: yes (30)\nx is any other: no (70)\n");
}

#[test]
fn a_new_label_gets_the_shares_of_the_labelled_rows() {
    for labels in [4, 200] {
        // A quarter of the rows are blank, and say yes. So does a quarter of the labels.
        let names: Vec<_> = (0..labels).map(|label| format!("x{label}")).collect();
        let cells = (0..2000).map(|row| (row % 4 > 0).then(|| names[row / 4 % labels].as_str()));
        let answers: Vec<_> = (0..2000).map(|row| row % 4 == 0 || row / 4 % 4 == 0).collect();
        let data = yes_or_no(vec![Column::nominal("x", cells)], &answers);
        let forest = Forest::grow(&data, &Settings::default()).unwrap();
        let asked = table([Column::nominal("x", [Some("x1"), None, Some("new")])]);
        let chances = chances(&forest, &asked);
        assert!(chances[0] > 0.97 && chances[3] == 1.0, "{chances:?}");
        // With the blanks counted, it would be 0.44.
        assert!((chances[5] - 0.25).abs() < 0.06, "{chances:?}");
    }
}

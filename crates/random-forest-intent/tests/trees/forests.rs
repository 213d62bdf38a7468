//! Growing, voting, scoring and saving.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use random_forest_intent::*;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::tree::decision_tree_classifier::{
    DecisionTreeClassifier, DecisionTreeClassifierParameters, SplitCriterion,
};

use crate::{GAP, chances, labelled, numbers, one_tree, one_weka_tree, table, text, whole};

/// Three classes that depend on the first two of `width` numbers, with noise and any share of gaps.
fn noisy(rows: usize, width: usize, gaps: f64, seed: u64) -> (Vec<Vec<f64>>, Vec<u32>, Dataset) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let records: Vec<Vec<f64>> =
        (0..rows).map(|_| (0..width).map(|_| rng.random()).collect()).collect();
    let classes: Vec<_> = records
        .iter()
        .map(|row| (1.6 * row[0] + 0.9 * row[1] + 0.5 * rng.random::<f64>()) as u32)
        .collect();
    let column = |at: usize| {
        Column::numeric(
            format!("x{at}"),
            records.iter().map(|row| if rng.random_bool(gaps) { GAP } else { row[at] }),
        )
    };
    let class =
        Column::nominal("class", classes.iter().map(|&class| ["0", "1", "2"][class as usize]));
    let data =
        Dataset::from_parts(Table::new((0..width).map(column).collect()).unwrap(), class).unwrap();
    (records, classes, data)
}

#[test]
fn quinlans_weather_gives_the_textbook_tree() {
    let column = |name, values: &'static str| Column::nominal(name, values.split(' '));
    let attributes = table([
        column("outlook", "sun sun cloud rain rain rain cloud sun sun rain sun cloud cloud rain"),
        Column::numeric(
            "humidity",
            [85, 90, 86, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 91].map(f64::from),
        ),
        column("windy", "no yes no no no yes yes no no no yes yes no yes"),
    ]);
    let forest = one_weka_tree(&labelled(
        attributes,
        "stay stay play play play stay play stay play play play play play stay",
    ));
    let expected = "outlook = cloud: play (4)\noutlook = rain\n|   windy = no: play (3)\n|   windy = yes: stay (2)\n\
        outlook = sun\n|   humidity < 77.5: play (2)\n|   humidity >= 77.5: stay (3)\n";
    assert_eq!(text(&forest), expected);
    // Of the root's 0.940 bits, the outlook removes 0.247, and the others half of the rest each.
    let shares = forest.impurity_importances().into_iter().map(|share| (share * 1e3).round());
    assert!(shares.eq([262.0, 369.0, 369.0]));
}

#[test]
fn shallow_trees_answer_as_smartcores_do() {
    for (seed, (criterion, theirs)) in (0..).zip([
        (Criterion::InformationGain, SplitCriterion::Entropy),
        (Criterion::Gini, SplitCriterion::Gini),
    ]) {
        for (rows, width, depth) in [(50, 3, 1), (700, 11, 2), (3000, 4, 3)] {
            let ((records, classes, data), (asked, _, fresh)) =
                (noisy(rows, width, 0.0, seed), noisy(500, width, 0.0, 9));
            let settings =
                Settings { criterion, max_depth: Some(depth), thresholds: 65_535, ..whole(&data) };
            let ours = Forest::grow(&data, &settings).unwrap().predict(fresh.attributes()).unwrap();
            // smartcore counts the leaves as a level.
            let parameters = DecisionTreeClassifierParameters::default()
                .with_criterion(theirs.clone())
                .with_max_depth(depth as u16 + 1);
            let [records, asked] =
                [records, asked].map(|rows| DenseMatrix::from_2d_vec(&rows).unwrap());
            let expected = DecisionTreeClassifier::fit(&records, &classes, parameters)
                .unwrap()
                .predict(&asked)
                .unwrap();
            assert!(
                ours.indices().eq(expected.into_iter().map(|class| class as usize)),
                "{criterion:?}, {rows} rows"
            );
        }
    }
}

#[test]
fn a_full_tree_fits_every_row_however_close_or_large_its_numbers() {
    let mut cases = vec![
        labelled(numbers(&[1.0, 1.000_000_000_000_000_2, 1.000_000_000_000_000_4]), "A B A"),
        labelled(numbers(&[1.5e308, 1.7e308, -1.7e308, 0.0, -5e-324]), "A B C D A"),
        noisy(20_000, 2, 0.0, 1).2,
    ];
    // One odd row among many.
    let (many, odd) = (
        (0..60_000).map(f64::from).collect::<Vec<_>>(),
        format!("{}B{}", "A ".repeat(31_234), " A".repeat(28_765)),
    );
    cases.push(labelled(numbers(&many), &odd));
    for data in cases {
        assert_eq!(one_tree(&data).evaluate(&data).unwrap().accuracy(), Some(1.0));
        assert!(!text(&one_tree(&data)).contains("inf"));
    }
}

#[test]
fn by_wekas_rules_a_missing_value_follows_every_branch_in_proportion() {
    let forest = one_weka_tree(&labelled(numbers(&[1.0, 2.0, 3.0, 9.0, GAP]), "a a a b b"));
    assert!(text(&forest).ends_with("x >= 6: b (1.25)\n"), "{}", text(&forest));
    // The left has three rows of a, and three quarters of the last row.
    assert_eq!(chances(&forest, &numbers(&[2.0, 6.0, GAP])), [0.8, 0.2, 0.0, 1.0, 0.6, 0.4]);

    let data = labelled(
        table([Column::nominal("x", [Some("p"), Some("p"), Some("p"), Some("q"), None])]),
        "a a a b b",
    );
    let asked = table([Column::nominal("x", ["q", "new", "P"])]);
    assert_eq!(chances(&one_weka_tree(&data), &asked), [0.0, 1.0, 0.6, 0.4, 0.8, 0.2]);
}

#[test]
fn by_wekas_rules_an_empty_branch_answers_as_its_parent() {
    let attributes = table([Column::nominal("x", ["p", "p", "q", "r"])]);
    let data = labelled(attributes, "a a b b").with_weights(&[1.0, 2.0, 1.0, 0.0]).unwrap();
    assert_eq!(chances(&one_weka_tree(&data), &table([Column::nominal("x", ["r"])])), [0.75, 0.25]);
}

#[test]
fn more_attributes_are_drawn_until_one_gains() {
    let constant = (0..40).map(|at| Column::numeric(format!("c{at}"), [1.0; 4]));
    let data = labelled(
        Table::new(constant.chain([Column::numeric("x", [1.0, 2.0, 3.0, 4.0])]).collect()).unwrap(),
        "a a b b",
    );
    assert!(
        text(&Forest::grow(&data, &Settings { attributes: Some(1), ..whole(&data) }).unwrap())
            .starts_with("x < 2.5")
    );
}

#[test]
fn weights_and_votes_move_the_probabilities_as_worked_out() {
    let (data, asked) = (
        labelled(numbers(&[0.0; 100]), format!("{}b", "a a a b ".repeat(24) + "a a a ").as_str()),
        numbers(&[0.0]),
    );
    let share_of_b = |data: &Dataset, settings: Settings| {
        chances(&Forest::grow(data, &Settings { trees: 400, ..settings }).unwrap(), &asked)[1]
    };
    let with = |class_weights| Settings { class_weights, ..Settings::default() };
    let heavy: Vec<_> = (0..100).map(|row| if row % 4 == 3 { 9.0 } else { 1.0 }).collect();
    for (actual, expected) in [
        (share_of_b(&data, Settings::default()), 0.25),
        (share_of_b(&data, Settings { voting: Voting::Majority, ..Settings::default() }), 0.0),
        (share_of_b(&data, with(ClassWeights::Balanced)), 0.5),
        (share_of_b(&data, with(ClassWeights::Given(vec![("b".into(), 2.0)]))), 0.4),
        (share_of_b(&data.clone().with_weights(&heavy).unwrap(), Settings::default()), 0.75),
    ] {
        assert!((actual - expected).abs() < 0.01, "{actual} is not {expected}");
    }
}

#[test]
fn labels_and_columns_are_matched_by_name() {
    let [u, v] = [Column::nominal("u", ["blue", "green", "red"]), Column::numeric("v", [0.0; 3])];
    let forest = one_tree(&labelled(table([u, v]), "c a b"));
    let predictions = forest
        .predict(&table([Column::numeric("v", [0.0]), Column::nominal("u", ["red"])]))
        .unwrap();
    assert!(predictions.labels().eq(["b"]) && predictions.classes() == ["a", "b", "c"]);
    assert!(predictions.probabilities().eq([[0.0, 1.0, 0.0]]));
    assert!(
        forest.predict(&numbers(&[1.0])).unwrap_err().to_string().contains("needs the column `u`")
    );
}

#[test]
fn out_of_bag_scores_skip_rows_in_every_bag_and_estimate_fresh_rows() {
    let data = labelled(numbers(&[1.0, 2.0, 3.0, 4.0, 5.0]), "a b c d e");
    for seed in 0..20 {
        let forest =
            Forest::grow(&data, &Settings { trees: 1, seed, ..Settings::default() }).unwrap();
        // Each row is its own class, so the tree is right on exactly the rows in its bag.
        let in_bag = (5.0 * forest.evaluate(&data).unwrap().accuracy().unwrap()).round() as usize;
        assert_eq!(forest.out_of_bag(&data).unwrap().rows(), 5 - in_bag);
    }

    let (data, fresh) = (noisy(3000, 5, 0.1, 1).2, noisy(12_000, 5, 0.1, 2).2);
    let forest = Forest::grow(&data, &Settings::default()).unwrap();
    let truth = forest.evaluate(&fresh).unwrap().accuracy().unwrap();
    let validated = cross_validate(&data, &Settings::default(), Folds::Stratified(5)).unwrap();
    for estimate in [forest.out_of_bag(&data).unwrap(), validated] {
        assert!(
            (estimate.accuracy().unwrap() - truth).abs() < 0.025 && truth > 0.75,
            "{estimate:?}, {truth}"
        );
    }
    assert!(forest.out_of_bag(&fresh).is_err());
    for rows in [&data, &fresh] {
        let loss = forest.permutation_importances(rows, 0).unwrap();
        assert!(
            loss[0] > loss[1] && loss[1] > 0.05 && loss[2..].iter().all(|loss| loss.abs() < 0.015),
            "{loss:?}"
        );
    }
}

#[test]
fn folds_hold_each_row_once_and_share_out_each_class() {
    let data = labelled(numbers(&[0.0; 9]), "a a a a a a b b b");
    let folds = Folds::Stratified(3).assign(&data, 5).unwrap();
    assert!(folds.iter().all(|fold| fold.len() == 3 && fold[1] < 6 && fold[2] >= 6));
    let mut rows = folds.concat();
    rows.sort_unstable();
    assert!(rows.into_iter().eq(0..9));
}

#[test]
fn a_study_agrees_with_forests_grown_one_by_one() {
    let [data, test] =
        [0, 1].map(|seed| synthetic::intents(&synthetic::STUDY_TRAINING_ROWS, seed).unwrap());
    let study = Study { tree_counts: vec![300, 5], seeds: vec![0, 7], ..Study::default() };
    for size in study.run(&data, Some(&test)).unwrap().sizes {
        for (place, &seed) in study.seeds.iter().enumerate() {
            let settings = Settings { trees: size.trees, seed, ..study.settings.clone() };
            assert_eq!(
                size.validation.confusions[place],
                cross_validate(&data, &settings, Folds::LeaveOneOut).unwrap()
            );
            assert_eq!(
                size.test.as_ref().unwrap().confusions[place],
                Forest::grow(&data, &settings).unwrap().evaluate(&test).unwrap()
            );
            // A class with one row is never recalled.
            assert_eq!(size.validation.confusions[place].recall(4), Some(0.0));
        }
    }
}

#[test]
fn threads_change_nothing_and_a_saved_forest_is_the_same_or_an_error() {
    let tables = [noisy(1500, 12, 0.3, 3).2, synthetic::intents(&[50; 5], 0).unwrap()];
    let both_rules = |data| [Settings::default(), Settings::weka()].map(|base| (data, base));
    for (data, base) in tables.iter().flat_map(both_rules) {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let forest = pool
                .install(|| Forest::grow(data, &Settings { trees: 12, ..base.clone() }).unwrap());
            (pool.install(|| forest.predict(data.attributes()).unwrap()), forest)
        };
        let (forest, bytes) = (on(1), on(1).1.to_bytes());
        assert!(forest == on(5) && Forest::from_bytes(&bytes).unwrap() == forest.1);
        assert!(Forest::from_bytes(&bytes[..bytes.len() - 9]).is_err());
    }
}

#[test]
fn drawings_keep_labels_as_text() {
    let forest = one_weka_tree(&labelled(table([Column::nominal("<x>", ["a\"b", "c"])]), "yes no"));
    let tree = forest.tree(0, None).unwrap();
    assert!(tree.to_dot().contains(r#"0 -> 1 [label="= a\"b"];"#), "{}", tree.to_dot());
    assert!(tree.to_svg().contains("&#60;x&#62;") && !tree.to_svg().contains("<x>"));
}

/// The checksums were taken on x86-64 with AVX2. `.ci/platforms` runs this test on ARM.
#[test]
fn every_processor_grows_the_same_forest() {
    let (_, classes, numeric) = noisy(3000, 9, 0.1, 0);
    let towns: Vec<_> =
        (0..).zip(&classes).map(|(row, class)| format!("{}", row % 40 + 9 * class)).collect();
    let mut columns = numeric.attributes().columns().to_vec();
    columns.push(Column::nominal("town", towns.iter().map(String::as_str)));
    columns.push(Column::nominal("digit", towns.iter().map(|town| &town[..1])));
    let class =
        Column::nominal("class", classes.iter().map(|&class| ["a", "b", "c"][class as usize]));
    let data = Dataset::from_parts(Table::new(columns).unwrap(), class).unwrap();
    let checksums = [Settings::default(), Settings::weka()].map(|settings| {
        let forest = Forest::grow(&data, &Settings { trees: 5, ..settings }).unwrap();
        u32::from_le_bytes(*forest.to_bytes().last_chunk().unwrap())
    });
    assert_eq!(checksums, [2_088_423_951, 3_851_053_667]);
}

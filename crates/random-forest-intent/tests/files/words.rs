//! Words among numbers.

use random_forest_intent::*;

use crate::{assert_numbers, assert_refused, dataset, file, one_column};

/// 200 different whole numbers, with a `word` in place of every `step`th.
fn numbers_with(step: usize, word: impl Fn(usize) -> String) -> String {
    let cell =
        |row: usize| if row % step == 7 % step { word(row) } else { (1000 + row * 37).to_string() };
    one_column((0..200).map(cell))
}

fn labels(text: &str) -> usize {
    dataset(text).attributes().columns()[0].labels().map_or(0, <[_]>::len)
}

#[test]
fn codes_and_scales_that_mix_numbers_and_words_are_labels() {
    assert_eq!(labels(&numbers_with(4, |row| format!("PC {row}"))), 200);
    assert_eq!(labels(&numbers_with(8, |row| format!("{row}A"))), 200);
    assert_eq!(labels(&one_column(["0", "1", "0", "2", "3+"].iter().cycle().take(100))), 4);
    let notes =
        file(&numbers_with(4, |row| format!("PC {row}"))).dataset(&Roles::default()).unwrap().1;
    assert!(notes[0].contains("is read as labels, since 50 cells such as `PC 3`"), "{notes:?}");
}

#[test]
fn slips_and_unstated_missing_words_are_errors_that_name_the_flags() {
    let measurement =
        |row: usize| if row % 4 == 3 { format!("{row} kg") } else { format!("{row}.5") };
    for text in [
        numbers_with(200, |_| "12O".into()),
        numbers_with(50, |row| format!("{row}x")),
        numbers_with(3, |_| "unknown".into()),
        numbers_with(5, |row| ["-", "none", "n.a.", "unknown"][row % 4].into()),
        one_column((0..200).map(measurement)),
        one_column(["1", "2", "1", "2", "l", "1", "2", "1"]),
    ] {
        assert_refused(
            &file(&text),
            &["is not a number", "`--missing`", "`--nominal`", "`--ignore`"],
        );
    }
    assert_refused(&file("x,y,c\n1,2,a\n3,-,b\n-,4,a\n5,6,b"), &["line 4, column `x`"]);
    let other_mark = one_column(["1.5", "2.5", "3,5"]);
    assert_refused(&file(&other_mark), &["line 4", "`3,5`", "`--decimal`"]);
}

#[test]
fn infinities_are_the_largest_numbers() {
    let cells = ["1", "inf", "-Inf", "Infinity", "-∞", "1e999"];
    let expected = [1.0, f64::MAX, f64::MIN, f64::MAX, f64::MIN, f64::MAX];
    assert_numbers(&dataset(&one_column(cells)), &expected);
    let table = |number| Table::new(vec![Column::numeric("x", [number])]).unwrap();
    assert_eq!(table(f64::NEG_INFINITY), table(f64::MIN));
    assert_eq!(labels(&one_column(["inf", "sup", "inf"])), 2);
}

#[test]
fn na_among_labels_stays_a_label_and_its_flag_is_named() {
    let (data, notes) = file(&one_column(["EU", "NA", "EU"])).dataset(&Roles::default()).unwrap();
    assert_eq!(data.attributes().columns()[0].labels().unwrap(), ["EU", "NA"]);
    assert!(notes[0].contains("`--missing NA`"), "{notes:?}");
}

#[test]
fn classes_that_are_one_number_merge_unless_declared_nominal() {
    let file = file("x,c\n1,1.1\n2,1.10\n3,2\n4,NA\n5,2");
    let (merged, notes) = file.dataset(&Roles::default()).unwrap();
    assert_eq!(merged.classes(), ["1.1", "2"]);
    assert!(notes[0].contains("`--nominal`"), "{notes:?}");
    let roles = Roles { nominal: vec!["c".into()], ..Roles::default() };
    assert_eq!(file.dataset(&roles).unwrap().0.classes(), ["1.1", "1.10", "2"]);
}

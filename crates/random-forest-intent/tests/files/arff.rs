//! ARFF as WEKA reads it.

use random_forest_intent::*;

use crate::{assert_numbers, assert_refused, assert_same, dataset, file, forest};

fn arff(attribute: &str, class: &str, rows: &str) -> String {
    format!("@relation r\n@attribute x {attribute}\n@attribute c {class}\n@data{rows}")
}

#[test]
fn an_attributes_weight_is_no_part_of_its_type() {
    for (kind, cell) in
        [("numeric", "1"), ("{p,q}", "q"), ("date", "2020-01-01T00:00:00"), ("date yyyy", "2020")]
    {
        let rows = format!("\n{cell},a");
        let weighted = dataset(&arff(&format!("{kind} {{2}}"), "{a,b} {0.5}", &rows));
        assert_same(&weighted, &dataset(&arff(kind, "{a,b}", &rows)));
    }
}

#[test]
fn a_row_may_share_the_line_of_the_keyword() {
    assert_numbers(&dataset(&arff("real", "{a,b}", " 0,a\n1,b")), &[0.0, 1.0]);
    assert_numbers(&dataset(&arff("real", "{a,b}", " % rows\n1,b")), &[1.0]);
    assert_refused(&file(&arff("real", "{a,b}", " 0,z")), &["line 4, column `c`"]);
}

#[test]
fn numbers_are_those_of_java() {
    let data = dataset(&arff("real", "{a}", "\nInfinity,a\n-Infinity,a\nNaN,a\n1.5f,a"));
    assert_numbers(&data, &[f64::MAX, f64::MIN, f64::NAN, 1.5]);
}

#[test]
fn labels_that_are_one_number_stay_apart() {
    for class in ["string", "{1.1,1.10}"] {
        let text = arff("real", class, "\n1,1.1\n2,1.1\n8,1.10\n9,1.10");
        let forest = forest(&text);
        assert_eq!(forest.classes(), ["1.1", "1.10"]);
        let (data, _) = file(&text).dataset_for(&forest, None).unwrap();
        assert_eq!(forest.evaluate(&data).unwrap().accuracy(), Some(1.0));
    }
}

#[test]
fn dates_follow_their_pattern() {
    let dated = |pattern: &str, cell: &str| {
        arff(&format!("date {pattern}"), "{a}", &format!("\n'{cell}',a"))
    };
    let afternoon = 20_200_201.0 + 13.0 * 1e-2 + 5.0 * 1e-4;
    for (pattern, cell, expected) in [
        ("dd/MM/yyyy", "1/2/2020", 20_200_201.0),
        ("yyyyMMdd", "20200201", 20_200_201.0),
        ("yyyy-MM", "2020-02", 20_200_200.0),
        ("", "2020-02-01T13:05:00Z", afternoon),
        ("\"EEE, d MMM yy h:mm a\"", "Sat, 1 Feb 20 1:05 PM", afternoon),
        ("\"yyyy-MM-dd'T'HH:mm:ss.SSSXXX\"", "2020-02-01T14:05:00.000+01:00", afternoon),
    ] {
        assert_numbers(&dataset(&dated(pattern, cell)), &[expected]);
    }
    for cell in ["31/12/2020", "02/30/2020", "02/03/20201", "soon"] {
        assert_refused(&file(&dated("MM/dd/yyyy", cell)), &["line 5", "a date like `MM/dd/yyyy`"]);
    }
    let by_week =
        "@attribute w date yyyy-ww\n@attribute x real\n@attribute c {a}\n@data\n2020-07,1,a";
    let (_, notes) = file(by_week).dataset(&Roles::default()).unwrap();
    assert_eq!(notes[0], "The column `w` is left out: its type is not supported.");
}

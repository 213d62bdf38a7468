//! Files for a forest that exists.

use random_forest_intent::*;

use crate::{file, file_as, forest, predicted, predictions_of};

const TRAINING: &str = "hours,pay\n1,low\n2,low\n14,high\n18,high";

#[test]
fn every_row_keeps_its_place() {
    let output = predicted(TRAINING, "name,hours\n,\nAnn,1\n\nBob,20\n,\n\n");
    let expected = "name,hours,prediction,probability_high,probability_low\n\
                    ,,,,\nAnn,1,low,0,1\n\nBob,20,high,1,0\n,,,,\n";
    assert_eq!(output, expected);
    assert!(
        predicted(TRAINING, "hours\n1\n\n\"\"\n20").ends_with("\n1,low,0,1\n\n,,,\n20,high,1,0\n")
    );
}

#[test]
fn the_cells_the_separator_and_the_decimal_mark_are_the_files_own() {
    // One leaf holds two rows, one of each class.
    let training = "hours,pay\n1,low\n1,high\n20,high";
    for (asked, expected) in [
        ("n;hours\n1.200,50 €;1,0", "1.200,50 €;1,0;high;0,5;0,5"),
        ("n;hours\n\"a;\"\"b\"\"\";1.0", "\"a;\"\"b\"\"\";1.0;high;0.5;0.5"),
        ("n\thours\n007\t1", "007\t1\thigh\t0.5\t0.5"),
        ("n,hours\nx,\"1,0\"", "x,\"1,0\",high,\"0,5\",\"0,5\""),
        ("n,hours\n=1+1,-inf", "'=1+1,-inf,high,0.5,0.5"),
    ] {
        assert_eq!(predicted(training, asked).lines().nth(1), Some(expected));
    }
    let dialect = Dialect { separator: Some(Separator::BLANKS), ..Dialect::default() };
    let asked =
        file_as("a b hours\n\"x y\"  \"\"  20", &Notation { dialect, ..Notation::default() });
    assert!(predictions_of(&forest(training), &asked).ends_with("\n\"x y\" \"\" 20 high 1 0\n"));
}

#[test]
fn classes_that_are_spelled_otherwise_are_refused_with_both_spellings() {
    let forest = forest(TRAINING);
    let read = |rows: &str| file(&format!("hours,pay\n{rows}")).dataset_for(&forest, None);
    for (rows, own, known) in [
        ("1,low.\n20,high.", "`high.`, `low.`", "`high`, `low`"),
        ("1,0\n20,1", "`0`, `1`", "`high`, `low`"),
        ("1,low\n2,low\n20,high.", "`high.`", "`high`"),
    ] {
        let message = read(rows).unwrap_err().to_string();
        assert!(message.contains(&format!("{own}, but the forest knows {known};")), "{message}");
    }
    // Another case is the same class, and a rare new class is a mistake of the forest's.
    let (data, notes) = read("1,LOW\n2,low\n20,High\n9,middle\n9,NA").unwrap();
    assert_eq!(forest.evaluate(&data).unwrap().accuracy(), Some(0.75));
    assert!(notes[0].contains("`middle`"), "{notes:?}");
}

#[test]
fn the_training_file_is_known_again() {
    let training = file("zip,day,c\n10,6/25/2024,1\nNA,6/26/2024,1.0\n9,6/27/2024,2\n9,,NA");
    let roles = Roles { nominal: vec!["zip".into()], ..Roles::default() };
    let forest = Forest::grow(&training.dataset(&roles).unwrap().0, &Settings::default()).unwrap();
    assert!(forest.was_grown_on(&training.dataset_for(&forest, None).unwrap().0));
}

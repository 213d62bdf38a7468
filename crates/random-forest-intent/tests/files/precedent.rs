//! A training file settles what a later file leaves ambiguous.

use random_forest_intent::*;

use crate::forest;

/// The classes that a stored forest gives to the rows of `asked`, or its refusal.
fn classes(training: &str, asked: &str) -> Result<String> {
    let forest = Forest::from_bytes(&forest(training).to_bytes())?;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, asked).unwrap();
    let file = TableFile::open_for(file.path(), &Notation::default(), &forest)?;
    Ok(forest.predict(&file.table_for(forest.attributes())?.0)?.labels().collect())
}

#[test]
fn the_order_of_day_and_month_is_remembered() {
    let british = "day,c\n25/03/2024,spring\n25/06/2024,summer";
    let american = "day,c\n03/25/2024,spring\n06/25/2024,summer";
    assert_eq!(classes(british, "Day\n03/06/2024").unwrap(), "summer");
    assert_eq!(classes(american, "day\n03/06/2024").unwrap(), "spring");

    // A file that shows an order of its own is read by that.
    assert_eq!(classes(british, "day\n03/06/2024\n06/25/2024").unwrap(), "springsummer");
    assert_eq!(classes(british, "day\n2024-03-06").unwrap(), "spring");
    let iso = "day,c\n2024-03-25,spring\n2024-06-25,summer";
    assert!(classes(iso, "day\n03/06/2024").unwrap_err().to_string().contains("ambiguous"));
}

#[test]
fn a_spreadsheets_serial_number_is_no_date() {
    for training in ["day,c\n,a\n2024-03-25,a\n2024-06-25,b", "day,c\n3/25/2024,a\n6/25/2024,b"] {
        let refusal = classes(training, "day\nNA\n45468").unwrap_err().to_string();
        assert!(refusal.contains("line 3, column `day`: `45468` is a number"), "{refusal}");
        assert_eq!(classes(training, "day\n20240625").unwrap(), "b");
    }
    assert_eq!(classes("sum,c\n20240325,a\n20240625,b", "sum\n45468").unwrap(), "a");
}

#[test]
fn the_decimal_mark_is_remembered() {
    let points = "x;y;c\n8.5;0;low\n8,500;0;high";
    let commas = "x\ty\tc\n8,5\t0\tlow\n8.500\t0\thigh";
    assert_eq!(classes(points, "x;y\n8,500;0").unwrap(), "high");
    assert_eq!(classes(commas, "x\ty\n8.500\t0").unwrap(), "high");

    // A file that shows another mark, or has another separator, was saved elsewhere.
    assert_eq!(classes(points, "x;y\n8,500;0,5").unwrap(), "low");
    assert_eq!(classes(commas, "x,y\n8.500,0").unwrap(), "low");
}

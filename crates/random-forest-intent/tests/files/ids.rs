//! Ids and row names.

use random_forest_intent::*;

use crate::{attribute_names, dataset, file, file_as};

const ROWS: usize = 40;

/// Whether a first column with this heading and these numbers is learned from.
fn is_learned(heading: &str, number: fn(usize) -> usize) -> bool {
    let row = |row: usize| format!("{},0.{},{}\n", number(row), row % 7, row / 20);
    let rows: String = (0..ROWS).map(row).collect();
    dataset(&format!("{heading},noise,c\n{rows}")).attributes().columns().len() == 2
}

fn from_one(row: usize) -> usize {
    row + 1
}

fn shuffled(row: usize) -> usize {
    row * 17 % ROWS + 1
}

/// All different, with gaps, and in no order.
fn scattered(row: usize) -> usize {
    shuffled(row) * shuffled(row) + 100
}

#[test]
fn quantities_are_learned_from_whatever_they_are_called() {
    for heading in
        ["Reynolds number", "NO", "Mach No", "price code", "refractive index", "LIPID", "x"]
    {
        assert!(is_learned(heading, scattered), "{heading}");
    }
    for heading in ["year", "age", "Week No", "temperature"] {
        assert!(is_learned(heading, |row| 1990 + row), "{heading}");
    }
    for heading in ["age", "Days", "age_in_years", "rank"] {
        assert!(is_learned(heading, from_one) && is_learned(heading, shuffled), "{heading}");
    }
}

#[test]
fn ids_and_row_names_are_left_out_in_any_order() {
    let row_names = ["", "X", "...1", "Unnamed: 0", "rownames", "row.names", "index"];
    let ids = ["id", "CustomerId", "CUSTOMERID", "id_user", "RowNumber", "Order No"];
    for heading in row_names.into_iter().chain(ids) {
        assert!(!is_learned(heading, scattered) && !is_learned(heading, from_one), "{heading}");
    }
    for heading in ["No", "V1", "flower"] {
        assert!(!is_learned(heading, shuffled) && !is_learned(heading, from_one), "{heading}");
    }
    assert!(!is_learned("number", |row| 500 + row + row / 3));
}

#[test]
fn row_names_as_r_writes_them_are_named_and_can_be_kept() {
    let file = file("\"hours\",\"pay\"\n\"1\",3,\"low\"\n\"2\",14,\"high\"\n\"5\",1,\"low\"\n");
    let (data, notes) = file.dataset(&Roles::default()).unwrap();
    assert_eq!((attribute_names(&data), data.rows()), (vec!["hours".to_owned()], 3));
    assert_eq!(notes, ["The column `column 1` is left out: it is named like an id."]);
    let roles = Roles { keep: vec!["COLUMN 1".into()], ..Roles::default() };
    assert_eq!(attribute_names(&file.dataset(&roles).unwrap().0), ["column 1", "hours"]);
}

#[test]
fn coordinates_and_columns_without_a_header_are_no_row_names() {
    let rows: String = (0..ROWS).map(|row| format!("{},{},a\n", scattered(row), row % 7)).collect();
    assert_eq!(attribute_names(&dataset(&format!("X,Y,c\n{rows}"))), ["X", "Y"]);
    let dialect = Dialect { has_header: false, ..Dialect::default() };
    let headless = file_as(&rows, &Notation { dialect, ..Notation::default() });
    assert_eq!(attribute_names(&headless.dataset(&Roles::default()).unwrap().0).len(), 2);
}

#[test]
fn a_label_for_each_row_is_an_id() {
    let rows: String = (0..ROWS).map(|row| format!("n{row},{},a\n", row % 7)).collect();
    assert_eq!(attribute_names(&dataset(&format!("name,size,c\n{rows}"))), ["size"]);
}

#[test]
fn remarks_in_a_few_rows_are_learned_from() {
    let row = |row: usize| match row % 4 {
        0 => format!("complaint {row},{},left\n", row % 7),
        _ => format!(",{},stayed\n", row % 7),
    };
    let data = dataset(&format!("remark,size,c\n{}", String::from_iter((0..200).map(row))));
    let forest = Forest::grow(&data, &Settings::default()).unwrap();
    assert!(forest.out_of_bag(&data).unwrap().accuracy() > Some(0.95));
}

#[test]
fn too_many_labels_are_refused_with_the_flag_that_helps() {
    let rows: String = (0..140_000).map(|row| format!("n{},a\n", row / 2)).collect();
    let refusal = Forest::grow(&dataset(&format!("name,c\n{rows}")), &Settings::default());
    assert!(refusal.unwrap_err().to_string().contains("`--ignore`"));
}

//! Dates and times.

use random_forest_intent::*;

use crate::{
    assert_numbers, assert_refused, assert_same, dataset, file, file_as, one_column, predicted,
};

fn stating(formats: &[&str]) -> Notation {
    let date_formats = formats.iter().map(|format| format.parse().unwrap()).collect();
    Notation { date_formats, ..Notation::default() }
}

fn read_as(text: &str, formats: &[&str]) -> Dataset {
    file_as(text, &stating(formats)).dataset(&Roles::default()).unwrap().0
}

/// Stored forests hold thresholds on this scale, to the last bit.
#[test]
fn a_date_is_the_number_that_its_digits_spell() {
    let cells = ["1999-12-30", "2003-02-01 04:05", "2024-06-25T13:14:15", "NA", "0000-00-00"];
    let afternoon = 20_240_625.0 + 13.0 * 1e-2 + 14.0 * 1e-4 + 15.0 * 1e-6;
    let expected = [19_991_230.0, 20_030_201.0 + 4.0 * 1e-2 + 5.0 * 1e-4, afternoon, f64::NAN, 0.0];
    assert_numbers(&dataset(&one_column(cells)), &expected);
    assert!(predicted(&one_column(&cells[..2]), "x\n2004-11-29").ends_with("2004-11-29,b,0,1\n"));
}

#[test]
fn the_usual_spellings_read_as_iso_does() {
    let days = dataset(&one_column(["2024-06-25", "2023-03-04", "", "1999-12-01"]));
    for cells in [
        ["6/25/2024", "3/4/2023", "NA", "12/1/1999"],
        ["25/06/2024", "04/03/2023", "", "01/12/1999"],
        ["25.6.2024", "4.3.2023", "?", "1.12.1999"],
        ["25.06.24", "04.03.23", "", "01.12.99"],
        ["6/25/24", "3/4/23", "", "12/1/99"],
        ["2024/6/25", "2023/03/04", "", "1999/12/01"],
        ["25-Jun-24", "4-MAR-23", "", "01-Dec-99"],
        ["June 25, 2024", "March 4, 2023", "", "December 1, 1999"],
        ["25 Jun 24", "4 Mar 23", "", "01 Dec 99"],
        ["Jun 25 2024", "March 4 2023", "", "Dec 01 1999"],
        ["Tuesday, June 25, 2024", "Saturday, 4 March 2023", "", "Wednesday, December 1, 1999"],
        ["2024-06-25", "4 Mar 2023", "", "1999-12-01"],
    ] {
        assert_same(&dataset(&one_column(cells)), &days);
    }
    let moments =
        dataset(&one_column(["2024-06-25 13:05:00", "2023-12-31 23:30:09", "2023-03-04"]));
    for cells in [
        ["6/25/2024 1:05 PM", "12/31/2023 11:30:09 pm", "3/4/2023 12:00 AM"],
        ["25.06.2024, 13:05", "31.12.2023, 23:30:09", "04.03.2023"],
        ["2024-06-25T15:05:00+02:00", "2024-01-01T00:30:09+01:00", "2023-03-04T00:00:00.000Z"],
        ["2024-06-25 13:05:00 UTC", "2023-12-31 18:30:09 -0500", "2023-03-04"],
    ] {
        assert_same(&dataset(&one_column(cells)), &moments);
    }
}

#[test]
fn clock_times_are_numbers_and_ratios_and_versions_are_labels() {
    let expected = [9.0 * 1e-2 + 5.0 * 1e-4, 16.0 * 1e-2 + 48.0 * 1e-4 + 30.0 * 1e-6, 0.0];
    assert_numbers(&dataset(&one_column(["9:05", "16:48:30", "00:00"])), &expected);
    assert_numbers(&dataset(&one_column(["9:05 AM", "4:48:30 PM", "12:00 AM"])), &expected);
    for cells in [["16:9", "4:3", "16:10"], ["1.2.3", "1.2.4", "1.2.10"]] {
        assert!(dataset(&one_column(cells)).attributes().columns()[0].labels().is_some());
    }
}

#[test]
fn an_ambiguous_order_must_be_stated() {
    let text = one_column(["01/01/2024", "01/02/2024", "03/04/2024"]);
    let flags = ["`--date-format %d/%m/%Y`", "`--date-format %m/%d/%Y`"];
    assert_refused(&file(&text), &["line 3, column `x`", "`01/02/2024`", flags[0], flags[1]]);
    assert_numbers(&read_as(&text, &["%d/%m/%Y"]), &[20_240_101.0, 20_240_201.0, 20_240_403.0]);
    assert_numbers(&read_as(&text, &["%m/%d/%Y"]), &[20_240_101.0, 20_240_102.0, 20_240_304.0]);
    assert_refused(&file(&one_column(["25/06/24", "04/03/23"])), &["`--date-format %y/%m/%d`"]);

    // The one row that shows the order may come last.
    let cells = (0..3000).map(|row| if row < 2999 { "01/02/2024" } else { "13/02/2024" });
    let iso = (0..3000).map(|row| if row < 2999 { "2024-02-01" } else { "2024-02-13" });
    assert_same(&dataset(&one_column(cells)), &dataset(&one_column(iso)));
}

#[test]
fn a_stated_format_is_obeyed() {
    assert_numbers(&read_as(&one_column(["2024-01-02"]), &["%Y-%d-%m"]), &[20_240_201.0]);
    assert_numbers(&read_as(&one_column(["01022024"]), &["x=%d%m%Y"]), &[20_240_201.0]);
    assert_numbers(&read_as(&one_column(["45:30"]), &["%M:%S"]), &[45.0 * 1e-4 + 30.0 * 1e-6]);
    let two_orders = read_as("a,b,c\n1/2/2024,1/2/2024,x", &["%d/%m/%Y", "b=%m/%d/%Y"]);
    assert_same(&two_orders, &dataset("a,b,c\n2024-02-01,2024-01-02,x"));

    let american =
        file_as(&one_column(["1/2/2024", "6/25/2024", "3/4/2024"]), &stating(&["%d/%m/%Y"]));
    assert_refused(&american, &["line 3", "`6/25/2024` is not a date like `%d/%m/%Y`"]);
    let unused = file_as(&one_column(["01022024", "02022024"]), &stating(&["%d%m%Y"]));
    assert!(unused.dataset(&Roles::default()).unwrap().1[0].contains("COLUMN=FORMAT"));
    for format in ["", "dd/MM/yyyy", "%d/%M/%Y", "%K", "%"] {
        assert!(format.parse::<DateFormat>().is_err(), "{format}");
    }
}

#[test]
fn a_slip_among_dates_is_named() {
    for cells in [["2024-06-25", "2023-02-30", "2024-06-27"], ["6/25/2024", "soon", "6/27/2024"]] {
        let expected = ["line 3", cells[1], "is not a date like", "`--missing`", "`--date-format`"];
        assert_refused(&file(&one_column(cells)), &expected);
    }
}

#[test]
fn a_forest_that_knows_dates_as_labels_still_reads_them_so() {
    let training = file(&one_column(["6/25/2024", "1/2/2024", "6/25/2024", "1/2/2024"]));
    let roles = Roles { nominal: vec!["x".into()], ..Roles::default() };
    let settings = Settings { bootstrap: false, ..Settings::default() };
    let forest = Forest::grow(&training.dataset(&roles).unwrap().0, &settings).unwrap();
    assert!(crate::predictions_of(&forest, &file("x\n1/2/2024")).contains("\n1/2/2024,b,"));
}

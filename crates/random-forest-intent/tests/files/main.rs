//! ARFF and CSV files. The public tables are in `tables` under the folder `MARL_DATA`.

mod arff;
mod dates;
mod ids;
mod precedent;
mod predictions;
mod words;

use std::path::PathBuf;

use random_forest_intent::*;

fn file(text: &str) -> TableFile {
    file_as(text, &Notation::default())
}

fn file_as(text: &str, notation: &Notation) -> TableFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    TableFile::open_as(file.path(), notation).unwrap()
}

fn dataset(text: &str) -> Dataset {
    file(text).dataset(&Roles::default()).unwrap().0
}

#[track_caller]
fn assert_refused(file: &TableFile, expected: &[&str]) {
    let message = file.dataset(&Roles::default()).unwrap_err().to_string();
    for expected in expected {
        assert!(message.contains(expected), "`{message}` does not say `{expected}`");
    }
}

/// A CSV with these cells under `x`, and a class that alternates.
fn one_column(cells: impl IntoIterator<Item: std::fmt::Display>) -> String {
    let row = |(row, cell)| format!("\"{cell}\",{}\n", ["a", "b"][row % 2]);
    format!("x,c\n{}", cells.into_iter().enumerate().map(row).collect::<String>())
}

/// Compares the first attribute of `data` with these numbers, bit for bit.
#[track_caller]
fn assert_numbers(data: &Dataset, expected: &[f64]) {
    let column = &data.attributes().columns()[0];
    let expected = Column::numeric(column.name(), expected.iter().copied());
    assert_eq!(format!("{column:?}"), format!("{expected:?}"));
}

fn attribute_names(data: &Dataset) -> Vec<String> {
    data.attributes().columns().iter().map(|column| column.name().to_owned()).collect()
}

/// As text, because missing numbers are not equal to each other. How their files spelled them may differ.
#[track_caller]
fn assert_same(a: &Dataset, b: &Dataset) {
    let cells = |data: &Dataset| {
        let text = format!("{data:?}");
        text[..text.rfind("spelling: ").unwrap()].to_owned()
    };
    assert_eq!((cells(a), a.rows_left_out()), (cells(b), b.rows_left_out()));
}

/// A forest that knows every training row.
fn forest(training: &str) -> Forest {
    Forest::grow(&dataset(training), &Settings { bootstrap: false, ..Settings::default() }).unwrap()
}

fn predicted(training: &str, asked: &str) -> String {
    predictions_of(&forest(training), &file(asked))
}

fn predictions_of(forest: &Forest, asked: &TableFile) -> String {
    let predictions = forest.predict(&asked.table_for(forest.attributes()).unwrap().0).unwrap();
    let mut output = Vec::new();
    asked.write_predictions(forest.attributes(), &predictions, &mut output).unwrap();
    String::from_utf8(output).unwrap()
}

#[test]
fn every_spelling_of_a_table_reads_alike() {
    let table = Table::new(vec![
        Column::numeric("a b", [0.0, 1.5, f64::NAN]),
        Column::nominal("level", [Some("low"), Some("very high"), None]),
        Column::nominal("tree", ["elm", "oak, red", "elm"]),
    ]);
    let expected = Dataset::new(table.unwrap(), "tree").unwrap();
    let header = "\u{feff}% note\n@RELATION r\n@Attribute \"a b\" REAL [0,9]\n@attribute level{low 'very high'}\n@attribute tree {elm,'oak, red'}\n@data\n";
    for text in [
        &format!("{header}0,low,elm\n\n1.5 'very high' \"oak, red\" % note\n?,?,elm"),
        &format!("{header}{{}}\r\n{{0 1.5, 1 'very high', 2 'oak, red'}}\r\n{{0 ?,1 ?}},{{1}}"),
        "\u{feff}a b,level,tree\n0,low,elm\n1.5,very high,\"oak, red\"\nNA,?,elm\n",
        "Trees\n\na b;level;tree;\n0;low;elm;\n;;;\n€ 1,50;very high;oak, red;\n;;elm;\n",
    ] {
        assert_same(&dataset(text), &expected);
    }
    assert_same(
        &dataset(&format!("{header}0,low,elm {{5}}\n1.5,'very high','oak, red'\n?,?,elm")),
        &expected.with_weights(&[5.0, 1.0, 1.0]).unwrap(),
    );
}

#[test]
fn declared_labels_keep_their_order_and_their_quotes_meaning() {
    let arff = |classes: &str, rows: &str| {
        format!("@attribute x {{'?',p,q}}\n@attribute c {{{classes}}}\n@data\n{rows}")
    };
    assert_eq!(dataset(&arff("a,b", "'?',a\n?,b")).attributes().columns()[0].missing(), 1);
    assert_eq!(
        predicted(&arff("a,b", "p,b"), "x\np"),
        "x,prediction,probability_a,probability_b\np,b,0,1\n"
    );
    let three = arff("a,'oak, red',c", "'?',c\np,a\nq,'oak, red'");
    assert_eq!(
        predicted(&three, "x\nq"),
        "x,prediction,probability_a,\"probability_oak, red\",probability_c\nq,\"oak, red\",0,1,0\n"
    );
}

#[test]
fn stated_flags_read_what_the_file_does_not_show() {
    let expected = dataset("column 1,column 2,column 3\n1.25,,a\n,m,b\n3,f,\n4,f,a");
    let notation = Notation {
        dialect: Dialect {
            separator: Some(Separator::BLANKS),
            decimal: Some(Decimal::Comma),
            has_header: false,
            ..Dialect::default()
        },
        missing: vec!["NA".into(), "-999".into()],
        ..Notation::default()
    };
    let file = file_as("1,250  NA a\n-999,0 m  b\n3 f NA\n4\tf a", &notation);
    assert_same(&file.dataset(&Roles::default()).unwrap().0, &expected);
    let by_number = Roles { class: Some("2".into()), ignore: vec!["1".into()], ..Roles::default() };
    assert_eq!(file.dataset(&by_number).unwrap().0.classes(), ["f", "m"]);
}

#[test]
fn a_first_row_of_data_is_never_lost_as_a_header() {
    for text in
        ["3,21,low\n14,23,high", "3,m,f,low\n4,m,f,low", "6/25/2024,no\n6/26/2024,no", "a,a,b"]
    {
        assert_refused(&file(text), &["line 1", "`--no-header`"]);
    }
    let named = Roles { class: Some("low".into()), ..Roles::default() };
    assert!(file("3,21,low\n14,23,high\n1,22,low").dataset(&named).is_err());
    assert_eq!(dataset("words,spam\n3,spam\n14,ham").rows(), 2);
    assert_refused(&file("hours age pay\n3 31 low"), &["`--separator blanks`"]);
}

#[test]
fn a_list_names_several_columns_unless_one_has_that_name() {
    let file = file("a,b,\"a,b\",d,c\n1,2,3,4,x\n5,6,7,8,y");
    let left = |list: &str| {
        let roles = Roles { ignore: vec![list.into()], ..Roles::default() };
        attribute_names(&file.dataset(&roles).unwrap().0)
    };
    assert_eq!(left("a,b"), ["a", "b", "d"]);
    assert_eq!(left("a, d"), ["b", "a,b"]);
}

#[test]
fn a_comma_in_dollars_groups_thousands() {
    assert_same(&dataset("pay,c\n\"$27,412\",a\n$900,b"), &dataset("pay,c\n27412,a\n900,b"));
}

#[test]
fn a_note_in_the_margin_is_not_the_class() {
    let file = file("a,c,\n0,x,\n1,y,\n2,x,check");
    let error = file.dataset(&Roles::default()).unwrap_err().to_string();
    assert!(
        error.contains("line 1, column `column 3`: this last column has no heading"),
        "{error}"
    );
    let roles = Roles { ignore: vec!["column 3".into()], ..Roles::default() };
    assert_eq!(file.dataset(&roles).unwrap().0.classes(), ["x", "y"]);
}

#[test]
fn faults_get_their_line_and_column() {
    let arff = "@attribute x numeric\n@attribute c {a,b}\n@data\n1,a\n";
    for (text, expected) in [
        ("x,c\n1,a\n2,b\nten,a\n3,a".to_owned(), "line 4, column `x`: `ten` is not a number"),
        ("x,y,c\n1,1,a\n2,b\n3,3,a".to_owned(), "line 3, column `c`: the header has 3 cells"),
        ("x,x,c\n1,1,a".to_owned(), "line 1, column `x`: two columns have this name"),
        ("x,c\n1,0.1\n2,0.7\n3,2.5".to_owned(), "the class `c` is continuous"),
        ("5.1,3.5,a\n4.9,3.0,b".to_owned(), "line 1: this first row looks like data"),
        ("p,q,a\nr,s,b\nt,u,a".to_owned(), "line 1: this first row looks like data"),
        (
            (0..30).fold("x,c\n1,unknown".to_owned(), |text, row| format!("{text}\n1,{row}.5")),
            "is continuous",
        ),
        (
            (0..60).fold("x,c".to_owned(), |text, row| {
                format!("{text}\n{},a", if row < 20 { row.to_string() } else { "none".into() })
            }),
            "line 22, column `x`: `none`",
        ),
        ("x,c\n".to_owned(), "line 1: there are no rows"),
        ("c\na\n".to_owned(), "no column to predict `c` from"),
        (format!("{arff}2,z"), "line 5, column `c`: `z` is not among"),
        (format!("{arff}2"), "line 5, column `c`: this row has 1 values"),
        (format!("{arff}one,a"), "line 5, column `x`: `one` is not a number"),
        (format!("{arff}2,'a"), "line 5: a quote opens"),
        (format!("{arff}{{2 1}}"), "line 5: the index `2`"),
        (format!("{arff}2,a,{{-1}}"), "line 5: the weight `-1`"),
        (
            "@relation r\n@attribute x colour\n@data".to_owned(),
            "line 2, column `x`: the type is `colour`",
        ),
    ] {
        let message = file(&text).dataset(&Roles::default()).unwrap_err().to_string();
        assert!(message.contains(expected), "`{message}` does not say `{expected}`");
    }
}

fn public(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("MARL_DATA").expect("MARL_DATA is set"))
        .join("tables")
        .join(name)
}

#[test]
#[ignore = "needs MARL_DATA"]
fn every_public_classification_table_loads_and_trains() {
    let folders = ["uci", "weka", "satimage", "arff-syntax"]
        .map(|folder| std::fs::read_dir(public(folder)).unwrap());
    let mut sizes = std::collections::HashMap::new();
    for path in folders.into_iter().flatten().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let class = match name.as_str() {
            "wine" => Some("class"),
            "SimpleTimeSeries" => Some("other nominal"),
            name => name.ends_with("Test").then_some("NominalAtt1"),
        };
        let read = TableFile::open(&path)
            .unwrap()
            .dataset(&Roles { class: class.map(String::from), ..Roles::default() });
        if ["airline", "cpu.with.vendor"].contains(&name.as_str()) {
            assert!(read.unwrap_err().to_string().contains("the class `"));
            continue;
        }
        let data = read.unwrap().0;
        Forest::grow(&data, &Settings { trees: 3, ..Settings::default() }).unwrap();
        let columns = data.attributes().columns();
        sizes.insert(name, [data.rows(), columns.len(), columns.iter().map(Column::missing).sum()]);
    }
    assert_eq!(sizes.len(), 40);
    // Rows, attributes and missing cells, counted by another program. Two start with an id.
    for (name, size) in [
        ("anneal", [898, 38, 0]),
        ("arrhythmia", [452, 279, 408]),
        ("supermarket", [4627, 216, 913_670]),
        ("splice", [3190, 60, 0]),
        ("zoo", [101, 16, 0]),
    ] {
        assert_eq!(sizes[name], size, "{name}");
    }
}

#[test]
#[ignore = "needs MARL_DATA"]
fn cross_validated_errors_are_near_breimans() {
    for (name, published) in [
        ("weka/glass.arff", 20.6),
        ("uci/breast.w.arff", 2.9),
        ("weka/diabetes.arff", 24.2),
        ("uci/sonar.arff", 15.9),
        ("weka/ionosphere.arff", 7.1),
        ("uci/vehicle.arff", 25.8),
        ("weka/credit-g.arff", 24.4),
        ("uci/segment.arff", 2.1),
        ("uci/ecoli.arff", 12.8),
        ("weka/vote.arff", 4.1),
        ("uci/letter.arff", 3.5),
        ("satimage/satimage.csv", 8.6),
    ] {
        let data = TableFile::open(&public(name)).unwrap().dataset(&Roles::default()).unwrap().0;
        let accuracy = |seed| {
            cross_validate(&data, &Settings { seed, ..Settings::default() }, Folds::Stratified(10))
                .unwrap()
                .accuracy()
        };
        let error = 100.0 * (1.0 - (0..3).filter_map(accuracy).sum::<f64>() / 3.0);
        assert!(error <= published + 2.5, "{name}: {error}");
    }
}

/// Quotes keep a file in one piece.
#[test]
fn a_large_table_reads_in_pieces_as_it_does_whole() {
    let row = |row: usize| {
        format!("{}.5,{},{}\n", row % 977, ["", "b", "a"][row / 40_000], ["x", "y"][row % 2])
    };
    let rows: String = (0..120_000).map(row).collect();
    let [split, whole] =
        ["1,c,x", "1,\"c\",x"].map(|last| dataset(&format!("n,label,kind\n{rows}{last}")));
    assert_same(&split, &whole);

    for (fault, expected) in
        [("oops,c,x", "line 120002, column `n`: `oops`"), ("1,c", "line 120002")]
    {
        let text = format!("n,label,kind\n{rows}{fault}\n{rows}{fault}");
        let error = file(&text).dataset(&Roles::default()).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_sparse_file_that_claims_billions_of_cells_is_refused() {
    let header: String = (0..50_000).map(|n| format!("@attribute a{n} numeric\n")).collect();
    let text = format!("@relation r\n{header}@data\n{}", "{}\n".repeat(50_000));
    let error = file(&text).dataset(&Roles::default()).unwrap_err().to_string();
    assert!(error.contains("over 40000 rows"), "{error}");
}

//! CSV as people save it.

use marl_files::{
    Decimal, Dialect, Entry, Separator, Sheet, TextError, as_text, read_text, read_text_as,
};

fn read(bytes: &[u8]) -> Result<Vec<(String, f64)>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let text = read_text(file.path(), 1).map_err(|error| error.to_string())?;
    let rows = || -> Result<_, TextError> {
        let (sheet, mut rows) = (Sheet::parse(&text)?, Vec::new());
        assert_eq!(sheet.header(), ["name", "size"]);
        sheet.for_each_row(|row| {
            row.number(1).map(|size| rows.push((row.cell(0).to_owned(), size)))
        })?;
        Ok(rows)
    };
    rows().map_err(|error| error.to_string())
}

#[test]
fn every_way_of_saving_a_table_reads_alike() {
    let utf16 = "\u{feff}name\tsize\r\noak, red\t1,5\r\nelm\t1200\r\n".encode_utf16();
    let files = [
        b"name,size\n\"oak, red\",1.5\nelm,1200".to_vec(),
        b"\xef\xbb\xbfname,size\r\n\"oak, red\",1.5\r\n\r\n,\r\nelm,\"1,200\"\r\n".to_vec(),
        b"name;size\roak, red;1,5\relm;1.200\r".to_vec(),
        b"sep=|\nname | size\noak, red | 1.5\nelm | 1.2e3\n".to_vec(),
        b"Trees, by size;;\n;;\nname;size;\noak, red;1,5;\nelm;1200;\n".to_vec(),
        utf16.flat_map(u16::to_le_bytes).collect(),
    ];
    for file in files {
        let expected = vec![("oak, red".to_owned(), 1.5), ("elm".to_owned(), 1200.0)];
        assert_eq!(read(&file), Ok(expected), "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn faults_get_their_line_and_column() {
    let cases: [(&[u8], &str); 9] = [
        (
            b"name,size\r\n\r\noak,1\r\n\r\nelm\r\n",
            "line 5, column `size`: the header has 2 cells, but this row has 1",
        ),
        (
            b"name,size\noak,1\nelm,2,3\nash,4",
            "line 3, column `3`: the header has 2 cells, but this row has 3",
        ),
        (b"name,size\n\"two\nlines\",1\nelm,\n", "line 4, column `size`: this cell is blank"),
        (b"name,size\noak,\"1\nelm,2\n", "line 2, column `size`: a quote opens here"),
        (b"name,size\noak,\"1,200\"\n", "line 2, column `size`: the mark in `1,200` may be"),
        (b"name;size\noak;850\nelm;1.200\n", "line 3, column `size`: the mark in `1.200` may be"),
        (b"name,size\ncaf\xe9,1\n", "line 2: this is not UTF-8"),
        (b"\n \n", "this file is empty"),
        (&[b'a'; 1_000_001], "over the limit of 1 MB"),
    ];
    for (file, expected) in cases {
        let message = read(file).unwrap_err();
        assert!(message.contains(expected), "`{message}` does not say `{expected}`");
    }
}

#[test]
fn headers_and_numbers_survive_their_surroundings() {
    for (text, header, number) in [
        ("Exported by,Anna,\na,b,c\n1.250,x,\"17,18\"\n2,y,z", "a b c", 1.25),
        (",,c,d\n7,x,y,z", "  c d", 7.0),
        ("a\n2,5\n3,25", "a", 2.5),
        ("a, \"b\"\n4,\"High St, 1\nFlat 2, back\"", "a b", 4.0),
    ] {
        let (sheet, mut numbers) = (Sheet::parse(text).unwrap(), Vec::new());
        sheet.for_each_row(|row| row.number(0).map(|number| numbers.push(number))).unwrap();
        assert_eq!((sheet.header().join(" ").as_str(), numbers[0]), (header, number));
    }
}

#[test]
fn formulas_stay_text_and_numbers_stay_numbers() {
    let cells = ["=1+1", "@home", "-2+3", "-2.5", "-2,5", "+", "oak"].map(as_text);
    assert_eq!(cells, ["'=1+1", "'@home", "'-2+3", "-2.5", "-2,5", "+", "oak"]);
}

#[test]
fn pieces_hold_the_rows_of_the_whole_with_their_lines() {
    let rows = |sheets: &[Sheet]| {
        let mut rows = Vec::new();
        for sheet in sheets {
            let mut note = |row: marl_files::Row| rows.push((row.line(), row.cell(0).to_owned()));
            sheet
                .for_each_row(|row| {
                    note(row);
                    Ok::<_, marl_files::TextError>(())
                })
                .unwrap();
        }
        rows
    };
    for (text, count) in [("a,b\né,1\n\nx,2\ny,3", 3), ("a,b\n\"x\ny\",1\nz,2\n", 1), ("a,b\n", 1)]
    {
        let sheet = Sheet::parse(text).unwrap();
        assert_eq!(sheet.pieces(1).len(), count);
        assert_eq!(rows(&sheet.pieces(1)), rows(&[sheet]));
    }
}

/// The header and each row, with `/` between the cells.
fn cells(text: &str, dialect: Dialect) -> Result<Vec<String>, TextError> {
    let sheet = Sheet::parse_as(text, dialect)?;
    let mut lines = vec![sheet.header().join("/")];
    sheet.for_each_entry(|entry| {
        lines.push(match entry {
            Entry::Row(row) => {
                Vec::from_iter((0..sheet.header().len()).map(|column| row.cell(column))).join("/")
            }
            Entry::BlankRow => "blank".into(),
            Entry::EmptyLine => "empty".into(),
        });
        Ok(())
    })?;
    Ok(lines)
}

fn separated_by(name: &str) -> Dialect {
    Dialect { separator: Some(name.parse().unwrap()), ..Dialect::default() }
}

#[test]
fn a_stated_separator_is_the_only_one() {
    let blanks = "  a \t b\n1,5   \"x \"\"y\"\"\"\n\n\"\" 5\"\n";
    assert_eq!(
        cells(blanks, separated_by("blanks")).unwrap(),
        ["a/b", "1,5/x \"y\"", "empty", "/5\""]
    );
    assert_eq!(cells("a,b:c\n1,2:3", separated_by(":")).unwrap(), ["a,b/c", "1,2/3"]);
    assert!(["", "ab", "x", "\"", "é"].iter().all(|name| name.parse::<Separator>().is_err()));

    let error = cells("a b,c\n1,5 2,5\n3 4,5\n5 6,5", Dialect::default()).unwrap_err();
    assert!(error.problem.ends_with("is not `,`, state it with `--separator`"), "{error}");
}

#[test]
fn a_stated_decimal_mark_settles_what_the_file_leaves_open() {
    let number = |decimal| {
        let sheet = Sheet::parse_as("a;b\n1.200;x", Dialect { decimal, ..Dialect::default() })?;
        let mut number = 0.0;
        sheet.for_each_row(|row| row.number(0).map(|read| number = read)).map(|()| number)
    };
    assert_eq!(number(Some(Decimal::Point)), Ok(1.2));
    assert_eq!(number(Some(Decimal::Comma)), Ok(1200.0));
    assert!(number(None).unwrap_err().problem.contains("`--decimal comma`"));
}

#[test]
fn without_a_header_no_row_is_lost_as_a_title() {
    let dialect = Dialect { has_header: false, ..Dialect::default() };
    assert_eq!(cells("1,,\n2,3,x\n4,5,y", dialect).unwrap(), ["//", "1//", "2/3/x", "4/5/y"]);
}

#[test]
fn a_stated_encoding_is_decoded_and_a_refusal_names_the_flag() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, b"caf\xe9 \x80\r\n").unwrap();
    let read = |name: &str| read_text_as(file.path(), 1, name.parse().unwrap());
    assert_eq!(read("Windows-1252").unwrap(), "café €\n");
    assert!(read("utf-8").unwrap_err().to_string().contains("`--encoding windows-1252`"));
}

#[test]
fn a_header_may_skip_the_row_names_as_r_writes_it() {
    let read = |text| cells(text, Dialect::default());
    assert_eq!(read("\"a\",\"b\"\n\"p\",3,4\n\"q\",5,6").unwrap(), ["/a/b", "p/3/4", "q/5/6"]);
    assert_eq!(read("a\tb\n1\t3\t4\n2\t5\t6").unwrap(), ["/a/b", "1/3/4", "2/5/6"]);
    assert_eq!(read("Trees, by size\na,b,c\np,3,4\nq,5,6").unwrap()[0], "a/b/c");
    assert_eq!(read("a,b\n1,3,\n2,5,").unwrap()[0], "a/b");
    assert!(read("name,x,y\np,1,2,3\nq,4,5,6").is_err());
}

#[test]
fn a_copy_learns_of_blank_rows_and_of_the_marks_to_write() {
    let lines = cells("a,b\n,\n1,2\n\n \n3,4\n,\n\n", Dialect::default()).unwrap();
    assert_eq!(lines, ["a/b", "blank", "1/2", "empty", "empty", "3/4", "blank"]);
    for (text, separator, decimal) in [
        ("a;b\n1;2", Separator::SEMICOLON, Decimal::Comma),
        ("a;b\n1.5;2", Separator::SEMICOLON, Decimal::Point),
        ("a\tb\n1,5\t2", Separator::TAB, Decimal::Comma),
        ("a\n1.5", Separator::COMMA, Decimal::Point),
        ("a\n1,5", Separator::SEMICOLON, Decimal::Comma),
        ("a,b\n10.100.100.200,1\n10.0.0.1,2\n10.0.0.2,3", Separator::COMMA, Decimal::Point),
    ] {
        let sheet = Sheet::parse(text).unwrap();
        assert_eq!((sheet.separator(), sheet.decimal()), (separator, decimal), "{text}");
    }
}

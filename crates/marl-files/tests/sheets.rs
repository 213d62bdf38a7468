//! CSV as people save it.

use marl_files::{Sheet, TextError, as_text, read_text};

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

//! CSV as spreadsheets save it.

use std::collections::HashMap;

use csv::{Reader, ReaderBuilder, StringRecord};

use crate::number::Decimal;
use crate::{TextError, line_at, quoted};

/// Where several fit equally well, the last one wins: a comma may also be a decimal mark.
const SEPARATORS: [u8; 4] = *b"|,;\t";
/// The rows that decide the separator and the header.
const SAMPLE_ROWS: usize = 40;
/// The cells with a point or a comma that decide which of the two is the decimal mark.
const SAMPLE_NUMBERS: usize = 1000;

/// A table under a header.
///
/// It works out the separator (comma, semicolon, tab or bar) and the decimal mark. It skips titles
/// above the header, empty rows, empty columns on the right, and blanks around a cell.
///
/// ```
/// use marl_files::Sheet;
///
/// let sheet = Sheet::parse("Prices;\n\nfruit;price\npear;1,5\n")?;
/// assert_eq!(sheet.header(), ["fruit", "price"]);
///
/// let mut prices = Vec::new();
/// sheet.for_each_row(|row| row.number(1).map(|price| prices.push(price)))?;
/// assert_eq!(prices, [1.5]);
///
/// let error = sheet.for_each_row(|row| row.number(0).map(drop)).unwrap_err();
/// assert_eq!(error.to_string(), "line 4, column `fruit`: `pear` is not a number");
/// # Ok::<(), marl_files::TextError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sheet<'a> {
    text: &'a str,
    separator: u8,
    decimal: Decimal,
    header: Vec<String>,
    header_start: usize,
    body_start: usize,
}

/// One row of a [`Sheet`], with a cell for each column.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    sheet: &'a Sheet<'a>,
    record: &'a StringRecord,
    start: usize,
}

impl<'a> Sheet<'a> {
    /// Finds the header in `text`, whose lines end in `\n`; see [`read_text`](crate::read_text).
    pub fn parse(text: &'a str) -> Result<Self, TextError> {
        let samples = SEPARATORS.map(|separator| (separator, sample(text, separator)));
        let best = samples.into_iter().max_by_key(|(_, rows)| regularity(rows));
        let (mut separator, rows) = best.expect("there are separators");
        if regularity(&rows) == 0 {
            separator = b',';
        }
        let rows = sample(text, separator);
        let filled = |record: &StringRecord| record.iter().filter(|cell| !is_blank(cell)).count();
        let fullest = rows.iter().map(|(record, _)| filled(record)).max().unwrap_or_default();
        let typical = commonest_width(&rows).0.min(fullest);
        let header = rows.iter().position(|(record, _)| 2 * filled(record) > typical);
        let header = header.ok_or_else(|| TextError::new("this file is empty"))?;
        let (names, [header_start, body_start]) = &rows[header];
        let width = rows[header..].iter().map(|(record, _)| used_width(record)).max();
        let names = names.iter().take(width.unwrap_or_default());
        let mut sheet = Self {
            text,
            separator,
            decimal: Decimal::Point,
            header: names.map(|name| name.trim().to_owned()).collect(),
            header_start: *header_start,
            body_start: *body_start,
        };
        sheet.decimal = sheet.decimal_mark()?;
        Ok(sheet)
    }

    /// The columns' names. One may be empty.
    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// A fault in the header.
    pub fn header_error(&self, problem: impl ToString) -> TextError {
        TextError::at(line_at(self.text, self.header_start), problem)
    }

    /// The finite number that a cell spells, with this sheet's decimal mark.
    #[inline]
    pub fn number(&self, cell: &str) -> Option<f64> {
        self.decimal.parse(cell)
    }

    /// Visits the rows in order, up to the first error. A row with too few or too many cells is one.
    pub fn for_each_row<E: From<TextError>>(
        &self,
        mut visit: impl FnMut(Row) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut records = Records::new(self.text, self.body_start, self.separator);
        while let Some([start, end]) = records.advance() {
            let row = Row { sheet: self, record: &records.record, start };
            row.check_shape(&self.text[start..end])?;
            visit(row)?;
        }
        Ok(())
    }

    /// The mark that more cells need. `1,234` fits both, and so decides nothing.
    fn decimal_mark(&self) -> Result<Decimal, TextError> {
        if self.separator == b',' && !self.text[self.body_start..].contains('"') {
            return Ok(Decimal::Point);
        }
        let mut records = Records::new(self.text, self.body_start, self.separator);
        let (mut points, mut commas, mut unclear) = (0, 0, None);
        while let Some([start, _]) = records.advance()
            && points + commas < SAMPLE_NUMBERS
        {
            let cells = records.record.iter().map(str::trim).enumerate();
            for (column, cell) in cells.filter(|(_, cell)| cell.contains(['.', ','])) {
                match (Decimal::Point.parse(cell), Decimal::Comma.parse(cell)) {
                    (Some(_), None) => points += 1,
                    (None, Some(_)) => commas += 1,
                    (Some(_), Some(_)) if unclear.is_none() && cell.contains(',') => {
                        unclear = Some((start, column, cell.to_owned()));
                    }
                    _ => {}
                }
            }
        }
        match unclear {
            Some(_) if points + commas == 0 && self.separator == b';' => Ok(Decimal::Comma),
            Some((start, column, cell)) if points + commas == 0 => {
                let problem = format!(
                    "the comma in {} may mark decimals or thousands; save the numbers with a \
                     decimal point and no grouping",
                    quoted(&cell)
                );
                Err(self.error(start, column, problem))
            }
            _ => Ok(if commas > points { Decimal::Comma } else { Decimal::Point }),
        }
    }

    fn error(&self, start: usize, column: usize, problem: impl ToString) -> TextError {
        let name = self.header.get(column).filter(|name| !name.is_empty());
        let name = name.cloned().unwrap_or_else(|| (column + 1).to_string());
        TextError::at(line_at(self.text, start), problem).in_column(&name)
    }
}

impl<'a> Row<'a> {
    /// A cell, without blanks around it.
    ///
    /// # Panics
    /// If the sheet has no such column.
    #[inline]
    pub fn cell(&self, column: usize) -> &'a str {
        self.record[column].trim()
    }

    /// A cell that must hold a finite number.
    pub fn number(&self, column: usize) -> Result<f64, TextError> {
        let cell = self.cell(column);
        self.sheet.number(cell).ok_or_else(|| match cell {
            "" => self.error(column, "this cell is blank, and needs a number"),
            _ => self.error(column, format!("{} is not a number", quoted(cell))),
        })
    }

    /// Its line, counted from 1. This counts through the text, so it is for messages only.
    pub fn line(&self) -> usize {
        line_at(self.sheet.text, self.start)
    }

    /// A fault in one of its cells.
    pub fn error(&self, column: usize, problem: impl ToString) -> TextError {
        self.sheet.error(self.start, column, problem)
    }

    fn check_shape(&self, source: &str) -> Result<(), TextError> {
        let (width, cells) = (self.sheet.header.len(), self.record.len());
        if source.trim_end().contains('\n') {
            // An address may run over two lines. A cell that holds whole rows has lost a quote.
            let separator = char::from(self.sheet.separator);
            let is_row = |line: &str| line.split(separator).count() >= width;
            let swallows = |cell: &str| cell.lines().skip(1).any(is_row);
            if let Some(column) = self.record.iter().position(swallows) {
                return Err(self.error(column, "a quote opens here, and runs over the next rows"));
            }
        }
        if cells == width || (cells > width && used_width(self.record) <= width) {
            return Ok(());
        }
        let problem = format!("this row has {cells} cells, but the header has {width}");
        Err(self.error(cells.min(width), problem))
    }
}

/// The records of a text that are not blank.
struct Records<'a> {
    text: &'a str,
    offset: usize,
    reader: Reader<&'a [u8]>,
    record: StringRecord,
}

impl<'a> Records<'a> {
    fn new(text: &'a str, offset: usize, separator: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(separator);
        let reader = builder.from_reader(&text.as_bytes()[offset..]);
        Self { text, offset, reader, record: StringRecord::new() }
    }

    /// Reads the next record, and returns where it starts and ends.
    fn advance(&mut self) -> Option<[usize; 2]> {
        loop {
            let start = self.offset + self.reader.position().byte() as usize;
            // Flexible reading of text in memory cannot fail.
            self.reader.read_record(&mut self.record).ok().filter(|&is_read| is_read)?;
            if !self.record.iter().all(is_blank) {
                let end = self.offset + self.reader.position().byte() as usize;
                return Some([end - self.text[start..end].trim_start_matches('\n').len(), end]);
            }
        }
    }
}

type Sample = Vec<(StringRecord, [usize; 2])>;

fn sample(text: &str, separator: u8) -> Sample {
    let mut records = Records::new(text, 0, separator);
    let rows = std::iter::from_fn(|| records.advance().map(|span| (records.record.clone(), span)));
    rows.take(SAMPLE_ROWS).collect()
}

/// The commonest number of cells, and how many rows have it. One cell counts only if it is all
/// that any row has.
fn commonest_width(rows: &Sample) -> (usize, usize) {
    let mut counts = HashMap::new();
    for (record, _) in rows.iter().filter(|(record, _)| record.len() > 1) {
        *counts.entry(record.len()).or_default() += 1;
    }
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).unwrap_or((1, 0))
}

/// How many rows a separator cuts alike.
fn regularity(rows: &Sample) -> usize {
    commonest_width(rows).1
}

fn used_width(record: &StringRecord) -> usize {
    (0..record.len()).rfind(|&column| !is_blank(&record[column])).map_or(0, |last| last + 1)
}

fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

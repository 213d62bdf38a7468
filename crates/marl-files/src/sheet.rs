//! CSV as spreadsheets save it.

use std::borrow::Cow;
use std::collections::HashMap;

use csv::{Reader, ReaderBuilder, StringRecord};
use memchr::memchr;

use crate::number::{Decimal, Votes};
use crate::text::looks_like_formula;
use crate::{TextError, line_at, quoted};

/// Where several fit equally well, the last one wins: a comma may also be a decimal mark.
const SEPARATORS: [u8; 4] = *b"|,;\t";
const MOST_COLUMNS: usize = 100_000;
/// The rows that decide the separator and the header.
const SAMPLE_ROWS: usize = 40;
/// The rows that decide the decimal marks.
const VOTING_ROWS: usize = 2000;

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
    /// The mark that each column's own cells need, and the one that the whole sheet's do.
    marks: Vec<Option<Decimal>>,
    usual_mark: Option<Decimal>,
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
        let separator = separator(text);
        let rows = sample(text, separator);
        let header = header(&rows).ok_or_else(|| TextError::new("this file is empty"))?;
        let (names, [header_start, body_start]) = &rows[header];
        let width = rows[header..].iter().map(|(record, _)| used_width(record)).max();
        if width > Some(MOST_COLUMNS) {
            return Err(TextError::new(format!("there are over {MOST_COLUMNS} columns")));
        }
        let names = names.iter().take(width.unwrap_or_default());
        let mut sheet = Self {
            text,
            separator,
            marks: Vec::new(),
            usual_mark: None,
            header: names.map(|name| bare(name).to_owned()).collect(),
            header_start: *header_start,
            body_start: *body_start,
        };
        let votes = sheet.votes();
        sheet.marks = votes.iter().map(|votes| votes.winner()).collect();
        sheet.usual_mark = Votes::sum(&votes).winner();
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

    /// Its rows as sheets of about `bytes` each, for threads to share. A sheet with quotes stays
    /// whole, since its line ends may lie within cells.
    pub fn pieces(&self, bytes: usize) -> Vec<Self> {
        let has_quotes = memchr(b'"', &self.text.as_bytes()[self.body_start..]).is_some();
        let bytes = if has_quotes { self.text.len() } else { bytes };
        let (mut pieces, mut body_start) = (Vec::new(), self.body_start);
        while pieces.is_empty() || body_start < self.text.len() {
            let least = self.text.ceil_char_boundary(body_start.saturating_add(bytes));
            let end = self.text[least..].find('\n').map_or(self.text.len(), |at| least + at + 1);
            pieces.push(Self { text: &self.text[..end], body_start, ..self.clone() });
            body_start = end;
        }
        pieces
    }

    fn votes(&self) -> Vec<Votes> {
        let (mut votes, mut records) = (
            vec![Votes::default(); self.header.len()],
            Records::new(self.text, self.body_start, self.separator),
        );
        for _ in 0..VOTING_ROWS {
            let Some(_) = records.advance() else { break };
            votes.iter_mut().zip(&records.record).for_each(|(votes, cell)| votes.count(bare(cell)));
        }
        votes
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
        bare(&self.record[column])
    }

    /// A cell's finite number, if it is one. It fails if nothing tells whether a mark is the decimal one.
    #[inline]
    pub fn try_number(&self, column: usize) -> Result<Option<f64>, TextError> {
        let cell = self.cell(column);
        if let Some(mark) = self.sheet.marks[column] {
            return Ok(mark.parse(cell));
        }
        let point = Decimal::Point.parse(cell);
        let comma = cell.contains(['.', ',']).then(|| Decimal::Comma.parse(cell)).flatten();
        let (Some(_), Some(_)) = (point, comma) else { return Ok(point.or(comma)) };
        // Spreadsheets use semicolons where the comma marks decimals, and commas where it does not.
        match (self.sheet.separator, cell.contains(','), self.sheet.usual_mark) {
            (b',', false, _) | (_, _, Some(Decimal::Point)) => Ok(point),
            (b';', true, _) | (_, _, Some(Decimal::Comma)) => Ok(comma),
            (_, true, None) if cell.contains(['$', '£']) => Ok(point),
            (b'\t' | b'|', false, None) => Ok(point),
            _ => Err(self.error(column, format!(
                "the mark in {} may be for decimals or for thousands; save the numbers without grouping, or with another \
                 number of decimals than three", quoted(cell)))),
        }
    }

    /// A cell, respelled with a decimal point if it is a number that is read with a decimal comma.
    pub fn with_point(&self, column: usize) -> Cow<'a, str> {
        let cell = self.cell(column);
        if self.sheet.marks[column] == Some(Decimal::Point) || !cell.contains(['.', ',']) {
            return cell.into();
        }
        match self.try_number(column) {
            Ok(Some(number)) if Decimal::Point.parse(cell) != Some(number) => {
                cell.replace('.', "").replace(',', ".").into()
            }
            _ => cell.into(),
        }
    }

    /// A cell that must hold a finite number.
    pub fn number(&self, column: usize) -> Result<f64, TextError> {
        self.try_number(column)?.ok_or_else(|| match self.cell(column) {
            "" => self.error(column, "this cell is blank, and needs a number"),
            cell => self.error(column, format!("{} is not a number", quoted(cell))),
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
            // An address may run over lines. A quote that is never closed, or holds rows, is astray.
            let separator = char::from(self.sheet.separator);
            let is_row = |line: &str| line.split(separator).count() >= width;
            let least = if source.matches('"').count() % 2 == 1 { 1 } else { 2 };
            let swallows =
                |cell: &str| cell.lines().skip(1).filter(|line| is_row(line)).count() >= least;
            if let Some(column) = self.record.iter().position(swallows) {
                return Err(self.error(column, "a quote opens here, and runs over the next rows"));
            }
        }
        if cells == width || (cells > width && used_width(self.record) <= width) {
            return Ok(());
        }
        let problem = format!("the header has {width} cells, but this row has {cells}");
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

/// The one that cuts the most rows alike.
fn separator(text: &str) -> u8 {
    let regularity = |separator: u8| {
        commonest(sample(text, separator).iter().map(|row| row.0.len()).filter(|&width| width > 1))
            .1
    };
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty()).take(SAMPLE_ROWS);
    let is_one_column = lines.next().is_some_and(|first| !first.contains(','))
        && lines.all(|line| Decimal::Comma.parse(line).is_some());
    let best = SEPARATORS
        .into_iter()
        .max_by_key(|&separator| regularity(separator))
        .filter(|&best| regularity(best) > 0);
    best.filter(|&best| best != b',' || !is_one_column).unwrap_or(b';')
}

/// The first row that is no title: one that stops short of the table's last column, or is mostly blank.
fn header(rows: &Sample) -> Option<usize> {
    let usual = commonest(rows.iter().map(|row| used_width(&row.0))).0;
    let is_title = |record: &StringRecord| {
        let filled = record.iter().filter(|cell| !is_blank(cell)).count();
        let stops_short = used_width(record) < usual && filled < (usual - 1).max(3);
        stops_short || (2 * filled <= usual && !is_blank(&record[0]))
    };
    rows.iter().position(|row| !is_title(&row.0)).or((!rows.is_empty()).then_some(0))
}

/// The commonest of some widths, the largest if several are; and how often it comes.
fn commonest(widths: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = HashMap::new();
    widths.for_each(|width| *counts.entry(width).or_default() += 1);
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).unwrap_or_default()
}

/// Without blanks, quotes that follow a blank, or the mark that [`as_text`](crate::as_text) adds.
#[inline]
fn bare(cell: &str) -> &str {
    if let [b'('..=b'~', .., b'!'..=b'~'] | [b'('..=b'~'] = cell.as_bytes() {
        return cell;
    }
    let trimmed = cell.trim();
    match trimmed.as_bytes().first() {
        Some(b'"') if cell.starts_with(' ') => trimmed[1..].strip_suffix('"').unwrap_or(trimmed),
        Some(b'\'') if looks_like_formula(&trimmed[1..]) => &trimmed[1..],
        _ => trimmed,
    }
}

fn used_width(record: &StringRecord) -> usize {
    (0..record.len()).rfind(|&column| !is_blank(&record[column])).map_or(0, |last| last + 1)
}

fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

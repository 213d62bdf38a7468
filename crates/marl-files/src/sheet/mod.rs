//! CSV as spreadsheets save it.

mod layout;
mod records;

use csv::StringRecord;
use memchr::memchr;

use crate::number::Votes;
use crate::{Decimal, Dialect, Separator, TextError, line_at, quoted};
use layout::Header;
use records::{Records, bare, used_width};

/// The rows that decide the decimal marks.
const VOTING_ROWS: usize = 2000;
/// A single column is read with this separator, which leaves decimal commas whole.
const LONE_COLUMN: Separator = Separator::SEMICOLON;

/// A table under a header.
///
/// It works out the separator (comma, semicolon, tab or bar) and the decimal mark. It skips titles
/// above the header, empty rows, empty columns on the right, and blanks around a cell. A
/// [`Dialect`] states what it should not work out.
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
    /// None was found or stated if there is a single column.
    separator: Option<Separator>,
    /// The mark that each column's own cells need, and the one that the whole sheet's do.
    marks: Vec<Option<Decimal>>,
    usual_mark: Option<Decimal>,
    header: Vec<String>,
    header_start: usize,
    body_start: usize,
    has_header: bool,
}

/// One row of a [`Sheet`], with a cell for each column.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    sheet: &'a Sheet<'a>,
    record: &'a StringRecord,
    start: usize,
}

/// What stands below a [`Sheet`]'s header, for a copy that keeps each row in its place.
#[derive(Clone, Copy, Debug)]
pub enum Entry<'a> {
    /// A row with something in it.
    Row(Row<'a>),
    /// A row whose cells are all blank, such as `,,`.
    BlankRow,
    /// A line without any cells.
    EmptyLine,
}

impl<'a> Sheet<'a> {
    /// Finds the header in `text`, whose lines end in `\n`; see [`read_text`](crate::read_text).
    pub fn parse(text: &'a str) -> Result<Self, TextError> {
        Self::parse_as(text, Dialect::default())
    }

    /// Like [`parse`](Self::parse), with what `dialect` states. Its encoding is for
    /// [`read_text_as`](crate::read_text_as).
    pub fn parse_as(text: &'a str, dialect: Dialect) -> Result<Self, TextError> {
        let separator = dialect.separator.or_else(|| layout::separator(text));
        let header = Header::find(text, separator.unwrap_or(LONE_COLUMN), dialect.has_header)?;
        let mut sheet = Self {
            text,
            separator,
            marks: vec![dialect.decimal; header.names.len()],
            usual_mark: dialect.decimal,
            header: header.names,
            header_start: header.start,
            body_start: header.body_start,
            has_header: dialect.has_header,
        };
        if dialect.decimal.is_none() {
            let votes = sheet.votes();
            sheet.marks = votes.iter().map(|votes| votes.winner()).collect();
            sheet.usual_mark = Votes::sum(&votes).winner();
        }
        Ok(sheet)
    }

    /// Its separator. For a single column, one that suits its decimal mark.
    pub fn separator(&self) -> Separator {
        self.separator.unwrap_or(match self.decimal() {
            Decimal::Point => Separator::COMMA,
            Decimal::Comma => Separator::SEMICOLON,
        })
    }

    /// The decimal mark of most of its numbers. If none shows one, that which suits its separator.
    pub fn decimal(&self) -> Decimal {
        self.usual_mark.unwrap_or(match self.separator {
            Some(Separator::SEMICOLON) => Decimal::Comma,
            _ => Decimal::Point,
        })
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
        let mut records = self.records();
        while records.advance_to_filled() {
            visit(self.row(&records)?)?;
        }
        Ok(())
    }

    /// Like [`for_each_row`](Self::for_each_row), and also visits the blank rows, and the empty
    /// lines that come before any row.
    pub fn for_each_entry<E: From<TextError>>(
        &self,
        mut visit: impl FnMut(Entry) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut records = self.records();
        while let Some(empty_lines) = records.advance() {
            (0..empty_lines).try_for_each(|_| visit(Entry::EmptyLine))?;
            visit(if !records.is_blank() {
                Entry::Row(self.row(&records)?)
            } else if records.record.len() > 1 || records.source().contains('"') {
                Entry::BlankRow
            } else {
                Entry::EmptyLine
            })?;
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

    fn records(&self) -> Records<'a> {
        Records::new(self.text, self.body_start, self.separator.unwrap_or(LONE_COLUMN))
    }

    fn row<'r>(&'r self, records: &'r Records) -> Result<Row<'r>, TextError> {
        let row = Row { sheet: self, record: &records.record, start: records.start };
        row.check_shape(records.source()).map(|()| row)
    }

    fn votes(&self) -> Vec<Votes> {
        let mut votes = vec![Votes::default(); self.header.len()];
        let mut records = self.records();
        for _ in 0..VOTING_ROWS {
            if !records.advance_to_filled() {
                break;
            }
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
        let separator = self.sheet.separator.unwrap_or(LONE_COLUMN);
        match (separator, cell.contains(','), self.sheet.usual_mark) {
            (Separator::COMMA, false, _) | (_, _, Some(Decimal::Point)) => Ok(point),
            (Separator::SEMICOLON, true, _) | (_, _, Some(Decimal::Comma)) => Ok(comma),
            (_, true, None) if cell.contains(['$', '£']) => Ok(point),
            (_, false, None) if self.sheet.separator != Some(Separator::SEMICOLON) => Ok(point),
            _ => {
                let problem = format!(
                    "the mark in {} may be for decimals or for thousands; state the decimal mark \
                     with `--decimal point` or `--decimal comma`",
                    quoted(cell)
                );
                Err(self.error(column, problem))
            }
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
            let separator = char::from(self.sheet.separator().byte());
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
        let first = if self.sheet.has_header { "the header" } else { "the first row" };
        let mut problem = format!("{first} has {width} cells, but this row has {cells}");
        // If not even the first rows fit, the table as a whole may have been cut wrongly.
        let above = &self.sheet.text[self.sheet.header_start..self.start];
        if crate::lines(above).nth(1).is_none() {
            let separator = quoted(&self.sheet.separator().to_string());
            problem +=
                &format!("; if the separator is not {separator}, state it with `--separator`");
        }
        Err(self.error(cells.min(width), problem))
    }
}

//! The rows of a CSV or an ARFF file, behind one face.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use marl_files::{Decimal, Row, Separator, Sheet, TextError, any_number};
use rayon::prelude::*;

use super::arff::Arff;
use super::dates::JavaPattern;
use super::finder::Finder;
use super::notation::{Missing, Spelling, is_missing_word};
use super::precedent::Precedent;
use super::{DateFormat, Notation};
use crate::{MOST_COLUMNS, Table};

const PIECE_BYTES: usize = 1 << 19;

/// The end of a message on a header that may be none.
pub(super) const NO_HEADER: &str = "; if this row is data, say `--no-header`";

pub(super) type Result<T> = std::result::Result<T, TextError>;

/// What a file says about a column.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Declared {
    /// Nothing, as in any CSV.
    Unknown,
    Numeric,
    Nominal(Vec<String>),
    Text,
    Date(JavaPattern),
    Relational,
}

/// One row.
pub(super) trait Record {
    /// The cell as the file has it, without quotes.
    fn text(&self, column: usize) -> &str;

    fn is_missing(&self, column: usize) -> bool;

    /// The cell's finite number, if it is one.
    fn number(&self, column: usize) -> Result<Option<f64>>;

    fn weight(&self) -> f64 {
        1.0
    }

    fn error(&self, column: usize, problem: String) -> TextError;
}

impl Record for Row<'_> {
    fn text(&self, column: usize) -> &str {
        self.cell(column)
    }

    fn is_missing(&self, column: usize) -> bool {
        matches!(self.cell(column), "" | "?")
    }

    fn number(&self, column: usize) -> Result<Option<f64>> {
        self.try_number(column)
    }

    fn error(&self, column: usize, problem: String) -> TextError {
        Row::error(self, column, problem)
    }
}

/// What stands below the header.
pub(super) enum Entry<'a> {
    Row(&'a dyn Record),
    BlankRow,
    EmptyLine,
}

pub(super) struct Source<'a> {
    /// Distinct, and not empty.
    pub names: Vec<String>,
    pub declared: Vec<Declared>,
    pub missing: Missing<'a>,
    /// The columns that held dates in a forest's training file, with their formats there.
    pub earlier_date_formats: BTreeMap<usize, &'a [String]>,
    /// Each stated format, with its column unless it is for all.
    date_formats: Vec<(Option<usize>, &'a str)>,
    has_csv_header: bool,
    format: Format<'a>,
}

enum Format<'a> {
    Csv(Sheet<'a>),
    Arff(Arff<'a>),
}

/// The name of a column without a heading, by its number counted from 1.
pub(super) fn unnamed(number: usize) -> String {
    format!("column {number}")
}

impl<'a> Source<'a> {
    pub fn parse(text: &'a str, notation: &'a Notation) -> Result<Self> {
        let (names, declared, format) = if Arff::is_arff(text) {
            let arff = Arff::parse(text)?;
            (arff.names.clone(), arff.declared.clone(), Format::Arff(arff))
        } else {
            let sheet = Sheet::parse_as(text, notation.dialect)?;
            let name = |(index, name): (usize, &String)| {
                if name.is_empty() { unnamed(index + 1) } else { name.clone() }
            };
            let names: Vec<_> = sheet.header().iter().enumerate().map(name).collect();
            (names, vec![Declared::Unknown; sheet.header().len()], Format::Csv(sheet))
        };
        let mut source = Self {
            names,
            declared,
            missing: Missing::new(&notation.missing),
            earlier_date_formats: BTreeMap::new(),
            date_formats: Vec::new(),
            has_csv_header: notation.dialect.has_header && matches!(format, Format::Csv(_)),
            format,
        };
        source.check_names()?;
        for stated in &notation.date_formats {
            let column =
                stated.column.as_ref().map(|name| source.finder().find(name)).transpose()?;
            source.date_formats.push((column, &stated.format));
        }
        Ok(source)
    }

    /// What a forest must remember of `notation`, which this file was parsed by, to read `attributes`.
    pub fn spelling(
        &self,
        notation: &Notation,
        attributes: &Table,
        precedent: Precedent,
    ) -> Spelling {
        let is_attribute =
            |name: &String| attributes.columns.iter().any(|known| known.name == *name);
        let date_formats = self.date_formats.iter().map(|&(column, format)| DateFormat {
            column: column.map(|column| self.names[column].clone()),
            format: format.to_string(),
        });
        Spelling {
            missing: notation.missing.clone(),
            date_formats: date_formats
                .filter(|stated| stated.column.iter().all(is_attribute))
                .collect(),
            decimal: notation.dialect.decimal,
            precedent,
        }
    }

    fn check_names(&self) -> Result<()> {
        if self.names.len() > MOST_COLUMNS {
            return Err(self.header_error(format!("there are over {MOST_COLUMNS} columns")));
        }
        let mut seen = HashSet::new();
        let Some(name) = self.names.iter().find(|&name| !seen.insert(name)) else { return Ok(()) };
        let advice = if self.has_csv_header { NO_HEADER } else { "" };
        Err(self.header_error(format!("two columns have this name{advice}")).in_column(name))
    }

    pub fn finder(&self) -> Finder<'_> {
        Finder::new(self)
    }

    /// Whether its names come from a first row, which might be data instead.
    pub fn has_csv_header(&self) -> bool {
        self.has_csv_header
    }

    /// Columns that are merely numbered do not count.
    pub fn header_is_mostly_numbers(&self) -> bool {
        let numbers = Vec::from_iter(self.names.iter().filter_map(|name| any_number(name)));
        let counts_up =
            numbers.len() > 2 && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
        self.has_csv_header && 2 * numbers.len() >= self.names.len() && !counts_up
    }

    /// Whether a heading could be no cell of a column of numbers or dates.
    pub fn heading_is_word(&self, column: usize) -> bool {
        let heading = self.heading(column);
        heading.starts_with(char::is_alphabetic)
            && !is_missing_word(heading)
            && !self.missing.has(heading)
    }

    /// The end of a message on columns that are not there, if the header shows a likely reason.
    pub fn advice(&self) -> &'static str {
        if self.names.len() == 1 && self.declared[0] == Declared::Unknown {
            "; if each line holds several cells, state their separator, such as `--separator blanks`"
        } else if self.header_is_mostly_numbers() {
            NO_HEADER
        } else {
            ""
        }
    }

    /// The separator and the decimal mark for a copy of it.
    pub fn marks(&self) -> (Separator, Decimal) {
        match &self.format {
            Format::Csv(sheet) => (sheet.separator(), sheet.decimal()),
            Format::Arff(_) => (Separator::COMMA, Decimal::Point),
        }
    }

    #[inline]
    pub fn has_date_formats(&self) -> bool {
        !self.date_formats.is_empty()
    }

    pub fn has_own_date_format(&self, column: usize) -> bool {
        self.date_formats.iter().any(|stated| stated.0 == Some(column))
    }

    /// The date formats that are stated for one column, or with `None` those for all.
    pub fn date_formats(&self, column: Option<usize>) -> Vec<&'a str> {
        let column = column.filter(|&column| self.has_own_date_format(column));
        self.date_formats
            .iter()
            .filter(|stated| stated.0 == column)
            .map(|stated| stated.1)
            .collect()
    }

    /// The name as the file has it, which may be empty.
    pub fn heading(&self, column: usize) -> &str {
        match &self.format {
            Format::Csv(sheet) => &sheet.header()[column],
            Format::Arff(_) => &self.names[column],
        }
    }

    pub fn header_error(&self, problem: String) -> TextError {
        match &self.format {
            Format::Csv(sheet) => sheet.header_error(problem),
            Format::Arff(arff) => TextError::at(arff.data_line, problem),
        }
    }

    /// A fault in the first cell of a column that has this text.
    pub fn cell_error(&self, column: usize, text: &str, problem: String) -> TextError {
        let error = |row: &dyn Record| row.error(column, problem.clone());
        self.find_row(|row| (row.text(column) == text).then(|| error(row)))
            .unwrap_or_else(|| TextError::new(&problem).in_column(&self.names[column]))
    }

    /// The first answer that `ask` gives for a row, unless a malformed row comes first.
    pub fn find_row<T>(&self, mut ask: impl FnMut(&dyn Record) -> Option<T>) -> Option<T> {
        let mut answer = None;
        let visit = |entry: Entry| {
            if let Entry::Row(row) = entry {
                answer = ask(row);
            }
            // Only an error ends the loop early.
            if answer.is_some() { Err(TextError::new("")) } else { Ok(()) }
        };
        self.for_each_entry(visit).ok();
        answer
    }

    /// `start`'s result for each piece of the file, after `visit` has seen its rows. The pieces are read
    /// in parallel, but an error is the first in the file.
    pub fn fold_pieces<T: Send>(
        &self,
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, &dyn Record) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        let sheet = match &self.format {
            Format::Csv(sheet) => sheet,
            Format::Arff(arff) => {
                let mut state = start();
                return arff.for_each_row(|row| visit(&mut state, row)).map(|()| vec![state]);
            }
        };
        // An error counts the lines up to it, so the pieces after one are skipped.
        let first_failed = AtomicUsize::new(usize::MAX);
        let fold = |(index, piece): (usize, Sheet)| {
            let mut state = (index < first_failed.load(Relaxed)).then(&start)?;
            let read = piece.for_each_row(|row| visit(&mut state, &row));
            Some(read.map(|()| state).inspect_err(|_| _ = first_failed.fetch_min(index, Relaxed)))
        };
        let pieces = sheet.pieces(PIECE_BYTES.max(1000 * self.names.len()));
        pieces
            .into_par_iter()
            .enumerate()
            .filter_map(fold)
            .collect::<Vec<_>>()
            .into_iter()
            .collect()
    }

    /// Its rows, where they can be counted without being read.
    pub fn known_rows(&self) -> Option<usize> {
        if let Format::Arff(arff) = &self.format { Some(arff.rows()) } else { None }
    }

    pub fn for_each_entry<E: From<TextError>>(
        &self,
        mut visit: impl FnMut(Entry) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        match &self.format {
            Format::Csv(sheet) => sheet.for_each_entry(|entry| match entry {
                marl_files::Entry::Row(row) => visit(Entry::Row(&row)),
                marl_files::Entry::BlankRow => visit(Entry::BlankRow),
                marl_files::Entry::EmptyLine => visit(Entry::EmptyLine),
            }),
            Format::Arff(arff) => arff.for_each_row(|row| visit(Entry::Row(row))),
        }
    }
}

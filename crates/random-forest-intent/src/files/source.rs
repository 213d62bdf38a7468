//! The rows of a CSV or an ARFF file, behind one face.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use marl_files::{Row, Sheet, TextError};
use rayon::prelude::*;

use super::arff::Arff;
use super::dates::iso_date;

const PIECE_BYTES: usize = 1 << 19;

pub(super) type Result<T> = std::result::Result<T, TextError>;

/// What a file says about a column.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Declared {
    /// Nothing, as in any CSV.
    Unknown,
    Numeric,
    Nominal(Vec<String>),
    Text,
    /// With its pattern, such as `yyyy-MM-dd`.
    Date(String),
    Relational,
}

/// One row.
pub(super) trait Record {
    /// The cell as the file has it, without quotes.
    fn text(&self, column: usize) -> &str;

    fn is_missing(&self, column: usize) -> bool;

    /// The cell's finite number, if it is one.
    fn number(&self, column: usize) -> Result<Option<f64>>;

    /// The text of a number, with a point as its decimal mark.
    fn with_point(&self, column: usize) -> Cow<'_, str> {
        self.text(column).into()
    }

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
        Ok(self.try_number(column)?.or_else(|| iso_date(self.cell(column))))
    }

    fn with_point(&self, column: usize) -> Cow<'_, str> {
        Row::with_point(self, column)
    }

    fn error(&self, column: usize, problem: String) -> TextError {
        Row::error(self, column, problem)
    }
}

pub(super) struct Source<'a> {
    /// Distinct, and not empty.
    pub names: Vec<String>,
    pub declared: Vec<Declared>,
    format: Format<'a>,
}

enum Format<'a> {
    Csv(Sheet<'a>),
    Arff(Arff<'a>),
}

impl<'a> Source<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let (names, declared, format) = if Arff::is_arff(text) {
            let arff = Arff::parse(text)?;
            (arff.names.clone(), arff.declared.clone(), Format::Arff(arff))
        } else {
            let sheet = Sheet::parse(text)?;
            let name = |(index, name): (usize, &String)| {
                if name.is_empty() { format!("column {}", index + 1) } else { name.clone() }
            };
            let names: Vec<_> = sheet.header().iter().enumerate().map(name).collect();
            (names, vec![Declared::Unknown; sheet.header().len()], Format::Csv(sheet))
        };
        let (source, mut seen) =
            (Self { names, declared, format }, std::collections::HashSet::new());
        if source.names.len() > crate::MOST_COLUMNS {
            return Err(
                source.header_error(format!("there are over {} columns", crate::MOST_COLUMNS))
            );
        }
        if let Some(name) = source.names.iter().find(|&name| !seen.insert(name)) {
            return Err(source
                .header_error(
                    "two columns have this name; if this row is data, add a header".into(),
                )
                .in_column(name));
        }
        Ok(source)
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

    /// `start`'s result for each piece of the file, after `visit` has seen its rows. The pieces are read
    /// in parallel, but an error is the first in the file.
    pub fn fold_pieces<T: Send>(
        &self,
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, &dyn Record) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        let Format::Csv(sheet) = &self.format else {
            let mut state = start();
            return self.for_each_row(|row| visit(&mut state, row)).map(|()| vec![state]);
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

    pub fn for_each_row<E: From<TextError>>(
        &self,
        mut visit: impl FnMut(&dyn Record) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        match &self.format {
            Format::Csv(sheet) => sheet.for_each_row(|row| visit(&row)),
            Format::Arff(arff) => arff.for_each_row(visit),
        }
    }
}

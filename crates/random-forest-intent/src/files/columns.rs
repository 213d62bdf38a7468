//! A file's cells as typed columns.
//!
//! A column is read as numbers until a word turns up in it. It is then read as labels, and
//! [`words`](super::words) decides from those what it holds.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use marl_files::{TextError, quoted};
use rayon::prelude::*;

use super::notation::{infinity, is_missing_word};
use super::precedent::DateColumns;
use super::source::{Declared, Record, Result, Source};
use super::words::Worded;
use super::{Notes, dates};
use crate::dataset::checked_weight;
use crate::table::{Labeller, NO_LABEL, Values, recoded};
use crate::{Column, Dataset, MOST_ROWS, Table};

/// 16 GB of numbers. A sparse file can claim them in far fewer bytes.
const MOST_CELLS: usize = 2_000_000_000;
/// Threads add their rows to one count, but only now and then.
const ROWS_PER_COUNT: usize = 64;

/// What a column is wanted as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    /// Dates and times are numbers too.
    Numbers,
    Labels,
    /// Whichever its cells show.
    Either,
}

pub(super) struct Columns {
    pub columns: Vec<Column>,
    /// Unless all are 1.
    pub weights: Option<Vec<f64>>,
    pub dates: DateColumns,
}

pub(super) fn dataset(
    attributes: Vec<Column>,
    class: Column,
    weights: Option<Vec<f64>>,
) -> Result<Dataset> {
    let data = Table::new(attributes).and_then(|table| Dataset::from_parts(table, class));
    let weighted = |data: Dataset| {
        if let Some(weights) = &weights { data.with_weights(weights) } else { Ok(data) }
    };
    data.and_then(weighted).map_err(TextError::new)
}

/// The cells of one column, or of one piece of it.
enum Cells {
    Numbers(Vec<f64>),
    Labels(Labeller, Vec<u32>),
    /// A word turned up, so the column must be read again.
    Abandoned {
        has_number: bool,
    },
}

/// One column on its way out of the file.
struct Reader<'a> {
    source: &'a Source<'a>,
    column: usize,
    cells: Cells,
}

impl<'a> Reader<'a> {
    fn new(source: &'a Source, column: usize, as_labels: bool) -> Self {
        if !as_labels {
            return Self { source, column, cells: Cells::Numbers(Vec::new()) };
        }
        let mut labeller = Labeller::default();
        if let Declared::Nominal(labels) = &source.declared[column] {
            labels.iter().for_each(|label| _ = labeller.code(label));
        }
        Self { source, column, cells: Cells::Labels(labeller, Vec::new()) }
    }

    #[inline]
    fn read(&mut self, row: &dyn Record) -> Result<()> {
        match &mut self.cells {
            Cells::Numbers(numbers) => match number(self.source, row, self.column)? {
                Some(number) => numbers.push(number),
                None => self.cells = Cells::Abandoned { has_number: self.cells.has_number() },
            },
            Cells::Labels(labeller, codes) => {
                codes.push(code(self.source, row, self.column, labeller)?)
            }
            Cells::Abandoned { .. } => {}
        }
        Ok(())
    }
}

/// A cell's number, which is NaN if it is missing. A word has none.
#[inline]
fn number(source: &Source, row: &dyn Record, column: usize) -> Result<Option<f64>> {
    if !source.missing.is_empty() && source.missing.has(row.text(column)) {
        return Ok(Some(f64::NAN));
    }
    if let Some(number) = row.number(column)? {
        return Ok(Some(number));
    }
    let cell = row.text(column);
    if row.is_missing(column) || is_missing_word(cell) {
        return Ok(Some(f64::NAN));
    }
    let refusal = |kind: &str| {
        let advice = "correct it, or state that it is missing with `--missing`";
        row.error(column, format!("{} is not {kind}; {advice}", quoted(cell)))
    };
    match &source.declared[column] {
        Declared::Numeric => infinity(cell).map(Some).ok_or_else(|| refusal("a number")),
        Declared::Date(pattern) => Err(refusal(&format!("a date like {}", quoted(&pattern.text)))),
        // A stated format may put the day where ISO has the month.
        _ if source.has_date_formats() => Ok(infinity(cell)),
        _ => Ok(dates::iso(cell).or_else(|| infinity(cell))),
    }
}

#[inline]
fn code(source: &Source, row: &dyn Record, column: usize, labeller: &mut Labeller) -> Result<u32> {
    let cell = row.text(column);
    match source.declared[column] {
        _ if row.is_missing(column) || source.missing.has(cell) => Ok(NO_LABEL),
        Declared::Nominal(_) => labeller.find(cell).ok_or_else(|| {
            row.error(column, format!("{} is not among the attribute's labels", quoted(cell)))
        }),
        _ => Ok(labeller.code(cell)),
    }
}

impl Cells {
    fn has_number(&self) -> bool {
        match self {
            Self::Numbers(numbers) => numbers.iter().any(|number| !number.is_nan()),
            Self::Labels(..) => false,
            Self::Abandoned { has_number } => *has_number,
        }
    }

    fn is_abandoned(&self) -> bool {
        matches!(self, Self::Abandoned { .. })
    }

    /// A column from its pieces, in order.
    fn join(pieces: Vec<Self>) -> Self {
        if pieces.iter().any(Self::is_abandoned) {
            return Self::Abandoned { has_number: pieces.iter().any(Self::has_number) };
        }
        let count =
            |piece: &Self| if let Self::Numbers(numbers) = piece { numbers.len() } else { 0 };
        let later: usize = pieces.iter().skip(1).map(count).sum();
        let mut pieces = pieces.into_iter();
        let mut whole = pieces.next().expect("a file has a piece");
        if let Self::Numbers(numbers) = &mut whole {
            numbers.reserve_exact(later);
        }
        for piece in pieces {
            match (&mut whole, piece) {
                (Self::Numbers(numbers), Self::Numbers(more)) => numbers.extend(more),
                (Self::Labels(labeller, codes), Self::Labels(own, more)) => {
                    let new: Vec<_> = own.labels.iter().map(|label| labeller.code(label)).collect();
                    codes.extend(more.iter().map(|&code| recoded(code, &new)));
                }
                _ => unreachable!("a column's pieces are read alike"),
            }
        }
        whole
    }
}

/// Reads the `wanted` columns, in that order, and any column of weights.
pub(super) fn read(
    source: &Source,
    wanted: &[(usize, Reading)],
    weight: Option<usize>,
    notes: &mut Notes,
) -> Result<Columns> {
    let (mut cells, weights) = pass(source, &first_attempts(source, wanted), weight)?;
    read_abandoned(source, wanted, &mut cells)?;
    let mut columns = Vec::new();
    let mut dates = DateColumns::new();
    let mut unused = source.date_formats(None);
    for (cells, &(column, reading)) in cells.into_iter().zip(wanted) {
        let values = match cells {
            Cells::Numbers(mut numbers) => {
                numbers.shrink_to_fit();
                Values::Numeric(numbers)
            }
            Cells::Labels(Labeller { labels, .. }, codes) if reading == Reading::Labels => {
                Values::Nominal { labels, codes }
            }
            Cells::Labels(Labeller { labels, .. }, codes) => {
                let worded = Worded::new(source, column, labels, codes);
                unused.retain(|&stated| worded.date_formats().all(|used| used != stated));
                let formats = Vec::from_iter(worded.date_formats().map(String::from));
                let values = worded.settle(reading, notes)?;
                if matches!(values, Values::Numeric(_)) && !formats.is_empty() {
                    dates.insert(source.names[column].clone(), formats);
                }
                values
            }
            Cells::Abandoned { .. } => unreachable!("labels are never abandoned"),
        };
        let read = Column { name: source.names[column].clone(), values };
        let has_own_order = matches!(source.declared[column], Declared::Nominal(_));
        columns.push(if has_own_order { read } else { read.sorted() });
    }
    notes.extend(unused.into_iter().map(|format| {
        format!(
            "No column is read as dates like {}. For dates that look like numbers, name the column: `--date-format COLUMN=FORMAT`.",
            quoted(format)
        )
    }));
    let weights = weights.iter().any(|&weight| weight != 1.0).then_some(weights);
    Ok(Columns { columns, weights, dates })
}

/// Reads the columns in which a word turned up again, as labels.
fn read_abandoned(source: &Source, wanted: &[(usize, Reading)], cells: &mut [Cells]) -> Result<()> {
    let abandoned = Vec::from_iter((0..cells.len()).filter(|&at| cells[at].is_abandoned()));
    // A word for missing numbers tends to stand in many columns. Trying one of them first refuses
    // such a file before all of its numbers are held as labels.
    let mut mixed = abandoned.iter().filter(|&&at| cells[at].has_number()).map(|&at| wanted[at]);
    if let (Some((column, reading)), Some(_)) = (mixed.next(), mixed.next())
        && let Some(Cells::Labels(labeller, codes)) = pass(source, &[(column, true)], None)?.0.pop()
    {
        Worded::new(source, column, labeller.labels, codes).settle(reading, &mut Notes::new())?;
    }
    if !abandoned.is_empty() {
        let attempts = Vec::from_iter(abandoned.iter().map(|&at| (wanted[at].0, true)));
        let (labels, _) = pass(source, &attempts, None)?;
        abandoned.into_iter().zip(labels).for_each(|(at, labels)| cells[at] = labels);
    }
    Ok(())
}

/// Each column, and whether to start on it as labels. A word in the first row spares a second pass.
fn first_attempts(source: &Source, wanted: &[(usize, Reading)]) -> Vec<(usize, bool)> {
    let starts_with_word = source.find_row(|row| {
        let is_word = |&(column, _): &(usize, Reading)| number(source, row, column) == Ok(None);
        Some(Vec::from_iter(wanted.iter().map(is_word)))
    });
    let attempt = |(at, &(column, reading)): (usize, &(usize, Reading))| {
        let has_word = starts_with_word.as_ref().is_some_and(|are_words| are_words[at]);
        (column, reading == Reading::Labels || has_word || source.has_own_date_format(column))
    };
    wanted.iter().enumerate().map(attempt).collect()
}

/// Goes through the file once, for these columns' cells and each row's weight.
fn pass(
    source: &Source,
    attempts: &[(usize, bool)],
    weight: Option<usize>,
) -> Result<(Vec<Cells>, Vec<f64>)> {
    let most_rows = MOST_ROWS.min(MOST_CELLS / source.names.len());
    let check_rows = |rows: usize| {
        let problem = || format!("there are over {most_rows} rows, the limit for so many columns");
        (rows <= most_rows).then_some(()).ok_or_else(|| TextError::new(problem()))
    };
    source.known_rows().map_or(Ok(()), check_rows)?;
    let counted = AtomicUsize::new(0);
    let reader = |&(column, as_labels): &_| Reader::new(source, column, as_labels);
    let start = || (Vec::new(), attempts.iter().map(reader).collect::<Vec<_>>());
    let pieces = source.fold_pieces(start, |(weights, readers), row| {
        let given = |column| {
            checked_weight(row.number(column)?, row.text(column))
                .map_err(|problem| row.error(column, problem))
        };
        weights.push(row.weight() * weight.map_or(Ok(1.0), given)?);
        if weights.len() % ROWS_PER_COUNT == 0 {
            check_rows(counted.fetch_add(ROWS_PER_COUNT, Relaxed) + ROWS_PER_COUNT)?;
        }
        readers.iter_mut().try_for_each(|reader| reader.read(row))
    })?;
    let mut weights = Vec::new();
    let mut by_column = Vec::from_iter(attempts.iter().map(|_| Vec::new()));
    for (own, readers) in pieces {
        weights.extend(own);
        by_column.iter_mut().zip(readers).for_each(|(column, reader)| column.push(reader.cells));
    }
    check_rows(weights.len())?;
    Ok((by_column.into_par_iter().map(Cells::join).collect(), weights))
}

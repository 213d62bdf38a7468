//! A file's cells as typed columns.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use marl_files::{TextError, quoted};
use rayon::prelude::*;

use super::source::{Declared, Record, Result, Source};
use crate::dataset::checked_weight;
use crate::table::{Labeller, NO_LABEL, Values, recoded};
use crate::{Column, Dataset, MOST_ROWS, Table};

/// 16 GB of numbers. A sparse file can claim them in far fewer bytes.
const MOST_CELLS: usize = 2_000_000_000;
/// In a column of numbers, in any case.
const MISSING_WORDS: [&str; 5] = ["NA", "N/A", "#N/A", "NaN", "null"];

/// Threads add their rows to one count, but only now and then.
const ROWS_PER_COUNT: usize = 64;

const FEW_WORDS: usize = 4;
const MANY_NUMBERS: usize = 12;

/// How a column is to be read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    Numbers,
    Labels,
    /// As numbers, unless most of its cells are words.
    Either,
}

pub(super) struct Columns {
    pub columns: Vec<Column>,
    /// Unless all are 1.
    pub weights: Option<Vec<f64>>,
}

impl Columns {
    pub fn with_class(self, class: Column) -> Result<Dataset> {
        let data = Table::new(self.columns).and_then(|table| Dataset::from_parts(table, class));
        let weighted = |data: Dataset| {
            if let Some(weights) = &self.weights { data.with_weights(weights) } else { Ok(data) }
        };
        data.and_then(weighted).map_err(TextError::new)
    }
}

pub(super) fn is_missing_word(cell: &str) -> bool {
    MISSING_WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

struct Reader<'a> {
    column: usize,
    declared: &'a Declared,
    reading: Reading,
    numbers: Vec<f64>,
    codes: Vec<u32>,
    labeller: Labeller,
    /// Cells that are neither numbers nor missing, and the row of the first.
    words: usize,
    first_word: usize,
}

impl<'a> Reader<'a> {
    fn new(source: &'a Source, column: usize, reading: Reading) -> Self {
        let (declared, mut labeller) = (&source.declared[column], Labeller::default());
        if let Declared::Nominal(labels) = declared {
            labels.iter().for_each(|label| _ = labeller.code(label));
        }
        Self {
            column,
            declared,
            reading,
            numbers: Vec::new(),
            codes: Vec::new(),
            labeller,
            words: 0,
            first_word: 0,
        }
    }

    #[inline]
    fn read(&mut self, row: &dyn Record) -> Result<()> {
        if self.reading == Reading::Labels {
            let cell = row.text(self.column);
            let undeclared = || {
                row.error(
                    self.column,
                    format!("{} is not among the attribute's labels", quoted(cell)),
                )
            };
            self.codes.push(match self.declared {
                _ if row.is_missing(self.column) => NO_LABEL,
                Declared::Nominal(_) => self.labeller.find(cell).ok_or_else(undeclared)?,
                _ => self.labeller.code(cell),
            });
            return Ok(());
        }
        let number = row.number(self.column)?;
        if number.is_none()
            && !row.is_missing(self.column)
            && let cell = row.text(self.column)
            && !is_missing_word(cell)
        {
            if self.reading == Reading::Numbers {
                let kind = if let Declared::Date(pattern) = self.declared {
                    format!("a date like {}", quoted(pattern))
                } else {
                    "a number".into()
                };
                return Err(row.error(self.column, format!("{} is not {kind}", quoted(cell))));
            }
            self.first_word = if self.words == 0 { self.numbers.len() } else { self.first_word };
            self.words += 1;
            if self.labeller.labels.len() < FEW_WORDS {
                self.labeller.code(cell);
            }
        }
        self.numbers.push(number.unwrap_or(f64::NAN));
        Ok(())
    }

    /// One reader from those of a column's pieces, in order.
    fn join(pieces: Vec<Self>) -> Self {
        let later: usize = pieces.iter().skip(1).map(|piece| piece.numbers.len()).sum();
        let mut pieces = pieces.into_iter();
        let mut whole = pieces.next().expect("a file has a piece");
        whole.numbers.reserve_exact(later);
        for piece in pieces {
            let codes: Vec<_> =
                piece.labeller.labels.iter().map(|label| whole.labeller.code(label)).collect();
            whole.codes.extend(piece.codes.iter().map(|&code| recoded(code, &codes)));
            if whole.words == 0 {
                whole.first_word = whole.numbers.len() + piece.first_word;
            }
            whole.words += piece.words;
            whole.numbers.extend(piece.numbers);
        }
        whole
    }

    /// Turns a column of mostly words into one of labels, which must then be read again.
    fn settle(&mut self, source: &'a Source) -> Result<bool> {
        let numbers = self.numbers.iter().filter(|number| !number.is_nan()).count();
        // A few words among many different numbers stand in for missing ones, however often they come.
        let distinct = || {
            self.numbers
                .iter()
                .map(|number| number.to_bits())
                .collect::<std::collections::HashSet<_>>()
                .len()
        };
        if self.words > numbers
            && (self.labeller.labels.len() >= FEW_WORDS || distinct() <= MANY_NUMBERS)
        {
            *self = Self::new(source, self.column, Reading::Labels);
            return Ok(true);
        }
        if self.words > 0 {
            let mut rows = 0..;
            source.for_each_row(|row| match rows.next() == Some(self.first_word) {
                true => Err(row.error(self.column, format!(
                    "{} is not a number, but {numbers} cells in this column are; correct it, or ignore the column or declare it nominal",
                    quoted(row.text(self.column))
                ))),
                false => Ok(()),
            })?;
        }
        Ok(false)
    }

    fn finish(mut self, source: &Source) -> Column {
        let name = source.names[self.column].clone();
        if self.reading != Reading::Labels {
            self.numbers.shrink_to_fit();
            return Column { name, values: Values::Numeric(self.numbers) };
        }
        let column = Column {
            name,
            values: Values::Nominal { labels: self.labeller.labels, codes: self.codes },
        };
        if let Declared::Nominal(_) = self.declared { column } else { column.sorted() }
    }
}

/// Reads the `wanted` columns, in that order, and any column of weights.
pub(super) fn read(
    source: &Source,
    wanted: &[(usize, Reading)],
    weight: Option<usize>,
) -> Result<Columns> {
    let most_rows = MOST_ROWS.min(MOST_CELLS / source.names.len());
    let check_rows = |rows: usize| {
        let refusal = || {
            TextError::new(format!(
                "there are over {most_rows} rows, the limit for so many columns"
            ))
        };
        (rows <= most_rows).then_some(()).ok_or_else(refusal)
    };
    source.known_rows().map_or(Ok(()), check_rows)?;
    let counted = AtomicUsize::new(0);
    let reader = |&(column, reading): &_| Reader::new(source, column, reading);
    let start = || (Vec::new(), wanted.iter().map(reader).collect::<Vec<_>>());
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
    let (mut weights, mut by_column) =
        (Vec::new(), Vec::from_iter(wanted.iter().map(|_| Vec::new())));
    for (own, readers) in pieces {
        weights.extend(own);
        by_column.iter_mut().zip(readers).for_each(|(column, reader)| column.push(reader));
    }
    check_rows(weights.len())?;
    let mut readers: Vec<_> = by_column.into_par_iter().map(Reader::join).collect();

    let mut again = Vec::new();
    for reader in &mut readers {
        if reader.settle(source)? {
            again.push(reader);
        }
    }
    if !again.is_empty() {
        source.for_each_row(|row| again.iter_mut().try_for_each(|reader| reader.read(row)))?;
    }
    let columns = readers.into_iter().map(|reader| reader.finish(source)).collect();
    Ok(Columns { columns, weights: weights.iter().any(|&weight| weight != 1.0).then_some(weights) })
}

//! What a training file showed about its dates and numbers.
//!
//! A later file may be a single row, in which nothing tells whether `03/06/2024` is in June, or
//! whether `8,500` is over 8,000. The training file then decides.

use std::collections::BTreeMap;

use marl_files::{Decimal, Separator, any_number, quoted};
use serde::{Deserialize, Serialize};

use super::notation::is_missing_word;
use super::source::{Declared, Record, Result, Source};
use super::{Notation, dates};
use crate::{Column, Table};

/// So many rows are searched for a number that shows its decimal mark.
const SEARCHED_ROWS: usize = 2000;
/// The numbers that days become, from the year 1000 on.
const DAYS: std::ops::Range<f64> = 1e7..1e8;

/// Each column of dates or times by name, with the formats that fit it. ISO's are not listed.
pub(super) type DateColumns = BTreeMap<String, Vec<String>>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Precedent {
    dates: DateColumns,
    /// The separator's byte, and the decimal mark that was seen beside it.
    marks: Option<(u8, Decimal)>,
}

impl Precedent {
    /// Of the `source` that `text` was parsed into, and `attributes` were read from.
    pub fn of(
        text: &str,
        notation: &Notation,
        source: &Source,
        attributes: &Table,
        mut dates: DateColumns,
    ) -> Self {
        let is_day = |column: &&Column| {
            let mut numbers = (0..column.len()).map(|row| column.number(row));
            numbers.find(|number| !number.is_nan()).is_some_and(|number| DAYS.contains(&number))
        };
        let finder = source.finder();
        let days = attributes.columns.iter().filter(is_day);
        let days = days.filter_map(|column| finder.find(&column.name).ok()).collect();
        visit_first_cells(source, days, |row, column| {
            if dates::iso(row.text(column)).is_some() {
                dates.entry(source.names[column].clone()).or_default();
            }
        });

        // Between commas a point is always decimal, so no other file has a say in that.
        let (separator, mark) = source.marks();
        let other_mark = if mark == Decimal::Point { Decimal::Comma } else { Decimal::Point };
        let is_shown = separator != Separator::COMMA
            && Source::parse(text, &with_mark(notation, other_mark))
                .is_ok_and(|source| has_misfit_number(&source));
        Self { dates, marks: is_shown.then_some((separator.byte(), mark)) }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The training file's decimal mark, if `text` has the same separator and fits that mark.
    pub fn decimal_for(&self, text: &str, notation: &Notation) -> Option<Decimal> {
        let (separator, mark) = self.marks?;
        let notation = with_mark(notation, mark);
        let source = Source::parse(text, &notation).ok()?;
        (source.marks().0.byte() == separator && !has_misfit_number(&source)).then_some(mark)
    }

    /// The formats that each of `source`'s columns of dates had in training.
    pub fn date_formats(&self, source: &Source) -> BTreeMap<usize, &[String]> {
        if self.dates.is_empty() {
            return BTreeMap::new();
        }
        let finder = source.finder();
        (self.dates.iter())
            .filter_map(|(name, formats)| Some((finder.find(name).ok()?, formats.as_slice())))
            .collect()
    }
}

/// Refuses plain numbers where training had dates, such as the `45468` that a spreadsheet may
/// save for one. They would all pass for very early days.
pub(super) fn check_dates(source: &Source) -> Result<()> {
    let is_checked = |&column: &usize| {
        source.declared[column] == Declared::Unknown && !source.has_own_date_format(column)
    };
    let columns = source.earlier_date_formats.keys().copied().filter(is_checked).collect();
    let mut refusal = None;
    visit_first_cells(source, columns, |row, column| {
        let cell = row.text(column);
        if any_number(cell).is_some_and(|number| number != 0.0 && !DAYS.contains(&number)) {
            let problem = format!(
                "{} is a number, but the forest learned this column from dates or times; write it \
                 as one, or state its format with `--date-format COLUMN=FORMAT`",
                quoted(cell)
            );
            refusal.get_or_insert_with(|| row.error(column, problem));
        }
    });
    refusal.map_or(Ok(()), Err)
}

/// Visits the first cell that is not missing in each of these columns.
fn visit_first_cells(
    source: &Source,
    mut columns: Vec<usize>,
    mut visit: impl FnMut(&dyn Record, usize),
) {
    source.find_row(|row| {
        columns.retain(|&column| {
            let cell = row.text(column);
            let is_missing =
                row.is_missing(column) || is_missing_word(cell) || source.missing.has(cell);
            if !is_missing {
                visit(row, column);
            }
            is_missing
        });
        columns.is_empty().then_some(())
    });
}

fn with_mark(notation: &Notation, mark: Decimal) -> Notation {
    let mut notation = notation.clone();
    notation.dialect.decimal = Some(mark);
    notation
}

/// Whether an early cell is a number only with the mark that `source` was not parsed with.
fn has_misfit_number(source: &Source) -> bool {
    let mut rows = 0;
    let found = source.find_row(|row| {
        let is_misfit = |column| {
            let cell = row.text(column);
            cell.contains(['.', ','])
                && row.number(column) == Ok(None)
                && any_number(cell).is_some()
        };
        rows += 1;
        let has_misfit = (0..source.names.len()).any(is_misfit);
        (has_misfit || rows == SEARCHED_ROWS).then_some(has_misfit)
    });
    found == Some(true)
}

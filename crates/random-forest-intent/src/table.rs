//! Named columns of numbers or labels.

use std::collections::{HashMap, HashSet};

use marl_files::quoted;
use ndarray::ArrayView2;

use crate::{Error, Result};

/// The most rows in a table.
pub const MOST_ROWS: usize = 10_000_000;
/// The most columns in a table.
pub const MOST_COLUMNS: usize = 100_000;

/// The most labels in a column that is learned from.
pub(crate) const MOST_LABELS: usize = u16::MAX as usize;

/// The code of a missing label.
pub(crate) const NO_LABEL: u32 = u32::MAX;

/// One attribute, or the class.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub(crate) name: String,
    pub(crate) values: Values,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Values {
    /// NaN is missing.
    Numeric(Vec<f64>),
    Nominal {
        labels: Vec<String>,
        codes: Vec<u32>,
    },
}

/// Gives each distinct label a code, in order of first appearance.
#[derive(Default)]
pub(crate) struct Labeller {
    pub labels: Vec<String>,
    known: HashMap<String, u32>,
}

impl Labeller {
    pub fn find(&self, label: &str) -> Option<u32> {
        self.known.get(label).copied()
    }

    pub fn code(&mut self, label: &str) -> u32 {
        self.find(label).unwrap_or_else(|| {
            self.known.insert(label.to_owned(), self.labels.len() as u32);
            self.labels.push(label.to_owned());
            self.labels.len() as u32 - 1
        })
    }
}

impl Column {
    /// A column of numbers, in which NaN is missing.
    pub fn numeric(name: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        Self { name: name.into(), values: Values::Numeric(values.into_iter().collect()) }
    }

    /// A column of labels: each a `&str`, or an `Option<&str>` in which `None` is missing.
    pub fn nominal<'a>(
        name: impl Into<String>,
        values: impl IntoIterator<Item: Into<Option<&'a str>>>,
    ) -> Self {
        let mut labeller = Labeller::default();
        let codes = values
            .into_iter()
            .map(|value| value.into().map_or(NO_LABEL, |label| labeller.code(label)))
            .collect();
        Self { name: name.into(), values: Values::Nominal { labels: labeller.labels, codes } }
            .sorted()
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its labels, or `None` if it is numeric.
    pub fn labels(&self) -> Option<&[String]> {
        match &self.values {
            Values::Numeric(_) => None,
            Values::Nominal { labels, .. } => Some(labels),
        }
    }

    /// How many of its cells are missing.
    pub fn missing(&self) -> usize {
        (0..self.len()).filter(|&row| self.number(row).is_nan()).count()
    }

    pub(crate) fn len(&self) -> usize {
        match &self.values {
            Values::Numeric(numbers) => numbers.len(),
            Values::Nominal { codes, .. } => codes.len(),
        }
    }

    /// A cell's number or its label's code. NaN is missing.
    #[inline]
    pub(crate) fn number(&self, row: usize) -> f64 {
        match &self.values {
            Values::Numeric(numbers) => numbers[row],
            Values::Nominal { codes, .. } if codes[row] == NO_LABEL => f64::NAN,
            Values::Nominal { codes, .. } => codes[row].into(),
        }
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let values = match &self.values {
            Values::Numeric(numbers) => {
                Values::Numeric(rows.iter().map(|&row| numbers[row]).collect())
            }
            Values::Nominal { labels, codes } => Values::Nominal {
                labels: labels.clone(),
                codes: rows.iter().map(|&row| codes[row]).collect(),
            },
        };
        Self { name: self.name.clone(), values }
    }

    /// With its labels in order: those that are numbers by value, and then the rest.
    pub(crate) fn sorted(mut self) -> Self {
        if let Values::Nominal { labels, codes } = &mut self.values {
            let value = |label: &str| {
                label.parse().ok().filter(|value: &f64| !value.is_nan()).unwrap_or(f64::INFINITY)
            };
            let mut sorted: Vec<_> = labels
                .drain(..)
                .enumerate()
                .map(|(code, label)| (value(&label), label, code))
                .collect();
            sorted.sort_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
            let mut new_codes = vec![0; sorted.len()];
            for (new, (_, label, old)) in (0..).zip(sorted) {
                new_codes[old] = new;
                labels.push(label);
            }
            codes.iter_mut().for_each(|code| *code = recoded(*code, &new_codes));
        }
        self
    }
}

/// Columns of one length, with distinct names. See the [crate's example](crate).
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub(crate) columns: Vec<Column>,
}

impl Table {
    /// A table of at least one column. An infinite number becomes the largest finite one of its
    /// sign, which trees order in the same way.
    pub fn new(mut columns: Vec<Column>) -> Result<Self> {
        let (width, rows) = (columns.len(), columns.first().map_or(0, Column::len));
        if !(1..=MOST_COLUMNS).contains(&width) || rows > MOST_ROWS {
            let limits = format!("1 to {MOST_COLUMNS} columns and at most {MOST_ROWS} rows");
            return Err(Error::Table(format!("a table has {limits}, not {width} and {rows}")));
        }
        let mut names = HashSet::new();
        for column in &columns {
            let problem = if !names.insert(&column.name) {
                "comes twice".to_owned()
            } else if column.len() != rows {
                format!("has {} rows, but the first has {rows}", column.len())
            } else {
                continue;
            };
            return Err(Error::Table(format!("the column {} {problem}", quoted(&column.name))));
        }
        for column in &mut columns {
            if let Values::Numeric(numbers) = &mut column.values {
                numbers.iter_mut().for_each(|number| *number = number.clamp(f64::MIN, f64::MAX));
            }
        }
        Ok(Self { columns })
    }

    /// A row for each of the matrix's, in numeric columns called `x0`, `x1` and so on.
    pub fn from_matrix<F: Copy + Into<f64>>(matrix: ArrayView2<F>) -> Result<Self> {
        // Rows in blocks keep a matrix of either layout in the cache.
        let mut columns: Vec<_> =
            (0..matrix.ncols()).map(|_| Vec::with_capacity(matrix.nrows())).collect();
        for block in matrix.axis_chunks_iter(ndarray::Axis(0), 256) {
            for (column, values) in columns.iter_mut().zip(block.columns()) {
                column.extend((0..values.len()).map(|row| values[row].into()));
            }
        }
        Self::new(
            columns
                .into_iter()
                .enumerate()
                .map(|(index, values)| Column::numeric(format!("x{index}"), values))
                .collect(),
        )
    }

    /// Its columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The number of its rows.
    pub fn rows(&self) -> usize {
        self.columns[0].len()
    }
}

/// A code under another list of labels, given the `new` code of each old one.
pub(crate) fn recoded(code: u32, new: &[u32]) -> u32 {
    *new.get(code as usize).unwrap_or(&NO_LABEL)
}

/// How many of these codes stand for each of so many labels.
pub(crate) fn rows_by_label(codes: &[u32], labels: usize) -> Vec<usize> {
    let mut rows = vec![0; labels];
    codes.iter().filter(|&&code| code != NO_LABEL).for_each(|&code| rows[code as usize] += 1);
    rows
}

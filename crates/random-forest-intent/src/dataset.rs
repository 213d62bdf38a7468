//! Rows with a class, to learn from or to score on.

use marl_files::quoted;

use crate::files::Spelling;
use crate::names::Names;
use crate::table::{NO_LABEL, Values, rows_by_label};
use crate::{Column, Error, Result, Table};

/// The most classes.
pub const MOST_CLASSES: usize = 10_000;

/// A table of attributes, with a class and a weight for each row. See the [crate's example](crate).
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    pub(crate) attributes: Table,
    pub(crate) class_name: String,
    pub(crate) classes: Vec<String>,
    pub(crate) targets: Vec<u32>,
    pub(crate) weights: Option<Vec<f64>>,
    pub(crate) spelling: Spelling,
    /// Where the rows without a class were, in order.
    left_out: Vec<usize>,
}

impl Dataset {
    /// Takes the nominal column `class` out of `table`. Rows without a class are left out.
    pub fn new(mut table: Table, class: &str) -> Result<Self> {
        let found = Names::new(table.columns.iter().map(|column| &column.name)).find(class);
        let found = found.ok_or_else(|| {
            Error::Table(format!("there is no column {} for the class", quoted(class)))
        })?;
        let class = table.columns.remove(found);
        if table.columns.is_empty() {
            return Err(Error::Table(format!(
                "there is no column to predict {} from",
                quoted(&class.name)
            )));
        }
        Self::from_parts(table, class)
    }

    /// Like [`new`](Self::new), with the class apart from the table.
    pub fn from_parts(mut attributes: Table, class: Column) -> Result<Self> {
        let refusal = |problem: String| {
            Err(Error::Table(format!("the class {} {problem}", quoted(&class.name))))
        };
        let Values::Nominal { labels, mut codes } = class.values else {
            return refusal("is numeric, but must be nominal".into());
        };
        if codes.len() != attributes.rows() {
            return refusal(format!(
                "has {} rows, but the table has {}",
                codes.len(),
                attributes.rows()
            ));
        }
        if labels.len() > MOST_CLASSES {
            return refusal(format!(
                "has {} labels, over the limit of {MOST_CLASSES}",
                labels.len()
            ));
        }
        let (left_out, kept): (Vec<_>, Vec<_>) =
            (0..codes.len()).partition(|&row| codes[row] == NO_LABEL);
        if kept.is_empty() {
            return refusal("is given in no row".into());
        }
        if !left_out.is_empty() {
            attributes.columns.iter_mut().for_each(|column| *column = column.select(&kept));
            codes.retain(|&code| code != NO_LABEL);
        }
        Ok(Self {
            attributes,
            class_name: class.name,
            classes: labels,
            targets: codes,
            weights: None,
            spelling: Spelling::default(),
            left_out,
        })
    }

    /// Weighs the rows: one number for each row of the table that it was made from.
    pub fn with_weights(self, weights: &[f64]) -> Result<Self> {
        let (given, rows) = (weights.len(), self.rows() + self.left_out.len());
        if given != rows {
            return Err(Error::Table(format!("there are {given} weights for {rows} rows")));
        }
        for (row, &weight) in weights.iter().enumerate() {
            checked_weight(Some(weight), "")
                .map_err(|problem| Error::Table(format!("row {row}, counted from 0: {problem}")))?;
        }
        let kept = (0..rows).filter(|row| self.left_out.binary_search(row).is_err());
        let weights: Vec<_> = kept.map(|row| weights[row]).collect();
        if weights.iter().all(|&weight| weight == 0.0) {
            return Err(Error::Table("every row has the weight 0".into()));
        }
        Ok(Self { weights: Some(weights), ..self })
    }

    /// Every column but the class.
    pub fn attributes(&self) -> &Table {
        &self.attributes
    }

    /// The name of the class's column.
    pub fn class_name(&self) -> &str {
        &self.class_name
    }

    /// The class's labels.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The number of rows of each class.
    pub fn class_counts(&self) -> Vec<usize> {
        rows_by_label(&self.targets, self.classes.len())
    }

    /// The number of rows with a class.
    pub fn rows(&self) -> usize {
        self.targets.len()
    }

    /// The number of rows that were left out for having none.
    pub fn rows_left_out(&self) -> usize {
        self.left_out.len()
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        Self {
            attributes: Table {
                columns: self.attributes.columns.iter().map(|column| column.select(rows)).collect(),
            },
            class_name: self.class_name.clone(),
            classes: self.classes.clone(),
            targets: rows.iter().map(|&row| self.targets[row]).collect(),
            weights: self
                .weights
                .as_ref()
                .map(|weights| rows.iter().map(|&row| weights[row]).collect()),
            spelling: self.spelling.clone(),
            left_out: Vec::new(),
        }
    }

    /// Tells these rows from others, the same on every machine.
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        let mut add = |number: &dyn Fn(usize) -> f64| {
            let canonical =
                |row| Some(number(row)).filter(|x| !x.is_nan()).unwrap_or(f64::INFINITY);
            let bytes: Vec<_> = (0..self.rows()).map(|row| canonical(row).to_le_bytes()).collect();
            hasher.update(bytes.as_flattened());
        };
        self.attributes.columns.iter().for_each(|column| add(&|row| column.number(row)));
        add(&|row| self.targets[row].into());
        add(&|row| self.weight(row));
        hasher.digest()
    }
}

/// A row's weight, from the `text` that should have been one.
pub(crate) fn checked_weight(number: Option<f64>, text: &str) -> Result<f64, String> {
    if number.is_none() && text.is_empty() {
        return Err("this row's weight is blank; a weight of 0 keeps a row out of training".into());
    }
    let shown = || quoted(&number.map_or_else(|| text.to_owned(), |number| number.to_string()));
    number
        .filter(|weight| (0.0..=1e15).contains(weight))
        .ok_or_else(|| format!("the weight {} is not from 0 to 1e15", shown()))
}

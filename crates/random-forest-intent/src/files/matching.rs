//! Reading a file by the columns and labels that a forest knows.

use std::collections::HashSet;

use marl_files::{TextError, quoted};

use super::Notes;
use super::columns::{self, Columns, Reading};
use super::notation::is_missing_word;
use super::precedent;
use super::source::{Result, Source};
use crate::names::Names;
use crate::table::{NO_LABEL, Values, recoded, rows_by_label};
use crate::{Attribute, Column, Dataset, Forest, Table};

/// A message shows no more labels than this.
const MOST_SHOWN: usize = 5;

pub(super) fn table(source: &Source, attributes: &[Attribute]) -> Result<(Table, Notes)> {
    let mut notes = Notes::new();
    let read = read(source, attributes, None, None, &mut notes)?;
    Ok((Table::new(read.columns).map_err(TextError::new)?, notes))
}

pub(super) fn dataset(
    source: &Source,
    forest: &Forest,
    weight: Option<&str>,
) -> Result<(Dataset, Notes)> {
    let mut notes = Notes::new();
    let mut read =
        read(source, forest.attributes(), Some(forest.class_name()), weight, &mut notes)?;
    let mut class = read.columns.pop().expect("the class was asked for");
    let matched = Matched::new(&mut class, forest.classes());
    matched.check_classes()?;
    notes.extend(matched.note());
    Ok((columns::dataset(read.columns, class, read.weights)?, notes))
}

/// A column for each of `attributes`, and then any `class`.
fn read(
    source: &Source,
    attributes: &[Attribute],
    class: Option<&str>,
    weight: Option<&str>,
    notes: &mut Notes,
) -> Result<Columns> {
    let finder = source.finder();
    let mut wanted = Vec::new();
    for attribute in attributes {
        let reading = if attribute.labels.is_some() { Reading::Labels } else { Reading::Numbers };
        wanted.push((finder.find(&attribute.name)?, reading));
    }
    if let Some(class) = class {
        wanted.push((finder.find(class)?, Reading::Labels));
    }
    let weight = weight.map(|name| finder.find(name)).transpose()?;
    precedent::check_dates(source)?;
    let mut read = columns::read(source, &wanted, weight, notes)?;
    for (attribute, column) in attributes.iter().zip(&mut read.columns) {
        if let Some(known) = &attribute.labels {
            notes.extend(Matched::new(column, known).note());
        }
    }
    Ok(read)
}

/// A column whose labels are now a forest's own, followed by any new ones.
struct Matched<'a> {
    name: &'a str,
    labels: &'a [String],
    /// How many of the labels the forest knows.
    known: usize,
    /// The rows that have each label.
    rows: Vec<usize>,
}

impl<'a> Matched<'a> {
    /// A word such as `NA` is missing, unless the forest knows it as a label.
    fn new(column: &'a mut Column, known: &[String]) -> Self {
        let Values::Nominal { labels, codes } = &mut column.values else {
            unreachable!("this column was read as labels")
        };
        let names = Names::new(known);
        let own = std::mem::replace(labels, known.to_vec());
        let new_code = |label: String| match names.find(&label) {
            Some(code) => code as u32,
            None if is_missing_word(&label) => NO_LABEL,
            None => {
                labels.push(label);
                labels.len() as u32 - 1
            }
        };
        let new_codes = Vec::from_iter(own.into_iter().map(new_code));
        codes.iter_mut().for_each(|code| *code = recoded(*code, &new_codes));
        let rows = rows_by_label(codes, labels.len());
        Self { name: &column.name, labels, known: known.len(), rows }
    }

    fn new_labels(&self) -> impl Iterator<Item = &String> + Clone {
        (self.known..self.labels.len()).filter(|&at| self.rows[at] > 0).map(|at| &self.labels[at])
    }

    fn new_rows(&self) -> usize {
        self.rows[self.known..].iter().sum()
    }

    fn note(&self) -> Option<String> {
        let example = quoted(self.new_labels().next()?);
        Some(format!(
            "The column {} has labels that are new to the forest, such as {example}; rows: {}.",
            quoted(self.name),
            self.new_rows()
        ))
    }

    /// A score means nothing if most rows have classes that the forest cannot predict, or if the
    /// file has `low.` in place of the forest's `low`.
    fn check_classes(&self) -> Result<()> {
        let letters =
            |label: &String| label.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let absent = (0..self.known).filter(|&at| self.rows[at] == 0).map(|at| &self.labels[at]);
        let absent_letters = HashSet::<_>::from_iter(absent.clone().map(letters));
        let is_respelled = self.new_labels().any(|label| absent_letters.contains(&letters(label)));
        if !is_respelled && 2 * self.new_rows() <= self.rows.iter().sum() {
            return Ok(());
        }
        let problem = format!(
            "this file has the classes {}, but the forest knows {}; spell them as in the training file",
            list(self.new_labels()),
            if is_respelled { list(absent) } else { list(self.labels[..self.known].iter()) }
        );
        Err(TextError::new(problem).in_column(self.name))
    }
}

fn list<'a>(mut labels: impl Iterator<Item = &'a String>) -> String {
    let shown = Vec::from_iter(labels.by_ref().take(MOST_SHOWN).map(|label| quoted(label)));
    match labels.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

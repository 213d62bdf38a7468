//! A copy of a table with a forest's predictions beside it.

use std::collections::HashSet;
use std::fmt::Write as _;
use std::io::{self, Write};

use marl_files::{Decimal, Separator, TextError, as_text};

use super::notation::infinity;
use super::source::{Entry, Record, Source};
use crate::{Attribute, Predictions};

/// Lets a fault in the text and one in the output leave the same loop.
struct Failure(io::Error);

impl From<TextError> for Failure {
    fn from(error: TextError) -> Self {
        Self(io::Error::other(error))
    }
}

pub(super) fn write_predictions(
    source: &Source,
    attributes: &[Attribute],
    predictions: &Predictions,
    output: impl Write,
) -> io::Result<()> {
    let (separator, decimal) = source.marks();
    let output = io::BufWriter::new(output);
    let mut writer =
        Writer { output, separator, decimal, line: String::new(), number: String::new() };
    let headings = headings(source, predictions.classes());
    headings.iter().for_each(|heading| writer.text(heading));
    writer.end_line()?;

    let is_numeric = numeric_columns(source, attributes);
    let mut answers = predictions.labels().zip(predictions.probabilities());
    let written = source.for_each_entry(|entry| {
        match entry {
            Entry::Row(row) => {
                let too_few = || TextError::new("there are more rows than predictions");
                let (label, probabilities) = answers.next().ok_or_else(too_few)?;
                writer.copy(row, &is_numeric);
                writer.text(label);
                probabilities.iter().for_each(|&probability| writer.number(probability));
            }
            Entry::BlankRow => headings.iter().for_each(|_| writer.cell("")),
            Entry::EmptyLine => {}
        }
        writer.end_line().map_err(Failure)
    });
    written.map_err(|Failure(error)| error)?;
    writer.output.flush()
}

/// The file's own, and then new ones that differ from them.
fn headings(source: &Source, classes: &[String]) -> Vec<String> {
    let mut headings = source.names.clone();
    if source.has_csv_header() {
        headings = (0..headings.len()).map(|column| source.heading(column).to_owned()).collect();
    }
    let mut taken = HashSet::<_>::from_iter(source.names.iter().cloned());
    let probabilities = classes.iter().map(|label| format!("probability_{label}"));
    for name in std::iter::once("prediction".to_owned()).chain(probabilities) {
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let mut tries = std::iter::once(name.clone()).chain(numbered);
        headings.extend(tries.find(|name| taken.insert(name.clone())));
    }
    headings
}

/// For each of the file's columns, whether the forest reads it as numbers.
fn numeric_columns(source: &Source, attributes: &[Attribute]) -> Vec<bool> {
    let finder = source.finder();
    let mut is_numeric = vec![false; source.names.len()];
    let numeric = attributes.iter().filter(|attribute| attribute.labels.is_none());
    for column in numeric.filter_map(|attribute| finder.find(&attribute.name).ok()) {
        is_numeric[column] = true;
    }
    is_numeric
}

/// Writes CSV. The `csv` crate can write neither an empty line, nor an empty cell between blanks.
struct Writer<W: Write> {
    output: io::BufWriter<W>,
    separator: Separator,
    decimal: Decimal,
    /// The cells so far, each followed by the separator.
    line: String,
    /// Room to spell a number in.
    number: String,
}

impl<W: Write> Writer<W> {
    fn copy(&mut self, row: &dyn Record, is_numeric: &[bool]) {
        for (column, &is_numeric) in is_numeric.iter().enumerate() {
            match row.text(column) {
                // `-inf` starts like a formula, but must stay a number for the next program.
                cell if is_numeric && cell.starts_with(['-', '+']) && infinity(cell).is_some() => {
                    self.cell(cell)
                }
                cell => self.text(cell),
            }
        }
    }

    fn text(&mut self, text: &str) {
        self.cell(&as_text(text));
    }

    fn number(&mut self, number: f32) {
        // Most probabilities are 0 where there are many classes.
        if number == 0.0 {
            return self.cell("0");
        }
        let mut text = std::mem::take(&mut self.number);
        text.clear();
        write!(text, "{number}").expect("a string takes any text");
        if let Some(point) = text.find('.').filter(|_| self.decimal == Decimal::Comma) {
            text.replace_range(point..=point, ",");
        }
        self.cell(&text);
        self.number = text;
    }

    fn cell(&mut self, cell: &str) {
        let separator = self.separator.byte();
        let needs_quotes = cell.bytes().any(|byte| [separator, b'"', b'\n', b'\r'].contains(&byte))
            || (self.separator == Separator::BLANKS && (cell.is_empty() || cell.contains('\t')));
        if needs_quotes {
            self.line.extend(["\"", &cell.replace('"', "\"\""), "\""]);
        } else {
            self.line.push_str(cell);
        }
        self.line.push(separator.into());
    }

    fn end_line(&mut self) -> io::Result<()> {
        self.line.pop();
        self.line.push('\n');
        let written = self.output.write_all(self.line.as_bytes());
        self.line.clear();
        written
    }
}

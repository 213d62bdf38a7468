//! Tables in ARFF and CSV files. The format is known by the contents, not the name.

mod arff;
mod columns;
mod dates;
mod roles;
mod source;
mod suspects;

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use marl_files::{TextError, as_text, read_text};

use crate::names::Names;
use crate::{Attribute, Dataset, Error, Forest, Predictions, Result, Table};
use columns::Columns;
pub use roles::Roles;
use roles::columns_for;
use source::Source;

const MOST_MEGABYTES: u64 = 4000;

/// An ARFF or CSV file, held as text.
///
/// ```
/// use random_forest_intent::{Forest, Roles, Settings, TableFile};
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("fruit.csv");
/// std::fs::write(&path, "id;grams;kind\n1;5,5;cherry\n2;NA;cherry\n3;160;pear\n4;148;pear\n")?;
///
/// let file = TableFile::open(&path)?;
/// let (data, notes) = file.dataset(&Roles::default())?;
/// assert_eq!(notes, ["The column `id` is left out: it is named like an id."]);
///
/// let forest = Forest::grow(&data, &Settings::default())?;
/// let (table, _) = file.table_for(forest.attributes())?;
/// file.write_predictions(forest.attributes(), &forest.predict(&table)?, std::io::stdout())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct TableFile {
    path: PathBuf,
    text: String,
}

/// Sentences for the user, on what was left out or assumed.
pub type Notes = Vec<String>;

impl TableFile {
    /// Reads a file of at most 4 GB.
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), text: read_text(path, MOST_MEGABYTES)? })
    }

    /// The rows to learn from. Columns that look like ids are left out, and a class that looks
    /// continuous is refused.
    pub fn dataset(&self, roles: &Roles) -> Result<(Dataset, Notes)> {
        self.with_source(|source| roles.dataset(source))
    }

    /// The columns that a [`Forest`] predicts from, with the types that it knows them by.
    pub fn table_for(&self, attributes: &[Attribute]) -> Result<(Table, Notes)> {
        self.with_source(|source| {
            let (Columns { columns, .. }, notes) = columns_for(source, attributes, None, None)?;
            Ok((Table::new(columns).map_err(TextError::new)?, notes))
        })
    }

    /// Likewise, with the class and any column of weights, to score `forest` on.
    pub fn dataset_for(&self, forest: &Forest, weight: Option<&str>) -> Result<(Dataset, Notes)> {
        self.with_source(|source| {
            let (mut read, notes) =
                columns_for(source, forest.attributes(), Some(forest.class_name()), weight)?;
            let mut class = read.columns.pop().expect("the class was asked for");
            if !forest.classes().iter().any(|label| columns::is_missing_word(label)) {
                suspects::merge_numbers(&mut class);
            }
            Ok((read.with_class(class)?, notes))
        })
    }

    /// Writes every row and column as CSV, then `prediction`, and `probability_LABEL` for each class.
    /// A new column whose name is taken gets `_2`. Text that a spreadsheet would run starts with `'`.
    /// Numbers among `attributes` get a decimal point, so that between commas they mean the same.
    pub fn write_predictions(
        &self,
        attributes: &[Attribute],
        predictions: &Predictions,
        output: impl Write,
    ) -> io::Result<()> {
        struct Failure(io::Error);
        impl From<TextError> for Failure {
            fn from(error: TextError) -> Self {
                Self(io::Error::other(error))
            }
        }
        let failure = |error: csv::Error| match error.into_kind() {
            csv::ErrorKind::Io(error) => Failure(error),
            other => Failure(io::Error::other(format!("{other:?}"))),
        };
        let write = || {
            let (source, mut csv) = (Source::parse(&self.text)?, csv::Writer::from_writer(output));
            let own = 0..source.names.len();
            let mut taken: HashSet<_> = source.names.iter().cloned().collect();
            let added = ["prediction".to_owned()]
                .into_iter()
                .chain(predictions.classes().iter().map(|label| format!("probability_{label}")));
            let added = added.map(|name| {
                let mut tries = [name.clone()]
                    .into_iter()
                    .chain((2..).map(|number| format!("{name}_{number}")));
                tries.find(|name| taken.insert(name.clone())).unwrap_or_default()
            });
            csv.write_record(
                own.clone().map(|column| as_text(source.heading(column)).into_owned()).chain(added),
            )
            .map_err(failure)?;

            let (names, mut is_numeric) = (Names::new(&source.names), vec![false; own.len()]);
            let numeric = attributes.iter().filter(|attribute| attribute.labels.is_none());
            for column in numeric.filter_map(|attribute| names.find(&attribute.name)) {
                is_numeric[column] = true;
            }
            let mut answers = predictions.labels().zip(predictions.probabilities());
            source.for_each_row(|row| {
                let (label, chances) = answers
                    .next()
                    .ok_or_else(|| TextError::new("there are more rows than predictions"))?;
                let mut chances = chances.iter().map(|&chance| {
                    if chance == 0.0 { "0".into() } else { Cow::from(chance.to_string()) }
                });
                let cell = |column: usize| match is_numeric[column] {
                    true => row.with_point(column),
                    false => row.text(column).into(),
                };
                let mut texts = own.clone().map(cell).chain([label.into()]);
                texts
                    .try_for_each(|text| csv.write_field(as_text(&text).as_bytes()))
                    .and_then(|()| chances.try_for_each(|text| csv.write_field(text.as_bytes())))
                    .and_then(|()| csv.write_record(None::<&[u8]>))
                    .map_err(failure)
            })?;
            csv.flush().map_err(Failure)
        };
        write().map_err(|Failure(error)| error)
    }

    fn with_source<T>(&self, read: impl FnOnce(&Source) -> source::Result<T>) -> Result<T> {
        Source::parse(&self.text)
            .and_then(|source| read(&source))
            .map_err(|error| Error::File(error.in_file(&self.path)))
    }
}

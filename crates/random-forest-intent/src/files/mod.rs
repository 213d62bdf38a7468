//! Tables in ARFF and CSV files. The format is known by the contents, not the name.

mod arff;
mod columns;
mod dates;
mod finder;
mod ids;
mod labels;
mod matching;
mod notation;
mod output;
mod precedent;
mod roles;
mod source;
mod words;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use marl_files::read_text_as;
pub use marl_files::{Decimal, Dialect, Encoding, Separator};

use crate::{Attribute, Dataset, Error, Forest, Predictions, Result, Table};
pub use dates::DateFormat;
pub use notation::Notation;
pub(crate) use notation::Spelling;
use precedent::Precedent;
pub use roles::Roles;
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
    notation: Notation,
    precedent: Precedent,
}

/// Sentences for the user, on what was left out or assumed.
pub type Notes = Vec<String>;

impl TableFile {
    /// Reads a file of at most 4 GB.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_as(path, &Notation::default())
    }

    /// Like [`open`](Self::open), for a file that is written as `notation` states.
    pub fn open_as(path: &Path, notation: &Notation) -> Result<Self> {
        let text = read_text_as(path, MOST_MEGABYTES, notation.dialect.encoding)?;
        Ok(Self {
            path: path.to_owned(),
            text,
            notation: notation.clone(),
            precedent: Precedent::default(),
        })
    }

    /// Like [`open_as`](Self::open_as), for a file that `forest` is to predict or to be scored on.
    ///
    /// What was stated about the training file's cells applies too: its words for a missing value,
    /// and its date formats and decimal mark unless `notation` states others. Where this file does
    /// not show its order of day and month, or its decimal mark, the training file decides.
    pub fn open_for(path: &Path, notation: &Notation, forest: &Forest) -> Result<Self> {
        let spelling = &forest.0.schema.spelling;
        let mut file = Self::open_as(path, &notation.clone().with_spelling(spelling))?;
        file.precedent = spelling.precedent.clone();
        if file.notation.dialect.decimal.is_none() {
            file.notation.dialect.decimal = file.precedent.decimal_for(&file.text, &file.notation);
        }
        Ok(file)
    }

    /// The rows to learn from. Columns that look like ids are left out, and a class that looks
    /// continuous is refused.
    pub fn dataset(&self, roles: &Roles) -> Result<(Dataset, Notes)> {
        self.with_source(|source| {
            let mut notes = Notes::new();
            let (mut data, dates) = roles.dataset(source, &mut notes)?;
            let precedent =
                Precedent::of(&self.text, &self.notation, source, &data.attributes, dates);
            data.spelling = source.spelling(&self.notation, &data.attributes, precedent);
            Ok((data, notes))
        })
    }

    /// The columns that a [`Forest`] predicts from, with the types that it knows them by.
    pub fn table_for(&self, attributes: &[Attribute]) -> Result<(Table, Notes)> {
        self.with_source(|source| matching::table(source, attributes))
    }

    /// Likewise, with the class and any column of weights, to score `forest` on. A file that spells
    /// the classes otherwise than the forest is refused.
    pub fn dataset_for(&self, forest: &Forest, weight: Option<&str>) -> Result<(Dataset, Notes)> {
        self.with_source(|source| matching::dataset(source, forest, weight))
    }

    /// Writes the table as CSV, with the columns `prediction` and `probability_LABEL` for each class.
    ///
    /// The cells, the separator and the decimal mark are the file's own, and a blank row keeps its
    /// place without a prediction. A new column whose name is taken gets `_2`. Text that a
    /// spreadsheet would run starts with `'`, unless it is a number of one of the `attributes`.
    pub fn write_predictions(
        &self,
        attributes: &[Attribute],
        predictions: &Predictions,
        output: impl Write,
    ) -> io::Result<()> {
        let source = Source::parse(&self.text, &self.notation).map_err(io::Error::other)?;
        output::write_predictions(&source, attributes, predictions, output)
    }

    fn with_source<T>(&self, read: impl FnOnce(&Source) -> source::Result<T>) -> Result<T> {
        Source::parse(&self.text, &self.notation)
            .and_then(|mut source| {
                source.earlier_date_formats = self.precedent.date_formats(&source);
                read(&source)
            })
            .map_err(|error| Error::File(error.in_file(&self.path)))
    }
}

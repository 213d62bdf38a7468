//! What a user states about how a file spells its cells.

use marl_files::{Decimal, Dialect, any_number};
use serde::{Deserialize, Serialize};

use super::DateFormat;
use super::precedent::Precedent;

/// Among numbers and dates, in any case.
const MISSING_WORDS: [&str; 5] = ["NA", "N/A", "#N/A", "NaN", "null"];

/// How a file is written, where the file alone does not show it. A forest remembers how its training
/// file spelled its cells; see [`TableFile::open_for`](crate::TableFile::open_for).
///
/// ```
/// use random_forest_intent::{Dialect, Notation, Roles, Separator, TableFile};
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("orders.data");
/// std::fs::write(&path, "01/02/2024 -999 late\n03/04/2024 7.5 early\n")?;
///
/// let notation = Notation {
///     dialect: Dialect { separator: Some(Separator::BLANKS), has_header: false, ..Dialect::default() },
///     missing: vec!["-999".into()],
///     date_formats: vec!["%d/%m/%Y".parse()?],
/// };
/// let (data, _notes) = TableFile::open_as(&path, &notation)?.dataset(&Roles::default())?;
/// assert_eq!((data.rows(), data.class_name()), (2, "column 3"));
/// assert_eq!(data.attributes().columns()[1].missing(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notation {
    /// The encoding, and a CSV's separator, decimal mark and header. Messages call these
    /// `--encoding`, `--separator`, `--decimal` and `--no-header`.
    pub dialect: Dialect,
    /// Further words or numbers that stand for a missing value, in any column. Messages call them
    /// `--missing`.
    pub missing: Vec<String>,
    /// How dates and times are written. Messages call these `--date-format`.
    pub date_formats: Vec<DateFormat>,
}

impl Notation {
    /// Adds what was stated about a training file. This one's own date formats and mark come first.
    pub(super) fn with_spelling(mut self, spelling: &Spelling) -> Self {
        let Spelling { missing, date_formats, decimal, .. } = spelling.clone();
        self.missing.extend(missing);
        if self.date_formats.is_empty() {
            self.date_formats = date_formats;
        }
        self.dialect.decimal = self.dialect.decimal.or(decimal);
        self
    }
}

/// The part of a [`Notation`] that a forest stores. Without it, a new file's `-999` would pass for a number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spelling {
    pub(super) missing: Vec<String>,
    /// One for a single column has the name of an attribute.
    pub(super) date_formats: Vec<DateFormat>,
    pub(super) decimal: Option<Decimal>,
    /// What nobody stated, but the file showed.
    #[serde(default, skip_serializing_if = "Precedent::is_empty")]
    pub(super) precedent: Precedent,
}

/// The cells that the user has declared missing. `-999` also stands for `-999.0`.
pub(super) struct Missing<'a> {
    words: &'a [String],
    numbers: Vec<f64>,
}

impl<'a> Missing<'a> {
    pub fn new(words: &'a [String]) -> Self {
        Self { words, numbers: words.iter().filter_map(|word| any_number(word)).collect() }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    #[inline]
    pub fn has(&self, cell: &str) -> bool {
        self.words.iter().any(|word| word == cell)
            || (!self.numbers.is_empty()
                && any_number(cell).is_some_and(|number| self.numbers.contains(&number)))
    }
}

/// Whether this word stands for a missing number without being declared so.
pub(super) fn is_missing_word(cell: &str) -> bool {
    MISSING_WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// The infinity that a cell spells, such as `inf`, `-Infinity` or `∞`.
pub(super) fn infinity(cell: &str) -> Option<f64> {
    match cell {
        "∞" | "+∞" => Some(f64::INFINITY),
        "-∞" | "−∞" => Some(f64::NEG_INFINITY),
        _ => cell.parse().ok().filter(|number: &f64| number.is_infinite()),
    }
}

//! What a column with words in it holds: dates, labels, or numbers with a typing slip.

use marl_files::{TextError, any_number, quoted};

use super::Notes;
use super::columns::Reading;
use super::dates::{Ambiguity, Dates};
use super::notation::{infinity, is_missing_word};
use super::source::{Result, Source};
use crate::table::{Values, rows_by_label};

/// Fewer different words than this may all stand for a missing number, as `none` and `-` do.
const FEW_WORDS: usize = 4;
/// So many different numbers may be the steps of a scale, as in `1`, `2`, `3` and `4+`.
const FEW_NUMBERS: usize = 12;
/// So many different words with digits in them are no slips.
const MANY_CODES: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Missing,
    Number,
    Date,
    Word,
}

/// A column that was read as labels because not all of its cells are numbers.
pub(super) struct Worded<'a> {
    source: &'a Source<'a>,
    column: usize,
    /// In order of first appearance.
    labels: Vec<String>,
    codes: Vec<u32>,
    dates: Dates<'a>,
    /// For each label, its kind and its number of rows.
    kinds: Vec<Kind>,
    rows: Vec<usize>,
    /// Numbers or dates, whichever there are more of. Cells of the other kind count as words.
    ordered: Kind,
}

impl<'a> Worded<'a> {
    pub fn new(source: &'a Source, column: usize, labels: Vec<String>, codes: Vec<u32>) -> Self {
        let rows = rows_by_label(&codes, labels.len());
        let earlier = source.earlier_date_formats.get(&column).copied().unwrap_or_default();
        let dates = Dates::find(&labels, &source.date_formats(Some(column)), earlier);
        // Without any finite number beside it, `inf` is a word such as `sup`.
        let has_number = labels.iter().any(|label| any_number(label).is_some());
        let is_number = |label: &str| any_number(label).or_else(|| infinity(label)).is_some();
        let kind = |(code, label): (usize, &String)| match label {
            _ if rows[code] == 0 || is_missing_word(label) => Kind::Missing,
            _ if dates.is_date(code) => Kind::Date,
            _ if has_number && is_number(label) => Kind::Number,
            _ => Kind::Word,
        };
        let kinds = labels.iter().enumerate().map(kind).collect();
        let mut worded =
            Self { source, column, labels, codes, dates, kinds, rows, ordered: Kind::Number };
        let rows_of = |kind| worded.count(worded.of_kind(kind));
        if rows_of(Kind::Date) > rows_of(Kind::Number) || source.has_own_date_format(column) {
            worded.ordered = Kind::Date;
        }
        worded
    }

    pub fn date_formats(&self) -> impl Iterator<Item = &'a str> {
        self.dates.formats()
    }

    /// Its dates as numbers, or its labels, or an error that names the first cell that is astray.
    pub fn settle(self, reading: Reading, notes: &mut Notes) -> Result<Values> {
        let Some(first_word) = self.words().next() else { return self.into_dates(notes) };
        let must_be_ordered =
            reading == Reading::Numbers || self.source.has_own_date_format(self.column);
        if must_be_ordered || !self.words_are_labels() {
            return Err(self.refusal(first_word, must_be_ordered));
        }
        let words = self.count(self.words());
        if self.count(self.of_kind(self.ordered)) >= words {
            let (kind, advice) = match self.ordered {
                Kind::Date => ("dates", " `--date-format` states further formats."),
                _ => ("numbers", ""),
            };
            notes.push(format!(
                "The column {} is read as labels, since {words} cells such as {} are not {kind}.{advice}",
                self.name(),
                quoted(&self.labels[first_word])
            ));
        }
        Ok(Values::Nominal { labels: self.labels, codes: self.codes })
    }

    fn words_are_labels(&self) -> bool {
        let words = self.count(self.words());
        let values = self.count(self.of_kind(self.ordered));
        let different_values = self.of_kind(self.ordered).count();
        if words > values {
            return self.words().count() >= FEW_WORDS || different_values <= FEW_NUMBERS;
        }
        if words < 3 || 100 * words < values {
            return false;
        }
        let is_scale = different_values <= FEW_NUMBERS && 2 * different_values <= values;

        // Codes such as `PC 17599` mix with codes such as `349909`, but not with measurements.
        let is_code = |label: &&String| {
            label.starts_with(char::is_alphanumeric) && label.contains(|c: char| c.is_ascii_digit())
        };
        let codes = self.words().map(|code| &self.labels[code]).filter(is_code).count();
        let mut numbers = self.of_kind(Kind::Number).map(|code| &self.labels[code]);
        let are_codes = (codes >= MANY_CODES || (codes >= FEW_WORDS && 10 * words >= values))
            && numbers.all(|number| number.bytes().all(|byte| byte.is_ascii_digit()));
        is_scale || are_codes
    }

    fn into_dates(self, notes: &mut Notes) -> Result<Values> {
        if let Some(number) = self.of_kind(Kind::Number).next() {
            return Err(self.other_mark(number));
        }
        let numbers = (0..self.labels.len()).map(|code| self.dates.number(code));
        let numbers: Vec<_> = numbers
            .collect::<std::result::Result<_, _>>()
            .map_err(|found| self.ambiguity(found))?;
        if let Some(format) = self.dates.formats().next() {
            let (name, format) = (self.name(), quoted(format));
            notes.push(format!("The column {name} is read as dates or times like {format}."));
        }
        let number = |&code: &u32| *numbers.get(code as usize).unwrap_or(&f64::NAN);
        Ok(Values::Numeric(self.codes.iter().map(number).collect()))
    }

    fn ambiguity(&self, Ambiguity { cell, formats: [first, second] }: Ambiguity) -> TextError {
        let label = &self.labels[cell];
        let problem = format!(
            "the order of the day, month and year in {} is ambiguous; state it with \
             `--date-format {first}` or `--date-format {second}`",
            quoted(label)
        );
        self.source.cell_error(self.column, label, problem)
    }

    /// Every cell is a number with some decimal mark, so one has another mark than its column.
    fn other_mark(&self, number: usize) -> TextError {
        let problem = |cell: &str| {
            format!(
                "{} is not a number with the column's decimal mark; correct it, or state the mark \
                 with `--decimal`",
                quoted(cell)
            )
        };
        let found = self.source.find_row(|row| {
            let cell = row.text(self.column);
            let is_astray = row.number(self.column) == Ok(None)
                && any_number(cell).is_some()
                && !self.source.missing.has(cell);
            is_astray.then(|| row.error(self.column, problem(cell)))
        });
        found.unwrap_or_else(|| self.refusal(number, true))
    }

    fn refusal(&self, word: usize, must_be_ordered: bool) -> TextError {
        let label = &self.labels[word];
        let values = self.count(self.of_kind(self.ordered));
        let stated = self.source.date_formats(Some(self.column));
        let format = self.dates.formats().next().or(stated.first().copied());
        let kind = match format {
            Some(format) if self.ordered == Kind::Date => format!("a date like {}", quoted(format)),
            _ => "a number".to_owned(),
        };
        let mut problem = format!("{} is not {kind}", quoted(label));
        if values > 0 {
            problem += &format!(", but {values} cells in this column are");
        }
        problem += "; correct it, or state that it is missing with `--missing`";
        if self.ordered == Kind::Date || values == 0 {
            problem += ", or how dates are written with `--date-format`";
        }
        if !must_be_ordered {
            problem += ". For the whole column there are `--nominal` and `--ignore`";
        }
        self.source.cell_error(self.column, label, problem)
    }

    fn name(&self) -> String {
        quoted(&self.source.names[self.column])
    }

    /// The codes of the labels of one kind.
    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = usize> {
        (0..self.kinds.len()).filter(move |&code| self.kinds[code] == kind)
    }

    /// The codes of the labels that keep it from being a column of numbers or of dates.
    fn words(&self) -> impl Iterator<Item = usize> {
        (0..self.kinds.len())
            .filter(|&code| ![Kind::Missing, self.ordered].contains(&self.kinds[code]))
    }

    /// The rows that have these labels.
    fn count(&self, codes: impl Iterator<Item = usize>) -> usize {
        codes.map(|code| self.rows[code]).sum()
    }
}

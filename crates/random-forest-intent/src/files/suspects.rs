//! Columns that a classifier should not learn from, or learn.

use std::collections::HashSet;

use super::columns::is_missing_word;
use super::source::Source;
use crate::Column;
use crate::table::{Labeller, NO_LABEL, Values};

/// In fewer rows, distinct values say nothing.
const FEWEST_ROWS: usize = 10;
const ID_WORDS: [&str; 7] = ["id", "uuid", "guid", "rowid", "row", "index", "key"];

/// Why this column seems only to tell rows apart. `heading` is its name in the file.
pub(super) fn why_an_id(column: &Column, heading: &str) -> Option<&'static str> {
    let words: Vec<_> = heading
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let is_id_word = |word: &str| ID_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word));
    let is_named_so = match words.as_slice() {
        [] | ["Unnamed", _] => true,
        [word] => {
            is_id_word(word)
                || word.ends_with("Id")
                || word.strip_suffix("ID").is_some_and(|start| start.ends_with(char::is_lowercase))
        }
        [first, .., last] => [first, last].iter().any(|word| word.eq_ignore_ascii_case("id")),
    };
    let known =
        || (0..column.len()).map(|row| column.number(row)).filter(|number| !number.is_nan());
    let is_nominal = column.labels().is_some();
    if !is_nominal && known().any(|number| number.fract() != 0.0) {
        return None;
    }
    let (rows, distinct) =
        (known().count(), || known().map(f64::to_bits).collect::<HashSet<_>>().len());
    if is_named_so && rows > 2 && 2 * distinct() > rows {
        Some("it is named like an id")
    } else if rows < FEWEST_ROWS {
        None
    } else if is_nominal {
        (10 * distinct() >= 9 * rows)
            .then_some("nearly every row has a label of its own, like an id")
    } else {
        known()
            .zip(known().skip(1))
            .all(|(number, next)| next == number + 1.0)
            .then_some("it counts the rows, like an id")
    }
}

/// If the class's labels are all numbers, `1` and `1.0` become one, and `NA` is missing. Returns
/// why it is then not a class at all, if so.
pub(super) fn tidy_class(class: &mut Column, source: &Source) -> Option<String> {
    let Values::Nominal { labels, codes } = &mut class.values else { return None };
    let rows = codes.iter().filter(|&&code| code != NO_LABEL).count();
    let number = |label: &String| {
        if is_missing_word(label) { Some(None) } else { source.number(label).map(Some) }
    };
    let Some(numbers) = labels.iter().map(number).collect::<Option<Vec<_>>>() else {
        let is_id = rows >= 2 * FEWEST_ROWS && 10 * labels.len() >= 9 * rows;
        return is_id.then(|| format!("has {} labels in {rows} rows, like an id", labels.len()));
    };
    let (mut by_value, mut kept) = (Labeller::default(), Vec::new());
    let merge = |(label, number): (String, &Option<f64>)| {
        let Some(number) = number else { return NO_LABEL };
        let code = by_value.code(&(number + 0.0).to_string());
        kept.extend((code as usize == kept.len()).then_some(label));
        code
    };
    let new_codes: Vec<_> = labels.drain(..).zip(&numbers).map(merge).collect();
    codes.iter_mut().for_each(|code| *code = *new_codes.get(*code as usize).unwrap_or(&NO_LABEL));
    *labels = kept;

    let (distinct, has_fractions) =
        (labels.len(), numbers.iter().flatten().any(|number| number.fract() != 0.0));
    let is_continuous = match has_fractions {
        true => distinct > 10 || (distinct > 2 && 2 * distinct > rows),
        false => {
            (distinct > 100 && 100 * distinct > rows) || (distinct > 10 && 10 * distinct > rows)
        }
    };
    is_continuous
        .then(|| format!("is continuous, with {distinct} different numbers in {rows} rows"))
}

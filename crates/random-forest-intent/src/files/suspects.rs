//! Columns that a classifier should not learn from, or learn.

use std::collections::{HashMap, HashSet};

use marl_files::{any_number, quoted};

use super::columns::is_missing_word;
use crate::Column;
use crate::names::Names;
use crate::table::{NO_LABEL, Values, recoded};

/// In fewer rows, distinct values say nothing.
const FEWEST_ROWS: usize = 10;
/// A heading that is one of the first kind, or ends in one of the second.
const ID_NAMES: [&str; 4] = ["rowid", "row", "index", "key"];
const ID_ENDINGS: [&str; 7] = ["id", "uuid", "guid", "no", "nr", "number", "code"];

/// Why a column is doubtful.
pub(super) enum Doubt {
    /// It only tells rows apart.
    Sure(&'static str),
    /// It may, or it may be a real attribute.
    Maybe(&'static str),
}

fn is_named_like_an_id(heading: &str) -> bool {
    let words: Vec<_> = heading
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let is_among =
        |word: &str, known: &[&str]| known.iter().any(|known| known.eq_ignore_ascii_case(word));
    match words.as_slice() {
        [] | ["Unnamed", _] => true,
        [.., last] if is_among(last, &ID_ENDINGS) => true,
        // Long enough not to be an ACID or a LIPID.
        [word] => {
            is_among(word, &ID_NAMES)
                || word.ends_with("Id")
                || (word.ends_with("ID") && word.len() > 5)
        }
        [first, ..] => is_among(first, &["id"]),
    }
}

/// Whether this column looks like an id. `heading` is its name in the file.
pub(super) fn id_doubt(column: &Column, heading: &str) -> Option<Doubt> {
    let known =
        || (0..column.len()).map(|row| column.number(row)).filter(|number| !number.is_nan());
    let (is_nominal, is_named_so) = (column.labels().is_some(), is_named_like_an_id(heading));
    if !is_nominal && known().any(|number| number.fract() != 0.0) {
        return None;
    }
    let (rows, distinct) =
        (known().count(), || known().map(f64::to_bits).collect::<HashSet<_>>().len());
    let every_step = |is_so: fn(f64) -> bool| {
        !is_nominal && known().zip(known().skip(1)).all(|(number, next)| is_so(next - number))
    };
    if is_named_so && rows > 2 && 2 * distinct() > rows {
        Some(Doubt::Sure("it is named like an id"))
    } else if rows < FEWEST_ROWS {
        None
    } else if is_nominal && 10 * distinct() >= 9 * rows {
        Some(Doubt::Sure("nearly every row has a label of its own, like an id"))
    } else if every_step(|step| step == 1.0) {
        Some(Doubt::Sure("it counts the rows, like an id"))
    } else if is_named_so && distinct() > FEWEST_ROWS {
        Some(Doubt::Maybe("it is named like an id"))
    } else {
        (every_step(|step| step > 0.0) || every_step(|step| step < 0.0))
            .then_some(Doubt::Maybe("it follows the order of the rows, like an id"))
    }
}

/// If the labels are all numbers, `1` and `1.0` become one, and `NA` is missing.
pub(super) fn merge_numbers(column: &mut Column) {
    let Values::Nominal { labels, codes } = &mut column.values else { return };
    if !labels.iter().all(|label| is_missing_word(label) || any_number(label).is_some()) {
        return;
    }
    let (mut by_value, mut kept) = (HashMap::new(), Vec::new());
    let merge = |label: String| {
        // Long codes, and those with leading zeros, are not amounts.
        let is_code = label.len() > 15 || label.starts_with("00");
        let Some(key) = any_number(&label)
            .map(|number| if is_code { label.clone() } else { (number + 0.0).to_string() })
        else {
            return NO_LABEL;
        };
        *by_value.entry(key).or_insert_with(|| {
            kept.push(label);
            kept.len() as u32 - 1
        })
    };
    let new_codes: Vec<_> = labels.drain(..).map(merge).collect();
    codes.iter_mut().for_each(|code| *code = recoded(*code, &new_codes));
    *labels = kept;
}

/// Why this column is no class, if so.
pub(super) fn why_not_a_class(class: &Column) -> Option<String> {
    let (labels, rows) = (class.labels()?, class.len() - class.missing());
    let numbers: Vec<_> = labels.iter().filter_map(|label| any_number(label)).collect();
    let distinct = numbers.len();
    let is_continuous = match numbers.iter().any(|number| number.fract() != 0.0) {
        true => distinct > 10 || (distinct > 2 && 2 * distinct > rows),
        false => {
            (distinct > 100 && 100 * distinct > rows) || (distinct > 10 && 10 * distinct > rows)
        }
    };
    if is_continuous && 2 * distinct > labels.len() {
        return Some(format!("is continuous, with {distinct} different numbers in {rows} rows"));
    }
    (rows >= 2 * FEWEST_ROWS && 10 * labels.len() >= 9 * rows)
        .then(|| format!("has {} labels in {rows} rows, like an id", labels.len()))
}

/// A sentence on labels that may be mistakes.
pub(super) fn label_note(column: &Column, is_class: bool) -> Option<String> {
    let (labels, name) = (column.labels()?, quoted(&column.name));
    if let Some(label) = Names::new(labels).first_lookalike(labels) {
        return Some(format!(
            "The column {name} spells {} in several ways, and each counts as a label of its own.",
            quoted(label)
        ));
    }
    match labels {
        [only] if is_class => {
            Some(format!("The class {name} has only the label {}.", quoted(only)))
        }
        _ => labels.iter().find(|label| is_class && is_missing_word(label)).map(|label| {
            format!(
                "{} counts as one of the classes; leave the cell blank where the class is unknown.",
                quoted(label)
            )
        }),
    }
}

//! Labels that are numbers, or that may be mistakes.

use std::collections::HashMap;

use marl_files::{any_number, quoted};

use super::notation::is_missing_word;
use crate::Column;
use crate::names::Names;
use crate::table::{NO_LABEL, Values, recoded};

/// In fewer rows, a label for nearly each of them says nothing.
const FEWEST_ROWS: usize = 20;

/// Makes labels one if `key` is the same for them, and missing if it is `None`. It returns the
/// first two that became one.
fn merge(column: &mut Column, key: impl Fn(&str) -> Option<String>) -> Option<[String; 2]> {
    let Values::Nominal { labels, codes } = &mut column.values else { return None };
    let mut by_key = HashMap::new();
    let mut first_merged = None;
    let mut new_codes = Vec::new();
    for label in std::mem::take(labels) {
        let code = key(&label).map(|key| *by_key.entry(key).or_insert(labels.len()));
        new_codes.push(code.map_or(NO_LABEL, |code| code as u32));
        match code {
            Some(code) if code == labels.len() => labels.push(label),
            Some(code) => _ = first_merged.get_or_insert_with(|| [labels[code].clone(), label]),
            None => {}
        }
    }
    codes.iter_mut().for_each(|code| *code = recoded(*code, &new_codes));
    first_merged
}

fn has_only_numbers(column: &Column) -> bool {
    let is_number = |label: &String| is_missing_word(label) || any_number(label).is_some();
    column.labels().is_some_and(|labels| labels.iter().all(is_number))
}

/// If the other labels are all numbers, `NA` is missing.
pub(super) fn drop_missing_words(column: &mut Column) {
    if has_only_numbers(column) {
        merge(column, |label| (!is_missing_word(label)).then(|| label.to_owned()));
    }
}

/// If the classes are all numbers, `1` and `1.0` become one. It returns a sentence if any did.
pub(super) fn merge_equal_numbers(class: &mut Column) -> Option<String> {
    // Long codes, and those with leading zeros, are not amounts.
    let key = |label: &str| match label.len() > 15 || label.starts_with("00") {
        true => Some(label.to_owned()),
        false => any_number(label).map(|number| (number + 0.0).to_string()),
    };
    let merged = has_only_numbers(class).then(|| merge(class, key))??;
    let [first, second] = merged.map(|label| quoted(&label));
    Some(format!(
        "{first} and {second} are the same number, and count as one class; `--nominal` keeps them apart."
    ))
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
    (rows >= FEWEST_ROWS && 10 * labels.len() >= 9 * rows)
        .then(|| format!("has {} labels in {rows} rows, like an id", labels.len()))
}

/// A sentence on labels that differ only in their case, or are the same number.
pub(super) fn lookalike_note(column: &Column) -> Option<String> {
    let labels = column.labels()?;
    let label = Names::new(labels).first_lookalike(labels)?;
    Some(format!(
        "The column {} spells {} in several ways, and each counts as a label of its own.",
        quoted(&column.name),
        quoted(label)
    ))
}

/// A sentence on a label such as `NA`, which may be a missing value or may be Namibia.
pub(super) fn missing_word_note(column: &Column) -> Option<String> {
    let label = column.labels()?.iter().find(|label| is_missing_word(label))?;
    Some(format!(
        "`{label}` counts as a label in the column {}. If it stands for a missing value, say `--missing {label}`.",
        quoted(&column.name)
    ))
}

/// A sentence on what may be wrong with the classes.
pub(super) fn class_note(class: &Column) -> Option<String> {
    if let [only] = class.labels()? {
        let (name, only) = (quoted(&class.name), quoted(only));
        return Some(format!("The class {name} has only the label {only}."));
    }
    lookalike_note(class).or_else(|| missing_word_note(class))
}

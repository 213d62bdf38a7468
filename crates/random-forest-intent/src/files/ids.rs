//! Columns that only tell rows apart. A forest that learns from one scores too well wherever the
//! rows were numbered class by class.

use std::collections::HashSet;

use crate::Column;
use crate::table::MOST_LABELS;

/// In fewer rows, distinct values say nothing.
const FEWEST_ROWS: usize = 10;
/// A heading that starts or ends with one of these names an id.
const ID_WORDS: [&str; 4] = ["id", "uuid", "guid", "rowid"];
/// What R and pandas call the rows' names, apart from any number after it.
const ROW_NAMES: [&str; 6] = ["", "unnamed", "row", "rownames", "row names", "index"];
/// These end the headings of ids, but also of quantities such as `Reynolds number` and `NO`.
const NUMBER_WORDS: [&str; 7] = ["no", "nr", "num", "number", "code", "key", "index"];
/// Things that are given numbers, as in `Order No`.
#[rustfmt::skip]
const NUMBERED_THINGS: [&str; 21] = [
    "account", "case", "client", "code", "customer", "employee", "invoice", "member", "obs", "order",
    "patient", "phone", "policy", "record", "reference", "row", "sample", "serial", "sl", "sr", "ticket",
];
/// Quantities that may well run 1, 2, 3 down a table.
#[rustfmt::skip]
const COUNTED_QUANTITIES: [&str; 17] = [
    "age", "year", "quarter", "month", "week", "day", "hour", "minute", "second", "time", "period",
    "rank", "level", "dose", "size", "depth", "count",
];

/// Why a column is doubtful. Each reason ends in `like an id`.
pub(super) enum Doubt {
    /// It only tells rows apart.
    Sure(&'static str),
    /// It may, or it may be a real attribute.
    Maybe(&'static str),
}

/// What a column's heading says about it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Heading {
    /// Such as `CustomerId`.
    Id,
    /// Such as `index` or `Order No`: an id if hardly any value comes twice.
    IdIfDistinct,
    /// Such as `number`: an id if its values rise down the table in small steps.
    IdIfRising,
    /// Such as `age`.
    Quantity,
    Other,
}

impl Heading {
    pub fn of(heading: &str) -> Self {
        let words = words(heading);
        let words = Vec::from_iter(words.iter().map(String::as_str));
        let is_quantity = |word: &&str| COUNTED_QUANTITIES.contains(&word.trim_end_matches('s'));
        match words.as_slice() {
            _ if heading.is_empty() => Self::Id,
            [word, ..] | [.., word] if ID_WORDS.contains(word) => Self::Id,
            // A heading of digits alone, as in a spectrum, is no row name.
            [] if !heading.starts_with(['.', '#']) => Self::Other,
            _ if ROW_NAMES.contains(&words.join(" ").as_str()) => Self::IdIfDistinct,
            // Long enough not to be an ACID or a LIPID.
            [word] if heading.ends_with("ID") && word.len() > 5 => Self::IdIfDistinct,
            _ if words.iter().any(is_quantity) => Self::Quantity,
            [.., thing, last] if NUMBERED_THINGS.contains(thing) && NUMBER_WORDS.contains(last) => {
                Self::IdIfDistinct
            }
            [.., last] if NUMBER_WORDS.contains(last) || NUMBERED_THINGS.contains(last) => {
                Self::IdIfRising
            }
            _ => Self::Other,
        }
    }
}

/// The runs of letters in lower case, also cut where a capital follows a small letter.
fn words(heading: &str) -> Vec<String> {
    let letters = Vec::from_iter(heading.chars());
    let go_together = |a: &char, b: &char| {
        a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase())
    };
    let runs = letters.chunk_by(go_together).filter(|run| run[0].is_alphabetic());
    runs.map(|run| String::from_iter(run).to_lowercase()).collect()
}

/// Whether this column looks like an id. Row names come first in a table.
pub(super) fn doubt(column: &Column, heading: Heading, is_first: bool) -> Option<Doubt> {
    const NAMED: &str = "it is named like an id";
    const COUNTS: &str = "it counts the rows, like an id";

    let known = || (0..column.len()).map(|row| column.number(row)).filter(|x| !x.is_nan());
    let is_nominal = column.labels().is_some();
    if !is_nominal && known().any(|number| number.fract() != 0.0) {
        return None;
    }
    let rows = known().count();
    let distinct = || match column.labels() {
        Some(labels) if 2 * labels.len() <= rows => labels.len(),
        _ => known().map(f64::to_bits).collect::<HashSet<_>>().len(),
    };
    let is_mostly_distinct = || 10 * distinct() >= 9 * rows;
    let has_sparse_labels = is_nominal && 2 * rows <= column.len() && rows <= MOST_LABELS;
    let every_step = |is_so: fn(f64) -> bool| {
        !is_nominal && known().zip(known().skip(1)).all(|(number, next)| is_so(next - number))
    };
    let least = || known().fold(f64::INFINITY, f64::min);
    let most = || known().fold(f64::NEG_INFINITY, f64::max);
    // Rows may be shuffled, or some of them deleted, after they were numbered.
    let is_shuffled_count =
        || !is_nominal && least() == 1.0 && most() == rows as f64 && distinct() == rows;
    let rises_closely = || every_step(|step| step > 0.0) && most() - least() < 2.0 * rows as f64;
    let numbers_the_rows = || {
        (every_step(|step| step == 1.0) && [0.0, 1.0].contains(&least()))
            || (is_first && is_shuffled_count())
    };
    match heading {
        Heading::Id if rows > 2 && 2 * distinct() > rows => Some(Doubt::Sure(NAMED)),
        Heading::IdIfDistinct if rows > 2 && is_mostly_distinct() => Some(Doubt::Sure(NAMED)),
        _ if rows < FEWEST_ROWS => None,
        // That a remark or a reason was given at all may say much.
        _ if has_sparse_labels && is_mostly_distinct() => {
            Some(Doubt::Maybe("its few filled cells nearly all differ, like an id"))
        }
        _ if is_nominal && is_mostly_distinct() => {
            Some(Doubt::Sure("nearly every row has a label of its own, like an id"))
        }
        Heading::Quantity => None,
        Heading::IdIfRising if rises_closely() => Some(Doubt::Sure(COUNTS)),
        _ if numbers_the_rows() => Some(Doubt::Sure(COUNTS)),
        Heading::Id | Heading::IdIfDistinct if distinct() > FEWEST_ROWS => {
            Some(Doubt::Maybe(NAMED))
        }
        Heading::IdIfRising if is_mostly_distinct() => Some(Doubt::Maybe(NAMED)),
        _ if every_step(|step| step > 0.0) || every_step(|step| step < 0.0) => {
            Some(Doubt::Maybe("it follows the order of the rows, like an id"))
        }
        _ => None,
    }
}

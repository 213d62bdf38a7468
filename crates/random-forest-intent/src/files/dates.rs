//! Dates as numbers.

use std::borrow::Cow;

const ISO_PATTERNS: [&str; 4] =
    ["yyyy-MM-dd", "yyyy-MM-dd HH:mm", "yyyy-MM-dd HH:mm:ss", "yyyy-MM-ddTHH:mm:ss"];
/// The fields that a date's pattern may have, each with its weight in the date's number.
const DATE_FIELDS: [(&str, f64); 6] =
    [("yyyy", 1e4), ("MM", 1e2), ("dd", 1.0), ("HH", 1e-2), ("mm", 1e-4), ("ss", 1e-6)];

/// Whether [`date`] reads this pattern.
pub(super) fn is_plain_date(pattern: &str) -> bool {
    let rest = DATE_FIELDS
        .iter()
        .fold(pattern.replace("'T'", ""), |rest, field| rest.replacen(field.0, "", 1));
    rest.is_ascii() && !rest.contains(|letter: char| letter.is_alphabetic() || letter == '\'')
}

/// A date as the number `yyyyMMdd.HHmmss`. Trees need only its order.
pub(super) fn date(text: &str, pattern: &str) -> Option<f64> {
    let pattern = if pattern.contains('\'') {
        pattern.replace("'T'", "T").into()
    } else {
        Cow::from(pattern)
    };
    let fits = |(letter, wanted): (u8, u8)| {
        if b"yMdHms".contains(&wanted) { letter.is_ascii_digit() } else { letter == wanted }
    };
    if text.len() != pattern.len() || !text.bytes().zip(pattern.bytes()).all(fits) {
        return None;
    }
    let field = |&(name, weight): &(&str, f64)| match pattern.find(name) {
        Some(start) => {
            Some(weight * f64::from(text.get(start..start + name.len())?.parse::<u16>().ok()?))
        }
        None => Some(0.0),
    };
    DATE_FIELDS.iter().map(field).sum()
}

pub(super) fn iso_date(text: &str) -> Option<f64> {
    ISO_PATTERNS.iter().find_map(|pattern| date(text, pattern))
}

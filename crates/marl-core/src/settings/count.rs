//! Whole numbers as people type them.

use toml::Value;

/// A float holds every whole number below this exactly.
const EXACT_LIMIT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Reads a whole number, 0 or more, which may have underscores, an exponent, or one of the endings
/// `k`, `M` and `G` in either case.
///
/// ```
/// use marl_core::settings::parse_count;
///
/// for text in ["1500000", "1_500_000", "1.5e6", "1500k", "1.5M"] {
///     assert_eq!(parse_count(text), Some(1_500_000));
/// }
/// assert_eq!(parse_count("1.5"), None);
/// ```
pub fn parse_count(text: &str) -> Option<u64> {
    let digits = text.trim().replace('_', "").to_ascii_lowercase();
    if let Ok(count) = digits.parse() {
        return Some(count);
    }
    // Much of the world writes a thousand as `1.000`, which must not be read as 1.
    if digits.ends_with(".000") {
        return None;
    }
    // An ending becomes an exponent, because multiplying would round 1.1k off its whole number.
    let scientific = digits.replace('k', "e3").replace('m', "e6").replace('g', "e9");
    let ends_in_place = !digits.trim_end_matches(['k', 'm', 'g']).contains(['k', 'm', 'g']);
    let number: f64 = scientific.parse().ok().filter(|_| ends_in_place)?;
    let is_count = (0.0..EXACT_LIMIT).contains(&number) && number.fract() == 0.0;
    is_count.then_some(number as u64)
}

/// A count, or a list of them, as TOML's integers.
pub(crate) fn as_counts(value: &Value) -> Option<Value> {
    let count = match value {
        Value::Integer(_) => return Some(value.clone()),
        Value::Array(items) => {
            return items.iter().map(as_counts).collect::<Option<_>>().map(Value::Array);
        }
        // A smaller one may have been written as `100.000`, with a point between its thousands.
        Value::Float(number) if *number >= 1000.0 => parse_count(&number.to_string())?,
        Value::String(text) => parse_count(text)?,
        _ => return None,
    };
    i64::try_from(count).ok().map(Value::Integer)
}

/// For serde's `deserialize_with`.
#[cfg(feature = "learn")]
pub(crate) fn deserialize_count<'de, D: serde::Deserializer<'de>>(
    from: D,
) -> Result<usize, D::Error> {
    let value: Value = serde::Deserialize::deserialize(from)?;
    as_counts(&value).unwrap_or(value).try_into().map_err(serde::de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_exactly_or_not_at_all() {
        for (text, count) in [
            ("0", 0),
            ("1e5", 100_000),
            ("1E+5", 100_000),
            ("10k", 10_000),
            ("10K", 10_000),
            ("2M", 2_000_000),
            ("8.2m", 8_200_000),
            ("1G", 1_000_000_000),
            ("10_000", 10_000),
            ("2000.0", 2000),
            ("18446744073709551615", u64::MAX),
        ] {
            assert_eq!(parse_count(text), Some(count), "{text}");
        }
        for text in [
            "", "k", "-1", "1.5", "1e-1", "1k5", "1kk", "1e3k", "1,5", "1.000", "1e19", "inf",
            "nan",
        ] {
            assert_eq!(parse_count(text), None, "{text}");
        }
    }
}

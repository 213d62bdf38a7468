//! Cells as whole numbers that sort as their values do, so that one comparison serves every test.

/// A number's place among all numbers, a label's [own](of_label), or [`BLANK`].
pub(crate) type Key = u64;

/// The key of a missing value. It lies below every other.
pub(crate) const BLANK: Key = 0;

pub(crate) const LAST_FLAG: usize = 63;
pub(crate) const SIGN: u64 = 1 << 63;

/// NaN is blank. No number has the greatest key.
#[inline(always)]
pub(crate) fn of_number(number: f64) -> Key {
    // Adding zero makes -0 and 0 one value.
    let bits = (number + 0.0).to_bits();
    // Negative numbers' bits sort backwards, so all of theirs are flipped.
    let flipped = ((bits as i64) >> 63) as u64 | SIGN;
    if number.is_nan() { BLANK } else { bits ^ flipped }
}

/// The number that has this key.
pub(crate) fn number(key: Key) -> f64 {
    f64::from_bits(if key & SIGN == 0 { !key } else { key ^ SIGN })
}

/// The key of a label, by its ordinal: 0 for a blank, and else its code plus 1.
///
/// The lowest six bits pick one of a test's 64 flags, of which the last serves all later labels.
#[inline(always)]
pub(crate) fn of_label(ordinal: usize) -> Key {
    (ordinal << 6 | ordinal.min(LAST_FLAG)) as Key
}

/// The ordinal of the label that has this key.
#[inline(always)]
pub(crate) fn ordinal(key: Key) -> usize {
    (key >> 6) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_sort_as_numbers_do_and_give_them_back() {
        let numbers = [f64::MIN, -1.5, -5e-324, 0.0, 5e-324, 1.0, f64::MAX, f64::INFINITY];
        let keys = numbers.map(of_number);
        assert!(keys.is_sorted_by(|a, b| a < b) && BLANK < keys[0] && keys[7] < Key::MAX);
        assert_eq!(keys.map(number), numbers);
        assert_eq!([of_number(-0.0), of_number(f64::NAN)], [of_number(0.0), BLANK]);
    }
}

//! Cells as whole numbers that sort as their values do, so that one comparison serves every test.

/// A number's place among all numbers, a label's code plus 1, or [`BLANK`].
pub(crate) type Key = u64;

/// The key of a missing value. It lies below every other.
pub(crate) const BLANK: Key = 0;

const SIGN: u64 = 1 << 63;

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

#[inline(always)]
pub(crate) fn of_label(code: usize) -> Key {
    code as Key + 1
}

/// The code of the label that has this key, unless it is blank.
#[inline(always)]
pub(crate) fn label(key: Key) -> Option<usize> {
    (key as usize).checked_sub(1)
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

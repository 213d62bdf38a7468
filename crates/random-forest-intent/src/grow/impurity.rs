//! Entropy and Gini's impurity, on vectors of any width, rounded alike on every machine.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2};

use pulp::{Scalar, Simd, cast};

use crate::Criterion;

impl Criterion {
    /// One class's part in a node's impurity times the node's weight, which is `total`.
    ///
    /// Both forms stay accurate in large, nearly pure nodes: the logarithm is of the share, not of the
    /// weight, and the other classes' weight is exact where 1 less the share would not be.
    #[inline(always)]
    pub(super) fn term<S: Simd>(self, simd: S, weight: S::f32s, total: Total<S>) -> S::f32s {
        let share = simd.mul_f32s(weight, total.reciprocal);
        match self {
            Self::InformationGain => {
                simd.mul_f32s(weight, minus_ln(simd, simd.max_f32s(share, simd.splat_f32s(1e-20))))
            }
            Self::Gini => simd.mul_f32s(share, simd.sub_f32s(total.weight, weight)),
        }
    }

    /// The impurity of classes with these weights, times their `total`.
    #[inline(always)]
    pub(super) fn impurity(self, weights: impl IntoIterator<Item = f32>, total: f32) -> f32 {
        let total = Total::new(Scalar, total);
        weights.into_iter().map(|weight| self.term(Scalar, weight, total)).sum()
    }

    /// A smaller gain may be an error of rounding, in a node of this `impurity` and `weight`.
    #[inline(always)]
    pub(super) fn least_gain(self, impurity: f32, weight: f32) -> f32 {
        5e-7 * if self == Self::Gini { impurity } else { weight }
    }
}

/// A node's weight, with the one division that its terms share.
#[derive(Clone, Copy)]
pub(super) struct Total<S: Simd> {
    weight: S::f32s,
    reciprocal: S::f32s,
}

impl<S: Simd> Total<S> {
    #[inline(always)]
    pub fn new(simd: S, weight: S::f32s) -> Self {
        Self { weight, reciprocal: simd.div_f32s(simd.splat_f32s(1.0), weight) }
    }
}

/// The natural logarithm of a positive number.
#[inline(always)]
pub(super) fn ln(x: f32) -> f32 {
    -minus_ln(Scalar, x)
}

/// Within 3e-6. No product is fused with a sum, because not every processor can.
#[inline(always)]
fn minus_ln<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    // A whole number in this one's lowest bits adds to its value.
    const HOLDER: f32 = 8_388_608.0;
    let (number, bits) = (|x: f32| simd.splat_f32s(x), |x: u32| simd.splat_u32s(x));
    // x is a power of two, times a number within a factor of the root of 2 from 1.
    let root = FRAC_1_SQRT_2.to_bits();
    let shifted = simd.add_u32s(cast(x), bits(1f32.to_bits() - root));
    let near_one = cast(simd.add_u32s(simd.and_u32s(shifted, bits((1 << 23) - 1)), bits(root)));
    let biased =
        simd.add_u32s(simd.wrapping_dyn_shr_u32s(shifted, bits(23)), bits(HOLDER.to_bits()));
    let halvings = simd.sub_f32s(number(HOLDER + 127.0), cast(biased));

    let ratio =
        simd.div_f32s(simd.sub_f32s(number(1.0), near_one), simd.add_f32s(number(1.0), near_one));
    let square = simd.mul_f32s(ratio, ratio);
    let series = simd.add_f32s(number(2.0 / 3.0), simd.mul_f32s(square, number(0.4)));
    let series = simd.add_f32s(number(2.0), simd.mul_f32s(square, series));
    simd.add_f32s(simd.mul_f32s(halvings, number(LN_2)), simd.mul_f32s(ratio, series))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_logarithm_is_near_the_standard_one() {
        for x in (0..3000).map(|step| 0.997_f32.powi(step)) {
            assert!((super::minus_ln(pulp::Scalar, x) + x.ln()).abs() < 3e-6, "{x}");
        }
    }
}

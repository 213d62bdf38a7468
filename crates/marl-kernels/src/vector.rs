//! Loops over short rows.
//!
//! They work in blocks of 16 because the compiler's own vector loops start at 64 elements, which
//! most rows never reach. Callers inline them into [`vectorised`].

use std::ops::Range;

use pulp::Arch;
use wide::f32x4;

pub(crate) const BLOCK: usize = 16;

/// A softmax's weight counts as zero this far below the largest score, which keeps slow subnormal
/// numbers out.
pub(crate) const NEGLIGIBLE_SCORE: f32 = -40.0;

/// Runs an `#[inline(always)]` closure with the instructions of `arch`. Naming `FnOnce` here is what
/// has the closure inlined: given straight to `dispatch`, it may be called through a portable shim.
#[inline(always)]
pub(crate) fn vectorised<R>(arch: Arch, work: impl FnOnce() -> R) -> R {
    arch.dispatch(work)
}

/// The `index`th run of `width` values.
#[inline(always)]
pub(crate) fn span(index: usize, width: usize) -> Range<usize> {
    index * width..(index + 1) * width
}

/// `output[i] = combine(output[i], input[i])`
#[inline(always)]
pub(crate) fn update(output: &mut [f32], input: &[f32], combine: impl Fn(f32, f32) -> f32) {
    debug_assert_eq!(output.len(), input.len());
    let (output, input) = update_blocks::<BLOCK>(output, input, &combine);
    let (output, input) = update_blocks::<{ BLOCK / 2 }>(output, input, &combine);
    update_blocks::<1>(output, input, &combine);
}

/// Keeps the compiler from vectorising across blocks, which it would do with slow gathers.
#[inline(always)]
fn end_block() {
    std::hint::black_box(());
}

/// Returns what is left after the whole blocks.
#[inline(always)]
fn update_blocks<'a, 'b, const LANES: usize>(
    output: &'a mut [f32],
    input: &'b [f32],
    combine: &impl Fn(f32, f32) -> f32,
) -> (&'a mut [f32], &'b [f32]) {
    let (output_blocks, output_rest) = output.as_chunks_mut::<LANES>();
    let (input_blocks, input_rest) = input.as_chunks::<LANES>();
    for (output, input) in output_blocks.iter_mut().zip(input_blocks) {
        let (mut block, input) = (*output, *input);
        for lane in 0..LANES {
            block[lane] = combine(block[lane], input[lane]);
        }
        *output = block;
        end_block();
    }
    (output_rest, input_rest)
}

/// `output[i] = combine(output[i], first[i], second[i])`
#[inline(always)]
pub(crate) fn update_two(
    output: &mut [f32],
    first: &[f32],
    second: &[f32],
    combine: impl Fn(f32, f32, f32) -> f32,
) {
    let (blocks, rest) = output.as_chunks_mut::<BLOCK>();
    let ((firsts, first_rest), (seconds, second_rest)) =
        (first.as_chunks::<BLOCK>(), second.as_chunks::<BLOCK>());
    for ((output, first), second) in blocks.iter_mut().zip(firsts).zip(seconds) {
        let (mut block, first, second) = (*output, *first, *second);
        for lane in 0..BLOCK {
            block[lane] = combine(block[lane], first[lane], second[lane]);
        }
        *output = block;
        end_block();
    }
    for ((output, first), second) in rest.iter_mut().zip(first_rest).zip(second_rest) {
        *output = combine(*output, *first, *second);
    }
}

/// `x.exp()` within 3e-7 of its value, for `x` within 80 of zero. It has no branch and no call, so
/// that a loop around it is vectorised at any width.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    // Adding this rounds to a whole number, and leaves that number in the lowest bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = x.clamp(-80.0, 80.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let whole = shifted - ROUNDER;
    // ln 2 in two parts, of which the first multiplies exactly.
    let rest = x - whole * 0.693_359_4 + whole * 2.121_944_4e-4;
    let tail = 1.0 / 24.0 + rest * (1.0 / 120.0 + rest * (1.0 / 720.0));
    let series = 1.0 + rest * (1.0 + rest * (0.5 + rest * (1.0 / 6.0 + rest * tail)));
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

#[inline(always)]
pub(crate) fn logistic(x: f32) -> f32 {
    1.0 / (1.0 + exp(-x))
}

#[inline(always)]
pub(crate) fn tanh(x: f32) -> f32 {
    2.0 * logistic(2.0 * x) - 1.0
}

/// Copies without the call to `memcpy`, which costs more than a row of one or two numbers.
#[inline(always)]
pub(crate) fn copy_row(output: &mut [f32], input: &[f32]) {
    match (output, input) {
        ([a], [x]) => *a = *x,
        ([a, b], [x, y]) => (*a, *b) = (*x, *y),
        (output, input) => output.copy_from_slice(input),
    }
}

/// `output += scale * input`
#[inline(always)]
pub(crate) fn add_scaled(output: &mut [f32], scale: f32, input: &[f32]) {
    update(output, input, |sum, value| sum + scale * value);
}

/// Adds every row of `matrix` to `sums`.
#[inline(always)]
pub(crate) fn add_rows(sums: &mut [f32], matrix: &[f32]) {
    for row in matrix.chunks_exact(sums.len()) {
        update(sums, row, |sum, value| sum + value);
    }
}

#[inline(always)]
pub(crate) fn dot<S: pulp::Simd>(simd: S, left: &[f32], right: &[f32]) -> f32 {
    let (left_vectors, left_rest) = S::as_simd_f32s(left);
    let (right_vectors, right_rest) = S::as_simd_f32s(right);
    let mut sum = 0.0;
    if !left_vectors.is_empty() {
        let mut sums = simd.splat_f32s(0.0);
        for (&left, &right) in left_vectors.iter().zip(right_vectors) {
            sums = simd.mul_add_e_f32s(left, right, sums);
        }
        sum = simd.reduce_sum_f32s(sums);
    }
    let ((left_fours, left_rest), (right_fours, right_rest)) =
        (left_rest.as_chunks(), right_rest.as_chunks());
    if !left_fours.is_empty() {
        let mut sums = f32x4::ZERO;
        for (&left, &right) in left_fours.iter().zip(right_fours) {
            sums += f32x4::from_array(left) * f32x4::from_array(right);
        }
        sum += sums.reduce_add();
    }
    for (left, right) in left_rest.iter().zip(right_rest) {
        sum += left * right;
    }
    sum
}

/// `exp` of scores less their largest, with the negligible ones as zero.
pub(crate) fn exponentiate(scores: &mut [f32]) {
    let exp = |x: f32x4| x.simd_lt(f32x4::splat(NEGLIGIBLE_SCORE)).select(f32x4::ZERO, x.exp());
    let (fours, rest) = scores.as_chunks_mut();
    for four in fours {
        *four = exp(f32x4::from_array(*four)).to_array();
    }
    for score in rest {
        *score = exp(f32x4::splat(*score)).to_array()[0];
    }
}

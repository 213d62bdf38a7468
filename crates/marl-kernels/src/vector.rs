//! Loops over short rows.
//!
//! They work in blocks of 16 because the compiler's own vector loops start at 64 elements, which
//! most rows never reach. Callers inline them into [`pulp::Arch::dispatch`].

const BLOCK: usize = 16;

/// `output[i] = combine(output[i], input[i])`
#[inline(always)]
pub(crate) fn update(output: &mut [f32], input: &[f32], combine: impl Fn(f32, f32) -> f32) {
    debug_assert_eq!(output.len(), input.len());
    let (output_blocks, output_rest) = output.as_chunks_mut::<BLOCK>();
    let (input_blocks, input_rest) = input.as_chunks::<BLOCK>();
    for (output, input) in output_blocks.iter_mut().zip(input_blocks) {
        let (mut block, input) = (*output, *input);
        for lane in 0..BLOCK {
            block[lane] = combine(block[lane], input[lane]);
        }
        *output = block;
    }
    for (output, &input) in output_rest.iter_mut().zip(input_rest) {
        *output = combine(*output, input);
    }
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
    let mut sums = simd.splat_f32s(0.0);
    for (&left, &right) in left_vectors.iter().zip(right_vectors) {
        sums = simd.mul_add_e_f32s(left, right, sums);
    }
    let mut sum = simd.reduce_sum_f32s(sums);
    for (left, right) in left_rest.iter().zip(right_rest) {
        sum += left * right;
    }
    sum
}

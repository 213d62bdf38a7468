//! Matrix products for matrices that fit in cache.
//!
//! General libraries repack both sides on every call, which costs as much as the product at a
//! network's sizes. This copies only a right side that is used often enough to repay it, and applies
//! bias and ReLU while the sums are still in registers.

mod panel;
mod sides;

use std::ops::Add;

use pulp::{Arch, Simd, WithSimd};

use crate::buffer::Buffer;
use crate::vector::{copy_row, dot, update};
use panel::Panel;
use sides::panels;
pub(crate) use sides::{Left, Right, transpose};

/// The widest product that counts as narrow, such as a value or one action.
const NARROW: usize = 2;
/// From this many rows on, a product gains by a right side that is aligned and has no gaps.
const ROWS_WORTH_PACKING: usize = 32;

/// What happens to a product on its way to the output.
#[derive(Clone, Copy)]
pub(crate) enum Finish<'a> {
    Store,
    /// Adds it to what the output holds.
    Add,
    Bias(&'a [f32]),
    BiasRelu(&'a [f32]),
    /// Keeps it where this matrix of the output's shape is positive: ReLU's gradient.
    WherePositive(&'a [f32]),
}

/// `output = finish(left * right)`, where `right` and `output` are row-major and `width` wide.
pub(crate) fn multiply(
    arch: Arch,
    output: &mut [f32],
    left: Left,
    right: &[f32],
    width: usize,
    finish: Finish,
) {
    let is_band = left.values.len() != left.rows * left.columns;
    let product = Product::new(output, left, Right::Plain(right), width, finish);
    if width > NARROW || left.columns <= NARROW || product.output.is_empty() || is_band {
        return arch.dispatch(product);
    }

    // A few columns would leave most of each vector idle, so work on the product's transpose.
    let (columns, depth) = (transpose(right, left.columns, width), left.columns);
    let mut sums = Buffer::uncleared(output.len());
    if left.column_stride == 1 {
        arch.dispatch(Dots { output: &mut sums, rows: left.values, columns: &columns, depth });
    } else {
        let (right, flipped) = (left.values, Left::new(&columns, width, depth));
        let (output, finish) = (&mut *sums, Finish::Store);
        arch.dispatch(Product::new(output, flipped, Right::Plain(right), left.rows, finish));
        sums = transpose(&sums, width, left.rows);
    }
    for (row, (output, sums)) in output.chunks_exact_mut(width).zip(sums.chunks(width)).enumerate()
    {
        finish.apply_to_row(output, sums, row * width, 0);
    }
}

/// As [`multiply`], for any form of the right side.
pub(crate) fn multiply_by(
    arch: Arch,
    output: &mut [f32],
    left: Left,
    right: Right,
    width: usize,
    finish: Finish,
) {
    match right {
        Right::Transposed(values) if width <= NARROW => {
            multiply(arch, output, left, &transpose(values, width, left.columns), width, finish)
        }
        _ => arch.dispatch(Product::new(output, left, right, width, finish)),
    }
}

/// The dot product of each of `rows` with each of `columns`.
struct Dots<'a> {
    output: &'a mut [f32],
    rows: &'a [f32],
    columns: &'a [f32],
    depth: usize,
}

impl WithSimd for Dots<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (mut output, columns) = (self.output.iter_mut(), self.columns.chunks_exact(self.depth));
        for row in self.rows.chunks_exact(self.depth) {
            for (column, sum) in columns.clone().zip(&mut output) {
                *sum = dot(simd, row, column);
            }
        }
    }
}

struct Product<'a> {
    output: &'a mut [f32],
    left: Left<'a>,
    right: Right<'a>,
    width: usize,
    finish: Finish<'a>,
}

impl<'a> Product<'a> {
    fn new(
        output: &'a mut [f32],
        left: Left<'a>,
        right: Right<'a>,
        width: usize,
        finish: Finish<'a>,
    ) -> Self {
        if let Right::Plain(values) | Right::Transposed(values) = right {
            assert_eq!(values.len(), left.columns * width);
        }
        assert_eq!(output.len(), left.rows * width);
        match finish {
            Finish::Store | Finish::Add => {}
            Finish::Bias(bias) | Finish::BiasRelu(bias) => assert_eq!(bias.len(), width),
            Finish::WherePositive(gate) => assert_eq!(gate.len(), output.len()),
        }
        Self { output, left, right, width, finish }
    }
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { left, width, finish, .. } = self;
        for (index, (columns, padded)) in panels::<S>(width).enumerate() {
            // Masked loads are slow on some processors, so ragged columns work on copies.
            let mut ragged =
                (columns.len() < padded).then(|| Buffer::uncleared(left.rows * padded));
            let (first, mut packed) = (columns.start, None);
            let is_tidy = |values: &[f32]| {
                padded == width && values.as_ptr().addr().is_multiple_of(size_of::<S::f32s>())
            };
            let (right, stride) = match self.right {
                Right::Packed(panels) => (&*panels[index], padded),
                Right::Plain(values)
                    if ragged.is_none() && (left.rows < ROWS_WORTH_PACKING || is_tidy(values)) =>
                {
                    (values.get(first..).unwrap_or_default(), width)
                }
                right => {
                    (&**packed.insert(right.pack([left.columns, width], columns, padded)), padded)
                }
            };
            let (mut panel, start) = match &mut ragged {
                Some(output) => {
                    (Panel { output, left, right, stride, width: padded, finish: Finish::Store }, 0)
                }
                None => (Panel { output: self.output, left, right, stride, width, finish }, first),
            };
            // As many rows at once as the registers hold.
            match padded / S::F32_LANES {
                4 => panel.fill::<S, 6, 4>(simd, start),
                3 => panel.fill::<S, 8, 3>(simd, start),
                2 if S::REGISTER_COUNT >= 32 => panel.fill::<S, 8, 2>(simd, start),
                2 => panel.fill::<S, 6, 2>(simd, start),
                _ => panel.fill::<S, 8, 1>(simd, start),
            }
            for (row, sums) in
                ragged.as_deref().unwrap_or_default().chunks_exact(padded).enumerate()
            {
                finish.apply_to_row(
                    &mut self.output[row * width..][first..width],
                    sums,
                    row * width,
                    first,
                );
            }
        }
    }
}

impl Finish<'_> {
    /// Finishes the columns from `first` on, in the row that starts at `start`.
    #[inline(always)]
    fn apply_to_row(self, output: &mut [f32], sums: &[f32], start: usize, first: usize) {
        let columns = output.len();
        match self {
            Self::Add => update(output, &sums[..columns], f32::add),
            _ => copy_row(output, &sums[..columns]),
        }
        match self {
            Self::Store | Self::Add => {}
            Self::Bias(bias) => update(output, &bias[first..], f32::add),
            Self::BiasRelu(bias) => update(output, &bias[first..], |sum, b| (sum + b).max(0.0)),
            Self::WherePositive(gate) => {
                let gate = &gate[start + first..][..columns];
                update(output, gate, |sum, gate| if gate > 0.0 { sum } else { 0.0 });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, instruction_sets, random_values};

    #[test]
    fn products_match_a_triple_loop_on_every_instruction_set() {
        for arch in instruction_sets() {
            for (rows, depth) in [(1, 1), (5, 0), (0, 3), (1, 9), (7, 5), (17, 33), (37, 21)] {
                for width in [1, 2, 8, 15, 16, 17, 40, 48, 64, 70, 131] {
                    check(arch, rows, depth, width);
                }
            }
        }
    }

    fn check(arch: Arch, rows: usize, depth: usize, width: usize) {
        let (left, right) = (random_values(rows * depth, 1), random_values(depth * width, 2));
        let (bias, old) = (random_values(width, 3), random_values(rows * width, 4));
        let flipped = transpose(&left, rows, depth);
        let sides = [Left::new(&left, rows, depth), Left::new(&flipped, depth, rows).transposed()];
        type Naive<'a> = &'a dyn Fn(f32, usize) -> f32;
        let finishes: [(Finish, Naive); 5] = [
            (Finish::Store, &|sum, _| sum),
            (Finish::Add, &|sum, i| sum + old[i]),
            (Finish::Bias(&bias), &|sum, i| sum + bias[i % width]),
            (Finish::BiasRelu(&bias), &|sum, i| (sum + bias[i % width]).max(0.0)),
            (Finish::WherePositive(&old), &|sum, i| if old[i] > 0.0 { sum } else { 0.0 }),
        ];
        let sum = |i: usize| -> f32 {
            (0..depth).map(|k| left[i / width * depth + k] * right[k * width + i % width]).sum()
        };
        for (finish, naive) in finishes {
            let expected: Vec<_> = (0..rows * width).map(|i| naive(sum(i), i)).collect();
            for side in sides {
                let mut output = old.clone();
                multiply(arch, &mut output, side, &right, width, finish);
                assert_close(&output, &expected);
                let turned = transpose(&right, depth, width);
                let panels = Right::Plain(&right).packed(arch, [depth, width]);
                for right in [Right::Transposed(&turned), Right::Packed(&panels)] {
                    output.copy_from_slice(&old);
                    multiply_by(arch, &mut output, side, right, width, finish);
                    assert_close(&output, &expected);
                }
            }
        }
    }
}

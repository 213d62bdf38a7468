//! Matrix products for matrices that fit in cache.
//!
//! General libraries repack both sides on every call, which costs as much as the product at a
//! network's sizes. This reads them in place, and applies bias and ReLU while the sums are still
//! in registers.
#![allow(unsafe_code)]

use std::ops::{Add, Range};

use pulp::{Arch, Simd, WithSimd};

use wide::f32x4;

use crate::buffer::Buffer;
use crate::vector::{copy_row, dot, update};

/// The widest product that counts as narrow, such as a value or one action.
const NARROW: usize = 2;

/// The left side of a product: a row-major matrix or its transpose.
#[derive(Clone, Copy)]
pub(crate) struct Left<'a> {
    values: &'a [f32],
    rows: usize,
    columns: usize,
    row_stride: usize,
    column_stride: usize,
}

impl<'a> Left<'a> {
    pub fn new(values: &'a [f32], rows: usize, columns: usize) -> Self {
        assert_eq!(values.len(), rows * columns);
        Self { values, rows, columns, row_stride: columns, column_stride: 1 }
    }

    /// Some of the columns of a matrix that is not transposed.
    pub fn band(self, columns: Range<usize>) -> Self {
        assert!(self.column_stride == 1 && columns.end <= self.columns);
        Self { values: &self.values[columns.start..], columns: columns.len(), ..self }
    }

    pub fn transposed(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            row_stride: self.column_stride,
            column_stride: self.row_stride,
            ..self
        }
    }
}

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
    assert_eq!(right.len(), left.columns * width);
    assert_eq!(output.len(), left.rows * width);
    match finish {
        Finish::Store | Finish::Add => {}
        Finish::Bias(bias) | Finish::BiasRelu(bias) => assert_eq!(bias.len(), width),
        Finish::WherePositive(gate) => assert_eq!(gate.len(), output.len()),
    }
    let is_band = left.values.len() != left.rows * left.columns;
    if width > NARROW || left.columns <= NARROW || output.is_empty() || is_band {
        return arch.dispatch(Product { output, left, right, width, finish });
    }

    // A few columns would leave most of each vector idle, so work on the product's transpose.
    let (columns, depth) = (transpose(right, left.columns, width), left.columns);
    let mut sums = Buffer::uncleared(output.len());
    if left.column_stride == 1 {
        arch.dispatch(Dots { output: &mut sums, rows: left.values, columns: &columns, depth });
    } else {
        let (right, flipped) = (left.values, Left::new(&columns, width, depth));
        let (output, finish) = (&mut *sums, Finish::Store);
        arch.dispatch(Product { output, left: flipped, right, width: left.rows, finish });
        sums = transpose(&sums, width, left.rows);
    }
    for (row, (output, sums)) in output.chunks_exact_mut(width).zip(sums.chunks(width)).enumerate()
    {
        finish.apply_to_row(output, sums, row * width, 0);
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

/// The transpose of a row-major matrix.
pub(crate) fn transpose(matrix: &[f32], rows: usize, columns: usize) -> Buffer {
    let mut output = Buffer::uncleared(matrix.len());
    let target = &mut *output;
    let (whole_rows, whole_columns) = (rows - rows % 4, columns - columns % 4);
    for column in (0..whole_columns).step_by(4) {
        let mut lines = target[column * rows..].chunks_exact_mut(rows.max(1));
        let mut lines = [(); 4].map(|()| lines.next().unwrap_or_default().as_chunks_mut::<4>().0);
        for (block, source) in matrix.chunks_exact(4 * columns).enumerate() {
            let read =
                |row: usize| f32x4::from_array(source[row * columns + column..].as_chunks().0[0]);
            let turned = f32x4::transpose([read(0), read(1), read(2), read(3)]);
            for (line, values) in lines.iter_mut().zip(turned) {
                line[block] = values.to_array();
            }
        }
    }
    for row in 0..rows {
        let done = if row < whole_rows { whole_columns } else { 0 };
        for column in done..columns {
            target[column * rows + row] = matrix[row * columns + column];
        }
    }
    output
}

struct Product<'a> {
    output: &'a mut [f32],
    left: Left<'a>,
    right: &'a [f32],
    width: usize,
    finish: Finish<'a>,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { output, left, right, width, finish } = self;
        let panel_width = if S::REGISTER_COUNT >= 32 { 4 } else { 2 } * S::F32_LANES;
        for first in (0..width).step_by(panel_width) {
            let columns = (width - first).min(panel_width);
            let padded = columns.next_multiple_of(S::F32_LANES);
            let (mut padded_right, mut padded_output) = (None, None);
            let mut panel = if columns == padded {
                Product { output, left, right, width, finish }
            } else {
                // Masked loads are slow on some processors, so ragged columns work on a copy.
                let padded_right = padded_right.insert(Buffer::zeros(left.columns * padded));
                let padded_output = padded_output.insert(Buffer::uncleared(left.rows * padded));
                for (copy, row) in padded_right.chunks_exact_mut(padded).zip(right.chunks(width)) {
                    copy_row(&mut copy[..columns], &row[first..]);
                }
                let (output, right) = (&mut **padded_output, &**padded_right);
                Product { output, left, right, width: padded, finish: Finish::Store }
            };
            let start = if columns == padded { first } else { 0 };
            // As many rows at once as the registers hold.
            match padded / S::F32_LANES {
                4 => panel.fill::<S, 6, 4>(simd, start),
                3 => panel.fill::<S, 8, 3>(simd, start),
                2 if S::REGISTER_COUNT >= 32 => panel.fill::<S, 8, 2>(simd, start),
                2 => panel.fill::<S, 6, 2>(simd, start),
                _ => panel.fill::<S, 8, 1>(simd, start),
            }
            for (row, sums) in
                padded_output.as_deref().unwrap_or_default().chunks_exact(padded).enumerate()
            {
                finish.apply_to_row(
                    &mut output[row * width..][first..width],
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

// Indexed loops with constant bounds and no branch unroll, which keeps the sums in registers.
#[allow(clippy::needless_range_loop)]
impl Product<'_> {
    /// Works out `VECTORS` vectors of columns, from `column` on.
    #[inline(always)]
    fn fill<S: Simd, const ROWS: usize, const VECTORS: usize>(&mut self, simd: S, column: usize) {
        let mut row = 0;
        while row + ROWS <= self.left.rows {
            self.tile::<S, ROWS, VECTORS>(simd, row, column);
            row += ROWS;
        }
        while row + 2 <= self.left.rows {
            self.tile::<S, 2, VECTORS>(simd, row, column);
            row += 2;
        }
        if row < self.left.rows {
            self.tile::<S, 1, VECTORS>(simd, row, column);
        }
    }

    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        row: usize,
        column: usize,
    ) {
        let Left { values, rows, columns: depth, row_stride, column_stride } = self.left;
        let (lanes, width, zero) = (S::F32_LANES, self.width, simd.splat_f32s(0.0));
        assert!(row + ROWS <= rows && column + VECTORS * lanes <= width);

        let mut sums = [[zero; VECTORS]; ROWS];
        for k in 0..depth {
            let mut right = [zero; VECTORS];
            for v in 0..VECTORS {
                // SAFETY: `right` has `depth` rows of `width`, and the columns were just checked.
                right[v] = unsafe { load::<S>(self.right, k * width + column + v * lanes) };
            }
            for r in 0..ROWS {
                // SAFETY: the row and column are in range, and `Left::new` checked the length.
                let left =
                    unsafe { values.get_unchecked((row + r) * row_stride + k * column_stride) };
                for v in 0..VECTORS {
                    sums[r][v] = simd.mul_add_e_f32s(simd.splat_f32s(*left), right[v], sums[r][v]);
                }
            }
        }

        // Replaces each sum, given `other`'s vector at the same place. A stride of 0 repeats a row.
        macro_rules! combine {
            ($values:expr, $stride:expr, |$sum:ident, $other:ident| $result:expr) => {
                for r in 0..ROWS {
                    for v in 0..VECTORS {
                        let index = (row + r) * $stride + column + v * lanes;
                        // SAFETY: `multiply` checked that it is a row, or has the output's shape.
                        let ($sum, $other) = (sums[r][v], unsafe { load::<S>($values, index) });
                        sums[r][v] = $result;
                    }
                }
            };
        }
        match self.finish {
            Finish::Store => {}
            Finish::Add => combine!(self.output, width, |sum, old| simd.add_f32s(sum, old)),
            Finish::Bias(bias) => combine!(bias, 0, |sum, bias| simd.add_f32s(sum, bias)),
            Finish::BiasRelu(bias) => {
                combine!(bias, 0, |sum, bias| simd.max_f32s(zero, simd.add_f32s(sum, bias)))
            }
            Finish::WherePositive(gate) => combine!(gate, width, |sum, gate| {
                simd.select_f32s(simd.greater_than_f32s(gate, zero), sum, zero)
            }),
        }
        for r in 0..ROWS {
            for v in 0..VECTORS {
                // SAFETY: the output has `rows` rows of `width`, and the tile lies within them.
                unsafe {
                    let place =
                        self.output.as_mut_ptr().add((row + r) * width + column + v * lanes);
                    place.cast::<S::f32s>().write_unaligned(sums[r][v]);
                }
            }
        }
    }
}

/// # Safety
/// `values` must hold a whole vector from `index` on.
#[inline(always)]
unsafe fn load<S: Simd>(values: &[f32], index: usize) -> S::f32s {
    debug_assert!(index + S::F32_LANES <= values.len());
    // SAFETY: by the caller's promise.
    unsafe { values.as_ptr().add(index).cast::<S::f32s>().read_unaligned() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, instruction_sets, random_values};

    #[test]
    fn products_match_a_triple_loop_on_every_instruction_set() {
        for arch in instruction_sets() {
            for (rows, depth) in [(1, 1), (5, 0), (0, 3), (1, 9), (7, 5), (17, 33)] {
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
            }
        }
    }
}

//! Matrix products for matrices that fit in cache.
//!
//! General libraries repack both sides on every call, which costs as much as the product at a
//! network's sizes. This reads them in place, and applies bias and ReLU while the sums are still
//! in registers.
#![allow(unsafe_code)]

use pulp::{Arch, Simd, WithSimd};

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
    arch.dispatch(Product { output, left, right, width, finish });
}

/// The transpose of a row-major matrix.
pub(crate) fn transpose(arch: Arch, matrix: &[f32], rows: usize, columns: usize) -> Vec<f32> {
    const BLOCK: usize = 8;
    let mut output = vec![0.0; matrix.len()];
    let (whole_rows, whole_columns) = (rows - rows % BLOCK, columns - columns % BLOCK);
    arch.dispatch(
        #[inline(always)]
        || {
            for row in (0..whole_rows).step_by(BLOCK) {
                for column in (0..whole_columns).step_by(BLOCK) {
                    let mut block = [[0.0; BLOCK]; BLOCK];
                    for (i, line) in block.iter_mut().enumerate() {
                        line.copy_from_slice(&matrix[(row + i) * columns + column..][..BLOCK]);
                    }
                    for j in 0..BLOCK {
                        let line = block.map(|line| line[j]);
                        output[(column + j) * rows + row..][..BLOCK].copy_from_slice(&line);
                    }
                }
            }
        },
    );
    for row in 0..rows {
        let done = if row < whole_rows { whole_columns } else { 0 };
        for column in done..columns {
            output[column * rows + row] = matrix[row * columns + column];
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

/// A few vectors' worth of the right side's columns.
#[derive(Clone, Copy)]
struct Panel<'a> {
    values: &'a [f32],
    stride: usize,
    first_column: usize,
    /// Fewer than the vectors hold only in the last, padded panel.
    columns: usize,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (lanes, depth, width) = (S::F32_LANES, self.left.columns, self.width);
        let most_vectors = if S::REGISTER_COUNT >= 32 { 4 } else { 2 };
        for first_column in (0..width).step_by(most_vectors * lanes) {
            let columns = (width - first_column).min(most_vectors * lanes);
            let vectors = columns.div_ceil(lanes);
            let mut padded = Vec::new();
            let (values, stride) = if columns % lanes == 0 {
                (self.right.get(first_column..).unwrap_or_default(), width)
            } else {
                // Masked loads are slow in the inner loop of some processors.
                padded.resize(depth * vectors * lanes, 0.0);
                let rows = padded.chunks_exact_mut(vectors * lanes);
                for (padded, row) in rows.zip(self.right.chunks_exact(width)) {
                    padded[..columns].copy_from_slice(&row[first_column..]);
                }
                (padded.as_slice(), vectors * lanes)
            };
            let panel = Panel { values, stride, first_column, columns };
            // As many rows at once as the registers hold.
            match vectors {
                4 => self.panel::<S, 6, 4>(simd, panel),
                3 => self.panel::<S, 8, 3>(simd, panel),
                2 if most_vectors == 4 => self.panel::<S, 8, 2>(simd, panel),
                2 => self.panel::<S, 6, 2>(simd, panel),
                _ => self.panel::<S, 8, 1>(simd, panel),
            }
        }
    }
}

impl Product<'_> {
    #[inline(always)]
    fn panel<S: Simd, const ROWS: usize, const VECTORS: usize>(&mut self, simd: S, panel: Panel) {
        let mut row = 0;
        while row + ROWS <= self.left.rows {
            self.tile::<S, ROWS, VECTORS>(simd, panel, row);
            row += ROWS;
        }
        while row + 2 <= self.left.rows {
            self.tile::<S, 2, VECTORS>(simd, panel, row);
            row += 2;
        }
        if row < self.left.rows {
            self.tile::<S, 1, VECTORS>(simd, panel, row);
        }
    }

    // Indexed loops over constant bounds unroll reliably, which keeps the sums in registers.
    #[allow(clippy::needless_range_loop)]
    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        panel: Panel,
        first_row: usize,
    ) {
        let Left { values, rows, columns: depth, row_stride, column_stride } = self.left;
        let lanes = S::F32_LANES;
        assert!(first_row + ROWS <= rows);
        assert!(depth == 0 || (depth - 1) * panel.stride + VECTORS * lanes <= panel.values.len());

        let zero = simd.splat_f32s(0.0);
        let mut sums = [[zero; VECTORS]; ROWS];
        for k in 0..depth {
            let mut right = [zero; VECTORS];
            for v in 0..VECTORS {
                // SAFETY: the second assertion covers the last vector of the last row.
                right[v] = unsafe {
                    let start = panel.values.as_ptr().add(k * panel.stride + v * lanes);
                    start.cast::<S::f32s>().read_unaligned()
                };
            }
            for r in 0..ROWS {
                let index = (first_row + r) * row_stride + k * column_stride;
                // SAFETY: the row and column are in range, and `Left::new` checked the length.
                let left = simd.splat_f32s(unsafe { *values.get_unchecked(index) });
                for v in 0..VECTORS {
                    sums[r][v] = simd.mul_add_e_f32s(left, right[v], sums[r][v]);
                }
            }
        }

        if panel.columns == VECTORS * lanes {
            let whole = Panel { columns: VECTORS * lanes, ..panel };
            self.write(simd, sums, whole, first_row);
        } else {
            self.write(simd, sums, panel, first_row);
        }
    }

    #[inline(always)]
    fn write<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        sums: [[S::f32s; VECTORS]; ROWS],
        Panel { first_column, columns, .. }: Panel,
        first_row: usize,
    ) {
        let zero = simd.splat_f32s(0.0);
        for (r, sums) in sums.iter().enumerate() {
            let start = (first_row + r) * self.width + first_column;
            let output = &mut self.output[start..][..columns];
            let other = match self.finish {
                Finish::Store | Finish::Add => &[],
                Finish::Bias(bias) | Finish::BiasRelu(bias) => &bias[first_column..][..columns],
                Finish::WherePositive(gate) => &gate[start..][..columns],
            };
            for (v, &sum) in sums.iter().enumerate() {
                let value = match self.finish {
                    Finish::Store => sum,
                    Finish::Add => simd.add_f32s(sum, load(simd, output, v)),
                    Finish::Bias(_) => simd.add_f32s(sum, load(simd, other, v)),
                    Finish::BiasRelu(_) => {
                        simd.max_f32s(zero, simd.add_f32s(sum, load(simd, other, v)))
                    }
                    Finish::WherePositive(_) => {
                        let positive = simd.greater_than_f32s(load(simd, other, v), zero);
                        simd.select_f32s(positive, sum, zero)
                    }
                };
                let (vectors, rest) = S::as_mut_simd_f32s(output);
                match vectors.get_mut(v) {
                    Some(vector) => *vector = value,
                    None => simd.partial_store_f32s(rest, value),
                }
            }
        }
    }
}

/// A row's `index`th vector, which may be the last and partial one.
#[inline(always)]
fn load<S: Simd>(simd: S, row: &[f32], index: usize) -> S::f32s {
    let (vectors, rest) = S::as_simd_f32s(row);
    match vectors.get(index) {
        Some(&vector) => vector,
        None => simd.partial_load_f32s(rest),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, instruction_sets, random_values};

    #[test]
    fn products_match_a_triple_loop_on_every_instruction_set() {
        for arch in instruction_sets() {
            for (rows, depth) in [(1, 1), (5, 0), (0, 3), (7, 5), (17, 33)] {
                for width in [1, 2, 8, 15, 16, 17, 40, 48, 64, 70, 131] {
                    check(arch, rows, depth, width);
                }
            }
        }
    }

    fn check(arch: Arch, rows: usize, depth: usize, width: usize) {
        let (left, right) = (random_values(rows * depth, 1), random_values(depth * width, 2));
        let (bias, old) = (random_values(width, 3), random_values(rows * width, 4));
        let flipped = transpose(arch, &left, rows, depth);
        let sides = [Left::new(&left, rows, depth), Left::new(&flipped, depth, rows).transposed()];
        let finishes: [(Finish, &dyn Fn(f32, usize) -> f32); 5] = [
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

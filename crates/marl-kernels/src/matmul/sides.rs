//! The two sides of a product, and their layouts in memory.

use std::{array, ops::Range};

use pulp::{Arch, Simd, WithSimd};
use wide::f32x4;

use crate::buffer::Buffer;

/// The left side of a product: a row-major matrix or its transpose.
#[derive(Clone, Copy)]
pub(crate) struct Left<'a> {
    pub(super) values: &'a [f32],
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) row_stride: usize,
    pub(super) column_stride: usize,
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

/// The right side of a product.
#[derive(Clone, Copy)]
pub(crate) enum Right<'a> {
    /// Row-major.
    Plain(&'a [f32]),
    /// The transpose of a row-major matrix.
    Transposed(&'a [f32]),
    /// From [`Right::packed`], for many products.
    Packed(&'a [Buffer]),
}

impl Right<'_> {
    /// Its panels, for products on `arch`.
    pub fn packed(self, arch: Arch, shape: [usize; 2]) -> Vec<Buffer> {
        struct Panels<'a>(Right<'a>, [usize; 2]);
        impl WithSimd for Panels<'_> {
            type Output = Vec<Buffer>;

            fn with_simd<S: Simd>(self, _: S) -> Vec<Buffer> {
                panels::<S>(self.1[1])
                    .map(|(columns, padded)| self.0.pack(self.1, columns, padded))
                    .collect()
            }
        }
        arch.dispatch(Panels(self, shape))
    }

    /// Some of its columns, as rows of `padded` numbers.
    #[inline(always)]
    pub(super) fn pack(
        self,
        [depth, width]: [usize; 2],
        columns: Range<usize>,
        padded: usize,
    ) -> Buffer {
        let count = columns.len();
        let turned;
        let (source, stride, first) = match self {
            Self::Plain(values) => (values, width, columns.start),
            Self::Transposed(values) => {
                let panel =
                    transpose(&values[columns.start * depth..columns.end * depth], count, depth);
                if count == padded {
                    return panel;
                }
                turned = panel;
                (&*turned, count, 0)
            }
            Self::Packed(_) => unreachable!("it is packed already"),
        };
        let mut packed = if count == padded {
            Buffer::uncleared(depth * padded)
        } else {
            Buffer::zeros(depth * padded)
        };
        for (copy, row) in packed.chunks_exact_mut(padded).zip(source.chunks_exact(stride)) {
            copy[..count].copy_from_slice(&row[first..][..count]);
        }
        packed
    }
}

/// The columns that are worked out together, and their count rounded up to whole vectors.
#[inline(always)]
pub(super) fn panels<S: Simd>(width: usize) -> impl Iterator<Item = (Range<usize>, usize)> {
    let most = if S::REGISTER_COUNT >= 32 { 4 } else { 2 } * S::F32_LANES;
    (0..width).step_by(most).map(move |first| {
        let count = (width - first).min(most);
        (first..first + count, count.next_multiple_of(S::F32_LANES))
    })
}

/// The transpose of a row-major matrix.
pub(crate) fn transpose(matrix: &[f32], rows: usize, columns: usize) -> Buffer {
    let mut output = Buffer::uncleared(matrix.len());
    let target = &mut *output;
    let (whole_rows, whole_columns) = (rows - rows % 4, columns - columns % 4);
    // A tile of 16 by 16 uses up whole cache lines on both sides.
    for top in (0..whole_rows).step_by(16) {
        let band = &matrix[top * columns..whole_rows.min(top + 16) * columns];
        for left in (0..whole_columns).step_by(16) {
            let right = whole_columns.min(left + 16);
            for (block, source) in band.chunks_exact(4 * columns).enumerate() {
                let sources: [_; 4] =
                    array::from_fn(|row| source[row * columns..][left..right].as_chunks::<4>().0);
                let targets = target[left * rows..right * rows].chunks_exact_mut(4 * rows);
                for (index, lines) in targets.enumerate() {
                    let turned = f32x4::transpose(sources.map(|row| f32x4::from_array(row[index])));
                    for (line, values) in turned.into_iter().enumerate() {
                        lines[line * rows + top + 4 * block..][..4]
                            .copy_from_slice(&values.to_array());
                    }
                }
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

//! The innermost loops, which keep a tile of sums in registers.
#![allow(unsafe_code)]

use pulp::Simd;

use super::{Finish, Left};

/// A few vectors' worth of a product's columns.
pub(super) struct Panel<'a> {
    pub output: &'a mut [f32],
    pub left: Left<'a>,
    /// From the panel's first column on, with `stride` numbers from row to row.
    pub right: &'a [f32],
    pub stride: usize,
    /// Of the output.
    pub width: usize,
    pub finish: Finish<'a>,
}

// Indexed loops with constant bounds and no branch unroll, which keeps the sums in registers.
#[allow(clippy::needless_range_loop)]
impl Panel<'_> {
    /// Works out `VECTORS` vectors of columns, from `column` on.
    #[inline(always)]
    pub fn fill<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        column: usize,
    ) {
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
        assert!(depth == 0 || (depth - 1) * self.stride + VECTORS * lanes <= self.right.len());

        let mut sums = [[zero; VECTORS]; ROWS];
        for k in 0..depth {
            let mut right = [zero; VECTORS];
            for v in 0..VECTORS {
                // SAFETY: the last of these places was just checked.
                right[v] = unsafe { load::<S>(self.right, k * self.stride + v * lanes) };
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
                        // SAFETY: `Product::new` checked that it is a row, or has the output's shape.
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

//! Root-mean-square normalisation.

use burn::prelude::*;
use pulp::{Arch, Simd, WithSimd};

use crate::autodiff::Operand;
use crate::plain::{broadcast, sum_dim};
use crate::row_op::{self, RowOp};
use crate::vector::{add_scaled, dot};

const EPSILON: f32 = 1e-5;

/// Scales each row of `[batch, width]` to a mean square of 1.
pub fn normalize(input: Tensor<2>) -> Tensor<2> {
    match Operand::new(&input) {
        Some(operand) => row_op::run(Kernel { width: input.dims()[1] }, [operand]).0,
        None => plain(input),
    }
}

fn plain(input: Tensor<2>) -> Tensor<2> {
    let dims = input.dims();
    let mean_square = sum_dim(input.clone().square(), 1) / dims[1] as f32;
    input / broadcast((mean_square + EPSILON).sqrt(), dims)
}

struct Kernel {
    width: usize,
}

impl RowOp<1> for Kernel {
    type Saved = ();

    fn output_width(&self) -> usize {
        self.width
    }

    fn forward(&self, _: usize, [input]: [&[f32]; 1], output: &mut [f32]) {
        Arch::new().dispatch(Pass { width: self.width, input, above: None, output });
    }

    fn backward(
        &self,
        _: usize,
        [input]: [&[f32]; 1],
        (): &(),
        above: &[f32],
        [below]: [Option<&mut [f32]>; 1],
    ) {
        if let Some(output) = below {
            Arch::new().dispatch(Pass { width: self.width, input, above: Some(above), output });
        }
    }
}

/// The forward pass, or with `above` the backward one. `output` starts as zeros.
struct Pass<'a> {
    width: usize,
    input: &'a [f32],
    above: Option<&'a [f32]>,
    output: &'a mut [f32],
}

impl WithSimd for Pass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { width, input, above, output } = self;
        let rows = input.chunks_exact(width).zip(output.chunks_exact_mut(width));
        for (row, (input, output)) in rows.enumerate() {
            let scale = (dot(simd, input, input) / width as f32 + EPSILON).sqrt().recip();
            let Some(above) = above.map(|above| &above[row * width..][..width]) else {
                add_scaled(output, scale, input);
                continue;
            };
            add_scaled(output, scale, above);
            add_scaled(output, -scale.powi(3) * dot(simd, above, input) / width as f32, input);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn matches_plain_operations() {
        let run = |path: fn(Tensor<2>) -> Tensor<2>| {
            let input = leaf([300, 37], 1);
            let output = path(input.clone());
            [gradient(&input, &backward(&output)), values(output)]
        };
        assert_all_close(&run(normalize), &run(plain));
    }
}

//! A network's forward and backward passes over one chunk of rows.

use pulp::Arch;

use super::layout::Layout;
use crate::buffer::Buffer;
use crate::matmul::{Finish, Left, Right, multiply, multiply_by};
use crate::row_op::RowOp;
use crate::vector::{add_rows, copy_row, vectorised};

#[derive(Debug)]
pub(super) struct MlpKernel {
    pub arch: Arch,
    pub layout: Layout,
}

impl RowOp<2> for MlpKernel {
    /// The hidden activations of each member, layer by layer.
    type Saved = Vec<Vec<Buffer>>;

    fn output_width(&self) -> usize {
        self.layout.members().len() * self.layout.outputs()
    }

    fn forward(&self, rows: usize, inputs: [&[f32]; 2], output: &mut [f32]) -> Self::Saved {
        let [input, parameters] = inputs;
        let width = self.layout.outputs();
        let members = self.layout.members().enumerate().map(|(member, layers)| {
            let mut activations: Vec<Buffer> = Vec::with_capacity(layers.len());
            for (depth, layer) in layers.iter().enumerate() {
                let below = activations.last().map_or(input, |below| below);
                let below = Left::new(below, rows, layer.inputs);
                let (weights, bias) = (&parameters[layer.weights()], &parameters[layer.bias()]);
                let is_hidden = depth + 1 < layers.len();
                let finish = if is_hidden { Finish::BiasRelu(bias) } else { Finish::Bias(bias) };
                let mut above = Buffer::uncleared(rows * layer.outputs);
                multiply(self.arch, &mut above, below, weights, layer.outputs, finish);
                activations.push(above);
            }
            let top = activations.pop().expect("a network has a layer");
            for (row, top) in output.chunks_exact_mut(self.output_width()).zip(top.chunks(width)) {
                copy_row(&mut row[member * width..][..width], top);
            }
            activations
        });
        members.collect()
    }

    fn backward(
        &self,
        rows: usize,
        [input, parameters]: [&[f32]; 2],
        saved: &Self::Saved,
        output_gradient: &[f32],
        [mut input_gradient, mut parameter_gradient]: [Option<&mut [f32]>; 2],
    ) {
        let (arch, width) = (self.arch, self.layout.outputs());
        for (member, (layers, hidden)) in self.layout.members().zip(saved).enumerate() {
            let mut delta = Buffer::uncleared(rows * width);
            let above = output_gradient.chunks_exact(self.output_width());
            for (delta, row) in delta.chunks_exact_mut(width).zip(above) {
                copy_row(delta, &row[member * width..][..width]);
            }
            for (depth, layer) in layers.iter().enumerate().rev() {
                let below = if depth == 0 { input } else { &hidden[depth - 1] };
                if let Some(gradient) = parameter_gradient.as_deref_mut() {
                    let below = Left::new(below, rows, layer.inputs).transposed();
                    let weights = &mut gradient[layer.weights()];
                    multiply(arch, weights, below, &delta, layer.outputs, Finish::Store);
                    vectorised(
                        arch,
                        #[inline(always)]
                        || add_rows(&mut gradient[layer.bias()], &delta),
                    );
                }
                let pass_down = |output: &mut [f32], finish| {
                    let weights = &parameters[layer.weights()];
                    let delta = Left::new(&delta, rows, layer.outputs);
                    multiply_by(
                        arch,
                        output,
                        delta,
                        Right::Transposed(weights),
                        layer.inputs,
                        finish,
                    );
                };
                if depth > 0 {
                    let mut lower = Buffer::uncleared(below.len());
                    pass_down(&mut lower, Finish::WherePositive(below));
                    delta = lower;
                } else if let Some(gradient) = input_gradient.as_deref_mut() {
                    pass_down(gradient, Finish::Add);
                }
            }
        }
    }
}

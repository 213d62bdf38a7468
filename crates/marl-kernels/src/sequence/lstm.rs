//! A long short-term memory over whole sequences.

use burn::prelude::*;
use burn::tensor::activation::sigmoid;
use pulp::Arch;

use crate::autodiff::Operand;
use crate::buffer::Buffer;
use crate::matmul::{Finish, Left, Right, multiply, multiply_by};
use crate::plain::matmul;
use crate::row_op::{self, RowOp};
use crate::vector::{copy_row, logistic, span, tanh, update, update_two, vectorised};

/// Runs an LSTM, and returns its state after each step: `[batch, steps, 2 * width]`, the output and
/// then the cell. `state`, `[batch, 2 * width]`, is the one before the first step.
///
/// `gates` is `[batch, steps, 4 * width]`: the inputs' share, with any bias, of the input, forget,
/// cell and output gates, in PyTorch's order. `recurrent` is `[width, 4 * width]`.
///
/// # Panics
/// If the shapes do not fit.
pub fn lstm(gates: Tensor<3>, recurrent: Tensor<2>, state: Tensor<2>) -> Tensor<3> {
    let ([batch, steps, _], [width, _]) = (gates.dims(), recurrent.dims());
    assert_eq!([gates.dims()[2], recurrent.dims()[1]], [4 * width; 2], "the width of the gates");
    assert_eq!(state.dims(), [batch, 2 * width], "the shape of `state`");
    let fused = || {
        let flat: Tensor<1> = recurrent.clone().reshape([-1]);
        let operands = [Operand::new(&gates)?, Operand::new(&flat)?, Operand::new(&state)?];
        let (states, _) = row_op::run(Kernel { arch: Arch::new(), steps, width }, operands);
        Some(states.reshape([batch, steps, 2 * width]))
    };
    fused().unwrap_or_else(|| plain(gates, recurrent, state))
}

fn plain(gates: Tensor<3>, recurrent: Tensor<2>, mut state: Tensor<2>) -> Tensor<3> {
    let ([_, steps, _], [width, _]) = (gates.dims(), recurrent.dims());
    let part = |all: &Tensor<2>, index: usize| all.clone().narrow(1, index * width, width);
    let states = (0..steps).map(|step| {
        let inputs: Tensor<2> = gates.clone().narrow(1, step, 1).squeeze_dim(1);
        let gates = inputs + matmul(part(&state, 0), recurrent.clone());
        let [input, forget, output] = [0, 1, 3].map(|index| sigmoid(part(&gates, index)));
        let cell = forget * part(&state, 1) + input * part(&gates, 2).tanh();
        state = Tensor::cat(vec![output * cell.clone().tanh(), cell], 1);
        state.clone()
    });
    Tensor::stack(states.collect(), 1)
}

struct Kernel {
    arch: Arch,
    steps: usize,
    width: usize,
}

/// One step, for every row.
struct Saved {
    /// The state before it.
    state: Buffer,
    /// The four gates, squashed, and the tanh of the new cell.
    gates: Buffer,
    squashed: Buffer,
}

impl Kernel {
    fn outputs<'a>(&self, state: &'a [f32]) -> Left<'a> {
        Left::new(state, state.len() / (2 * self.width), 2 * self.width).band(0..self.width)
    }

    fn quarters<'a>(&self, gates: &'a mut [f32]) -> [&'a mut [f32]; 4] {
        let mut quarters = gates.chunks_exact_mut(self.width);
        [(); 4].map(|()| quarters.next().expect("there are four gates"))
    }

    /// One row's step. `gates` comes with the recurrent share only.
    #[inline(always)]
    fn step(
        &self,
        gates: &mut [f32],
        inputs: &[f32],
        before: &[f32],
        squashed: &mut [f32],
        after: &mut [f32],
    ) {
        let (width, [input, forget, new, output]) = (self.width, self.quarters(gates));
        for (gate, index) in [(&mut *input, 0), (&mut *forget, 1), (&mut *output, 3)] {
            update(
                gate,
                &inputs[span(index, width)],
                #[inline(always)]
                |a, b| logistic(a + b),
            );
        }
        update(
            new,
            &inputs[span(2, width)],
            #[inline(always)]
            |a, b| tanh(a + b),
        );
        let (hidden, cell) = after.split_at_mut(width);
        update_two(cell, forget, &before[width..], |_, forget, cell| forget * cell);
        update_two(cell, input, new, |cell, input, new| cell + input * new);
        update(
            squashed,
            cell,
            #[inline(always)]
            |_, cell| tanh(cell),
        );
        update_two(hidden, output, squashed, |_, output, squashed| output * squashed);
    }

    /// One row's step backward. The state's gradient becomes that of the cell before.
    #[inline(always)]
    fn step_back(&self, saved: &Saved, row: usize, to_state: &mut [f32], to_gates: &mut [f32]) {
        let width = self.width;
        let gate = |index: usize| &saved.gates[span(4 * row + index, width)];
        let (squashed, old_cell) =
            (&saved.squashed[span(row, width)], &saved.state[span(2 * row + 1, width)]);
        let (to_hidden, to_cell) = to_state.split_at_mut(width);
        let [to_input, to_forget, to_new, to_output] = self.quarters(to_gates);
        update_two(to_output, to_hidden, squashed, |_, above, squashed| above * squashed);
        update_two(to_hidden, gate(3), squashed, |above, output, s| above * output * (1.0 - s * s));
        update(to_cell, to_hidden, |cell, through_output| cell + through_output);
        update_two(to_input, to_cell, gate(2), |_, above, new| above * new);
        update_two(to_forget, to_cell, old_cell, |_, above, cell| above * cell);
        update_two(to_new, gate(0), gate(2), |_, input, new| input * (1.0 - new * new));
        update(to_new, to_cell, |slope, above| slope * above);
        for (gradient, index) in [(to_input, 0), (to_forget, 1), (to_output, 3)] {
            update(gradient, gate(index), |above, gate| above * gate * (1.0 - gate));
        }
        update(to_cell, gate(1), |above, forget| above * forget);
    }
}

impl RowOp<3> for Kernel {
    type Saved = Vec<Saved>;

    fn output_width(&self) -> usize {
        self.steps * 2 * self.width
    }

    fn forward(
        &self,
        rows: usize,
        [inputs, recurrent, first]: [&[f32]; 3],
        output: &mut [f32],
    ) -> Vec<Saved> {
        let Self { arch, steps, width } = *self;
        let recurrent = Right::Plain(recurrent).packed(arch, [width, 4 * width]);
        let step = |step: usize| {
            let [mut state, mut gates, mut squashed] =
                [2, 4, 1].map(|parts| Buffer::uncleared(rows * parts * width));
            for (row, state) in state.chunks_exact_mut(2 * width).enumerate() {
                let (source, index) =
                    if step == 0 { (first, row) } else { (&*output, row * steps + step - 1) };
                copy_row(state, &source[span(index, 2 * width)]);
            }
            multiply_by(
                arch,
                &mut gates,
                self.outputs(&state),
                Right::Packed(&recurrent),
                4 * width,
                Finish::Store,
            );
            vectorised(
                arch,
                #[inline(always)]
                || {
                    for (row, gates) in gates.chunks_exact_mut(4 * width).enumerate() {
                        let (inputs, before) = (
                            &inputs[span(row * steps + step, 4 * width)],
                            &state[span(row, 2 * width)],
                        );
                        let after = &mut output[span(row * steps + step, 2 * width)];
                        self.step(gates, inputs, before, &mut squashed[span(row, width)], after);
                    }
                },
            );
            Saved { state, gates, squashed }
        };
        (0..steps).map(step).collect()
    }

    fn backward(
        &self,
        rows: usize,
        [_, recurrent, _]: [&[f32]; 3],
        saved: &Vec<Saved>,
        above: &[f32],
        [mut to_inputs, to_recurrent, to_first]: [Option<&mut [f32]>; 3],
    ) {
        let Self { arch, steps, width } = *self;
        let turned = Right::Transposed(recurrent).packed(arch, [4 * width, width]);
        let [mut to_state, mut to_hidden] = [2, 1].map(|parts| Buffer::zeros(rows * parts * width));
        // Every step's, so that one product gives the recurrent weights' gradient.
        let [mut states, mut to_all_gates] =
            [2, 4].map(|parts| Buffer::uncleared(steps * rows * parts * width));
        for (step, saved) in saved.iter().enumerate().rev() {
            states[span(step, rows * 2 * width)].copy_from_slice(&saved.state);
            let to_gates = &mut to_all_gates[span(step, rows * 4 * width)];
            vectorised(
                arch,
                #[inline(always)]
                || {
                    for (row, to_state) in to_state.chunks_exact_mut(2 * width).enumerate() {
                        update(to_state, &above[span(row * steps + step, 2 * width)], |a, b| a + b);
                        let to_gates = &mut to_gates[span(row, 4 * width)];
                        self.step_back(saved, row, to_state, to_gates);
                        if let Some(to_inputs) = to_inputs.as_deref_mut() {
                            copy_row(&mut to_inputs[span(row * steps + step, 4 * width)], to_gates);
                        }
                    }
                },
            );
            let to_gates = Left::new(to_gates, rows, 4 * width);
            multiply_by(
                arch,
                &mut to_hidden,
                to_gates,
                Right::Packed(&turned),
                width,
                Finish::Store,
            );
            for (to_state, to_hidden) in
                to_state.chunks_exact_mut(2 * width).zip(to_hidden.chunks(width))
            {
                copy_row(&mut to_state[..width], to_hidden);
            }
        }
        if let Some(to_recurrent) = to_recurrent {
            let outputs = self.outputs(&states).transposed();
            multiply(arch, to_recurrent, outputs, &to_all_gates, 4 * width, Finish::Store);
        }
        if let Some(to_first) = to_first {
            to_first.copy_from_slice(&to_state);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn matches_plain_operations() {
        for (batch, steps, width) in [(1, 1, 1), (3, 4, 5), (300, 6, 37)] {
            let run = |path: fn(Tensor<3>, Tensor<2>, Tensor<2>) -> Tensor<3>| {
                let gates = leaf([batch, steps, 4 * width], 1);
                let (recurrent, state) = (leaf([width, 4 * width], 2), leaf([batch, 2 * width], 3));
                let output =
                    path(gates.clone() * 4.0, recurrent.clone() * 0.3, state.clone()).flatten(0, 1);
                let all = backward(&output);
                [
                    values(output),
                    gradient(&gates, &all),
                    gradient(&recurrent, &all),
                    gradient(&state, &all),
                ]
            };
            assert_all_close(&run(lstm), &run(plain));
        }
    }
}

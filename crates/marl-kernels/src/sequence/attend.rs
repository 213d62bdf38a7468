//! Multi-head dot-product attention within each item of a batch.
//!
//! The kernel keeps its matrices transposed, a query to a lane, so that the softmax needs no sum
//! across a vector.

use burn::prelude::*;
use pulp::Arch;

use crate::autodiff::Operand;
use crate::buffer::Buffer;
use crate::matmul::{Finish, Left, multiply, transpose};
use crate::plain::{matmul, softmax};
use crate::row_op::{self, RowOp};
use crate::vector::{
    BLOCK, NEGLIGIBLE_SCORE, add_rows, copy_row, exp, span, update, update_two, vectorised,
};

/// Attention with a head for each of `slopes`.
///
/// `queries` is `[batch, queries, width]`, as is the result. `memory` is `[batch, keys, 2 * width]`:
/// each key, then its value. A head's scores fall by its slope times `penalties`,
/// `[batch, queries, keys]`, which get no gradient: distances make heads local, and a huge one masks.
///
/// # Panics
/// If the shapes do not fit, or the heads do not divide the width.
pub fn attend(
    queries: Tensor<3>,
    memory: Tensor<3>,
    penalties: Tensor<3>,
    slopes: &[f32],
) -> Tensor<3> {
    let ([batch, count, width], [_, keys, _]) = (queries.dims(), memory.dims());
    assert_eq!(memory.dims(), [batch, keys, 2 * width], "the shape of `memory`");
    assert_eq!(penalties.dims(), [batch, count, keys], "the shape of `penalties`");
    assert!(width.is_multiple_of(slopes.len()), "{} heads in a width of {width}", slopes.len());
    let kernel = Kernel { arch: Arch::new(), queries: count, keys, width, slopes: slopes.to_vec() };
    let inputs = [queries, memory, penalties.detach()];
    kernel.run(&inputs).unwrap_or_else(|| plain(inputs, slopes))
}

fn plain([queries, memory, penalties]: [Tensor<3>; 3], slopes: &[f32]) -> Tensor<3> {
    let ([batch, count, width], heads) = (queries.dims(), slopes.len());
    let by_head = |all: Tensor<3>| {
        let rows = all.dims()[1];
        all.reshape([batch, rows, heads, width / heads]).swap_dims(1, 2)
    };
    let [keys, values] = [0, width].map(|start| by_head(memory.clone().narrow(2, start, width)));
    let slopes = Tensor::<1>::from_floats(slopes, &penalties.device()).reshape([1, heads, 1, 1]);
    let scores = matmul(by_head(queries), keys.transpose()) / ((width / heads) as f32).sqrt();
    let weights = softmax(scores - penalties.unsqueeze_dim(1) * slopes, 3);
    matmul(weights, values).swap_dims(1, 2).reshape([batch, count, width])
}

struct Kernel {
    arch: Arch,
    queries: usize,
    keys: usize,
    width: usize,
    slopes: Vec<f32>,
}

impl Kernel {
    fn run(self, inputs: &[Tensor<3>; 3]) -> Option<Tensor<3>> {
        let [a, b, c] = inputs.each_ref().map(Operand::new);
        Some(row_op::run(self, [a?, b?, c?]).0.reshape(inputs[0].dims()))
    }

    fn lanes(&self) -> usize {
        self.queries.next_multiple_of(BLOCK)
    }

    fn head_width(&self) -> usize {
        self.width / self.slopes.len()
    }

    fn scale(&self) -> f32 {
        (self.head_width() as f32).sqrt().recip()
    }

    /// One item's `[queries, columns]` as `[columns, lanes]`.
    fn turn(&self, all: &[f32], item: usize, columns: usize) -> Buffer {
        let rows = &all[span(item, self.queries * columns)];
        let mut padded = Buffer::uncleared(self.lanes() * columns);
        padded[..rows.len()].copy_from_slice(rows);
        padded[rows.len()..].fill(0.0);
        transpose(&padded, self.lanes(), columns)
    }

    fn turn_back(&self, turned: &[f32], all: &mut [f32], item: usize) {
        let rows = &mut all[span(item, self.queries * self.width)];
        rows.copy_from_slice(&transpose(turned, self.width, self.lanes())[..rows.len()]);
    }

    /// One head's keys and values.
    fn head<'a>(&self, memory: &'a [f32], item: usize, head: usize) -> [Left<'a>; 2] {
        let all =
            Left::new(&memory[span(item, self.keys * 2 * self.width)], self.keys, 2 * self.width);
        [head, self.slopes.len() + head].map(|band| all.band(span(band, self.head_width())))
    }

    #[inline(always)]
    fn softmax(&self, scores: &mut [f32], penalties: &[f32], slope: f32) {
        let (lanes, scale) = (self.lanes(), self.scale());
        update(scores, penalties, |score, penalty| scale * score - slope * penalty);
        let mut largest = Buffer::uncleared(lanes);
        largest.fill(f32::MIN);
        for row in scores.chunks_exact(lanes) {
            update(&mut largest, row, |most, score| if score > most { score } else { most });
        }
        for row in scores.chunks_exact_mut(lanes) {
            update(
                row,
                &largest,
                #[inline(always)]
                |score, most| {
                    let weight = exp(score - most);
                    if score - most < NEGLIGIBLE_SCORE { 0.0 } else { weight }
                },
            );
        }
        let mut sums = Buffer::zeros(lanes);
        add_rows(&mut sums, scores);
        update(&mut largest, &sums, |_, sum| sum.recip());
        for row in scores.chunks_exact_mut(lanes) {
            update(row, &largest, |weight, share| weight * share);
        }
    }

    /// Turns the weights' gradient into that of the products of keys and queries.
    #[inline(always)]
    fn softmax_backward(&self, gradient: &mut [f32], weights: &[f32]) {
        let (lanes, scale) = (self.lanes(), self.scale());
        update(gradient, weights, |gradient, weight| gradient * weight * scale);
        let mut sums = Buffer::zeros(lanes);
        add_rows(&mut sums, gradient);
        for (row, weights) in gradient.chunks_exact_mut(lanes).zip(weights.chunks_exact(lanes)) {
            update_two(row, weights, &sums, |gradient, weight, sum| gradient - weight * sum);
        }
    }
}

impl RowOp<3> for Kernel {
    /// Each item's weights: `[heads, keys, lanes]`.
    type Saved = Vec<Buffer>;

    fn output_width(&self) -> usize {
        self.queries * self.width
    }

    fn forward(
        &self,
        items: usize,
        [queries, memory, penalties]: [&[f32]; 3],
        output: &mut [f32],
    ) -> Self::Saved {
        let (arch, lanes) = (self.arch, self.lanes());
        let attend = |item| {
            let (queries, penalties) =
                (self.turn(queries, item, self.width), self.turn(penalties, item, self.keys));
            let mut all_weights = Buffer::uncleared(self.slopes.len() * self.keys * lanes);
            let mut mixed = Buffer::uncleared(self.width * lanes);
            for (head, weights) in all_weights.chunks_exact_mut(self.keys * lanes).enumerate() {
                let ([keys, values], band) =
                    (self.head(memory, item, head), span(head, self.head_width() * lanes));
                multiply(arch, weights, keys, &queries[band.clone()], lanes, Finish::Store);
                vectorised(
                    arch,
                    #[inline(always)]
                    || self.softmax(weights, &penalties, self.slopes[head]),
                );
                multiply(
                    arch,
                    &mut mixed[band],
                    values.transposed(),
                    weights,
                    lanes,
                    Finish::Store,
                );
            }
            self.turn_back(&mixed, output, item);
            all_weights
        };
        (0..items).map(attend).collect()
    }

    fn backward(
        &self,
        _: usize,
        [queries, memory, _]: [&[f32]; 3],
        saved: &Self::Saved,
        above: &[f32],
        [mut to_queries, mut to_memory, _]: [Option<&mut [f32]>; 3],
    ) {
        let (arch, lanes, head_width) = (self.arch, self.lanes(), self.head_width());
        let mut to_scores = Buffer::uncleared(self.keys * lanes);
        let mut to_turned = Buffer::uncleared(self.width * lanes);
        let mut to_head = Buffer::uncleared(self.keys * head_width);
        let mut packed = Buffer::uncleared(self.queries * head_width);
        for (item, all_weights) in saved.iter().enumerate() {
            let turned_above = self.turn(above, item, self.width);
            for (head, weights) in all_weights.chunks_exact(self.keys * lanes).enumerate() {
                let ([keys, values], band) =
                    (self.head(memory, item, head), span(head, head_width * lanes));
                multiply(
                    arch,
                    &mut to_scores,
                    values,
                    &turned_above[band.clone()],
                    lanes,
                    Finish::Store,
                );
                vectorised(
                    arch,
                    #[inline(always)]
                    || self.softmax_backward(&mut to_scores, weights),
                );
                multiply(
                    arch,
                    &mut to_turned[band],
                    keys.transposed(),
                    &to_scores,
                    lanes,
                    Finish::Store,
                );

                let Some(to_memory) = to_memory.as_deref_mut() else { continue };
                let to_memory = &mut to_memory[span(item, self.keys * 2 * self.width)];
                for (start, left, right) in
                    [(0, &*to_scores, queries), (self.width, weights, above)]
                {
                    let rows = right[span(item, self.output_width())].chunks_exact(self.width);
                    for (packed, row) in packed.chunks_exact_mut(head_width).zip(rows) {
                        copy_row(packed, &row[span(head, head_width)]);
                    }
                    let left = Left::new(left, self.keys, lanes).band(0..self.queries);
                    multiply(arch, &mut to_head, left, &packed, head_width, Finish::Store);
                    for (row, part) in
                        to_memory.chunks_exact_mut(2 * self.width).zip(to_head.chunks(head_width))
                    {
                        copy_row(&mut row[start..][span(head, head_width)], part);
                    }
                }
            }
            if let Some(to_queries) = to_queries.as_deref_mut() {
                self.turn_back(&to_turned, to_queries, item);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn matches_plain_operations_on_odd_shapes_and_with_a_mask() {
        for (batch, count, keys, width, slopes) in
            [(1, 1, 1, 1, &[1.0][..]), (3, 5, 7, 4, &[0.5, 2.0]), (2, 37, 21, 60, &[0.1, 1.0, 3.0])]
        {
            let run = |path: &dyn Fn([Tensor<3>; 3]) -> Tensor<3>| {
                let (queries, memory) =
                    (leaf([batch, count, width], 1), leaf([batch, keys, 2 * width], 2));
                let penalties = random([batch, count, keys], 3);
                let penalties = penalties.clone().mask_fill(penalties.greater_elem(0.8), 1e6);
                let output = path([queries.clone(), memory.clone(), penalties]).flatten(0, 1);
                let gradients = backward(&output);
                [values(output), gradient(&queries, &gradients), gradient(&memory, &gradients)]
            };
            let expected = run(&|inputs| plain(inputs, slopes));
            for arch in instruction_sets() {
                let kernel =
                    || Kernel { arch, queries: count, keys, width, slopes: slopes.to_vec() };
                assert_all_close(&run(&|inputs| kernel().run(&inputs).unwrap()), &expected);
            }
        }
    }
}

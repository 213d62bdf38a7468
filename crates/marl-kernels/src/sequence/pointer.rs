//! Additive attention that scores each choice, from a query, its key and features of the pair.

use burn::prelude::*;
use burn::tensor::activation::relu;
use pulp::{Arch, Simd, WithSimd};

use crate::autodiff::Operand;
use crate::buffer::Buffer;
use crate::matmul::{Finish, Left, multiply};
use crate::plain::{broadcast, matmul, sum_dim};
use crate::row_op::{self, RowOp};
use crate::vector::{add_scaled, copy_row, dot, span, update, vectorised};

/// The score of a choice that is not allowed. A softmax gives it exactly 0.
pub const RULED_OUT: f32 = -1e9;

/// Scores `[batch, queries, keys]`, each `u . relu(q + key + features * weights)`.
///
/// `queries` is `[batch, queries, 2 * width]`: each `q`, then its `u`. `keys` is
/// `[batch, keys, width]`, `features` `[batch, queries, keys, count]` and `weights` `[count, width]`.
/// A pair whose first feature is 0 is [`RULED_OUT`], and costs no work. Features get no gradient.
///
/// # Panics
/// If the shapes do not fit.
pub fn pointer_scores(
    queries: Tensor<3>,
    keys: Tensor<3>,
    features: Tensor<4>,
    weights: Tensor<2>,
) -> Tensor<3> {
    let ([batch, count, choices, depth], [_, width]) = (features.dims(), weights.dims());
    assert_eq!(queries.dims(), [batch, count, 2 * width], "the shape of `queries`");
    assert_eq!(keys.dims(), [batch, choices, width], "the shape of `keys`");
    assert_eq!(weights.dims(), [depth, width], "the shape of `weights`");
    let features = features.detach();
    let fused = || {
        let flat: Tensor<1> = weights.clone().reshape([-1]);
        let operands = [
            Operand::new(&queries)?,
            Operand::new(&keys)?,
            Operand::new(&features)?,
            Operand::new(&flat)?,
        ];
        let kernel = Kernel { arch: Arch::new(), queries: count, keys: choices, depth, width };
        Some(row_op::run(kernel, operands).0.reshape([batch, count, choices]))
    };
    fused().unwrap_or_else(|| plain(queries, keys, features, weights))
}

fn plain(
    queries: Tensor<3>,
    keys: Tensor<3>,
    features: Tensor<4>,
    weights: Tensor<2>,
) -> Tensor<3> {
    let ([batch, count, choices, _], [_, width]) = (features.dims(), weights.dims());
    let dims = [batch, count, choices, width];
    let [offsets, outputs] = [0, width]
        .map(|start| broadcast(queries.clone().narrow(2, start, width).unsqueeze_dim(2), dims));
    let keys = broadcast(keys.unsqueeze_dim(1), dims);
    let pairs = matmul(features.clone().flatten::<2>(0, 2), weights).reshape(dims);
    let scores = sum_dim(relu(pairs + offsets + keys) * outputs, 3);
    scores.mask_fill(features.narrow(3, 0, 1).equal_elem(0.0), RULED_OUT).squeeze_dim(3)
}

struct Kernel {
    arch: Arch,
    queries: usize,
    keys: usize,
    depth: usize,
    width: usize,
}

/// One query's allowed choices, worked out again for the backward pass instead of being stored.
struct Choices {
    allowed: Vec<usize>,
    features: Buffer,
    hidden: Buffer,
}

impl Kernel {
    fn choices(&self) -> Choices {
        let [features, hidden] =
            [self.depth, self.width].map(|each| Buffer::uncleared(self.keys * each));
        Choices { allowed: Vec::new(), features, hidden }
    }

    /// `query` counts through the whole chunk, and so do the allowed keys.
    #[inline(always)]
    fn fill(
        &self,
        choices: &mut Choices,
        query: usize,
        [queries, keys, features, weights]: [&[f32]; 4],
    ) {
        let Self { arch, depth, width, .. } = *self;
        choices.allowed.clear();
        let pairs = features[span(query, self.keys * depth)].chunks_exact(depth);
        for (key, pair) in
            span(query / self.queries, self.keys).zip(pairs).filter(|(_, pair)| pair[0] != 0.0)
        {
            copy_row(&mut choices.features[span(choices.allowed.len(), depth)], pair);
            choices.allowed.push(key);
        }
        let count = choices.allowed.len();
        let (hidden, pairs) = (
            &mut choices.hidden[..count * width],
            Left::new(&choices.features[..count * depth], count, depth),
        );
        multiply(
            arch,
            hidden,
            pairs,
            weights,
            width,
            Finish::Bias(&queries[span(2 * query, width)]),
        );
        for (hidden, &key) in hidden.chunks_exact_mut(width).zip(&choices.allowed) {
            update(
                hidden,
                &keys[span(key, width)],
                |sum, key| if sum + key > 0.0 { sum + key } else { 0.0 },
            );
        }
    }
}

struct Forward<'a> {
    kernel: &'a Kernel,
    inputs: [&'a [f32]; 4],
    scores: &'a mut [f32],
}

impl WithSimd for Forward<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { kernel, inputs, scores } = self;
        let mut choices = kernel.choices();
        scores.fill(RULED_OUT);
        for (query, scores) in scores.chunks_exact_mut(kernel.keys).enumerate() {
            kernel.fill(&mut choices, query, inputs);
            let output = &inputs[0][span(2 * query + 1, kernel.width)];
            for (key, hidden) in choices.allowed.iter().zip(choices.hidden.chunks(kernel.width)) {
                scores[key % kernel.keys] = dot(simd, hidden, output);
            }
        }
    }
}

impl RowOp<4> for Kernel {
    type Saved = ();

    fn output_width(&self) -> usize {
        self.queries * self.keys
    }

    fn forward(&self, _: usize, inputs: [&[f32]; 4], scores: &mut [f32]) {
        self.arch.dispatch(Forward { kernel: self, inputs, scores });
    }

    fn backward(
        &self,
        _: usize,
        inputs: [&[f32]; 4],
        (): &(),
        above: &[f32],
        gradients: [Option<&mut [f32]>; 4],
    ) {
        let ([mut to_queries, mut to_keys, _, mut to_weights], width) = (gradients, self.width);
        let (mut choices, mut to_query) = (self.choices(), Buffer::uncleared(2 * width));
        vectorised(
            self.arch,
            #[inline(always)]
            || {
                for (query, above) in above.chunks_exact(self.keys).enumerate() {
                    self.fill(&mut choices, query, inputs);
                    to_query.fill(0.0);
                    let (to_offset, to_output) = to_query.split_at_mut(width);
                    let (output, count) =
                        (&inputs[0][span(2 * query + 1, width)], choices.allowed.len());
                    for (&key, hidden) in
                        choices.allowed.iter().zip(choices.hidden.chunks_exact_mut(width))
                    {
                        let above = above[key % self.keys];
                        add_scaled(to_output, above, hidden);
                        update(
                            hidden,
                            output,
                            |hidden, output| if hidden > 0.0 { above * output } else { 0.0 },
                        );
                        add_scaled(to_offset, 1.0, hidden);
                        if let Some(to_keys) = to_keys.as_deref_mut() {
                            add_scaled(&mut to_keys[span(key, width)], 1.0, hidden);
                        }
                    }
                    if let Some(to_queries) = to_queries.as_deref_mut() {
                        copy_row(&mut to_queries[span(query, 2 * width)], &to_query);
                    }
                    if let Some(to_weights) = to_weights.as_deref_mut() {
                        let pairs =
                            Left::new(&choices.features[..count * self.depth], count, self.depth);
                        multiply(
                            self.arch,
                            to_weights,
                            pairs.transposed(),
                            &choices.hidden[..count * width],
                            width,
                            Finish::Add,
                        );
                    }
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn matches_plain_operations_with_choices_ruled_out() {
        type Path = fn(Tensor<3>, Tensor<3>, Tensor<4>, Tensor<2>) -> Tensor<3>;
        for (batch, count, choices, depth, width) in
            [(1, 1, 1, 1, 1), (3, 5, 2, 4, 7), (2, 9, 21, 11, 48)]
        {
            let run = |path: Path| {
                let (queries, keys) =
                    (leaf([batch, count, 2 * width], 1), leaf([batch, choices, width], 2));
                let (features, weights) =
                    (relu(random([batch, count, choices, depth], 3)), leaf([depth, width], 4));
                let scores = path(queries.clone(), keys.clone(), features, weights.clone());
                let output = scores.clamp_min(-50.0).flatten(0, 1);
                let all = backward(&output);
                [
                    values(output),
                    gradient(&queries, &all),
                    gradient(&keys, &all),
                    gradient(&weights, &all),
                ]
            };
            assert_all_close(&run(pointer_scores), &run(plain));
        }
    }
}

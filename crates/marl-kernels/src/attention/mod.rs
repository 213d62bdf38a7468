//! Masked attention over the edges that leave one node, as one operation.

mod kernel;

use std::ops::Range;

use burn::prelude::*;
use pulp::Arch;

use crate::autodiff::Operand;
use crate::host;
use crate::plain::{broadcast, leaky_relu, matmul, softmax, sum_dim};
use crate::row_op;
use kernel::AttentionKernel;

/// LeakyReLU's slope below zero, as in GAT.
const SLOPE: f32 = 0.2;

/// The sizes of [`edge_attention`], and where each part lies in its tensor of parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttentionShape {
    /// Features of the attending node itself. May be zero.
    pub own: usize,
    /// Features of each edge.
    pub edge: usize,
    /// Independent sets of attention weights.
    pub heads: usize,
    /// The width of each head's embedding.
    pub width: usize,
}

impl AttentionShape {
    /// `W_edge`, row-major `[edge, heads * width]`.
    pub fn edge_weights(&self) -> Range<usize> {
        0..self.edge * self.embedding()
    }

    /// `W_own`, row-major `[own, heads * width]`.
    pub fn own_weights(&self) -> Range<usize> {
        following(self.edge_weights(), self.own * self.embedding())
    }

    /// `b`, `[heads * width]`.
    pub fn bias(&self) -> Range<usize> {
        following(self.own_weights(), self.embedding())
    }

    /// `a`, `[heads * width]`.
    pub fn score_weights(&self) -> Range<usize> {
        following(self.bias(), self.embedding())
    }

    /// The length of the tensor of parameters.
    pub fn parameter_count(&self) -> usize {
        self.score_weights().end
    }

    /// The width of [`Attended::features`]: `own + heads * (width + edge)`.
    pub fn output_width(&self) -> usize {
        self.own + self.heads * (self.width + self.edge)
    }

    fn embedding(&self) -> usize {
        self.heads * self.width
    }
}

fn following(previous: Range<usize>, length: usize) -> Range<usize> {
    previous.end..previous.end + length
}

/// What attention found.
#[derive(Clone, Debug)]
pub struct Attended {
    /// `[batch, own + heads * (width + edge)]`: the node's own features, then for each head the
    /// weighted sums of the embedded and of the raw edges.
    pub features: Tensor<2>,
    /// `[batch, nodes, heads]`, without gradients. They sum to 1 over the nodes that are present,
    /// and are zero elsewhere.
    pub weights: Tensor<3>,
}

/// Attends from each row's node over its edges:
///
/// ```text
/// h_j = LeakyReLU(e_j W_edge + x W_own + b)      w = softmax_j(a . h_j)
/// features = [x, sum_j w_j h_j, sum_j w_j e_j]
/// ```
///
/// `own` is `[batch, own]`, `edges` is `[batch, nodes, edge]`, and `mask` is `[batch, nodes]`,
/// positive where an edge is present. An absent edge may hold anything, even NaN. A row without
/// edges gets sums of zero. The `marl-gat` crate wraps this as a layer.
///
/// # Panics
/// If the tensors do not fit `shape` or each other.
pub fn edge_attention(
    shape: AttentionShape,
    parameters: Tensor<1>,
    own: Tensor<2>,
    edges: Tensor<3>,
    mask: Tensor<2>,
) -> Attended {
    let [batch, nodes] = mask.dims();
    assert!(nodes > 0 && shape.edge > 0 && shape.embedding() > 0, "a size is zero");
    assert_eq!(own.dims(), [batch, shape.own], "the shape of `own`");
    assert_eq!(edges.dims(), [batch, nodes, shape.edge], "the shape of `edges`");
    assert_eq!(parameters.dims(), [shape.parameter_count()], "the shape of `parameters`");
    let inputs = Inputs { shape, parameters, own, edges, mask };
    inputs.fused(Arch::new()).unwrap_or_else(|| inputs.plain())
}

struct Inputs {
    shape: AttentionShape,
    parameters: Tensor<1>,
    own: Tensor<2>,
    edges: Tensor<3>,
    mask: Tensor<2>,
}

impl Inputs {
    fn fused(&self, arch: Arch) -> Option<Attended> {
        let ([batch, nodes], shape) = (self.mask.dims(), self.shape);
        let operands = [
            Operand::new(&self.own)?,
            Operand::new(&self.edges)?,
            Operand::new(&self.mask)?,
            Operand::new(&self.parameters)?,
        ];
        let (features, saved) = row_op::run(AttentionKernel { arch, shape, nodes }, operands);
        let weights: Vec<_> = saved.iter().map(|chunk| chunk.weights.as_slice()).collect();
        let weights = host::from_values(weights.concat(), [batch, nodes, shape.heads]);
        Some(Attended { features, weights: host::wrap(weights) })
    }

    fn plain(self) -> Attended {
        let Self { shape, parameters, own, edges, mask } = self;
        let (AttentionShape { heads, width, edge, .. }, [batch, nodes]) = (shape, mask.dims());
        let part = |range: Range<usize>| parameters.clone().slice(range);
        let matrix = |range, rows: usize| part(range).reshape([rows, shape.embedding()]);
        let absent = mask.lower_equal_elem(0.0).reshape([batch, nodes, 1]);
        let edges = edges.mask_fill(absent.clone().expand([batch, nodes, edge]), 0.0);

        let mut shift = broadcast(matrix(shape.bias(), 1), [batch, heads * width]);
        let mut features = Vec::new();
        if shape.own > 0 {
            let projected = matmul(own.clone(), matrix(shape.own_weights(), shape.own));
            shift = shift + projected;
            features.push(own);
        }
        let flat = edges.clone().reshape([batch * nodes, edge]);
        let projected = matmul(flat, matrix(shape.edge_weights(), edge));
        let dims = [batch, nodes, heads, width];
        let shift = broadcast(shift.reshape([batch, 1, heads, width]), dims);
        let embedded = leaky_relu(projected.reshape(dims) + shift, SLOPE);

        let scorer = broadcast(part(shape.score_weights()).reshape([1, 1, heads, width]), dims);
        let scores = sum_dim(embedded.clone() * scorer, 3).reshape([batch, nodes, heads]);
        let absent = absent.expand([batch, nodes, heads]);
        // Finite, so that a row without edges has a softmax, which is then zeroed.
        let weights = softmax(scores.mask_fill(absent.clone(), -1e30), 1).mask_fill(absent, 0.0);

        let spread = weights.clone().unsqueeze_dim::<4>(3);
        let edges = broadcast(edges.unsqueeze_dim(2), [batch, nodes, heads, edge]);
        let sums = [embedded, edges].map(|x| sum_dim(broadcast(spread.clone(), x.dims()) * x, 1));
        features.push(Tensor::cat(sums.into(), 3).reshape([batch, heads * (width + edge)]));
        Attended { features: Tensor::cat(features, 1), weights: weights.without_autodiff() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    /// Outputs and gradients, with `junk` in every absent edge. Row 0 has no edges.
    fn run(
        shape: AttentionShape,
        [batch, nodes]: [usize; 2],
        junk: f32,
        forward: impl Fn(Inputs) -> Attended,
    ) -> [Vec<f32>; 5] {
        let mask = random([batch, nodes], 1).add_scalar(0.4).slice_fill(0..1, 0.0);
        let absent = mask.clone().lower_equal_elem(0.0).unsqueeze_dim::<3>(2);
        let dims = [batch, nodes, shape.edge];
        let edges = random(dims, 2).mask_fill(absent.expand(dims), junk).autodiff().require_grad();
        let (own, parameters) = (leaf([batch, shape.own], 3), leaf([shape.parameter_count()], 4));
        let Attended { features, weights } = forward(Inputs {
            shape,
            parameters: parameters.clone(),
            own: own.clone(),
            edges: edges.clone(),
            mask,
        });
        let gradients = backward(&features);
        [
            values(features),
            values(weights),
            if shape.own > 0 { gradient(&own, &gradients) } else { Vec::new() },
            gradient(&edges, &gradients),
            gradient(&parameters, &gradients),
        ]
    }

    #[test]
    fn outputs_and_gradients_match_plain_operations_on_odd_shapes() {
        let cases = [
            ([2, 1], (1, 1, 1, 1)),
            ([7, 5], (4, 16, 1, 32)),
            ([9, 3], (0, 5, 2, 7)),
            ([13, 30], (3, 19, 4, 17)),
            ([601, 4], (2, 3, 3, 5)),
        ];
        for (size, (own, edge, heads, width)) in cases {
            let shape = AttentionShape { own, edge, heads, width };
            let plain = run(shape, size, 0.0, Inputs::plain);
            for arch in instruction_sets() {
                assert_all_close(&run(shape, size, 0.0, |x| x.fused(arch).unwrap()), &plain);
            }
        }
    }

    #[test]
    fn absent_edges_change_nothing_and_a_row_without_edges_gets_zeros() {
        let shape = AttentionShape { own: 2, edge: 3, heads: 2, width: 5 };
        let paths: [fn(Inputs) -> Attended; 2] = [Inputs::plain, |x| x.fused(Arch::new()).unwrap()];
        for path in paths {
            let results = run(shape, [6, 4], f32::NAN, path);
            assert_eq!(results, run(shape, [6, 4], 0.0, path));
            assert!(results.iter().flatten().all(|value| value.is_finite()));
            assert_eq!(results[0][shape.own..shape.output_width()], [0.0; 16]);
            assert_eq!(results[1][..8], [0.0; 8]);
        }
    }
}

use burn::module::Param;
use burn::prelude::*;
use marl_kernels::{Attended, AttentionShape, edge_attention};
use rand::Rng;

use crate::config::glorot;
use crate::error::{Error, check_shape, check_size};

/// The sizes of an [`EdgeAttention`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EdgeAttentionConfig {
    shape: AttentionShape,
    is_uniform: bool,
}

impl EdgeAttentionConfig {
    /// One head of width 32, for agents with `own` features and edges with `edge` features.
    pub fn new(own: usize, edge: usize) -> Self {
        Self { shape: AttentionShape { own, edge, heads: 1, width: 32 }, is_uniform: false }
    }

    /// Sets the number of heads, whose outputs are concatenated.
    pub fn with_heads(self, heads: usize) -> Self {
        Self { shape: AttentionShape { heads, ..self.shape }, ..self }
    }

    /// Sets the width of each head's embedding.
    pub fn with_width(self, width: usize) -> Self {
        Self { shape: AttentionShape { width, ..self.shape }, ..self }
    }

    /// Gives every edge the same weight, which measures what attention adds.
    pub fn with_uniform(self, is_uniform: bool) -> Self {
        Self { is_uniform, ..self }
    }

    /// A layer with Glorot-uniform weights and zero bias.
    pub fn init(&self, rng: &mut impl Rng, device: &Device) -> Result<EdgeAttention, Error> {
        let Self { shape, is_uniform } = *self;
        check_size("edge features", shape.edge)?;
        check_size("heads", shape.heads)?;
        check_size("features in a head", shape.width)?;

        let mut values = vec![0.0; shape.parameter_count()];
        let projection_fans = shape.edge + shape.own + shape.heads * shape.width;
        for (part, fans) in [
            (shape.edge_weights(), projection_fans),
            (shape.own_weights(), projection_fans),
            (shape.score_weights(), shape.heads + shape.width),
        ] {
            glorot(&mut values[part], fans, rng);
        }
        Ok(EdgeAttention {
            parameters: Param::from_data(values.as_slice(), device),
            shape,
            is_uniform,
        })
    }
}

/// GATv2's attention, with the edges' features in the messages as well as in the scores.
///
/// For an agent with features `x` and edges `e_j`, each head computes
///
/// ```text
/// h_j = LeakyReLU(e_j W_edge + x W_own + b)      w = softmax_j(a . h_j)
/// ```
///
/// The output is `x`, then each head's `sum_j w_j h_j` and `sum_j w_j e_j`. No parameter depends
/// on the number of edges.
///
/// ```
/// use burn::prelude::*;
/// use gat::EdgeAttentionConfig;
/// use rand::SeedableRng;
///
/// let device = Device::flex();
/// let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
/// let layer = EdgeAttentionConfig::new(1, 2).with_width(8).init(&mut rng, &device)?;
///
/// // One agent, with two of three neighbours present.
/// let own = Tensor::from_floats([[0.5]], &device);
/// let edges = Tensor::from_floats([[[1.0, 0.0], [0.0, 2.0], [9.0, 9.0]]], &device);
/// let mask = Tensor::from_floats([[1.0, 1.0, 0.0]], &device);
/// let attended = layer.forward(own, edges, mask)?;
///
/// assert_eq!(attended.features.dims(), [1, layer.output_width()]);
/// let weights: Vec<f32> = attended.weights.try_into_vec_as()?;
/// assert!((weights[0] + weights[1] - 1.0).abs() < 1e-6 && weights[2] == 0.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Module, Debug)]
pub struct EdgeAttention {
    parameters: Param<Tensor<1>>,
    #[module(skip)]
    shape: AttentionShape,
    is_uniform: bool,
}

impl EdgeAttention {
    /// The width of [`Attended::features`].
    pub fn output_width(&self) -> usize {
        self.shape.output_width()
    }

    /// Attends with `own` `[batch, own]` over `edges` `[batch, nodes, edge]`.
    ///
    /// `mask` `[batch, nodes]` is 1 where an edge is present and 0 elsewhere. What an absent edge
    /// holds changes nothing, and an agent without edges gets sums of zero.
    pub fn forward(
        &self,
        own: Tensor<2>,
        edges: Tensor<3>,
        mask: Tensor<2>,
    ) -> Result<Attended, Error> {
        let [batch, nodes, _] = edges.dims();
        check_size("nodes", nodes)?;
        check_shape("edges", edges.dims(), [batch, nodes, self.shape.edge])?;
        check_shape("own", own.dims(), [batch, self.shape.own])?;
        check_shape("mask", mask.dims(), [batch, nodes])?;
        let mut parameters = self.parameters.val();
        if self.is_uniform {
            parameters = parameters.slice_fill(self.shape.score_weights(), 0.0);
        }
        Ok(edge_attention(self.shape, parameters, own, edges, mask))
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    /// One number everywhere: W_edge = 1, W_own = 2, b = -1 and a = ln 3 / 2.2.
    fn tiny_layer() -> EdgeAttention {
        let values = [1.0, 2.0, -1.0, 3f32.ln() / 2.2];
        let shape = EdgeAttentionConfig::new(1, 1).with_width(1).shape;
        EdgeAttention {
            parameters: Param::from_data(values, &Device::flex()),
            shape,
            is_uniform: false,
        }
    }

    #[test]
    fn matches_a_hand_calculation_and_a_row_without_edges_leaves_the_others_alone() {
        let device = Device::flex();
        let own = Tensor::from_floats([[0.5], [7.0]], &device);
        let edges = Tensor::from_floats([[[2.0], [-1.0]], [[5.0], [5.0]]], &device);
        let mask = Tensor::from_floats([[1.0, 1.0], [0.0, 0.0]], &device);
        let Attended { features, weights } = tiny_layer().forward(own, edges, mask).unwrap();

        // h = (2, -0.2), so the scores differ by ln 3 and the weights are 3/4 and 1/4.
        let expected = [0.75, 0.25, 0.0, 0.0, 0.5, 1.45, 1.25, 7.0, 0.0, 0.0];
        let weights: Vec<f32> = weights.try_into_vec_as().unwrap();
        let features: Vec<f32> = features.try_into_vec_as().unwrap();
        for (actual, expected) in weights.into_iter().chain(features).zip(expected) {
            assert!((actual - expected).abs() < 1e-6, "{actual} is not {expected}");
        }
    }

    #[test]
    fn uniform_attention_shares_its_weight_among_the_edges_present() {
        let (layer, device) = (EdgeAttention { is_uniform: true, ..tiny_layer() }, Device::flex());
        let edges = Tensor::from_floats([[[2.0], [-1.0], [9.0]]], &device);
        let mask = Tensor::from_floats([[1.0, 0.0, 1.0]], &device);
        let weights = layer.forward(Tensor::ones([1, 1], &device), edges, mask).unwrap().weights;
        assert_eq!(weights.try_into_vec_as::<f32>().unwrap(), [0.5, 0.0, 0.5]);
    }

    #[test]
    fn wrong_sizes_are_named() {
        let device = Device::flex();
        let (own, mask) = (Tensor::zeros([3, 1], &device), Tensor::zeros([3, 2], &device));
        let error = tiny_layer().forward(own, Tensor::zeros([3, 4, 1], &device), mask).unwrap_err();
        assert_eq!(error.to_string(), "`mask` has the shape [3, 2], but must have [3, 4]");

        let config = EdgeAttentionConfig::new(1, 1).with_heads(0);
        let error = config.init(&mut Xoshiro256PlusPlus::seed_from_u64(0), &device).unwrap_err();
        assert_eq!(error, Error::ZeroSize("heads"));
    }
}

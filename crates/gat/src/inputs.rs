//! What a layer is applied to.

use burn::prelude::*;
use rand::Rng;

/// The features for one call of a [`Gat`](crate::Gat), and whether it is training.
///
/// | | `Inputs<2, 2>`, for an edge list | `Inputs<3, 4>`, for a padded batch |
/// |---|---|---|
/// | Nodes | `[sources, features]` | `[batch, sources, features]` |
/// | Targets | `[targets, features]` | `[batch, targets, features]` |
/// | Edges | `[edges, features]` | `[batch, targets, sources, features]` |
pub struct Inputs<'a, const NODE_RANK: usize, const EDGE_RANK: usize> {
    pub(crate) nodes: Tensor<NODE_RANK>,
    pub(crate) targets: Option<Tensor<NODE_RANK>>,
    pub(crate) edges: Option<Tensor<EDGE_RANK>>,
    pub(crate) rng: Option<&'a mut dyn Rng>,
}

impl<'a, const NODE_RANK: usize, const EDGE_RANK: usize> Inputs<'a, NODE_RANK, EDGE_RANK> {
    /// The nodes' features. Unless [targets](Self::with_targets) are given, they serve both ends.
    pub fn new(nodes: Tensor<NODE_RANK>) -> Self {
        Self { nodes, targets: None, edges: None, rng: None }
    }

    /// Gives the targets features of their own.
    pub fn with_targets(self, targets: Tensor<NODE_RANK>) -> Self {
        Self { targets: Some(targets), ..self }
    }

    /// Gives the edges' features.
    pub fn with_edges(self, edges: Tensor<EDGE_RANK>) -> Self {
        Self { edges: Some(edges), ..self }
    }

    /// Turns on the layer's dropout, drawn from `rng`.
    pub fn training(self, rng: &'a mut dyn Rng) -> Self {
        Self { rng: Some(rng), ..self }
    }
}

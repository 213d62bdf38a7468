//! A batch of small graphs, padded to one size, as one large graph.

use std::sync::Arc;

use burn::prelude::*;
use marl_kernels::{select_rows, sum_rows};

use crate::error::{check_shape, check_size};
use crate::{Error, Gat, Graph, GraphOutput, Inputs};

/// Which nodes and edges of a padded batch are real. Build it once for all the layers.
///
/// ```
/// # use burn::prelude::*;
/// # use gat::{GatConfig, Inputs, Padding};
/// # let device = Device::flex();
/// # let mut rng = <rand_xoshiro::Xoshiro256PlusPlus as rand::SeedableRng>::seed_from_u64(0);
/// let layer = GatConfig::v2(4, 8).init(&mut rng, &device)?;
///
/// // Two complete graphs, of three nodes and of two.
/// let edges = Tensor::<3>::ones([2, 3, 3], &device).bool();
/// let nodes = Tensor::from_bool([[true, true, true], [true, true, false]], &device);
/// let padding = Padding::new(edges, nodes)?;
///
/// let output = layer.attend_padded(Inputs::new(Tensor::ones([2, 3, 4], &device)), &padding)?;
/// assert_eq!((output.nodes.dims(), output.attention().dims()), ([2, 3, 8], [2, 3, 3, 1]));
/// # Ok::<(), gat::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Padding {
    /// Batch, targets and sources.
    dims: [usize; 3],
    graph: Graph,
    /// Each edge's place in `dims`.
    places: Arc<[usize]>,
    /// `[batch * sources]` and `[batch * targets]`
    absent: [Tensor<1, Bool>; 2],
}

impl Padding {
    /// `edges` is `[batch, target, source]`, and `nodes` is `[batch, node]`; both are true for what
    /// is real. An edge to or from padding is ignored.
    pub fn new(edges: Tensor<3, Bool>, nodes: Tensor<2, Bool>) -> Result<Self, Error> {
        Self::build(edges, [nodes.clone(), nodes], false)
    }

    /// Like [`new`](Self::new), for edges from one set of nodes to another.
    pub fn bipartite(
        edges: Tensor<3, Bool>,
        sources: Tensor<2, Bool>,
        targets: Tensor<2, Bool>,
    ) -> Result<Self, Error> {
        Self::build(edges, [sources, targets], true)
    }

    fn build(
        edges: Tensor<3, Bool>,
        real: [Tensor<2, Bool>; 2],
        is_bipartite: bool,
    ) -> Result<Self, Error> {
        let ([batch, sources], [_, targets]) = (real[0].dims(), real[1].dims());
        let dims = [batch, targets, sources];
        check_size("nodes", batch * targets * sources)?;
        check_shape("targets", real[1].dims(), [batch, targets])?;
        check_shape("edges", edges.dims(), dims)?;

        let [source_is_real, target_is_real] = [read(real[0].clone())?, read(real[1].clone())?];
        let (mut pairs, mut places) = (Vec::new(), Vec::new());
        for (target, row) in read(edges)?.chunks_exact(sources).enumerate() {
            let first = target / targets * sources;
            for (column, &is_edge) in row.iter().enumerate() {
                if is_edge && target_is_real[target] && source_is_real[first + column] {
                    pairs.push((first + column, target));
                    places.push(target * sources + column);
                }
            }
        }
        let graph = Graph::build(batch * sources, is_bipartite.then_some(batch * targets), pairs)?;
        Ok(Self {
            dims,
            graph,
            places: places.into(),
            absent: real.map(|real| real.bool_not().reshape([-1])),
        })
    }

    /// Zeroes the rows of the sources (side 0) or the targets (side 1) that are padding.
    fn clear(&self, rows: Tensor<2>, side: usize) -> Tensor<2> {
        let absent = self.absent[side].clone().unsqueeze_dim::<2>(1).expand(rows.dims());
        rows.mask_fill(absent, 0.0)
    }
}

fn read<const D: usize>(mask: Tensor<D, Bool>) -> Result<Vec<bool>, Error> {
    mask.try_into_vec_as().map_err(|error| Error::Device(error.to_string()))
}

impl Gat {
    /// Applies the layer to each graph of a batch; see [`Padding`] for an example. Whatever the
    /// padding holds, even NaN, changes no output and no gradient.
    pub fn attend_padded(
        &self,
        inputs: Inputs<3, 4>,
        padding: &Padding,
    ) -> Result<PaddedOutput, Error> {
        let ([batch, targets, sources], config) = (padding.dims, self.config());
        let flatten = |name, nodes: Tensor<3>, side: usize| {
            let (count, width) = [(sources, config.inputs), (targets, config.target_width())][side];
            check_shape(name, nodes.dims(), [batch, count, width])?;
            Ok(padding.clear(nodes.flatten(0, 1), side))
        };
        let pick = |edges: Tensor<4>| {
            let (device, width) = (edges.device(), config.edge_features.unwrap_or(edges.dims()[3]));
            check_shape("edges", edges.dims(), [batch, targets, sources, width])?;
            Ok(match &*padding.places {
                [] => Tensor::zeros([0, width], &device),
                places => select_rows(edges.flatten(0, 2), places),
            })
        };
        let flat = Inputs {
            nodes: flatten("nodes", inputs.nodes, 0)?,
            targets: inputs.targets.map(|targets| flatten("targets", targets, 1)).transpose()?,
            edges: inputs.edges.map(pick).transpose()?,
            rng: inputs.rng,
        };
        let flat = self.attend(flat, &padding.graph)?;
        let nodes =
            padding.clear(flat.nodes.clone(), 1).reshape([batch, targets, config.output_width()]);
        Ok(PaddedOutput { nodes, flat, padding: padding.clone() })
    }
}

/// What [`Gat::attend_padded`] found.
#[derive(Clone, Debug)]
pub struct PaddedOutput {
    /// `[batch, targets, output width]`, with zeros for padding.
    pub nodes: Tensor<3>,
    flat: GraphOutput,
    padding: Padding,
}

impl PaddedOutput {
    /// `[batch, target, source, heads]`: each edge's weight, before dropout and without gradients.
    /// It is zero where there is no edge.
    pub fn attention(&self) -> Tensor<4> {
        let ([batch, targets, sources], weights) = (self.padding.dims, self.flat.attention());
        let ([edges, heads], device) = (weights.dims(), weights.device());
        let cells = batch * targets * sources;
        let grid = if edges == 0 {
            Tensor::zeros([cells, heads], &device)
        } else {
            let places = self.flat.edges().map(|(from, to)| to * sources + from % sources);
            sum_rows(weights, &places.collect::<Vec<_>>(), cells)
        };
        let by_target = grid.reshape([batch * targets, sources * heads]);
        self.padding.clear(by_target, 1).reshape([batch, targets, sources, heads])
    }
}

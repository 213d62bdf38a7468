//! GAT and GATv2 on a list of edges.

use burn::module::Param;
use burn::prelude::*;
use marl_kernels::{
    Aggregated, EdgeTerms, broadcast, dropout, edge_scores, linear, select_rows, softmax_aggregate,
};
use rand::Rng;

use crate::config::glorot;
use crate::error::{check_shape, check_size};
use crate::graph::Wiring;
use crate::{Error, GatConfig, Graph, Inputs, Version};

/// A graph attention layer: GAT or GATv2, as PyTorch Geometric defines them. Build it with
/// [`GatConfig`], and see the [crate's example](crate).
#[derive(Module, Debug)]
pub struct Gat {
    pub(crate) source: Projection,
    /// Absent if targets share the sources' projection.
    pub(crate) target: Option<Projection>,
    pub(crate) edge: Option<Projection>,
    pub(crate) residual: Option<Projection>,
    /// Each `[heads, outputs]`. GAT has the source's, the target's and perhaps the edge's; GATv2
    /// has one.
    pub(crate) scorers: Vec<Param<Tensor<2>>>,
    pub(crate) bias: Option<Param<Tensor<1>>>,
    #[module(skip)]
    pub(crate) config: GatConfig,
}

#[derive(Module, Debug)]
pub(crate) struct Projection {
    /// `[inputs, outputs]`
    pub weight: Param<Tensor<2>>,
    pub bias: Option<Param<Tensor<1>>>,
}

impl Projection {
    fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        linear(input, self.weight.val(), self.bias.as_ref().map(Param::val))
    }
}

impl Gat {
    pub(crate) fn new(config: GatConfig, rng: &mut impl Rng, device: &Device) -> Self {
        let (is_v2, width) = (config.version == Version::GatV2, config.heads * config.outputs);
        let mut matrix = |rows: usize, columns: usize| {
            let mut values = vec![0.0; rows * columns];
            glorot(&mut values, rows + columns, rng);
            Param::from_data(TensorData::new(values, [rows, columns]), device)
        };
        let zeros = |length: usize| Param::from_tensor(Tensor::zeros([length], device));
        let scorers = if is_v2 { 1 } else { 2 + usize::from(config.edge_features.is_some()) };
        let scorers = (0..scorers).map(|_| matrix(config.heads, config.outputs)).collect();
        let mut project = |inputs, outputs, bias: bool| Projection {
            weight: matrix(inputs, outputs),
            bias: bias.then(|| zeros(outputs)),
        };
        let has_target = if is_v2 { !config.share_weights } else { config.target_inputs.is_some() };
        Self {
            source: project(config.inputs, width, is_v2 && config.bias),
            target: has_target.then(|| project(config.target_width(), width, is_v2 && config.bias)),
            edge: config.edge_features.map(|features| project(features, width, false)),
            residual: config
                .residual
                .then(|| project(config.target_width(), config.output_width(), false)),
            scorers,
            bias: config.bias.then(|| zeros(config.output_width())),
            config,
        }
    }

    /// The options that it was built with.
    pub fn config(&self) -> &GatConfig {
        &self.config
    }

    /// `[nodes, inputs]` to `[nodes, output width]`, without dropout.
    pub fn forward(&self, nodes: Tensor<2>, graph: &Graph) -> Result<Tensor<2>, Error> {
        Ok(self.attend(Inputs::new(nodes), graph)?.nodes)
    }

    /// Like [`forward`](Self::forward), with dropout, edge features or separate targets, and with
    /// the attention in the result.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use gat::{GatConfig, Graph, Inputs};
    /// # let device = Device::flex();
    /// # let mut rng = <rand_xoshiro::Xoshiro256PlusPlus as rand::SeedableRng>::seed_from_u64(0);
    /// let layer = GatConfig::new(4, 8).with_edge_features(1).with_dropout(0.5).init(&mut rng, &device)?;
    /// let graph = Graph::new(2, [(0, 1)])?;
    /// let inputs = Inputs::new(Tensor::ones([2, 4], &device)).with_edges(Tensor::ones([1, 1], &device));
    ///
    /// let output = layer.attend(inputs.training(&mut rng), &graph)?;
    /// assert_eq!(output.edges().collect::<Vec<_>>(), [(0, 1), (0, 0), (1, 1)]);
    /// assert_eq!(output.attention().dims(), [3, 1]);
    /// # Ok::<(), gat::Error>(())
    /// ```
    pub fn attend(&self, inputs: Inputs<2, 2>, graph: &Graph) -> Result<GraphOutput, Error> {
        self.check(&inputs, graph)?;
        let (config, wiring) = (&self.config, graph.wiring(self.config.self_loops).clone());
        let target_inputs = inputs.targets.clone().unwrap_or_else(|| inputs.nodes.clone());
        let Aggregated { sums: mut nodes, weights } = self.aggregate(inputs, &wiring);
        if !config.concat && config.heads > 1 {
            nodes = nodes
                .reshape([graph.targets(), config.heads, config.outputs])
                .mean_dim(1)
                .squeeze_dim(1);
        }
        if let Some(residual) = &self.residual {
            nodes = nodes + residual.forward(target_inputs);
        }
        if let Some(bias) = &self.bias {
            let bias = broadcast(bias.val().unsqueeze(), nodes.dims());
            nodes = nodes + bias;
        }
        Ok(GraphOutput { nodes, weights, wiring })
    }

    fn aggregate(&self, inputs: Inputs<2, 2>, wiring: &Wiring) -> Aggregated {
        let (Inputs { nodes, targets, edges, rng }, config) = (inputs, &self.config);
        let ([_, target_count, edge_count], device) = (wiring.adjacency.sizes(), nodes.device());
        let mut messages = self.source.forward(nodes.clone());
        if edge_count == 0 {
            // Not every device takes empty tensors. The product keeps the gradients defined.
            let sums = Tensor::zeros([target_count, messages.dims()[1]], &device)
                * messages.narrow(0, 0, 1);
            return Aggregated { sums, weights: Tensor::zeros([0, config.heads], &device.inner()) };
        }
        let targets = match (&self.target, targets) {
            (None, None) => messages.clone(),
            (own, targets) => {
                own.as_ref().unwrap_or(&self.source).forward(targets.unwrap_or(nodes))
            }
        };
        let edges = edges.map(|features| wiring.arrange(features));
        let scores = self.scores(messages.clone(), targets, edges, wiring);

        let mut factors = None;
        if let Some(rng) = rng {
            messages = dropout(messages, config.message_dropout, rng);
            let ones = || Tensor::ones(scores.dims(), &device.inner());
            factors = (config.dropout > 0.0).then(|| dropout(ones(), config.dropout, rng));
        }
        softmax_aggregate(&wiring.adjacency, scores, messages, factors)
    }

    /// From the projected sources and targets, and the edges' own features.
    fn scores(
        &self,
        sources: Tensor<2>,
        targets: Tensor<2>,
        edges: Option<Tensor<2>>,
        wiring: &Wiring,
    ) -> Tensor<2> {
        let (GatConfig { heads, slope, .. }, edges) = (self.config, self.edge.as_ref().zip(edges));
        if self.config.version == Version::GatV2 {
            let terms =
                EdgeTerms { sources, targets, edges: edges.map(|(edge, x)| edge.forward(x)) };
            return edge_scores(&wiring.adjacency, terms, self.scorers[0].val(), slope);
        }
        // GAT's score is a sum of one number from each end, and one from the edge. A scorer with
        // each head in a column of its own gives those numbers as a matrix product.
        let device = sources.device();
        let own_column = Tensor::<2>::eye(heads, &device.clone().inner()).unsqueeze_dim::<3>(1);
        let scorer = |index: usize| {
            (self.scorers[index].val().unsqueeze_dim(2) * own_column.clone()).flatten::<2>(0, 1)
        };
        let terms = EdgeTerms {
            sources: linear(sources, scorer(0), None),
            targets: linear(targets, scorer(1), None),
            edges: edges.map(|(edge, x)| linear(x, edge.weight.val().matmul(scorer(2)), None)),
        };
        edge_scores(&wiring.adjacency, terms, Tensor::ones([heads, 1], &device.inner()), slope)
    }

    fn check(&self, inputs: &Inputs<2, 2>, graph: &Graph) -> Result<(), Error> {
        let config = &self.config;
        check_size("nodes", graph.sources().min(graph.targets()))?;
        check_shape("nodes", inputs.nodes.dims(), [graph.sources(), config.inputs])?;
        match &inputs.targets {
            Some(targets) => {
                check_shape("targets", targets.dims(), [graph.targets(), config.target_width()])?
            }
            None if graph.is_bipartite() || config.target_width() != config.inputs => {
                return Err(Error::Mismatch(
                    "the targets need features of their own: see `Inputs::with_targets`",
                ));
            }
            None => {}
        }
        match (&inputs.edges, config.edge_features) {
            (Some(edges), Some(width)) => {
                check_shape("edges", edges.dims(), [graph.edge_count(), width])
            }
            (Some(_), None) => {
                Err(Error::Mismatch("edge features need a layer built `with_edge_features`"))
            }
            (None, Some(_)) => {
                Err(Error::Mismatch("the layer takes edge features: see `Inputs::with_edges`"))
            }
            (None, None) => Ok(()),
        }
    }
}

/// What [`Gat::attend`] found.
#[derive(Clone, Debug)]
pub struct GraphOutput {
    /// `[targets, output width]`. A target without edges gets only the bias and the residual.
    pub nodes: Tensor<2>,
    /// In the kernels' order.
    weights: Tensor<2>,
    wiring: Wiring,
}

impl GraphOutput {
    /// The `(source, target)` edges that the layer used: those given, in order, except that
    /// self-loops come last if the layer adds them.
    pub fn edges(&self) -> impl ExactSizeIterator<Item = (usize, usize)> {
        self.wiring.edges.iter().map(|&[source, target]| (source as usize, target as usize))
    }

    /// `[edges, heads]`: the weight of each of [`edges`](Self::edges), before dropout and without
    /// gradients. Each target's sum to 1.
    pub fn attention(&self) -> Tensor<2> {
        let mut rows = vec![0; self.edges().len()];
        (0..).zip(self.wiring.adjacency.order()).for_each(|(row, &edge)| rows[edge as usize] = row);
        match rows.is_empty() {
            true => self.weights.clone(),
            false => select_rows(self.weights.clone(), &rows),
        }
    }
}

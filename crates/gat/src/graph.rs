//! A list of edges, checked and sorted once.

use std::sync::{Arc, OnceLock};

use burn::prelude::*;
use marl_kernels::{Adjacency, select_rows, sum_rows};

use crate::Error;

const LARGEST: usize = 1_000_000_000;

/// Directed edges between numbered nodes: up to a billion of each. Build it once, and use it for
/// every layer and epoch. Clones share it. See the [crate's example](crate).
#[derive(Clone, Debug)]
pub struct Graph(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    sources: usize,
    /// `None` if the targets are the sources.
    targets: Option<usize>,
    edges: Vec<[u32; 2]>,
    /// As given, and with self-loops.
    wirings: [OnceLock<Wiring>; 2],
}

/// The edges that a layer uses.
#[derive(Clone, Debug)]
pub(crate) struct Wiring {
    pub adjacency: Adjacency,
    /// The given edges that stay, and then any self-loops.
    pub edges: Arc<[[u32; 2]]>,
    /// With self-loops: the places of the given edges that stay.
    kept: Option<Arc<[u32]>>,
}

impl Graph {
    /// `nodes` nodes, with `(source, target)` edges. Messages flow from source to target, so an
    /// undirected graph lists each edge both ways. An edge that repeats counts twice.
    pub fn new(
        nodes: usize,
        edges: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<Self, Error> {
        Self::build(nodes, None, edges)
    }

    /// Edges from one set of nodes to another, each counted from 0.
    pub fn bipartite(
        sources: usize,
        targets: usize,
        edges: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<Self, Error> {
        Self::build(sources, Some(targets), edges)
    }

    pub(crate) fn build(
        sources: usize,
        own_targets: Option<usize>,
        edges: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<Self, Error> {
        let (targets, edges) = (own_targets.unwrap_or(sources), edges.into_iter());
        if sources.max(targets).max(edges.size_hint().0) > LARGEST {
            return Err(Error::TooLarge);
        }
        let edges = edges.enumerate().map(|(index, edge)| match edge {
            _ if index == LARGEST => Err(Error::TooLarge),
            (source, target) if source < sources && target < targets => {
                Ok([source as u32, target as u32])
            }
            edge => Err(Error::EdgeOutOfRange { index, edge, sources, targets }),
        });
        let edges = edges.collect::<Result<_, _>>()?;
        Ok(Self(Arc::new(Shared {
            sources,
            targets: own_targets,
            edges,
            wirings: Default::default(),
        })))
    }

    /// The number of nodes that edges may start from.
    pub fn sources(&self) -> usize {
        self.0.sources
    }

    /// The number of nodes that get an output.
    pub fn targets(&self) -> usize {
        self.0.targets.unwrap_or(self.0.sources)
    }

    /// The number of edges that were given.
    pub fn edge_count(&self) -> usize {
        self.0.edges.len()
    }

    pub(crate) fn is_bipartite(&self) -> bool {
        self.0.targets.is_some()
    }

    pub(crate) fn wiring(&self, self_loops: bool) -> &Wiring {
        let (given, adds_loops) = (&self.0.edges, self_loops && !self.is_bipartite());
        self.0.wirings[usize::from(adds_loops)].get_or_init(|| {
            let stays = |&[source, target]: &[u32; 2]| !adds_loops || source != target;
            let loops =
                (0..if adds_loops { self.sources() as u32 } else { 0 }).map(|node| [node; 2]);
            let edges: Arc<[_]> = given.iter().copied().filter(stays).chain(loops).collect();
            let kept = (0..).zip(given).filter(|(_, edge)| stays(edge)).map(|(place, _)| place);
            let adjacency = Adjacency::new(self.sources(), self.targets(), &edges);
            Wiring { adjacency, edges, kept: adds_loops.then(|| kept.collect()) }
        })
    }
}

impl Wiring {
    /// From a row for each given edge to a row for each edge of the kernels, in their order.
    pub fn arrange(&self, mut features: Tensor<2>) -> Tensor<2> {
        let (device, [_, width]) = (features.device(), features.dims());
        if let Some(kept) = &self.kept {
            let [nodes, ..] = self.adjacency.sizes();
            features = if kept.is_empty() {
                Tensor::zeros([nodes, width], &device)
            } else {
                let targets = self.edges[..kept.len()].iter().map(|edge| edge[1] as usize);
                let targets: Vec<_> = targets.collect();
                let mut degrees = vec![0u32; nodes];
                targets.iter().for_each(|&target| degrees[target] += 1);
                let degrees = Tensor::<1>::from_data(degrees.as_slice(), &device).clamp_min(1.0);
                let features = select_rows(features, &widened(kept));
                let sums = sum_rows(features.clone(), &targets, nodes);
                Tensor::cat(vec![features, sums / degrees.unsqueeze_dim(1)], 0)
            };
        }
        select_rows(features, &widened(self.adjacency.order()))
    }
}

fn widened(places: &[u32]) -> Vec<usize> {
    places.iter().map(|&place| place as usize).collect()
}

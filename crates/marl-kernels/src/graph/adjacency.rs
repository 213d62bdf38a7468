//! A graph's edges, grouped by each of their ends.

use std::sync::{Arc, OnceLock};
use std::{fmt, ops::Range};

use crate::groups::Groups;

/// Edges and nodes in one task for a thread.
const WORK_PER_CHUNK: usize = 2048;

/// Directed edges from sources to targets, prepared once for the kernels. Clones share it.
///
/// The kernels' per-edge tensors list the edges by target: see [`order`](Self::order).
#[derive(Clone)]
pub struct Adjacency(Arc<Sides>);

struct Sides {
    /// Its `edges` are places in the caller's list.
    by_target: Side,
    /// Its `edges` are places in `by_target`.
    by_source: Side,
    groups: OnceLock<EdgeGroups>,
}

/// The rows of a per-edge tensor, grouped by each end, for plain operations.
pub(super) struct EdgeGroups {
    pub by_source: Groups,
    pub by_target: Groups,
}

/// Edges sorted by one of their ends.
pub(super) struct Side {
    /// Where each node's edges start, and then where the last one's end.
    starts: Vec<u32>,
    /// Each edge's other end.
    pub others: Vec<u32>,
    pub edges: Vec<u32>,
    chunks: Vec<Range<usize>>,
}

impl Adjacency {
    /// From `[source, target]` pairs, which may repeat.
    ///
    /// # Panics
    /// If an end is out of range, or there are 2^31 edges or more.
    pub fn new(sources: usize, targets: usize, edges: &[[u32; 2]]) -> Self {
        assert!(i32::try_from(edges.len()).is_ok(), "too many edges");
        let by_target = Side::new(targets, edges.iter().map(|&[source, target]| (target, source)));
        let sorted = by_target.others.iter().copied().zip(by_target.owners());
        let by_source = Side::new(sources, sorted);
        Self(Arc::new(Sides { by_target, by_source, groups: OnceLock::new() }))
    }

    /// The numbers of sources, of targets and of edges.
    pub fn sizes(&self) -> [usize; 3] {
        [self.by_source().nodes(), self.by_target().nodes(), self.order().len()]
    }

    /// For each row of a per-edge tensor, that edge's place in the list that was given.
    pub fn order(&self) -> &[u32] {
        &self.by_target().edges
    }

    pub(super) fn by_target(&self) -> &Side {
        &self.0.by_target
    }

    pub(super) fn by_source(&self) -> &Side {
        &self.0.by_source
    }

    pub(super) fn groups(&self) -> &EdgeGroups {
        let ([sources, targets, _], side) = (self.sizes(), self.by_target());
        self.0.groups.get_or_init(|| EdgeGroups {
            by_source: Groups::new(sources, side.others.iter().map(|&node| node as usize)),
            by_target: Groups::new(targets, side.owners().map(|node| node as usize)),
        })
    }
}

impl fmt::Debug for Adjacency {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Adjacency").field(&self.sizes()).finish()
    }
}

impl Side {
    /// A stable counting sort of `(node, other end)` pairs.
    fn new(nodes: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0; nodes + 1];
        pairs.clone().for_each(|(node, _)| starts[node as usize + 1] += 1);
        (0..nodes).for_each(|node| starts[node + 1] += starts[node]);

        let mut next = starts.clone();
        let [mut others, mut edges] = [(); 2].map(|()| vec![0; starts[nodes] as usize]);
        for (edge, (node, other)) in (0..).zip(pairs) {
            let place = &mut next[node as usize];
            (others[*place as usize], edges[*place as usize]) = (other, edge);
            *place += 1;
        }

        let (mut chunks, mut first) = (Vec::new(), 0);
        for end in 1..=nodes {
            if end == nodes
                || (starts[end] - starts[first]) as usize + end - first >= WORK_PER_CHUNK
            {
                chunks.push(first..end);
                first = end;
            }
        }
        Self { starts, others, edges, chunks }
    }

    fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    fn owners(&self) -> impl Iterator<Item = u32> + Clone {
        (0..self.nodes()).flat_map(|node| self.edges_of(node).map(move |_| node as u32))
    }

    #[inline(always)]
    pub fn edges_of(&self, node: usize) -> Range<usize> {
        self.starts[node] as usize..self.starts[node + 1] as usize
    }

    /// Shares out outputs with a row for each node, and a row for each edge, among the chunks.
    /// Either may be empty.
    pub fn split<'a>(
        &self,
        mut per_node: &'a mut [f32],
        mut per_edge: &'a mut [f32],
    ) -> Vec<Chunk<'a>> {
        let node_width = per_node.len() / self.nodes().max(1);
        let edge_width = per_edge.len() / self.others.len().max(1);
        let chunks = self.chunks.iter().map(|nodes| {
            let edges = self.starts[nodes.start] as usize..self.starts[nodes.end] as usize;
            Chunk {
                per_node: per_node.split_off_mut(..nodes.len() * node_width).expect("a row each"),
                per_edge: per_edge.split_off_mut(..edges.len() * edge_width).expect("a row each"),
                nodes: nodes.clone(),
                first_edge: edges.start,
            }
        });
        chunks.collect()
    }
}

/// Some nodes in a row, with their own rows of the outputs.
pub(super) struct Chunk<'a> {
    pub nodes: Range<usize>,
    pub first_edge: usize,
    pub per_node: &'a mut [f32],
    pub per_edge: &'a mut [f32],
}

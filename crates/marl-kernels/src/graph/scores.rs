//! Each edge's attention score, from its two ends.

use burn::prelude::*;
use pulp::{Arch, Simd};
use rayon::prelude::*;

use super::adjacency::{Adjacency, Chunk, EdgeGroups};
use super::{HeadLoop, dispatch};
use crate::autodiff::{Operand, record};
use crate::host;
use crate::plain::{broadcast, leaky_relu, sum_dim};
use crate::vector::{add_scaled, dot, span, update};

/// What [`edge_scores`] adds up along each edge.
#[derive(Clone, Debug)]
pub struct EdgeTerms {
    /// `[sources, heads * width]`
    pub sources: Tensor<2>,
    /// `[targets, heads * width]`
    pub targets: Tensor<2>,
    /// `[edges, heads * width]`, in [`Adjacency::order`].
    pub edges: Option<Tensor<2>>,
}

/// `scorer . LeakyReLU(source + target + edge)` for each edge and head: `[edges, heads]`.
///
/// `scorer` is `[heads, width]`. This is GATv2's score, and GAT's when the width is 1.
///
/// # Panics
/// If the shapes do not fit the graph or each other.
pub fn edge_scores(
    graph: &Adjacency,
    terms: EdgeTerms,
    scorer: Tensor<2>,
    slope: f32,
) -> Tensor<2> {
    let ([sources, targets, edges], [heads, width]) = (graph.sizes(), scorer.dims());
    assert_eq!(terms.sources.dims(), [sources, heads * width], "the shape of `sources`");
    assert_eq!(terms.targets.dims(), [targets, heads * width], "the shape of `targets`");
    assert!(terms.edges.iter().all(|x| x.dims() == [edges, heads * width]), "the shape of `edges`");
    fused(Arch::new(), graph, &terms, &scorer, slope)
        .unwrap_or_else(|| plain(graph, terms, scorer, slope))
}

fn plain(graph: &Adjacency, terms: EdgeTerms, scorer: Tensor<2>, slope: f32) -> Tensor<2> {
    let ([_, _, edges], [heads, width]) = (graph.sizes(), scorer.dims());
    let EdgeGroups { by_source, by_target } = graph.groups();
    let ends = by_source.spread(terms.sources) + by_target.spread(terms.targets);
    let sums = terms.edges.into_iter().fold(ends, Tensor::add);
    let dims = [edges, heads, width];
    let activated = leaky_relu(sums, slope).reshape(dims);
    sum_dim(activated * broadcast(scorer.unsqueeze(), dims), 2).reshape([edges, heads])
}

fn fused(
    arch: Arch,
    graph: &Adjacency,
    terms: &EdgeTerms,
    scorer: &Tensor<2>,
    slope: f32,
) -> Option<Tensor<2>> {
    let operands = [
        Operand::new(&terms.sources)?,
        Operand::new(&terms.targets)?,
        Operand::optional(terms.edges.as_ref())?,
        Operand::new(scorer)?,
    ];
    let (graph, [heads, width]) = (graph.clone(), scorer.dims());
    let inputs = Inputs { graph: &graph, terms: operands.each_ref().map(Operand::slice), slope };
    let mut scores = vec![0.0; graph.order().len() * heads];
    let chunks = graph.by_target().split(&mut [], &mut scores).into_par_iter();
    chunks.for_each(|chunk| dispatch(arch, heads, width, Forward { inputs, chunk }));

    let scores = host::from_values(scores, [graph.order().len(), heads]);
    Some(record(operands, scores, move |terms, above, _| {
        let inputs = Inputs { graph: &graph, terms, slope };
        let [mut sources, mut targets, mut edges, mut scorer] = terms.map(|x| vec![0.0; x.len()]);
        let chunks = graph.by_target().split(&mut targets, &mut edges).into_par_iter();
        let parts = chunks.map(|chunk| {
            let mut part = vec![0.0; heads * width];
            dispatch(
                arch,
                heads,
                width,
                Backward { inputs, above, chunk, scorer: Some(&mut part) },
            );
            part
        });
        parts.collect::<Vec<_>>().iter().for_each(|part| add_scaled(&mut scorer, 1.0, part));
        let chunks = graph.by_source().split(&mut sources, &mut []).into_par_iter();
        chunks.for_each(|chunk| {
            dispatch(arch, heads, width, Backward { inputs, above, chunk, scorer: None })
        });
        [sources, targets, edges, scorer].map(Some)
    }))
}

#[derive(Clone, Copy)]
struct Inputs<'a> {
    graph: &'a Adjacency,
    /// Sources, targets, edges (perhaps empty) and the scorer.
    terms: [&'a [f32]; 4],
    slope: f32,
}

impl Inputs<'_> {
    /// The sum of an edge's terms.
    #[inline(always)]
    fn add_up(&self, sums: &mut [f32], [source, target, edge]: [usize; 3]) {
        let ([sources, targets, edges, _], length) = (self.terms, sums.len());
        update(sums, &sources[span(source, length)], |_, source| source);
        add_scaled(sums, 1.0, &targets[span(target, length)]);
        if !edges.is_empty() {
            add_scaled(sums, 1.0, &edges[span(edge, length)]);
        }
    }

    /// Multiplies `values` by LeakyReLU's slope at `sums`.
    #[inline(always)]
    fn leak(&self, values: &mut [f32], sums: &[f32]) {
        update(values, sums, |value, sum| if sum > 0.0 { value } else { self.slope * value });
    }

    #[inline(always)]
    fn activate(&self, activated: &mut [f32], sums: &[f32]) {
        update(activated, sums, |_, sum| if sum > 0.0 { sum } else { self.slope * sum });
    }
}

struct Forward<'a> {
    inputs: Inputs<'a>,
    chunk: Chunk<'a>,
}

impl HeadLoop for Forward<'_> {
    #[inline(always)]
    fn run<S: Simd>(self, simd: S, heads: usize, width: usize) {
        let Self { inputs, chunk } = self;
        let (side, scorer) = (inputs.graph.by_target(), inputs.terms[3]);
        let [mut sums, mut activated] = [(); 2].map(|()| vec![0.0; heads * width]);
        for target in chunk.nodes {
            for edge in side.edges_of(target) {
                inputs.add_up(&mut sums, [side.others[edge] as usize, target, edge]);
                inputs.activate(&mut activated, &sums);
                let scores = &mut chunk.per_edge[span(edge - chunk.first_edge, heads)];
                let runs = activated.chunks_exact(width).zip(scorer.chunks_exact(width));
                for (score, (activated, scorer)) in scores.iter_mut().zip(runs) {
                    *score = dot(simd, activated, scorer);
                }
            }
        }
    }
}

/// With a `scorer`, the gradients of it, the targets and the edges; without, those of the sources.
struct Backward<'a> {
    inputs: Inputs<'a>,
    above: &'a [f32],
    chunk: Chunk<'a>,
    scorer: Option<&'a mut [f32]>,
}

impl HeadLoop for Backward<'_> {
    #[inline(always)]
    fn run<S: Simd>(self, _: S, heads: usize, width: usize) {
        let Self { inputs, above, chunk, mut scorer } = self;
        let side =
            if scorer.is_some() { inputs.graph.by_target() } else { inputs.graph.by_source() };
        let [mut sums, mut delta, mut activated] = [(); 3].map(|()| vec![0.0; heads * width]);
        for (node, gradient) in chunk.nodes.zip(chunk.per_node.chunks_exact_mut(heads * width)) {
            for place in side.edges_of(node) {
                let other = side.others[place] as usize;
                let ends = match scorer {
                    Some(_) => [other, node, place],
                    None => [node, other, side.edges[place] as usize],
                };
                inputs.add_up(&mut sums, ends);
                for (delta, &above) in
                    delta.chunks_exact_mut(width).zip(&above[span(ends[2], heads)])
                {
                    delta.fill(above);
                }
                if let Some(scorer) = scorer.as_deref_mut() {
                    inputs.activate(&mut activated, &sums);
                    update(&mut activated, &delta, |activated, above| activated * above);
                    add_scaled(scorer, 1.0, &activated);
                }
                update(&mut delta, inputs.terms[3], |above, scorer| above * scorer);
                inputs.leak(&mut delta, &sums);
                add_scaled(gradient, 1.0, &delta);
                if !chunk.per_edge.is_empty() {
                    chunk.per_edge[span(place - chunk.first_edge, delta.len())]
                        .copy_from_slice(&delta);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::random_adjacency;
    use crate::testing::*;

    #[test]
    fn outputs_and_gradients_match_plain_operations_on_odd_shapes() {
        let cases = [
            (1, 1, 1, 1, 1),
            (5, 9, 7, 3, 1),
            (30, 17, 5000, 2, 8),
            (3000, 11, 90, 5, 16),
            (9, 9, 40, 3, 21),
        ];
        for (sources, targets, edges, heads, width) in cases {
            let graph = random_adjacency(sources, targets, edges);
            let run = |path: &dyn Fn(EdgeTerms, Tensor<2>) -> Tensor<2>| {
                let [s, t, e] =
                    [sources, targets, edges].map(|rows| leaf([rows, heads * width], rows as u64));
                let scorer = leaf([heads, width], 4);
                let terms =
                    EdgeTerms { sources: s.clone(), targets: t.clone(), edges: Some(e.clone()) };
                let output = path(terms, scorer.clone());
                let gradients = backward(&output);
                let [s, t, e, scorer] = [s, t, e, scorer].map(|leaf| gradient(&leaf, &gradients));
                [values(output), s, t, e, scorer]
            };
            let expected = run(&|terms, scorer| plain(&graph, terms, scorer, 0.3));
            for arch in instruction_sets() {
                assert_all_close(
                    &run(&|x, scorer| fused(arch, &graph, &x, &scorer, 0.3).unwrap()),
                    &expected,
                );
            }
        }
    }
}

//! The softmax over each target's edges, and the sum of its sources by it.

use burn::prelude::*;
use pulp::{Arch, Simd};
use rayon::prelude::*;

use super::adjacency::{Adjacency, Chunk, EdgeGroups};
use super::{HeadLoop, dispatch};
use crate::autodiff::{Operand, record};
use crate::host;
use crate::plain::broadcast;
use crate::vector::{add_rows, add_scaled, dot, exponentiate, span, update};

/// What [`softmax_aggregate`] found.
#[derive(Clone, Debug)]
pub struct Aggregated {
    /// `[targets, heads * width]`: zero for a target without edges.
    pub sums: Tensor<2>,
    /// `[edges, heads]`: the softmax, before any factors and without gradients.
    pub weights: Tensor<2>,
}

/// For each target and head, sums its sources' `values` by the softmax of its edges' `scores`.
///
/// `scores` is `[edges, heads]` in [`Adjacency::order`], and `values` is
/// `[sources, heads * width]`. `factors`, shaped like the scores, multiply the softmax as
/// constants: dropout on the attention.
///
/// # Panics
/// If the shapes do not fit the graph or each other.
pub fn softmax_aggregate(
    graph: &Adjacency,
    scores: Tensor<2>,
    values: Tensor<2>,
    factors: Option<Tensor<2>>,
) -> Aggregated {
    let ([sources, _, edges], [_, heads], [_, length]) =
        (graph.sizes(), scores.dims(), values.dims());
    assert!(scores.dims()[0] == edges && heads > 0, "the shape of `scores`");
    assert!(
        values.dims()[0] == sources && length > 0 && length % heads == 0,
        "the shape of `values`"
    );
    assert!(factors.iter().all(|x| x.dims() == scores.dims()), "the shape of `factors`");
    fused(Arch::new(), graph, &scores, &values, factors.as_ref())
        .unwrap_or_else(|| plain(graph, scores, values, factors))
}

fn plain(
    graph: &Adjacency,
    scores: Tensor<2>,
    values: Tensor<2>,
    factors: Option<Tensor<2>>,
) -> Aggregated {
    let ([edges, heads], [_, length]) = (scores.dims(), values.dims());
    let EdgeGroups { by_source, by_target } = graph.groups();
    let highest = by_target.spread(by_target.max(scores.clone().inner()));
    let powers = (scores - highest).exp();
    let weights = powers.clone() / by_target.spread(by_target.sum(powers));

    let scaled = factors.into_iter().fold(weights.clone(), |weights, x| weights * x.inner());
    let dims = [edges, heads, length / heads];
    let messages =
        by_source.spread(values).reshape(dims) * broadcast(scaled.unsqueeze_dim(2), dims);
    Aggregated { sums: by_target.sum(messages.reshape([edges, length])), weights: weights.inner() }
}

fn fused(
    arch: Arch,
    graph: &Adjacency,
    scores: &Tensor<2>,
    values: &Tensor<2>,
    factors: Option<&Tensor<2>>,
) -> Option<Aggregated> {
    let operands = [Operand::new(scores)?, Operand::new(values)?, Operand::optional(factors)?];
    let (graph, [_, targets, edges], [_, heads]) = (graph.clone(), graph.sizes(), scores.dims());
    let width = values.dims()[1] / heads;
    let [scores, values, factors] = operands.each_ref().map(Operand::slice);
    let (mut sums, mut weights) = (vec![0.0; targets * heads * width], vec![0.0; edges * heads]);
    let inputs = Inputs { graph: &graph, values, factors };
    let chunks = graph.by_target().split(&mut sums, &mut weights).into_par_iter();
    chunks.for_each(|chunk| dispatch(arch, heads, width, Forward { inputs, scores, chunk }));

    let (sums, weights) = (
        host::from_values(sums, [targets, heads * width]),
        host::from_values(weights, [edges, heads]),
    );
    let kept = weights.clone();
    let sums = record(operands, sums, move |[_, values, factors], above, _| {
        let (inputs, weights) = (Inputs { graph: &graph, values, factors }, kept.storage());
        let (mut scores, mut values) = (vec![0.0; edges * heads], vec![0.0; values.len()]);
        let chunks = graph.by_target().split(&mut [], &mut scores).into_par_iter();
        chunks.for_each(|chunk| {
            dispatch(arch, heads, width, ToScores { inputs, weights, above, chunk })
        });
        let chunks = graph.by_source().split(&mut values, &mut []).into_par_iter();
        chunks.for_each(|chunk| {
            dispatch(arch, heads, width, ToValues { inputs, weights, above, chunk })
        });
        [Some(scores), Some(values), None]
    });
    Some(Aggregated { sums, weights: host::wrap(weights) })
}

#[derive(Clone, Copy)]
struct Inputs<'a> {
    graph: &'a Adjacency,
    values: &'a [f32],
    /// Perhaps empty.
    factors: &'a [f32],
}

impl Inputs<'_> {
    /// `sums += weights * factors * row`, head by head.
    #[inline(always)]
    fn add_weighted(
        &self,
        sums: &mut [f32],
        row: &[f32],
        weights: &[f32],
        edge: usize,
        width: usize,
    ) {
        let runs = sums.chunks_exact_mut(width).zip(row.chunks_exact(width));
        for (head, ((sums, row), weight)) in runs.zip(weights).enumerate() {
            let factor = self.factors.get(edge * weights.len() + head).unwrap_or(&1.0);
            add_scaled(sums, weight * factor, row);
        }
    }
}

struct Forward<'a> {
    inputs: Inputs<'a>,
    scores: &'a [f32],
    chunk: Chunk<'a>,
}

impl HeadLoop for Forward<'_> {
    #[inline(always)]
    fn run<S: Simd>(self, _: S, heads: usize, width: usize) {
        let Self { inputs, scores, chunk: Chunk { nodes, first_edge, per_node, per_edge } } = self;
        let (side, length, mut row) = (inputs.graph.by_target(), heads * width, vec![0.0; heads]);
        let own = |edges: std::ops::Range<usize>| {
            (edges.start - first_edge) * heads..(edges.end - first_edge) * heads
        };

        per_edge.copy_from_slice(&scores[first_edge * heads..][..per_edge.len()]);
        for target in nodes.clone() {
            let scores = &mut per_edge[own(side.edges_of(target))];
            row.fill(f32::MIN);
            for scores in scores.chunks_exact(heads) {
                update(&mut row, scores, |highest, x| if x > highest { x } else { highest });
            }
            for scores in scores.chunks_exact_mut(heads) {
                update(scores, &row, |score, highest| score - highest);
            }
        }
        exponentiate(per_edge);
        for (target, sums) in nodes.zip(per_node.chunks_exact_mut(length)) {
            let powers = &mut per_edge[own(side.edges_of(target))];
            row.fill(0.0);
            add_rows(&mut row, powers);
            for (edge, weights) in side.edges_of(target).zip(powers.chunks_exact_mut(heads)) {
                update(weights, &row, |power, total| power / total);
                let source = &inputs.values[span(side.others[edge] as usize, length)];
                inputs.add_weighted(sums, source, weights, edge, width);
            }
        }
    }
}

struct ToScores<'a> {
    inputs: Inputs<'a>,
    weights: &'a [f32],
    above: &'a [f32],
    chunk: Chunk<'a>,
}

impl HeadLoop for ToScores<'_> {
    #[inline(always)]
    fn run<S: Simd>(self, simd: S, heads: usize, width: usize) {
        let Self { inputs, weights, above, chunk } = self;
        let (side, length) = (inputs.graph.by_target(), heads * width);
        let [mut total, mut share] = [(); 2].map(|()| vec![0.0; heads]);
        for target in chunk.nodes {
            total.fill(0.0);
            for edge in side.edges_of(target) {
                let deltas = &mut chunk.per_edge[span(edge - chunk.first_edge, heads)];
                let source = &inputs.values[span(side.others[edge] as usize, length)];
                let runs =
                    above[span(target, length)].chunks_exact(width).zip(source.chunks_exact(width));
                for (delta, (above, source)) in deltas.iter_mut().zip(runs) {
                    *delta = dot(simd, above, source);
                }
                if !inputs.factors.is_empty() {
                    update(deltas, &inputs.factors[span(edge, heads)], |delta, factor| {
                        delta * factor
                    });
                }
                update(deltas, &weights[span(edge, heads)], |delta, weight| delta * weight);
                add_scaled(&mut total, 1.0, deltas);
            }
            for edge in side.edges_of(target) {
                update(&mut share, &total, |_, total| total);
                update(&mut share, &weights[span(edge, heads)], |total, weight| total * weight);
                add_scaled(&mut chunk.per_edge[span(edge - chunk.first_edge, heads)], -1.0, &share);
            }
        }
    }
}

struct ToValues<'a> {
    inputs: Inputs<'a>,
    weights: &'a [f32],
    above: &'a [f32],
    chunk: Chunk<'a>,
}

impl HeadLoop for ToValues<'_> {
    #[inline(always)]
    fn run<S: Simd>(self, _: S, heads: usize, width: usize) {
        let Self { inputs, weights, above, chunk } = self;
        let (side, length) = (inputs.graph.by_source(), heads * width);
        for (source, gradient) in chunk.nodes.zip(chunk.per_node.chunks_exact_mut(length)) {
            for place in side.edges_of(source) {
                let (edge, above) =
                    (side.edges[place] as usize, &above[span(side.others[place] as usize, length)]);
                inputs.add_weighted(gradient, above, &weights[span(edge, heads)], edge, width);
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
            (5, 9, 7, 3, 7),
            (30, 17, 5000, 2, 8),
            (11, 3000, 90, 9, 16),
            (9, 9, 40, 3, 21),
        ];
        for (sources, targets, edges, heads, width) in cases {
            let graph = random_adjacency(sources, targets, edges);
            let factors = (heads == 3).then(|| random([edges, heads], 3));
            let run = |path: &dyn Fn(Tensor<2>, Tensor<2>) -> Aggregated| {
                let (scores, rows) = (leaf([edges, heads], 1), leaf([sources, heads * width], 2));
                // Far from zero, where a softmax that kept the largest score in would overflow.
                let Aggregated { sums, weights } = path(scores.clone() * 4.0 + 100.0, rows.clone());
                let gradients = backward(&sums);
                [
                    values(sums),
                    values(weights),
                    gradient(&scores, &gradients),
                    gradient(&rows, &gradients),
                ]
            };
            let expected = run(&|scores, rows| plain(&graph, scores, rows, factors.clone()));
            for arch in instruction_sets() {
                assert_all_close(
                    &run(&|s, v| fused(arch, &graph, &s, &v, factors.as_ref()).unwrap()),
                    &expected,
                );
            }
        }
    }
}

//! Attention's forward and backward passes over one chunk of rows.
//!
//! The edges that are present are packed together first, so absent ones cost nothing and their
//! contents reach no sum.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::{AttentionShape, SLOPE};
use crate::buffer::Buffer;
use crate::matmul::{Finish, Left, Right, multiply, multiply_by};
use crate::row_op::RowOp;
use crate::vector::{NEGLIGIBLE_SCORE, add_rows, add_scaled, dot, span, update};

#[derive(Debug)]
pub(super) struct AttentionKernel {
    pub arch: Arch,
    pub shape: AttentionShape,
    pub nodes: usize,
}

#[derive(Debug)]
pub(super) struct Packed {
    /// Each packed edge's place in `[rows, nodes]`.
    slots: Vec<usize>,
    /// Each row's packed edges.
    rows: Vec<Range<usize>>,
    edges: Buffer,
    embedded: Buffer,
    /// `[rows, nodes, heads]`
    pub weights: Vec<f32>,
}

impl AttentionKernel {
    fn pack(&self, edges: &[f32], mask: &[f32]) -> Packed {
        let mut slots = Vec::with_capacity(mask.len());
        let rows = mask.chunks_exact(self.nodes).enumerate().map(|(row, mask)| {
            let start = slots.len();
            let present = (0..self.nodes).filter(|&node| mask[node] > 0.0);
            slots.extend(present.map(|node| row * self.nodes + node));
            start..slots.len()
        });
        let rows = rows.collect();
        let mut packed = Buffer::uncleared(slots.len() * self.shape.edge);
        for (&slot, copy) in slots.iter().zip(packed.chunks_exact_mut(self.shape.edge)) {
            copy.copy_from_slice(&edges[span(slot, self.shape.edge)]);
        }
        let embedded = Buffer::uncleared(slots.len() * self.shape.embedding());
        let weights = vec![0.0; mask.len() * self.shape.heads];
        Packed { slots, rows, edges: packed, embedded, weights }
    }
}

impl RowOp<4> for AttentionKernel {
    type Saved = Packed;

    fn output_width(&self) -> usize {
        self.shape.output_width()
    }

    fn forward(&self, rows: usize, inputs: [&[f32]; 4], output: &mut [f32]) -> Packed {
        let [own, edges, mask, parameters] = inputs;
        let (arch, shape, embedding) = (self.arch, self.shape, self.shape.embedding());
        let mut packed = self.pack(edges, mask);

        let left = Left::new(&packed.edges, packed.slots.len(), shape.edge);
        let weights = &parameters[shape.edge_weights()];
        multiply(arch, &mut packed.embedded, left, weights, embedding, Finish::Store);

        let mut shifts = Buffer::uncleared(rows * embedding);
        let (weights, bias) = (&parameters[shape.own_weights()], &parameters[shape.bias()]);
        let left = Left::new(own, rows, shape.own);
        multiply(arch, &mut shifts, left, weights, embedding, Finish::Bias(bias));

        let scorer = &parameters[shape.score_weights()];
        arch.dispatch(Pool { shape, packed: &mut packed, own, shifts: &shifts, scorer, output });
        packed
    }

    fn backward(
        &self,
        rows: usize,
        [own, _, _, parameters]: [&[f32]; 4],
        packed: &Packed,
        output_gradient: &[f32],
        [own_gradient, mut edges_gradient, _, parameter_gradient]: [Option<&mut [f32]>; 4],
    ) {
        let (arch, shape, embedding) = (self.arch, self.shape, self.shape.embedding());
        let Deltas { embedded, shifts, scorer } = arch.dispatch(Unpool {
            shape,
            packed,
            scorer: &parameters[shape.score_weights()],
            output_gradient,
            edges_gradient: edges_gradient.as_deref_mut(),
        });
        let count = packed.slots.len();

        if let Some(gradient) = parameter_gradient {
            let mut through = |range, input: Left, delta: &[f32]| {
                let weights = &mut gradient[range];
                multiply(arch, weights, input.transposed(), delta, embedding, Finish::Store);
            };
            through(shape.edge_weights(), Left::new(&packed.edges, count, shape.edge), &embedded);
            through(shape.own_weights(), Left::new(own, rows, shape.own), &shifts);
            add_rows(&mut gradient[shape.bias()], &shifts);
            gradient[shape.score_weights()].copy_from_slice(&scorer);
        }

        let pass_down = |delta: &[f32], weights: Range<usize>, width: usize| {
            let delta_rows = delta.len() / embedding;
            let weights = Right::Transposed(&parameters[weights]);
            let mut lower = Buffer::uncleared(delta_rows * width);
            let delta = Left::new(delta, delta_rows, embedding);
            multiply_by(arch, &mut lower, delta, weights, width, Finish::Store);
            lower
        };
        if let Some(gradient) = own_gradient {
            gradient.copy_from_slice(&pass_down(&shifts, shape.own_weights(), shape.own));
            for (row, skipped) in output_gradient.chunks_exact(shape.output_width()).enumerate() {
                add_scaled(&mut gradient[span(row, shape.own)], 1.0, &skipped[..shape.own]);
            }
        }
        if let Some(gradient) = edges_gradient {
            let lower = pass_down(&embedded, shape.edge_weights(), shape.edge);
            for (&slot, lower) in packed.slots.iter().zip(lower.chunks_exact(shape.edge)) {
                add_scaled(&mut gradient[span(slot, shape.edge)], 1.0, lower);
            }
        }
    }
}

/// Activates the projected edges, scores them, and sums them by the scores' softmax.
struct Pool<'a> {
    shape: AttentionShape,
    packed: &'a mut Packed,
    own: &'a [f32],
    shifts: &'a [f32],
    scorer: &'a [f32],
    output: &'a mut [f32],
}

impl WithSimd for Pool<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { shape, packed, own, shifts, scorer, output } = self;
        let AttentionShape { heads, width, .. } = shape;
        let Packed { slots, rows, edges, embedded, weights } = packed;
        let outputs = output.chunks_exact_mut(shape.output_width());
        for (row, (present, output)) in rows.iter().zip(outputs).enumerate() {
            let (skipped, sums) = output.split_at_mut(shape.own);
            skipped.copy_from_slice(&own[span(row, shape.own)]);
            for (head, sums) in sums.chunks_exact_mut(width + shape.edge).enumerate() {
                let (embedded_sum, raw_sum) = sums.split_at_mut(width);
                let shift = &shifts[span(row * heads + head, width)];

                let mut highest = f32::NEG_INFINITY;
                for edge in present.clone() {
                    let embedded = &mut embedded[span(edge * heads + head, width)];
                    update(embedded, shift, |projected, shift| {
                        let value = projected + shift;
                        if value > 0.0 { value } else { SLOPE * value }
                    });
                    let score = dot(simd, embedded, &scorer[span(head, width)]);
                    weights[slots[edge] * heads + head] = score;
                    highest = highest.max(score);
                }

                let mut total = 0.0;
                for edge in present.clone() {
                    let weight = &mut weights[slots[edge] * heads + head];
                    let score = *weight - highest;
                    *weight = if score < NEGLIGIBLE_SCORE { 0.0 } else { score.exp() };
                    total += *weight;
                }

                for edge in present.clone() {
                    let weight = &mut weights[slots[edge] * heads + head];
                    *weight /= total;
                    add_scaled(embedded_sum, *weight, &embedded[span(edge * heads + head, width)]);
                    add_scaled(raw_sum, *weight, &edges[span(edge, shape.edge)]);
                }
            }
        }
    }
}

/// The gradient of [`Pool`].
struct Unpool<'a> {
    shape: AttentionShape,
    packed: &'a Packed,
    scorer: &'a [f32],
    output_gradient: &'a [f32],
    edges_gradient: Option<&'a mut [f32]>,
}

/// Gradients of the projected edges, the rows' shifts and the score weights.
struct Deltas {
    embedded: Buffer,
    shifts: Buffer,
    scorer: Buffer,
}

impl WithSimd for Unpool<'_> {
    type Output = Deltas;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Deltas {
        let Self { shape, packed, scorer, output_gradient, mut edges_gradient } = self;
        let AttentionShape { heads, width, .. } = shape;
        let mut deltas = Deltas {
            embedded: Buffer::zeros(packed.embedded.len()),
            shifts: Buffer::zeros(packed.rows.len() * shape.embedding()),
            scorer: Buffer::zeros(shape.embedding()),
        };
        let mut weight_deltas = vec![0.0; packed.slots.len()];
        let outputs = output_gradient.chunks_exact(shape.output_width());
        for (row, (present, output)) in packed.rows.iter().zip(outputs).enumerate() {
            for (head, sums) in output[shape.own..].chunks_exact(width + shape.edge).enumerate() {
                let (embedded_sum, raw_sum) = sums.split_at(width);
                let weight_of = |edge: usize| packed.weights[packed.slots[edge] * heads + head];

                let mut mean_delta = 0.0;
                for edge in present.clone() {
                    let embedded = &packed.embedded[span(edge * heads + head, width)];
                    weight_deltas[edge] = dot(simd, embedded_sum, embedded)
                        + dot(simd, raw_sum, &packed.edges[span(edge, shape.edge)]);
                    mean_delta += weight_of(edge) * weight_deltas[edge];
                }

                for edge in present.clone() {
                    let (weight, place) = (weight_of(edge), span(edge * heads + head, width));
                    let score_delta = weight * (weight_deltas[edge] - mean_delta);
                    let embedded = &packed.embedded[place.clone()];
                    let delta = &mut deltas.embedded[place];
                    add_scaled(delta, weight, embedded_sum);
                    add_scaled(delta, score_delta, &scorer[span(head, width)]);
                    update(delta, embedded, |delta, x| if x > 0.0 { delta } else { SLOPE * delta });
                    add_scaled(&mut deltas.shifts[span(row * heads + head, width)], 1.0, delta);
                    add_scaled(&mut deltas.scorer[span(head, width)], score_delta, embedded);
                    if let Some(gradient) = edges_gradient.as_deref_mut() {
                        let place = span(packed.slots[edge], shape.edge);
                        add_scaled(&mut gradient[place], weight, raw_sum);
                    }
                }
            }
        }
        deltas
    }
}

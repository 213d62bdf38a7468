//! Runs a kernel over chunks of a batch in parallel, and registers it with burn's autodiff.

use std::{array, fmt::Debug, ops::Range, sync::Arc};

use burn::backend::autodiff::{
    checkpoint::{base::Checkpointer, strategy::NoCheckpointing},
    grads::Gradients,
    ops::{Backward, Ops, OpsKind},
};
use burn::backend::{Autodiff, AutodiffBackend, Flex, flex::FlexTensor, tensor::FloatTensor};
use burn::prelude::*;
use rayon::prelude::*;

use crate::host;

/// A kernel that treats each row of a batch alone.
///
/// Inputs of one dimension are parameters, and every chunk sees them whole. The others hold one
/// row for each row of the batch, and a chunk sees only its own.
pub(crate) trait RowOp<const N: usize>: Send + Sync + Debug + 'static {
    /// What the backward pass needs from the forward pass.
    type Saved: Send + Sync + Debug;

    fn output_width(&self) -> usize;

    fn forward(&self, rows: usize, inputs: [&[f32]; N], output: &mut [f32]) -> Self::Saved;

    /// Writes the gradients that are wanted, which start as zeros.
    fn backward(
        &self,
        rows: usize,
        inputs: [&[f32]; N],
        saved: &Self::Saved,
        output_gradient: &[f32],
        gradients: [Option<&mut [f32]>; N],
    );
}

/// An input of a kernel.
pub(crate) struct Operand {
    values: FlexTensor,
    node: Option<FloatTensor<Autodiff<Flex>>>,
}

impl Operand {
    /// `None` if the tensor must take the plain path.
    pub fn new<const D: usize>(tensor: &Tensor<D>) -> Option<Self> {
        if !host::is_fusable(tensor) {
            return None;
        }
        if !tensor.is_autodiff() {
            return Some(Self { values: host::unwrap(tensor.clone()), node: None });
        }
        let node = tensor.clone().try_into_primitive::<Autodiff<Flex>>().ok()?;
        Some(Self { values: node.primitive().to_contiguous(), node: Some(node) })
    }
}

/// Runs `op`, whose first operand is a batch. Also returns what each chunk saved.
pub(crate) fn run<Op: RowOp<N>, const N: usize>(
    op: Op,
    operands: [Operand; N],
) -> (Tensor<2>, Arc<[Op::Saved]>) {
    let batch = Batch::new(operands.each_ref().map(|operand| operand.values.clone()));
    let width = op.output_width();
    let mut output = vec![0.0; batch.rows * width];
    let saved: Vec<_> = output
        .par_chunks_mut(batch.chunk_rows * width)
        .enumerate()
        .map(|(chunk, output)| op.forward(batch.range(chunk).len(), batch.inputs(chunk), output))
        .collect();
    let saved = Arc::<[_]>::from(saved);
    let output = host::from_values(output, [batch.rows, width]);
    if operands.iter().all(|operand| operand.node.is_none()) {
        return (host::wrap(output), saved);
    }

    let nodes = operands.map(|Operand { values, node }| {
        node.unwrap_or_else(|| Autodiff::<Flex>::from_inner(values)).node()
    });
    let step = BackwardStep { op, batch, saved: saved.clone() };
    let output = match step.prepare::<NoCheckpointing>(nodes).compute_bound().stateful() {
        OpsKind::Tracked(step) => step.finish((), output),
        OpsKind::UnTracked(step) => step.finish(output),
    };
    (Tensor::from_primitive::<Autodiff<Flex>>(output), saved)
}

#[derive(Debug)]
struct Batch<const N: usize> {
    inputs: [FlexTensor; N],
    rows: usize,
    chunk_rows: usize,
}

impl<const N: usize> Batch<N> {
    /// Each chunk has its own copy of the parameters' gradients, so chunks are few and not tiny.
    /// Their size depends on the batch alone, which fixes the order of every sum.
    fn new(inputs: [FlexTensor; N]) -> Self {
        const CHUNK_ROWS: usize = 256;
        const MOST_CHUNKS: usize = 64;
        let rows = inputs[0].layout().shape()[0];
        let chunks = rows.div_ceil(CHUNK_ROWS).clamp(1, MOST_CHUNKS);
        Self { inputs, rows, chunk_rows: rows.div_ceil(chunks).max(1) }
    }

    fn range(&self, chunk: usize) -> Range<usize> {
        chunk * self.chunk_rows..self.rows.min((chunk + 1) * self.chunk_rows)
    }

    fn is_parameter(&self, input: usize) -> bool {
        self.inputs[input].layout().shape().num_dims() == 1
    }

    fn inputs(&self, chunk: usize) -> [&[f32]; N] {
        array::from_fn(|input| match self.inputs[input].storage() {
            values if self.is_parameter(input) => values,
            values => self.rows_of(values, chunk),
        })
    }

    fn rows_of<'a>(&self, values: &'a [f32], chunk: usize) -> &'a [f32] {
        let (range, width) = (self.range(chunk), values.len() / self.rows);
        &values[range.start * width..range.end * width]
    }
}

#[derive(Debug)]
struct BackwardStep<Op: RowOp<N>, const N: usize> {
    op: Op,
    batch: Batch<N>,
    saved: Arc<[Op::Saved]>,
}

impl<Op: RowOp<N>, const N: usize> Backward<Flex, N> for BackwardStep<Op, N> {
    type State = ();

    fn backward(self, ops: Ops<(), N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let Self { op, batch, saved } = self;
        let output_gradient = gradients.consume::<Flex>(&ops.node).to_contiguous();
        let wanted = ops.parents.each_ref().map(Option::is_some);
        let mut chunks: Vec<[Option<Vec<f32>>; N]> = saved
            .par_iter()
            .enumerate()
            .map(|(chunk, saved)| {
                let inputs = batch.inputs(chunk);
                let mut parts = array::from_fn(|i| wanted[i].then(|| vec![0.0; inputs[i].len()]));
                let output_gradient = batch.rows_of(output_gradient.storage(), chunk);
                let targets = parts.each_mut().map(Option::as_deref_mut);
                op.backward(batch.range(chunk).len(), inputs, saved, output_gradient, targets);
                parts
            })
            .collect();

        for (input, parent) in ops.parents.into_iter().enumerate() {
            let Some(parent) = parent else { continue };
            let shape = batch.inputs[input].layout().shape().clone();
            let parts = chunks.iter_mut().filter_map(|parts| parts[input].take());
            let whole = parts.reduce(|mut whole, part| {
                if batch.is_parameter(input) {
                    whole.iter_mut().zip(part).for_each(|(sum, value)| *sum += value);
                } else {
                    whole.extend(part);
                }
                whole
            });
            let whole = whole.unwrap_or_else(|| vec![0.0; shape.num_elements()]);
            gradients.register::<Flex>(parent.id, host::from_values(whole, shape));
        }
    }
}

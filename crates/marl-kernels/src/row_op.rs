//! Runs a kernel over chunks of a batch in parallel.

use std::{array, ops::Range, sync::Arc};

use burn::prelude::*;
use rayon::prelude::*;

use crate::autodiff::{Operand, OperandGradients, record};
use crate::host;
use crate::vector::add_scaled;

/// A kernel that treats each row of a batch alone.
///
/// Inputs of one dimension are parameters, and every chunk sees them whole. The others hold one
/// row for each row of the batch, and a chunk sees only its own.
pub(crate) trait RowOp<const N: usize>: Send + Sync + 'static {
    /// What the backward pass needs from the forward pass.
    type Saved: Send + Sync;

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

/// Runs `op`, whose first operand is a batch. Also returns what each chunk saved.
pub(crate) fn run<Op: RowOp<N>, const N: usize>(
    op: Op,
    operands: [Operand; N],
) -> (Tensor<2>, Arc<[Op::Saved]>) {
    let (batch, width) = (Batch::new(&operands), op.output_width());
    let inputs = operands.each_ref().map(Operand::slice);
    let mut output = vec![0.0; batch.rows * width];
    let chunks = output.par_chunks_mut(batch.chunk_rows * width).enumerate();
    let saved: Vec<_> = chunks
        .map(|(chunk, output)| {
            op.forward(batch.range(chunk).len(), batch.inputs(inputs, chunk), output)
        })
        .collect();
    let saved = Arc::<[_]>::from(saved);
    let (output, kept) = (host::from_values(output, [batch.rows, width]), saved.clone());
    let output = record(operands, output, move |inputs, above, wanted| {
        backward(&op, &batch, &kept, inputs, above, wanted)
    });
    (output, saved)
}

fn backward<Op: RowOp<N>, const N: usize>(
    op: &Op,
    batch: &Batch<N>,
    saved: &[Op::Saved],
    inputs: [&[f32]; N],
    above: &[f32],
    wanted: [bool; N],
) -> OperandGradients<N> {
    let chunks = saved.par_iter().enumerate().map(|(chunk, saved)| {
        let inputs = batch.inputs(inputs, chunk);
        let mut parts = array::from_fn(|i| wanted[i].then(|| vec![0.0; inputs[i].len()]));
        let (rows, targets) =
            (batch.range(chunk).len(), parts.each_mut().map(Option::as_deref_mut));
        op.backward(rows, inputs, saved, batch.rows_of(above, chunk), targets);
        parts
    });
    let mut chunks: Vec<OperandGradients<N>> = chunks.collect();
    array::from_fn(|input| {
        chunks.iter_mut().filter_map(|parts| parts[input].take()).reduce(|mut whole, part| {
            if batch.is_parameter[input] {
                add_scaled(&mut whole, 1.0, &part);
            } else {
                whole.reserve_exact(inputs[input].len() - whole.len());
                whole.extend(part);
            }
            whole
        })
    })
}

struct Batch<const N: usize> {
    is_parameter: [bool; N],
    rows: usize,
    chunk_rows: usize,
}

impl<const N: usize> Batch<N> {
    /// Each chunk has its own copy of the parameters' gradients, so chunks are few and not tiny.
    /// Their size depends on the batch alone, which fixes the order of every sum.
    fn new(operands: &[Operand; N]) -> Self {
        const CHUNK_ROWS: usize = 256;
        const MOST_CHUNKS: usize = 64;
        let shapes = operands.each_ref().map(|operand| operand.values.layout().shape());
        let rows = shapes[0][0];
        let chunk_rows = rows.div_ceil(rows.div_ceil(CHUNK_ROWS).clamp(1, MOST_CHUNKS)).max(1);
        Self { is_parameter: shapes.map(|shape| shape.num_dims() == 1), rows, chunk_rows }
    }

    fn range(&self, chunk: usize) -> Range<usize> {
        chunk * self.chunk_rows..self.rows.min((chunk + 1) * self.chunk_rows)
    }

    fn inputs<'a>(&self, whole: [&'a [f32]; N], chunk: usize) -> [&'a [f32]; N] {
        array::from_fn(
            |i| if self.is_parameter[i] { whole[i] } else { self.rows_of(whole[i], chunk) },
        )
    }

    fn rows_of<'a>(&self, values: &'a [f32], chunk: usize) -> &'a [f32] {
        let (range, width) = (self.range(chunk), values.len() / self.rows);
        &values[range.start * width..range.end * width]
    }
}

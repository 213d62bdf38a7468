//! Registers a kernel's own gradient with burn's autodiff.

use std::fmt;

use burn::backend::autodiff::{
    checkpoint::{base::Checkpointer, strategy::NoCheckpointing},
    grads::Gradients,
    ops::{Backward, Ops, OpsKind},
};
use burn::backend::{Autodiff, AutodiffBackend, Flex, flex::FlexTensor, tensor::FloatTensor};
use burn::prelude::*;

use crate::host;

/// An input of a kernel.
pub(crate) struct Operand {
    pub values: FlexTensor,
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

    /// An absent tensor is an operand without values.
    pub fn optional<const D: usize>(tensor: Option<&Tensor<D>>) -> Option<Self> {
        let empty = || Some(Self { values: host::from_values(Vec::new(), [0]), node: None });
        tensor.map_or_else(empty, Self::new)
    }

    pub fn slice(&self) -> &[f32] {
        self.values.storage()
    }
}

/// Gradients of a kernel's operands. One that is wanted but absent counts as zeros.
pub(crate) type OperandGradients<const N: usize> = [Option<Vec<f32>>; N];

/// Makes `output` a function of `operands`. `backward` gets their values, the output's gradient,
/// and which gradients are wanted.
pub(crate) fn record<const N: usize>(
    operands: [Operand; N],
    output: FlexTensor,
    backward: impl FnOnce([&[f32]; N], &[f32], [bool; N]) -> OperandGradients<N> + Send + 'static,
) -> Tensor<2> {
    if operands.iter().all(|operand| operand.node.is_none()) {
        return host::wrap(output);
    }
    let inputs = operands.each_ref().map(|operand| operand.values.clone());
    let nodes = operands.map(|Operand { values, node }| {
        node.unwrap_or_else(|| Autodiff::<Flex>::from_inner(values)).node()
    });
    let step = Step { inputs, backward }.prepare::<NoCheckpointing>(nodes);
    Tensor::from_primitive::<Autodiff<Flex>>(match step.compute_bound().stateful() {
        OpsKind::Tracked(step) => step.finish((), output),
        OpsKind::UnTracked(step) => step.finish(output),
    })
}

struct Step<F, const N: usize> {
    inputs: [FlexTensor; N],
    backward: F,
}

impl<F, const N: usize> fmt::Debug for Step<F, N> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("FusedStep").field(&self.inputs).finish()
    }
}

impl<F, const N: usize> Backward<Flex, N> for Step<F, N>
where
    F: FnOnce([&[f32]; N], &[f32], [bool; N]) -> OperandGradients<N> + Send + 'static,
{
    type State = ();

    fn backward(self, ops: Ops<(), N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let above = gradients.consume::<Flex>(&ops.node).to_contiguous();
        let inputs = self.inputs.each_ref().map(FlexTensor::storage);
        let below =
            (self.backward)(inputs, above.storage(), ops.parents.each_ref().map(Option::is_some));
        for ((parent, input), values) in ops.parents.into_iter().zip(&self.inputs).zip(below) {
            let Some(parent) = parent else { continue };
            let shape = input.layout().shape().clone();
            let values = values.unwrap_or_else(|| vec![0.0; shape.num_elements()]);
            gradients.register::<Flex>(parent.id, host::from_values(values, shape));
        }
    }
}

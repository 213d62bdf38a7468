//! Moves between burn's tensors and the `f32` slices that kernels work on.

use burn::backend::{Flex, flex::FlexTensor};
use burn::prelude::*;
use burn::tensor::DType;

/// Whether the kernels can work on this tensor.
pub(crate) fn is_fusable<const D: usize>(tensor: &Tensor<D>) -> bool {
    tensor.dtype() == DType::F32 && tensor.device().without_autodiff() == Device::flex()
}

/// The contiguous values of a fusable tensor without gradients.
pub(crate) fn unwrap<const D: usize>(tensor: Tensor<D>) -> FlexTensor {
    tensor.try_into_primitive::<Flex>().expect("the tensor is on the flex device").to_contiguous()
}

pub(crate) fn wrap<const D: usize>(tensor: FlexTensor) -> Tensor<D> {
    Tensor::from_primitive::<Flex>(tensor)
}

pub(crate) fn from_values(values: Vec<f32>, shape: impl Into<Shape>) -> FlexTensor {
    FlexTensor::from_data(TensorData::new(values, shape))
}

//! burn's operations, changed so that they and their gradients agree with the kernels on any device.
//!
//! On a GPU, one thread runs through the whole axis of a sum or a matrix product, and the gradient
//! of a broadcast is such a sum. Mesa's software driver silently stops a thread after 65,535 turns,
//! so these versions halve any axis that is too long.

use burn::prelude::*;

use crate::host;

/// The longest axis that is left to one thread, with room for its other loops.
const LONGEST: usize = 60_000;

fn halves<const D: usize>(tensor: Tensor<D>, dim: usize) -> [Tensor<D>; 2] {
    let length = tensor.dims()[dim];
    [tensor.clone().narrow(dim, 0, length / 2), tensor.narrow(dim, length / 2, length - length / 2)]
}

/// Repeats each axis of length 1 to its length in `dims`: burn's `expand`, with a gradient that is
/// right on a GPU at any size. Use it to add a bias to very many rows.
pub fn broadcast<const D: usize>(tensor: Tensor<D>, dims: [usize; D]) -> Tensor<D> {
    let is_too_long = |&dim: &usize| tensor.dims()[dim] == 1 && dims[dim] > LONGEST;
    match (0..D).find(is_too_long) {
        Some(dim) if !host::is_fusable(&tensor) => {
            let parts = [dims[dim] / 2, dims[dim].div_ceil(2)].map(|length| {
                let mut part = dims;
                part[dim] = length;
                broadcast(tensor.clone(), part)
            });
            Tensor::cat(parts.into(), dim)
        }
        _ => tensor.expand(dims),
    }
}

pub(crate) fn sum_dim<const D: usize>(tensor: Tensor<D>, dim: usize) -> Tensor<D> {
    if tensor.dims()[dim] <= LONGEST {
        return tensor.sum_dim(dim);
    }
    let [first, second] = halves(tensor, dim);
    sum_dim(first, dim) + sum_dim(second, dim)
}

fn max_dim<const D: usize>(tensor: Tensor<D>, dim: usize) -> Tensor<D> {
    if tensor.dims()[dim] <= LONGEST {
        return tensor.max_dim(dim);
    }
    let [first, second] = halves(tensor, dim);
    max_dim(first, dim).max_pair(max_dim(second, dim))
}

pub(crate) fn softmax<const D: usize>(scores: Tensor<D>, dim: usize) -> Tensor<D> {
    let dims = scores.dims();
    let powers = (scores.clone() - max_dim(scores.detach(), dim)).exp();
    powers.clone() / broadcast(sum_dim(powers, dim), dims)
}

/// The gradients sum over the rows and the columns, so those must be short too.
pub(crate) fn matmul<const D: usize>(left: Tensor<D>, right: Tensor<D>) -> Tensor<D> {
    let (rows, columns) = (D - 2, D - 1);
    if left.dims()[rows] > LONGEST {
        let parts = halves(left, rows).map(|left| matmul(left, right.clone()));
        Tensor::cat(parts.into(), rows)
    } else if right.dims()[columns] > LONGEST {
        let parts = halves(right, columns).map(|right| matmul(left.clone(), right));
        Tensor::cat(parts.into(), columns)
    } else if left.dims()[columns] > LONGEST {
        let [first_left, second_left] = halves(left, columns);
        let [first_right, second_right] = halves(right, rows);
        matmul(first_left, first_right) + matmul(second_left, second_right)
    } else {
        left.matmul(right)
    }
}

/// At exactly zero its gradient is `slope`, as in the kernels and in PyTorch, whereas burn's is 1.
pub(crate) fn leaky_relu<const D: usize>(input: Tensor<D>, slope: f32) -> Tensor<D> {
    input.clone().mask_where(input.clone().lower_equal_elem(0.0), input * slope)
}

//! What the kernels' tests share.

use burn::prelude::*;
use burn::tensor::Gradients;
use pulp::Arch;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The portable path, and each faster one that this processor runs.
pub fn instruction_sets() -> Vec<Arch> {
    let narrower = [
        Some(Arch::Scalar),
        #[cfg(target_arch = "x86_64")]
        pulp::x86::V3::try_new().map(Arch::V3),
    ];
    narrower.into_iter().flatten().chain([Arch::new()]).collect()
}

pub fn rng(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

pub fn random_values(length: usize, seed: u64) -> Vec<f32> {
    let mut rng = rng(seed);
    (0..length).map(|_| rng.random_range(-1.0..1.0)).collect()
}

pub fn random<const D: usize>(dims: [usize; D], seed: u64) -> Tensor<D> {
    let values = random_values(dims.iter().product(), seed);
    Tensor::from_data(TensorData::new(values, dims), &Device::flex())
}

/// A random tensor that collects gradients.
pub fn leaf<const D: usize>(dims: [usize; D], seed: u64) -> Tensor<D> {
    random(dims, seed).autodiff().require_grad()
}

/// Differentiates a sum in which every output has a weight of its own.
pub fn backward(output: &Tensor<2>) -> Gradients {
    (output.clone() * random(output.dims(), 99)).sum().backward()
}

pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.try_into_vec_as().unwrap()
}

pub fn gradient<const D: usize>(tensor: &Tensor<D>, gradients: &Gradients) -> Vec<f32> {
    values(tensor.grad(gradients).unwrap())
}

#[track_caller]
pub fn assert_close(actual: &[f32], expected: &[f32]) {
    assert_eq!(actual.len(), expected.len());
    let tolerance = 2e-5 * expected.iter().fold(1.0, |largest, x| x.abs().max(largest));
    for (index, (a, e)) in actual.iter().zip(expected).enumerate() {
        assert!((a - e).abs() <= tolerance, "{a} is not {e}, at {index}");
    }
}

#[track_caller]
pub fn assert_all_close(actual: &[Vec<f32>], expected: &[Vec<f32>]) {
    for (actual, expected) in actual.iter().zip(expected) {
        assert_close(actual, expected);
    }
}

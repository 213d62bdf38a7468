//! Outputs and gradients through wgpu against the CPU's, at sizes where a loop in one GPU thread
//! would take over 65,535 turns. Mesa's software driver silently ends such a loop early.

#![cfg(feature = "wgpu")]

mod graphs;
mod kernels;

use burn::prelude::*;
use burn::tensor::Gradients;
use marl_kernels::{gradients, parameters, set_parameters};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// More than the driver's limit, and odd, so that the GPU cannot take several numbers at a turn.
const LONG: usize = 70_001;

fn rng() -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(0)
}

/// Takes out the gradients of an input or of a module.
type GradientSource = Box<dyn FnOnce(&mut Gradients) -> Vec<Tensor<1>>>;

/// One calculation on one device. Its inputs are the same on every device.
struct Trial {
    device: Device,
    rng: Xoshiro256PlusPlus,
    sources: Vec<GradientSource>,
    results: Vec<Vec<f32>>,
}

impl Trial {
    /// Multiples of 1/64 within [-1, 1]. Short sums of their products are exact, so that rounding
    /// never puts the two devices on different sides of a ReLU's kink.
    fn constant<const D: usize>(&mut self, dims: [usize; D]) -> Tensor<D> {
        let values = (0..dims.iter().product()).map(|_| self.rng.random_range(-64..=64));
        let values = values.map(|value: i8| f32::from(value) / 64.0).collect();
        Tensor::from_data(TensorData::new(values, dims), &self.device)
    }

    /// An input whose gradient is compared.
    fn input<const D: usize>(&mut self, dims: [usize; D]) -> Tensor<D> {
        let leaf = self.constant([dims.iter().product()]).require_grad();
        let kept = leaf.clone();
        self.sources.push(Box::new(move |all| vec![kept.grad(all).unwrap()]));
        leaf.reshape(dims)
    }

    /// Gives `module` weights like a [`constant`](Self::constant), whose gradients are compared.
    fn weights<M: Module + Clone + 'static>(&mut self, mut module: M) -> M {
        let values = parameters(&module).into_iter().map(|old| self.constant(old.dims()).inner());
        set_parameters(&mut module, values.collect::<Vec<_>>());
        let kept = module.clone();
        self.sources.push(Box::new(move |all| gradients(&kept, all)));
        module
    }

    /// Compares `output`, and the gradients of a sum in which each of its numbers has a weight.
    fn differentiate<const D: usize>(&mut self, output: Tensor<D>) {
        self.compare(output.clone());
        // The weights are positive, so that a long sum does not cancel down to its rounding errors.
        let weights = self.constant(output.dims()) + 1.0;
        let mut all = (output * weights).sum().backward();
        for source in std::mem::take(&mut self.sources) {
            source(&mut all).into_iter().for_each(|gradient| self.compare(gradient));
        }
    }

    fn compare<const D: usize>(&mut self, tensor: Tensor<D>) {
        self.results.push(tensor.try_into_vec_as().unwrap());
    }
}

#[track_caller]
fn assert_agrees(calculate: impl Fn(&mut Trial)) {
    let [expected, actual] = [Device::flex(), Device::wgpu(Default::default())].map(|device| {
        let (sources, results) = Default::default();
        let mut trial = Trial { device: device.autodiff(), rng: rng(), sources, results };
        calculate(&mut trial);
        trial.results
    });
    assert!(!expected.is_empty() && expected.len() == actual.len());
    for (result, (actual, expected)) in actual.iter().zip(&expected).enumerate() {
        assert_eq!(actual.len(), expected.len());
        // The mean size sets the tolerance, because a hub's large numbers would hide any error.
        let typical = expected.iter().map(|value| value.abs()).sum::<f32>() / expected.len() as f32;
        for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
            assert!(
                (actual - expected).abs() <= 2e-3 * (expected.abs() + typical),
                "result {result}, at {index}: {actual} is not {expected}"
            );
        }
    }
}

//! Samples from a Gaussian squashed by tanh, as one operation.

use std::f32::consts::{LN_2, TAU};

use burn::prelude::*;

use crate::autodiff::Operand;
use crate::plain::sum_dim;
use crate::row_op::{self, RowOp};

const LOWEST_LOG_SD: f32 = -20.0;
const HIGHEST_LOG_SD: f32 = 2.0;

/// A draw from [`squashed_gaussian`].
#[derive(Clone, Debug)]
pub struct GaussianSample {
    /// `[batch, actions]`, within [-1, 1].
    pub actions: Tensor<2>,
    /// `[batch, 1]`: the logarithm of each row's density.
    pub log_probability: Tensor<2>,
}

/// `tanh(mean + exp(log_sd) * noise)` and its log-density, with gradients to `head`.
///
/// `head` is `[batch, 2 * actions]`: the means, then the log standard deviations, which are
/// clamped to [-20, 2]. `noise` is `[batch, actions]`, standard normal. Everything stays finite
/// where tanh rounds to 1.
///
/// # Panics
/// If `head` is not twice as wide as `noise`.
pub fn squashed_gaussian(head: Tensor<2>, noise: Tensor<2>) -> GaussianSample {
    let [batch, actions] = noise.dims();
    assert_eq!(head.dims(), [batch, 2 * actions], "the shape of `head`");
    fused(&head, &noise).unwrap_or_else(|| plain(head, noise))
}

fn fused(head: &Tensor<2>, noise: &Tensor<2>) -> Option<GaussianSample> {
    let [_, actions] = noise.dims();
    let (both, _) = row_op::run(Kernel { actions }, [Operand::new(head)?, Operand::new(noise)?]);
    Some(GaussianSample {
        actions: both.clone().narrow(1, 0, actions),
        log_probability: both.narrow(1, actions, 1),
    })
}

fn plain(head: Tensor<2>, noise: Tensor<2>) -> GaussianSample {
    let ([_, actions], noise) = (noise.dims(), noise.without_autodiff());
    let log_sd = head.clone().narrow(1, actions, actions).clamp(LOWEST_LOG_SD, HIGHEST_LOG_SD);
    let raw = head.narrow(1, 0, actions) + log_sd.clone().exp() * noise.clone();
    let size = raw.clone().abs();
    let log_slope = (size.clone() + (size * -2.0).exp().log1p() - LN_2) * -2.0;
    let log_density = noise.square() * -0.5 - log_sd - 0.5 * TAU.ln() - log_slope;
    // Some GPUs' tanh overflows; in f32 it is 1 long before 20.
    let actions = raw.clamp(-20.0, 20.0).tanh();
    GaussianSample { actions, log_probability: sum_dim(log_density, 1) }
}

#[derive(Debug)]
struct Kernel {
    actions: usize,
}

impl RowOp<2> for Kernel {
    /// Each action, and how far noise moved it before the tanh.
    type Saved = Vec<(f32, f32)>;

    fn output_width(&self) -> usize {
        self.actions + 1
    }

    fn forward(&self, rows: usize, [head, noise]: [&[f32]; 2], output: &mut [f32]) -> Self::Saved {
        let n = self.actions;
        let mut saved = Vec::with_capacity(rows * n);
        let inputs = head.chunks_exact(2 * n).zip(noise.chunks_exact(n));
        for (output, (head, noise)) in output.chunks_exact_mut(n + 1).zip(inputs) {
            for i in 0..n {
                let log_sd = head[n + i].clamp(LOWEST_LOG_SD, HIGHEST_LOG_SD);
                let offset = log_sd.exp() * noise[i];
                let raw = head[i] + offset;
                // One exponential gives tanh and ln(1 - tanh^2), without overflow.
                let decay = (-2.0 * raw.abs()).exp();
                let log_slope = 2.0 * (LN_2 - raw.abs() - (1.0 + decay).ln());
                output[i] = ((1.0 - decay) / (1.0 + decay)).copysign(raw);
                output[n] += -0.5 * noise[i].powi(2) - log_sd - 0.5 * TAU.ln() - log_slope;
                saved.push((output[i], offset));
            }
        }
        saved
    }

    fn backward(
        &self,
        _: usize,
        [head, _]: [&[f32]; 2],
        saved: &Self::Saved,
        output_gradient: &[f32],
        [head_gradient, _]: [Option<&mut [f32]>; 2],
    ) {
        let (Some(head_gradient), n) = (head_gradient, self.actions) else { return };
        for (row, gradient) in head_gradient.chunks_exact_mut(2 * n).enumerate() {
            let above = &output_gradient[row * (n + 1)..];
            for i in 0..n {
                let (action, offset) = saved[row * n + i];
                gradient[i] = above[i] * (1.0 - action * action) + above[n] * 2.0 * action;
                if (LOWEST_LOG_SD..=HIGHEST_LOG_SD).contains(&head[row * 2 * n + n + i]) {
                    gradient[n + i] = gradient[i] * offset - above[n];
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    type Path = fn(Tensor<2>, Tensor<2>) -> GaussianSample;

    #[test]
    fn outputs_and_gradients_match_plain_operations_on_odd_shapes() {
        for (batch, actions) in [(1, 1), (7, 3), (300, 5)] {
            let run = |path: Path| {
                let head = leaf([batch, 2 * actions], 1);
                let sample = path(head.clone() * 3.0, random([batch, actions], 2));
                let both = Tensor::cat(vec![sample.actions, sample.log_probability], 1);
                [gradient(&head, &backward(&both)), values(both)]
            };
            assert_all_close(&run(squashed_gaussian), &run(plain));
        }
    }

    #[test]
    fn extreme_means_and_deviations_stay_near_an_f64_reference() {
        let noise = 0.7;
        // The action plus its log-density, where 1 - tanh^2 = 1 / cosh^2.
        let reference = |mean: f64, log_sd: f64| {
            let log_sd = log_sd.clamp(-20.0, 2.0);
            let raw = mean + log_sd.exp() * noise;
            let normal = -0.5 * noise * noise - log_sd - 0.5 * std::f64::consts::TAU.ln();
            raw.tanh() + normal + 2.0 * raw.cosh().ln()
        };
        for mean in [-50.0, -9.0, -0.3, 2.0, 17.0, 50.0] {
            for log_sd in [-100.0, -19.0, -1.0, 1.9, 100.0] {
                let step = 1e-5;
                let expected = [
                    reference(mean, log_sd),
                    (reference(mean + step, log_sd) - reference(mean - step, log_sd)) / step / 2.0,
                    (reference(mean, log_sd + step) - reference(mean, log_sd - step)) / step / 2.0,
                ];
                for path in [squashed_gaussian, plain] as [Path; 2] {
                    let device = Device::flex().autodiff();
                    let head = Tensor::<2>::from_floats([[mean, log_sd]], &device).require_grad();
                    let sample = path(head.clone(), Tensor::from_floats([[noise]], &device));
                    let total = sample.actions + sample.log_probability;
                    let slopes = gradient(&head, &total.backward());
                    for (actual, expected) in values(total).into_iter().chain(slopes).zip(expected)
                    {
                        assert_close(&[actual], &[expected as f32]);
                    }
                }
            }
        }
    }
}

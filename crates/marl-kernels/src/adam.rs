//! The Adam optimiser, in one pass over each parameter.

use std::mem;

use burn::prelude::*;
use pulp::Arch;

use crate::host;
use crate::parameters::{parameters, set_parameters};
use crate::vector::vectorised;

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;

/// Adam with PyTorch's defaults, for any module. Its fields are its whole state: restoring them
/// resumes exactly. See the [crate's example](crate).
#[derive(Clone, Debug)]
pub struct Adam {
    /// The step size.
    pub learning_rate: f32,
    /// Steps taken so far.
    pub steps: u64,
    /// For each parameter, the running means of its gradient and of its gradient's square.
    pub moments: Vec<[Tensor<1>; 2]>,
}

impl Adam {
    /// An optimiser for `module`'s parameters.
    pub fn new(module: &impl Module, learning_rate: f32) -> Self {
        let zeros = |parameter: Tensor<1>| [parameter.zeros_like(), parameter.zeros_like()];
        let moments = parameters(module).into_iter().map(zeros).collect();
        Self { learning_rate, steps: 0, moments }
    }

    /// Moves `module` against its [`gradients`](crate::gradients).
    ///
    /// # Panics
    /// If the module or the gradients are not those that the optimiser was made for.
    pub fn step<M: Module>(&mut self, module: &mut M, gradients: Vec<Tensor<1>>) {
        assert_eq!(gradients.len(), self.moments.len(), "a gradient for each parameter");
        self.steps += 1;
        let step = Step::new(self.learning_rate, self.steps);
        let inputs =
            parameters(module).into_iter().zip(gradients).zip(mem::take(&mut self.moments));
        let mut moved = Vec::new();
        for ((parameter, gradient), moments) in inputs {
            assert_eq!(parameter.dims(), gradient.dims(), "the length of a gradient");
            let path = if host::is_fusable(&parameter) { Step::fused } else { Step::plain };
            let (parameter, moments) = path(step, parameter, gradient, moments);
            moved.push(parameter);
            self.moments.push(moments);
        }
        set_parameters(module, moved);
    }
}

type Moments = [Tensor<1>; 2];

/// One step's constants, with both bias corrections folded in.
#[derive(Clone, Copy)]
struct Step {
    size: f32,
    epsilon: f32,
}

impl Step {
    fn new(learning_rate: f32, steps: u64) -> Self {
        let filled = |decay: f32| (1.0 - f64::from(decay).powf(steps as f64)) as f32;
        let root = filled(SQUARE_DECAY).sqrt();
        Self { size: learning_rate * root / filled(MEAN_DECAY), epsilon: EPSILON * root }
    }

    fn fused(
        self,
        value: Tensor<1>,
        gradient: Tensor<1>,
        moments: Moments,
    ) -> (Tensor<1>, Moments) {
        // A dead unit's moments would otherwise decay into subnormal numbers, which are slow.
        let flush = |moment: f32| if moment.abs() < 1e-30 { 0.0 } else { moment };
        let (value, mut gradient) = (host::unwrap(value), host::unwrap(gradient));
        let [mut means, mut squares] = moments.map(host::unwrap);
        vectorised(
            Arch::new(),
            #[inline(always)]
            || {
                let moments = means.storage_mut::<f32>().iter_mut().zip(squares.storage_mut());
                let slots = gradient.storage_mut::<f32>().iter_mut().zip(value.storage::<f32>());
                for ((mean, square), (slot, value)) in moments.zip(slots) {
                    *mean = flush(MEAN_DECAY * *mean + (1.0 - MEAN_DECAY) * *slot);
                    *square = flush(SQUARE_DECAY * *square + (1.0 - SQUARE_DECAY) * *slot * *slot);
                    // The module still shares the old values, so the new ones replace the gradient.
                    *slot = value - self.size * *mean / (f32::sqrt(*square) + self.epsilon);
                }
            },
        );
        (host::wrap(gradient), [means, squares].map(host::wrap))
    }

    fn plain(
        self,
        value: Tensor<1>,
        gradient: Tensor<1>,
        moments: Moments,
    ) -> (Tensor<1>, Moments) {
        let [mean, square] = moments;
        let mean = mean * MEAN_DECAY + gradient.clone() * (1.0 - MEAN_DECAY);
        let square = square * SQUARE_DECAY + gradient.square() * (1.0 - SQUARE_DECAY);
        let change = mean.clone() * self.size / (square.clone().sqrt() + self.epsilon);
        (value - change, [mean, square])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn both_paths_follow_the_textbook_formula() {
        let length = 37;
        let mut expected: Vec<_> = random_values(length, 0).into_iter().map(f64::from).collect();
        let mut moments = vec![(0.0, 0.0); length];
        let start = random([length], 0);
        let mut states =
            [(); 2].map(|()| (start.clone(), [start.zeros_like(), start.zeros_like()]));
        for steps in 1..=20 {
            let gradients = random_values(length, steps).into_iter().map(f64::from);
            for ((value, (mean, square)), g) in expected.iter_mut().zip(&mut moments).zip(gradients)
            {
                (*mean, *square) = (0.9 * *mean + 0.1 * g, 0.999 * *square + 0.001 * g * g);
                let mean = *mean / (1.0 - 0.9f64.powi(steps as i32));
                let square = *square / (1.0 - 0.999f64.powi(steps as i32));
                *value -= 0.1 * mean / (square.sqrt() + 1e-8);
            }
            for (state, path) in states.iter_mut().zip([Step::fused, Step::plain]) {
                let (value, moments) = state.clone();
                *state = path(Step::new(0.1, steps), value, random([length], steps), moments);
            }
        }
        let expected: Vec<_> = expected.into_iter().map(|value| value as f32).collect();
        for (value, _) in states {
            assert_close(&values(value), &expected);
        }
    }
}

//! The Adam optimiser, in one pass over each parameter.

use std::mem;

use burn::prelude::*;
use pulp::Arch;
use rayon::prelude::*;

use crate::host;
use crate::parameters::{CHUNK, map_each, parameters, set_parameters};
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
        let inputs = parameters(module)
            .into_iter()
            .zip(gradients.into_iter().zip(mem::take(&mut self.moments)));
        let stepped = map_each(inputs.collect(), |parameter, (gradient, moments)| {
            assert_eq!(parameter.dims(), gradient.dims(), "the length of a gradient");
            let path = if host::is_fusable(&parameter) { Step::fused } else { Step::plain };
            path(step, parameter, gradient, moments)
        });
        let moved: Vec<_>;
        (moved, self.moments) = stepped.into_iter().unzip();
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
        let (value, mut gradient) = (host::unwrap(value), host::unwrap(gradient));
        let [mut means, mut squares] = moments.map(host::unwrap);
        let [slots, mean_chunks, square_chunks] = [&mut gradient, &mut means, &mut squares]
            .map(|all| all.storage_mut::<f32>().par_chunks_mut(CHUNK));
        let chunks = (value.storage::<f32>().par_chunks(CHUNK), slots, mean_chunks, square_chunks);
        chunks.into_par_iter().for_each(|(values, slots, means, squares)| {
            vectorised(
                Arch::new(),
                #[inline(always)]
                || self.apply(values, slots, means, squares),
            )
        });
        (host::wrap(gradient), [means, squares].map(host::wrap))
    }

    /// The module still shares the old `values`, so the new ones replace the gradients in `slots`.
    #[inline(always)]
    fn apply(self, values: &[f32], slots: &mut [f32], means: &mut [f32], squares: &mut [f32]) {
        // A dead unit's moments would otherwise decay into subnormal numbers, which are slow.
        let flush = |moment: f32| if moment.abs() < 1e-30 { 0.0 } else { moment };
        for ((mean, square), (slot, value)) in
            means.iter_mut().zip(squares).zip(slots.iter_mut().zip(values))
        {
            *mean = flush(MEAN_DECAY * *mean + (1.0 - MEAN_DECAY) * *slot);
            *square = flush(SQUARE_DECAY * *square + (1.0 - SQUARE_DECAY) * *slot * *slot);
            *slot = value - self.size * *mean / (square.sqrt() + self.epsilon);
        }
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
        let length = CHUNK + 37;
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

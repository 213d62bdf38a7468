//! A module's parameters and gradients as a list of flat tensors, in the module's own order.

use burn::module::{ModuleMapper, ModuleVisitor, Param};
use burn::prelude::*;
use burn::tensor::Gradients;
use pulp::Arch;

use crate::host;
use crate::vector::vectorised;

/// Every parameter of `module`, flattened and without gradients.
pub fn parameters(module: &impl Module) -> Vec<Tensor<1>> {
    struct Collect(Vec<Tensor<1>>);
    impl ModuleVisitor for Collect {
        fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
            self.0.push(parameter.val().without_autodiff().reshape([-1]));
        }
    }
    let mut collect = Collect(Vec::new());
    module.visit(&mut collect);
    collect.0
}

/// Replaces every parameter of `module`: the reverse of [`parameters`].
///
/// # Panics
/// If `values` has too few tensors, or one of the wrong length.
pub fn set_parameters<M: Module>(module: &mut M, values: impl IntoIterator<Item = Tensor<1>>) {
    struct Replace<I>(I);
    impl<I: Iterator<Item = Tensor<1>>> ModuleMapper for Replace<I> {
        fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
            let new = self.0.next().expect("a tensor for each parameter");
            parameter.map(|old| {
                let new = new.reshape(old.dims());
                let tracked = old.is_require_grad();
                if old.is_autodiff() { new.autodiff().set_require_grad(tracked) } else { new }
            })
        }
    }
    *module = module.clone().map(&mut Replace(values.into_iter()));
}

/// Takes the gradient of each of `module`'s [`parameters`]; zeros where the loss did not use it.
pub fn gradients(module: &impl Module, gradients: &mut Gradients) -> Vec<Tensor<1>> {
    struct Collect<'a>(&'a mut Gradients, Vec<Tensor<1>>);
    impl ModuleVisitor for Collect<'_> {
        fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
            let value = parameter.val();
            let gradient = value.grad_remove(self.0);
            let gradient = gradient.unwrap_or_else(|| value.without_autodiff().zeros_like());
            self.1.push(gradient.reshape([-1]));
        }
    }
    let mut collect = Collect(gradients, Vec::new());
    module.visit(&mut collect);
    collect.1
}

/// Adds up the [`gradients`] from several parts of a batch: in parallel, but in a fixed order.
pub fn sum_gradients(mut parts: Vec<Vec<Tensor<1>>>) -> Vec<Tensor<1>> {
    let add = |sums: Vec<_>, part| sums.into_iter().zip(part).map(|(a, b)| a + b).collect();
    if parts.len() <= 2 {
        return parts.into_iter().reduce(add).unwrap_or_default();
    }
    let later = parts.split_off(parts.len() / 2);
    let (earlier, later) = rayon::join(|| sum_gradients(parts), || sum_gradients(later));
    add(earlier, later)
}

/// Scales [`gradients`] down so that their norm, all together, is at most `limit`.
pub fn clip_gradients(gradients: Vec<Tensor<1>>, limit: f32) -> Vec<Tensor<1>> {
    let squares = gradients.iter().map(|gradient| gradient.clone().square().sum());
    let Some(sum) = squares.reduce(|sum, square| sum + square) else { return gradients };
    let shrink = (sum.sqrt() / limit).clamp_min(1.0).recip();
    gradients.into_iter().map(|gradient| gradient * shrink.clone()).collect()
}

/// Moves `target` a share `rate` of the way to `source`: the soft update of a target network.
pub fn blend<M: Module>(target: &mut M, source: &M, rate: f32) {
    let pairs = parameters(target).into_iter().zip(parameters(source));
    let blended = pairs.map(|(target, source)| {
        if !host::is_fusable(&target) {
            return target.clone() + (source - target) * rate;
        }
        let [length] = target.dims();
        let (target, source) = (host::unwrap(target), host::unwrap(source));
        let mut blended = vec![0.0; length];
        vectorised(
            Arch::new(),
            #[inline(always)]
            || {
                let pairs = target.storage::<f32>().iter().zip(source.storage::<f32>());
                for (blended, (target, source)) in blended.iter_mut().zip(pairs) {
                    *blended = target + (source - target) * rate;
                }
            },
        );
        host::wrap(host::from_values(blended, [length]))
    });
    set_parameters(target, blended);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn every_part_is_summed_once() {
        let parts = (0..7).map(|part| vec![Tensor::from_floats([1 << part], &Device::flex())]);
        assert_eq!(values(sum_gradients(parts.collect()).remove(0)), [127.0]);
    }

    #[test]
    fn only_gradients_over_the_limit_shrink() {
        let clip = |limit| {
            let gradients = [3.0, -4.0].map(|x| Tensor::from_floats([x], &Device::flex()));
            values(Tensor::cat(clip_gradients(gradients.into(), limit), 0))
        };
        assert_close(&clip(1.0), &[0.6, -0.8]);
        assert_close(&clip(6.0), &[3.0, -4.0]);
    }

    #[test]
    fn blending_moves_a_share_of_the_way_and_keeps_the_shape() {
        let device = Device::flex();
        let mut target = Param::<Tensor<2>>::from_data([[0.0, 4.0], [8.0, -4.0]], &device);
        let source = Param::from_data([[4.0, 4.0], [0.0, 0.0]], &device);
        blend(&mut target, &source, 0.25);
        assert_eq!(target.dims(), [2, 2]);
        assert_eq!(values(target.val()), [1.0, 4.0, 6.0, -3.0]);
    }
}

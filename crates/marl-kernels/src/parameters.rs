//! A module's parameters and gradients as a list of flat tensors, in the module's own order.

use burn::module::{ModuleMapper, ModuleVisitor, Param};
use burn::prelude::*;
use burn::tensor::Gradients;
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use crate::host;
use crate::vector::{dot, update, vectorised};

/// Numbers that are worth handing to another thread.
pub(crate) const CHUNK: usize = 1 << 14;

/// `change` on each of `items`: in parallel, if the first tensors of each are large enough together.
pub(crate) fn map_each<T: Send, R: Send>(
    items: Vec<(Tensor<1>, T)>,
    change: impl Fn(Tensor<1>, T) -> R + Sync,
) -> Vec<R> {
    let is_large = items.iter().map(|(tensor, _)| tensor.dims()[0]).sum::<usize>() > 4 * CHUNK;
    let fewest = if is_large && host::is_fusable(&items[0].0) { 1 } else { usize::MAX };
    items.into_par_iter().with_min_len(fewest).map(|(tensor, rest)| change(tensor, rest)).collect()
}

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
    let add = |sums: Vec<_>, part| {
        map_each(sums.into_iter().zip(part).collect(), |a, b: Tensor<1>| a + b)
    };
    if parts.len() <= 2 {
        return parts.into_iter().reduce(add).unwrap_or_default();
    }
    let later = parts.split_off(parts.len() / 2);
    let (earlier, later) = rayon::join(|| sum_gradients(parts), || sum_gradients(later));
    add(earlier, later)
}

/// Scales [`gradients`] down so that their norm, all together, is at most `limit`.
pub fn clip_gradients(gradients: Vec<Tensor<1>>, limit: f32) -> Vec<Tensor<1>> {
    if !gradients.iter().all(host::is_fusable) {
        let squares = gradients.iter().map(|gradient| gradient.clone().square().sum());
        let norm = Tensor::cat(squares.collect(), 0).sum().sqrt();
        let shrink = (norm / limit).clamp_min(1.0).recip();
        return gradients.into_iter().map(|gradient| gradient * shrink.clone()).collect();
    }
    let each = |gradients: Vec<_>| gradients.into_iter().map(|gradient| (gradient, ())).collect();
    let squares = map_each(each(gradients.clone()), |gradient, ()| {
        Arch::new().dispatch(Squares(host::unwrap(gradient).storage()))
    });
    match squares.iter().sum::<f32>().sqrt() / limit {
        ..=1.0 => gradients,
        excess => map_each(each(gradients), |gradient, ()| gradient * excess.recip()),
    }
}

/// The sum of the squares.
struct Squares<'a>(&'a [f32]);

impl WithSimd for Squares<'_> {
    type Output = f32;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f32 {
        dot(simd, self.0, self.0)
    }
}

/// Moves `target` a share `rate` of the way to `source`: the soft update of a target network.
pub fn blend<M: Module>(target: &mut M, source: &M, rate: f32) {
    let (targets, sources) = (parameters(target), parameters(source));
    // Once the module has let go of its tensors, they can change in place.
    set_parameters(target, sources.clone());
    let blended = map_each(targets.into_iter().zip(sources).collect(), |target, source| {
        if !host::is_fusable(&target) {
            return target.clone() + (source - target) * rate;
        }
        let (mut target, source) = (host::unwrap(target), host::unwrap(source));
        let chunks = (
            target.storage_mut::<f32>().par_chunks_mut(CHUNK),
            source.storage::<f32>().par_chunks(CHUNK),
        );
        chunks.into_par_iter().for_each(|(target, source)| {
            vectorised(
                Arch::new(),
                #[inline(always)]
                || update(target, source, |target, source| target + (source - target) * rate),
            )
        });
        host::wrap(target)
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
    fn tensors_that_threads_share_are_clipped_and_blended_whole() {
        let (length, device) = (3 * CHUNK + 5, Device::flex());
        let constant = |value: f32| Tensor::<1>::full([length], value, &device);
        let clipped = clip_gradients(vec![constant(3.0), constant(-4.0)], (length as f32).sqrt());
        assert_close(
            &values(Tensor::cat(clipped, 0)),
            &[vec![0.6; length], vec![-0.8; length]].concat(),
        );

        let module = |first, second| [first, second].map(|x| Param::from_tensor(constant(x)));
        let (mut target, source) = (module(0.0, 8.0), module(4.0, 0.0));
        let before = target.clone();
        blend(&mut target, &source, 0.25);
        let all = |module| values(Tensor::cat(parameters(module), 0));
        assert_eq!(all(&target), [vec![1.0; length], vec![6.0; length]].concat());
        assert_eq!(all(&before), [vec![0.0; length], vec![8.0; length]].concat());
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

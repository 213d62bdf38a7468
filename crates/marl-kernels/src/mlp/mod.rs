//! A ReLU network as one operation.

mod kernel;
mod layout;

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::activation::relu;
use pulp::Arch;
use rand::{Rng, RngExt};

use crate::autodiff::Operand;
use crate::plain::{broadcast, matmul};
use crate::row_op;
use kernel::MlpKernel;
use layout::Layout;

/// The sizes of an [`Mlp`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MlpConfig {
    widths: Vec<usize>,
    members: usize,
}

impl MlpConfig {
    /// A network with ReLU after each `hidden` layer, and nothing after its output.
    pub fn new(inputs: usize, hidden: &[usize], outputs: usize) -> Self {
        Self { widths: [&[inputs], hidden, &[outputs]].concat(), members: 1 }
    }

    /// Makes it several independent networks that read one input, such as twin critics.
    pub fn with_members(self, members: usize) -> Self {
        Self { members, ..self }
    }

    /// How many weights and biases the network has.
    pub fn parameter_count(&self) -> usize {
        self.members * self.widths.windows(2).map(|pair| (pair[0] + 1) * pair[1]).sum::<usize>()
    }

    /// Draws each layer uniformly within 1 / sqrt(its inputs), as PyTorch does.
    ///
    /// # Panics
    /// If a width or the number of members is zero.
    pub fn init(&self, rng: &mut impl Rng, device: &Device) -> Mlp {
        assert!(self.members > 0 && !self.widths.contains(&0), "a size is zero in {self:?}");
        let layout = Layout::new(&self.widths, self.members);
        let mut values = vec![0.0; layout.parameter_count()];
        for layer in layout.members().flatten() {
            let bound = (layer.inputs as f32).sqrt().recip();
            for index in layer.weights().chain(layer.bias()) {
                values[index] = rng.random_range(-bound..bound);
            }
        }
        Mlp { parameters: Param::from_data(values.as_slice(), device), layout }
    }
}

/// A multilayer perceptron with ReLU. Its weights and biases are one tensor, so an optimiser
/// steps it in one pass. See the [crate's example](crate).
#[derive(Module, Debug)]
pub struct Mlp {
    parameters: Param<Tensor<1>>,
    #[module(skip)]
    layout: Layout,
}

impl Mlp {
    /// `[batch, inputs]` to `[batch, members * outputs]`, one member after another.
    ///
    /// # Panics
    /// If the input has another width than the network's.
    pub fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        self.layers().forward(input)
    }

    fn layers(&self) -> Layers<'_> {
        Layers { layout: &self.layout, parameters: self.parameters.val() }
    }
}

/// `input` `[batch, inputs]` times `weights` `[inputs, outputs]`, plus a `bias` `[outputs]`.
///
/// # Panics
/// If the shapes do not fit, or a width is zero.
pub fn linear(input: Tensor<2>, weights: Tensor<2>, bias: Option<Tensor<1>>) -> Tensor<2> {
    let [inputs, outputs] = weights.dims();
    let bias = bias.unwrap_or_else(|| Tensor::zeros([outputs], &weights.device()));
    assert_eq!(bias.dims(), [outputs], "the shape of `bias`");
    let parameters = Tensor::cat(vec![weights.reshape([-1]), bias], 0);
    Layers { layout: &Layout::new(&[inputs, outputs], 1), parameters }.forward(input)
}

struct Layers<'a> {
    layout: &'a Layout,
    parameters: Tensor<1>,
}

impl Layers<'_> {
    fn forward(self, input: Tensor<2>) -> Tensor<2> {
        let ([_, width], expected) = (input.dims(), self.layout.inputs());
        assert!(width == expected, "the network takes {expected} inputs, but was given {width}");
        self.fused(Arch::new(), &input).unwrap_or_else(|| self.plain(input))
    }

    fn fused(&self, arch: Arch, input: &Tensor<2>) -> Option<Tensor<2>> {
        let operands = [Operand::new(input)?, Operand::new(&self.parameters)?];
        Some(row_op::run(MlpKernel { arch, layout: self.layout.clone() }, operands).0)
    }

    fn plain(&self, input: Tensor<2>) -> Tensor<2> {
        let parameters = &self.parameters;
        let outputs = self.layout.members().map(|layers| {
            layers.iter().enumerate().fold(input.clone(), |values, (depth, layer)| {
                let weights = parameters.clone().slice(layer.weights());
                let bias = parameters.clone().slice(layer.bias());
                let values = if depth == 0 { values } else { relu(values) };
                let product = matmul(values, weights.reshape([layer.inputs, layer.outputs]));
                product.clone() + broadcast(bias.unsqueeze(), product.dims())
            })
        });
        Tensor::cat(outputs.collect(), 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn outputs_and_gradients_match_plain_operations_on_odd_shapes() {
        let cases: [(usize, usize, &[usize], usize, usize); 6] = [
            (1, 1, &[], 1, 1),
            (3, 5, &[7], 2, 1),
            (13, 51, &[128, 128], 1, 2),
            (37, 17, &[48, 200, 33, 9], 19, 3),
            (5, 3, &[], 4, 2),
            (777, 9, &[31, 65], 3, 2),
        ];
        for (rows, inputs, hidden, outputs, members) in cases {
            let config = MlpConfig::new(inputs, hidden, outputs).with_members(members);
            let network = config.init(&mut rng(1), &Device::flex());
            let run = |forward: &dyn Fn(&Mlp, Tensor<2>) -> Tensor<2>| {
                let (network, input) = (network.clone().train(), leaf([rows, inputs], 2));
                let output = forward(&network, input.clone());
                let gradients = backward(&output);
                let weights = network.parameters.val();
                [values(output), gradient(&input, &gradients), gradient(&weights, &gradients)]
            };
            let plain = run(&|network, input| network.layers().plain(input));
            for arch in instruction_sets() {
                assert_all_close(
                    &run(&|network, x| network.layers().fused(arch, &x).unwrap()),
                    &plain,
                );
            }
        }
    }

    #[test]
    fn a_frozen_network_passes_gradients_to_a_strided_input() {
        let network = MlpConfig::new(6, &[10], 2).init(&mut rng(1), &Device::flex());
        let run = |forward: fn(&Mlp, Tensor<2>) -> Tensor<2>| {
            let input = leaf([6, 9], 2);
            gradient(&input, &backward(&forward(&network, input.clone().transpose())))
        };
        assert_close(&run(Mlp::forward), &run(|network, input| network.layers().plain(input)));
    }

    #[test]
    fn the_thread_count_changes_no_bit() {
        let network = MlpConfig::new(9, &[40], 3).init(&mut rng(1), &Device::flex());
        let run = |threads| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                let network = network.clone().train();
                let gradients = backward(&network.forward(leaf([3000, 9], 2)));
                gradient(&network.parameters.val(), &gradients)
            })
        };
        assert_eq!(run(1), run(5));
    }
}

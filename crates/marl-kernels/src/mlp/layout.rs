//! Where each layer lies in a network's one tensor of parameters.

use std::{ops::Range, sync::Arc};

#[derive(Clone, Copy, Debug)]
pub(super) struct Layer {
    pub inputs: usize,
    pub outputs: usize,
    weights_start: usize,
    bias_start: usize,
}

impl Layer {
    /// Row-major `[inputs, outputs]`.
    pub fn weights(&self) -> Range<usize> {
        self.weights_start..self.weights_start + self.inputs * self.outputs
    }

    pub fn bias(&self) -> Range<usize> {
        self.bias_start..self.bias_start + self.outputs
    }
}

/// All the weights come before all the biases, so that a bias of one number does not push the
/// next member's weights off their cache lines.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    layers: Arc<[Layer]>,
    depth: usize,
}

impl Layout {
    pub fn new(widths: &[usize], members: usize) -> Self {
        let sizes = || (0..members).flat_map(|_| widths.windows(2).map(|pair| (pair[0], pair[1])));
        let mut weights_start = 0;
        let mut bias_start = sizes().map(|(inputs, outputs)| inputs * outputs).sum();
        let layers = sizes().map(|(inputs, outputs)| {
            let layer = Layer { inputs, outputs, weights_start, bias_start };
            (weights_start, bias_start) = (layer.weights().end, layer.bias().end);
            layer
        });
        Self { layers: layers.collect(), depth: widths.len() - 1 }
    }

    pub fn members(&self) -> impl ExactSizeIterator<Item = &[Layer]> {
        self.layers.chunks_exact(self.depth)
    }

    pub fn inputs(&self) -> usize {
        self.layers[0].inputs
    }

    /// Of one member.
    pub fn outputs(&self) -> usize {
        self.layers[self.depth - 1].outputs
    }

    pub fn parameter_count(&self) -> usize {
        self.layers[self.layers.len() - 1].bias().end
    }
}

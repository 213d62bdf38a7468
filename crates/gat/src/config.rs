//! A [`Gat`] layer's options, with PyTorch Geometric's meanings and defaults.

use burn::prelude::*;
use rand::{Rng, RngExt};

use crate::error::check_size;
use crate::{Error, Gat};

/// How an edge from `j` into `i` is scored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// Veličković et al., 2018: `LeakyReLU(a_src . W x_j + a_dst . W x_i + a_edge . W_e e)`.
    Gat,
    /// Brody et al., 2022: `a . LeakyReLU(W_l x_j + W_r x_i + W_e e)`.
    GatV2,
}

/// The options of a [`Gat`]. See the [crate's example](crate).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GatConfig {
    /// GAT or GATv2.
    pub version: Version,
    /// The features of a source node.
    pub inputs: usize,
    /// The features of a target node, which then gets weights of its own. Default: as a source.
    pub target_inputs: Option<usize>,
    /// The features that each head gives.
    pub outputs: usize,
    /// Default 1.
    pub heads: usize,
    /// Whether the heads are concatenated, the default, or averaged.
    pub concat: bool,
    /// LeakyReLU's slope below zero. Default 0.2.
    pub slope: f32,
    /// The share of the attention weights that training drops. Default 0.
    pub dropout: f32,
    /// The share of the projected features that training drops from the messages, as the GAT
    /// paper's code does. Default 0.
    pub message_dropout: f32,
    /// Whether each node gets exactly one edge to itself, whose features are the mean of its other
    /// incoming edges'. Default true. A bipartite graph never gets any.
    pub self_loops: bool,
    /// The features of an edge, which reach the scores only. Default: none.
    pub edge_features: Option<usize>,
    /// Whether there are biases. Default true.
    pub bias: bool,
    /// Whether a projection of the target's input is added to its output. Default false.
    pub residual: bool,
    /// GATv2 only: whether `W_r` is `W_l`. Default false.
    pub share_weights: bool,
}

macro_rules! setters {
    ($($name:ident sets $field:ident: $kind:ty;)*) => {$(
        #[doc = concat!("Sets [`", stringify!($field), "`](Self::", stringify!($field), ").")]
        pub fn $name(self, $field: $kind) -> Self {
            Self { $field: $field.into(), ..self }
        }
    )*};
}

impl GatConfig {
    /// GAT, from `inputs` features to `outputs` for each head.
    pub fn new(inputs: usize, outputs: usize) -> Self {
        Self {
            version: Version::Gat,
            inputs,
            target_inputs: None,
            outputs,
            heads: 1,
            concat: true,
            slope: 0.2,
            dropout: 0.0,
            message_dropout: 0.0,
            self_loops: true,
            edge_features: None,
            bias: true,
            residual: false,
            share_weights: false,
        }
    }

    /// GATv2, from `inputs` features to `outputs` for each head.
    pub fn v2(inputs: usize, outputs: usize) -> Self {
        Self { version: Version::GatV2, ..Self::new(inputs, outputs) }
    }

    setters! {
        with_target_inputs sets target_inputs: usize;
        with_heads sets heads: usize;
        with_concat sets concat: bool;
        with_slope sets slope: f32;
        with_dropout sets dropout: f32;
        with_message_dropout sets message_dropout: f32;
        with_self_loops sets self_loops: bool;
        with_edge_features sets edge_features: usize;
        with_bias sets bias: bool;
        with_residual sets residual: bool;
        with_share_weights sets share_weights: bool;
    }

    /// A layer with Glorot-uniform weights and zero biases.
    pub fn init(&self, rng: &mut impl Rng, device: &Device) -> Result<Gat, Error> {
        check_size("input features", self.inputs.min(self.target_width()))?;
        check_size("output features", self.outputs)?;
        check_size("heads", self.heads)?;
        check_size("edge features", self.edge_features.unwrap_or(1))?;
        for (name, value) in [("dropout", self.dropout), ("message_dropout", self.message_dropout)]
        {
            if !(0.0..1.0).contains(&value) {
                return Err(Error::Setting { name, value, allowed: "at least 0 and below 1" });
            }
        }
        if !self.slope.is_finite() {
            return Err(Error::Setting { name: "slope", value: self.slope, allowed: "finite" });
        }
        if self.share_weights
            && (self.version == Version::Gat || self.target_width() != self.inputs)
        {
            return Err(Error::Mismatch(
                "`share_weights` needs GATv2, with targets as wide as sources",
            ));
        }
        Ok(Gat::new(*self, rng, device))
    }

    /// The features of each output node.
    pub fn output_width(&self) -> usize {
        if self.concat { self.heads * self.outputs } else { self.outputs }
    }

    pub(crate) fn target_width(&self) -> usize {
        self.target_inputs.unwrap_or(self.inputs)
    }
}

/// Draws `values` for a matrix whose sides add up to `fans`.
pub(crate) fn glorot(values: &mut [f32], fans: usize, rng: &mut impl Rng) {
    let bound = (6.0 / fans as f32).sqrt();
    values.fill_with(|| rng.random_range(-bound..bound));
}

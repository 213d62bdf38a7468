#![doc = include_str!("../README.md")]

mod adam;
mod attention;
mod autodiff;
mod buffer;
mod dropout;
mod gaussian;
mod graph;
mod groups;
mod host;
mod matmul;
mod mlp;
mod parameters;
mod plain;
mod row_op;
mod sequence;
#[cfg(test)]
mod testing;
mod vector;

pub use adam::Adam;
pub use attention::{Attended, AttentionShape, edge_attention};
pub use dropout::dropout;
pub use gaussian::{GaussianSample, squashed_gaussian};
pub use graph::{Adjacency, Aggregated, EdgeTerms, edge_scores, softmax_aggregate};
pub use groups::{select_rows, sum_rows};
pub use mlp::{Mlp, MlpConfig, linear};
pub use parameters::{blend, clip_gradients, gradients, parameters, set_parameters, sum_gradients};
pub use plain::broadcast;
pub use sequence::{RULED_OUT, attend, lstm, normalize, pointer_scores};
pub use {burn, rand};

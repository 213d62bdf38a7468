#![doc = include_str!("../README.md")]
//!
//! | For | Use |
//! |---|---|
//! | GAT or GATv2 on a large sparse graph | [`Gat::forward`] or [`Gat::attend`], with a [`Graph`] |
//! | The same layer on a batch of small graphs | [`Gat::attend_padded`] |
//! | Weights from PyTorch Geometric | [`Gat::load_safetensors`] |
//! | Agents whose edges describe the neighbours as each one sees them | [`EdgeAttention`] |

mod config;
mod edge_attention;
mod error;
mod graph;
mod inputs;
mod layer;
mod padded;
mod pytorch;

pub use config::{GatConfig, Version};
pub use edge_attention::{EdgeAttention, EdgeAttentionConfig};
pub use error::Error;
pub use graph::Graph;
pub use inputs::Inputs;
pub use layer::{Gat, GraphOutput};
pub use marl_kernels::{Attended, dropout};
pub use padded::{PaddedOutput, Padding};
pub use {burn, rand};

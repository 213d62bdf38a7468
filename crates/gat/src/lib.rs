//! Graph attention layers for [burn], which run as fused kernels on the CPU.
//!
//! | For | Use |
//! |---|---|
//! | GAT or GATv2 on a large sparse graph | [`Gat::forward`] or [`Gat::attend`], with a [`Graph`] |
//! | The same layer on a batch of small graphs | [`Gat::attend_padded`] |
//! | Weights from PyTorch Geometric | [`Gat::load_safetensors`] |
//! | Agents whose edges describe the neighbours as each one sees them | [`EdgeAttention`] |
//!
//! ```
//! use burn::prelude::*;
//! use gat::{GatConfig, Graph};
//! use rand::SeedableRng;
//!
//! let device = Device::flex();
//! let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
//! let layer = GatConfig::v2(2, 8).with_heads(4).init(&mut rng, &device)?;
//!
//! let graph = Graph::new(3, [(0, 1), (1, 2), (2, 1)])?;
//! let nodes = Tensor::from_floats([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]], &device);
//! assert_eq!(layer.forward(nodes, &graph)?.dims(), [3, 32]);
//! # Ok::<(), gat::Error>(())
//! ```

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

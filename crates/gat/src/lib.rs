//! Graph attention layers for [burn].
//!
//! [`EdgeAttention`] lets each of a batch of agents attend over its own edges, whose features
//! describe the neighbours as that agent sees them. On the CPU it runs as one fused kernel.
//!
//! ```
//! use burn::prelude::*;
//! use gat::EdgeAttentionConfig;
//! use rand::SeedableRng;
//!
//! let device = Device::flex();
//! let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
//! let layer = EdgeAttentionConfig::new(1, 2).with_width(8).init(&mut rng, &device)?;
//!
//! // One agent, with two of three neighbours present.
//! let own = Tensor::from_floats([[0.5]], &device);
//! let edges = Tensor::from_floats([[[1.0, 0.0], [0.0, 2.0], [9.0, 9.0]]], &device);
//! let mask = Tensor::from_floats([[1.0, 1.0, 0.0]], &device);
//! let attended = layer.forward(own, edges, mask)?;
//!
//! assert_eq!(attended.features.dims(), [1, layer.output_width()]);
//! let weights: Vec<f32> = attended.weights.try_into_vec_as()?;
//! assert!((weights[0] + weights[1] - 1.0).abs() < 1e-6 && weights[2] == 0.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod edge_attention;
mod error;

pub use edge_attention::{EdgeAttention, EdgeAttentionConfig};
pub use error::Error;
pub use marl_kernels::Attended;

//! Fused CPU operations for [burn], with their own gradients.
//!
//! Every operation takes ordinary tensors. On burn's `flex` device it runs as one kernel, on all
//! of rayon's threads, with the widest instructions that the processor has. On any other device it
//! runs as plain tensor operations, so one model serves them all. Sums run over fixed chunks: the
//! number of threads never changes a result.
//!
//! ```
//! use burn::prelude::*;
//! use marl_kernels::{Adam, MlpConfig, gradients};
//! use rand::SeedableRng;
//!
//! let device = Device::flex();
//! let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
//! let mut network = MlpConfig::new(1, &[32, 32], 1).init(&mut rng, &device);
//! let mut adam = Adam::new(&network, 0.01);
//!
//! let x = Tensor::<2>::from_floats([[-1.0], [0.0], [1.0]], &device);
//! for _ in 0..300 {
//!     let learning = network.clone().train();
//!     let loss = (learning.forward(x.clone()) - x.clone().abs()).square().mean();
//!     adam.step(&mut network, gradients(&learning, &mut loss.backward()));
//! }
//! let error: f32 = (network.forward(x.clone()) - x.abs()).abs().max().into_scalar();
//! assert!(error < 0.05);
//! ```

mod adam;
mod attention;
mod autodiff;
mod buffer;
mod dropout;
mod gaussian;
mod graph;
mod host;
mod matmul;
mod mlp;
mod parameters;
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
pub use mlp::{Mlp, MlpConfig, linear};
pub use parameters::{blend, clip_gradients, gradients, parameters, set_parameters, sum_gradients};
pub use sequence::{RULED_OUT, attend, lstm, normalize, pointer_scores};

//! Many runs from one file: variants of the settings, times seeds.
//!
//! ```
//! use marl_core::classic::Pendulum;
//! use marl_core::run::Algorithm;
//! use marl_core::sac::FlatSac;
//! use marl_core::sweep::Sweep;
//! use std::ops::ControlFlow;
//!
//! let text = r#"
//!     task = "pendulum"
//!     seeds = [0, 1]
//!     settings.run = { steps = 100, evaluation_episodes = 0 }
//!     grid.learner.batch = [16, 32]
//!     evaluation.episodes = 5
//! "#;
//! let (folder, device) = (tempfile::tempdir()?, marl_core::DeviceKind::Cpu.open()?);
//! let algorithms = [Algorithm::of::<FlatSac<Pendulum>>()];
//! let results = Sweep::parse(text, "example")?
//!     .run(&algorithms, folder.path(), &device, |_| ControlFlow::Continue(()))?
//!     .expect("it was not interrupted");
//! assert_eq!(results.variants[1].name, "learner.batch=32");
//! assert_eq!(results.variants[1].seeds.len(), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "learn")]
mod builds;
#[cfg(feature = "learn")]
mod file;
#[cfg(feature = "learn")]
mod gathering;
#[cfg(feature = "learn")]
mod job;
#[cfg(feature = "learn")]
mod plan;
mod results;
#[cfg(feature = "learn")]
mod runner;
mod statistics;

pub use results::{Comparison, Figure, Results, SeedResult, VariantResult};
#[cfg(feature = "learn")]
pub use {builds::program_file, file::Sweep, runner::Progress};

//! The learned solver, after Bogyrbayeva et al. (2023), doi:10.1016/j.trc.2022.103981.

mod inputs;
mod network;
mod plays;
mod settings;
mod solver;
mod teacher;
mod trainer;

use burn::prelude::Device;
use marl_core::run::StoredPolicy;

pub use settings::{ImitationSettings, NetworkSettings, ReinforceSettings, TrainerSettings};
pub use solver::{Decoding, Solver};
pub use trainer::{AttentionTrainer, LstmTrainer, Trainer, TrainerState};

/// The shipped solver. `presets/pretrained.toml` has the command that trained it.
///
/// ```
/// use marl_core::DeviceKind;
/// use tspd_env::learn::{Decoding, pretrained};
/// use tspd_env::{Instance, check};
///
/// let instance = Instance::from_points(&[[0.0, 0.0], [9.0, 1.0], [8.0, 7.0], [2.0, 9.0]])?;
/// let solver = pretrained(&DeviceKind::Cpu.open()?)?;
/// let tour = solver.with_decoding(Decoding { samples: 128, ..Decoding::default() }).solve(&instance)?;
/// assert!(check(&instance, &tour)? < 25.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn pretrained(device: &Device) -> marl_core::Result<Solver> {
    Solver::from_bytes(include_bytes!("../../pretrained.bin"), device)
}

pub(crate) fn pretrained_on_the_cpu() -> Solver {
    pretrained(&Device::flex()).expect("a test loads the shipped file")
}

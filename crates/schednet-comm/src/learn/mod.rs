//! SchedNet and its baselines, for the first team of any task with discrete actions.
//!
//! ```
//! use marl_core::run::{Run, Settings};
//! use marl_core::{DeviceKind, Task, evaluation::evaluate};
//! use schednet_comm::{Navigation, learn::SchedNet};
//!
//! let mut settings = Settings::<SchedNet<Navigation>>::preset("default")?;
//! (settings.learner.channel.k, settings.run.steps) = (2, 2000);
//! let folder = tempfile::tempdir()?;
//! let mut run = Run::create(settings, &folder, &DeviceKind::Cpu.open()?)?;
//! run.train()?;
//! println!("{:?}", evaluate(&Navigation::default().game(), &[&run.policy()], 10, 0)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agent;
mod crew;
mod floor;
mod losses;
mod method;
mod networks;
mod settings;
mod trainer;
mod transcript;
mod worker;

use burn::prelude::Device;
use marl_core::run::StoredPolicy;

pub use agent::{Agent, Bid};
pub use crew::Crew;
pub use method::{Coma, Dial, DialK, Idqn, SchedNet};
pub use settings::{NetworkSettings, TrainerSettings};
pub use trainer::{Trainer, TrainerState};
pub use transcript::Utterance;

/// The shipped Top(1) team for `predator-prey`. `presets/predator-prey.toml` has the command that trained it.
pub fn pretrained(device: &Device) -> marl_core::Result<Crew> {
    Crew::from_bytes(include_bytes!("../../pretrained.bin"), device)
}

pub(crate) fn pretrained_on_the_cpu() -> Crew {
    pretrained(&Device::flex()).expect("a test loads the shipped file")
}

//! The shipped policy. `presets/pretrained.toml` has the command that trained it.

use marl_core::Result;
use marl_core::burn::prelude::Device;
use marl_core::run::StoredPolicy;
use marl_core::sac::{GraphAttention, SacPolicy};

/// One trained network for every scenario and team size: the policy `pretrained`.
///
/// ```
/// use intercept_sim::{Intercept, pretrained};
/// use marl_core::{DeviceKind, Task, evaluation::evaluate};
///
/// let policy = pretrained(&DeviceKind::Cpu.open()?)?;
/// let game = Intercept { pursuers: 6, intruders: 3, ..Intercept::default() }.game();
/// assert!(evaluate(&game, &[&policy], 50, 0)?.value("success_rate") > Some(0.9));
/// # Ok::<(), marl_core::Error>(())
/// ```
pub fn pretrained(device: &Device) -> Result<SacPolicy<GraphAttention>> {
    SacPolicy::from_bytes(include_bytes!("../pretrained.bin"), device)
}

pub(crate) fn pretrained_on_the_cpu() -> SacPolicy<GraphAttention> {
    pretrained(&Device::flex()).expect("a test loads the shipped file")
}

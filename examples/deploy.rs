//! A policy on its own: trained, saved as one file, and played from that file's bytes.
//!
//!     cargo run --release --example deploy

use std::f32::consts::PI;

use marl_core::DeviceKind;
use marl_core::classic::Pendulum;
use marl_core::run::{Run, Settings, StoredPolicy};
use marl_core::sac::{Flat, FlatSac, SacPolicy};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> anyhow::Result<()> {
    let (folder, device) = (tempfile::tempdir()?, DeviceKind::Cpu.open()?);
    let mut run = Run::create(Settings::<FlatSac<Pendulum>>::preset("default")?, &folder, &device)?;
    run.train()?;
    let bytes = run.policy().to_bytes()?;
    drop((run, folder));

    // From here on there is no trainer, no game and no folder. `include_bytes!` would do as well.
    let policy = SacPolicy::<Flat>::from_bytes(&bytes, &device)?;
    marl_cli::print_line(format_args!(
        "{} bytes; it reads {}",
        bytes.len(),
        policy.observation_space()
    ))?;
    let (mut angle, mut speed) = (PI, 0.0);
    for step in 0..=100 {
        let torque = policy.actions(&[angle.cos(), angle.sin(), speed])?[0];
        if step % 20 == 0 {
            marl_cli::print_line(format_args!(
                "step {step:3}: height {:+.2}, torque {torque:+.2}",
                angle.cos()
            ))?;
        }
        speed += 0.05 * (15.0 * angle.sin() + 3.0 * torque);
        angle += 0.05 * speed;
    }
    Ok(())
}

//! The default training learns the interception game.

use std::ops::ControlFlow;

use intercept_sim::Intercept;
use marl_core::evaluation::evaluate;
use marl_core::run::{Run, Settings};
use marl_core::sac::GatSac;
use marl_core::{DeviceKind, Task};

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn three_seeds_each_reach_the_promised_success_rates() -> anyhow::Result<()> {
    for seed in 0..3 {
        let mut settings = Settings::<GatSac<Intercept>>::preset("default")?;
        settings.seed = seed;
        let folder = tempfile::tempdir()?;
        let mut run = Run::create(settings, &folder, &DeviceKind::Cpu.open()?)?;
        run.train(|_| ControlFlow::Continue(()))?;
        for (scenario, promised) in [("20v10", 0.99), ("15v10", 0.97)] {
            let game = Intercept::default().in_scenario(scenario)?.game();
            let rate = evaluate(&game, &[&run.policy()], 1000, seed)?.value("success_rate");
            assert!(rate >= Some(promised), "seed {seed} has {rate:?} in {scenario}");
        }
    }
    Ok(())
}

//! Each task's default training reaches what the manual promises, for each of three seeds.

use intercept_sim::Intercept;
use marl_core::classic::{Pendulum, Spread};
use marl_core::evaluation::compare;
use marl_core::run::{Learner, Run, Settings};
use marl_core::sac::{FlatSac, GatSac};
use marl_core::{Contender, DeviceKind};

/// `promises` are the lowest values of the task's headline metric, by scenario.
fn assert_learns<L: Learner>(promises: &[(Option<&str>, f64)]) -> anyhow::Result<()> {
    for seed in 0..3 {
        let mut settings = Settings::<L>::preset("default")?;
        settings.seed = seed;
        let folder = tempfile::tempdir()?;
        let mut run = Run::create(settings, &folder, &DeviceKind::Cpu.open()?)?;
        run.train()?;
        let learned = [Contender::new("learned", run.policy())];
        for &(scenario, promised) in promises {
            let results = compare(&run.settings().game, scenario, &learned, 1000, seed)?;
            let (metric, estimate) = &results[0].summary.metrics[0];
            assert!(
                estimate.value >= promised,
                "seed {seed}, {scenario:?}: {metric} is {estimate:?}"
            );
        }
    }
    Ok(())
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn intercept() -> anyhow::Result<()> {
    assert_learns::<GatSac<Intercept>>(&[(Some("20v10"), 0.99), (Some("15v10"), 0.97)])
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn pendulum() -> anyhow::Result<()> {
    assert_learns::<FlatSac<Pendulum>>(&[(None, -200.0)])
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn spread() -> anyhow::Result<()> {
    assert_learns::<GatSac<Spread>>(&[(None, -11.6)])
}

//! Each task's default training reaches what the manual promises, for each of three seeds.

use grid_path_env::GridPath;
use grid_path_env::hdmadrl::{Hdmadrl, WithOnePath, WithoutAttention};
use intercept_sim::Intercept;
use marl_core::classic::{Pendulum, Spread};
use marl_core::evaluation::compare;
use marl_core::run::{Learner, Run, Settings};
use marl_core::sac::{FlatSac, GatSac};
use marl_core::{Contender, DeviceKind, a3c::A3c, ddpg::Ddpg, dqn::Dqn};

/// `promises` are the lowest values of the task's headline metric, by scenario.
fn assert_learns<L: Learner>(
    steps: Option<u64>,
    promises: &[(Option<&str>, f64)],
) -> anyhow::Result<()> {
    for seed in 0..3 {
        let mut settings = Settings::<L>::preset("default")?;
        settings.seed = seed;
        settings.run.steps = steps.unwrap_or(settings.run.steps);
        let folder = tempfile::tempdir()?;
        let mut run = Run::create(settings, &folder, &DeviceKind::Cpu.open()?)?;
        run.train()?;
        let learned = [Contender::new("learned", run.policy())];
        for &(scenario, promised) in promises {
            let results = compare(&run.settings().game, scenario, &learned, 1000, seed)?;
            let (metric, estimate) = &results[0].summary.metrics[0];
            assert!(
                estimate.value >= promised,
                "{}, seed {seed}, {scenario:?}: {metric} is {estimate:?}",
                L::NAME
            );
        }
    }
    Ok(())
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn intercept() -> anyhow::Result<()> {
    assert_learns::<GatSac<Intercept>>(None, &[(Some("20v10"), 0.99), (Some("15v10"), 0.97)])
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn pendulum() -> anyhow::Result<()> {
    assert_learns::<FlatSac<Pendulum>>(None, &[(None, -200.0)])
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn spread() -> anyhow::Result<()> {
    assert_learns::<GatSac<Spread>>(None, &[(None, -11.6)])
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn every_method_of_the_grid_study() -> anyhow::Result<()> {
    // Random play arrives a fifth of the time, and one that settles on staying never does.
    let (steps, promises) = (Some(200_000), &[(Some("0.10"), 0.9)]);
    assert_learns::<Hdmadrl>(steps, promises)?;
    assert_learns::<WithoutAttention>(steps, promises)?;
    assert_learns::<WithOnePath>(steps, promises)?;
    assert_learns::<Dqn<GridPath>>(steps, promises)?;
    assert_learns::<A3c<GridPath>>(steps, promises)?;
    assert_learns::<Ddpg<GridPath>>(steps, promises)
}

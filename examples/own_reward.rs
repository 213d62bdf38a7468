//! An existing game with a reward of your own: a pendulum that is paid to spin at a set speed.
//!
//!     cargo run --release --example own_reward

use marl_core::classic::{Pendulum, PendulumGame};
use marl_core::evaluation::compare;
use marl_core::game::Rewarded;
use marl_core::run::Settings;
use marl_core::{Contender, DeviceKind, Task, sac::FlatSac, settings::Section};
use marl_report::Table;
use serde::{Deserialize, Serialize};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Spin {
    speed: f64,
}

impl Section for Spin {}

impl Task for Spin {
    const NAME: &'static str = "spin";
    type Game = Rewarded<PendulumGame>;

    fn game(&self) -> Self::Game {
        let wanted = self.speed;
        Rewarded::new(Pendulum::default().game(), move |step, rewards| {
            rewards.clear();
            rewards.add(0, -(step.after.speed - wanted).abs() as f32);
        })
    }

    fn presets() -> Vec<(&'static str, &'static str)> {
        Pendulum::presets()
    }
}

fn main() -> anyhow::Result<()> {
    let mut settings = Settings::<FlatSac<Spin>>::preset("default")?;
    settings.game.speed = 5.0;
    let mut run = marl_cli::start_run(settings, None, &DeviceKind::Cpu.open()?)?;
    marl_cli::train(&mut run)?;

    let mut teams = Spin::baselines();
    teams.push(Contender::new("learned", run.policy()));
    let results = compare(&run.settings().game, None, &teams, 100, 0)?;
    Ok(marl_cli::print_table(&Table::of_headline(&results))?)
}

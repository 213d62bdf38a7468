//! Times one whole GAT+SAC update, from drawing the batch to moving the targets.
//!
//!     cargo bench --bench update -- --preset paper
//!
//! It prints JSON with the time and the sizes, from which `update.py` builds the same in PyTorch.

use std::time::Instant;

use clap::Parser;
use intercept_sim::Intercept;
use marl_core::run::Settings;
use marl_core::sac::{GatSac, GraphAttention, SacAgent};
use marl_core::settings::Overrides;
use marl_core::{DeviceKind, Game, Rng, Task, Transition};
use rand::{RngExt, SeedableRng};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const TRANSITIONS: usize = 100_000;

#[derive(Parser)]
struct Arguments {
    #[arg(long, default_value = "default")]
    preset: String,
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    #[arg(long, default_value_t = 2.0)]
    seconds: f64,
    #[arg(long, default_value = "cpu")]
    device: DeviceKind,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
    let mut settings = Settings::<GatSac<Intercept>>::preset(&arguments.preset)?;
    for change in &arguments.set {
        settings = settings.with(&Overrides::assignment(change)?)?;
    }
    let team = settings.game.game().teams().remove(0);
    let space = &team.observation;
    let mut agent =
        SacAgent::<GraphAttention>::new(&team, &settings.learner, 0, &arguments.device.open()?)?;

    // Every node is present, so that skipping absent ones gains nothing over PyTorch.
    let mut rng = Rng::seed_from_u64(0);
    let mut random_observation = || {
        let mut row = vec![1.0; space.width()];
        row[..space.width() - space.nodes].fill_with(|| rng.random_range(-1.0..1.0));
        row
    };
    for _ in 0..TRANSITIONS {
        let [observation, next_observation] = &[(); 2].map(|()| random_observation());
        let (action, reward) = (&observation[..1], observation[1]);
        agent.remember(Transition {
            observation,
            action,
            reward,
            discount: 0.97,
            next_observation,
        });
    }

    let mut time = |seconds: f64| {
        let (start, mut updates) = (Instant::now(), 0);
        while start.elapsed().as_secs_f64() < seconds {
            (0..settings.learner.actor_period).for_each(|_| agent.update());
            updates += settings.learner.actor_period;
        }
        agent.check().map(|()| 1e3 * start.elapsed().as_secs_f64() / updates as f64)
    };
    // Inside the pool, as in a run.
    let milliseconds = rayon::scope(|_| time(0.2).and_then(|_| time(arguments.seconds)))?;
    let result = serde_json::json!({
        "milliseconds": milliseconds,
        "threads": rayon::current_num_threads(),
        "transitions": TRANSITIONS,
        "observation": space,
        "learner": settings.learner,
    });
    println!("{result}");
    Ok(())
}

//! Times the 8 x 8 game on one core, or one whole DQN update.
//!
//!     cargo bench --bench grid -- game
//!     cargo bench --bench grid -- update PRESET [KEY=VALUE]...
//!
//! The second prints JSON with the time and the sizes, from which `dqn.py` builds the same in PyTorch.

use std::hint::black_box;
use std::time::Instant;

use grid_path_env::{GridPath, MOVES, View};
use marl_core::dqn::{Dqn, DqnAgent};
use marl_core::game::{Observation, Outcome};
use marl_core::network::Flat;
use marl_core::run::Settings;
use marl_core::settings::Overrides;
use marl_core::{DeviceKind, Game, Rng, Task, Transition};
use rand::{RngExt, SeedableRng};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const STEPS: usize = 10_000_000;
const TRANSITIONS: usize = 10_000;

/// Random play, with resets.
fn time_game(title: &str, view: Option<View>) {
    let mut game = GridPath { view: view.unwrap_or(View::Whole), ..GridPath::default() }.game();
    let (space, mut rng) = (game.teams().remove(0).observation, Rng::seed_from_u64(0));
    let (mut row, started) = (vec![0.0; space.width()], Instant::now());
    game.reset(&mut rng);
    for _ in 0..STEPS {
        if view.is_some() {
            game.observe(0, &mut Observation::new(&space, black_box(&mut row)));
        }
        if game.play(MOVES[rng.random_range(0..5)], &mut rng).1 != Outcome::Running {
            game.reset(&mut rng);
        }
    }
    println!(
        "{title:<28}{:5.1} million steps a second",
        STEPS as f64 / started.elapsed().as_secs_f64() / 1e6
    );
}

fn time_update(preset: &str, changes: &[String]) -> anyhow::Result<()> {
    let mut settings = Settings::<Dqn<GridPath>>::preset(preset)?;
    for change in changes {
        settings = settings.with(&Overrides::assignment(change)?)?;
    }
    let (team, mut rng) = (settings.game.game().teams().remove(0), Rng::seed_from_u64(0));
    let (inputs, actions) = (team.observation.width(), team.action.choices());
    let mut agent = DqnAgent::<Flat>::new(&team, &settings.learner, 0, &DeviceKind::Cpu.open()?)?;
    for step in 0..TRANSITIONS {
        let [observation, next_observation] = &[(); 2].map(|()| {
            (0..inputs + actions)
                .map(|at| if at < inputs { rng.random() } else { 1.0 })
                .collect::<Vec<_>>()
        });
        agent.remember(Transition {
            observation,
            action: &[(step % actions) as f32],
            reward: observation[0],
            discount: 0.9,
            next_observation,
        });
    }
    let mut time = |seconds: f64| {
        let started = Instant::now();
        let updates = (0..)
            .take_while(|_| started.elapsed().as_secs_f64() < seconds)
            .map(|_| agent.update())
            .fold(0.0, |count, ()| count + 1.0);
        1e3 * started.elapsed().as_secs_f64() / updates
    };
    // Inside the pool, as in a run.
    let milliseconds = rayon::scope(|_| [0.2, 1.5].map(&mut time)[1]);
    let sizes = serde_json::json!({
        "milliseconds": milliseconds,
        "inputs": inputs,
        "actions": actions,
        "transitions": TRANSITIONS,
        "learner": settings.learner,
    });
    println!("{sizes}");
    Ok(())
}

fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> =
        std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let [_, preset, changes @ ..] = arguments.as_slice() {
        return time_update(preset, changes);
    }
    time_game("The rules alone", None);
    time_game("With the paper's 68 inputs", Some(View::Whole));
    time_game("With the centred view", Some(View::Centred));
    Ok(())
}

//! Times the 8 x 8 game on one core.
//!
//!     cargo bench --bench grid

use std::hint::black_box;
use std::time::Instant;

use grid_path_env::{GridPath, MOVES, View};
use marl_core::game::{Observation, Outcome};
use marl_core::{Game, Rng, Task};
use rand::{RngExt, SeedableRng};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const STEPS: usize = 10_000_000;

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

fn main() {
    time_game("The rules alone", None);
    time_game("With the paper's 68 inputs", Some(View::Whole));
    time_game("With the centred view", Some(View::Centred));
}

//! Moving AI's maps, with their trips.
#![no_main]

use grid_path_env::{GridPath, Planner};
use marl_core::settings::Overrides;
use marl_core::{Result, Task, evaluation::evaluate};

fn play(input: &[u8]) -> Result<()> {
    let (map, trips) = marl_fuzz::two_files(input);
    let mut changes =
        Overrides::default().with("max_steps", 3).with("map", map.path().to_str().unwrap());
    if let Some(trips) = &trips {
        changes = changes.with("trips", trips.path().to_str().unwrap());
    }
    let task = changes.apply(GridPath::default())?;
    task.notes();
    for p_flip in [0.0, 0.1] {
        let game = GridPath { p_flip, ..task.clone() }.game();
        for planner in [Planner::wait_aware(), Planner::cost_aware()] {
            evaluate(&game, &[&planner], 1, 0).expect("a map that is accepted can be played");
        }
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| drop(play(input)));

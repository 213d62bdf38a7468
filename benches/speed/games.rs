//! A game's steps under random play, with every observation, the resets and all checks.

use std::hint::black_box;

use anyhow::Result;
use marl_core::evaluation::{against_rival, evaluate};
use marl_core::{Game, Policy, Random, Task, Turn};
use serde_json::{Value, json};

use crate::job::Job;

/// The time of a thousand steps.
pub fn step<T: Task>(job: &Job) -> Result<Value> {
    let task = job.changes()?.apply_to_game(T::default())?;
    let milliseconds = against_rival(&task, &Observing, |game, policies| {
        job.time(|| {
            let steps = evaluate(game, policies, job.episodes, 0)?.value("mean_steps");
            Ok(steps.unwrap_or_default() * job.episodes as f64 / 1e3)
        })
    })?;
    Ok(json!({ "milliseconds": milliseconds }))
}

/// Random players that look first.
#[derive(Clone)]
struct Observing;

impl<G: Game> Policy<G> for Observing {
    fn act(&mut self, turn: &mut Turn<G>) -> marl_core::Result<()> {
        black_box(turn.observations()?);
        Random.act(turn)
    }
}

//! A learner's updates, runs, evaluation and checkpoints.

use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;
use marl_core::classic::Pendulum;
use marl_core::evaluation::{against_rival, evaluate};
use marl_core::run::{Learner, Run, Settings};
use marl_core::sac::FlatSac;
use marl_core::settings::Overrides;
use marl_core::{Game, Task};
use serde_json::{Value, json};

use crate::job::{Job, Kind};

pub fn measure<L: Learner>(job: &Job) -> Result<Value> {
    let (settings, device) = (settings::<L>(job)?, job.device.open()?);
    let new = || L::new(&settings.game, &settings.learner, 0, &device);
    let (folder, mut steps_per_update) = (tempfile::tempdir()?, 0.0);
    let train = || -> Result<_> {
        let mut run = Run::create(settings.clone(), &folder, &device)?;
        run.train()?;
        Ok(run)
    };
    let milliseconds = match job.kind {
        // Inside the pool, as in a run.
        Kind::Update => rayon::scope(|_| {
            let (mut learner, mut done) = (new()?, 0.0);
            job.time(|| {
                let (steps, before) = (learner.advance()?, done);
                done = learner.take_metrics()?[0].1;
                steps_per_update = steps as f64 / (done - before);
                Ok(done - before)
            })
        })?,
        Kind::Train => {
            let started = Instant::now();
            train()?;
            1e3 * started.elapsed().as_secs_f64()
        }
        Kind::Save => {
            // With its budget spent, a run only saves.
            let mut run = train()?;
            job.time(|| Ok(run.train().map(|()| 1.0)?))?
        }
        Kind::Resume => {
            train()?;
            job.time(
                || Ok(Run::<L>::resume(&folder, &Overrides::default(), &device).map(|_| 1.0)?),
            )?
        }
        _ => against_rival(&settings.game, &new()?.policy(), |game, policies| {
            job.time(|| Ok(evaluate(game, policies, job.episodes, 0).map(|_| 1.0)?))
        })?,
    };
    let team = settings.game.game().teams().remove(0);
    Ok(json!({
        "milliseconds": milliseconds,
        "steps_per_update": steps_per_update,
        "agents": team.agents,
        "inputs": team.observation.width(),
        "observation": team.observation,
        "choices": team.action.choices(),
        "game": settings.game,
        "learner": settings.learner,
    }))
}

/// One action of a deployed policy, from plain numbers to plain numbers.
pub fn act(job: &Job) -> Result<Value> {
    let settings = settings::<FlatSac<Pendulum>>(job)?;
    let policy = FlatSac::new(&settings.game, &settings.learner, 0, &job.device.open()?)?.policy();
    let milliseconds = job.time(|| {
        (0..100).try_for_each(|_| policy.actions(black_box(&[0.6, 0.8, -1.0])).map(drop))?;
        Ok(100.0)
    })?;
    Ok(json!({ "milliseconds": milliseconds }))
}

fn settings<L: Learner>(job: &Job) -> Result<Settings<L>> {
    Ok(Settings::preset(&job.preset)?.with(&job.changes()?)?)
}

//! The loop around every learner.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use burn::prelude::Device;
use serde::{Deserialize, Serialize};

use super::storage::Storage;
use super::{Learner, Metrics, RunFolder, Settings, StoredPolicy};
use crate::evaluation::{against_rival, evaluate_from};
use crate::random::{Purpose, Seed};
use crate::settings::{self, Overrides, Section};
use crate::{Error, Result, Task};

/// A learner in training, with the folder that it saves to. It holds the folder's lock.
pub struct Run<L: Learner> {
    settings: Settings<L>,
    learner: L,
    storage: Storage,
    state: RunState,
    latest: Option<Metrics>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct RunState {
    steps: u64,
    /// Counted only under a budget of seconds, so that other runs' files repeat bit for bit.
    seconds: f64,
    /// The lines of `metrics.jsonl`, which a kill may leave ahead of the checkpoint.
    metrics: String,
}

#[derive(Serialize, Deserialize)]
struct Checkpoint<S> {
    /// The settings that the state depends on.
    fixed: Vec<(String, String)>,
    run: RunState,
    learner: S,
}

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// Steps of all worlds together.
    pub steps: u64,
    /// The share of the budget that is spent, from 0 to 1.
    pub fraction: f64,
    /// The latest point of the learning curve.
    pub latest: Option<&'a Metrics>,
}

/// Why [`Run::train_with`] returned. Either way, everything is saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The budget is spent.
    Finished,
    /// The observer asked to stop.
    Interrupted,
}

impl<L: Learner> Run<L> {
    /// Starts a run in `folder`, which must be new or empty.
    pub fn create(
        settings: Settings<L>,
        folder: impl AsRef<Path>,
        device: &Device,
    ) -> Result<Self> {
        settings.check()?;
        let learner = L::new(&settings.game, &settings.learner, settings.seed, device)?;
        let storage = Storage::create(folder.as_ref())?;
        storage.write_settings(&settings)?;
        Ok(Self { settings, learner, storage, state: RunState::default(), latest: None })
    }

    /// Goes on from the latest checkpoint in `folder`. `changes` may set `run.*`, such as the budget.
    pub fn resume(folder: impl AsRef<Path>, changes: &Overrides, device: &Device) -> Result<Self> {
        let folder = RunFolder::open(folder)?;
        let storage = Storage::open(folder.path())?;
        let saved = Settings::<L>::default().with(folder.settings())?;
        let settings = saved.clone().with(changes)?;
        let mut learner = L::new(&settings.game, &settings.learner, settings.seed, device)?;
        let mut state = RunState::default();
        if let Some(checkpoint) = storage.latest_checkpoint::<Checkpoint<L::State<'_>>>()? {
            let fixed = fixed_settings(&settings);
            if let Some((key, value)) = checkpoint.fixed.iter().find(|old| !fixed.contains(old)) {
                let problem =
                    format!("the run was trained with `{key}` = {value}, which cannot change");
                return Err(Error::run(folder.path(), problem));
            }
            learner.restore(checkpoint.learner)?;
            state = checkpoint.run;
        } else if folder.policy_path().exists() {
            let problem = "this run has no checkpoint left, and starting over would replace its \
                policy; train again in a new folder, with its settings.toml as the `--config`";
            return Err(Error::run(folder.path(), problem));
        }
        if settings.run.steps != saved.run.steps && settings.run.steps < state.steps {
            let (done, asked) = (state.steps, settings.run.steps);
            let problem =
                format!("the run is past {asked} steps: it has {done}, counted from its start");
            return Err(Error::run(folder.path(), problem));
        }
        storage.write_settings(&settings)?;
        let latest = state.metrics.lines().last().and_then(Metrics::parse);
        Ok(Self { settings, learner, storage, state, latest })
    }

    /// Trains until the budget is spent.
    pub fn train(&mut self) -> Result<()> {
        self.train_with(|_| ControlFlow::Continue(())).map(drop)
    }

    /// Trains until the budget is spent, or until `observer` breaks, which it is asked between
    /// rounds. After an error, the earlier checkpoints are as they were.
    pub fn train_with(
        &mut self,
        observer: impl FnMut(Progress) -> ControlFlow<()> + Send,
    ) -> Result<Ending> {
        // On one of rayon's threads, each parallel step starts at once instead of waking the pool.
        rayon::scope(|_| self.train_here(observer))
    }

    /// The policy as it stands.
    pub fn policy(&self) -> L::Policy {
        self.learner.policy()
    }

    /// The run's settings.
    pub fn settings(&self) -> &Settings<L> {
        &self.settings
    }

    /// Steps of all worlds together, from the run's start.
    pub fn steps(&self) -> u64 {
        self.state.steps
    }

    /// The run's folder.
    pub fn path(&self) -> &Path {
        self.storage.path()
    }

    fn train_here(
        &mut self,
        mut observer: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Ending> {
        self.storage.replace_metrics(&self.state.metrics)?;
        let (started, earlier_seconds) = (Instant::now(), self.state.seconds);
        let mut saved = started;
        loop {
            if self.is_point_due() {
                self.measure()?;
            }
            if self.settings.run.seconds > 0.0 {
                self.state.seconds = earlier_seconds + started.elapsed().as_secs_f64();
            }
            let progress = self.progress();
            let (is_spent, is_stopped) = (progress.fraction >= 1.0, observer(progress).is_break());
            if is_spent {
                return self.finish().map(|()| Ending::Finished);
            }
            if is_stopped {
                return self.save().map(|()| Ending::Interrupted);
            }
            if saved.elapsed().as_secs_f64() >= self.settings.run.checkpoint_seconds {
                saved = Instant::now();
                self.save()?;
            }
            self.state.steps += self.learner.advance()?;
        }
    }

    fn progress(&self) -> Progress<'_> {
        let (RunState { steps, seconds, .. }, budget) = (&self.state, &self.settings.run);
        let fraction = match budget.seconds > 0.0 {
            true => seconds / budget.seconds,
            false => *steps as f64 / budget.steps as f64,
        };
        Progress { steps: *steps, fraction: fraction.min(1.0), latest: self.latest.as_ref() }
    }

    fn is_point_due(&self) -> bool {
        let every = self.settings.run.evaluate_every;
        self.latest.as_ref().is_none_or(|latest| self.state.steps / every > latest.steps() / every)
    }

    /// Adds a point to the learning curve.
    fn measure(&mut self) -> Result<()> {
        let Settings { seed, run, game, .. } = &self.settings;
        let (episodes, seed) = (run.evaluation_episodes, Seed::new(*seed, Purpose::Validation));
        let evaluate = || {
            against_rival(game, &self.policy(), |game, all| {
                evaluate_from(game, all, episodes, seed)
            })
        };
        let evaluation = (episodes > 0).then(evaluate).transpose()?;
        let point =
            Metrics::new(self.state.steps, evaluation.as_ref(), self.learner.take_metrics()?);
        self.storage.append_metrics(&point)?;
        self.state.metrics += &format!("{point}\n");
        self.latest = Some(point);
        Ok(())
    }

    fn save(&self) -> Result<()> {
        let (fixed, run) = (fixed_settings(&self.settings), self.state.clone());
        let checkpoint = Checkpoint { fixed, run, learner: self.learner.state()? };
        self.storage.save_checkpoint(self.state.steps, &checkpoint)?;
        self.policy().save(&self.storage.policy_path())
    }

    fn finish(&mut self) -> Result<()> {
        self.save()?;
        if self.settings.run.seconds > 0.0 {
            (self.settings.run.steps, self.settings.run.seconds) = (self.state.steps.max(1), 0.0);
            self.storage.write_settings(&self.settings)?;
        }
        // The closing point comes after the checkpoint: a longer run would not have it.
        if self.latest.as_ref().is_none_or(|latest| latest.steps() < self.state.steps) {
            self.measure()?;
        }
        Ok(())
    }
}

fn fixed_settings<L: Learner>(settings: &Settings<L>) -> Vec<(String, String)> {
    let fixed = settings::list(settings).into_iter().filter(|(key, _)| !key.starts_with("run."));
    let files = Some(settings.game.fingerprint()).filter(|digest| !digest.is_empty());
    fixed
        .map(|(key, value)| (key, value.to_string()))
        .chain(files.map(|digest| ("the game's files".into(), digest)))
        .collect()
}

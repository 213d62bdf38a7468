//! Everything that fixes a run.

use serde::{Deserialize, Serialize};

use super::Learner;
use crate::settings::{Overrides, RunSettings, Section, Unused, refusal, within};
use crate::{Error, Result, Task};

/// A run's full settings, as in its `settings.toml`.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Settings<L: Learner> {
    task: String,
    algo: String,
    /// Fixes the first weights, the episodes and every other chance.
    pub seed: u64,
    /// The budget, evaluation and checkpoints.
    pub run: RunSettings,
    /// The game's settings.
    pub game: <L as Learner>::Task,
    /// The algorithm's settings.
    pub learner: <L as Learner>::Settings,
}

impl<L: Learner> Settings<L> {
    /// One of the task's [presets](Task::presets), such as `default`.
    pub fn preset(name: &str) -> Result<Self> {
        let presets = L::Task::presets();
        let unknown = || Error::unknown("preset", name, presets.iter().map(|preset| preset.0));
        let (_, text) = presets.iter().find(|preset| preset.0 == name).ok_or_else(unknown)?;
        Overrides::parse(text, name)?.for_algorithm(L::NAME).apply(Self::default())
    }

    /// These settings with `changes`, checked. Of `run.steps` and `run.seconds`, the one that
    /// changes last is the budget.
    pub fn with(self, changes: &Overrides) -> Result<Self> {
        let mut settings = changes.apply(self)?;
        let budgets = changes.keys().filter(|key| matches!(*key, "run.steps" | "run.seconds"));
        if budgets.last() == Some("run.steps") {
            settings.run.seconds = 0.0;
        }
        Ok(settings)
    }

    /// The settings that neither the learner nor the game would read.
    pub fn unused(&self) -> Unused {
        L::unused_settings(&self.game, &self.learner).and(self.game.unused_settings(L::PLAYS_DUEL))
    }

    /// Fails if one of the [unused](Self::unused) settings was changed. A value from a preset is no
    /// change, since presets serve several algorithms and a run's `settings.toml` repeats them.
    pub fn check_all_used(&self) -> Result<()> {
        let presets = L::Task::presets().into_iter().flat_map(|(name, _)| Self::preset(name));
        let given: Vec<_> =
            presets.chain([Self::default()]).map(|all| Overrides::of(&all)).collect();
        let own = Overrides::of(self);
        let is_changed = |key: &str| given.iter().all(|preset| preset.get(key) != own.get(key));
        self.unused().refuse(&own.filtered(is_changed))
    }
}

impl<L: Learner> Default for Settings<L> {
    fn default() -> Self {
        Self {
            task: L::Task::NAME.to_owned(),
            algo: L::NAME.to_owned(),
            seed: 0,
            run: RunSettings::default(),
            game: L::Task::default(),
            learner: L::Settings::default(),
        }
    }
}

// Deriving would ask the learner itself to be `Clone`.
impl<L: Learner> Clone for Settings<L> {
    fn clone(&self) -> Self {
        let (run, game, learner) = (self.run.clone(), self.game.clone(), self.learner.clone());
        Self {
            task: self.task.clone(),
            algo: self.algo.clone(),
            seed: self.seed,
            run,
            game,
            learner,
        }
    }
}

impl<L: Learner> Section for Settings<L> {
    fn check(&self) -> Result<()> {
        for (key, given, expected) in
            [("task", &self.task, L::Task::NAME), ("algo", &self.algo, L::NAME)]
        {
            if given != expected {
                return Err(refusal(key, format_args!("`{given}`"), &format!("`{expected}` here")));
            }
        }
        // TOML's integers end here.
        within("seed", self.seed, ..=i64::MAX as u64)?;
        self.run.check()?;
        self.game.check()?;
        self.learner.check()
    }
}

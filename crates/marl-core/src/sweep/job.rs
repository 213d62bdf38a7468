//! One run of a sweep, and the results that are kept of it.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use burn::prelude::Device;
use marl_files::Format;
use xxhash_rust::xxh3::xxh3_64;

use super::builds::{OtherRuns, this_build};
use super::file::Episodes;
use crate::error::catch_panic;
use crate::evaluation::{Evaluation, Label, Summary, against_rival, evaluate};
use crate::run::{Algorithm, BUSY, Ending, Metrics, RunFolder, read_policy};
use crate::settings::{Overrides, RunSettings, Unused};
use crate::{Error, Policy, Result, Task};

/// Holds the job's identity, once its training is over.
pub(super) const FINISHED: &str = "finished.txt";
/// The folder of a sweep's runs.
pub(super) const RUNS: &str = "runs";
const EVALUATION: Format = Format { name: "evaluation", version: 1 };

/// What a result depends on, as text. Its hash names files, and the text itself is compared before
/// any result is used again.
fn identity<T: Task>(subject: impl std::fmt::Display) -> String {
    format!("marl {}, {} {}\n{subject}", env!("CARGO_PKG_VERSION"), T::NAME, T::VERSION)
}

/// A run's results in each scenario and its learning curve, or why it has none.
pub(super) type Outcome = Result<Findings, String>;
type Findings = (Vec<Evaluation>, Vec<Metrics>);

pub(super) struct Job<'a, T: Task> {
    algorithm: &'a Algorithm<T>,
    settings: Overrides,
    identity: String,
    pub name: String,
    pub folder: PathBuf,
    pub game: T,
    pub unused: Unused,
}

impl<'a, T: Task> Job<'a, T> {
    /// `changes` may have a `preset` and an `algo`.
    pub fn new(
        algorithms: &'a [Algorithm<T>],
        changes: &Overrides,
        seed: u32,
        root: &Path,
    ) -> Result<Self> {
        if changes.get("seed").is_some() {
            return Err(Error::Setting("a sweep's seeds belong in `seeds`".into()));
        }
        let algorithm = Algorithm::choose(algorithms, changes)?;
        let preset = changes.get("preset").map_or(Some("default"), toml::Value::as_str);
        let preset = preset.ok_or_else(|| Error::Setting("`preset` must be a name".into()))?;
        let changes = changes.filtered(|key| key != "preset").with("seed", seed);
        let (settings, unused) = algorithm.resolve_with_unused(preset, &changes)?;
        let game: T =
            settings.filtered(|key| key.starts_with("game.")).apply_to_game(T::default())?;
        let identity = identity::<T>(settings.filtered(|key| key != "run.checkpoint_seconds"))
            + &game.fingerprint();
        let digest = xxh3_64(identity.as_bytes());
        let name = format!("{}-seed{seed}-{digest:016x}-{}", algorithm.name(), this_build()?);
        Ok(Self {
            algorithm,
            settings,
            identity,
            folder: root.join(RUNS).join(&name),
            name,
            game,
            unused,
        })
    }

    /// Uses the folder of another build's run with the same settings, if that run is finished and this
    /// one is not, or if that run has started and this one has not.
    pub fn adopt(&mut self, others: &OtherRuns) -> Result<()> {
        let Some(other) = others.like::<T>(&self.settings, &self.game.fingerprint())? else {
            return Ok(());
        };
        match &other.identity {
            Some(identity) if !self.is_trained()? => identity.clone_into(&mut self.identity),
            None if !RunFolder::exists(&self.folder) => {
                self.settings = self.algorithm.resolve("default", &other.settings)?;
            }
            _ => return Ok(()),
        }
        self.folder.clone_from(&other.folder);
        Ok(())
    }

    /// Trains and evaluates what is left, unless `report`, which gets the share that is done, breaks.
    /// A failure is also kept, for another process to report.
    pub fn attempt(
        &self,
        episodes: &Episodes,
        device: &Device,
        report: impl Fn(f64) -> ControlFlow<()> + Sync,
    ) -> Option<Outcome> {
        fs::remove_file(self.failure_path()).ok();
        let outcome = catch_panic(|| self.complete(episodes, device, report));
        let advise = |message: String| {
            if message.ends_with(BUSY) {
                return message;
            }
            let message =
                format!("{message} (delete {} to start this run over)", self.folder.display());
            // The caller has the message, even if the disk is full.
            fs::write(self.failure_path(), &message).ok();
            message
        };
        outcome
            .and_then(|result| result.map_err(|error| error.to_string()))
            .map_err(advise)
            .transpose()
    }

    /// Beside its folder, which must be empty for the run to start.
    fn failure_path(&self) -> PathBuf {
        self.folder.with_file_name(format!("{}.failure", self.name))
    }

    fn complete(
        &self,
        episodes: &Episodes,
        device: &Device,
        report: impl Fn(f64) -> ControlFlow<()> + Sync,
    ) -> Result<Option<Findings>> {
        if !self.is_trained()? {
            fs::create_dir_all(&self.folder)
                .map_err(marl_files::Error::io("create", &self.folder))?;
            let ending =
                self.algorithm.train(&self.settings, &self.folder, device, &mut |progress| {
                    report(progress.fraction)
                })?;
            if ending == Ending::Interrupted {
                return Ok(None);
            }
            marl_files::write(&self.folder.join(FINISHED), &self.identity)?;
            // They are large, and going on from them would make this another job.
            RunFolder::open(&self.folder)?.remove_checkpoints()?;
        }
        let policy = self.policy(device)?;
        for trial in self.trials(episodes)?.iter().filter(|trial| trial.kept().is_none()) {
            if report(1.0).is_break() {
                return Ok(None);
            }
            trial.play(policy.as_ref(), episodes)?;
        }
        self.findings(episodes)
    }

    /// What its folder has, without any work.
    pub fn kept(&self, episodes: &Episodes) -> Outcome {
        let findings = || if self.is_trained()? { self.findings(episodes) } else { Ok(None) };
        findings().map_err(|error| error.to_string())?.ok_or_else(|| {
            fs::read_to_string(self.failure_path())
                .unwrap_or_else(|_| format!("{} is not finished", self.name))
        })
    }

    pub fn run_settings(&self) -> Result<RunSettings> {
        self.settings.table("run").apply(RunSettings::default())
    }

    pub fn policy(&self, device: &Device) -> Result<Box<dyn Policy<T::Game>>> {
        self.algorithm.load(&RunFolder::open(&self.folder)?.policy_path(), device)
    }

    fn is_trained(&self) -> Result<bool> {
        let marker = self.folder.join(FINISHED);
        if !marker.exists() {
            return Ok(false);
        }
        let found = fs::read_to_string(&marker).map_err(marl_files::Error::io("read", &marker))?;
        let clash = || Error::run(&self.folder, "this folder holds a run with other settings");
        (found == self.identity).then_some(true).ok_or_else(clash)
    }

    fn findings(&self, episodes: &Episodes) -> Result<Option<Findings>> {
        let evaluation = |trial: Trial<T>| {
            Some(Evaluation {
                policy: self.algorithm.name().to_owned(),
                summary: trial.kept()?,
                label: trial.label,
            })
        };
        let evaluations: Option<_> = self.trials(episodes)?.into_iter().map(evaluation).collect();
        Ok(evaluations.zip(Some(RunFolder::open(&self.folder)?.metrics()?)))
    }

    fn trials(&self, Episodes { scenarios, episodes, seed }: &Episodes) -> Result<Vec<Trial<T>>> {
        let path = RunFolder::open(&self.folder)?.policy_path();
        let weights = xxh3_64(&read_policy(&path)?);
        let trial = |scenario| {
            let task = self.game.in_any_scenario(scenario)?;
            let identity = identity::<T>(format_args!(
                "build {}, {weights:x}: {episodes} episodes from seed {seed}\n{}",
                this_build()?,
                Overrides::of(&task)
            ));
            let path =
                self.folder.join(format!("evaluations/{:016x}.bin", xxh3_64(identity.as_bytes())));
            Ok(Trial { label: task.label(scenario)?, task, identity, path })
        };
        T::expand_scenarios(scenarios).into_iter().map(trial).collect()
    }
}

/// The evaluation of one policy in one scenario, and the file that keeps it.
struct Trial<T> {
    task: T,
    label: Label,
    identity: String,
    path: PathBuf,
}

impl<T: Task> Trial<T> {
    fn kept(&self) -> Option<Summary> {
        let (identity, summary): (String, _) = EVALUATION.load(&self.path).ok()?;
        (identity == self.identity).then_some(summary)
    }

    fn play(
        &self,
        policy: &dyn Policy<T::Game>,
        Episodes { episodes, seed, .. }: &Episodes,
    ) -> Result<()> {
        let summary =
            against_rival(&self.task, policy, |game, all| evaluate(game, all, *episodes, *seed))?;
        let folder = self.path.parent().expect("it lies in a run's folder");
        fs::create_dir_all(folder).map_err(marl_files::Error::io("create", folder))?;
        Ok(EVALUATION.save(&self.path, &(&self.identity, summary))?)
    }
}

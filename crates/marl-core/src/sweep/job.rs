//! One run of a sweep, and the results that are kept of it.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use burn::prelude::Device;
use marl_files::Format;
use xxhash_rust::xxh3::xxh3_64;

use super::file::Episodes;
use crate::evaluation::{Evaluation, Summary, against_rival, evaluate};
use crate::run::{Algorithm, Ending, Progress, RunFolder};
use crate::settings::Overrides;
use crate::{Error, Policy, Result, Task};

/// Holds the job's identity, once its training is over.
const FINISHED: &str = "finished.txt";
const EVALUATION: Format = Format { name: "evaluation", version: 1 };

/// What a result depends on, as text. Its hash names files, and the text itself is compared before
/// any result is used again.
fn identity<T: Task>(subject: impl std::fmt::Display) -> String {
    format!("marl {}, {} {}\n{subject}", env!("CARGO_PKG_VERSION"), T::NAME, T::VERSION)
}

pub(super) struct Job<'a, T: Task> {
    algorithm: &'a Algorithm<T>,
    settings: Overrides,
    identity: String,
    pub folder: PathBuf,
    pub game: T,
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
        let settings = algorithm.resolve(preset, &changes)?;
        let game: T =
            settings.filtered(|key| key.starts_with("game.")).apply_to_game(T::default())?;
        let identity = identity::<T>(settings.filtered(|key| key != "run.checkpoint_seconds"))
            + &game.fingerprint();
        let name = format!("{}-seed{seed}-{:016x}", algorithm.name(), xxh3_64(identity.as_bytes()));
        Ok(Self { algorithm, settings, identity, folder: root.join("runs").join(name), game })
    }

    /// Trains what is left to train.
    pub fn train(
        &self,
        device: &Device,
        mut observer: impl FnMut(Progress) -> ControlFlow<()> + Send,
    ) -> Result<Ending> {
        let marker = self.folder.join(FINISHED);
        if marker.exists() {
            let found =
                fs::read_to_string(&marker).map_err(marl_files::Error::io("read", &marker))?;
            let clash = || Error::run(&self.folder, "this folder holds a run with other settings");
            return (found == self.identity).then_some(Ending::Finished).ok_or_else(clash);
        }
        let ending = self.algorithm.train(&self.settings, &self.folder, device, &mut observer)?;
        if ending == Ending::Finished {
            marl_files::write(&marker, &self.identity)?;
            // They are large, and going on from them would make this another job.
            RunFolder::open(&self.folder)?.remove_checkpoints()?;
        }
        Ok(ending)
    }

    pub fn policy(&self, device: &Device) -> Result<Box<dyn Policy<T::Game>>> {
        self.algorithm.load(&RunFolder::open(&self.folder)?.policy_path(), device)
    }

    /// Evaluates the trained policy, unless the run's folder already has this very result.
    pub fn evaluate(
        &self,
        scenario: Option<&str>,
        Episodes { episodes, seed, .. }: &Episodes,
        device: &Device,
    ) -> Result<Evaluation> {
        let (task, policy_path) =
            (self.game.in_any_scenario(scenario)?, RunFolder::open(&self.folder)?.policy_path());
        let weights =
            xxh3_64(&fs::read(&policy_path).map_err(marl_files::Error::io("read", &policy_path))?);
        let identity = identity::<T>(format_args!(
            "{weights:x}: {episodes} episodes from seed {seed}\n{}",
            Overrides::of(&task)
        ));
        let folder = self.folder.join("evaluations");
        let path = folder.join(format!("{:016x}.bin", xxh3_64(identity.as_bytes())));
        let summary = match EVALUATION.load::<(String, Summary)>(&path) {
            Ok((kept, summary)) if kept == identity => summary,
            _ => {
                let summary =
                    against_rival(&task, self.policy(device)?.as_ref(), |game, policies| {
                        evaluate(game, policies, *episodes, *seed)
                    })?;
                fs::create_dir_all(&folder).map_err(marl_files::Error::io("create", &folder))?;
                EVALUATION.save(&path, &(identity, &summary))?;
                summary
            }
        };
        Ok(Evaluation {
            policy: self.algorithm.name().to_owned(),
            label: task.label(scenario)?,
            summary,
        })
    }
}

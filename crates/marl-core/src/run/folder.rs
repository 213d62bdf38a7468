//! Reading a run folder.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use serde_json::{Map, Value, json};

use crate::evaluation::Summary;
use crate::settings::Overrides;
use crate::{Error, Result, Task};

pub(super) const SETTINGS: &str = "settings.toml";
pub(super) const METRICS: &str = "metrics.jsonl";
pub(super) const CHECKPOINTS: &str = "checkpoints";
pub(super) const POLICY: &str = "policy.bin";

/// What a run has saved. Reading takes no lock, so it works while the run trains.
#[derive(Clone, Debug)]
pub struct RunFolder {
    path: PathBuf,
    settings: Overrides,
}

impl RunFolder {
    /// Reads the settings of the run in `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (path, file) = (path.as_ref(), path.as_ref().join(SETTINGS));
        if !Self::exists(path) {
            return Err(Error::run(
                path,
                format!("this is not a run folder: it has no {SETTINGS}"),
            ));
        }
        let folder = Self { path: path.to_owned(), settings: Overrides::read(&file)? };
        if folder.task().is_empty() || folder.algorithm().is_empty() {
            return Err(Error::run(file, "`task` or `algo` is missing"));
        }
        Ok(folder)
    }

    /// Whether there is a run in `path`.
    pub fn exists(path: impl AsRef<Path>) -> bool {
        path.as_ref().join(SETTINGS).is_file()
    }

    /// Frees the space of its checkpoints. The run can then never go on.
    pub fn remove_checkpoints(&self) -> Result<()> {
        let path = self.path.join(CHECKPOINTS);
        Ok(fs::remove_dir_all(&path).map_err(marl_files::Error::io("remove", &path))?)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What results call the run: its path as it was given.
    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// The task's name.
    pub fn task(&self) -> &str {
        self.text("task")
    }

    /// The algorithm's name.
    pub fn algorithm(&self) -> &str {
        self.text("algo")
    }

    /// All its settings.
    pub fn settings(&self) -> &Overrides {
        &self.settings
    }

    /// The settings of the game that it trained on.
    pub fn game<T: Task>(&self) -> Result<T> {
        if self.task() != T::NAME {
            let problem = format!("this run is of the task `{}`, not `{}`", self.task(), T::NAME);
            return Err(Error::run(&self.path, problem));
        }
        let recorded = self.settings.filtered(|key| key.starts_with("game."));
        Ok(recorded.apply_to_game(T::default())?.migrated())
    }

    /// The file of the policy as of the latest checkpoint.
    pub fn policy_path(&self) -> PathBuf {
        self.path.join(POLICY)
    }

    /// The points of the learning curve.
    pub fn metrics(&self) -> Result<Vec<Metrics>> {
        let path = self.path.join(METRICS);
        let text = fs::read_to_string(&path).map_err(marl_files::Error::io("read", &path))?;
        // A line without its end is still being written.
        let lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let parse = |(index, line): (usize, &str)| {
            Metrics::parse(line)
                .ok_or_else(|| Error::run(&path, format!("line {} is damaged", index + 1)))
        };
        lines.enumerate().map(parse).collect()
    }

    /// Why its policy is still the one that it started with, if the learner's `updates` say so.
    pub fn why_untrained(&self) -> Result<Option<String>> {
        let updates = self.metrics()?.last().and_then(|point| point.value("updates"));
        let count = |key| self.settings.get(key).and_then(toml::Value::as_integer);
        let actor_period = count("learner.actor_period").unwrap_or(1);
        Ok(match (updates, count("learner.warmup")) {
            (Some(0.0), Some(warmup)) => Some(format!(
                "the warm-up of {warmup} transitions (`learner.warmup`) outlasts the run"
            )),
            (Some(updates), _) if updates < actor_period as f64 => {
                Some("the run ended before the policy's first update".into())
            }
            _ => None,
        })
    }

    fn text(&self, key: &str) -> &str {
        self.settings.get(key).and_then(toml::Value::as_str).unwrap_or_default()
    }
}

/// One point of a learning curve: a line of `metrics.jsonl`.
#[derive(Clone, Debug, PartialEq)]
pub struct Metrics(Map<String, Value>);

/// As a line of JSON, without its end.
impl fmt::Display for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        json!(self.0).fmt(f)
    }
}

impl Metrics {
    pub(crate) fn new(
        steps: u64,
        evaluation: Option<&Summary>,
        own: impl IntoIterator<Item = (&'static str, f64)>,
    ) -> Self {
        let mut point = Map::from_iter([("steps".to_owned(), json!(steps))]);
        point.extend(evaluation.into_iter().flat_map(Summary::to_json));
        point.extend(own.into_iter().map(|(name, value)| (name.to_owned(), json!(value))));
        Self(point)
    }

    pub(super) fn parse(line: &str) -> Option<Self> {
        let object: Map<_, _> = serde_json::from_str(line).ok()?;
        object.get("steps")?.is_u64().then_some(Self(object))
    }

    /// The steps trained so far.
    pub fn steps(&self) -> u64 {
        self.0["steps"].as_u64().unwrap_or_default()
    }

    /// The names of the measures: the evaluation's, headline first, and then the learner's.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let is_count = |name: &str| matches!(name, "steps" | "episodes" | "updates");
        self.0
            .keys()
            .map(String::as_str)
            .filter(move |&name| !is_count(name) && !name.ends_with("_ci"))
    }

    /// A measure.
    pub fn value(&self, name: &str) -> Option<f64> {
        self.0.get(name)?.as_f64()
    }

    /// A measure's 95% confidence interval.
    pub fn interval(&self, name: &str) -> Option<[f64; 2]> {
        serde_json::from_value(self.0.get(&format!("{name}_ci"))?.clone()).ok()
    }
}

//! The file that describes a sweep.

use std::path::Path;

use serde::Deserialize;
use toml::{Table, Value};

use super::builds::folders_of_other_builds;
use crate::settings::{Overrides, within};
use crate::{Error, Result};

const MOST_RUNS: usize = 10_000;

/// A sweep, as its TOML file describes it. See the [module's example](super).
#[derive(Clone, Debug)]
pub struct Sweep {
    pub(super) file: File,
    pub(super) origin: String,
    pub(super) reuses_other_builds: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    pub task: String,
    pub title: Option<String>,
    pub seeds: Vec<u32>,
    #[serde(default)]
    settings: Table,
    #[serde(default)]
    variants: Table,
    #[serde(default)]
    grid: Table,
    #[serde(default)]
    pub evaluation: Episodes,
    #[serde(default)]
    pub figures: Vec<FigureRequest>,
    #[serde(default)]
    pub comparisons: Vec<super::Comparison>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Episodes {
    pub scenarios: Vec<String>,
    #[serde(deserialize_with = "crate::settings::deserialize_count")]
    pub episodes: usize,
    pub seed: u64,
}

impl Default for Episodes {
    fn default() -> Self {
        Self { scenarios: Vec::new(), episodes: 1000, seed: 0 }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FigureRequest {
    pub variant: String,
    pub scenario: Option<String>,
    /// The worst of many episodes, rather than the first.
    #[serde(default)]
    pub lost: bool,
    /// One picture of everyone's path, rather than a replay.
    #[serde(default)]
    pub paths: bool,
}

/// One set of settings, without its seed.
pub(super) struct Variant {
    pub name: String,
    /// Its own changes, without the shared ones.
    pub changes: Overrides,
}

impl Sweep {
    /// Reads a file of at most 1 MB.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&marl_files::read_text(path, 1)?, &path.display().to_string())
    }

    /// Reads a file's text. Errors start with `origin`.
    pub fn parse(text: &str, origin: &str) -> Result<Self> {
        let file =
            toml::from_str(text).map_err(|error| Error::Setting(format!("{origin}: {error}")))?;
        let sweep = Self { file, origin: origin.to_owned(), reuses_other_builds: false };
        let File { seeds, evaluation, .. } = &sweep.file;
        let check = || {
            within("the number of seeds", seeds.len(), 1..=MOST_RUNS)?;
            within("evaluation.episodes", evaluation.episodes, 1..=10_000_000)
        };
        check().map_err(|error| sweep.blame(error))?;
        if let Some(seed) = first_repeat(seeds) {
            return Err(sweep.blame(format!("`seeds` has {seed} twice")));
        }
        Ok(sweep)
    }

    /// Whether runs that another build of the program has trained are used too, on your word that
    /// training has not changed. This build still evaluates them. By default they are not.
    pub fn reusing_other_builds(self, reuses_other_builds: bool) -> Self {
        Self { reuses_other_builds, ..self }
    }

    /// Whether `folder` has runs of another build, which this sweep would pass over.
    pub fn passes_over_runs(&self, folder: &Path) -> Result<bool> {
        Ok(!self.reuses_other_builds && !folders_of_other_builds(folder)?.is_empty())
    }

    /// The name of its task.
    pub fn task(&self) -> &str {
        &self.file.task
    }

    pub(super) fn blame(&self, problem: impl std::fmt::Display) -> Error {
        Error::Setting(format!("{}: {problem}", self.origin))
    }

    pub(super) fn shared(&self) -> Overrides {
        Overrides::from_table(self.file.settings.clone(), "[settings]")
    }

    /// Each named variant at each point of the grid.
    pub(super) fn variants(&self) -> Result<Vec<Variant>> {
        let named = self.file.variants.iter().map(|(name, changes)| match changes {
            Value::Table(table) => Ok(Variant {
                name: name.clone(),
                changes: Overrides::from_table(table.clone(), &format!("[variants.{name}]")),
            }),
            _ => Err(self.blame(format!("`variants.{name}` must be a table of settings"))),
        });
        let mut variants = named.collect::<Result<Vec<_>>>()?;
        if variants.is_empty() {
            let name = if self.file.grid.is_empty() { "default" } else { "" }.to_owned();
            variants.push(Variant { name, changes: Overrides::default() });
        }
        for (key, values) in crate::settings::list(&self.file.grid) {
            let values = values.as_array().filter(|values| !values.is_empty());
            let values = values
                .ok_or_else(|| self.blame(format!("`grid.{key}` must be a list of values")))?;
            self.check_size(variants.len() * values.len())?;
            if let Some(value) = first_repeat(values) {
                return Err(self.blame(format!("`grid.{key}` has {value} twice")));
            }
            if let Some(Variant { name, .. }) =
                variants.iter().find(|v| v.changes.get(&key).is_some())
            {
                return Err(
                    self.blame(format!("both the grid and the variant `{name}` set `{key}`"))
                );
            }
            let at = |variant: &Variant, value: &Value| Variant {
                name: format!("{} {key}={value}", variant.name).trim_start().to_owned(),
                changes: variant.changes.clone().with(&key, value.clone()),
            };
            variants = variants
                .iter()
                .flat_map(|v| values.iter().map(move |value| at(v, value)))
                .collect();
        }
        self.check_size(variants.len()).map(|()| variants)
    }

    fn check_size(&self, variants: usize) -> Result<()> {
        within("variants times seeds", variants * self.file.seeds.len(), ..=MOST_RUNS)
            .map_err(|e| self.blame(e))
    }
}

fn first_repeat<T: PartialEq>(items: &[T]) -> Option<&T> {
    (0..items.len())
        .find(|&index| items[..index].contains(&items[index]))
        .map(|index| &items[index])
}

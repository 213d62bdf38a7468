//! A learner whose type is known only at run time.

use std::ops::ControlFlow;
use std::path::Path;

use burn::prelude::Device;

use super::{Ending, Learner, Progress, Run, RunFolder, Settings, StoredPolicy};
use crate::settings::{Overrides, Unused};
use crate::{Error, Policy, Result, Task};

type Observer<'a> = &'a mut (dyn FnMut(Progress) -> ControlFlow<()> + Send);
type Loaded<T> = Result<Box<dyn Policy<<T as Task>::Game>>>;

/// A [`Learner`] of the task `T`, to choose by name.
pub struct Algorithm<T: Task> {
    name: &'static str,
    resolve: fn(&str, &Overrides) -> Result<(Overrides, Unused)>,
    train: fn(&Overrides, &Path, &Device, Observer) -> Result<Ending>,
    load: fn(&Path, &Device) -> Loaded<T>,
}

impl<T: Task> Algorithm<T> {
    /// The learner `L`, such as `GatSac<T>`.
    pub fn of<L: Learner<Task = T>>() -> Self {
        Self {
            name: L::NAME,
            resolve: |preset, changes| {
                let settings = Settings::<L>::preset(preset)?.with(changes)?;
                Ok((Overrides::of(&settings), settings.unused()))
            },
            train: |settings, folder, device, observer| {
                let mut run = match RunFolder::exists(folder) {
                    true => Run::<L>::resume(folder, settings, device)?,
                    false => Run::create(Settings::default().with(settings)?, folder, device)?,
                };
                run.train_with(observer)
            },
            load: |path, device| Ok(Box::new(L::Policy::load(path, device)?)),
        }
    }

    /// The one that the `algo` in `changes` names, or else the first.
    pub fn choose<'a>(algorithms: &'a [Self], changes: &Overrides) -> Result<&'a Self> {
        let first = algorithms.first().map_or("", Self::name);
        let name = changes.get("algo").and_then(toml::Value::as_str).unwrap_or(first);
        let unknown = || Error::unknown("algorithm", name, algorithms.iter().map(Self::name));
        algorithms.iter().find(|algorithm| algorithm.name == name).ok_or_else(unknown)
    }

    /// Its [`Learner::NAME`].
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Every setting of a run: a preset with `changes`, checked.
    pub fn resolve(&self, preset: &str, changes: &Overrides) -> Result<Overrides> {
        Ok(self.resolve_with_unused(preset, changes)?.0)
    }

    /// Also gives the settings that such a run would not read.
    pub(crate) fn resolve_with_unused(
        &self,
        preset: &str,
        changes: &Overrides,
    ) -> Result<(Overrides, Unused)> {
        (self.resolve)(preset, changes)
    }

    /// Reads one of its policy files.
    pub fn load(&self, path: &Path, device: &Device) -> Loaded<T> {
        (self.load)(path, device)
    }

    /// Starts the run with these resolved settings in `folder`, or goes on with it.
    pub(crate) fn train(
        &self,
        settings: &Overrides,
        folder: &Path,
        device: &Device,
        observer: Observer,
    ) -> Result<Ending> {
        (self.train)(settings, folder, device, observer)
    }
}

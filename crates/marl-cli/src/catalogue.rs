//! The tasks and algorithms, by name.

use anyhow::Result;
use intercept_sim::Intercept;
use marl_core::burn::prelude::Device;
use marl_core::classic::{Pendulum, Spread};
use marl_core::run::{Learner, RunFolder, Settings, StoredPolicy};
use marl_core::sac::{FlatSac, GatSac};
use marl_core::settings::{self, Overrides};
use marl_core::{Error, Policy, Task};

use crate::arguments::{Eval, Report, Train, Watch};
use crate::commands;

pub fn tasks() -> Vec<Box<dyn Commands>> {
    fn with_attention<T: Task>() -> Box<dyn Commands> {
        Box::new(Entry::<T>(vec![Algorithm::of::<GatSac<T>>(), Algorithm::of::<FlatSac<T>>()]))
    }
    vec![
        with_attention::<Intercept>(),
        with_attention::<Spread>(),
        Box::new(Entry(vec![Algorithm::of::<FlatSac<Pendulum>>()])),
    ]
}

pub fn task(name: &str) -> Result<Box<dyn Commands>> {
    let unknown = || Error::unknown("task", name, tasks().iter().map(|task| task.name()));
    Ok(tasks().into_iter().find(|task| task.name() == name).ok_or_else(unknown)?)
}

/// What can be done with a task whose type is known only at run time.
pub trait Commands {
    fn name(&self) -> &'static str;
    fn train(&self, arguments: &Train) -> Result<()>;
    fn resume(&self, folder: &RunFolder, arguments: &Train) -> Result<()>;
    fn eval(&self, arguments: &Eval) -> Result<()>;
    fn watch(&self, arguments: &Watch) -> Result<()>;
    fn report(&self, runs: &[RunFolder], arguments: &Report) -> Result<()>;
    fn list(&self) -> Result<()>;
}

/// A task's algorithms, the default first.
pub struct Entry<T: Task>(pub Vec<Algorithm<T>>);

impl<T: Task> Entry<T> {
    pub fn algorithm(&self, name: &str) -> Result<&Algorithm<T>> {
        let unknown = || Error::unknown("algorithm", name, self.0.iter().map(|known| known.name));
        Ok(self.0.iter().find(|algorithm| algorithm.name == name).ok_or_else(unknown)?)
    }
}

impl<T: Task> Commands for Entry<T> {
    fn name(&self) -> &'static str {
        T::NAME
    }

    fn train(&self, arguments: &Train) -> Result<()> {
        let changes = commands::train::changes(arguments)?;
        let name = changes.get("algo").and_then(toml::Value::as_str).unwrap_or(self.0[0].name);
        (self.algorithm(name)?.start)(&changes, arguments)
    }

    fn resume(&self, folder: &RunFolder, arguments: &Train) -> Result<()> {
        (self.algorithm(folder.algorithm())?.resume)(folder, arguments)
    }

    fn eval(&self, arguments: &Eval) -> Result<()> {
        commands::play::eval(self, arguments)
    }

    fn watch(&self, arguments: &Watch) -> Result<()> {
        commands::play::watch(self, arguments)
    }

    fn report(&self, runs: &[RunFolder], arguments: &Report) -> Result<()> {
        commands::play::report(self, runs, arguments)
    }

    fn list(&self) -> Result<()> {
        commands::list::list(self)
    }
}

type Loaded<T> = marl_core::Result<Box<dyn Policy<<T as Task>::Game>>>;
type Listed = marl_core::Result<Vec<(String, toml::Value)>>;

/// What can be done with a learner whose type is known only at run time.
pub struct Algorithm<T: Task> {
    pub name: &'static str,
    start: fn(&Overrides, &Train) -> Result<()>,
    resume: fn(&RunFolder, &Train) -> Result<()>,
    pub load: fn(&std::path::Path, &Device) -> Loaded<T>,
    pub default_settings: fn() -> Listed,
}

impl<T: Task> Algorithm<T> {
    fn of<L: Learner<Task = T>>() -> Self {
        Self {
            name: L::NAME,
            start: commands::train::start::<L>,
            resume: commands::train::resume::<L>,
            load: |path, device| Ok(Box::new(L::Policy::load(path, device)?)),
            default_settings: || Ok(settings::list(&Settings::<L>::preset("default")?)),
        }
    }
}

//! The tasks and algorithms, by name.

use std::path::Path;

use anyhow::Result;
use grid_path_env::GridPath;
use grid_path_env::hdmadrl::{Hdmadrl, WithOnePath, WithoutAttention};
use intercept_sim::Intercept;
use marl_core::burn::prelude::Device;
use marl_core::classic::{CartPole, Pendulum, Spread};
use marl_core::run::{Algorithm, Learner, RunFolder, algorithm_of};
use marl_core::sac::{Adversarial, FlatSac, GatSac};
use marl_core::settings::Overrides;
use marl_core::sweep::Sweep;
use marl_core::{Error, Policy, Task};
use marl_core::{a3c::A3c, ddpg::Ddpg, dqn::Dqn};
use schednet_comm::learn::{Coma, Dial, DialK, Idqn, SchedNet};
use schednet_comm::{Navigation, PredatorPrey};
use tspd_env::Tspd;
use tspd_env::learn::{AttentionTrainer, LstmTrainer};

use crate::arguments::{self, Eval, Report, Train, Watch};
use crate::commands;

/// Each task's first algorithm is its default.
pub fn tasks() -> Vec<Box<dyn Commands>> {
    vec![
        Box::new(
            Entry::<Intercept>::new()
                .with::<GatSac<_>>()
                .with::<Adversarial<_>>()
                .with::<FlatSac<_>>(),
        ),
        Box::new(
            Entry::<GridPath>::new()
                .with::<Hdmadrl>()
                .with::<WithoutAttention>()
                .with::<WithOnePath>()
                .with::<Dqn<_>>()
                .with::<A3c<_>>()
                .with::<Ddpg<_>>(),
        ),
        Box::new(Entry::<PredatorPrey>::communicating()),
        Box::new(Entry::<Navigation>::communicating()),
        Box::new(Entry::<Tspd>::new().with::<LstmTrainer>().with::<AttentionTrainer>()),
        Box::new(Entry::<Spread>::new().with::<GatSac<_>>().with::<FlatSac<_>>()),
        Box::new(Entry::<Pendulum>::new().with::<FlatSac<_>>().with::<Ddpg<_>>().with::<A3c<_>>()),
        Box::new(Entry::<CartPole>::new().with::<Dqn<_>>().with::<A3c<_>>().with::<Ddpg<_>>()),
    ]
}

pub fn task(name: &str) -> Result<Box<dyn Commands>> {
    let unknown = || Error::unknown("task", name, tasks().iter().map(|task| task.name()));
    Ok(tasks().into_iter().find(|task| task.name() == name).ok_or_else(unknown)?)
}

/// What can be done with a task whose type is known only at run time.
pub trait Commands {
    fn name(&self) -> &'static str;
    fn train(&self, arguments: &Train, resumed: Option<&RunFolder>) -> Result<()>;
    fn eval(&self, arguments: &Eval) -> Result<()>;
    fn watch(&self, arguments: &Watch) -> Result<()>;
    fn report(&self, runs: &[RunFolder], arguments: &Report) -> Result<()>;
    fn sweep(&self, sweep: &Sweep, arguments: &arguments::Sweep) -> Result<()>;
    fn list(&self) -> Result<()>;
}

/// A task's algorithms.
pub struct Entry<T: Task> {
    pub algorithms: Vec<Algorithm<T>>,
    /// `marl train`, for each of them.
    trainers: Vec<(&'static str, Trainer)>,
}

type Trainer = fn(&Overrides, &Train) -> Result<()>;

impl<T: Task> Entry<T> {
    fn new() -> Self {
        Self { algorithms: Vec::new(), trainers: Vec::new() }
    }

    /// With SchedNet and its baselines.
    fn communicating() -> Self {
        Self::new()
            .with::<SchedNet<T>>()
            .with::<Idqn<T>>()
            .with::<Coma<T>>()
            .with::<Dial<T>>()
            .with::<DialK<T>>()
    }

    fn with<L: Learner<Task = T>>(mut self) -> Self {
        self.algorithms.push(Algorithm::of::<L>());
        self.trainers.push((L::NAME, commands::train::train::<L>));
        self
    }

    /// Reads a policy file of any of the algorithms.
    pub fn load(&self, path: &Path, device: &Device) -> Result<Box<dyn Policy<T::Game>>> {
        let named = Overrides::default().with("algo", algorithm_of(path)?);
        Ok(Algorithm::choose(&self.algorithms, &named)?.load(path, device)?)
    }
}

impl<T: Task> Commands for Entry<T> {
    fn name(&self) -> &'static str {
        T::NAME
    }

    fn train(&self, arguments: &Train, resumed: Option<&RunFolder>) -> Result<()> {
        let changes = commands::train::changes(arguments)?;
        let name =
            Algorithm::choose(&self.algorithms, resumed.map_or(&changes, RunFolder::settings))?
                .name();
        let (_, train) = self.trainers.iter().find(|(known, _)| *known == name).expect("one each");
        train(&changes, arguments)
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

    fn sweep(&self, sweep: &Sweep, arguments: &arguments::Sweep) -> Result<()> {
        commands::sweep::sweep(self, sweep, arguments)
    }

    fn list(&self) -> Result<()> {
        commands::list::list(self)
    }
}

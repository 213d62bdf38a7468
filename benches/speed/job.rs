//! What to time, and the clock.

use std::time::Instant;

use anyhow::{Result, bail};
use clap::{Parser, ValueEnum};
use grid_path_env::GridPath;
use intercept_sim::Intercept;
use marl_core::classic::{CartPole, Pendulum, Spread};
use marl_core::sac::{FlatSac, GatSac};
use marl_core::settings::Overrides;
use marl_core::{DeviceKind, a3c::A3c, ddpg::Ddpg, dqn::Dqn};
use schednet_comm::{Navigation, PredatorPrey, learn::SchedNet};
use tspd_env::{Tspd, learn::LstmTrainer};

use crate::{files, games, learners};

#[derive(Clone, Copy, ValueEnum)]
pub enum Kind {
    Update,
    Train,
    Evaluate,
    Save,
    Resume,
    Act,
    Game,
    Table,
    Instance,
}

#[derive(Parser)]
pub struct Job {
    pub kind: Kind,
    /// An algorithm, a task for `game`, or a file.
    pub subject: String,
    /// Settings, each as KEY=VALUE.
    set: Vec<String>,
    #[arg(long, default_value = "default")]
    pub preset: String,
    #[arg(long, default_value_t = 1000)]
    pub episodes: usize,
    #[arg(long, default_value_t = 0.5)]
    seconds: f64,
    #[arg(long, default_value = "cpu")]
    pub device: DeviceKind,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Job {
    pub fn changes(&self) -> Result<Overrides> {
        let add = |all: Overrides, text: &String| Ok(all.then(Overrides::assignment(text)?));
        self.set.iter().try_fold(Overrides::default(), add)
    }

    /// Milliseconds for each of the things that `work` counts, after a warm-up.
    pub fn time(&self, mut work: impl FnMut() -> Result<f64>) -> Result<f64> {
        let mut repeat = |seconds| {
            let (started, mut count) = (Instant::now(), 0.0);
            while count == 0.0 || started.elapsed().as_secs_f64() < seconds {
                count += work()?;
            }
            Ok(1e3 * started.elapsed().as_secs_f64() / count)
        };
        repeat(self.seconds / 5.0)?;
        repeat(self.seconds)
    }
}

pub fn run() -> Result<()> {
    let job = &Job::parse();
    let result = match (job.kind, job.subject.as_str()) {
        (Kind::Table, _) => files::table(job),
        (Kind::Instance, _) => files::instance(job),
        (Kind::Act, _) => learners::act(job),
        (Kind::Game, "intercept") => games::step::<Intercept>(job),
        (Kind::Game, "grid") => games::step::<GridPath>(job),
        (Kind::Game, "predator-prey") => games::step::<PredatorPrey>(job),
        (Kind::Game, "navigation") => games::step::<Navigation>(job),
        (Kind::Game, "tspd") => games::step::<Tspd>(job),
        (Kind::Game, "pendulum") => games::step::<Pendulum>(job),
        (Kind::Game, "cartpole") => games::step::<CartPole>(job),
        (Kind::Game, "spread") => games::step::<Spread>(job),
        (_, "gat-sac") => learners::measure::<GatSac<Intercept>>(job),
        (_, "sac") => learners::measure::<FlatSac<Pendulum>>(job),
        (_, "ddpg") => learners::measure::<Ddpg<Pendulum>>(job),
        (_, "dqn") => learners::measure::<Dqn<GridPath>>(job),
        (_, "dqn-cartpole") => learners::measure::<Dqn<CartPole>>(job),
        (_, "a3c") => learners::measure::<A3c<CartPole>>(job),
        (_, "schednet") => learners::measure::<SchedNet<PredatorPrey>>(job),
        (_, "lstm") => learners::measure::<LstmTrainer>(job),
        (_, other) => bail!("`{other}` is not timed here"),
    };
    println!("{}", result?);
    Ok(())
}

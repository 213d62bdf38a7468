//! What the command line accepts.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use marl_cli::count_within;
use marl_core::settings::Overrides;
use marl_core::{DeviceKind, Result};

use crate::commands::{forest, route::Route};

/// Train, evaluate and watch teams of agents.
#[derive(Parser)]
#[command(name = "marl", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Threads to use, which change only what a time limit allows [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = count_within::<u16>(1..=1024))]
    pub threads: Option<u16>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Train a policy in a new run folder, or go on with a run
    Train(Train),
    /// Measure policies on the same episodes
    Eval(Eval),
    /// Draw one episode
    Watch(Watch),
    /// Write a page with runs' curves, results and replays
    Report(Report),
    /// Train and compare every variant and seed of a TOML file
    Sweep(Sweep),
    /// Plan deliveries by a truck and a drone
    Route(Box<Route>),
    /// Classify the rows of a table with a random forest
    #[command(subcommand)]
    Forest(Box<forest::Command>),
    /// Show the tasks, algorithms, policies, scenarios and settings
    List {
        /// Show only this task
        task: Option<String>,
    },
}

#[derive(Args)]
pub struct Train {
    /// The task; see `marl list`
    #[arg(required_unless_present = "resume")]
    pub task: Option<String>,
    /// Go on from the latest checkpoint in this run folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["task", "algo", "preset", "config", "seed", "out"])]
    pub resume: Option<PathBuf>,
    /// The algorithm [default: the task's first]
    #[arg(long, value_name = "NAME")]
    pub algo: Option<String>,
    /// The settings to start from
    #[arg(long, value_name = "NAME", default_value = "default")]
    pub preset: String,
    /// A TOML file of settings, applied after the preset
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Fixes the whole run [default: 0]
    #[arg(long, value_name = "N", value_parser = value_parser!(i64).range(0..))]
    pub seed: Option<i64>,
    /// Steps of all worlds together, from the run's start
    #[arg(long, value_name = "N", value_parser = count_within::<i64>(1..=u64::MAX))]
    pub steps: Option<i64>,
    /// Train this long instead, and record the steps reached
    #[arg(long, value_name = "S", conflicts_with = "steps")]
    pub seconds: Option<f64>,
    /// A new or empty folder for the run [default: runs/TASK-N]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Eval {
    /// The task; see `marl list`
    pub task: String,
    /// A named policy, a run folder or a policy file; may be repeated [default: every named policy]
    #[arg(long, value_name = "NAME|DIR")]
    pub policy: Vec<String>,
    /// A scenario, or `all`; may be repeated [default: the settings as they are]
    #[arg(long, value_name = "NAME")]
    pub scenario: Vec<String>,
    #[command(flatten)]
    pub episodes: Episodes,
    /// Print one JSON object for each policy and scenario
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Watch {
    /// The task; see `marl list`
    pub task: String,
    /// A named policy, a run folder or a policy file [default: the last named policy]
    #[arg(long, value_name = "NAME|DIR")]
    pub policy: Option<String>,
    /// A scenario [default: the settings as they are]
    #[arg(long, value_name = "NAME")]
    pub scenario: Option<String>,
    /// Picks the episode
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The file to write: .html, .gif or .svg
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// Replace that file even if marl did not write it
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Report {
    /// Run folders of one task
    #[arg(value_name = "DIR", required = true)]
    pub runs: Vec<PathBuf>,
    /// The page to write [default: DIR/report.html for one run, else report.html]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Replace that file even if marl did not write it
    #[arg(long)]
    pub force: bool,
    /// A scenario, or `all`; may be repeated [default: the settings as they are]
    #[arg(long, value_name = "NAME")]
    pub scenario: Vec<String>,
    #[command(flatten)]
    pub episodes: Episodes,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Sweep {
    /// The sweep's file
    pub file: PathBuf,
    /// Where the runs are started
    #[arg(long, value_name = "NAME", default_value = "local")]
    pub launcher: Launcher,
    /// The folder for its runs and results; what is already there is used [default: runs/sweep-NAME]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Where networks run: cpu or gpu
    #[arg(long, value_name = "NAME", default_value = "cpu")]
    pub device: DeviceKind,
    /// Also use the runs that another build of the program trained, if its training was the same
    #[arg(long)]
    pub reuse_other_builds: bool,
    /// Replace files in that folder even if no sweep wrote them there
    #[arg(long)]
    pub force: bool,
    /// Work on these runs only, and write no results: one task of a job array
    #[arg(long, value_name = "RUN", num_args = 1.., conflicts_with = "launcher")]
    pub only: Vec<String>,
    #[command(flatten)]
    pub slurm: crate::slurm::Options,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Launcher {
    /// On this machine's cores
    Local,
    /// As a job array
    Slurm,
}

#[derive(Args)]
pub struct Episodes {
    /// Episodes for each policy and scenario
    #[arg(long = "episodes", value_name = "N", default_value_t = 1000, value_parser = count_within::<usize>(1..=u64::MAX))]
    pub count: usize,
    /// Picks the episodes
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

#[derive(Args)]
pub struct Common {
    /// Change one setting, after all else; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Where networks run: cpu or gpu
    #[arg(long, value_name = "NAME", default_value = "cpu")]
    pub device: DeviceKind,
}

impl Common {
    pub fn changes(&self) -> Result<Overrides> {
        let add = |all: Overrides, text: &String| Ok(all.then(Overrides::assignment(text)?));
        self.set.iter().try_fold(Overrides::default(), add)
    }
}

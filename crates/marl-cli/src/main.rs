//! The `marl` command.

mod arguments;
mod catalogue;
mod commands;
mod slurm;

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use marl_core::run::RunFolder;
use marl_core::sweep::Sweep;

use arguments::{Arguments, Command};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let Err(error) = run(Arguments::parse()) else { return ExitCode::SUCCESS };
    // A reader such as `head` has all that it wants.
    if error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    marl_cli::note(format_args!("error: {error:#}"));
    ExitCode::FAILURE
}

fn run(Arguments { command, threads }: Arguments) -> Result<()> {
    if let Some(threads) = threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
    }
    match command {
        Command::Train(train) => match &train.resume {
            Some(folder) => {
                let folder = RunFolder::open(folder)?;
                catalogue::task(folder.task())?.train(&train, Some(&folder))
            }
            None => catalogue::task(train.task.as_deref().unwrap_or_default())?.train(&train, None),
        },
        Command::Eval(eval) => catalogue::task(&eval.task)?.eval(&eval),
        Command::Watch(watch) => catalogue::task(&watch.task)?.watch(&watch),
        Command::Report(report) => {
            let runs = report.runs.iter().map(RunFolder::open).collect::<Result<Vec<_>, _>>()?;
            catalogue::task(runs[0].task())?.report(&runs, &report)
        }
        Command::Sweep(arguments) => {
            let sweep =
                Sweep::read(&arguments.file)?.reusing_other_builds(arguments.reuse_other_builds);
            catalogue::task(sweep.task())?.sweep(&sweep, &arguments)
        }
        Command::Route(route) => commands::route::route(&route),
        Command::Forest(command) => commands::forest::run(&command),
        Command::List { task: Some(name) } => catalogue::task(&name)?.list(),
        Command::List { task: None } => catalogue::tasks().iter().try_for_each(|task| task.list()),
    }
}

//! A sweep's runs as a job array on Slurm.

use std::fmt::Write;
use std::path::{Path, PathBuf, absolute};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use anyhow::{Context, Result, ensure};
use clap::{Args, value_parser};
use marl_cli::{Meter, note};

/// Slurm's default limit on an array. Beyond it, a task takes several runs.
const MOST_TASKS: usize = 1000;
/// A cluster's scheduler is shared, so it is asked ever less often, down to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const TICK: Duration = Duration::from_millis(100);

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "With --launcher slurm")]
pub struct Options {
    /// The partition [default: the cluster's]
    #[arg(long, value_name = "NAME")]
    partition: Option<String>,
    /// The limit for each task, as sbatch takes it, such as 30 or 2:00:00 [default: the partition's]
    #[arg(long, value_name = "TIME")]
    time: Option<String>,
    /// Cores for each task [default: 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    cpus: Option<u16>,
    /// GPUs for each task; it trains on one if `--device gpu` is given [default: 1 then, else none]
    #[arg(long, value_name = "[TYPE:]N")]
    gpus: Option<String>,
    /// The most tasks that run at the same time
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    at_once: Option<u16>,
    /// Any other option of sbatch, such as --sbatch=--mem=4G; may be repeated
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch: Vec<String>,
}

impl Options {
    /// Refuses what would leave an array that cannot be followed.
    pub fn check(&self) -> Result<()> {
        const OURS: [&str; 8] =
            ["--array", "-a", "--clusters", "-M", "--quiet", "-Q", "--wait", "-W"];
        for option in &self.sbatch {
            let name = option.split('=').next().unwrap_or_default();
            ensure!(
                name.starts_with('-'),
                "`{option}` is no option; write it as in `--sbatch=--mem=4G`"
            );
            ensure!(!OURS.contains(&name), "sbatch's `{name}` cannot be used with a sweep");
        }
        Ok(())
    }

    fn for_sbatch(&self, tasks: usize, device: &str) -> Vec<String> {
        let at_once = self.at_once.map(|most| format!("%{most}")).unwrap_or_default();
        let gpus = self.gpus.as_deref().or((device == "gpu").then_some("1"));
        let options = [
            Some(format!("--array=0-{}{at_once}", tasks - 1)),
            Some(format!("--cpus-per-task={}", self.cpus.unwrap_or(1))),
            self.partition.as_ref().map(|name| format!("--partition={name}")),
            self.time.as_ref().map(|time| format!("--time={time}")),
            gpus.map(|gpus| format!("--gres=gpu:{gpus}")),
        ];
        options.into_iter().flatten().chain(self.sbatch.clone()).collect()
    }
}

/// The array that works in a sweep's folder, and its files there.
pub struct Array {
    sweep_folder: PathBuf,
    folder: PathBuf,
}

impl Array {
    pub fn of(sweep_folder: &Path) -> Result<Self> {
        let sweep_folder = absolute(sweep_folder)?;
        Ok(Self { folder: sweep_folder.join("slurm"), sweep_folder })
    }

    /// Queues `runs`. The tasks read a copy of the sweep's `text`, which later edits leave alone.
    pub fn submit(
        &self,
        text: &str,
        runs: &[String],
        options: &Options,
        device: &str,
    ) -> Result<()> {
        fs::create_dir_all(&self.folder)
            .with_context(|| format!("cannot create {}", self.folder.display()))?;
        let (script, tasks) = (
            self.folder.join("job.sh"),
            Vec::from_iter(runs.chunks(runs.len().div_ceil(MOST_TASKS))),
        );
        marl_files::write(&self.folder.join("sweep.toml"), text)?;
        marl_files::write(&script, self.script(&tasks, options.cpus.unwrap_or(1), device)?)?;
        let mut sbatch = Command::new("sbatch");
        let answer = ask(sbatch
            .arg("--parsable")
            .args(options.for_sbatch(tasks.len(), device))
            .arg(&script))?;
        // The cluster's name may follow.
        let id = answer
            .trim()
            .rsplit('\n')
            .next()
            .and_then(|line| line.split(';').next())
            .unwrap_or_default();
        ensure!(id.parse::<u64>().is_ok(), "sbatch gave no job's number, but `{}`", answer.trim());
        note(format_args!(
            "Job {id} is queued, with {} of the runs. Its logs go to {}",
            runs.len(),
            self.folder.display()
        ));
        Ok(marl_files::write(&self.folder.join("job-id"), id)?)
    }

    /// Whether the latest array has a task for this run.
    pub fn has(&self, run: &str) -> bool {
        fs::read_to_string(self.folder.join("job.sh")).is_ok_and(|script| script.contains(run))
    }

    /// Returns once the latest array has left the queue, and says whether it was still there.
    pub fn wait(&self) -> Result<bool> {
        let path = self.folder.join("job-id");
        if !path.exists() {
            return Ok(false);
        }
        let (id, meter, started) =
            (marl_files::read_text(&path, 1)?, Meter::start()?, Instant::now());
        let (mut left, mut most, mut due) = (0, 0, started);
        let mut reason = String::new();
        loop {
            if Instant::now() >= due {
                let queue = ask(Command::new("squeue").args([
                    "--me",
                    "--all",
                    "--array",
                    "--noheader",
                    "--format=%F %r",
                ]));
                let queue =
                    queue.context("the job goes on; run the same command to wait for it again")?;
                let tasks = queue
                    .lines()
                    .filter_map(|line| line.trim().split_once(' '))
                    .filter(|task| task.0 == id);
                let waiting = tasks.clone().find(|(_, reason)| *reason != "None");
                reason = waiting
                    .map(|(_, reason)| format!("; one waits, by the reason {reason}"))
                    .unwrap_or_default();
                left = tasks.count();
                if most == 0 && left > 0 {
                    meter.suspend(|| {
                        note(format_args!(
                            "Waiting for job {id}. To give it other options, `scancel {id}` first."
                        ))
                    });
                }
                most = most.max(left);
                due = Instant::now() + (started.elapsed() / 10).clamp(5 * TICK, LONGEST_PAUSE);
            }
            if left == 0 {
                meter.finish();
                return Ok(most > 0);
            }
            if meter
                .update(1.0 - left as f64 / most as f64, || {
                    format!("job {id}, tasks left: {left}{reason}")
                })
                .is_break()
            {
                meter.exit_interrupted(&format!(
                    "Job {id} goes on. Run the same command to wait for it, or `scancel {id}`."
                ));
            }
            thread::sleep(TICK);
        }
    }

    /// Slurm would expand a `%` in a log's path, so the script opens the log itself.
    fn script(&self, tasks: &[&[String]], threads: u16, device: &str) -> Result<String> {
        let mut script = String::from(
            "#!/bin/sh\n#SBATCH --job-name=marl-sweep\n#SBATCH --requeue\n#SBATCH --output=/dev/null\n\
             case \"$SLURM_ARRAY_TASK_ID\" in\n",
        );
        for (task, runs) in tasks.iter().enumerate() {
            let names = shlex::try_join(runs.iter().map(String::as_str))?;
            writeln!(script, "    {task}) set -- {names} ;;")?;
        }
        let (marl, folder, out) =
            (quoted(&env::current_exe()?)?, quoted(&self.folder)?, quoted(&self.sweep_folder)?);
        writeln!(script, "esac\nexec >>{folder}/\"$1\".log 2>&1")?;
        writeln!(script, "cd {} || exit", quoted(&env::current_dir()?)?)?;
        writeln!(
            script,
            "exec {marl} sweep {folder}/sweep.toml --out {out} --threads {threads} --device {device} --only \"$@\""
        )?;
        Ok(script)
    }
}

fn quoted(path: &Path) -> Result<String> {
    let text =
        path.to_str().with_context(|| format!("the path {} is not UTF-8", path.display()))?;
    Ok(shlex::try_quote(text)?.into_owned())
}

/// What one of Slurm's commands prints.
fn ask(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    // Users' own settings for `squeue` could hide a job, or change the columns.
    let settings = env::vars_os()
        .map(|(key, _)| key)
        .filter(|key| key.to_string_lossy().starts_with("SQUEUE_"));
    settings.for_each(|key| _ = command.env_remove(key));
    let output = command.stdin(Stdio::null()).output().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            anyhow::anyhow!("`{name}` is not installed here; run this on the cluster")
        }
        _ => anyhow::Error::new(error).context(format!("cannot run `{name}`")),
    })?;
    ensure!(
        output.status.success(),
        "`{name}` failed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_option_is_one_word_and_the_gpu_is_asked_for_when_it_is_used() {
        let plain = Options::default();
        assert_eq!(plain.for_sbatch(3, "cpu"), ["--array=0-2", "--cpus-per-task=1"]);
        assert_eq!(plain.for_sbatch(1, "gpu")[2], "--gres=gpu:1");
        let (gpus, sbatch) = (Some("big:2".into()), vec!["--comment=a b".into()]);
        let options = Options { gpus, sbatch, at_once: Some(4), ..plain };
        let expected = ["--array=0-8%4", "--cpus-per-task=1", "--gres=gpu:big:2", "--comment=a b"];
        assert_eq!(options.for_sbatch(9, "gpu"), expected);
    }
}

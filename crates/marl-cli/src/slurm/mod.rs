//! A sweep's runs as a job array on Slurm.

mod options;

use std::fmt::Write;
use std::path::{Path, PathBuf, absolute};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use anyhow::{Context, Result, ensure};
use marl_cli::{Meter, note};
pub use options::Options;

/// Slurm's default limit on an array. Beyond it, or a cluster's lower one, a task takes several runs.
const MOST_TASKS: usize = 1000;
const SCRIPT_START: &str = "#!/bin/sh\n#SBATCH --job-name=marl-sweep\n";
/// A message quotes at most this many of Slurm's own lines.
const MOST_REASONS: usize = 10;
/// A cluster's scheduler is shared, so it is asked ever less often, down to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const TICK: Duration = Duration::from_millis(100);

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

    /// Fails if submitting would replace files that no sweep wrote.
    pub fn check_replaceable(&self) -> Result<()> {
        let is_ours = self.read("job.sh").starts_with(SCRIPT_START);
        for name in ["job.sh", "job-id", "sweep.toml", "marl"] {
            let path = self.folder.join(name);
            ensure!(
                is_ours || !path.exists(),
                "{} is not from a sweep; choose another `--out`, or replace it with `--force`",
                path.display()
            );
        }
        Ok(())
    }

    /// Queues `runs`. The tasks use copies of the sweep's `text` and of this program, which later
    /// edits and builds leave alone.
    pub fn submit(
        &self,
        text: &str,
        runs: &[String],
        options: &Options,
        device: &str,
        reuses_other_builds: bool,
    ) -> Result<()> {
        let reuse = if reuses_other_builds { " --reuse-other-builds" } else { "" };
        let flags = format!("--device {device}{reuse}");
        let tasks = Vec::from_iter(runs.chunks(runs.len().div_ceil(most_tasks()?)));
        fs::create_dir_all(&self.folder)
            .with_context(|| format!("cannot create {}", self.folder.display()))?;
        let script = self.folder.join("job.sh");
        marl_files::write(&script, self.script(&tasks, options.cpus(), &flags)?)?;
        marl_files::write(&self.folder.join("sweep.toml"), text)?;
        let program = self.folder.join("marl");
        fs::remove_file(&program).ok();
        fs::copy(marl_core::sweep::program_file()?, &program)
            .with_context(|| format!("cannot write {}", program.display()))?;

        let mut sbatch = Command::new("sbatch");
        sbatch.args([
            "--parsable",
            "--open-mode=append",
            &format!("--output={}", self.log_pattern()),
        ]);
        sbatch.args(options.for_sbatch(tasks.len(), device)).arg(&script);
        let answer = ask(&mut sbatch)?;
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
        self.read("job.sh").contains(run)
    }

    /// What Slurm itself said about the latest array's tasks, such as why it killed one.
    pub fn reasons(&self) -> Vec<String> {
        let start = format!("slurm-{}_", self.read("job-id"));
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let mut logs: Vec<_> = names.filter(|name| name.starts_with(&start)).collect();
        logs.sort();
        let last_line = |log: &String| {
            let text = self.read(log);
            let line = text.lines().rfind(|line| line.contains("error:"))?;
            Some(format!("{log}: {}", marl_files::printable(line)))
        };
        logs.iter().filter_map(last_line).take(MOST_REASONS).collect()
    }

    /// Where Slurm writes its own messages. It expands `%` in a path, and drops any backslash, after
    /// which it would find no folder and start no task.
    fn log_pattern(&self) -> String {
        match self.folder.to_string_lossy() {
            folder if folder.contains('\\') => "/dev/null".into(),
            folder => format!("{}/slurm-%A_%a.out", folder.replace('%', "%%")),
        }
    }

    /// One of its files, or nothing if that cannot be read.
    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.join(name)).unwrap_or_default()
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

    /// Each task adds to a log named after its first run, which outlasts the array.
    fn script(&self, tasks: &[&[String]], threads: u16, flags: &str) -> Result<String> {
        let mut script =
            format!("{SCRIPT_START}#SBATCH --requeue\ncase \"$SLURM_ARRAY_TASK_ID\" in\n");
        for (task, runs) in tasks.iter().enumerate() {
            let names = shlex::try_join(runs.iter().map(String::as_str))?;
            writeln!(script, "    {task}) set -- {names} ;;")?;
        }
        let (marl, folder, out) =
            (quoted(&env::current_exe()?)?, quoted(&self.folder)?, quoted(&self.sweep_folder)?);
        writeln!(script, "esac\nexec >>{folder}/\"$1\".log 2>&1")?;
        writeln!(script, "cd {} || exit", quoted(&env::current_dir()?)?)?;
        // Some file systems let no program run from them.
        writeln!(script, "marl={folder}/marl\n[ -x \"$marl\" ] || marl={marl}")?;
        writeln!(
            script,
            "exec \"$marl\" sweep {folder}/sweep.toml --out {out} --threads {threads} {flags} --only \"$@\""
        )?;
        Ok(script)
    }
}

/// The most tasks in an array here. A cluster that does not show its settings gets Slurm's default.
fn most_tasks() -> Result<usize> {
    let settings = ask(Command::new("scontrol").args(["show", "config"])).unwrap_or_default();
    let words =
        Vec::from_iter(settings.split([' ', '=', ',', '\n']).filter(|word| !word.is_empty()));
    let limits =
        words.windows(2).filter(|pair| matches!(pair[0], "MaxArraySize" | "max_array_tasks"));
    let most = limits.filter_map(|pair| pair[1].parse().ok()).fold(MOST_TASKS, usize::min);
    ensure!(
        most > 0,
        "this cluster allows no job arrays; run the sweep in one job, without `--launcher slurm`"
    );
    Ok(most)
}

fn quoted(path: &Path) -> Result<String> {
    let text =
        path.to_str().with_context(|| format!("the path {} is not UTF-8", path.display()))?;
    Ok(shlex::try_quote(text)?.into_owned())
}

/// What one of Slurm's commands prints.
fn ask(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    // Users' own settings for `squeue` could hide a job, or change the columns. With
    // `SBATCH_WAIT`, the job's number would come only after its end.
    let settings = env::vars_os()
        .map(|(key, _)| key)
        .filter(|key| key.to_string_lossy().starts_with("SQUEUE_"));
    settings.for_each(|key| _ = command.env_remove(key));
    command.env_remove("SBATCH_WAIT");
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

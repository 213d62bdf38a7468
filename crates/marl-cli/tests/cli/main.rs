//! `marl` as users run it.

mod commands;
mod devices;
mod fixtures;
mod forests;
mod released;
mod resuming;
mod routing;
mod settings;
#[cfg(unix)]
mod slurm;
mod sweeps;

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// A quick training whose replay wraps.
const SMALL: &str = "train intercept --set learner.batch=64 --set learner.replay=5000 \
    --set learner.worlds=4 --set run.evaluate_every=500 --set run.evaluation_episodes=8";

/// A scratch folder to run `marl` in.
struct Shell(TempDir);

impl Shell {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_marl"));
        command.args(line.split_whitespace()).current_dir(&self.0);
        command
    }

    /// Standard output, of a command that must succeed.
    #[track_caller]
    fn run(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Standard error, of a command that must succeed.
    #[track_caller]
    fn notes(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        let notes = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{line}: {notes}");
        notes
    }

    /// The status of a command whose standard output and error are pipes that nobody reads.
    fn status_unheard(&self, line: &str) -> Option<i32> {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = self.command(line);
        command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().code()
    }

    #[track_caller]
    fn json(&self, line: &str) -> Vec<Value> {
        let text = self.run(&format!("{line} --json"));
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    fn wait_for(&self, file: &str) {
        let has_come = (0..6000).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            self.0.path().join(file).exists()
        });
        assert!(has_come, "{file} never came");
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }
}

#[track_caller]
fn assert_refused(command: &mut Command, expected: &str) {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(1 | 2)), "{command:?}: {}", output.status);
    assert!(message.contains(expected), "`{message}` does not say `{expected}`");
    assert!(output.stdout.is_empty() && !message.contains("panicked"), "{message}");
}

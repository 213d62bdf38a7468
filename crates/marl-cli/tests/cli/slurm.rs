//! Sweeps on a mock of Slurm, and on a real one such as the one that `.ci/slurm` starts.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use crate::{Shell, assert_refused};

const SWEEP: &str = r#"
    task = "pendulum"
    seeds = [0, 1]
    settings.run = { steps = 60_000, evaluate_every = 5_000, checkpoint_seconds = 0.1 }
    variants."it's \"$(plain)\"" = {}
    evaluation.episodes = 20
"#;
const FOLDER: &str = r#"it's a "$(touch hacked)" `folder` %j"#;

fn slurm(shell: &Shell, line: &str) {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    assert!(command.args(words).current_dir(&shell.0).status().unwrap().success(), "{line}");
}

#[test]
fn slurms_options_need_the_launcher_and_the_launcher_needs_slurm() {
    let shell = Shell::new();
    shell.write("sweep.toml", SWEEP);
    assert_refused(&mut shell.command("sweep sweep.toml --partition main"), "--launcher slurm");
    assert_refused(&mut shell.command("sweep sweep.toml --only other"), "no run `other`");
    assert_refused(
        &mut shell.command("sweep sweep.toml --launcher slurm --sbatch=--wait"),
        "`--wait`",
    );
    let launch = "sweep sweep.toml --launcher slurm";
    assert_refused(&mut shell.command(&format!("{launch} --sbatch=-a0-3")), "`--array`");
    assert_refused(&mut shell.command(&format!("{launch} --gpus 1")), "--device gpu");
    assert_refused(shell.command(launch).env("SBATCH_CLUSTERS", "other"), "SBATCH_CLUSTERS");
    fs::create_dir(shell.0.path().join("slurm")).unwrap();
    shell.write("slurm/job.sh", "mine");
    assert_refused(&mut shell.command(&format!("{launch} --out .")), "--force");
    let mut without = shell.command("sweep sweep.toml --launcher slurm");
    assert_refused(without.env("PATH", shell.0.path()), "`sbatch` is not installed");
}

/// An `sbatch` that refuses an array of over two tasks, and runs a smaller one there and then.
const SMALL_SBATCH: &str = r#"
    [ -z "$SBATCH_WAIT" ] || exit 1
    for word; do case $word in --array=*) last=${word##*-} ;; esac; done
    [ "$last" -lt 2 ] || { echo "Invalid job array specification" >&2; exit 1; }
    for task in $(seq 0 "$last"); do SLURM_ARRAY_TASK_ID=$task sh "$word"; done
    echo 7
"#;

#[test]
fn an_array_keeps_to_the_clusters_limit_and_does_not_wait_in_sbatch() {
    for limits in
        ["MaxArraySize = 2", "MaxArraySize = 1001\nSchedulerParameters = a=1,max_array_tasks=2"]
    {
        let shell = Shell::new();
        shell.write("sweep.toml", &SWEEP.replace("[0, 1]", "[0, 1, 2]").replace("60_000", "10"));
        let scontrol = format!("echo '{limits}'");
        for (name, script) in [("sbatch", SMALL_SBATCH), ("scontrol", &scontrol), ("squeue", "")] {
            shell.write(name, &format!("#!/bin/sh\n{script}\n"));
            fs::set_permissions(shell.0.path().join(name), fs::Permissions::from_mode(0o755))
                .unwrap();
        }
        let mut launch = shell.command("sweep sweep.toml --launcher slurm");
        launch.env("PATH", format!("{}:/usr/bin:/bin", shell.0.path().display()));
        let output = launch.env("SBATCH_WAIT", "1").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        assert!(String::from_utf8_lossy(&output.stdout).contains("3 seeds of 10 steps"));
    }
}

#[test]
#[ignore = "needs Slurm, with a partition `main` of two cores"]
fn a_requeued_task_and_a_killed_one_give_the_results_of_a_local_sweep() {
    let shell = Shell::new();
    shell.write("sweep.toml", SWEEP);
    let launch = |options: &str| {
        let mut command = shell.command(&format!("sweep sweep.toml --launcher slurm {options}"));
        command.args(["--out", FOLDER, "--sbatch=--comment=it's a test"]);
        command
    };
    assert_refused(&mut launch("--partition elsewhere"), "partition");

    let mut first = launch("--partition main --time 10");
    let first = first.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    shell.wait_for(&format!("{FOLDER}/slurm/job-id"));
    let text = |name: &str| String::from_utf8(shell.read(&format!("{FOLDER}/{name}"))).unwrap();
    let (id, script) = (text("slurm/job-id"), text("slurm/job.sh"));
    let runs: Vec<_> = script.split_whitespace().filter(|word| word.starts_with("sac-")).collect();
    for (run, order) in runs
        .iter()
        .zip([format!("scontrol requeue {id}_0"), format!("scancel --signal=KILL {id}_1")])
    {
        shell.wait_for(&format!("{FOLDER}/runs/{run}/policy.bin"));
        slurm(&shell, &order);
    }
    let output = first.wait_with_output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        !output.status.success() && message.contains("seed 1:") && !message.contains("seed 0:"),
        "{message}"
    );
    assert!(message.contains("DUE TO JOB REQUEUE"), "{message}");
    assert_eq!(text(&format!("slurm/{}.log", runs[0])).matches("Working on").count(), 2);

    let output = launch("").output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && message.contains("with 1 of the runs"), "{message}");
    let output = launch("").output().unwrap();
    assert!(output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("queued"));

    shell.run("sweep sweep.toml --out local");
    let files = runs
        .iter()
        .flat_map(|run| ["policy.bin", "metrics.jsonl"].map(|name| format!("runs/{run}/{name}")));
    for file in files.chain(["results.csv".into()]) {
        assert!(
            shell.read(&format!("{FOLDER}/{file}")) == shell.read(&format!("local/{file}")),
            "{file} differs"
        );
    }
    assert!(!shell.0.path().join("hacked").exists());

    shell.write("sweep.toml", &format!("{SWEEP}settings.learner.learning_rate = 1e30"));
    let message = launch("").output().unwrap().stderr;
    assert!(
        String::from_utf8_lossy(&message).contains("diverged")
            && text("results.csv").contains("diverged")
    );

    let mut slashed = shell.command(r"sweep sweep.toml --launcher slurm --out back\n");
    assert!(String::from_utf8_lossy(&slashed.output().unwrap().stderr).contains("diverged"));

    // Here, because the node has no cores for a second test.
    fs::copy(format!("{}/table.csv", crate::FIXTURES), shell.0.path().join("table.csv")).unwrap();
    let part = "forest train table.csv --trees 30 --part $SLURM_ARRAY_TASK_ID/2 --out part-$SLURM_ARRAY_TASK_ID";
    shell.write("grow.sh", &format!("#!/bin/sh\n'{}' {part}\n", env!("CARGO_BIN_EXE_marl")));
    slurm(&shell, "sbatch --wait --array=1-2 grow.sh");
    shell.run("forest merge part-1 part-2 --out merged");
    shell.run("forest train table.csv --trees 30 --out whole");
    assert!(shell.read("merged") == shell.read("whole"));
}

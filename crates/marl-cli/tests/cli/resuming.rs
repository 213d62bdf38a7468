use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

#[cfg(unix)]
use crate::assert_refused;
use crate::{SMALL, Shell};

fn assert_same_run(shell: &Shell, first: &str, second: &str) {
    for name in ["policy.bin", "metrics.jsonl"] {
        let [first, second] = [first, second].map(|run| shell.read(&format!("{run}/{name}")));
        assert!(first == second, "{name} differs");
    }
}

fn spawn(shell: &Shell, line: &str) -> Child {
    shell.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

#[cfg(unix)]
fn send(signal: &str, child: &Child) {
    let line = format!("kill -{signal} {}", child.id());
    assert!(std::process::Command::new("sh").args(["-c", &line]).status().unwrap().success());
}

#[test]
fn half_and_half_again_in_a_new_process_equals_the_whole() {
    let shell = Shell::new();
    shell.run(&format!("{SMALL} --steps 1400 --out whole --threads 1"));
    shell.run(&format!("{SMALL} --steps 700 --out halves --threads 3"));
    shell.run("train --resume halves --steps 1400");
    assert_same_run(&shell, "whole", "halves");
}

#[test]
fn adversarial_training_resumes_exactly_with_its_pools() {
    let shell = Shell::new();
    let line =
        format!("{SMALL} --algo adversarial --set learner.pool={{size=2,snapshot_every=90}}");
    shell.run(&format!("{line} --steps 4000 --out whole --threads 1"));
    shell.run(&format!("{line} --steps 2100 --out halves"));
    shell.run("train --resume halves --steps 4000");
    assert_same_run(&shell, "whole", "halves");
    assert!(
        String::from_utf8(shell.read("whole/metrics.jsonl"))
            .unwrap()
            .contains("score_against_pool")
    );
    shell.run("eval intercept --policy halves --episodes 1");
}

#[test]
fn kills_at_many_moments_change_no_bit() {
    let shell = Shell::new();
    shell.run(&format!("{SMALL} --steps 12000 --out whole"));
    // It spends much of its time saving, so some kills land in the middle of a file.
    let mut child = spawn(
        &shell,
        &format!("{SMALL} --steps 12000 --out killed --set run.checkpoint_seconds=0.02"),
    );
    shell.wait_for("killed/settings.toml");
    for kill in 0..15 {
        sleep(Duration::from_millis(9 * kill));
        child.kill().and_then(|()| child.wait()).unwrap();
        child = spawn(&shell, "train --resume killed");
    }
    assert!(child.wait().unwrap().success());
    assert_same_run(&shell, "whole", "killed");
    assert_eq!(std::fs::read_dir(shell.0.path().join("killed/checkpoints")).unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn a_second_process_is_refused_and_ctrl_c_saves() {
    let shell = Shell::new();
    let mut child = spawn(&shell, &format!("{SMALL} --steps 1000000 --out stopped"));
    shell.wait_for("stopped/metrics.jsonl");
    assert_refused(&mut shell.command("train --resume stopped"), "another process");
    assert_refused(&mut shell.command("train intercept --out stopped"), "another process");

    send("INT", &child);
    assert_eq!(child.wait().unwrap().code(), Some(130));

    let checkpoint = std::fs::read_dir(shell.0.path().join("stopped/checkpoints")).unwrap().next();
    let name = checkpoint.unwrap().unwrap().file_name().into_string().unwrap();
    let steps = name.trim_matches(|c: char| !c.is_ascii_digit()).parse::<u64>().unwrap() + 400;
    shell.run(&format!("train --resume stopped --steps {steps}"));
    shell.run(&format!("{SMALL} --steps {steps} --out whole"));
    assert_same_run(&shell, "whole", "stopped");
}

#[cfg(unix)]
#[test]
fn a_checkpoint_that_does_not_fit_loses_nothing() {
    let shell = Shell::new();
    shell.run(&format!("{SMALL} --steps 700 --out cramped"));
    // A limit on file size makes writes fail as they do on a full disk.
    let script = r#"trap "" XFSZ; ulimit -f 500; exec "$0" train --resume cramped --steps 1400"#;
    let mut cramped = std::process::Command::new("sh");
    cramped.args(["-c", script, env!("CARGO_BIN_EXE_marl")]).current_dir(&shell.0);
    assert_refused(&mut cramped, "cannot write cramped/checkpoints/step-0000000001400.bin");

    shell.run("train --resume cramped");
    shell.run(&format!("{SMALL} --steps 1400 --out whole"));
    assert_same_run(&shell, "whole", "cramped");
}

#[cfg(unix)]
#[test]
fn a_hang_up_saves_a_run_unless_nohup_protects_it() {
    let shell = Shell::new();
    let start = |wrapper: &str, folder: &str| {
        let mut command = std::process::Command::new(wrapper);
        command.args([
            env!("CARGO_BIN_EXE_marl"),
            "train",
            "pendulum",
            "--steps",
            "1G",
            "--out",
            folder,
        ]);
        command.current_dir(&shell.0).stdout(Stdio::null()).stderr(Stdio::null());
        let child = command.spawn().unwrap();
        shell.wait_for(&format!("{folder}/metrics.jsonl"));
        send("HUP", &child);
        child
    };
    let assert_saves = |mut child: Child, folder: &str| {
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert!(shell.0.path().join(folder).join("policy.bin").exists());
    };

    let mut protected = start("nohup", "protected");
    sleep(Duration::from_millis(500));
    assert!(protected.try_wait().unwrap().is_none());
    send("TERM", &protected);
    assert_saves(protected, "protected");

    // The tests themselves may be under nohup, which their children inherit.
    let probe = std::process::Command::new("sh").args(["-c", "kill -HUP $$"]).status();
    if !probe.unwrap().success() {
        assert_saves(start("env", "plain"), "plain");
    }
}

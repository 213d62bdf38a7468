use crate::{Shell, assert_refused};

#[cfg(not(feature = "wgpu"))]
#[test]
fn a_build_without_the_gpu_says_how_to_get_it() {
    assert_refused(&mut Shell::new().command("train intercept --device gpu"), "--features wgpu");
}

#[cfg(all(feature = "wgpu", target_os = "linux"))]
#[test]
fn no_adapter_is_a_clear_error() {
    let shell = Shell::new();
    let mut command = shell.command("train intercept --device gpu");
    for drivers in ["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "__EGL_VENDOR_LIBRARY_FILENAMES"] {
        command.env(drivers, "none.json");
    }
    assert_refused(&mut command, "no GPU adapter is usable");
}

#[cfg(feature = "wgpu")]
#[test]
fn the_gpu_agrees_with_the_cpu() {
    assert_agrees_with_the_cpu("gpu");
    assert_other_learners_agree("gpu");
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_agrees_with_the_cpu() {
    assert_agrees_with_the_cpu("ndarray");
}

/// A dozen updates from one seed, with a resume in the middle; then each plays the other's policy.
#[cfg(any(feature = "wgpu", feature = "ndarray"))]
fn assert_agrees_with_the_cpu(other: &str) {
    let (shell, devices) = (Shell::new(), ["cpu", other]);
    let settings = "--set learner.warmup=1 --set learner.return_steps=2 --set learner.learn_temperature=true \
        --set run.evaluation_episodes=0 --set game.rules.max_steps=10";
    let [expected, actual] = devices.map(|device| {
        shell.run(&format!(
            "{} {settings} --steps 28 --device {device} --out {device}",
            crate::SMALL
        ));
        shell.run(&format!("train --resume {device} --steps 56 --device {device}"));
        let metrics = String::from_utf8(shell.read(&format!("{device}/metrics.jsonl"))).unwrap();
        serde_json::from_str::<serde_json::Value>(metrics.lines().last().unwrap()).unwrap()
    });
    let assert_near = |key: &str, actual: &serde_json::Value, expected: &serde_json::Value| {
        let ratio = actual[key].as_f64().unwrap() / expected[key].as_f64().unwrap();
        assert!((ratio - 1.0).abs() < 1e-3, "{key}: {actual} is not {expected}");
    };
    for key in ["updates", "critic_loss", "entropy", "temperature"] {
        assert_near(key, &actual, &expected);
    }
    let [expected, actual] = [("cpu", other), (other, "cpu")].map(|(policy, device)| {
        shell
            .json(&format!("eval intercept --policy {policy} --device {device} --episodes 4"))
            .remove(0)
    });
    assert_near("mean_return", &actual, &expected);
}

/// A few updates of each from one seed, and then the other device's policy plays on the CPU.
#[cfg(feature = "wgpu")]
fn assert_other_learners_agree(other: &str) {
    let replayed = "--steps 8 --set learner.worlds=2 --set learner.warmup=1 --set learner.batch=8";
    let crew =
        "--steps 8 --set learner.worlds=2 --set learner.return_steps=2 --set learner.batch=8";
    let routing = "--steps 1 --set game.nodes=4 --set learner.network.layers=1 --set learner.imitation.batch=2";
    for (task, settings, measure) in [
        ("grid", replayed, "critic_loss"),
        ("grid --algo ddpg", replayed, "critic_loss"),
        (
            "cartpole --algo a3c",
            "--steps 16 --set learner.workers=1 --set learner.worlds=1 --set learner.return_steps=4",
            "critic_loss",
        ),
        ("navigation", crew, "critic_loss"),
        ("tspd", routing, "imitation_loss"),
    ] {
        let shell = Shell::new();
        let [expected, actual] = ["cpu", other].map(|device| {
            shell.run(&format!("train {task} {settings} --set run.evaluation_episodes=0 --device {device} --out {device}"));
            let metrics = String::from_utf8(shell.read(&format!("{device}/metrics.jsonl"))).unwrap();
            serde_json::from_str::<serde_json::Value>(metrics.lines().last().unwrap()).unwrap()[measure].as_f64().unwrap()
        });
        assert!((actual / expected - 1.0).abs() < 1e-3, "{task}: {actual} is not {expected}");
        shell.run(&format!(
            "eval {} --policy {other} --episodes 1",
            task.split(' ').next().unwrap()
        ));
    }
}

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

#[cfg(feature = "wgpu")]
mod every_learner {
    use crate::Shell;

    const REPLAYED: &str = "--steps 8 --set learner.worlds=2 --set learner.warmup=1 --set learner.batch=8 --set game.max_steps=4";

    /// A few updates from one seed on each device, and then each plays the other's policy.
    fn assert_agree(task: &str, algorithms: &[&str], settings: &str, measure: &str) {
        for algorithm in algorithms {
            let shell = Shell::new();
            let [expected, actual] = ["cpu", "gpu"].map(|device| {
                let place =
                    format!("--set run.evaluation_episodes=0 --device {device} --out {device}");
                shell.run(&format!("train {task} --algo {algorithm} {settings} {place}"));
                let metrics =
                    String::from_utf8(shell.read(&format!("{device}/metrics.jsonl"))).unwrap();
                let last: serde_json::Value =
                    serde_json::from_str(metrics.lines().last().unwrap()).unwrap();
                last[measure].as_f64().unwrap()
            });
            assert!(
                (actual / expected - 1.0).abs() < 1e-3,
                "{algorithm}: {actual} is not {expected}"
            );
            for (policy, device) in [("cpu", "gpu"), ("gpu", "cpu")] {
                shell.run(&format!("eval {task} --policy {policy} --device {device} --episodes 1"));
            }
        }
    }

    #[test]
    fn from_a_replay() {
        assert_agree("grid", &["hdmadrl", "dqn", "ddpg"], REPLAYED, "critic_loss");
        assert_agree("pendulum", &["sac", "ddpg"], REPLAYED, "critic_loss");
    }

    #[test]
    fn from_rollouts() {
        let short =
            "--steps 8 --set learner.worlds=2 --set learner.return_steps=2 --set game.max_steps=4";
        for task in ["cartpole", "pendulum"] {
            assert_agree(
                task,
                &["a3c"],
                &format!("{short} --set learner.workers=1"),
                "critic_loss",
            );
        }
        let crew = format!("{short} --set learner.batch=8");
        assert_agree("navigation", &["schednet", "coma", "dial"], &crew, "critic_loss");
    }

    #[test]
    fn of_routes() {
        let small = "--steps 30 --set game.nodes=4 --set learner.network.layers=1";
        assert_agree(
            "tspd",
            &["lstm"],
            &format!("{small} --set learner.imitation.batch=2"),
            "imitation_loss",
        );
    }
}

//! What a sweep reuses, and what it never does.
#![cfg(feature = "learn")]

#[allow(dead_code, reason = "a sweep has its settings in its file")]
mod common;

use std::fs;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use common::Walk;
use marl_core::Result;
use marl_core::burn::prelude::Device;
use marl_core::run::Algorithm;
use marl_core::sac::{FlatSac, GatSac};
use marl_core::sweep::{Results, Sweep};
use tempfile::{TempDir, tempdir};

const SHARED: &str = "
    task = 'walk'
    settings.run = { steps = 400, evaluate_every = 200, evaluation_episodes = 4 }
    settings.learner = { batch = 16, warmup = 20, network.hidden = [8] }
    evaluation.episodes = 20
";

/// Stops at the observer's `stop`th call.
fn run_until(text: &str, folder: &TempDir, stop: usize) -> Result<Option<Results>> {
    let algorithms = [Algorithm::of::<GatSac<Walk>>(), Algorithm::of::<FlatSac<Walk>>()];
    let calls = AtomicUsize::new(0);
    Sweep::parse(&format!("{SHARED}{text}"), "test.toml")?.run(
        &algorithms,
        folder.path(),
        &Device::flex(),
        |_| {
            if calls.fetch_add(1, Ordering::SeqCst) >= stop {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        },
    )
}

fn run(text: &str, folder: &TempDir) -> Results {
    run_until(text, folder, usize::MAX).unwrap().unwrap()
}

/// When the policy of this variant and seed was written, and what it holds.
fn policy(results: &Results, variant: &str, seed: u32) -> (SystemTime, Vec<u8>) {
    let variant = results.variants.iter().find(|known| known.name == variant).unwrap();
    let path = variant.seeds.iter().find(|run| run.seed == seed).unwrap().folder.join("policy.bin");
    (fs::metadata(&path).unwrap().modified().unwrap(), fs::read(path).unwrap())
}

#[test]
fn a_run_is_known_by_its_settings_and_not_by_its_name_or_place() {
    let folder = tempdir().unwrap();
    let first = run("seeds = [1, 2]\nvariants = { a = {}, b.learner.discount = 0.5 }", &folder);
    let [a, b] = ["a", "b"].map(|name| policy(&first, name, 2));

    // `c` is the old `b`; `b` is now something else; `a` only spells out a default.
    let text = "seeds = [2, 3]\nvariants = { c.learner.discount = 0.5, b.algo = 'sac', a.learner.discount = 0.99 }";
    let second = run(text, &folder);
    assert!(policy(&second, "a", 2) == a && policy(&second, "c", 2) == b);
    assert!(policy(&second, "b", 2).1 != b.1);
    assert_eq!(fs::read_dir(folder.path().join("runs")).unwrap().count(), 4 + 4);
    assert_eq!(second.variants[0].seeds[0].evaluations, first.variants[1].seeds[1].evaluations);

    let other_episodes = run(&format!("evaluation.seed = 1\n{text}"), &folder);
    assert!(policy(&other_episodes, "a", 2) == a);
    assert_ne!(other_episodes.evaluations()[0], second.evaluations()[0]);

    // Nor does an evaluation outlive the weights that it measured.
    fs::write(second.variants[0].seeds[0].folder.join("policy.bin"), a.1).unwrap();
    assert_eq!(
        run(text, &folder).variants[0].seeds[0].evaluations,
        first.variants[0].seeds[1].evaluations
    );
}

#[test]
fn an_interrupted_sweep_ends_as_an_unbroken_one() {
    let (text, folder) =
        ("seeds = [0, 1, 2]\ngrid.learner.discount = [0.5, 0.9]", tempdir().unwrap());
    let mut attempts = (0..100).map(|_| run_until(text, &folder, 37).unwrap());
    assert!(attempts.next().unwrap().is_none());
    let (resumed, unbroken) = (attempts.flatten().next().unwrap(), run(text, &tempdir().unwrap()));
    assert_eq!(resumed.evaluations(), unbroken.evaluations());
    assert_eq!(resumed.variants[1].curve(), unbroken.variants[1].curve());

    // Three seeds give their plain mean.
    let variant = &resumed.variants[0];
    let total: f64 =
        variant.seeds.iter().flat_map(|run| run.evaluations[0].summary.value("mean_return")).sum();
    assert!(
        (variant.evaluations()[0].summary.value("mean_return").unwrap() - total / 3.0).abs()
            < 1e-12
    );
}

#[test]
fn failed_seeds_are_listed_and_the_rest_go_on() {
    let results = run(
        "seeds = [0, 1]\nvariants = { wild.learner.learning_rate = 1e4, tame = {} }",
        &tempdir().unwrap(),
    );
    let counts: Vec<_> =
        results.variants.iter().map(|v| (v.seeds.len(), v.failures.len())).collect();
    assert_eq!(counts, [(0, 2), (2, 0)]);
    assert!(results.variants[0].failures[1].1.contains("diverged"));
}

#[test]
fn a_bad_file_is_refused_before_any_work() {
    let folder = tempdir().unwrap();
    for (text, expected) in [
        ("seeds = []", "`the number of seeds` is 0"),
        ("seeds = [1, 1]", "`seeds` has 1 twice"),
        ("seed = [1]", "unknown field `seed`"),
        (
            "seeds = [1]\nvariants = { a = {}, b.learner.bacth = 1 }",
            "[variants.b]: there is no setting",
        ),
        ("seeds = [1]\nvariants.a.seed = 4", "seeds belong in `seeds`"),
        ("seeds = [1]\nvariants.random = {}", "`random` names a policy"),
        ("seeds = [1]\ngrid.learner.batch = 4", "`grid.learner.batch` must be a list"),
        ("seeds = [1]\ngrid.learner.batch = [4, 0]", "`learner.batch` is 0"),
        ("seeds = [1]\ngrid.learner.batch = [4, 4]", "has 4 twice"),
        ("seeds = [1]\ngrid.seed = [4]\nvariants.a.seed = 2", "both the grid and the variant `a`"),
        ("seeds = [1]\nevaluation.scenarios = ['far']", "no scenario `far`"),
        ("seeds = [1]\nfigures = [{ variant = 'z' }]", "no variant `z`"),
    ] {
        let message = run_until(text, &folder, usize::MAX).unwrap_err().to_string();
        assert!(message.starts_with("test.toml: ") && message.contains(expected), "{message}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

//! What a run promises: the same result from a seed, exact resuming, and clear failures.
#![cfg(feature = "learn")]

mod common;

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use common::{Walk, settings};
use marl_core::burn::prelude::Device;
use marl_core::evaluation::evaluate;
use marl_core::game::{Game, Observation};
use marl_core::run::{Ending, Run, RunFolder, StoredPolicy};
use marl_core::sac::{GatSac, GraphAttention, SacPolicy};
use marl_core::settings::Overrides;
use marl_core::{Result, Task};
use tempfile::{TempDir, tempdir};

type WalkRun = Run<GatSac<Walk>>;

fn finish(mut run: WalkRun) -> Result<()> {
    run.train()
}

fn create(folder: &TempDir, changes: &str) -> Result<WalkRun> {
    Run::create(settings(changes), folder, &Device::flex())
}

fn resume(folder: &TempDir, changes: &str) -> Result<WalkRun> {
    Run::resume(folder, &Overrides::parse(changes, "test")?, &Device::flex())
}

fn trained(changes: &str) -> TempDir {
    let folder = tempdir().unwrap();
    create(&folder, changes).and_then(finish).unwrap();
    folder
}

fn read(folder: &TempDir, name: &str) -> Vec<u8> {
    fs::read(folder.path().join(name)).unwrap()
}

fn checkpoints(folder: &TempDir) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder.path().join("checkpoints")).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

fn assert_same_run(first: &TempDir, second: &TempDir) {
    for name in ["policy.bin", "metrics.jsonl", "settings.toml"] {
        assert!(read(first, name) == read(second, name), "{name} differs");
    }
    let latest = |folder| fs::read(checkpoints(folder).pop().unwrap()).unwrap();
    assert!(latest(first) == latest(second), "the checkpoints differ");
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, expected: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(expected), "`{message}` does not say `{expected}`");
}

#[test]
fn a_seed_fixes_the_policy_whatever_else_goes_on() {
    let policy = |changes: &str| read(&trained(changes), "policy.bin");
    let expected = policy("");
    assert!(policy("seed = 1") != expected);
    assert!(policy("run.evaluate_every = 7") == expected);
    assert!(policy("run = { evaluation_episodes = 0, checkpoint_seconds = 0.01 }") == expected);
    // Three runs at once in this process, each with its own number of threads.
    std::thread::scope(|scope| {
        for threads in [1, 2, 5] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let expected = &expected;
            scope.spawn(move || assert!(pool.install(|| policy("")) == *expected));
        }
    });
}

#[test]
fn a_longer_budget_or_an_interruption_ends_as_an_unbroken_run() {
    let unbroken = trained("");

    let extended = trained("run.steps = 250");
    resume(&extended, "run.steps = 600").and_then(finish).unwrap();
    assert_same_run(&extended, &unbroken);

    let interrupted = tempdir().unwrap();
    drop(create(&interrupted, "").unwrap());
    for stop in [0, 30, 201, 333] {
        let ending =
            resume(&interrupted, "").unwrap().train_with(|progress| match progress.steps >= stop {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            });
        assert_eq!(ending.unwrap(), Ending::Interrupted);
    }
    resume(&interrupted, "").and_then(finish).unwrap();
    assert_same_run(&interrupted, &unbroken);
    assert_eq!(checkpoints(&interrupted).len(), 2);
}

#[test]
fn a_budget_of_seconds_records_steps_that_repeat_the_run() {
    let timed = trained("run.seconds = 0.1");
    let steps = RunFolder::open(&timed).unwrap().settings().get("run.steps").unwrap().clone();
    let counted = trained(&format!("run.steps = {steps}"));
    for name in ["policy.bin", "metrics.jsonl", "settings.toml"] {
        assert!(read(&timed, name) == read(&counted, name), "{name} differs");
    }
}

#[test]
fn a_game_without_snapshots_resumes_with_new_episodes() {
    let folder = trained("game.without_snapshots = true\nrun.steps = 250");
    resume(&folder, "run.steps = 600").and_then(finish).unwrap();
    let metrics = RunFolder::open(&folder).unwrap().metrics().unwrap();
    assert_eq!(metrics.iter().map(|point| point.steps()).collect::<Vec<_>>(), [0, 201, 402, 600]);
}

#[test]
fn a_folder_in_use_is_left_alone() {
    let folder = tempdir().unwrap();
    let run = create(&folder, "").unwrap();
    assert_fails(resume(&folder, ""), "another process is training in this folder");
    finish(run).unwrap();
    assert_fails(create(&folder, "seed = 9"), "already holds a run");
    assert_fails(resume(&folder, "learner.batch = 8"), "`learner.batch` = 40, which cannot change");
    assert_fails(resume(&folder, "run.steps = 10"), "past 10 steps");
    assert_same_run(&folder, &trained(""));

    let other = tempdir().unwrap();
    fs::write(other.path().join("notes.txt"), "mine").unwrap();
    assert_fails(create(&other, ""), "not empty");
    assert_eq!(fs::read_dir(&other).unwrap().count(), 1);
}

#[test]
fn a_damaged_checkpoint_is_named_and_the_one_before_still_serves() {
    let folder = trained("run.steps = 150");
    resume(&folder, "run.steps = 300").and_then(finish).unwrap();
    let latest = checkpoints(&folder).pop().unwrap();
    let mut bytes = fs::read(&latest).unwrap();
    bytes[1000] ^= 1;
    fs::write(&latest, bytes).unwrap();

    assert_fails(resume(&folder, ""), "step-0000000000300.bin: this file is damaged");
    fs::remove_file(latest).unwrap();
    resume(&folder, "run.steps = 600").and_then(finish).unwrap();
    assert_same_run(&folder, &trained(""));
}

#[test]
fn a_run_without_checkpoints_keeps_its_policy() {
    let folder = trained("");
    fs::remove_dir_all(folder.path().join("checkpoints")).unwrap();
    assert_fails(resume(&folder, "run.steps = 900"), "no checkpoint left");
    assert!(read(&folder, "policy.bin") == read(&trained(""), "policy.bin"));
}

#[test]
fn numbers_that_are_not_finite_stop_the_run_and_spare_what_is_saved() {
    for (fault, expected) in [
        ("game.fault = 'observation'", "agent 0's observation is NaN"),
        ("game.fault = 'reward'", "pays agent 0 a reward of NaN"),
        ("learner.learning_rate = 1e4", "training diverged"),
    ] {
        let folder = tempdir().unwrap();
        let changes = format!("{fault}\nrun = {{ steps = 3, evaluation_episodes = 0 }}");
        create(&folder, &changes).and_then(finish).unwrap();
        let saved = read(&folder, "policy.bin");
        assert_fails(resume(&folder, "run.steps = 100_000").and_then(finish), expected);
        assert!(read(&folder, "policy.bin") == saved);
        assert_eq!(resume(&folder, "").unwrap().steps(), 3);
    }
}

#[test]
fn a_saved_policy_plays_as_it_did_and_refuses_another_layout() {
    let folder = tempdir().unwrap();
    let mut run = create(&folder, "run.steps = 6000").unwrap();
    run.train().unwrap();
    let load = |path: &Path| SacPolicy::<GraphAttention>::load(path, &Device::flex());
    let policy = load(&folder.path().join("policy.bin")).unwrap();

    let game = Walk::default().game();
    let summary = evaluate(&game, &[&policy], 200, 0).unwrap();
    assert_eq!(summary, evaluate(&game, &[&run.policy()], 200, 0).unwrap());
    // Standing still would cost more than 7 x 0.5.
    assert!(summary.value("mean_return").unwrap() > -1.3);

    // On plain slices, one agent at a time, and with a third node that is absent.
    let wider = policy.clone().with_nodes(3).unwrap();
    let by_hand = marl_core::Script::new(move |game: &common::Walkers, actions| {
        for agent in 0..2 {
            let mut row = [0.0; 6];
            game.observe(agent, &mut Observation::new(wider.observation_space(), &mut row));
            actions.set(agent, &wider.actions(&row).unwrap());
        }
    });
    assert_eq!(summary, evaluate(&game, &[&by_hand], 200, 0).unwrap());
    assert_fails(policy.actions(&[0.0; 5]), "has 4 numbers, but 5 were given");
    assert_fails(policy.actions(&[0.0, f32::NAN, 1.0, 1.0]), "number 1 of the observations is NaN");

    let other = Walk { layout: "mirrored".into(), ..Walk::default() }.game();
    assert_fails(evaluate(&other, &[&policy], 1, 0), "another observation layout");
    assert_fails(load(&folder.path().join("settings.toml")), "not a policy file");
}

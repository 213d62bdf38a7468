//! What users have stored must open in every later version. Never write these files again: for a new
//! format, add others beside them.

use std::fs;
use std::path::Path;

use marl_core::DeviceKind;
use marl_core::run::StoredPolicy;
use marl_core::sac::{GraphAttention, SacPolicy};
use serde_json::Value;

use crate::{FIXTURES, Shell};

fn copy(from: &Path, to: &Path) {
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        match entry.path().is_dir() {
            true => fs::create_dir(&target).map(|()| copy(&entry.path(), &target)).unwrap(),
            false => drop(fs::copy(entry.path(), target).unwrap()),
        }
    }
}

/// A scratch copy of one of the fixtures' folders.
pub fn shell_with(folder: &str) -> Shell {
    let shell = Shell::new();
    copy(&Path::new(FIXTURES).join(folder), shell.0.path());
    shell
}

fn with_fixtures() -> (Shell, Value) {
    let shell = shell_with("");
    let expected = serde_json::from_slice(&shell.read("expected.json")).unwrap();
    (shell, expected)
}

/// Processors round differently.
fn is_near(actual: f64, expected: f64) -> bool {
    (actual - expected).abs() <= 1e-3 * expected.abs().max(1.0)
}

#[track_caller]
fn assert_near(actual: Option<f64>, expected: &Value) {
    let (actual, expected) = (actual.unwrap(), expected.as_f64().unwrap());
    assert!(is_near(actual, expected), "{actual} is not {expected}");
}

/// The same shape, and near numbers.
#[track_caller]
pub fn assert_alike(actual: &Value, expected: &Value, name: &str) {
    fn is_alike(actual: &Value, expected: &Value) -> bool {
        match (actual, expected) {
            (Value::Number(actual), Value::Number(expected)) => {
                is_near(actual.as_f64().unwrap(), expected.as_f64().unwrap())
            }
            (Value::Array(actual), Value::Array(expected)) => {
                actual.len() == expected.len()
                    && actual.iter().zip(expected).all(|pair| is_alike(pair.0, pair.1))
            }
            (Value::Object(actual), Value::Object(expected)) => {
                expected.iter().all(|(key, expected)| is_alike(&actual[key], expected))
            }
            _ => actual == expected,
        }
    }
    assert!(is_alike(actual, expected), "{name}:\n{actual}\nis not\n{expected}");
}

#[test]
fn a_stored_run_plays_reports_and_goes_on_as_it_did() {
    let (shell, expected) = with_fixtures();
    let played = || shell.json("eval spread --policy run --episodes 4")[0]["mean_return"].as_f64();
    assert_near(played(), &expected["return"]);
    shell.run("report run --episodes 1");
    let before = shell.read("run/metrics.jsonl");
    shell.run("train --resume run --steps 120");
    assert!(shell.read("run/metrics.jsonl").starts_with(&before));
    assert_near(played(), &expected["return_after_120_steps"]);
}

#[test]
fn stored_policies_take_the_same_actions() {
    let (shell, expected) = with_fixtures();
    let (path, device) = (shell.0.path().join("run/policy.bin"), DeviceKind::Cpu.open().unwrap());
    let policy = SacPolicy::<GraphAttention>::load(&path, &device).unwrap();
    let observation: Vec<f32> = serde_json::from_value(expected["observation"].clone()).unwrap();
    let actions = policy.actions(&observation).unwrap();
    assert_eq!(actions.len(), 5);
    for (index, action) in actions.into_iter().enumerate() {
        assert_near(Some(action.into()), &expected["actions"][index]);
    }
    for task in ["grid", "navigation", "tspd"] {
        let results = shell.json(&format!("eval {task} --policy {task}.policy --episodes 2"));
        assert_near(results[0]["mean_return"].as_f64(), &expected[task]);
    }
}

#[test]
fn a_stored_forest_predicts_the_same() {
    let (shell, _) = with_fixtures();
    let predicted = shell.run("forest predict table.forest table.csv");
    assert_eq!(predicted.as_bytes(), shell.read("predictions.csv"));
    // These have blanks, new labels and dates.
    let shell = shell_with("version-1/forests");
    for voting in ["average", "majority"] {
        let predicted = shell.run(&format!("forest predict gaps-{voting}.forest gaps-new.csv"));
        assert_eq!(predicted.as_bytes(), shell.read(&format!("gaps-{voting}.csv")));
    }
}

#[test]
fn a_file_that_claims_a_giant_network_is_refused() {
    let (shell, _) = with_fixtures();
    for (task, file, key) in [
        ("spread", "run/policy.bin", "own"),
        ("grid", "grid.policy", "own"),
        ("navigation", "navigation.policy", "own"),
        ("tspd", "tspd.policy", "width"),
    ] {
        // In MessagePack, the key's small number becomes one of four bytes.
        let (mut bytes, key) =
            (shell.read(file), [&[0xa0 + key.len() as u8], key.as_bytes()].concat());
        let at = key.len() + bytes.windows(key.len()).position(|bytes| bytes == key).unwrap();
        let old = at..at + if bytes[at] == 0xcc { 2 } else { 1 };
        bytes.splice(old, [0xce].into_iter().chain(1_000_000_000u32.to_be_bytes()));
        bytes.truncate(bytes.len() - 4);
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        fs::write(shell.0.path().join("giant"), bytes).unwrap();
        crate::assert_refused(
            &mut shell.command(&format!("eval {task} --policy giant")),
            "is 1000000",
        );
    }
}

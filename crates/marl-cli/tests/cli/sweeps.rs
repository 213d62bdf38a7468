//! What a sweep reports, reuses and replaces.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::fixtures::{assert_alike, shell_with};
use crate::{Shell, assert_refused};

/// With one more line of its own.
fn write_sweep(shell: &Shell, more: &str) {
    let shared = "task = 'pendulum'
        seeds = [0, 1, 2]
        settings.run = { steps = 300, evaluation_episodes = 0 }
        evaluation.episodes = '4e0'";
    shell.write("sweep.toml", &format!("{shared}\n{more}"));
}

fn text(shell: &Shell, name: &str) -> String {
    String::from_utf8(shell.read(name)).unwrap()
}

#[test]
fn three_seeds_get_students_interval_and_tables_state_the_seeds_and_budgets() {
    let shell = Shell::new();
    write_sweep(
        &shell,
        "variants = { short = {}, long.run.steps = 1000 }
        comparisons = [{ title = 'Alone', policies = ['long'], metrics = ['mean_return'] }]",
    );
    let table = shell.run("sweep sweep.toml --out here");
    assert!(table.contains("short: 3 seeds of 300 steps. long: 3 seeds of 1,000 steps"), "{table}");
    let caption = "Alone, with 95% intervals. Each variant has 3 seeds of 1,000 steps";
    assert!(text(&shell, "here/report.html").contains(caption));

    let csv = text(&shell, "here/results.csv");
    let rows = csv.lines().map(|line| Vec::from_iter(line.split(',')));
    let rows: Vec<_> = rows.filter(|row| row[0] == "long" && row[4] == "mean_return").collect();
    let number = |row: usize, column: usize| rows[row][column].parse::<f64>().unwrap();
    let seeds = [1, 2, 3].map(|row| number(row, 5));
    let mean = seeds.iter().sum::<f64>() / 3.0;
    let variance = seeds.iter().map(|seed| (seed - mean).powi(2)).sum::<f64>() / 2.0;
    let margin = 4.3027 * (variance / 3.0).sqrt();
    assert!(((number(0, 7) - mean) / margin - 1.0).abs() < 1e-4, "{rows:?}");
    assert_eq!(rows[0][9..], ["3", "1000"]);
}

#[test]
fn a_variant_that_learned_nothing_is_marked() {
    let shell = Shell::new();
    write_sweep(&shell, "variants = { slow.learner.warmup = 500, quick = {} }");
    let table = shell.run("sweep sweep.toml");
    assert!(table.contains("slow: 3 seeds of 300 steps, in which nothing was learned"), "{table}");
    assert!(table.contains("quick: 3 seeds of 300 steps\n"), "{table}");
}

fn run_folders(shell: &Shell) -> Vec<PathBuf> {
    let entries = fs::read_dir(shell.0.path().join("here/runs")).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// Other systems check a program's signature, which a byte more would break.
#[cfg(target_os = "linux")]
#[test]
fn a_copy_of_the_program_reuses_runs_and_another_build_does_not() {
    let shell = Shell::new();
    write_sweep(&shell, "");
    shell.run("sweep sweep.toml --out here");
    for (change, runs) in [("", 3), ("more", 6)] {
        let script =
            r#"cp "$0" other && printf "$1" >>other && ./other sweep sweep.toml --out here"#;
        let mut other = std::process::Command::new("sh");
        other.args(["-c", script, env!("CARGO_BIN_EXE_marl"), change]).current_dir(&shell.0);
        let notes = String::from_utf8(other.output().unwrap().stderr).unwrap();
        assert_eq!(run_folders(&shell).len(), runs, "{notes}");
        assert_eq!(notes.contains("--reuse-other-builds"), runs == 6, "{notes}");
    }
}

#[test]
fn other_builds_runs_are_used_on_request_whether_finished_or_not() {
    let shell = Shell::new();
    write_sweep(&shell, "");
    shell.run("sweep sweep.toml --out here");
    let expected = text(&shell, "here/results.csv");
    // The first release put no build in a run's name.
    for folder in run_folders(&shell) {
        let old = PathBuf::from(folder.to_str().unwrap().rsplit_once('-').unwrap().0);
        fs::rename(&folder, &old).unwrap();
        let identity = fs::read_to_string(old.join("finished.txt")).unwrap();
        fs::write(old.join("finished.txt"), format!("an older {identity}")).unwrap();
    }
    let folders = run_folders(&shell);
    for name in ["finished.txt", "policy.bin"] {
        fs::remove_file(folders[0].join(name)).unwrap();
    }
    let trained_at = || fs::metadata(folders[1].join("policy.bin")).unwrap().modified().unwrap();
    let before = trained_at();

    shell.run("sweep sweep.toml --out here --reuse-other-builds");
    assert_eq!((run_folders(&shell).len(), trained_at()), (3, before));
    assert_eq!(text(&shell, "here/results.csv"), expected);

    write_sweep(&shell, "settings.learner.discount = 0.5");
    shell.run("sweep sweep.toml --out here --reuse-other-builds");
    assert_eq!(run_folders(&shell).len(), 6);
}

/// The contents of every file in `folder`, at any depth.
fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| match path.is_dir() {
        true => files_in(&path),
        false => BTreeMap::from([(path.clone(), fs::read(path).unwrap())]),
    });
    files.collect()
}

/// Each seed's rows of the stored sweep's results, without their intervals.
fn values_of_seeds(shell: &Shell) -> Value {
    let csv = text(shell, "sweep/results.csv");
    let rows = csv.lines().skip(1).map(|line| Vec::from_iter(line.split(',')));
    let of_seeds = rows.filter(|row| !row[1].is_empty());
    of_seeds.map(|row| json!([row[..5].join(","), row[5].parse::<f64>().unwrap()])).collect()
}

#[test]
fn a_stored_sweep_is_reused_on_request_and_kept_whole_either_way() {
    for (flag, expected_runs) in [("--reuse-other-builds", 2), ("", 4)] {
        let shell = shell_with("version-1");
        let runs = shell.0.path().join("sweep/runs");
        let stored_files = files_in(&runs);
        let stored_values = values_of_seeds(&shell);
        assert_eq!(stored_values.as_array().unwrap().len(), 6);

        let notes = shell.notes(&format!("sweep sweep.toml --out sweep {flag}"));
        assert_eq!(notes.contains("kept but not used"), flag.is_empty(), "{notes}");
        assert_eq!(fs::read_dir(&runs).unwrap().count(), expected_runs);
        assert!(text(&shell, "sweep/results.csv").contains(",error,seeds,steps"));
        if !flag.is_empty() {
            assert_alike(&values_of_seeds(&shell), &stored_values, "results.csv");
        }
        for (path, contents) in stored_files {
            assert_eq!(fs::read(&path).unwrap(), contents, "{}", path.display());
        }
    }
}

#[test]
fn a_run_that_its_user_named_after_a_seed_is_not_taken_for_a_sweeps() {
    let shell = Shell::new();
    write_sweep(&shell, "");
    shell.run("train pendulum --steps 1 --set run.evaluation_episodes=0 --out runs/sac-seed0");
    let notes = shell.notes("sweep sweep.toml --out .");
    assert!(!notes.contains("another build"), "{notes}");
}

#[test]
fn a_sweep_replaces_only_its_own_folders_results() {
    let shell = Shell::new();
    write_sweep(&shell, "");
    shell.run("sweep sweep.toml --out here");
    for name in ["results.csv", "report.html"] {
        for contents in ["mine", &text(&shell, &format!("here/{name}"))] {
            shell.write(name, contents);
            assert_refused(&mut shell.command("sweep sweep.toml --out ."), "--force");
            assert_eq!(text(&shell, name), contents);
        }
        fs::remove_file(shell.0.path().join(name)).unwrap();
    }
    assert_eq!(fs::read_dir(&shell.0).unwrap().count(), 2);

    shell.write("here/results.csv", "mine");
    assert_refused(&mut shell.command("sweep sweep.toml --out here"), "--force");
    shell.run("sweep sweep.toml --out here --force");
    assert!(text(&shell, "here/results.csv").starts_with("policy,"));
}

use crate::{SMALL, Shell, assert_refused};

#[test]
fn a_run_is_trained_evaluated_watched_and_reported() {
    let shell = Shell::new();
    let [first, second] =
        ["", "--algo sac"].map(|more| shell.run(&format!("{SMALL} --steps 600 {more}")));
    let (first, second) = (first.trim(), second.trim());
    assert!(first.ends_with("intercept-1") && second.ends_with("intercept-2"));

    let lines = shell.json(&format!(
        "eval intercept --policy {first} --policy assign --scenario 15v10 --scenario weave --episodes 20"
    ));
    let names: Vec<_> = lines.iter().map(|line| [&line["policy"], &line["scenario"]]).collect();
    assert_eq!(
        names,
        [[first, "15v10"], ["assign", "15v10"], [first, "weave"], ["assign", "weave"]]
    );
    for key in ["success_rate", "mean_return", "mean_steps", "mean_tagged"] {
        let [low, high] = [0, 1].map(|end| lines[0][format!("{key}_ci")][end].as_f64().unwrap());
        assert!((low..=high).contains(&lines[0][key].as_f64().unwrap()));
    }
    assert_eq!(
        (lines[3]["episodes"].as_u64(), lines[3]["mean_tagged"].as_f64()),
        (Some(20), Some(10.0))
    );

    shell.run(&format!("watch intercept --policy {first} --out replay.html"));
    assert!(String::from_utf8(shell.read("replay.html")).unwrap().contains(">attention<"));
    shell.run(&format!("report {first} {second} --episodes 10"));
    let page = String::from_utf8(shell.read("report.html")).unwrap();
    assert!([first, second, "assign-lead", "Critic loss"].iter().all(|text| page.contains(text)));

    // Attention takes any number of groups; a flat network does not.
    shell.run(&format!("eval intercept --policy {first} --set game.groups_seen=3 --episodes 2"));
    let line = format!("eval intercept --policy {second} --set game.groups_seen=3");
    assert_refused(&mut shell.command(&line), "another observation layout");
}

#[test]
fn evaluation_starts_from_a_runs_saved_settings() {
    let shell = Shell::new();
    shell.run(&format!("{SMALL} --steps 4 --set game.rules.max_steps=3 --out short"));
    for line in shell.json("eval intercept --policy random --policy short --episodes 5") {
        assert_eq!(
            (line["mean_steps"].as_f64(), line["scenario"].as_str()),
            (Some(3.0), Some("custom"))
        );
    }
}

#[test]
fn results_say_how_a_game_differs_from_its_scenario() {
    let shell = Shell::new();
    shell.run(&format!("{SMALL} --steps 4 --set game.training.scattered=0 --out plain"));
    let lines = shell.json("eval intercept --policy plain --policy plain/policy.bin --episodes 2");
    assert_eq!(
        (lines[0]["scenario"].as_str(), lines[0]["changes"].to_string()),
        (Some("20v10"), "{}".into())
    );
    assert_eq!(lines[0]["mean_return"], lines[1]["mean_return"]);

    let line = "eval intercept --policy assign --scenario 10v10 --set game.rules.tag_chance=1 --episodes 2";
    assert_eq!(shell.json(line)[0]["changes"].to_string(), r#"{"game.rules.tag_chance":1.0}"#);
    assert!(shell.run(line).contains("10v10 (rules.tag_chance=1.0)"));
}

#[test]
fn saved_settings_repeat_a_run_as_windows_saves_them() {
    let shell = Shell::new();
    shell.run(&format!("{SMALL} --steps 400 --seed 5 --algo sac --out first"));
    let text = String::from_utf8(shell.read("first/settings.toml")).unwrap();
    shell.write("copy.toml", &format!("\u{feff}{}", text.replace('\n', "\r\n")));
    shell.run("train intercept --config copy.toml --out second");
    assert!(shell.read("first/policy.bin") == shell.read("second/policy.bin"));
}

#[test]
fn the_paper_preset_has_the_papers_settings() {
    let shell = Shell::new();
    shell.run(
        "train intercept --preset paper --steps 1 --set run.evaluation_episodes=0 --out paper",
    );
    let settings: toml::Table = toml::from_slice(&shell.read("paper/settings.toml")).unwrap();
    let learner = &settings["learner"];
    assert_eq!(learner["network"]["hidden"].to_string(), "[256, 256]");
    let keys = ["learning_rate", "batch", "replay", "discount", "temperature", "target_rate"];
    assert_eq!(
        keys.map(|key| learner[key].to_string()),
        ["0.0001", "4096", "1536000", "0.99", "0.2", "0.02"]
    );
}

#[test]
fn a_sweep_writes_a_page_and_a_csv_in_which_names_stay_text() {
    let shell = Shell::new();
    shell.write("small.toml", r#"
        task = "intercept"
        seeds = [0, 1]
        settings.run = { steps = 160, evaluation_episodes = 2 }
        variants = { "=1+<b>" = {}, wild.learner.learning_rate = 1e9, wild.learner.warmup = 1, wild.learner.return_steps = 1 }
        evaluation = { scenarios = ["20v10", "15v10"], episodes = 4 }
        figures = [{ variant = "=1+<b>", paths = true }, { variant = "=1+<b>", lost = true }]
    "#);
    let output = shell.command("sweep small.toml --out here").output().unwrap();
    assert!(
        !output.status.success()
            && String::from_utf8_lossy(&output.stderr).contains("wild, seed 1: training diverged")
    );

    let [page, csv] = ["here/report.html", "here/results.csv"]
        .map(|name| String::from_utf8(shell.read(name)).unwrap());
    assert!(
        page.contains("Failed runs") && page.contains("a lost episode") && !page.contains("<b>")
    );
    for start in [
        "'=1+<b>,,15v10,4,success_rate,",
        "'=1+<b>,1,20v10,4,mean_steps,",
        "assign,,15v10,4,",
        "wild,0,,",
    ] {
        assert!(csv.lines().any(|line| line.starts_with(start)), "no line starts with {start}");
    }
}

#[test]
fn list_names_what_there_is() {
    let text = Shell::new().run("list");
    for name in ["intercept", "gat-sac", "assign-lead", "dodge100", "run.checkpoint_seconds"] {
        assert!(text.contains(name), "{name} is missing");
    }
}

#[test]
fn bad_input_is_named_and_leaves_nothing_behind() {
    let shell = Shell::new();
    shell.write("typo.toml", "[learner]\nbacth = 3");
    shell.write("range.toml", "game.groups_seen = 0");
    shell.write("broken.toml", "seed = 1\n[game");
    for (line, expected) in [
        ("train intercep", "no task `intercep`; choose from intercept"),
        ("train intercept --algo ppo", "no algorithm `ppo`"),
        ("train intercept --preset big", "no preset `big`"),
        ("train intercept --set game.pursuer=3", "did you mean `game.pursuers`?"),
        ("train intercept --set tag_range=3", "did you mean `game.rules.tag_range`?"),
        ("train intercept --set game.pursuers", "not of the form KEY=VALUE"),
        ("train intercept --set game.pursuers=many", "`game.pursuers` cannot be \"many\""),
        ("train intercept --set game.pursuers=0", "is 0, but must be at least 1 and at most 2000"),
        ("train intercept --set learner.discount=nan", "`learner.discount` is NaN"),
        ("train intercept --set learner.replay=9999999999", "`learner.replay` is 9999999999"),
        ("train intercept --config typo.toml", "typo.toml: there is no setting `learner.bacth`"),
        ("train intercept --config range.toml", "range.toml: `game.groups_seen` is 0"),
        ("train intercept --set learner.network={hiden=[3]}", "mean `learner.network.hidden`?"),
        (
            "train intercept --set game.groups_seen=2000 --set game.pursuers=2000 --set learner.worlds=4096",
            "`learner.worlds`",
        ),
        ("eval intercept --policy typo.toml", "typo.toml: this is not a policy file"),
        ("train intercept --config broken.toml", "line 2"),
        ("train intercept --config missing.toml", "cannot read missing.toml"),
        ("train intercept --seconds 0", "`--seconds` is 0"),
        ("train intercept --out typo.toml", "cannot create typo.toml"),
        ("train --resume .", "not a run folder"),
        ("eval intercept --policy best", "no policy `best`"),
        ("eval intercept --scenario 20v10 --scenario 9v9 --json", "no scenario `9v9`"),
        ("eval intercept --episodes 0", "--episodes"),
        ("eval intercept --set learner.batch=1", "only `game.*`"),
        ("watch intercept --out typo.toml", "must end in .html"),
        ("watch intercept --out missing/replay.gif", "cannot write missing"),
    ] {
        assert_refused(&mut shell.command(line), expected);
    }
    let left = std::fs::read_dir(shell.0.path().join("runs")).into_iter().flatten();
    assert_eq!(left.count(), 0);
}

#[test]
fn a_shipped_policy_that_cannot_play_is_left_out_unless_asked_for() {
    let (shell, line) = (Shell::new(), "eval grid --set game.neighbours=8 --episodes 3");
    assert_eq!(shell.json(line).last().unwrap()["policy"], "cost-aware");
    assert_refused(&mut shell.command(&format!("{line} --policy pretrained")), "one of 5 actions");
}

#[test]
fn counts_are_read_as_people_type_them() {
    let shell = Shell::new();
    shell.write("counts.toml", "learner = { replay = 2e3, network.hidden = [1e3, 8] }");
    shell.run(
        "train pendulum --steps 0.01k --config counts.toml --set learner.warmup=1.5M \
        --set run.evaluate_every=2e3 --set learner.batch=1e1 --out run",
    );
    assert_refused(&mut shell.command("train pendulum --set run.steps=100.000"), "a whole number");
    let settings = String::from_utf8(shell.read("run/settings.toml")).unwrap();
    for line in [
        "steps = 10",
        "replay = 2000",
        "hidden = [1000, 8]",
        "warmup = 1500000",
        "evaluate_every = 2000",
        "batch = 10",
    ] {
        assert!(settings.lines().any(|known| known == line), "no `{line}` in {settings}");
    }
    assert_eq!(shell.json("eval cartpole --episodes 1e2")[0]["episodes"], 100);
    for (line, expected) in [
        ("train cartpole --steps 1.5", "expected a whole number"),
        ("train cartpole --set learner.batch=2.5", "expected a whole number"),
        ("train cartpole --set learner.batch=-1", "expected a whole number"),
        ("train cartpole --set run.seconds=10m", "expected a number"),
    ] {
        assert_refused(&mut shell.command(line), expected);
    }
}

#[test]
fn a_folder_that_only_the_finder_has_touched_is_empty() {
    let shell = Shell::new();
    shell.write(".DS_Store", "icons");
    shell.run("train pendulum --steps 2 --out .");
    assert_eq!(shell.read(".DS_Store"), b"icons");
}

#[test]
fn a_run_that_learned_nothing_says_so() {
    let shell = Shell::new();
    for (line, expected) in [
        ("cartpole --steps 500", "the warm-up of 1000 transitions (`learner.warmup`) outlasts"),
        ("pendulum --algo ddpg --steps 100", "warm-up of 200"),
        ("intercept --algo adversarial --steps 16", "warm-up of 1000"),
        ("pendulum --algo a3c --steps 1", "before the policy's first update"),
        ("pendulum --steps 300 --set learner.actor_period=100", "before the policy's first update"),
    ] {
        let notes = shell.notes(&format!("train {line} --set run.evaluation_episodes=0"));
        assert!(notes.contains(expected) && !notes.contains("Trained"), "{line}: {notes}");
    }
    assert!(shell.notes("train --resume runs/cartpole-1 --steps 2000").contains("Trained 1504"));
    assert!(shell.notes("train --resume runs/cartpole-1").contains("already has its 2016 steps"));
}

#[test]
fn what_would_not_fit_in_memory_is_refused_at_once() {
    let shell = Shell::new();
    shell.write("huge.bin", "marl policy 1\n");
    let huge = std::fs::File::options().write(true).open(shell.0.path().join("huge.bin"));
    huge.unwrap().set_len(1_000_000_001).unwrap();
    assert_refused(&mut shell.command("eval cartpole --policy huge.bin"), "limit of 1000 MB");

    let wide = "--set learner.batch=131072 --set learner.network.hidden=[4096,4096]";
    for line in [
        "cartpole --algo a3c --set learner.worlds=4096 --set learner.return_steps=1000",
        "cartpole --algo a3c --set learner.workers=256 --set learner.network.hidden=[4096,4096]",
        &format!("cartpole {wide}"),
        &format!("pendulum {wide}"),
        &format!("pendulum --algo ddpg {wide}"),
        "predator-prey --set learner.batch=131072 --set learner.network.selector=[1024,1024]",
    ] {
        assert_refused(&mut shell.command(&format!("train {line}")), "the limit is 16 GB");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_cap_on_memory_gives_a_refusal_rather_than_an_abort() {
    let script = r#"ulimit -v 3000000; exec "$0" train cartpole --algo a3c --threads 2 \
        --set learner.workers=1 --set learner.worlds=4096 --set learner.return_steps=1000"#;
    let (shell, mut capped) = (Shell::new(), std::process::Command::new("sh"));
    capped.args(["-c", script, env!("CARGO_BIN_EXE_marl")]).current_dir(&shell.0);
    assert_refused(&mut capped, "the system grants less");
}

#[test]
fn files_are_written_after_a_pipe_has_closed() {
    let shell = Shell::new();
    let sweep = "task = 'pendulum'\nseeds = [0]\nsettings.run.steps = 300\nevaluation.episodes = 2";
    shell.write("good.toml", sweep);
    shell.write("bad.toml", &format!("{sweep}\nsettings.learner.learning_rate = 1e30"));
    for (line, status, file) in [
        ("train grid --set game.neighbours=8 --steps 1 --out run", 0, "run/policy.bin"),
        ("report run --episodes 2", 0, "run/report.html"),
        ("watch grid --set game.neighbours=8 --out replay.svg", 0, "replay.svg"),
        ("sweep good.toml --out good", 0, "good/results.csv"),
        ("sweep bad.toml --out bad", 1, "bad/results.csv"),
    ] {
        assert_eq!(shell.status_unheard(line), Some(status), "{line}");
        assert!(!shell.read(file).is_empty());
    }
    for line in ["list", "eval cartpole --episodes 2", "eval cartpole --episodes 2 --json"] {
        assert_eq!(shell.status_unheard(line), Some(0), "{line}");
    }
}

#[test]
fn a_replay_or_a_report_replaces_only_its_like() {
    let shell = Shell::new();
    shell.run("train pendulum --steps 2 --out run");
    let watch = "watch grid --policy replan";
    for (command, file) in [
        (watch, "a.html"),
        (watch, "a.gif"),
        (watch, "a.svg"),
        ("report run --episodes 1", "b.html"),
    ] {
        let line = format!("{command} --out {file}");
        shell.write(file, "mine");
        assert_refused(&mut shell.command(&line), "--force");
        assert_eq!(shell.read(file), b"mine");
        shell.run(&format!("{line} --force"));
        assert_ne!(shell.read(file), b"mine");
        shell.run(&line);
    }
}

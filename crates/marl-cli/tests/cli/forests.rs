//! `marl forest`

use crate::{Shell, assert_refused};

/// The kind follows from the size alone.
fn shell() -> Shell {
    let shell = Shell::new();
    let row = |i: usize| {
        format!(
            "{i};{},5;{};{}\r\n",
            i * 7 % 30,
            ["red", "blue"][i % 2],
            if i * 7 % 30 < 15 { "small" } else { "=big" }
        )
    };
    shell.write(
        "train.csv",
        &format!(
            "\u{feff}Shapes;;;\r\nid;size;colour;kind\r\n{}30;1;red;\r\n",
            (0..30).map(row).collect::<String>()
        ),
    );
    shell
}

#[test]
fn a_forest_is_trained_explained_scored_and_used() {
    let shell = shell();
    let said = shell.run("forest train train.csv --out model");
    for line in [
        "Class `kind`: =big (15), small (15)",
        "Numeric: size\n",
        "Nominal: colour (2 labels)",
        "Rows: 30, and 1 left out",
    ] {
        assert!(said.contains(line), "{said}");
    }
    assert_eq!(shell.json("forest eval model train.csv")[0]["accuracy"], 1.0);
    assert!(shell.json("forest cv train.csv --folds loo")[0]["accuracy"].as_f64() > Some(0.9));
    assert_eq!(shell.json("forest importance model train.csv")[0]["attribute"], "size");
    assert!(shell.run("forest tree model --depth 1").starts_with("size < 1"));

    shell.write("new.csv", "Colour,prediction,SIZE\ngreen,\"a, b\",2\nred,@home,28\n");
    let expected = "Colour,prediction,SIZE,prediction_2,probability_=big,probability_small\ngreen,\"a, b\",2,small,0,1\nred,'@home,28,'=big,1,0\n";
    assert_eq!(shell.run("forest predict model new.csv"), expected);

    shell.run("forest study train.csv --test train.csv --trees 1,20 --seeds 1,2 --out study.html");
    assert_eq!(String::from_utf8(shell.read("study.html")).unwrap().matches("<figure>").count(), 4);
}

#[test]
fn parts_from_any_threads_merge_into_the_same_file() {
    let shell = shell();
    shell.run("forest train train.csv --out whole --threads 1");
    for part in 1..=3 {
        shell.run(&format!(
            "forest train train.csv --out part{part} --part {part}/3 --threads {part}"
        ));
    }
    shell.run("forest merge part3 part1 part2 --out merged");
    assert_eq!(shell.read("merged"), shell.read("whole"));
    assert_refused(&mut shell.command("forest merge part1 part2 --out short"), "a part is missing");
    assert_refused(
        &mut shell.command("forest merge part1 part3 --out short"),
        "tree 33 is in none",
    );
}

#[test]
fn mistakes_are_named_and_cost_no_file() {
    let shell = shell();
    let before = shell.read("train.csv");
    shell.run("forest train train.csv --out model");
    shell.write("short.csv", "colour\nred\n");
    for (line, expected) in [
        ("train train.csv --out train.csv", "it is also an input"),
        ("train train.csv --out m --class size", "is continuous"),
        ("train train.csv --out m --ignore shade", "column `shade`: there is no such column"),
        ("cv train.csv --trees 0", "`trees` is 0"),
        ("cv train.csv --folds 31", "`folds` is 31"),
        ("predict model short.csv", "line 1, column `size`"),
        ("predict train.csv model", "this is not a forest file"),
    ] {
        assert_refused(&mut shell.command(&format!("forest {line}")), expected);
    }
    assert_eq!(shell.read("train.csv"), before);
}

#[test]
fn every_command_takes_the_flags_that_say_how_a_file_is_written() {
    let shell = Shell::new();
    let row = |i: usize| {
        let hours = if i == 3 { "-999".to_owned() } else { format!("{},250", i % 3) };
        format!(
            "0{}/0{}/2024  {hours} {}\n",
            i % 9 + 1,
            i / 9 + 1,
            if i < 18 { "\u{e9}t\u{e9}" } else { "hiver" }
        )
    };
    let latin1 =
        Vec::from_iter((0..36).map(row).collect::<String>().chars().map(|letter| letter as u8));
    std::fs::write(shell.0.path().join("days.data"), latin1).unwrap();

    // Each refusal names the next flag that is needed.
    let mut flags = String::from("--missing -999 --decimal comma");
    for (named, flag) in [
        ("`--encoding windows-1252`", "--encoding windows-1252 --separator blanks"),
        ("`--date-format %d/%m/%Y`", "--date-format %d/%m/%Y"),
        ("`--no-header`", "--no-header"),
    ] {
        assert_refused(&mut shell.command(&format!("forest cv days.data {flags}")), named);
        flags = format!("{flags} {flag}");
    }
    let said = shell.run(&format!("forest train days.data --out model {flags}"));
    assert!(said.contains("column 2 (1 missing)") && said.contains("Rows: 36"), "{said}");
    assert_eq!(shell.json(&format!("forest eval model days.data {flags}"))[0]["accuracy"], 1.0);
    let first = &shell.json(&format!("forest importance model days.data {flags}"))[0];
    assert_eq!((&first["attribute"], &first["out_of_bag"]), (&"column 1".into(), &true.into()));
    let predicted = shell.run(&format!("forest predict model days.data {flags}"));
    assert!(
        predicted.lines().nth(4).unwrap().starts_with("04/01/2024 -999 été été "),
        "{predicted}"
    );
    shell.run(&format!(
        "forest study days.data --test days.data --trees 2 --seeds 1 --out s.html {flags}"
    ));

    shell.write("one.csv", "01/02/2024,1.5\n");
    assert_refused(&mut shell.command("forest predict model one.csv"), "`--no-header`");
    // The forest remembers the date format and the decimal comma.
    assert_refused(&mut shell.command("forest predict model one.csv --no-header"), "`--decimal`");
    let predicted = shell.run("forest predict model one.csv --no-header --decimal point");
    assert!(predicted.contains("\n01/02/2024,1.5,"), "{predicted}");
}

#[test]
fn an_output_replaces_only_its_own_kind_unless_forced() {
    let shell = shell();
    shell.run("forest train train.csv --out part");
    for (command, out) in [
        ("train train.csv", "a.csv"),
        ("merge part", "b.csv"),
        ("study train.csv --trees 2 --seeds 1 --folds 2", "c.html"),
    ] {
        let line = format!("forest {command} --out {out}");
        shell.write(out, "<title>Mine</title>");
        assert_refused(&mut shell.command(&line), "--force");
        assert_eq!(shell.read(out), b"<title>Mine</title>");
        shell.run(&format!("{line} --force"));
        assert_ne!(shell.read(out), b"<title>Mine</title>");
        shell.run(&line);
        shell.write(out, "");
        shell.run(&line);
    }
    let over_input = "forest train train.csv --out train.csv --force";
    assert_refused(&mut shell.command(over_input), "it is also an input");
}

#[test]
fn files_are_written_after_the_terminal_has_gone() {
    let shell = shell();
    for (command, out) in [
        ("train train.csv", "model"),
        ("merge model", "merged"),
        ("study train.csv --test train.csv --trees 2 --seeds 1 --folds 2", "study.html"),
    ] {
        let (reader, closed) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = shell.command(&format!("forest {command} --out {out}"));
        let status = command.stdout(closed.try_clone().unwrap()).stderr(closed).status().unwrap();
        assert!(status.success() && !shell.read(out).is_empty(), "{out}: {status}");
    }
}

#[test]
fn scores_show_the_commonest_classs_share_and_wekas_rules_are_one_flag() {
    let shell = Shell::new();
    let row = |i: usize| format!("{},{}\n", i * 7 % 50, ["x,yes", ",no", ",no", ",no"][i % 4]);
    shell.write(
        "ticks.csv",
        &format!("age,member,discount\n{}", String::from_iter((0..100).map(row))),
    );
    let scores = &shell.json("forest cv ticks.csv")[0];
    assert_eq!([&scores["accuracy"], &scores["commonest_share"]], [1.0, 0.75]);
    for command in ["forest cv ticks.csv", "forest train ticks.csv --out model"] {
        assert!(shell.run(command).contains("the commonest class, `no`, has 75.0%"));
    }
    // By WEKA's rules a blank means nothing, so the column has one label.
    assert!(shell.json("forest cv ticks.csv --rules weka")[0]["accuracy"].as_f64() < Some(0.9));
}

#[test]
fn a_forest_remembers_how_its_cells_were_spelled() {
    let shell = Shell::new();
    let row = |i: usize| match i % 3 {
        0 => format!("-999,01/{:02}/2024,unknown\n", i % 12 + 1),
        1 => format!("{i},12/01/2024,early\n"),
        _ => format!("{i},01/12/2024,late\n"),
    };
    shell.write("train.csv", &format!("size,day,kind\n{}", String::from_iter((0..60).map(row))));
    shell.write("new.csv", "size,day\n-999,01/05/2024\n7,11/01/2024\n7,02/12/2024\n");
    let flags = "--missing -999 --date-format day=%d/%m/%Y";
    shell.run(&format!("forest train train.csv --out model {flags}"));
    let predicted = shell.run("forest predict model new.csv");
    assert_eq!(predicted, shell.run(&format!("forest predict model new.csv {flags}")));
    assert!(
        predicted.contains("2024,unknown") && predicted.contains("02/12/2024,late"),
        "{predicted}"
    );
}

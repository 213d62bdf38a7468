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

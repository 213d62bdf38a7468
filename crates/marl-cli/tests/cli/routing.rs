//! `marl route`

use crate::{Shell, assert_refused};

const STOPS: &str = "name,x,y,drone\na,4,0,no\nDepot,0,0,\nb,4,3,yes\n";

#[test]
fn a_route_is_printed_drawn_and_checked_again() {
    let shell = Shell::new();
    shell.write("stops.csv", STOPS);
    // The truck drives 4 out and 4 back, and the drone's flight fits within either.
    let [plan] = shell.json("route stops.csv --no-loops --svg map.svg").try_into().unwrap();
    assert_eq!(
        (&plan["cost"], &plan["truck_only_cost"], &plan["depot"]),
        (&8.0.into(), &12.0.into(), &1.into())
    );
    assert!(shell.read("map.svg").starts_with(b"<svg"));
    assert!(shell.run("route stops.csv --range 5").contains("saves 0.0%"));
    assert_eq!(
        shell.json("route stops.csv --policy pretrained --samples 16 --polish")[0]["cost"],
        8.0
    );

    shell.write("tour.json", &plan.to_string());
    assert_eq!(shell.json("route stops.csv --tour tour.json")[0]["cost"], 8.0);
    assert_refused(
        &mut shell.command("route stops.csv --tour tour.json --flight-limit 3"),
        "over the flight limit of 3",
    );
    shell.write("truck.json", r#"{"operations": [{"truck": [1, 2, 0, 1], "drone": null}]}"#);
    assert_eq!(shell.json("route stops.csv --tour truck.json --split")[0]["cost"], 8.0);
}

#[test]
fn bad_arguments_are_refused_before_the_search() {
    let shell = Shell::new();
    shell.write("stops.svg", STOPS);
    for (arguments, expected) in [
        ("--svg ./stops.svg", "it is also an input"),
        ("--svg map.png", "must end in .svg"),
        ("--seconds 0", "`seconds` is 0.0"),
        ("--instance 2", "`--instance` is 2"),
        ("--depot nowhere", "no stop is called so"),
        ("--drone-speed 0", "`drone_speed` is 0.0"),
    ] {
        assert_refused(&mut shell.command(&format!("route stops.svg {arguments}")), expected);
    }
    assert_eq!(shell.read("stops.svg"), STOPS.as_bytes());
}

#[test]
#[cfg(unix)]
fn ctrl_c_prints_the_best_tour_so_far() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let shell = Shell::new();
    shell.write(
        "stops.csv",
        &(0..400).fold("x,y\n".to_owned(), |text, i| format!("{text}{},{}\n", i * i % 101, i % 37)),
    );
    let mut command = shell.command("route stops.csv --seconds 1000 --json");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The first line of progress shows that it is listening.
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    progress.next();
    Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    shell.write("tour.json", &String::from_utf8(output.stdout).unwrap());
    assert!(shell.json("route stops.csv --tour tour.json")[0]["saving"].as_f64() > Some(0.0));
}

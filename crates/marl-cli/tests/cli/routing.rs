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
fn each_flag_that_a_refusal_names_gets_the_file_read() {
    let shell = Shell::new();
    let town = "Depot,47.6,-122.33\nBakery,47.62,-122.3\nSchool,47.65,-122.35\n";
    let cost = |line: &str| shell.json(&format!("{line} --iterations 1e3"))[0]["cost"].clone();
    shell.write("plain.csv", &format!("name,lat,lon\n{town}"));
    let plain = cost("route plain.csv");
    for (header, last_row, flags) in [
        ("name,lat,lon", "Inn,,", "--skip-unplaced"),
        ("name,y,x", "", "--xy-unit degrees"),
        ("Kunde,Breite,Laenge", "", "--latitude Breite --longitude Laenge --name Kunde"),
    ] {
        shell.write("stops.csv", &format!("{header}\n{town}{last_row}"));
        assert_refused(&mut shell.command("route stops.csv"), flags.split(' ').next().unwrap());
        assert_eq!(cost(&format!("route stops.csv {flags}")), plain);
    }

    shell.write("far.csv", &format!("name,lat,lon\n{town}Farm,47.6,122.3"));
    assert_refused(&mut shell.command("route far.csv"), "--allow-far-stops");
    assert!(cost("route far.csv --allow-far-stops").as_f64() > Some(10_000.0));

    shell.write("times.csv", ",0,1,2\n0,0,300,480\n1,300,0,240\n2,540,240,0");
    assert_refused(&mut shell.command("route times.csv"), "--truck-only");
    assert_eq!(cost("route times.csv --truck-only --truck-times-unit s"), 17.0);

    let western = b"name,x,y\nDepot,0,0\nCaf\xe9,3,4\n";
    std::fs::write(shell.0.path().join("western.csv"), western).unwrap();
    assert_refused(&mut shell.command("route western.csv"), "--encoding");
    assert_eq!(shell.json("route western.csv --encoding windows-1252")[0]["names"][1], "Café");
}

#[test]
fn a_flight_limit_counts_the_wait_for_the_truck_with_every_method() {
    let shell = Shell::new();
    shell.write("stops.csv", STOPS);
    // A flight's legs take 4. On the way out, the truck is ready for it only after 4 + 3.
    for method in ["--iterations 2k", "--policy pretrained --samples 1e2"] {
        let line = format!("route stops.csv --no-loops --stop-time 3 {method} --flight-limit");
        assert_eq!(shell.json(&format!("{line} 3.9"))[0]["saving"], 0.0);
        let [plan] = shell.json(&format!("{line} 6")).try_into().unwrap();
        // So the drone flies on the way home, where the truck makes no stop.
        assert_eq!(plan["operations"][1], serde_json::json!({"truck": [0, 1], "drone": 2}));
    }
}

#[test]
fn a_map_replaces_only_a_map() {
    let shell = Shell::new();
    shell.write("stops.csv", STOPS);
    let logo = "<svg xmlns=\"http://www.w3.org/2000/svg\">\n<title>Our logo</title></svg>";
    shell.write("logo.svg", logo);
    assert_refused(&mut shell.command("route stops.csv --svg logo.svg"), "--force");
    assert_eq!(shell.read("logo.svg"), logo.as_bytes());

    shell.run("route stops.csv --svg logo.svg --force");
    let first = shell.read("logo.svg");
    shell.run("route stops.csv --svg logo.svg --truck-only");
    assert!(first != logo.as_bytes() && shell.read("logo.svg") != first);
}

#[test]
fn the_map_is_written_although_nobody_reads_the_output() {
    let shell = Shell::new();
    shell.write("stops.csv", "x,y,remark\n0,0,a\n3,4,b\n");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = shell.command("route stops.csv --svg map.svg");
    let status = command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
    assert!(status.success());
    assert!(shell.read("map.svg").ends_with(b"</svg>"));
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

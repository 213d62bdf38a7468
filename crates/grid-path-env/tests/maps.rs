//! Maps as they are drawn, their water, and the trips that are played on them.

use grid_path_env::*;
use marl_core::evaluation::evaluate;
use marl_core::settings::{Overrides, Section};
use marl_core::{Game, Rng, Task};
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

/// A folder for `a.map` and `a.scen`.
struct Files(TempDir);

impl Files {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Each trip is a map's name, the start and the goal, and the length.
    fn task(&self, rows: &[&str], trips: &[(&str, [i32; 4], f64)]) -> GridPath {
        let save = |name: &str, text: String| {
            std::fs::write(self.0.path().join(name), text).unwrap();
            self.0.path().join(name).display().to_string()
        };
        let (width, height) = (rows[0].len(), rows.len());
        let lines = trips.iter().map(|(name, [x, y, goal_x, goal_y], length)| {
            format!("0\t{name}\t{width}\t{height}\t{x}\t{y}\t{goal_x}\t{goal_y}\t{length}\n")
        });
        let lines: String = lines.collect();
        GridPath {
            map: save("a.map", map_text(rows)),
            trips: save("a.scen", format!("version 1\n{lines}")),
            ..GridPath::default()
        }
    }
}

fn map_text(rows: &[&str]) -> String {
    format!("type octile\nheight {}\nwidth {}\nmap\n{}", rows.len(), rows[0].len(), rows.join("\n"))
}

/// From the top left to the top right it is 6, with 4 neighbours or 8.
const BEND: [&str; 2] = ["...@.", ".@..."];
const ACROSS: [i32; 4] = [0, 0, 4, 0];

fn stays_as_drawn(mut game: GridGame) -> bool {
    let drawn = Grid::parse(&map_text(&BEND)).unwrap();
    let mut rng = Rng::seed_from_u64(0);
    (0..30).all(|_| {
        game.reset(&mut rng);
        (0..20).all(|_| {
            game.play(STAY, &mut rng);
            *game.grid() == drawn
        })
    })
}

#[test]
fn a_map_stays_as_drawn_unless_flips_are_asked_for() {
    let files = Files::new();
    let mut task = files.task(&BEND, &[("a.map", ACROSS, 6.0)]);
    task.training.flip_factors = vec![1.0, 2.0];
    let set = |text, task: &GridPath| Overrides::assignment(text).unwrap().apply(task.clone());
    let saved = |task| Overrides::of(task).apply(GridPath::default()).unwrap();
    assert!(stays_as_drawn(task.game()) && stays_as_drawn(task.training_game()));
    assert!(stays_as_drawn(saved(&task).game()));

    let asked = [
        GridPath { p_flip: 0.1, ..task.clone() },
        set("p_flip=0.1", &task).unwrap(),
        task.in_scenario("0.10").unwrap(),
    ];
    for task in &asked {
        assert!(!stays_as_drawn(task.game()) && !stays_as_drawn(saved(task).game()));
        assert!(task.notes()[0].contains("while `game.p_flip` is 0.1, its walls do not stay"));
        assert!(stays_as_drawn(set("p_flip=auto", task).unwrap().game()));
    }
    for bad in ["p_flip=-1", "p_flip=nan", "p_flip=-inf", "p_flip=often"] {
        assert!(set(bad, &task).unwrap_err().to_string().contains("p_flip"));
    }
}

#[test]
fn results_are_labelled_by_the_rate_that_was_played() {
    let label = |task: GridPath, scenario| task.label(scenario).unwrap().to_string();
    let plain = GridPath::default;
    assert_eq!(label(plain(), None), "0.10");
    assert_eq!(label(GridPath { p_flip: 0.04, ..plain() }, None), "0.04");
    assert_eq!(label(GridPath { p_flip: 0.5, ..plain() }, Some("0.04")), "0.04 (p_flip=0.5)");
    assert_eq!(label(GridPath { size: 9, ..plain() }, None), "custom (size=9)");
    let on_map = label(GridPath { map: "a.map".into(), ..plain() }, None);
    assert_eq!(on_map, "custom (map=\"a.map\", p_flip=0.0)");
    let flipping = label(GridPath { map: "a.map".into(), p_flip: 0.1, ..plain() }, None);
    assert_eq!(flipping, "custom (map=\"a.map\", p_flip=0.1)");
}

#[test]
fn trips_that_cannot_be_played_are_skipped_and_counted() {
    let files = Files::new();
    let cut_off = ("a.map", [0, 0, 3, 0], 0.0);
    let into_a_wall = ("a.map", [0, 0, 2, 0], 0.0);
    let at_goal = ("a.map", [1, 0, 1, 0], 0.0);
    let sound = ("a.map", [0, 0, 1, 0], 1.0);
    let task = files.task(&["..@."], &[cut_off, sound, into_a_wall, at_goal]);
    task.check().unwrap();
    let counts =
        "skipped 3 of 4 trips: 2 with no path and a length of 0, and 1 with the start at the goal";
    assert_eq!(task.notes(), [format!("{}: {counts}", task.trips)]);
    let summary = evaluate(&task.game(), &[&Planner::replan()], 50, 0).unwrap();
    assert_eq!((summary.value("success_rate"), summary.value("mean_cost")), (Some(1.0), Some(2.0)));

    let message = files.task(&["..@."], &[cut_off]).check().unwrap_err().to_string();
    assert!(message.ends_with("no trip to play: 1 with no path and a length of 0"), "{message}");
}

#[test]
fn a_diagonal_needs_four_cells_of_one_terrain() {
    let diagonal = Some(2f64.sqrt());
    for (rows, expected) in [
        ([".W", ".."], Some(2.0)),
        ([".W", "W."], None),
        (["W.", "WW"], Some(2.0)),
        (["W.", ".W"], None),
        (["WW", "W."], Some(2.0)),
        (["W.", ".."], Some(2.0)),
        (["WW", "WW"], diagonal),
        ([".S", "G."], diagonal),
    ] {
        let grid = Grid::parse(&map_text(&rows)).unwrap();
        let length = grid.shortest_length([0, 0], [1, 1], Neighbours::Eight);
        let rounded = |length: f64| (length * 1e6).round();
        assert_eq!(length.map(rounded), expected.map(rounded), "{rows:?}");
    }
}

#[test]
fn exactly_the_trips_that_a_search_completes_are_played() {
    let (files, mut rng) = (Files::new(), Rng::seed_from_u64(0));
    let trips: Vec<_> = (0..25 * 25)
        .map(|ends| ("a.map", [ends % 5, ends / 5 % 5, ends / 25 % 5, ends / 125], 0.0))
        .collect();
    for _ in 0..30 {
        let mut row =
            || (0..5).map(|_| ['.', '.', 'W', 'W', '@'][rng.random_range(0..5)]).collect();
        let rows: [String; 5] = [(); 5].map(|()| row());
        let rows = rows.each_ref().map(String::as_str);
        let grid = Grid::parse(&map_text(&rows)).unwrap();
        let skipped = trips.iter().filter(|&&(_, [x, y, goal_x, goal_y], _)| {
            grid.shortest_length([x, y], [goal_x, goal_y], Neighbours::Eight) <= Some(0.0)
        });
        let expected = format!("skipped {} of 625 trips", skipped.count());
        assert!(files.task(&rows, &trips).notes()[0].contains(&expected), "{rows:?}");
    }
}

#[test]
fn trips_for_another_map_are_pointed_out() {
    let files = Files::new();
    let notes = |name, ends, length| {
        let task = files.task(&BEND, &[("a.map", [0, 0, 1, 0], 1.0), (name, ends, length)]);
        task.check().map(|()| task.notes().concat()).map_err(|error| error.to_string())
    };
    for name in ["a.map", "maps/dao/a.map", "C:\\my maps\\A.MAP", "a"] {
        assert_eq!(notes(name, ACROSS, 6.0), Ok(String::new()));
    }
    let note = notes("maps/other.map", ACROSS, 6.0).unwrap();
    assert!(note.contains("line 3 is for another map, `other.map`"), "{note}");
    let message = notes("maps/other.map", [0, 0, 3, 0], 3.0).unwrap_err();
    assert!(message.contains("is blocked; is this the map `other.map`"), "{message}");
    assert!(notes("a.map", ACROSS, 4.0).unwrap().contains("line 3 states a length of 4"));
}

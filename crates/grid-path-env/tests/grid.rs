//! The rules, the planners and the maps. The public maps are in `maps` under the folder `MARL_DATA`.

use std::path::{Path, PathBuf};

use grid_path_env::*;
use marl_core::evaluation::{Summary, evaluate};
use marl_core::game::{Observation, Outcome};
use marl_core::settings::Section;
use marl_core::{Game, Policy, Rng, Task};
use rand::SeedableRng;
use rayon::prelude::*;

const HEADER: &str = "type octile\nheight 3\nwidth 4\nmap\n";

/// A still map of 4 x 3 with one trip, from the top left to the top right.
fn on_map(rows: &str, neighbours: Neighbours) -> marl_core::Result<GridPath> {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).display().to_string()
    };
    let (map, trips) = (
        save("a.map", &format!("{HEADER}{rows}")),
        save("a.scen", "version 1\n0\tmy a.map\t4\t3\t0\t0\t3\t0\t5"),
    );
    let task =
        GridPath { map, trips, neighbours, p_flip: 0.0, max_steps: 8, ..GridPath::default() };
    task.check().map(|()| task)
}

fn play(task: &GridPath, policy: &dyn Policy<GridGame>, episodes: usize) -> Summary {
    evaluate(&task.game(), &[policy], episodes, 0).unwrap()
}

#[test]
fn the_game_keeps_the_contract() {
    let training = Training {
        flip_factors: vec![0.0, 20.0],
        size_factors: vec![1, 3],
        shaped: true,
        ..Training::default()
    };
    let eight = GridPath { neighbours: Neighbours::Eight, training, ..GridPath::default() };
    for game in [
        GridPath { view: View::Whole, size: 9, ..GridPath::default() }.game(),
        eight.training_game(),
    ] {
        marl_core::game::check(&game).unwrap();
    }
}

#[test]
fn costs_follow_a_hand_calculation() {
    let [up, down, left, right, stay, _, up_right, _, down_right] = MOVES;
    let costs = |neighbours, moves: &[Move]| {
        let (mut game, mut rng) =
            (on_map(".@..\n....\n....", neighbours).unwrap().game(), Rng::seed_from_u64(0));
        game.reset(&mut rng);
        moves.iter().map(|&step| game.play(step, &mut rng)).unzip::<_, _, Vec<_>, Vec<_>>()
    };
    // A wall, the edge, and five moves. Delay starts after three steps.
    let (paid, outcomes) = costs(Neighbours::Four, &[right, up, down, right, right, right, up]);
    assert_eq!(
        (paid, outcomes[6]),
        (vec![10.0, 10.0, 2.0, 3.0, 3.0, 3.0, 3.0], Outcome::Terminated)
    );
    let (paid, outcomes) =
        costs(Neighbours::Four, &[stay, stay, stay, stay, stay, stay, stay, left]);
    assert_eq!(
        (paid, outcomes[7]),
        (vec![0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 111.0], Outcome::Truncated)
    );
    // The first diagonal would cut a corner.
    let (paid, _) = costs(Neighbours::Eight, &[down_right, down, right, right, up_right]);
    assert_eq!(paid, [10.0, 2.0, 2.0, 3.0, 1.0 + 2.0 * 2f64.sqrt()]);
}

#[test]
fn generated_grids_have_13_blocked_cells_and_the_papers_68_numbers() {
    let (mut game, mut rng) =
        (GridPath { view: View::Whole, ..GridPath::default() }.game(), Rng::seed_from_u64(1));
    let (space, mut row) = (game.teams().remove(0).observation, [0.0; 68]);
    for _ in 0..2000 {
        game.reset(&mut rng);
        game.observe(0, &mut Observation::new(&space, &mut row));
        let [start, goal] = game.ends();
        assert!(game.grid().shortest_length(start, goal, Neighbours::Four) > Some(0.0));
        assert_eq!(row[..4], [start[0], start[1], goal[0], goal[1]].map(|x| x as f32 / 8.0));
        assert_eq!(row[4..].iter().sum::<f32>(), 13.0);
        assert!((0..64).all(
            |cell| (row[4 + cell as usize] == 0.0) == game.grid().is_free([cell % 8, cell / 8])
        ));
    }
}

#[test]
fn the_planners_reproduce_a_separate_programs_results() {
    // Success in percent, cost and collisions, over 20,000 episodes there as here.
    for (p_flip, replan, wait_aware) in [
        (0.0, [100.0, 12.6, 0.0], [100.0, 12.6, 0.0]),
        (0.02, [97.0, 20.1, 0.11], [97.8, 19.7, 0.12]),
        (0.1, [90.6, 39.3, 0.63], [98.5, 31.2, 0.74]),
        (0.2, [86.0, 55.3, 1.39], [99.1, 40.7, 1.64]),
    ] {
        for (planner, theirs) in [(Planner::replan(), replan), (Planner::wait_aware(), wait_aware)]
        {
            let summary = play(&GridPath { p_flip, ..GridPath::default() }, &planner, 20_000);
            for (((name, ours), theirs), (scale, rounding)) in
                summary.metrics.iter().zip(theirs).zip([(100.0, 0.05), (1.0, 0.05), (1.0, 0.005)])
            {
                // The interval is about 4 deviations wide, which is about 3 of the difference's.
                let allowed = scale * (ours.interval[1] - ours.interval[0]) * 1.1 + rounding;
                assert!(
                    (scale * ours.value - theirs).abs() <= allowed,
                    "{name} at {p_flip}: {ours:?}, not {theirs}"
                );
            }
        }
    }
}

#[test]
fn rrt_always_arrives_on_a_still_grid_but_not_by_the_shortest_way() {
    for neighbours in [Neighbours::Four, Neighbours::Eight] {
        let task = GridPath { p_flip: 0.0, neighbours, ..GridPath::default() };
        let [rrt, replan] =
            [Planner::rrt(), Planner::replan()].map(|planner| play(&task, &planner, 500));
        assert_eq!(
            (rrt.value("success_rate"), rrt.value("mean_collisions")),
            (Some(1.0), Some(0.0))
        );
        assert!(rrt.value("mean_cost") > replan.value("mean_cost"));
    }
}

#[test]
fn faulty_maps_and_unreachable_goals_are_named() {
    for (rows, expected) in [
        (".@..\n.T..\n.O..", "a.scen: line 2: the goal [3, 0] cannot be reached"),
        (".WW.\nWWWW\n....", "cannot be reached"),
        ("...@\n....\n....", "line 2: the goal [3, 0] is blocked"),
        ("....\n...\n....", "a.map: line 6: this row has 3 cells"),
        ("....\n..x.\n....", "line 6: cell 3 is 'x'"),
        ("....\n....", "line 6: the map ends after 2 of its 3 rows"),
        ("....\n....\n....\n....", "line 8: the map goes on"),
    ] {
        let message = on_map(rows, Neighbours::Eight).unwrap_err().to_string();
        assert!(message.contains(expected), "`{message}` does not say `{expected}`");
    }
    assert!(
        Grid::parse("height 1000000000\nwidth 9\nmap")
            .unwrap_err()
            .to_string()
            .starts_with("line 1: the height is")
    );
    let [open, walled] = ["....\n....\n....", "....\n.@..\n...."]
        .map(|rows| on_map(rows, Neighbours::Four).unwrap().fingerprint());
    assert!(open != walled && GridPath::default().fingerprint().is_empty());
    assert!(on_map("WWSG\r\n\r\n....\r\n....\r\n", Neighbours::Four).is_ok());
}

#[test]
#[ignore = "needs MARL_DATA"]
fn a_star_reproduces_every_published_length() {
    let folder =
        PathBuf::from(std::env::var_os("MARL_DATA").expect("MARL_DATA is set")).join("maps");
    let names = std::fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> = names.filter(|name| name.ends_with(".scen")).collect();
    assert_eq!(names.len(), 8);
    for name in names {
        let grid = Grid::read(
            &folder.join(Path::new(&name.replace("-even-10.scen", ".map").replace(".scen", ""))),
        )
        .unwrap();
        grid.read_trips(&folder.join(&name)).unwrap().par_iter().for_each(|trip| {
            let length = grid.shortest_length(trip.start, trip.goal, Neighbours::Eight).unwrap();
            assert!((length - trip.length).abs() < 1e-3, "{name}: {trip:?}, not {length}");
        });
    }
}

#[test]
#[cfg(feature = "learn")]
fn the_shipped_policy_arrives_and_costs_a_tenth_less_than_wait_aware() {
    let policy = hdmadrl::pretrained(&marl_core::DeviceKind::Cpu.open().unwrap()).unwrap();
    for scenario in GridPath::scenarios() {
        let task = GridPath::default().in_scenario(scenario.name).unwrap();
        let (ours, planner) =
            (play(&task, &policy, 3000), play(&task, &Planner::wait_aware(), 3000));
        assert!(
            ours.value("success_rate") >= Some(if task.flip_rate() == 0.0 { 0.992 } else { 0.97 }),
            "{ours:?}"
        );
        assert!(
            task.p_flip < 0.1
                || ours.value("mean_cost") < planner.value("mean_cost").map(|cost| 0.9 * cost)
        );
    }
}

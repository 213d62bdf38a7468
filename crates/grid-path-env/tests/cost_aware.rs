//! The planner `cost-aware`, against exact value iteration, hand calculations and the other planners.

use grid_path_env::*;
use marl_core::Task;
use marl_core::evaluation::{Summary, evaluate};
use marl_core::settings::Section;

fn play(task: &GridPath, planner: &Planner, episodes: usize) -> Summary {
    evaluate(&task.game(), &[planner], episodes, 0).unwrap()
}

fn cost(task: &GridPath, planner: &Planner, episodes: usize) -> f64 {
    play(task, planner, episodes).value("mean_cost").unwrap()
}

/// The one trip from the top left of a map to its top right.
fn on_map(rows: &[&str], task: GridPath) -> GridPath {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, text: String| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).display().to_string()
    };
    let (width, height) = (rows[0].len(), rows.len());
    let task = GridPath {
        map: save("a.map", format!("height {height}\nwidth {width}\nmap\n{}", rows.join("\n"))),
        trips: save("a.scen", format!("0 a.map {width} {height} 0 0 {} 0 0", width - 1)),
        ..task
    };
    task.check().unwrap();
    task
}

/// The least expected cost of that trip that any policy can have, by value iteration over the time,
/// the agent's cell and every pattern of the whole grid. It shares no code with the game.
fn optimal_cost(rows: &[&str], task: &GridPath) -> f64 {
    let (width, height) = (rows[0].len() as i32, rows.len() as i32);
    let (cells, goal) = ((width * height) as usize, width as usize - 1);
    let Costs { moving, delay, collision, failure } = task.costs;
    let index = |x: i32, y: i32| {
        ((0..width).contains(&x) && (0..height).contains(&y)).then(|| (y * width + x) as usize)
    };
    // By the agent's cell, and then by a bit for each blocked cell.
    let mut values = vec![vec![failure; 1 << cells]; cells];
    for time in (0..task.max_steps).rev() {
        values[goal].fill(0.0);
        let delay = if time as usize >= goal { delay } else { 0.0 };
        let best_from = |agent: usize| {
            let (x, y) = (agent as i32 % width, agent as i32 / width);
            let mut best = vec![f64::INFINITY; 1 << cells];
            for &[dx, dy] in task.neighbours.actions() {
                let Some(target) = index(x + dx, y + dy) else { continue };
                let crossed = [index(x + dx, y), index(x, y + dy), Some(target)];
                let crossed = crossed.iter().flatten().fold(0, |bits, cell| bits | 1 << cell);
                let after_flips = |flipped: usize| {
                    let blocked = flipped & !(1 << agent) & !(1 << goal);
                    match blocked & crossed {
                        0 => moving * f64::from(dx).hypot(dy.into()) + values[target][blocked],
                        _ => collision + values[agent][blocked],
                    }
                };
                let mut expected: Vec<_> = (0..1 << cells).map(after_flips).collect();
                for cell in 0..cells {
                    let flip = |bits: usize| {
                        (1.0 - task.p_flip) * expected[bits]
                            + task.p_flip * expected[bits ^ 1 << cell]
                    };
                    expected = (0..1 << cells).map(flip).collect();
                }
                best.iter_mut()
                    .zip(expected)
                    .for_each(|(best, cost)| *best = best.min(delay + cost));
            }
            best
        };
        values = (0..cells).map(best_from).collect();
    }
    let drawn = rows.concat();
    values[0][drawn.match_indices('@').map(|(cell, _)| 1 << cell).sum::<usize>()]
}

#[test]
fn it_costs_what_exact_value_iteration_does_on_tiny_grids() {
    let usual = GridPath::default().costs;
    let maps = [[".@..", ".@..", "...."], ["..@.", "@...", "..@."]];
    let cases = [
        (0.02, Neighbours::Four, usual),
        (0.1, Neighbours::Four, usual),
        (0.2, Neighbours::Four, usual),
        (0.05, Neighbours::Eight, usual),
        (0.8, Neighbours::Four, usual),
        (0.2, Neighbours::Eight, usual),
        (0.1, Neighbours::Four, Costs { collision: 0.0, ..usual }),
        (0.1, Neighbours::Four, Costs { collision: 100.0, ..usual }),
        (0.1, Neighbours::Eight, Costs { delay: 0.0, ..usual }),
        (0.1, Neighbours::Four, Costs { moving: 0.0, delay: 5.0, ..usual }),
    ];
    let mut ratios = Vec::new();
    for (rows, (p_flip, neighbours, costs)) in maps.iter().cycle().zip(cases) {
        let task = GridPath { p_flip, neighbours, costs, max_steps: 30, ..GridPath::default() };
        let task = on_map(rows, task);
        let optimal = optimal_cost(rows, &task);
        let summary = play(&task, &Planner::cost_aware(), 3000);
        let (_, ours) = summary.metrics.iter().find(|(name, _)| name == "mean_cost").unwrap();
        // The interval is about four standard errors wide.
        let allowed = ours.interval[1] - ours.interval[0];
        assert!((ours.value - optimal).abs() < allowed, "{task:?}: {ours:?}, not {optimal}");
        ratios.push(ours.value / optimal);
    }
    assert!(ratios.iter().sum::<f64>() / (ratios.len() as f64) < 1.02, "{ratios:?}");
}

#[test]
fn on_a_still_map_it_takes_the_cheapest_way_or_stays_if_failing_is_cheaper() {
    // The way round the wall has six moves, of which four are late.
    let rows = [".@.", ".@.", "..."];
    let usual = GridPath { max_steps: 10, ..GridPath::default() };
    let with_moving = |moving| GridPath { costs: Costs { moving, ..usual.costs }, ..usual.clone() };
    for (task, expected) in [
        (with_moving(2.0), 6.0 * 2.0 + 4.0),
        (with_moving(17.0), 6.0 * 17.0 + 4.0),
        (with_moving(18.0), 8.0 + 100.0),
        (GridPath { max_steps: 6, ..usual.clone() }, 6.0 * 2.0 + 4.0),
        (GridPath { max_steps: 5, ..usual.clone() }, 3.0 + 100.0),
    ] {
        assert_eq!(cost(&on_map(&rows, task), &Planner::cost_aware(), 1), expected);
    }
}

#[test]
fn on_still_grids_it_costs_what_a_shortest_path_does() {
    for size in [2, 8, 150] {
        let task = GridPath { size, p_flip: 0.0, blocked_share: 0.3, ..GridPath::default() };
        assert_eq!(cost(&task, &Planner::cost_aware(), 20), cost(&task, &Planner::replan(), 20));
    }
}

#[test]
fn it_costs_less_than_wait_aware_on_small_and_large_grids() {
    for (size, neighbours, episodes) in
        [(8, Neighbours::Four, 500), (8, Neighbours::Eight, 500), (40, Neighbours::Four, 20)]
    {
        let task = GridPath { size, neighbours, ..GridPath::default() };
        let ours = cost(&task, &Planner::cost_aware(), episodes);
        let theirs = cost(&task, &Planner::wait_aware(), episodes);
        assert!(ours < 0.9 * theirs, "{size}, {neighbours:?}: {ours} against {theirs}");
    }
}

#[test]
fn it_arrives_at_the_ends_of_the_settings_ranges() {
    let free = Costs { moving: 0.0, delay: 0.0, collision: 0.0, failure: 0.0 };
    let dear = Costs { moving: 1e6, delay: 1e6, collision: 1e6, failure: 1e9 };
    for p_flip in [0.0, 1e-300, 1e-9, 0.5, 1.0] {
        for costs in [Costs { failure: 1.0, ..free }, dear] {
            let neighbours = Neighbours::Eight;
            let task = GridPath { p_flip, costs, neighbours, ..GridPath::default() };
            let success = play(&task, &Planner::cost_aware(), 50).value("success_rate");
            assert!(success > Some(0.95), "{success:?} with {p_flip} and {costs:?}");
        }
    }
    let task = GridPath { costs: free, max_steps: 1, ..GridPath::default() };
    assert_eq!(cost(&task, &Planner::cost_aware(), 10), 0.0);
}

//! What a sweep reports, reuses and replaces.

use crate::Shell;

/// With one more line of its own.
fn write_sweep(shell: &Shell, more: &str) {
    let shared = "task = 'pendulum'
        seeds = [0, 1, 2]
        settings.run = { steps = 300, evaluation_episodes = 0 }
        evaluation.episodes = 4e0";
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

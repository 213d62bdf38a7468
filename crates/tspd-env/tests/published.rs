//! Published costs and optima. The instances are in `tspd` under the folder `MARL_DATA`.

use std::path::PathBuf;

use marl_files::{Sheet, read_text};
use rayon::prelude::*;
use tspd_env::{Instance, Options, Search, check, read, read_tours};

fn data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("MARL_DATA").expect("MARL_DATA is set")).join("tspd").join(name)
}

fn instances(name: &str, loops: bool) -> Vec<Instance> {
    let options = Options { loops: Some(loops), revisits: Some(loops), ..Options::default() };
    read(&data(name), &options).unwrap().instances
}

/// Some columns of a table.
fn table<const N: usize>(name: &str, columns: [&str; N]) -> Vec<[String; N]> {
    let text = read_text(&data(name), 1).unwrap();
    let (sheet, mut rows) = (Sheet::parse(&text).unwrap(), Vec::new());
    let columns =
        columns.map(|name| sheet.header().iter().position(|known| known == name).unwrap());
    let visited = sheet.for_each_row(|row| {
        rows.push(columns.map(|column| row.cell(column).to_owned()));
        Ok::<_, marl_files::TextError>(())
    });
    visited.map(|()| rows).unwrap()
}

fn mean_cost(instances: &[Instance], iterations: u64) -> f64 {
    let costs =
        instances.par_iter().map(|one| Search::iterations(iterations).solve(one).unwrap().cost);
    costs.sum::<f64>() / instances.len() as f64
}

#[test]
#[ignore = "needs MARL_DATA"]
fn the_checker_reproduces_every_published_optimum_and_knows_its_loops() {
    let rows = table(
        "agatz_optima.csv",
        ["instance", "solution", "published_cost", "uses_loop", "revisits_node"],
    );
    assert_eq!(rows.len(), 520);
    for [name, solution, published, uses_loop, revisits] in rows {
        let tour = read_tours(&data(&solution)).unwrap().remove(0).tour;
        let cost = check(&instances(&name, true)[0], &tour).unwrap();
        assert!((cost - published.parse::<f64>().unwrap()).abs() < 1e-9, "{name}: {cost}");
        for (loops, is_broken) in [(false, uses_loop), (true, revisits)] {
            let options =
                Options { loops: Some(loops), revisits: Some(!loops), ..Options::default() };
            let verdict = check(&read(&data(&name), &options).unwrap().instances[0], &tour);
            assert_eq!(verdict.is_err(), is_broken == "1", "{name}: {verdict:?}");
        }
    }
}

#[test]
#[ignore = "needs MARL_DATA"]
fn the_search_finds_every_published_optimum() {
    let rows = table("agatz_optima.csv", ["instance", "published_cost"]);
    let missed = rows.par_iter().filter_map(|[name, optimum]| {
        let cost = Search::iterations(200_000).solve(&instances(name, true)[0]).unwrap().cost;
        let gap = cost / optimum.parse::<f64>().unwrap() - 1.0;
        (gap.abs() > 1e-6).then_some((name, gap))
    });
    assert_eq!(missed.collect::<Vec<_>>(), []);
}

#[test]
#[ignore = "needs MARL_DATA"]
fn the_search_beats_the_published_means() {
    let random = |n| instances(&format!("bogyrbayeva/random/TSPD_n{n}_instances.txt"), false);
    assert!((mean_cost(&random(11), 10_000) - 226.83).abs() < 0.005);
    assert!(mean_cost(&random(20), 20_000) < 278.7);
    assert!(mean_cost(&random(50), 40_000) < 384.5);
    assert!(mean_cost(&random(100), 40_000) < 518.0);
    assert!(
        mean_cost(&instances("bogyrbayeva/amsterdam/AmsterdamScaled-n50.txt", false), 40_000)
            < 3.145
    );
    let large = (5..=14)
        .flat_map(|file| instances(&format!("agatz/uniform/uniform-{file}-n500.txt"), false));
    assert!(mean_cost(&large.collect::<Vec<_>>(), 800_000) < 1075.0);
}

#[test]
#[ignore = "needs MARL_DATA"]
fn truck_only_tours_are_near_tsplibs_optima() {
    table("tsplib/optima.csv", ["file", "optimum"]).par_iter().for_each(|[name, optimum]| {
        let instance = instances(&format!("tsplib/{name}"), false).remove(0).without_drone();
        let gap = Search::iterations(1_000_000).solve(&instance).unwrap().cost
            / optimum.parse::<f64>().unwrap()
            - 1.0;
        assert!(
            (0.0..if instance.stops().len() <= 200 { 0.005 } else { 0.01 }).contains(&gap),
            "{name}: {gap}"
        );
    });
}

#[test]
#[ignore = "needs MARL_DATA"]
fn every_restricted_and_poikonen_file_is_solved_within_its_rules() {
    for (folder, count) in
        [("agatz/restricted/maxradius", 440), ("agatz/restricted/novisit", 240), ("poikonen", 250)]
    {
        let names =
            std::fs::read_dir(data(folder)).unwrap().map(|entry| entry.unwrap().file_name());
        let names: Vec<_> = names.filter(|name| name != "LICENSE.txt").collect();
        assert_eq!(names.len(), count);
        names.par_iter().for_each(|name| {
            let instance = instances(&format!("{folder}/{}", name.display()), true).remove(0);
            let solution = Search::iterations(1000).solve(&instance).unwrap();
            assert_eq!(check(&instance, &solution.tour), Ok(solution.cost));
        });
    }
}

#[test]
#[ignore = "needs MARL_DATA"]
#[cfg(feature = "learn")]
fn the_shipped_solver_beats_the_papers_greedy_cost() {
    use tspd_env::learn::{Decoding, pretrained};

    let instances = instances("bogyrbayeva/random/TSPD_n20_instances.txt", false);
    let solver = pretrained(&marl_core::DeviceKind::Cpu.open().unwrap()).unwrap();
    for (samples, published) in [(0, 285.59), (128, 281.53)] {
        let solver = solver.clone().with_decoding(Decoding { samples, ..Decoding::default() });
        let costs =
            instances.par_iter().map(|one| check(one, &solver.solve(one).unwrap()).unwrap());
        assert!(costs.sum::<f64>() / 100.0 < published);
    }
}

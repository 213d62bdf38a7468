//! The game under the contract, and the learned solver.
#![cfg(feature = "learn")]

use marl_core::evaluation::evaluate;
use marl_core::run::{Learner, Run, Settings, StoredPolicy};
use marl_core::settings::Overrides;
use marl_core::{DeviceKind, Rng, Task};
use rand::SeedableRng;
use tspd_env::learn::{AttentionTrainer, Decoding, LstmTrainer, Solver, pretrained};
use tspd_env::{Instance, Rules, Tspd, check};

fn restricted() -> Tspd {
    let rules = Rules { flight_limit: 25.0, launch_time: 1.0, ..Rules::default().without_loops() };
    Tspd { nodes: 13, truck_only_share: 0.3, depot_anywhere: 1.0, rules, ..Tspd::default() }
}

/// The policy after training a small network on 8 stops, in one go or in several.
fn train<L: Learner<Task = Tspd, Policy = Solver>>(changes: &str, legs: &[i64]) -> Solver {
    let small = "game.nodes = 8\nrun.evaluation_episodes = 0\n[learner]\nnetwork = { width = 32, heads = 2, layers = 1 }\n";
    let changes =
        Overrides::parse(&format!("{small}{changes}"), "test").unwrap().with("run.steps", legs[0]);
    let (folder, device) = (tempfile::tempdir().unwrap(), DeviceKind::Cpu.open().unwrap());
    let mut run =
        Run::<L>::create(Settings::default().with(&changes).unwrap(), &folder, &device).unwrap();
    run.train().unwrap();
    for &steps in &legs[1..] {
        drop(run);
        run =
            Run::resume(&folder, &Overrides::default().with("run.steps", steps), &device).unwrap();
        run.train().unwrap();
    }
    run.policy()
}

#[test]
fn the_game_keeps_the_contract() {
    for task in [Tspd::default(), restricted()] {
        marl_core::game::check(&task.game()).unwrap();
    }
}

#[test]
fn imitation_and_reinforce_each_come_near_the_search_with_either_decoder() {
    let game = Tspd { nodes: 8, ..Tspd::default() }.game();
    let cost = |policy: &dyn marl_core::Policy<_>| {
        evaluate(&game, &[policy], 200, 0).unwrap().value("mean_cost").unwrap()
    };
    let search = cost(Tspd::policies().last().unwrap().policy.as_ref());
    let (imitation, reinforce) = (
        "imitation.steps = 150000",
        "reinforce = { steps = 300000, learning_rate = 3e-3, batch = 8 }",
    );
    assert!(cost(&train::<LstmTrainer>(reinforce, &[1])) > 1.4 * search);
    for policy in [
        train::<LstmTrainer>(imitation, &[150_000]),
        train::<LstmTrainer>(reinforce, &[300_000]),
        train::<AttentionTrainer>(reinforce, &[300_000]),
    ] {
        assert!(cost(&policy) < 1.12 * search, "{} against {search}", cost(&policy));
    }
}

#[test]
fn a_resumed_run_equals_an_unbroken_one_on_other_threads() {
    let bytes = |threads, legs: &[i64]| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| train::<LstmTrainer>("imitation.steps = 4000", legs).to_bytes().unwrap())
    };
    assert!(bytes(1, &[9000]) == bytes(3, &[2000, 6000, 9000]));
}

#[test]
fn every_decoding_passes_the_checker_and_more_effort_costs_less() {
    let solver = pretrained(&DeviceKind::Cpu.open().unwrap()).unwrap();
    let mut rng = Rng::seed_from_u64(0);
    let mut instances: Vec<_> = [Tspd::default(), restricted()]
        .iter()
        .cycle()
        .take(30)
        .map(|task| task.instance(&mut rng))
        .collect();
    instances
        .extend([1, 2, 5].map(|stops| Instance::from_points(&vec![[1.0, 1.0]; stops]).unwrap()));
    let total = |samples, polish| -> f64 {
        let solver = solver.clone().with_decoding(Decoding { samples, polish, seed: 0 });
        instances
            .iter()
            .map(|instance| check(instance, &solver.solve(instance).unwrap()).unwrap())
            .sum()
    };
    assert!(total(0, true) < total(0, false));
    assert!(total(130, false) < total(0, false));
}

//! The schedulers, and the two games under random play.

use marl_core::evaluation::evaluate;
use marl_core::{Random, Rng, Task};
use rand::{RngExt, SeedableRng};
use schednet_comm::Scheduler::{self, *};
use schednet_comm::{Channel, Navigation, PredatorPrey};

fn speakers(
    scheduler: Scheduler,
    k: usize,
    weights: &[f32],
    step: usize,
    rng: &mut Rng,
) -> Vec<usize> {
    let weights: Vec<_> =
        weights.iter().map(|&weight| Some(weight).filter(|weight| !weight.is_nan())).collect();
    Channel { scheduler, k, slots: u32::MAX, ..Channel::default() }.speakers(&weights, step, rng)
}

#[test]
fn each_scheduler_picks_as_worked_out_and_skips_the_absent() {
    let (weights, rng) = ([0.2, 0.7, f32::NAN, 0.2, 0.9], &mut Rng::seed_from_u64(0));
    assert_eq!(speakers(Top, 1, &weights, 0, rng), [4]);
    assert_eq!(speakers(Top, 3, &weights, 0, rng), [0, 1, 4]);
    assert_eq!(
        [0, 1, 2].map(|step| speakers(RoundRobin, 3, &weights, step, rng)),
        [[0, 1, 3], [0, 1, 4], [0, 3, 4]]
    );
    assert_eq!(speakers(Full, 1, &weights, 0, rng), [0, 1, 3, 4]);
    assert!(speakers(Silent, 1, &weights, 0, rng).is_empty());
    assert_eq!(speakers(Softmax, 5, &weights, 0, rng), [0, 1, 3, 4]);
    // In four slots the first two collide, so the third gets through.
    let few = Channel { scheduler: CsmaSlotted, slots: 4, ..Channel::default() };
    assert_eq!(few.speakers(&[0.9, 0.8, 0.6, 0.1].map(Some), 0, rng), [2]);
}

#[test]
fn slotted_csma_with_many_slots_equals_top_k() {
    let rng = &mut Rng::seed_from_u64(1);
    for case in 0..2000 {
        let (weights, k) = ((0..6).map(|_| rng.random()).collect::<Vec<_>>(), 1 + case % 6);
        assert_eq!(speakers(CsmaSlotted, k, &weights, 0, rng), speakers(Top, k, &weights, 0, rng));
    }
}

#[test]
fn softmax_and_exponential_csma_both_have_the_exact_chances() {
    let (weights, rng) = ([0.0, 0.3, 1.0], &mut Rng::seed_from_u64(2));
    let [a, b, c] = weights.map(|weight: f32| f64::from(weight).exp());
    let pair = |x: f64, y: f64| {
        x / (a + b + c) * y / (a + b + c - x) + y / (a + b + c) * x / (a + b + c - y)
    };
    let cases: [(&[usize], _); 4] = [
        (&[0], a / (a + b + c)),
        (&[2], c / (a + b + c)),
        (&[0, 1], pair(a, b)),
        (&[1, 2], pair(b, c)),
    ];
    for (scheduler, (wanted, chance)) in [Softmax, CsmaExponential]
        .into_iter()
        .flat_map(|scheduler| cases.map(|case| (scheduler, case)))
    {
        let hits = (0..100_000)
            .filter(|_| speakers(scheduler, wanted.len(), &weights, 0, rng) == wanted)
            .count();
        assert!((hits as f64 / 1e5 - chance).abs() < 0.005, "{scheduler:?}, {wanted:?}");
    }
}

#[test]
fn both_games_keep_the_contract_and_random_predators_take_431_steps() {
    marl_core::game::check(&PredatorPrey::default().game()).unwrap();
    marl_core::game::check(&Navigation::default().game()).unwrap();
    // A separate program measured 431, give or take 5.
    let steps = evaluate(&PredatorPrey::default().game(), &[&Random], 4000, 0)
        .unwrap()
        .value("mean_steps")
        .unwrap();
    assert!((steps - 431.0).abs() < 10.0, "{steps}");
}

//! DQN, A3C and DDPG, each on discrete and on continuous games.

use marl_core::a3c::A3c;
use marl_core::classic::{CartPole, Pendulum};
use marl_core::ddpg::Ddpg;
use marl_core::dqn::Dqn;
use marl_core::evaluation::evaluate;
use marl_core::game::*;
use marl_core::network::GraphAttention;
use marl_core::run::{Learner, Run, Settings, StoredPolicy};
use marl_core::settings::{Overrides, Section};
use marl_core::{DeviceKind, Rng, Task};
use rand::RngExt;
use serde::{Deserialize, Serialize};

/// Action `a` pays `a`, but only those up to a limit are allowed, and the agents cannot see the limit.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Ceiling {
    limit: usize,
    steps: usize,
}

impl Game for Ceiling {
    fn teams(&self) -> Vec<Team> {
        vec![Team::new(2, ObservationSpace::entities(1, 2, 1), ActionSpace::Discrete(4))]
    }

    fn reset(&mut self, rng: &mut Rng) {
        *self = Self { limit: rng.random_range(0..4), steps: 0 };
    }

    fn observe(&self, _: usize, observation: &mut Observation) {
        observation.node(0)[0] = 1.0;
    }

    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, rng: &mut Rng) -> Outcome {
        (0..2).for_each(|agent| {
            rewards.add(agent, actions.discrete(agent) as f32 - self.limit as f32)
        });
        *self = Self { limit: rng.random_range(0..4), steps: self.steps + 1 };
        Outcome::truncated_if(self.steps == 5)
    }

    fn allows(&self, _: usize, action: usize) -> bool {
        action <= self.limit
    }
}

impl Section for Ceiling {}

impl Task for Ceiling {
    const NAME: &'static str = "ceiling";
    type Game = Self;

    fn game(&self) -> Self {
        self.clone()
    }
}

/// The policy of the default preset with `changes`, trained to each of `stops` in a run of its own.
fn train<L: Learner>(changes: &str, stops: &[i64]) -> L::Policy {
    let (folder, device) = (tempfile::tempdir().unwrap(), DeviceKind::Cpu.open().unwrap());
    let changes = Overrides::parse(changes, "test").unwrap().with("run.evaluation_episodes", 0);
    let mut run = Run::create(
        Settings::<L>::preset("default").unwrap().with(&changes).unwrap(),
        &folder,
        &device,
    )
    .unwrap();
    for &steps in stops {
        drop(run);
        run =
            Run::resume(&folder, &Overrides::default().with("run.steps", steps), &device).unwrap();
        run.train().unwrap();
    }
    if stops.is_empty() {
        run.train().unwrap();
    }
    L::Policy::load(&folder.path().join("policy.bin"), &device).unwrap()
}

fn mean_return<L: Learner>(changes: &str) -> f64 {
    let policy = train::<L>(changes, &[]);
    evaluate(&L::Task::default().game(), &[&policy], 100, 0).unwrap().value("mean_return").unwrap()
}

#[test]
fn dqn_solves_cartpole_for_four_of_five_seeds() {
    let returns: Vec<_> =
        (0..5).map(|seed| mean_return::<Dqn<CartPole>>(&format!("seed = {seed}"))).collect();
    assert!(returns.iter().filter(|&&value| value >= 475.0).count() >= 4, "{returns:?}");
}

#[test]
fn a3c_and_ddpg_learn_both_kinds_of_action() {
    // Random play scores 22 on cartpole, and -1200 on pendulum.
    for (actual, least) in [
        (mean_return::<A3c<CartPole>>(""), 200.0),
        (mean_return::<Ddpg<CartPole>>(""), 100.0),
        (mean_return::<A3c<Pendulum>>(""), -400.0),
        (mean_return::<Ddpg<Pendulum>>(""), -250.0),
    ] {
        assert!(actual > least, "{actual} is not above {least}");
    }
}

#[test]
fn every_learner_takes_the_best_action_that_a_mask_allows() {
    let changes = "run.steps = 20000\nlearner = { discount = 0.5, return_steps = 1 }";
    assert_eq!(mean_return::<Dqn<Ceiling>>(changes), 0.0);
    assert_eq!(mean_return::<Dqn<Ceiling, GraphAttention>>(changes), 0.0);
    assert_eq!(mean_return::<A3c<Ceiling>>(changes), 0.0);
    assert_eq!(mean_return::<Ddpg<Ceiling>>(changes), 0.0);
}

#[test]
fn a_resumed_run_equals_an_unbroken_one_on_other_threads() {
    fn check<L: Learner>() {
        let on = |threads, stops: &[i64]| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| train::<L>("", stops).to_bytes().unwrap())
        };
        assert!(on(1, &[2560]) == on(3, &[1280, 2560]), "{}", L::NAME);
    }
    check::<Dqn<CartPole>>();
    check::<A3c<CartPole>>();
    check::<Ddpg<CartPole>>();
    check::<A3c<Pendulum>>();
}

//! A small run of every task and algorithm, from the first release, must play and go on as it did.
//!
//! `fixtures/version-1/record.sh` made the runs. `played.json` in each holds what that release did with it.

use std::sync::{Arc, Mutex};

use grid_path_env::GridPath;
use grid_path_env::hdmadrl::{Hdmadrl, WithOnePath, WithoutAttention};
use intercept_sim::Intercept;
use marl_core::classic::{CartPole, Pendulum, Spread};
use marl_core::evaluation::{against_rival, evaluate};
use marl_core::run::{Learner, RunFolder, StoredPolicy};
use marl_core::sac::{Adversarial, FlatSac, GatSac};
use marl_core::{DeviceKind, Game, Policy, Result, Task, Turn};
use marl_core::{a3c::A3c, ddpg::Ddpg, dqn::Dqn};
use schednet_comm::learn::{Agent, Coma, Dial, DialK, Idqn, SchedNet};
use schednet_comm::{Navigation, PredatorPrey};
use serde_json::{Value, json};
use tspd_env::learn::{AttentionTrainer, LstmTrainer};

use crate::fixtures::{assert_alike, shell_with};

const ACTIONS_KEPT: usize = 60;
const FURTHER_STEPS: u64 = 60;

/// Plays like `policy`, and notes the numbers of its actions.
struct Recorder<G: Game> {
    policy: Box<dyn Policy<G>>,
    actions: Arc<Mutex<Vec<f32>>>,
}

impl<G: Game> Clone for Recorder<G> {
    fn clone(&self) -> Self {
        Self { policy: self.policy.clone(), actions: self.actions.clone() }
    }
}

impl<G: Game> Policy<G> for Recorder<G> {
    fn act(&mut self, turn: &mut Turn<G>) -> Result<()> {
        self.policy.act(turn)?;
        for seat in turn.seats() {
            self.actions.lock().unwrap().extend(turn.world(seat.world).1.continuous(seat.agent));
        }
        Ok(())
    }

    fn begin_episode(&mut self, world: usize) {
        self.policy.begin_episode(world);
    }
}

/// The first actions of the run's policy, in four episodes side by side.
fn first_actions<L: Learner>(run: &RunFolder) -> Vec<f32> {
    let policy = L::Policy::load(&run.policy_path(), &DeviceKind::Cpu.open().unwrap()).unwrap();
    let recorder = Recorder { policy: Box::new(policy), actions: Arc::default() };
    let task: L::Task = run.game().unwrap();
    against_rival(&task, &recorder, |game, policies| evaluate(game, policies, 4, 0)).unwrap();
    recorder.actions.lock().unwrap().iter().copied().take(ACTIONS_KEPT).collect()
}

fn check<L: Learner>() {
    let name = format!("version-1/runs/{}-{}", L::Task::NAME, L::NAME);
    let shell = shell_with(&name);
    let run = RunFolder::open(shell.0.path()).unwrap();
    let actions = first_actions::<L>(&run);
    let scores = &shell.json(&format!("eval {} --policy . --episodes 4", L::Task::NAME))[0];

    let curve = shell.read("metrics.jsonl");
    let steps = run.metrics().unwrap().last().unwrap().steps() + FURTHER_STEPS;
    shell.run(&format!("train --resume . --steps {steps}"));
    assert!(shell.read("metrics.jsonl").starts_with(&curve), "{name}");
    let last = run.metrics().unwrap().pop().unwrap();

    let played = json!({
        "actions": actions,
        "mean_return": scores["mean_return"],
        "mean_steps": scores["mean_steps"],
        "resumed": {
            "steps": last.steps(),
            "updates": last.value("updates"),
            "actions": first_actions::<L>(&run),
            "metrics": Value::from_iter(last.names().map(|name| (name, last.value(name)))),
        },
    });
    assert_alike(&played, &serde_json::from_slice(&shell.read("played.json")).unwrap(), &name);
}

fn check_communicating<T: Task>() {
    check::<SchedNet<T>>();
    check::<Idqn<T>>();
    check::<Coma<T>>();
    check::<Dial<T>>();
    check::<DialK<T>>();
}

#[test]
fn interception_runs() {
    check::<GatSac<Intercept>>();
    check::<Adversarial<Intercept>>();
    check::<FlatSac<Intercept>>();
}

#[test]
fn grid_runs() {
    check::<Hdmadrl>();
    check::<WithoutAttention>();
    check::<WithOnePath>();
    check::<Dqn<GridPath>>();
    check::<A3c<GridPath>>();
    check::<Ddpg<GridPath>>();
}

#[test]
fn communicating_runs() {
    check_communicating::<PredatorPrey>();
    check_communicating::<Navigation>();
}

#[test]
fn routing_runs() {
    check::<LstmTrainer>();
    check::<AttentionTrainer>();
}

#[test]
fn classic_runs() {
    check::<GatSac<Spread>>();
    check::<FlatSac<Spread>>();
    check::<FlatSac<Pendulum>>();
    check::<Ddpg<Pendulum>>();
    check::<A3c<Pendulum>>();
    check::<Dqn<CartPole>>();
    check::<A3c<CartPole>>();
    check::<Ddpg<CartPole>>();
}

/// The first agent of the run `navigation-schednet`, saved alone.
#[test]
fn an_agent_bids_and_acts_as_it_did() {
    let shell = shell_with("version-1/agent");
    let device = DeviceKind::Cpu.open().unwrap();
    let mut agent = Agent::load(&shell.0.path().join("agent.bin"), &device).unwrap();
    let rng = &mut marl_core::learner_rng(0);
    let step = |step: u8| {
        let observation = [0.1 * f32::from(step), 0.7];
        let bid = agent.bid(&observation).unwrap();
        let action = agent.act(&observation, &[0.3], step.is_multiple_of(2), None, rng).unwrap();
        json!({ "weight": bid.weight, "message": bid.message, "action": action })
    };
    let played: Value = (0..10).map(step).collect();
    assert_alike(&played, &serde_json::from_slice(&shell.read("played.json")).unwrap(), "agent");
}

#[test]
fn a_run_that_never_asked_for_flips_leaves_a_maps_walls_alone() {
    let shell = shell_with("version-1/runs/grid-dqn");
    shell.write("walls.map", "type octile\nheight 3\nwidth 5\nmap\n.@...\n.@.@.\n...@.\n");
    let results = shell.json("eval grid --policy . --policy replan --set game.map=walls.map");
    // A planner can only collide with a cell that flips.
    assert_eq!(results[1]["mean_collisions"], 0.0);
}

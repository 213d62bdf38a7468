//! Training, and agents on their own.
#![cfg(feature = "learn")]

use std::sync::{Arc, Mutex};

use marl_core::classic::Pendulum;
use marl_core::evaluation::evaluate;
use marl_core::game::*;
use marl_core::run::{Learner, Run, Settings, StoredPolicy};
use marl_core::settings::{Overrides, Section};
use marl_core::{DeviceKind, Policy, Result, Rng, Task, Turn};
use rand::{RngExt, SeedableRng};
use schednet_comm::learn::*;
use schednet_comm::{Navigation, PredatorPrey, Scheduler};
use serde::{Deserialize, Serialize};

/// One of three agents sees which of two actions pays. A third action is never allowed, agent 2 leaves
/// halfway, and a second team looks on.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Secret {
    knower: usize,
    answer: usize,
    steps: usize,
    /// Whether agent 2 waits instead of leaving.
    waits: bool,
}

impl Secret {
    fn draw(&mut self, rng: &mut Rng) {
        (self.knower, self.answer) = (rng.random_range(0..2), rng.random_range(0..2));
    }
}

impl Game for Secret {
    fn teams(&self) -> Vec<Team> {
        [3, 1]
            .map(|agents| Team::new(agents, ObservationSpace::vector(2), ActionSpace::Discrete(3)))
            .into()
    }

    fn reset(&mut self, rng: &mut Rng) {
        self.steps = 0;
        self.draw(rng);
    }

    fn observe(&self, agent: usize, observation: &mut Observation) {
        observation.own()[self.answer] = u8::from(agent == self.knower).into();
    }

    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, rng: &mut Rng) -> Outcome {
        let is_right = actions.discrete(1 - self.knower) == self.answer;
        rewards.add(0, if is_right { 0.75 } else { 0.0 });
        self.draw(rng);
        self.steps += 1;
        Outcome::truncated_if(self.steps == 4)
    }

    fn status(&self, agent: usize) -> Status {
        let away = if self.waits { Status::Waiting } else { Status::Left };
        if agent == 2 && self.steps >= 2 { away } else { Status::Acting }
    }

    fn allows(&self, _: usize, action: usize) -> bool {
        action < 2
    }
}

impl Section for Secret {}

impl Task for Secret {
    const NAME: &'static str = "secret";
    type Game = Self;

    fn game(&self) -> Self {
        self.clone()
    }
}

/// The default preset with `changes`, trained to each of `stops` in a run of its own.
fn train<L: Learner<Policy = Crew>>(changes: &str, stops: &[i64]) -> Result<Crew> {
    let (folder, device) = (tempfile::tempdir().unwrap(), DeviceKind::Cpu.open()?);
    let changes = Overrides::parse(changes, "test")?.with("run.evaluation_episodes", 0);
    drop(Run::create(Settings::<L>::preset("default")?.with(&changes)?, &folder, &device)?);
    for &steps in stops {
        Run::<L>::resume(&folder, &Overrides::default().with("run.steps", steps), &device)?
            .train()?;
    }
    Crew::load(&folder.path().join("policy.bin"), &device)
}

/// The share of the secrets that are guessed.
fn guessed<L: Learner<Policy = Crew>>(changes: &str) -> f64 {
    let settings = format!(
        "[learner]\ndiscount = 0.0\nepsilon_updates = 300\nanneal_updates = 600\n{changes}"
    );
    let crew = train::<L>(&settings, &[300_000]).unwrap();
    evaluate(&Secret::default(), &[&crew, &marl_core::Random], 500, 0)
        .unwrap()
        .value("mean_return")
        .unwrap()
}

#[test]
fn on_a_users_game_each_method_does_as_well_as_its_channel_allows() {
    for (name, actual, expected) in [
        ("top", guessed::<SchedNet<Secret>>(""), 1.0),
        ("top 2", guessed::<SchedNet<Secret>>("channel = { k = 2, l = 3 }"), 1.0),
        ("full", guessed::<SchedNet<Secret>>("channel.scheduler = 'full'"), 1.0),
        ("silent", guessed::<SchedNet<Secret>>("channel.scheduler = 'silent'"), 0.5),
        ("dial", guessed::<Dial<Secret>>("epsilon = [0.5, 0.01]"), 1.0),
        ("idqn", guessed::<Idqn<Secret>>(""), 0.5),
        ("coma", guessed::<Coma<Secret>>(""), 0.5),
    ] {
        assert!((actual - expected).abs() < 0.06, "{name}: {actual}");
    }
}

#[test]
fn q_learners_refuse_a_game_in_which_agents_wait() {
    let error = train::<Idqn<Secret>>("game.waits = true", &[1]).unwrap_err();
    assert!(error.to_string().contains("in which agents wait"), "{error}");
    train::<Coma<Secret>>("game.waits = true", &[1]).unwrap();
    train::<Idqn<Secret>>("", &[1]).unwrap();
}

#[test]
fn top_one_navigates_faster_than_round_robin_and_silence() {
    let [top, round_robin, silent] = ["top", "round-robin", "silent"].map(|scheduler| {
        let crew = train::<SchedNet<Navigation>>(
            &format!("learner.channel.scheduler = '{scheduler}'"),
            &[3_000_000],
        )
        .unwrap();
        evaluate(&Navigation::default().game(), &[&crew], 500, 0)
            .unwrap()
            .value("mean_steps")
            .unwrap()
    });
    assert!(
        4.4 < top && top < round_robin && round_robin < silent,
        "{top}, {round_robin}, {silent}"
    );
}

#[test]
fn a_resumed_run_equals_an_unbroken_one_on_other_threads() {
    fn check<L: Learner<Policy = Crew>>() {
        let on = |threads, stops: &[i64]| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| train::<L>("learner.replay = 3000", stops).unwrap().to_bytes().unwrap())
        };
        assert!(on(1, &[8000]) == on(3, &[4000, 8000]), "{}", L::NAME);
    }
    check::<SchedNet<PredatorPrey>>();
    check::<DialK<PredatorPrey>>();
}

#[test]
fn a_channel_or_a_game_that_does_not_fit_is_named() {
    let crew = pretrained(&DeviceKind::Cpu.open().unwrap()).unwrap();
    for (error, expected) in [
        (
            train::<SchedNet<Navigation>>("learner.channel.k = 3", &[]).unwrap_err(),
            "`learner.channel.k` is 3, but the team has only 2 agents",
        ),
        (
            SchedNet::new(
                &Pendulum::default(),
                &TrainerSettings::default(),
                0,
                &DeviceKind::Cpu.open().unwrap(),
            )
            .err()
            .unwrap(),
            "needs discrete actions",
        ),
        (
            evaluate(&Navigation::default().game(), &[&crew], 1, 0).unwrap_err(),
            "the policy is for 4 agents",
        ),
        (crew.agents()[0].bid(&[0.0; 5]).unwrap_err(), "an observation has 6 finite numbers"),
        (crew.with_scheduler(Scheduler::Full).unwrap_err(), "only schedulers that use weights"),
    ] {
        assert!(error.to_string().contains(expected), "{error}");
    }
}

/// Agents that share nothing but the channel, for one world. It notes how the crew would have differed.
#[derive(Clone)]
struct Apart {
    agents: Vec<Agent>,
    crew: Crew,
    /// Steps, and those with a difference.
    tally: Arc<Mutex<[usize; 2]>>,
}

impl<G: Game> Policy<G> for Apart {
    fn act(&mut self, turn: &mut Turn<G>) -> Result<()> {
        let (observations, mut rng) = (turn.observations()?, turn.world(0).2.clone());
        self.crew.act(turn)?;
        let bids = self
            .agents
            .iter()
            .zip(observations.chunks(6))
            .map(|(agent, own)| agent.bid(own))
            .collect::<Result<Vec<_>>>()?;
        let weights: Vec<_> = bids.iter().map(|bid| Some(bid.weight)).collect();
        let speakers = self.crew.channel().speakers(&weights, 0, &mut rng);
        let broadcast: Vec<_> =
            speakers.iter().flat_map(|&speaker| bids[speaker].message.clone()).collect();
        let mut differs = false;
        for (agent, own) in self.agents.iter_mut().zip(observations.chunks(6)) {
            let number = agent.number();
            differs |= agent.act(own, &broadcast, speakers.contains(&number), None, &mut rng)?
                != turn.world(0).1.discrete(number);
        }
        let mut tally = self.tally.lock().unwrap();
        *tally = [tally[0] + 1, tally[1] + usize::from(differs)];
        Ok(())
    }

    fn begin_episode(&mut self, world: usize) {
        Policy::<G>::begin_episode(&mut self.crew, world);
        self.agents.iter_mut().for_each(Agent::begin_episode);
    }
}

/// An `Agent` can be handed nothing but its own observation and the broadcast. So if agents from
/// separate files make the crew's every move, nothing else reaches them in the crew either.
#[test]
fn agents_loaded_alone_play_exactly_as_the_crew_does() {
    let (folder, device) = (tempfile::tempdir().unwrap(), DeviceKind::Cpu.open().unwrap());
    let (crew, path) = (pretrained(&device).unwrap(), folder.path().join("agent.bin"));
    let changing = train::<SchedNet<PredatorPrey>>(
        "learner.channel = { scheduler = 'softmax', k = 2 }",
        &[100_000],
    );
    for crew in [&crew, &changing.unwrap()] {
        let alone = |agent: Agent| {
            agent.save(&path).unwrap();
            assert!(3 * agent.to_bytes().unwrap().len() < crew.to_bytes().unwrap().len());
            Agent::load(&path, &device).unwrap()
        };
        let apart = Apart {
            agents: crew.agents().into_iter().map(alone).collect(),
            crew: crew.clone(),
            tally: Arc::default(),
        };
        let game = PredatorPrey { max_steps: 20, ..PredatorPrey::default() }.game();
        (0..60).for_each(|seed| drop(evaluate(&game, &[&apart], 1, seed).unwrap()));
        let [steps, different] = *apart.tally.lock().unwrap();
        assert!(steps > 200 && different == 0, "{different} of {steps}");
    }

    // What it hears does matter.
    let actions = |message: [f32; 2]| {
        let (mut agent, mut rng) = (crew.agents().remove(1), Rng::seed_from_u64(0));
        (0..20)
            .map(|_| {
                agent.act(&[0.5, 0.5, 0.0, 0.0, 0.5, 0.5], &message, false, None, &mut rng).unwrap()
            })
            .collect::<Vec<_>>()
    };
    assert_ne!(actions([3.0, 3.0]), actions([-3.0, -3.0]));
}

#[test]
fn the_shipped_team_takes_under_half_the_papers_58_steps_by_top_one_or_by_csma() {
    let (crew, game) =
        (pretrained(&DeviceKind::Cpu.open().unwrap()).unwrap(), PredatorPrey::default().game());
    for scheduler in [Scheduler::Top, Scheduler::CsmaSlotted] {
        let crew = crew.clone().with_scheduler(scheduler).unwrap();
        assert!(evaluate(&game, &[&crew], 1000, 0).unwrap().value("mean_steps") < Some(29.0));
    }
    let transcript = crew.transcript(&game, 20, 0).unwrap();
    assert_eq!(4 * transcript.iter().filter(|said| said.has_spoken).count(), transcript.len());
}

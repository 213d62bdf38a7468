//! A game of your own: defined, checked, trained, evaluated and drawn. See docs/custom-game.md.
//!
//!     cargo run --release --example custom_game

use marl_core::evaluation::{compare, record};
use marl_core::game::{self, *};
use marl_core::rand::RngExt;
use marl_core::run::{RunFolder, Settings};
use marl_core::scene::{Colour, Scene};
use marl_core::{Contender, DeviceKind, Rng, Task, sac::GatSac, settings::Section};
use marl_report::{Replay, Report, Table};
use serde::{Deserialize, Serialize};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const BEES: usize = 2;
const FLOWERS: usize = 6;

/// Bees have 40 steps to visit every flower.
#[derive(Clone, Default)]
struct Meadow {
    bees: [[f64; 2]; BEES],
    /// `None` once visited.
    flowers: [Option<[f64; 2]>; FLOWERS],
    steps: usize,
}

impl Game for Meadow {
    fn teams(&self) -> Vec<Team> {
        // No features of its own, and a node for each flower: the way to it, and how far.
        vec![Team::new(
            BEES,
            ObservationSpace::entities(0, FLOWERS, 3),
            ActionSpace::continuous(2, -0.1, 0.1),
        )]
    }

    fn reset(&mut self, rng: &mut Rng) {
        let mut place = |_| [(); 2].map(|()| rng.random_range(-1.0..1.0));
        let bees = std::array::from_fn(&mut place);
        *self = Self { bees, flowers: std::array::from_fn(place).map(Some), steps: 0 };
    }

    fn observe(&self, bee: usize, observation: &mut Observation) {
        for (node, flower) in self.flowers.iter().enumerate() {
            let Some([x, y]) = flower else { continue };
            let (dx, dy) = ((x - self.bees[bee][0]) as f32, (y - self.bees[bee][1]) as f32);
            observation.node(node).copy_from_slice(&[dx, dy, dx.hypot(dy)]);
        }
    }

    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, _: &mut Rng) -> Outcome {
        for (bee, [x, y]) in self.bees.iter_mut().enumerate() {
            *x = (*x + f64::from(actions.continuous(bee)[0])).clamp(-1.0, 1.0);
            *y = (*y + f64::from(actions.continuous(bee)[1])).clamp(-1.0, 1.0);
            for flower in &mut self.flowers {
                if flower.take_if(|[fx, fy]| (*fx - *x).hypot(*fy - *y) < 0.15).is_some() {
                    rewards.add(bee, 1.0);
                }
            }
        }
        self.steps += 1;
        if self.flowers == [None; FLOWERS] {
            Outcome::Terminated
        } else {
            Outcome::truncated_if(self.steps == 40)
        }
    }

    fn scores(&self) -> Vec<Score> {
        vec![Score::rate("success_rate", self.flowers == [None; FLOWERS])]
    }

    fn scene(&self, attention: &Attention) -> Option<Scene> {
        let mut scene =
            Scene::new(format!("{} flowers left", self.flowers.iter().flatten().count()));
        for (node, flower) in self.flowers.iter().enumerate() {
            let Some(flower) = *flower else { continue };
            scene.disc(flower, 0.15, Colour::Team(1)).faded(0.3).named("flowers");
            for (bee, &place) in self.bees.iter().enumerate() {
                scene.attention(place, flower, attention.of(bee)[node], Colour::Team(0));
            }
        }
        for &bee in &self.bees {
            scene.disc(bee, 0.04, Colour::Team(0)).named("bees");
        }
        Some(scene)
    }
}

/// The game's settings, of which this one has none.
#[derive(Clone, Default, Serialize, Deserialize)]
struct MeadowTask {}

impl Section for MeadowTask {}

impl Task for MeadowTask {
    const NAME: &'static str = "meadow";
    type Game = Meadow;

    fn game(&self) -> Meadow {
        Meadow::default()
    }
}

fn main() -> anyhow::Result<()> {
    let task = MeadowTask {};
    game::check(&task.game())?;

    let mut settings = Settings::<GatSac<MeadowTask>>::default();
    (settings.run.steps, settings.learner.discount, settings.learner.temperature) =
        (60_000, 0.9, 0.01);
    let mut run = marl_cli::start_run(settings, None, &DeviceKind::Cpu.open()?)?;
    marl_cli::train(&mut run)?;

    let mut teams = MeadowTask::baselines();
    teams.push(Contender::new("learned", run.policy()));
    let results = compare(&task, None, &teams, 1000, 0)?;

    let replay = Replay::new("The learned bees", record(&task.game(), &[&run.policy()], 0)?);
    let report = Report::new("Meadow").with_replay(replay).with_results(&results);
    let path = run.path().join("report.html");
    report.with_runs(&[RunFolder::open(run.path())?])?.save(&path)?;
    marl_cli::print_table(&Table::of_all_metrics(&results))?;
    marl_cli::print_line(format_args!("Report: {}", path.display()))?;
    Ok(())
}

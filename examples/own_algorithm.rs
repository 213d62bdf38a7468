//! An algorithm of your own, in the run loop: hill climbing on a linear rule for CartPole.
//!
//!     cargo run --release --example own_algorithm

use marl_core::burn::prelude::Device;
use marl_core::classic::CartPole;
use marl_core::evaluation::evaluate;
use marl_core::rand::RngExt;
use marl_core::run::{Learner, POLICY_FORMAT, Settings, StoredPolicy, expect_algorithm};
use marl_core::settings::{Section, positive, within};
use marl_core::{Game, Policy, Result, Rng, Task, Turn};
use serde::{Deserialize, Serialize};

/// Pushes right when its weights, times the observation, add up to more than zero.
#[derive(Clone, Serialize, Deserialize)]
struct Rule {
    algorithm: String,
    weights: [f32; 4],
}

impl<G: Game> Policy<G> for Rule {
    fn act(&mut self, turn: &mut Turn<G>) -> Result<()> {
        for (seat, seen) in turn.seats().iter().zip(turn.observations()?.chunks(4)) {
            let sum: f32 = seen.iter().zip(self.weights).map(|(x, weight)| x * weight).sum();
            turn.world(seat.world).1.set_discrete(seat.agent, usize::from(sum > 0.0));
        }
        Ok(())
    }
}

impl StoredPolicy for Rule {
    fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(POLICY_FORMAT.to_bytes(self))
    }

    fn from_bytes(bytes: &[u8], _: &Device) -> Result<Self> {
        expect_algorithm(bytes, &[Climber::NAME])?;
        Ok(POLICY_FORMAT.from_bytes(bytes)?)
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct ClimberSettings {
    stride: f64,
}

impl Default for ClimberSettings {
    fn default() -> Self {
        Self { stride: 0.5 }
    }
}

impl Section for ClimberSettings {
    fn check(&self) -> Result<()> {
        within("learner.stride", self.stride, positive(10.0))
    }
}

struct Climber {
    task: CartPole,
    stride: f32,
    rule: Rule,
    rng: Rng,
}

impl Learner for Climber {
    const NAME: &'static str = "climber";
    type Task = CartPole;
    type Settings = ClimberSettings;
    type Policy = Rule;
    type State<'a> = (Rule, Rng);

    fn new(task: &CartPole, settings: &ClimberSettings, seed: u64, _: &Device) -> Result<Self> {
        let rule = Rule { algorithm: Self::NAME.into(), weights: [0.0; 4] };
        Ok(Self {
            task: task.clone(),
            stride: settings.stride as f32,
            rule,
            rng: marl_core::learner_rng(seed),
        })
    }

    /// A changed rule and the old one play the same few episodes, and the better one stays.
    fn advance(&mut self) -> Result<u64> {
        const EPISODES: usize = 8;
        let (mut changed, seed) = (self.rule.clone(), self.rng.random());
        changed
            .weights
            .iter_mut()
            .for_each(|weight| *weight += self.rng.random_range(-self.stride..self.stride));
        let lasts = |rule: &Rule| -> Result<f64> {
            Ok(evaluate(&self.task.game(), &[rule], EPISODES, seed)?
                .value("mean_steps")
                .unwrap_or_default())
        };
        let (old, new) = (lasts(&self.rule)?, lasts(&changed)?);
        if new > old {
            self.rule = changed;
        }
        Ok(((old + new) * EPISODES as f64) as u64)
    }

    fn take_metrics(&mut self) -> Result<Vec<(&'static str, f64)>> {
        Ok(vec![("angle_weight", self.rule.weights[2].into())])
    }

    fn policy(&self) -> Rule {
        self.rule.clone()
    }

    fn state(&self) -> Result<(Rule, Rng)> {
        Ok((self.rule.clone(), self.rng.clone()))
    }

    fn restore(&mut self, state: (Rule, Rng)) -> Result<()> {
        (self.rule, self.rng) = state;
        Ok(())
    }
}

fn main() -> anyhow::Result<()> {
    let mut run = marl_cli::start_run(Settings::<Climber>::default(), None, &Device::flex())?;
    marl_cli::train(&mut run)?;
    let summary = evaluate(&CartPole::default().game(), &[&run.policy()], 1000, 0)?;
    marl_cli::print_line(format_args!(
        "The pole stays up for {:.0} steps.",
        summary.value("mean_steps").unwrap_or_default()
    ))?;
    Ok(())
}

//! The `[learner]` table.

use marl_core::Result;
use marl_core::settings::{Section, Unused, positive, within};
use serde::{Deserialize, Serialize};

use super::method::Kind;
use crate::{Channel, Scheduler};

/// How a [`Crew`](super::Crew) is trained, by SchedNet or by a baseline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrainerSettings {
    /// Who speaks, and how much. The baselines fix their own scheduler.
    pub channel: Channel,
    /// Worlds played side by side.
    pub worlds: usize,
    /// Steps of each world in a round. A step's return runs to the round's end, and then the
    /// network's estimate takes over.
    pub return_steps: usize,
    /// Updates after each round.
    pub updates_per_round: usize,
    /// Steps of the whole team in an update.
    pub batch: usize,
    /// Steps kept for replay, and at least one round's.
    pub replay: usize,
    /// The weight of a reward one step later.
    pub discount: f64,
    /// Adam's step size for the agents.
    pub learning_rate: f64,
    /// The share of that for the weight generators. Slow ones let the others keep up with who speaks.
    pub generator_share: f64,
    /// The step size for the critic.
    pub critic_learning_rate: f64,
    /// Updates over which both, and the entropy's weight, fall to a twentieth. With 0 they stay.
    pub anneal_updates: u64,
    /// The weight of the actions' entropy.
    pub entropy: f64,
    /// An action stops being pushed once its chance has changed by this share since it was taken, as
    /// in PPO. With 0, replayed actions count as fresh ones, as in the paper.
    pub clip: f64,
    /// The share of the way that the target networks move at each update.
    pub target_rate: f64,
    /// The first and the last chance of exploring: of random weights in a step, and of a random action
    /// for an agent that has values and not chances.
    pub epsilon: [f64; 2],
    /// Updates from the one to the other.
    pub epsilon_updates: u64,
    /// Whether agents that draw their actions also take random ones with that chance.
    pub random_actions: bool,
    /// The networks' sizes and inputs.
    pub network: NetworkSettings,
}

/// The `learner.network` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NetworkSettings {
    /// The hidden widths of each agent's weight generator, and of its encoder.
    pub speaker: Vec<usize>,
    /// Of its action selector.
    pub selector: Vec<usize>,
    /// Of the critic's two shared layers, and of the one in its second head.
    pub critic: usize,
    /// The usual range of an observation's numbers, which the agents' networks see as -2 to 2.
    pub input_range: [f32; 2],
    /// Whether a selector is told if its own message went out, so that messages need not say whose they are.
    pub knows_turn: bool,
}

impl Default for TrainerSettings {
    fn default() -> Self {
        Self {
            channel: Channel::default(),
            worlds: 128,
            return_steps: 8,
            updates_per_round: 2,
            batch: 512,
            replay: 1024,
            discount: 0.9,
            learning_rate: 2e-3,
            generator_share: 0.1,
            critic_learning_rate: 2e-3,
            anneal_updates: 0,
            entropy: 0.01,
            clip: 0.2,
            target_rate: 0.2,
            epsilon: [0.5, 0.1],
            epsilon_updates: 3000,
            random_actions: false,
            network: NetworkSettings {
                speaker: vec![32],
                selector: vec![64, 32],
                critic: 64,
                input_range: [-2.0, 2.0],
                knows_turn: true,
            },
        }
    }
}

impl Section for TrainerSettings {
    fn check(&self) -> Result<()> {
        self.channel.check()?;
        within("learner.worlds", self.worlds, 1..=4096)?;
        within("learner.return_steps", self.return_steps, 1..=256)?;
        within("learner.updates_per_round", self.updates_per_round, 1..=4096)?;
        within("learner.batch", self.batch, 1..=1 << 17)?;
        within("learner.replay", self.replay, ..=10_000_000)?;
        within("learner.discount", self.discount, 0.0..=1.0)?;
        within("learner.learning_rate", self.learning_rate, positive(1e30))?;
        within("learner.generator_share", self.generator_share, positive(1.0))?;
        within("learner.critic_learning_rate", self.critic_learning_rate, positive(1e30))?;
        within("learner.entropy", self.entropy, 0.0..=1e6)?;
        within("learner.clip", self.clip, 0.0..1.0)?;
        within("learner.target_rate", self.target_rate, positive(1.0))?;
        self.epsilon.iter().try_for_each(|&chance| within("learner.epsilon", chance, 0.0..=1.0))?;
        within("learner.epsilon_updates", self.epsilon_updates, 1..)?;
        self.network.check()
    }
}

impl TrainerSettings {
    /// What this `kind` of method would not read.
    pub(super) fn unused(&self, kind: Kind) -> Unused {
        let scheduler = kind.scheduler(self.channel.scheduler);
        let is_weighted = Channel { scheduler, ..self.channel }.is_weighted();
        let explores = is_weighted || kind.learns_values() || self.random_actions;
        let name = kind.name();
        Unused::default()
            .when(
                kind != Kind::SchedNet,
                &[
                    "learner.channel.scheduler",
                    "learner.channel.slots",
                    "learner.network.knows_turn",
                ],
                &format!("`{name}` fixes who speaks; `--algo schednet` takes a scheduler"),
            )
            .when(
                scheduler == Scheduler::Silent,
                &[
                    "learner.channel.k",
                    "learner.channel.l",
                    "learner.network.speaker",
                    "learner.network.knows_turn",
                ],
                "no agent speaks",
            )
            .when(
                scheduler == Scheduler::Full && kind != Kind::DialK,
                &["learner.channel.k"],
                "every agent speaks",
            )
            .when(
                scheduler != Scheduler::CsmaSlotted,
                &["learner.channel.slots"],
                "the scheduler is not `csma-slotted`",
            )
            .when(!is_weighted, &["learner.generator_share"], "no weights decide who speaks")
            .when(
                !explores,
                &["learner.epsilon", "learner.epsilon_updates"],
                "no weights decide who speaks, and `learner.random_actions` is false",
            )
            .when(
                kind.learns_values(),
                &[
                    "learner.critic_learning_rate",
                    "learner.network.critic",
                    "learner.entropy",
                    "learner.clip",
                    "learner.random_actions",
                ],
                &format!("`{name}` learns the actions' values, with no actor or critic"),
            )
    }
}

impl NetworkSettings {
    pub(super) fn check(&self) -> Result<()> {
        for (name, widths) in [
            ("learner.network.speaker", &self.speaker),
            ("learner.network.selector", &self.selector),
        ] {
            within(&format!("the length of {name}"), widths.len(), ..=8)?;
            widths.iter().try_for_each(|&width| within(name, width, 1..=1024))?;
        }
        let [least, most] = self.input_range;
        within("the width of learner.network.input_range", most - least, 1e-6..=1e12)?;
        within("learner.network.critic", self.critic, 1..=4096)
    }
}

//! What each method learns from a batch. Every loss is a sum over the rows.

use burn::prelude::*;
use burn::tensor::activation::{log_softmax, sigmoid};
use marl_core::network::masked;
use marl_core::weights::one_hot;

use super::TrainerSettings;
use super::networks::{Blueprint, Critic, Voice};
use super::worker::{Batch, Situations};

/// On the square of a weight's logit: weights that all saturate would tie, and stop learning.
const LOGIT_PENALTY: f32 = 1e-3;

/// The networks in training, and their targets.
pub(super) struct Losses<'a> {
    pub voices: &'a [Voice],
    pub critic: &'a Critic,
    /// The critic again, without gradients.
    pub fixed_critic: &'a Critic,
    pub target: &'a (Vec<Voice>, Critic),
    pub blueprint: &'a Blueprint,
    pub settings: &'a TrainerSettings,
    /// The weight of entropy now.
    pub entropy: f64,
}

/// The loss of any policy, and the squared errors of the values: the critic's, or the agents' own.
type Pair = [Tensor<1>; 2];

impl Losses<'_> {
    /// Selectors and encoders follow V's error, through the messages. Weight generators climb Q(s, w).
    /// Nothing passes through the scheduler.
    pub fn schednet(&self, batch: &Batch) -> Pair {
        let [features, values] = self.critic.read(batch.now.states.clone());
        let errors = self.state_targets(batch) - values;
        let (advantages, mut critic_loss) =
            (errors.clone().without_autodiff(), errors.square().sum());
        let outputs = self.outputs(self.voices, &batch.now, batch.heard.clone());
        let mut loss = sum(outputs.into_iter().enumerate().map(|(agent, logits)| {
            self.policy_loss(
                batch,
                agent,
                log_softmax(masked(logits, Some(batch.now.masks[agent].clone())), 1),
                advantages.clone(),
            )
        }));
        if self.blueprint.channel.is_weighted() {
            let taken = self.critic.advantage_of_weights(features.clone(), batch.weights.clone());
            critic_loss = critic_loss + (taken - advantages).square().sum();
            let logits = self
                .voices
                .iter()
                .zip(&batch.now.inputs)
                .map(|(voice, input)| voice.generator.forward(input.clone()));
            let (logits, acting) = (
                Tensor::cat(logits.collect(), 1),
                Tensor::cat(batch.now.masks.iter().map(acting).collect(), 1),
            );
            let own = self.fixed_critic.advantage_of_weights(
                features.without_autodiff(),
                sigmoid(logits.clone()) * acting,
            );
            loss = loss - own.sum() + logits.square().sum() * LOGIT_PENALTY;
        }
        [loss, critic_loss]
    }

    /// Each agent's action is judged against its own alternatives, with the others' actions fixed.
    pub fn coma(&self, batch: &Batch) -> Pair {
        let Blueprint { agents, actions, .. } = *self.blueprint;
        let [features, values] = self.critic.read(batch.now.states.clone());
        let errors = self.state_targets(batch) - values;
        let joint: Vec<_> = batch
            .actions
            .iter()
            .zip(&batch.now.masks)
            .map(|(taken, mask)| one_hot(taken.clone(), actions) * acting(mask))
            .collect();
        let (mut losses, mut critic_losses) = (Vec::new(), vec![errors.clone().square().sum()]);
        for (agent, logits) in self.outputs(self.voices, &batch.now, None).into_iter().enumerate() {
            let others = (0..agents).map(|other| {
                if other == agent { joint[other].zeros_like() } else { joint[other].clone() }
            });
            let gains = self
                .critic
                .advantage(features.clone(), Tensor::cat(others.collect(), 1))
                .narrow(1, agent * actions, actions);
            let (taken, mask) =
                ((gains.clone() * joint[agent].clone()).sum_dim(1), &batch.now.masks[agent]);
            critic_losses.push(
                ((taken.clone() - errors.clone().without_autodiff()).square() * acting(mask)).sum(),
            );
            let log_chances = log_softmax(masked(logits, Some(mask.clone())), 1);
            let expected = (log_chances.clone().exp() * gains).sum_dim(1);
            losses.push(self.policy_loss(
                batch,
                agent,
                log_chances,
                (taken - expected).without_autodiff(),
            ));
        }
        [sum(losses), sum(critic_losses)]
    }

    /// Each agent's own Q-learning on the team's reward. Its errors reach any encoders that it hears.
    pub fn q_learning(&self, batch: &Batch) -> Pair {
        let [now, next] = [(self.voices, &batch.now), (&self.target.0, &batch.next)]
            .map(|(voices, at)| self.outputs(voices, at, batch.heard.clone()));
        let loss = sum(now.into_iter().zip(next).enumerate().map(|(agent, (values, next))| {
            let mask = &batch.next.masks[agent];
            let targets = batch.returns.clone()
                + batch.discounts.clone()
                    * masked(next, Some(mask.clone())).max_dim(1)
                    * acting(mask);
            ((values.gather(1, batch.actions[agent].clone().int()) - targets).square()
                * acting(&batch.now.masks[agent]))
            .sum()
        }));
        [loss.clone().without_autodiff().zeros_like(), loss]
    }

    /// Each selector's outputs, on the messages that `heard` picks.
    fn outputs(
        &self,
        voices: &[Voice],
        at: &Situations,
        heard: Option<Tensor<2>>,
    ) -> Vec<Tensor<2>> {
        let agents = || voices.iter().zip(&at.inputs);
        let broadcast = heard.clone().map(|heard| {
            let messages = agents().map(|(voice, input)| voice.encoder.forward(input.clone()));
            let silence = Tensor::zeros([heard.dims()[0], 1], &heard.device());
            Tensor::cat(messages.chain([silence]).collect(), 1).gather(1, heard.int())
        });
        let has_spoken = |agent: usize| {
            let heard = heard.clone().filter(|_| self.blueprint.tells_turn())?;
            Some(heard.equal_elem((agent * self.blueprint.channel.l) as f32).float().sum_dim(1))
        };
        agents()
            .enumerate()
            .map(|(agent, (voice, input))| {
                voice.select(input.clone(), broadcast.clone(), has_spoken(agent))
            })
            .collect()
    }

    fn state_targets(&self, batch: &Batch) -> Tensor<2> {
        let [_, next_values] = self.target.1.read(batch.next.states.clone());
        batch.returns.clone() + batch.discounts.clone() * next_values
    }

    fn policy_loss(
        &self,
        batch: &Batch,
        agent: usize,
        log_chances: Tensor<2>,
        advantages: Tensor<2>,
    ) -> Tensor<1> {
        let entropy = -(log_chances.clone().exp() * log_chances.clone()).sum_dim(1);
        let taken = log_chances.gather(1, batch.actions[agent].clone().int());
        let mut pull = advantages;
        if self.settings.clip > 0.0 {
            let ratio = (taken.clone().without_autodiff() - batch.log_chances[agent].clone())
                .clamp_max(10.0)
                .exp();
            let has_gone_far =
                ((ratio.clone() - 1.0) * pull.clone().sign()).greater_elem(self.settings.clip);
            pull = (pull * ratio).mask_fill(has_gone_far, 0.0);
        }
        -((taken * pull + entropy * self.entropy) * acting(&batch.now.masks[agent])).sum()
    }
}

/// `[rows, 1]`: 1 where an agent acts.
fn acting(mask: &Tensor<2>) -> Tensor<2> {
    mask.clone().sum_dim(1).clamp_max(1.0)
}

fn sum(losses: impl IntoIterator<Item = Tensor<1>>) -> Tensor<1> {
    losses.into_iter().reduce(|sum, loss| sum + loss).expect("a team has an agent")
}

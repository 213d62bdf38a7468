//! SAC's losses and their gradients, on one part of a batch.

use burn::prelude::*;
use marl_kernels::{GaussianSample, Mlp, squashed_gaussian};

use super::Encoder;
use crate::replay::Transitions;
use crate::weights::Lesson;

/// The encoder, and twin estimates of an action's value.
#[derive(Module, Debug)]
pub(super) struct Critic<E: Module> {
    pub encoder: E,
    pub twins: Mlp,
}

impl<E: Encoder> Critic<E> {
    /// `[rows, 2]`
    fn values(&self, features: Tensor<2>, actions: Tensor<2>) -> Tensor<2> {
        self.twins.forward(Tensor::cat(vec![features, actions], 1))
    }
}

/// The networks as an update finds them, without gradients.
pub(super) struct Networks<'a, E: Encoder> {
    pub actor: &'a Mlp,
    pub critic: &'a Critic<E>,
    pub target: &'a Critic<E>,
    /// `[1, 1]`
    pub temperature: Tensor<2>,
    /// One over the size of the whole batch, so that the parts' results add up to means.
    pub row_share: f32,
}

impl<E: Encoder> Networks<'_, E> {
    /// The critic's lesson, measured by its loss; and the batch's features, for the actor's.
    /// `noise` is standard normal, for the next actions.
    pub fn critic_lesson(&self, batch: &Transitions, noise: Tensor<2>) -> (Lesson, Tensor<2>) {
        let seen = self.critic.encoder.encode(batch.next_observations.clone()).features;
        let next = squashed_gaussian(self.actor.forward(seen), noise);
        let seen = self.target.encoder.encode(batch.next_observations.clone()).features;
        let next_values = self.soft_values(self.target, seen, next);
        let targets = batch.rewards.clone() + batch.discounts.clone() * next_values;

        let critic = self.critic.clone().train();
        let features = critic.encoder.encode(batch.observations.clone()).features;
        let errors = critic.values(features.clone(), batch.actions.clone()) - targets;
        let loss = errors.square().sum() * self.row_share;
        (Lesson::new(&critic, loss), features.without_autodiff())
    }

    /// The actor's lesson, measured by its entropy.
    pub fn actor_lesson(&self, features: Tensor<2>, noise: Tensor<2>) -> Lesson {
        let actor = self.actor.clone().train();
        let sample = squashed_gaussian(actor.forward(features.clone()), noise);
        let entropy = sample.log_probability.clone().without_autodiff().sum() * -self.row_share;
        let loss = self.soft_values(self.critic, features, sample).sum() * -self.row_share;
        Lesson { measure: entropy, ..Lesson::new(&actor, loss) }
    }

    /// The lower twin's value plus the entropy bonus, `[rows, 1]`.
    fn soft_values(
        &self,
        critic: &Critic<E>,
        features: Tensor<2>,
        sample: GaussianSample,
    ) -> Tensor<2> {
        let values = critic.values(features, sample.actions).min_dim(1);
        values - sample.log_probability * self.temperature.clone()
    }
}

#[cfg(test)]
mod tests;

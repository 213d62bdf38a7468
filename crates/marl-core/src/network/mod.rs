//! The networks that the learners share: an [`Encoder`], and a multilayer perceptron on its features.

mod encoder;
mod policy;
mod settings;

pub use encoder::{Encoded, Encoder, Flat, GraphAttention, seeded};
pub(crate) use policy::Blueprint;
pub use policy::NetworkPolicy;
pub use settings::NetworkSettings;

use burn::prelude::*;
use marl_kernels::{Mlp, RULED_OUT};
use rand::RngExt;

use crate::game::{ActionSpace, Team};
use crate::weights::{download, upload};
use crate::{Error, Result, Rng};

/// A learner's rows for a team. After each observation comes a 1 or a 0 for each discrete action,
/// by whether the game allows it.
impl Team {
    pub(crate) fn row_width(&self) -> usize {
        self.observation.width() + self.action.choices()
    }
}

/// Splits such rows into the observations, and any discrete actions' masks.
pub(crate) fn split_rows(rows: Tensor<2>, action: &ActionSpace) -> (Tensor<2>, Option<Tensor<2>>) {
    let (choices, [_, width]) = (action.choices(), rows.dims());
    if choices == 0 {
        return (rows, None);
    }
    (rows.clone().narrow(1, 0, width - choices), Some(rows.narrow(1, width - choices, choices)))
}

/// `scores`, far below all others where the mask is 0.
pub fn masked(scores: Tensor<2>, mask: Option<Tensor<2>>) -> Tensor<2> {
    match mask {
        Some(mask) => scores - (mask - 1.0) * RULED_OUT,
        None => scores,
    }
}

/// The place of the largest score whose entry in `mask` is not 0.
pub fn best_allowed(scores: impl IntoIterator<Item = f32>, mask: &[f32]) -> usize {
    let allowed = scores
        .into_iter()
        .enumerate()
        .filter(|&(action, _)| mask.get(action).is_some_and(|&is_allowed| is_allowed != 0.0));
    allowed.reduce(|best, next| if next.1 > best.1 { next } else { best }).map_or(0, |best| best.0)
}

/// Runs a network on a learner's rows. `choose` gets each row's outputs and mask, and writes its action.
pub(crate) fn outputs<E: Encoder>(
    (encoder, head): &(E, Mlp),
    blueprint: &Blueprint,
    rows: &[f32],
    device: &Device,
    mut choose: impl FnMut(&[f32], &[f32], &mut [f32]),
) -> Result<Vec<f32>> {
    let (seen, action) = (blueprint.observation.width(), &blueprint.action);
    let (width, count) = (seen + action.choices(), rows.len() / (seen + action.choices()));
    let observations = split_rows(upload(rows.to_vec(), width, device), action).0;
    let outputs = download(head.forward(encoder.encode(observations).features))?;
    check_outputs(&outputs)?;
    let mut actions = vec![0.0; count * action.width()];
    for ((outputs, row), chosen) in outputs
        .chunks(outputs.len() / count)
        .zip(rows.chunks(width))
        .zip(actions.chunks_mut(action.width()))
    {
        choose(outputs, &row[seen..], chosen);
    }
    Ok(actions)
}

/// Fails if training has diverged so far that a mask could no longer rule an action out.
pub fn check_outputs(outputs: &[f32]) -> Result<()> {
    let diverged = || Error::Diverged("the network's output is out of all proportion".into());
    outputs.iter().all(|output| output.abs() < -RULED_OUT / 10.0).then_some(()).ok_or_else(diverged)
}

/// An allowed action, drawn from the softmax of `logits`.
pub fn draw_allowed(logits: &[f32], mask: &[f32], rng: &mut Rng) -> usize {
    best_allowed(logits.iter().map(|logit| logit + gumbel(rng)), mask)
}

/// Noise whose sum with the logits is largest at each action with its softmax's chance.
pub(crate) fn gumbel(rng: &mut Rng) -> f32 {
    -(-rng.sample::<f32, _>(rand::distr::Open01).ln()).ln()
}

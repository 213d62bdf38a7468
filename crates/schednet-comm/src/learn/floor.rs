//! One step of a team in a batch of worlds: weights, speakers, the broadcast, and the selectors.

use burn::prelude::*;
use marl_core::Result;
use marl_core::network::check_outputs;
use marl_core::weights::{download, upload};
use marl_kernels::Mlp;
use serde::{Deserialize, Serialize};

use super::networks::{Blueprint, Voice, logistic};
use crate::Scheduler;

/// What one world's channel remembers through an episode.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Floor {
    /// The steps in which any of the team has acted.
    pub step: usize,
    /// Each agent's speaking history.
    pub histories: Vec<f32>,
    broadcast: Vec<f32>,
}

impl Floor {
    pub fn new(blueprint: &Blueprint) -> Self {
        Self {
            step: 0,
            histories: vec![0.0; blueprint.agents],
            broadcast: vec![0.0; blueprint.places() * blueprint.channel.l],
        }
    }

    /// Each agent's [`input`](Blueprint::input).
    pub fn inputs(&self, blueprint: &Blueprint, observations: &[f32]) -> impl Iterator<Item = f32> {
        let rows = observations.chunks_exact(blueprint.observation.width());
        rows.zip(&self.histories)
            .flat_map(|(observation, &history)| blueprint.input(observation, history))
    }
}

/// A step's results, world after world, and in each agent after agent.
pub(super) struct Conference {
    pub weights: Vec<Option<f32>>,
    pub messages: Vec<f32>,
    /// One list for each world.
    pub speakers: Vec<Vec<usize>>,
    /// The selectors'.
    pub outputs: Vec<f32>,
}

/// `inputs` has a row for each of `floors`, and `is_acting` says which of its agents are there.
/// `schedule` gets a world's place and step, may change its weights, and picks its speakers.
pub(super) fn confer(
    voices: &[Voice],
    blueprint: &Blueprint,
    floors: &mut [&mut Floor],
    inputs: Tensor<2>,
    is_acting: impl Fn(usize, usize) -> bool,
    mut schedule: impl FnMut(usize, usize, &mut [Option<f32>]) -> Vec<usize>,
) -> Result<Conference> {
    let (Blueprint { agents, channel, .. }, device) = (blueprint, inputs.device());
    let inputs = inputs.chunk(*agents, 1);
    let each = |network: fn(&Voice) -> &Mlp, is_needed: bool, width: usize| match is_needed {
        true => download(Tensor::cat(
            voices
                .iter()
                .zip(&inputs)
                .map(|(voice, input)| network(voice).forward(input.clone()))
                .collect(),
            1,
        )),
        false => Ok(vec![0.0; floors.len() * agents * width]),
    };
    let logits = each(|voice| &voice.generator, channel.is_weighted(), 1)?;
    let messages = each(|voice| &voice.encoder, blueprint.places() > 0, channel.l)?;
    let weight = |(seat, &logit): (usize, &f32)| {
        is_acting(seat / agents, seat % agents).then(|| logistic(logit))
    };
    let mut weights: Vec<_> = logits.iter().enumerate().map(weight).collect();

    let (mut all_speakers, mut broadcasts) = (Vec::with_capacity(floors.len()), Vec::new());
    for (world, (floor, weights)) in
        floors.iter_mut().zip(weights.chunks_exact_mut(*agents)).enumerate()
    {
        let speakers = schedule(world, floor.step, weights);
        // Where all speak, only an absent agent could have a stale message, and it has none.
        if !blueprint.keeps_messages || channel.scheduler == Scheduler::Full {
            floor.broadcast.fill(0.0);
        }
        for (order, &speaker) in speakers.iter().enumerate() {
            let (place, message) =
                (if blueprint.keeps_messages { speaker } else { order }, world * agents + speaker);
            floor.broadcast[place * channel.l..][..channel.l]
                .copy_from_slice(&messages[message * channel.l..][..channel.l]);
        }
        for (agent, history) in
            floor.histories.iter_mut().enumerate().filter(|(agent, _)| weights[*agent].is_some())
        {
            *history = blueprint.history(*history, speakers.contains(&agent));
        }
        floor.step += usize::from(weights.iter().any(Option::is_some));
        broadcasts.extend_from_slice(&floor.broadcast);
        all_speakers.push(speakers);
    }

    let broadcast = (!broadcasts.is_empty())
        .then(|| upload(broadcasts, blueprint.places() * channel.l, &device));
    let outputs = voices.iter().zip(inputs).enumerate().map(|(agent, (voice, input))| {
        let turns = all_speakers.iter().map(|speakers| u8::from(speakers.contains(&agent)).into());
        let has_spoken = blueprint.tells_turn().then(|| upload(turns.collect(), 1, &device));
        voice.select(input, broadcast.clone(), has_spoken)
    });
    let outputs = download(Tensor::cat(outputs.collect(), 1))?;
    check_outputs(&outputs).and(check_outputs(&logits))?;
    Ok(Conference { weights, messages, speakers: all_speakers, outputs })
}

//! Playing with the network, and going over finished plays with gradients.

use burn::prelude::*;
use marl_core::weights::{download, upload};
use marl_core::{Error, Result, Rng};
use marl_kernels::RULED_OUT;
use rand::RngExt;

use super::inputs::{Board, Moves};
use super::network::{Encoded, Network};
use crate::{Delivery, Vehicle};

/// `each` plays on every board, board by board. With `starts_greedy`, a board's first play always
/// takes the likeliest move; the others draw theirs.
pub(super) fn roll_out(
    network: &Network,
    encoded: &Encoded,
    boards: &[Board],
    each: usize,
    starts_greedy: bool,
    rng: &mut Rng,
) -> Result<Vec<Delivery>> {
    let mut plays: Vec<_> = boards.iter().flat_map(|board| vec![board.start(); each]).collect();
    let (stops, mut memory) = (boards[0].stops(), None);
    while let Some(mover) = plays.iter().find_map(Delivery::turn) {
        let mut moves = Moves::new(plays.len(), 1, stops, mover);
        for (index, play) in plays.iter().enumerate() {
            moves.push(index / each, &boards[index / each], play);
        }
        let log_chances = download(network.decode(encoded, moves, &mut memory))?;
        if log_chances.iter().any(|log_chance| log_chance.is_nan()) {
            return Err(Error::Diverged("the network's output is no longer finite".into()));
        }
        for (index, (play, row)) in plays.iter_mut().zip(log_chances.chunks(stops)).enumerate() {
            if play.turn().is_some() {
                let is_greedy = starts_greedy && index % each == 0;
                play.play(choose(row, if is_greedy { None } else { Some(rng.random()) }));
            }
        }
    }
    Ok(plays)
}

/// The stop at which the chances add up to `draw`, or else the likeliest.
fn choose(log_chances: &[f32], draw: Option<f32>) -> usize {
    let allowed =
        || log_chances.iter().enumerate().filter(|(_, log_chance)| **log_chance > RULED_OUT / 2.0);
    let drawn = draw.and_then(|mut left| {
        allowed().find(|(_, log_chance)| {
            left -= log_chance.exp();
            left < 0.0
        })
    });
    drawn.or_else(|| allowed().max_by(|a, b| a.1.total_cmp(b.1))).map_or(0, |(stop, _)| stop)
}

/// A play to learn from.
pub(super) struct Example<'a> {
    pub moves: &'a [usize],
    /// How much likelier its moves should become.
    pub weight: f32,
}

/// The sum over `examples`, the same number for each board, of weight times log-likelihood; and the
/// sum of the entropies at their moves.
pub(super) fn review(network: &Network, boards: &[Board], examples: &[Example]) -> [Tensor<1>; 2] {
    let (stops, each) = (boards[0].stops(), examples.len() / boards.len());
    let steps = examples.iter().map(|example| example.moves.len()).max().unwrap_or_default();
    let mut moves = Moves::new(examples.len(), steps, stops, Vehicle::Drone);
    let mut weights = vec![0.0; examples.len() * steps * stops];
    for (index, example) in examples.iter().enumerate() {
        let (board, mut play) = (&boards[index / each], boards[index / each].start());
        for step in 0..steps {
            moves.push(index / each, board, &play);
            if let Some(&stop) = example.moves.get(step) {
                weights[(index * steps + step) * stops + stop] = example.weight;
                play.play(stop);
            }
        }
    }
    let log_chances = network.decode(&network.encode(boards), moves, &mut None);
    let likelihood = (log_chances.clone() * upload(weights, stops, &network.device())).sum();
    [likelihood, -(log_chances.clone().exp() * log_chances).sum()]
}

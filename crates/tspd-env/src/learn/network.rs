//! The attention encoder, and the decoder that points at a stop for each move.

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::activation::log_softmax;
use marl_core::Rng;
use marl_core::weights::upload;
use marl_kernels::{Mlp, MlpConfig, attend, lstm, normalize, pointer_scores, select_rows};
use rand::RngExt;

use super::NetworkSettings;
use super::inputs::{Board, Moves};
use crate::game::sight::{CHOICE_FEATURES, STOP_FEATURES, SUMMARY_FEATURES};

#[derive(Module, Debug)]
pub(super) struct Network {
    embedding: Mlp,
    layers: Vec<Layer>,
    /// From a stop's encoding to the glimpse's keys and values, and to the pointer's keys.
    to_memory: Mlp,
    to_keys: Mlp,
    /// From the encodings of both vehicles' stops, and the state's summary.
    places: Mlp,
    summary: Mlp,
    recall: Option<Recall>,
    to_query: Mlp,
    /// The drone's and the truck's.
    heads: Vec<Mlp>,
    choice_weights: Param<Tensor<2>>,
    #[module(skip)]
    settings: NetworkSettings,
}

/// Self-attention and a feed-forward network, each added to its normalised input.
#[derive(Module, Debug)]
struct Layer {
    to_query: Mlp,
    to_memory: Mlp,
    mix: Mlp,
    feed_forward: Mlp,
}

/// The LSTM that remembers both vehicles' moves.
#[derive(Module, Debug)]
struct Recall {
    gates: Mlp,
    recurrent: Param<Tensor<2>>,
}

/// Instances of one size, encoded.
pub(super) struct Encoded {
    /// `[instances * stops, width]`
    stops: Tensor<2>,
    memory: Tensor<3>,
    keys: Tensor<3>,
}

/// The LSTM's state between calls: none at first.
pub(super) type Memory = Option<Tensor<2>>;

impl Network {
    pub fn new(settings: &NetworkSettings, has_lstm: bool, rng: &mut Rng, device: &Device) -> Self {
        let width = settings.width;
        let mut matrix = |rows: usize, columns: usize| {
            let bound = (rows as f32).sqrt().recip();
            let values = (0..rows * columns).map(|_| rng.random_range(-bound..bound)).collect();
            Param::from_tensor(upload(values, columns, device))
        };
        let (recurrent, choice_weights) =
            (matrix(width, 4 * width), matrix(CHOICE_FEATURES, width));
        let mut mlp = |inputs, hidden: &[usize], outputs| {
            MlpConfig::new(inputs, hidden, outputs).init(rng, device)
        };
        let layer = |_| Layer {
            to_query: mlp(width, &[], width),
            to_memory: mlp(width, &[], 2 * width),
            mix: mlp(width, &[], width),
            feed_forward: mlp(width, &[settings.feed_forward], width),
        };
        Self {
            layers: (0..settings.layers).map(layer).collect(),
            embedding: mlp(STOP_FEATURES, &[], width),
            to_memory: mlp(width, &[], 2 * width),
            to_keys: mlp(width, &[], width),
            places: mlp(2 * width, &[], width),
            summary: mlp(SUMMARY_FEATURES, &[], width),
            recall: has_lstm.then(|| Recall { gates: mlp(width, &[], 4 * width), recurrent }),
            to_query: mlp(width, &[], width),
            heads: (0..2).map(|_| mlp(2 * width, &[2 * width], 2 * width)).collect(),
            choice_weights,
            settings: settings.clone(),
        }
    }

    pub fn settings(&self) -> &NetworkSettings {
        &self.settings
    }

    pub fn has_lstm(&self) -> bool {
        self.recall.is_some()
    }

    pub fn encode(&self, boards: &[Board]) -> Encoded {
        let (device, count, stops) = (self.device(), boards.len(), boards[0].stops());
        let by_instance = |rows: Tensor<2>| rows.reshape([count as i64, stops as i64, -1]);
        let distances =
            by_instance(upload(boards.iter().flat_map(Board::distances).collect(), stops, &device));
        let features =
            upload(boards.iter().flat_map(Board::features).collect(), STOP_FEATURES, &device);
        let mut encoded = self.embedding.forward(features);
        for Layer { to_query, to_memory, mix, feed_forward } in &self.layers {
            let input = normalize(encoded.clone());
            let [queries, memory] =
                [to_query, to_memory].map(|map| by_instance(map.forward(input.clone())));
            let heard = attend(queries, memory, distances.clone(), &self.slopes());
            encoded = encoded + mix.forward(heard.flatten(0, 1));
            encoded = encoded.clone() + feed_forward.forward(normalize(encoded));
        }
        let stops = normalize(encoded);
        let [memory, keys] =
            [&self.to_memory, &self.to_keys].map(|map| by_instance(map.forward(stops.clone())));
        Encoded { stops, memory, keys }
    }

    /// The log-probabilities of every stop at each of `moves`: `[plays * steps, stops]`.
    pub fn decode(&self, encoded: &Encoded, moves: Moves, memory: &mut Memory) -> Tensor<2> {
        let ([instances, stops, width], device) = (encoded.keys.dims(), self.device());
        let (steps, first) = (moves.steps, moves.first_mover as usize);
        let rows = moves.places.len() / 2;
        let by_instance =
            |all: Tensor<2>| all.reshape([instances as i64, (rows / instances) as i64, -1]);

        let places = select_rows(encoded.stops.clone(), &moves.places).reshape([rows, 2 * width]);
        let mut context = self.places.forward(places)
            + self.summary.forward(upload(moves.summaries, SUMMARY_FEATURES, &device));
        if let Some(Recall { gates, recurrent }) = &self.recall {
            let gates = gates.forward(context.clone()).reshape([rows / steps, steps, 4 * width]);
            let before =
                memory.take().unwrap_or_else(|| Tensor::zeros([rows / steps, 2 * width], &device));
            let states = lstm(gates, recurrent.val(), before);
            *memory = Some(states.clone().narrow(1, steps - 1, 1).squeeze_dim(1));
            context = context + states.flatten::<2>(0, 1).narrow(1, 0, width);
        }

        let queries = by_instance(self.to_query.forward(context.clone()));
        let penalties = by_instance(upload(moves.penalties, stops, &device));
        let glimpse = attend(queries, encoded.memory.clone(), penalties, &self.slopes());
        let seen = Tensor::cat(vec![context, glimpse.flatten(0, 1)], 1);
        let queries = if steps == 1 {
            self.heads[first].forward(seen)
        } else {
            // The vehicles alternate, so each row here is one move of each.
            let rounds = seen.reshape([rows / 2, 4 * width]);
            let head = |vehicle: usize| {
                self.heads[vehicle].forward(rounds.clone().narrow(
                    1,
                    vehicle * 2 * width,
                    2 * width,
                ))
            };
            Tensor::cat(vec![head(0), head(1)], 1)
        };
        let choices = upload(moves.choices, CHOICE_FEATURES, &device).reshape([
            instances,
            rows / instances,
            stops,
            CHOICE_FEATURES,
        ]);
        let scores = pointer_scores(
            by_instance(queries),
            encoded.keys.clone(),
            choices,
            self.choice_weights.val(),
        );
        log_softmax(scores.flatten(0, 1), 1)
    }

    pub fn device(&self) -> Device {
        self.choice_weights.val().device().inner()
    }

    /// From a head that hears only a stop's neighbours to one that hears all alike.
    fn slopes(&self) -> Vec<f32> {
        let heads = self.settings.heads;
        (0..heads).map(|head| 4.0 * 0.004_f32.powf(head as f32 / heads as f32)).collect()
    }
}

//! The paper's network and training: 8 heads of 8, then one head, with dropout everywhere.

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::activation::{elu, log_softmax};
use gat::{Gat, GatConfig, Inputs, dropout};
use marl_core::Rng;
use marl_kernels::{Adam, gradients, parameters, select_rows};
use rand::SeedableRng;

use super::dataset::{Dataset, Split};

const DROPOUT: f32 = 0.6;
const LEARNING_RATE: f32 = 0.005;
const WEIGHT_DECAY: f32 = 5e-4;
const PATIENCE: usize = 100;

#[derive(Module, Debug)]
struct Network {
    hidden: Gat,
    output: Gat,
}

impl Network {
    /// `[nodes, classes]`. A generator means training.
    fn logits(&self, data: &Dataset, mut rng: Option<&mut Rng>) -> Result<Tensor<2>> {
        let mut apply = |layer: &Gat, nodes| {
            let inputs = match rng.as_deref_mut() {
                Some(rng) => Inputs::new(dropout(nodes, DROPOUT, rng)).training(rng),
                None => Inputs::new(nodes),
            };
            layer.attend(inputs, &data.graph).map(|output| output.nodes)
        };
        let hidden = elu(apply(&self.hidden, data.features.clone())?, 1.0);
        Ok(apply(&self.output, hidden)?)
    }
}

pub struct Trainer<'a> {
    data: &'a Dataset,
    network: Network,
    adam: Adam,
    rng: Rng,
}

impl<'a> Trainer<'a> {
    pub fn new(data: &'a Dataset, seed: u64) -> Result<Self> {
        let (mut rng, device) = (Rng::seed_from_u64(seed), data.features.device());
        let mut layer = |config: GatConfig| {
            config.with_dropout(DROPOUT).with_message_dropout(DROPOUT).init(&mut rng, &device)
        };
        let hidden = layer(GatConfig::new(data.features.dims()[1], 8).with_heads(8))?;
        let network = Network { hidden, output: layer(GatConfig::new(64, data.classes))? };
        Ok(Self { data, adam: Adam::new(&network, LEARNING_RATE), network, rng })
    }

    /// One step on the training nodes. Returns the loss and the accuracy on the validation nodes.
    pub fn epoch(&mut self) -> Result<(f32, f32)> {
        let learning = self.network.clone().train();
        let loss =
            cross_entropy(learning.logits(self.data, Some(&mut self.rng))?, &self.data.train);
        let pairs =
            gradients(&learning, &mut loss.backward()).into_iter().zip(parameters(&learning));
        self.adam.step(
            &mut self.network,
            pairs.map(|(slope, value)| slope + value * WEIGHT_DECAY).collect(),
        );

        let (logits, split) = (self.network.logits(self.data, None)?, &self.data.validation);
        Ok((cross_entropy(logits.clone(), split).into_scalar(), accuracy(logits, split)))
    }
}

/// Trains until neither the validation loss nor accuracy has improved for a while, and tests the
/// last network that was best in both. Returns its accuracy, and the epochs trained.
pub fn train_and_test(data: &Dataset, seed: u64) -> Result<(f64, usize)> {
    let mut trainer = Trainer::new(data, seed)?;
    let (mut best, mut best_loss, mut best_accuracy) =
        (trainer.network.clone(), f32::INFINITY, 0.0);
    let (mut epochs, mut last_gain) = (0, 0);
    while epochs < last_gain + PATIENCE && epochs < 10_000 {
        let (loss, accuracy) = trainer.epoch()?;
        epochs += 1;
        if loss <= best_loss && accuracy >= best_accuracy {
            best = trainer.network.clone();
        }
        if loss < best_loss || accuracy > best_accuracy {
            (best_loss, best_accuracy, last_gain) =
                (best_loss.min(loss), best_accuracy.max(accuracy), epochs);
        }
    }
    Ok((accuracy(best.logits(data, None)?, &data.test).into(), epochs))
}

fn cross_entropy(logits: Tensor<2>, split: &Split) -> Tensor<1> {
    let log_probabilities = log_softmax(select_rows(logits, &split.nodes), 1);
    -mean(log_probabilities.gather(1, split.labels.clone()))
}

fn accuracy(logits: Tensor<2>, split: &Split) -> f32 {
    let predictions = select_rows(logits, &split.nodes).argmax(1);
    mean(predictions.equal(split.labels.clone()).float()).into_scalar()
}

/// On a GPU, burn's `sum` is parallel, whereas its `mean` is one long loop.
fn mean(column: Tensor<2>) -> Tensor<1> {
    let [rows, _] = column.dims();
    column.sum() / rows as f32
}

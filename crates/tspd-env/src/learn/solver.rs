//! A trained network, on its own.

use std::sync::Arc;

use burn::prelude::Device;
use marl_core::run::{POLICY_FORMAT, StoredPolicy};
use marl_core::settings::within;
use marl_core::weights::Weights;
use marl_core::{Policy, Rng, Turn};
use rand::SeedableRng;
use serde::{Deserialize, Serialize};

use super::NetworkSettings;
use super::inputs::Board;
use super::network::Network;
use super::plays::roll_out;
use crate::game::Plans;
use crate::game::sight::View;
use crate::{Delivery, Instance, MOST_NODES, Result, Tour, TspdGame, polish};

/// Samples that are drawn side by side.
const SAMPLES_AT_ONCE: usize = 128;

/// How a [`Solver`] turns its network's chances into a tour. The default is greedy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Decoding {
    /// Takes the best of this many drawn tours. With 0, it makes the likeliest move each time.
    pub samples: usize,
    /// Whether to [`polish`] the result.
    pub polish: bool,
    /// Fixes the samples.
    pub seed: u64,
}

/// The learned solver. It saves as one file; see [`StoredPolicy`] and [`pretrained`](super::pretrained).
#[derive(Clone, Debug)]
pub struct Solver {
    network: Network,
    decoding: Decoding,
    plans: Plans,
}

#[derive(Serialize, Deserialize)]
struct PolicyFile {
    algorithm: String,
    network: NetworkSettings,
    weights: Weights,
}

impl Solver {
    pub(super) fn new(network: Network) -> Self {
        Self { network, decoding: Decoding::default(), plans: Plans::default() }
    }

    pub(super) const fn algorithm(has_lstm: bool) -> &'static str {
        if has_lstm { "lstm" } else { "attention" }
    }

    /// The same network, decoded another way.
    pub fn with_decoding(self, decoding: Decoding) -> Self {
        Self { decoding, ..self }
    }

    /// A legal tour, under any rules. It fails on more than [`MOST_NODES`] stops, or without points.
    pub fn solve(&self, instance: &Instance) -> Result<Tour> {
        Ok(self.solve_all(&[Arc::new(instance.clone())])?.remove(0))
    }

    /// The instances all have the same number of stops.
    fn solve_all(&self, instances: &[Arc<Instance>]) -> Result<Vec<Tour>> {
        let Decoding { samples, seed, .. } = self.decoding;
        within(
            "the number of stops for the learned solver",
            instances[0].stops().len(),
            ..=MOST_NODES,
        )?;
        within("samples", samples, ..=1_000_000)?;
        instances.iter().try_for_each(|instance| instance.check_points("the learned solver"))?;
        let boards: Vec<_> =
            instances.iter().map(|instance| Board::new(instance.clone(), View::PLAIN)).collect();
        let (encoded, mut rng) = (self.network.encode(&boards), Rng::seed_from_u64(seed));
        let mut best: Vec<Option<Delivery>> = vec![None; boards.len()];
        for first in (0..samples.max(1)).step_by(SAMPLES_AT_ONCE) {
            let each = (samples - first).clamp(1, SAMPLES_AT_ONCE);
            let plays = roll_out(&self.network, &encoded, &boards, each, samples == 0, &mut rng)?;
            for (index, play) in plays.into_iter().enumerate() {
                if best[index / each].as_ref().is_none_or(|best| play.time() < best.time()) {
                    best[index / each] = Some(play);
                }
            }
        }
        let finish = |play: &Delivery| match self.decoding.polish {
            true => polish(play.instance(), &play.tour()),
            false => Ok(play.tour()),
        };
        best.iter().flatten().map(finish).collect()
    }
}

impl Policy<TspdGame> for Solver {
    fn act(&mut self, turn: &mut Turn<TspdGame>) -> marl_core::Result<()> {
        let mut plans = std::mem::take(&mut self.plans);
        let outcome = plans.follow(turn, |instances| self.solve_all(instances));
        self.plans = plans;
        outcome
    }
}

impl StoredPolicy for Solver {
    fn to_bytes(&self) -> marl_core::Result<Vec<u8>> {
        Ok(POLICY_FORMAT.to_bytes(&PolicyFile {
            algorithm: Self::algorithm(self.network.has_lstm()).to_owned(),
            network: self.network.settings().clone(),
            weights: Weights::of(&self.network)?,
        }))
    }

    fn from_bytes(bytes: &[u8], device: &Device) -> marl_core::Result<Self> {
        let algorithm =
            marl_core::run::expect_algorithm(bytes, &[true, false].map(Self::algorithm))?;
        let file: PolicyFile = POLICY_FORMAT.from_bytes(bytes)?;
        file.network.check()?;
        let (has_lstm, device) = (algorithm == Self::algorithm(true), device.clone().inner());
        let mut network =
            Network::new(&file.network, has_lstm, &mut Rng::seed_from_u64(0), &device);
        file.weights.load_into(&mut network)?;
        Ok(Self::new(network))
    }
}

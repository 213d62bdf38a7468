//! Independent random generators from one seed.

use rand::{Rng as _, SeedableRng};
use serde::{Deserialize, Serialize};

/// The generator that games and policies are handed. Draw from it with [`rand::RngExt`].
pub type Rng = rand_xoshiro::Xoshiro256PlusPlus;

/// The generator for a learner with this seed. It never yields an episode of an evaluation.
pub fn learner_rng(seed: u64) -> Rng {
    Seed::new(seed, Purpose::Learner).rng()
}

/// What numbers are drawn for. No two purposes share any, so evaluation never replays an episode
/// from training, whatever the seeds.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "learn"), allow(dead_code))]
pub(crate) enum Purpose {
    Evaluation = 0,
    Validation = 1,
    Training = 2,
    Learner = 3,
    Opponents = 4,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Seed(u64);

impl Seed {
    pub fn new(seed: u64, purpose: Purpose) -> Self {
        Self(seed).child(purpose as u64)
    }

    pub fn child(self, index: u64) -> Self {
        Self(self.rng().next_u64().wrapping_add(index))
    }

    pub fn rng(self) -> Rng {
        Rng::seed_from_u64(self.0)
    }
}

//! What an algorithm provides to the run loop.

use std::path::Path;

use burn::prelude::Device;
use marl_files::Format;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::settings::{Section, Unused};
use crate::{Error, Policy, Result, Task};

/// A learning algorithm at work on one task. It gathers its own experience, in any way.
pub trait Learner: Sized + Send + 'static {
    /// What `--algo` and run folders call it.
    const NAME: &'static str;

    /// Whether it trains on the task's [duel](Task::duel).
    const PLAYS_DUEL: bool = false;

    /// What it learns.
    type Task: Task;
    /// The `[learner]` table.
    type Settings: Section;
    /// What it produces.
    type Policy: Policy<<Self::Task as Task>::Game> + StoredPolicy + 'static;
    /// Everything that changes as it learns. It may borrow what is large.
    type State<'a>: Serialize + DeserializeOwned;

    /// An untrained learner. All its chances must come from `seed`.
    fn new(
        task: &Self::Task,
        settings: &Self::Settings,
        seed: u64,
        device: &Device,
    ) -> Result<Self>;

    /// The settings that it would not read beside these ones. `marl` refuses to set them.
    fn unused_settings(_task: &Self::Task, _settings: &Self::Settings) -> Unused {
        Unused::default()
    }

    /// Plays and learns a little. Returns the steps of all worlds together: at least 1.
    fn advance(&mut self) -> Result<u64>;

    /// Its own measures since the last call, such as losses. This must not affect learning.
    fn take_metrics(&mut self) -> Result<Vec<(&'static str, f64)>>;

    /// The policy as it stands.
    fn policy(&self) -> Self::Policy;

    /// What a checkpoint needs.
    fn state(&self) -> Result<Self::State<'_>>;

    /// Takes a new learner to a saved state.
    fn restore(&mut self, state: Self::State<'_>) -> Result<()>;
}

/// The format of policy files. Each holds its [`Learner::NAME`] in a field called `algorithm`.
pub const POLICY_FORMAT: Format = Format { name: "policy", version: 1 };

#[derive(Deserialize)]
struct Header {
    algorithm: String,
}

/// The name of the algorithm that wrote the policy file at `path`.
pub fn algorithm_of(path: &Path) -> Result<String> {
    let header = POLICY_FORMAT.from_bytes::<Header>(&read_policy(path)?);
    Ok(header.map_err(|error| Error::run(path, error))?.algorithm)
}

/// The contents of a policy file, of at most 1 GB.
pub(crate) fn read_policy(path: &Path) -> Result<Vec<u8>> {
    Ok(marl_files::read_bytes(path, 1000)?)
}

/// The name of the algorithm that wrote a policy file's contents, if it is one of those `wanted`.
pub fn expect_algorithm<'a>(bytes: &[u8], wanted: &[&'a str]) -> Result<&'a str> {
    let saved = POLICY_FORMAT.from_bytes::<Header>(bytes)?.algorithm;
    let other = || format!("this policy is from `{saved}`, not `{}`", wanted.join("` or `"));
    wanted.iter().copied().find(|&name| name == saved).ok_or_else(|| Error::Policy(other()))
}

/// A policy that is whole in one file.
pub trait StoredPolicy: Sized {
    /// The file's contents.
    fn to_bytes(&self) -> Result<Vec<u8>>;

    /// The policy in a file's contents, on any device.
    fn from_bytes(bytes: &[u8], device: &Device) -> Result<Self>;

    /// Replaces the file at `path` atomically.
    fn save(&self, path: &Path) -> Result<()> {
        Ok(marl_files::write(path, self.to_bytes()?)?)
    }

    /// Reads the file at `path`, of at most 1 GB.
    fn load(path: &Path, device: &Device) -> Result<Self> {
        Self::from_bytes(&read_policy(path)?, device).map_err(|error| Error::run(path, error))
    }
}

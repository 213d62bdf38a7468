use std::path::PathBuf;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each message stands alone, and names the file, setting or agent at fault.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] marl_files::Error),
    /// Some bytes are not what they should be.
    #[error(transparent)]
    Decode(#[from] marl_files::DecodeError),
    /// A setting is unknown, malformed or out of range.
    #[error("{0}")]
    Setting(String),
    /// A name is not among those on offer.
    #[error("there is no {kind} `{name}`; choose from {}", known.join(", "))]
    UnknownName {
        /// What was looked for, such as `scenario`.
        kind: &'static str,
        /// What was given.
        name: String,
        /// What exists.
        known: Vec<String>,
    },
    /// The game broke its contract.
    #[error("the game is faulty: {0}")]
    Game(String),
    /// A policy or a learner does not fit the game, or chose something illegal.
    #[error("{0}")]
    Policy(String),
    /// Training has left the range of sensible numbers.
    #[error("training diverged: {0}; try a lower `learner.learning_rate`")]
    Diverged(String),
    /// A run folder cannot be used.
    #[error("{}: {problem}", path.display())]
    Run {
        /// The folder, or a file in it.
        path: PathBuf,
        /// Why not.
        problem: String,
    },
    /// The device is missing or has failed.
    #[error("{0}")]
    Device(String),
}

impl Error {
    /// An [`Error::UnknownName`].
    pub fn unknown(
        kind: &'static str,
        name: &str,
        known: impl IntoIterator<Item: ToString>,
    ) -> Self {
        let known = known.into_iter().map(|name| name.to_string()).collect();
        Self::UnknownName { kind, name: name.to_owned(), known }
    }

    pub(crate) fn run(path: impl Into<PathBuf>, problem: impl ToString) -> Self {
        Self::Run { path: path.into(), problem: problem.to_string() }
    }
}

/// What `call` returns, or the message of its panic.
pub(crate) fn catch_panic<T>(call: impl FnOnce() -> T) -> Result<T, String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(call)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        format!(
            "panicked: {}",
            text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
        )
    })
}

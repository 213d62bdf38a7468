/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each message stands alone.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read, or has a fault.
    #[error(transparent)]
    File(#[from] marl_files::Error),
    /// The stops or the rules make no instance.
    #[error("{0}")]
    Instance(String),
    /// A setting is out of range, or a policy cannot be used.
    #[error(transparent)]
    Core(#[from] marl_core::Error),
}

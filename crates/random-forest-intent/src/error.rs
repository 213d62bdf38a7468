/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each message stands alone.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or has a fault.
    #[error(transparent)]
    File(#[from] marl_files::Error),
    /// Some bytes are not a forest.
    #[error(transparent)]
    Decode(#[from] marl_files::DecodeError),
    /// A table does not suit what was asked of it.
    #[error("{0}")]
    Table(String),
    /// A setting is out of range.
    #[error("{0}")]
    Setting(String),
    /// Forests are not parts of one whole.
    #[error("these forests cannot be merged: {0}")]
    Merge(String),
    /// For linfa's traits.
    #[error(transparent)]
    Linfa(#[from] linfa::Error),
}

/// Refuses a setting outside `range`, naming it, its value and the range.
pub(crate) fn within<T: PartialOrd + std::fmt::Debug>(
    name: &str,
    value: T,
    range: std::ops::RangeInclusive<T>,
) -> Result<()> {
    let refusal = || {
        format!(
            "`{name}` is {value:?}, but must be at least {:?} and at most {:?}",
            range.start(),
            range.end()
        )
    };
    range.contains(&value).then_some(()).ok_or_else(|| Error::Setting(refusal()))
}

use std::io;
use std::path::{Path, PathBuf};

/// Why a file could not be read or written. The message names the file and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system refused.
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        /// A verb, such as `read`.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// The file was read, but does not hold what it should.
    #[error("{}: {cause}", path.display())]
    Content {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: DecodeError,
    },
    /// A text file has a fault.
    #[error("{}: {cause}", path.display())]
    Text {
        /// The file.
        path: PathBuf,
        /// What is wrong, and where.
        cause: crate::TextError,
    },
}

impl Error {
    /// For `map_err`: adds what was being done, and to which file.
    pub fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }
}

/// Why some bytes are not a value in a [`Format`](crate::Format).
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// They do not start with the format's name.
    #[error("this is not a {0} file, or its start is damaged")]
    WrongKind(&'static str),
    /// A later program wrote them.
    #[error(
        "this file has format version {found}, and this program reads up to {known}; upgrade it"
    )]
    TooNew {
        /// The file's version.
        found: u32,
        /// The latest that this program reads.
        known: u32,
    },
    /// They changed after they were written.
    #[error("this file is damaged or cut short: its checksum does not match")]
    Damaged,
    /// They are intact, but hold another type.
    #[error("this file holds something unexpected: {0}")]
    Unexpected(String),
}

use std::path::{Path, PathBuf};

/// Why a page or a picture could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The output could not be written.
    #[error(transparent)]
    File(#[from] marl_files::Error),
    /// A run could not be read.
    #[error(transparent)]
    Run(#[from] marl_core::Error),
    /// The output's name does not say what to write.
    #[error("{}: the name must end in .{}", path.display(), allowed.join(" or ."))]
    Extension {
        /// The output.
        path: PathBuf,
        /// The endings that would do.
        allowed: &'static [&'static str],
    },
    /// Drawing failed.
    #[error("cannot draw: {0}")]
    Drawing(String),
}

impl Error {
    pub(crate) fn drawing(cause: impl ToString) -> Self {
        Self::Drawing(cause.to_string())
    }
}

/// Which of the `allowed` endings `path` has, if it can be written.
pub(crate) fn check_output(
    path: &Path,
    allowed: &'static [&'static str],
) -> Result<&'static str, Error> {
    let extension = path.extension().unwrap_or_default();
    let known = allowed.iter().find(|known| extension.eq_ignore_ascii_case(known));
    let known = known.ok_or_else(|| Error::Extension { path: path.to_owned(), allowed })?;
    marl_files::check_output(path)?;
    Ok(known)
}

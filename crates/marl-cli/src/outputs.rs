//! Keeping an output from replacing a user's own file.

use std::path::Path;

use anyhow::{Result, ensure};

/// Fails if `path` holds anything but an earlier page, replay or table of results, unless `force`,
/// which is the flag `--force`, is set.
pub fn check_replaceable(path: &Path, force: bool) -> Result<()> {
    ensure!(
        force || marl_report::is_replaceable(path)?,
        "{} exists, and marl did not write it; choose another `--out`, or replace it with `--force`",
        path.display()
    );
    Ok(())
}

//! What `marl forest` may write over. These checks come before the work, so that none is wasted.

use std::path::Path;

use anyhow::{Result, ensure};
use marl_files::{check_output_apart, read_start};
use marl_report::Report;

/// A forest's file starts with this in every version, even if the rest is damaged.
const FOREST_START: &[u8] = b"marl forest ";

/// A forest replaces only a forest unless `force` is set, and never one of the `inputs`. An empty
/// file, such as `mktemp` makes, holds nothing to lose.
pub fn check_model(out: &Path, inputs: &[&Path], force: bool) -> Result<()> {
    check_output_apart(out, inputs)?;
    if force {
        return Ok(());
    }
    let start = read_start(out, FOREST_START.len())?;
    ensure!(
        start.is_empty() || start == FOREST_START,
        "{} exists, and is not a forest; choose another `--out`, or replace it with `--force`",
        out.display()
    );
    Ok(())
}

/// Likewise, a study's page replaces only a page that `marl` wrote.
pub fn check_page(out: &Path, inputs: &[&Path], force: bool) -> Result<()> {
    check_output_apart(out, inputs)?;
    Report::check_output(out)?;
    marl_cli::check_replaceable(out, force)
}

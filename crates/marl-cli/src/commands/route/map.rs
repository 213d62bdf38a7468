//! The file that `--svg` names.

use std::path::Path;

use anyhow::{Result, ensure};
use tspd_env::{Instance, Plan};

use super::Route;

/// A file's first bytes tell whether it is a map.
const TELLING_BYTES: usize = 1024;

/// Fails now if the map could not be written, so that no search is wasted.
pub fn check(arguments: &Route, instance: &Instance) -> Result<()> {
    let Some(path) = &arguments.svg else { return Ok(()) };
    marl_files::check_output_apart(path, &arguments.inputs())?;
    let is_svg = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("svg"));
    ensure!(is_svg, "{}: the name must end in .svg", path.display());
    ensure!(
        arguments.force || !holds_something_else(path)?,
        "{} exists, and is not a map from `marl route`; choose another name, or give `--force`",
        path.display()
    );
    Ok(instance.check_points("a map")?)
}

pub fn write(arguments: &Route, plan: Plan) -> Result<()> {
    let Some(path) = &arguments.svg else { return Ok(()) };
    Ok(marl_files::write(path, plan.to_svg()?)?)
}

fn holds_something_else(path: &Path) -> Result<bool> {
    let start = marl_files::read_start(path, TELLING_BYTES)?;
    Ok(!start.is_empty() && !tspd_env::is_map(&start))
}

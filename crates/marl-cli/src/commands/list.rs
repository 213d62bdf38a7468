//! `marl list`

use std::io::{self, Write};

use anyhow::Result;
use marl_core::Task;

use crate::catalogue::Entry;

pub fn list<T: Task>(entry: &Entry<T>) -> Result<()> {
    let mut out = io::stdout().lock();
    writeln!(out, "{}", T::NAME)?;
    let policies = T::baselines();
    let rows: [(_, Vec<_>); 4] = [
        ("algorithms", entry.0.iter().map(|algorithm| algorithm.name).collect()),
        ("presets", T::presets().iter().map(|preset| preset.0).collect()),
        ("policies", policies.iter().map(|contender| contender.name.as_str()).collect()),
        ("scenarios", T::scenarios().iter().map(|scenario| scenario.name).collect()),
    ];
    for (kind, names) in rows.iter().filter(|(_, names)| !names.is_empty()) {
        writeln!(out, "  {kind:<11} {}", names.join(", "))?;
    }
    writeln!(out, "  settings")?;
    for (key, value) in (entry.0[0].default_settings)()? {
        writeln!(out, "    {key} = {value}")?;
    }
    Ok(writeln!(out)?)
}

//! `marl list`

use std::io::{self, Write};

use anyhow::Result;
use marl_core::Task;
use marl_core::settings::Overrides;

use crate::catalogue::Entry;

pub fn list<T: Task>(entry: &Entry<T>) -> Result<()> {
    let mut out = io::stdout().lock();
    writeln!(out, "{}", T::NAME)?;
    let policies = T::baselines();
    let rows: [(_, Vec<_>); 4] = [
        ("algorithms", entry.algorithms.iter().map(|algorithm| algorithm.name()).collect()),
        ("presets", T::presets().iter().map(|preset| preset.0).collect()),
        ("policies", policies.iter().map(|contender| contender.name.as_str()).collect()),
        ("scenarios", T::scenarios().iter().map(|scenario| scenario.name).collect()),
    ];
    for (kind, names) in rows.iter().filter(|(_, names)| !names.is_empty()) {
        writeln!(out, "  {kind:<11} {}", names.join(", "))?;
    }
    // Each further algorithm shows only where it differs from the first.
    let mut first = Overrides::default();
    for (index, algorithm) in entry.algorithms.iter().enumerate() {
        let all = algorithm.resolve("default", &Overrides::default())?;
        let new = all.filtered(|key| key != "algo" && first.get(key) != all.get(key));
        if new.keys().next().is_some() {
            writeln!(
                out,
                "  settings{}",
                if index > 0 { format!(" of {}", algorithm.name()) } else { String::new() }
            )?;
        }
        new.to_string().lines().try_for_each(|line| writeln!(out, "    {line}"))?;
        if index == 0 {
            first = all;
        }
    }
    Ok(writeln!(out)?)
}

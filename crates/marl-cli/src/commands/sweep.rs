//! `marl sweep`

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use marl_core::Task;
use marl_core::sweep::Sweep;
use marl_report::{Report, Table};

use crate::arguments;
use crate::catalogue::Entry;

pub fn sweep<T: Task>(entry: &Entry<T>, sweep: &Sweep, arguments: &arguments::Sweep) -> Result<()> {
    let name = arguments.file.file_stem().unwrap_or_default().to_string_lossy();
    let folder =
        arguments.out.clone().unwrap_or_else(|| Path::new("runs").join(format!("sweep-{name}")));
    let (page, table) = (folder.join("report.html"), folder.join("results.csv"));
    for output in [&page, &table].into_iter().filter(|_| folder.exists()) {
        marl_files::check_output(output)?;
    }

    let results = marl_cli::sweep(sweep, &entry.algorithms, &folder, &arguments.device.open()?)?;
    Report::of_sweep(&results)?.save(&page)?;
    marl_report::save_csv(&results, &table)?;
    Table::of_sweep(&results).iter().take(1).try_for_each(marl_cli::print_table)?;
    writeln!(io::stdout(), "{}\n{}", page.display(), table.display())?;

    let failures = results.variants.iter().flat_map(|variant| {
        variant
            .failures
            .iter()
            .map(|(seed, message)| format!("\n  {}, seed {seed}: {message}", variant.name))
    });
    let failures: String = failures.collect();
    ensure!(failures.is_empty(), "some runs failed, and are left out of the results:{failures}");
    Ok(())
}

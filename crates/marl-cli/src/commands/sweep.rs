//! `marl sweep`

use std::path::Path;

use anyhow::{Result, ensure};
use marl_cli::{Meter, check_replaceable, note, print_line};
use marl_core::run::Ending;
use marl_core::sweep::{Results, Sweep};
use marl_core::{DeviceKind, Task};
use marl_report::{Report, Table};

use crate::arguments::{self, Launcher};
use crate::catalogue::Entry;
use crate::slurm::{Array, Options};

pub fn sweep<T: Task>(entry: &Entry<T>, sweep: &Sweep, arguments: &arguments::Sweep) -> Result<()> {
    let name = arguments.file.file_stem().unwrap_or_default().to_string_lossy();
    let folder =
        arguments.out.clone().unwrap_or_else(|| Path::new("runs").join(format!("sweep-{name}")));
    ensure!(
        arguments.launcher == Launcher::Slurm || arguments.slurm == Options::default(),
        "Slurm's options need `--launcher slurm`"
    );
    if !arguments.only.is_empty() {
        return run_only(entry, sweep, &folder, arguments);
    }
    let (page, table) = (folder.join("report.html"), folder.join("results.csv"));
    for output in [&page, &table].into_iter().filter(|_| folder.exists()) {
        marl_files::check_output_apart(output, &[&arguments.file])?;
        check_replaceable(output, arguments.force)?;
        ensure!(
            arguments.force || !output.exists() || Sweep::has_claimed(&folder),
            "{} is not from a sweep in this folder; choose another `--out`, or replace it with `--force`",
            output.display()
        );
    }
    if sweep.passes_over_runs(&folder)? && !sweep.missing(&entry.algorithms, &folder)?.is_empty() {
        note(format_args!(
            "{} has runs from another build of marl, which are kept but not used. \
             If training has not changed since, `--reuse-other-builds` uses them.",
            folder.display()
        ));
    }
    // This also shows any fault in the file, before a wait for an earlier Slurm array.
    sweep.notes(&entry.algorithms, &folder)?.into_iter().for_each(note);

    let results = match arguments.launcher {
        Launcher::Local => {
            marl_cli::sweep(sweep, &entry.algorithms, &folder, &arguments.device.open()?)?
        }
        Launcher::Slurm => on_slurm(entry, sweep, &folder, arguments)?,
    };
    Report::of_sweep(&results)?.save(&page)?;
    marl_report::save_csv(&results, &table)?;
    Table::of_sweep(&results).iter().take(1).try_for_each(marl_cli::print_table)?;
    print_line(format_args!("{}\n{}", page.display(), table.display()))?;

    let failures: String = results.failures().map(|line| format!("\n  {line}")).collect();
    let advice = match arguments.launcher {
        Launcher::Local => String::new(),
        Launcher::Slurm => {
            let reasons = Array::of(&folder)?.reasons();
            format!(
                "{}\nTheir logs are in {}. The same command goes on with any that are not finished.",
                String::from_iter(reasons.iter().flat_map(|reason| ["\n", reason])),
                folder.join("slurm").display()
            )
        }
    };
    ensure!(
        failures.is_empty(),
        "some runs failed, and are left out of the results:{failures}{advice}"
    );
    Ok(())
}

fn on_slurm<T: Task>(
    entry: &Entry<T>,
    sweep: &Sweep,
    folder: &Path,
    arguments: &arguments::Sweep,
) -> Result<Results> {
    // A login node has no GPU to open, but a program without the feature is known to fail.
    if !cfg!(feature = "wgpu") || arguments.device != DeviceKind::Gpu {
        arguments.device.open()?;
    }
    let (array, text) = (Array::of(folder)?, marl_files::read_text(&arguments.file, 1)?);
    arguments.slurm.check(arguments.device.name())?;
    if !arguments.force {
        array.check_replaceable()?;
    }
    let _claim = Sweep::claim(folder)?;
    let has_waited = array.wait()?;
    let mut missing = sweep.missing(&entry.algorithms, folder)?;
    // Those runs have had their try, and someone may just have cancelled it.
    missing.retain(|run| !(has_waited && array.has(run)));
    if !missing.is_empty() {
        array.submit(
            &text,
            &missing,
            &arguments.slurm,
            arguments.device.name(),
            arguments.reuse_other_builds,
        )?;
        array.wait()?;
    }
    Ok(sweep.results(&entry.algorithms, folder, &DeviceKind::Cpu.open()?)?)
}

/// One task of a job array.
fn run_only<T: Task>(
    entry: &Entry<T>,
    sweep: &Sweep,
    folder: &Path,
    arguments: &arguments::Sweep,
) -> Result<()> {
    let (device, meter, names) =
        (arguments.device.open()?, Meter::start()?, arguments.only.join(", "));
    note(format_args!("Working on {names}"));
    let ending =
        sweep.run_only(&arguments.only, &entry.algorithms, folder, &device, |progress| {
            meter.update(progress.fraction, || names.clone())
        })?;
    if ending == Ending::Interrupted {
        meter.exit_interrupted("Told to stop, as at a time limit. Saved, to go on later.");
    }
    note(format_args!("Finished in {:.1} s", meter.finish()));
    Ok(())
}

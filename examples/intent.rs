//! Runs the random forest study's protocol on a synthetic table of its shape, and writes a report.
//!
//!     cargo run --release --example intent [-- FILE.html]

use std::path::PathBuf;

use marl_report::Report;
use random_forest_intent::Study;
use random_forest_intent::synthetic::{STUDY_TEST_ROWS, STUDY_TRAINING_ROWS, intents};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const NOTICE: &str = "These rows are synthetic. The study's own 27 could not be obtained, so the results \
    show its protocol at work, and do not compare with its figures.";

fn main() -> anyhow::Result<()> {
    let path = PathBuf::from(std::env::args_os().nth(1).unwrap_or("intent.html".into()));
    Report::check_output(&path)?;
    anyhow::ensure!(
        marl_report::is_replaceable(&path)?,
        "{} exists, and is not a report; name another file",
        path.display()
    );
    marl_cli::note(NOTICE);

    let (data, test) = (intents(&STUDY_TRAINING_ROWS, 0)?, intents(&STUDY_TEST_ROWS, 1)?);
    let report = Report::new("Random forests on a synthetic table").with_text(NOTICE);
    marl_cli::forest_study(&Study::default(), &data, Some(&test), report)?.save(&path)?;
    marl_cli::print_line(format_args!("Report: {}", path.display()))?;
    Ok(())
}

//! Cross-validates a table under five seeds, and prints the errors with the folds behind them, as JSON.
//!
//!     cargo bench --bench forest_errors -- FILE CLASS
//!
//! `benches/forest_errors.py` gives the peers the same folds and columns.

use random_forest_intent::{Column, Folds, Result, Roles, Settings, TableFile, cross_validate};
use serde_json::json;

const SEEDS: u64 = 5;
const FOLDS: Folds = Folds::Stratified(10);

fn main() -> Result<()> {
    let arguments: Vec<_> =
        std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [file, class] = arguments.as_slice() else {
        eprintln!("give a table and its class");
        return Ok(());
    };
    let roles = Roles { class: Some(class.clone()), ..Roles::default() };
    let (data, _) = TableFile::open(file.as_ref())?.dataset(&roles)?;
    let (mut folds, mut errors) = (Vec::new(), Vec::new());
    for seed in 0..SEEDS {
        let confusion = cross_validate(&data, &Settings { seed, ..Settings::default() }, FOLDS)?;
        errors.push(confusion.accuracy().map(|accuracy| 100.0 * (1.0 - accuracy)));
        folds.push(FOLDS.assign(&data, seed)?);
    }
    let columns: Vec<_> = data.attributes().columns().iter().map(Column::name).collect();
    println!("{}", json!({ "columns": columns, "folds": folds, "errors": errors }));
    Ok(())
}

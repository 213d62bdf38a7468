//! CSV and ARFF: a table to learn from, and another to predict.
#![no_main]

use random_forest_intent::{Forest, Result, Roles, Settings, TableFile};

fn learn_and_predict(input: &[u8]) -> Result<()> {
    let (first, second) = marl_fuzz::two_files(input);
    let (data, _) = TableFile::open(first.path())?.dataset(&Roles::default())?;
    let forest = Forest::grow(&data, &Settings { trees: 1, ..Settings::default() })?;
    Forest::from_bytes(&forest.to_bytes()).expect("a forest opens again");

    let file = TableFile::open(second.as_ref().unwrap_or(&first).path())?;
    let predictions = forest.predict(&file.table_for(forest.attributes())?.0)?;
    file.write_predictions(forest.attributes(), &predictions, std::io::sink())
        .expect("every row has a prediction");
    Ok(())
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| drop(learn_and_predict(input)));

//! CSV and ARFF: a table to learn from, and another to predict.
#![no_main]

use random_forest_intent::{
    Dialect, Forest, Notation, Result, Roles, Separator, Settings, TableFile,
};

fn learn_and_predict(input: &[u8], notation: &Notation) -> Result<()> {
    let (first, second) = marl_fuzz::two_files(input);
    let (data, _) = TableFile::open_as(first.path(), notation)?.dataset(&Roles::default())?;
    let forest = Forest::grow(&data, &Settings { trees: 1, ..Settings::default() })?;
    Forest::from_bytes(&forest.to_bytes()).expect("a forest opens again");

    let file = TableFile::open_as(second.as_ref().unwrap_or(&first).path(), notation)?;
    let predictions = forest.predict(&file.table_for(forest.attributes())?.0)?;
    file.write_predictions(forest.attributes(), &predictions, std::io::sink())
        .expect("every row has a prediction");
    forest.evaluate(&file.dataset_for(&forest, None)?.0).map(drop)
}

fn with_every_flag() -> Notation {
    let separator = Some(Separator::BLANKS);
    Notation {
        dialect: Dialect { separator, has_header: false, ..Dialect::default() },
        missing: vec!["NA".into(), "-9".into()],
        date_formats: vec!["%d/%m/%Y".parse().expect("this is a date format")],
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for notation in [Notation::default(), with_every_flag()] {
        drop(learn_and_predict(input, &notation));
    }
});

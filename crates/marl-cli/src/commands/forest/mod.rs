//! `marl forest`

mod arguments;
mod outputs;
mod printing;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use marl_cli::note;
use marl_report::{Cell, Report, Table};
use random_forest_intent::{Dataset, Folds, Forest, Notes, Study, TableFile, cross_validate};
use serde_json::json;

pub use arguments::Command;
use arguments::{Learning, Size};
use printing::{baseline, commonest_share, describe, percent, print_confusion};

const DEFAULT_FOLDS: usize = 10;

pub fn run(command: &Command) -> Result<()> {
    match command {
        Command::Train { learning, out, force, part, size } => {
            outputs::check_model(out, &[&learning.file], *force)?;
            train(learning, out, *part, size)
        }
        Command::Predict { model, file, tables } => {
            let forest = load(model)?;
            let file = tables.open_for(file, &forest)?;
            let table = noted(file.table_for(forest.attributes())?);
            let output = io::stdout().lock();
            Ok(file.write_predictions(forest.attributes(), &forest.predict(&table)?, output)?)
        }
        Command::Eval { model, file, json, tables } => {
            let forest = load(model)?;
            let data = labelled(&tables.open_for(file, &forest)?, &forest, None)?;
            Ok(print_confusion(&forest.evaluate(&data)?, *json)?)
        }
        Command::Cv { learning, folds, size } => {
            let data = read(learning)?;
            note(describe(&data));
            let folds = folds.unwrap_or(Folds::Stratified(DEFAULT_FOLDS.min(data.rows())));
            Ok(print_confusion(
                &cross_validate(&data, &learning.settings(size.settings()), folds)?,
                size.json,
            )?)
        }
        Command::Study { learning, test, out, force, folds, trees, seeds } => {
            let inputs = [&learning.file, test.as_ref().unwrap_or(&learning.file)];
            outputs::check_page(out, &inputs.map(PathBuf::as_path), *force)?;
            let Study { tree_counts, seeds: usual_seeds, settings, .. } = Study::default();
            let (tree_counts, seeds) =
                (trees.clone().unwrap_or(tree_counts), seeds.clone().unwrap_or(usual_seeds));
            study(
                &Study { tree_counts, seeds, folds: *folds, settings: learning.settings(settings) },
                learning,
                test.as_deref(),
                out,
            )
        }
        Command::Importance { model, file, weight, seed, json, tables } => {
            let forest = load(model)?;
            let data = file
                .as_deref()
                .map(|file| labelled(&tables.open_for(file, &forest)?, &forest, weight.as_deref()))
                .transpose()?;
            importance(&forest, data.as_ref(), *seed, *json)
        }
        Command::Tree { model, index, depth, format } => {
            let tree = Forest::load(model)?.tree(*index, *depth)?;
            let text = match format.as_str() {
                "dot" => tree.to_dot(),
                "svg" => tree.to_svg(),
                _ => tree.to_string(),
            };
            Ok(writeln!(io::stdout(), "{}", text.trim_end())?)
        }
        Command::Merge { parts, out, force } => {
            outputs::check_model(out, &Vec::from_iter(parts.iter().map(PathBuf::as_path)), *force)?;
            merge(parts, out)
        }
    }
}

fn noted<T>((value, notes): (T, Notes)) -> T {
    notes.iter().for_each(note);
    value
}

fn read(learning: &Learning) -> Result<Dataset> {
    let read = learning.tables.open(&learning.file)?.dataset(&learning.roles())?;
    let has_id = read.1.iter().any(|note| note.ends_with("like an id."));
    let data = noted(read);
    if has_id {
        note("--keep COLUMN or --ignore COLUMN decides that for a column.");
    }
    Ok(data)
}

fn labelled(file: &TableFile, forest: &Forest, weight: Option<&str>) -> Result<Dataset> {
    let data = noted(file.dataset_for(forest, weight)?);
    if data.rows_left_out() > 0 {
        note(format!("Rows left out for having no class: {}", data.rows_left_out()));
    }
    Ok(data)
}

fn load(model: &Path) -> Result<Forest> {
    let forest = Forest::load(model)?;
    let (own, all) = (forest.trees().len(), forest.settings().trees);
    if own < all {
        note(format!("{} is only a part, with {own} of {all} trees.", model.display()));
    }
    Ok(forest)
}

fn train(learning: &Learning, out: &Path, part: Option<[usize; 2]>, size: &Size) -> Result<()> {
    let (settings, [own, parts]) = (learning.settings(size.settings()), part.unwrap_or([1, 1]));
    ensure!(parts <= settings.trees.max(1), "{} trees do not make {parts} parts", settings.trees);
    let data = read(learning)?;
    // Standard output holds only the object, if that is asked for.
    let mut text: Box<dyn Write> =
        if size.json { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
    writeln!(text, "{}", describe(&data)).ok();

    let [start, end] = [own - 1, own].map(|edge| settings.trees.saturating_mul(edge) / parts);
    let started = Instant::now();
    let forest = Forest::grow_part(&data, &settings, start..end)?;
    let seconds = started.elapsed().as_secs_f64();
    forest.save(out)?;
    let out_of_bag = forest.out_of_bag(&data)?;
    let (accuracy, scored) = (out_of_bag.accuracy(), out_of_bag.rows());
    let mut classes = data.class_counts().into_iter().enumerate();
    if let Some((class, _)) = classes
        .find(|&(class, rows)| 2 * out_of_bag.rows_of(class) < rows && 2 * scored > data.rows())
    {
        note(format!(
            "Most rows of {} were in every bag, so the out-of-bag figure leaves them out; use `marl forest cv`.",
            marl_files::quoted(&data.classes()[class])
        ));
    }
    if size.json {
        let object = json!({ "rows": data.rows(), "fit_seconds": seconds, "oob_accuracy": accuracy, "oob_rows": scored, "commonest_share": commonest_share(&out_of_bag), "rows_left_out": data.rows_left_out() });
        return Ok(writeln!(io::stdout(), "{object}")?);
    }
    writeln!(
        text,
        "Grew {} trees in {seconds:.3} s, and saved them as {}",
        end - start,
        out.display()
    )?;
    Ok(writeln!(
        text,
        "Out-of-bag accuracy: {}, on the {scored} rows that some tree did not see{}",
        percent(accuracy).text,
        baseline(&out_of_bag)
    )?)
}

fn study(study: &Study, learning: &Learning, test: Option<&Path>, out: &Path) -> Result<()> {
    let data = read(learning)?;
    note(describe(&data));
    // One tree says how the test file's columns are to be read.
    let read_test = |test| {
        let one_tree = Forest::grow_part(&data, &study.settings, 0..1)?;
        labelled(&learning.tables.open_for(test, &one_tree)?, &one_tree, None)
    };
    let test = test.map(read_test).transpose()?;
    let file_name = learning.file.file_name().unwrap_or_default().display();
    let title = format!("Random forests on {file_name}");
    marl_cli::forest_study(study, &data, test.as_ref(), Report::new(title))?.save(out)?;
    Ok(writeln!(io::stdout(), "{}", out.display())?)
}

fn importance(forest: &Forest, data: Option<&Dataset>, seed: u64, as_json: bool) -> Result<()> {
    let impurity = forest.impurity_importances();
    let permutation = data.map(|data| forest.permutation_importances(data, seed)).transpose()?;
    let (by, mut ranked) =
        (permutation.as_ref().unwrap_or(&impurity), (0..impurity.len()).collect::<Vec<_>>());
    ranked.sort_by(|&a, &b| by[b].total_cmp(&by[a]));
    let mut rows = ranked.into_iter().map(|at| {
        (&forest.attributes()[at].name, impurity[at], permutation.as_ref().map(|all| all[at]))
    });
    let is_out_of_bag = data.map(|data| forest.was_grown_on(data));
    if is_out_of_bag == Some(false) {
        note(
            "This is not the training file with its order and weights, so its rows count as new. If they are not, the permutation figures are too high.",
        );
    }
    if as_json {
        let object = |(name, impurity, permutation)| json!({ "attribute": name, "impurity": impurity, "permutation": permutation, "out_of_bag": is_out_of_bag });
        return Ok(rows.try_for_each(|row| writeln!(io::stdout(), "{}", object(row)))?);
    }
    Ok(marl_cli::print_table(&Table {
        caption: "Each attribute's share of the impurity removed, and the accuracy lost when it is shuffled".into(),
        header: ["Attribute", "Impurity", "Permutation"].map(String::from).into(),
        name_columns: 1,
        rows: rows.map(|(name, impurity, permutation)| vec![Cell::name(name), percent(Some(impurity)), percent(permutation)]).collect(),
    })?)
}

fn merge(parts: &[PathBuf], out: &Path) -> Result<()> {
    let forest =
        Forest::merge(parts.iter().map(|part| Forest::load(part)).collect::<Result<Vec<_>, _>>()?)?;
    let (trees, all) = (forest.trees(), forest.settings().trees);
    ensure!(
        trees.len() == all,
        "a part is missing: these hold trees {} to {} of {all}",
        trees.start,
        trees.end - 1
    );
    forest.save(out)?;
    Ok(writeln!(io::stdout(), "{}", out.display())?)
}

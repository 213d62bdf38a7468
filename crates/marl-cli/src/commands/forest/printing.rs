//! What `marl forest` says about data and results.

use std::io::{self, Write};

use marl_core::evaluation::Estimate;
use marl_files::{printable, quoted};
use marl_report::{Cell, Table};
use random_forest_intent::{Column, Confusion, Dataset};
use serde_json::{Value, json};

/// Longer lists are cut short, and a larger confusion matrix is left to `--json`.
const MOST_LISTED: usize = 40;

fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items
        .len()
        .checked_sub(MOST_LISTED)
        .filter(|&more| more > 0)
        .map(|more| format!("and {more} more"));
    printable(&items.take(MOST_LISTED).chain(more).collect::<Vec<_>>().join(", "))
}

/// The class, the columns' types, and the rows left out.
pub fn describe(data: &Dataset) -> String {
    let classes = data
        .classes()
        .iter()
        .zip(data.class_counts())
        .map(|(label, rows)| format!("{label} ({rows})"));
    let mut lines = vec![format!("Class {}: {}", quoted(data.class_name()), list(classes))];
    let name = |column: &Column| {
        let labels = column.labels().map(|labels| format!("{} labels", labels.len()));
        let missing = Some(column.missing())
            .filter(|&count| count > 0)
            .map(|count| format!("{count} missing"));
        let details: Vec<_> = labels.into_iter().chain(missing).collect();
        if details.is_empty() {
            column.name().to_owned()
        } else {
            format!("{} ({})", column.name(), details.join(", "))
        }
    };
    let (numeric, nominal): (Vec<_>, Vec<_>) =
        data.attributes().columns().iter().partition(|column| column.labels().is_none());
    for (kind, columns) in
        [("Numeric", numeric), ("Nominal", nominal)].into_iter().filter(|kind| !kind.1.is_empty())
    {
        lines.push(format!("{kind}: {}", list(columns.into_iter().map(name))));
    }
    lines.push(format!(
        "Rows: {}, and {} left out for having no class",
        data.rows(),
        data.rows_left_out()
    ));
    lines.join("\n")
}

pub fn percent(share: Option<f64>) -> Cell {
    share.map_or(Cell::name("-"), |share| Cell::number(Estimate::exact(share), true))
}

pub fn commonest_share(confusion: &Confusion) -> Option<f64> {
    confusion.commonest().map(|(_, share)| share)
}

/// The accuracy to beat, as the end of a sentence that states the forest's.
pub fn baseline(confusion: &Confusion) -> String {
    let Some((class, share)) = confusion.commonest() else { return String::new() };
    let label = quoted(&confusion.classes()[class]);
    format!("; the commonest class, {label}, has {}", percent(Some(share)).text)
}

pub fn print_confusion(confusion: &Confusion, as_json: bool) -> io::Result<()> {
    let (classes, places) = (confusion.classes(), 0..confusion.classes().len());
    if as_json {
        let each = |of: &dyn Fn(usize) -> Value| places.clone().map(of).collect::<Value>();
        let object = json!({
            "rows": confusion.rows(),
            "accuracy": confusion.accuracy(),
            "commonest_share": commonest_share(confusion),
            "classes": classes,
            "recall": each(&|class| confusion.recall(class).into()),
            "precision": each(&|class| confusion.precision(class).into()),
            "confusion": each(&|actual| each(&|predicted| confusion.count(actual, predicted).into())),
        });
        return writeln!(io::stdout(), "{object}");
    }
    let shown = if classes.len() <= MOST_LISTED { places.clone() } else { 0..0 };
    let row = |actual: usize| {
        let counts = shown.clone().map(|predicted| Cell::name(confusion.count(actual, predicted)));
        let rates = [confusion.recall(actual), confusion.precision(actual)].map(percent);
        [Cell::name(&classes[actual])].into_iter().chain(rates).chain(counts).collect()
    };
    let predicted = classes[shown.clone()].iter().map(|label| format!("as {label}"));
    marl_cli::print_table(&Table {
        caption: format!(
            "Accuracy {} on {} rows{}",
            percent(confusion.accuracy()).text,
            confusion.rows(),
            baseline(confusion)
        ),
        header: ["Class", "Recall", "Precision"]
            .map(String::from)
            .into_iter()
            .chain(predicted)
            .collect(),
        name_columns: 1,
        rows: places.map(row).collect(),
    })
}

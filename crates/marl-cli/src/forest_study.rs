//! The random forest study, from its run to its report.

use anyhow::Result;
use marl_core::evaluation::Estimate;
use marl_report::{Cell, Chart, Curve, Report, Style, Table};
use random_forest_intent::{Confusion, Dataset, Findings, Folds, Forest, Scores, Size, Study};

use crate::{Meter, print_table};

/// With more classes than this, the plots show only the commonest.
const MOST_CURVES: usize = 7;
const DEEPEST_DRAWN: usize = 4;

/// Runs `study` with a progress bar, prints its table, and adds that, four plots and a tree to `report`.
pub fn forest_study(
    study: &Study,
    data: &Dataset,
    test: Option<&Dataset>,
    report: Report,
) -> Result<Report> {
    let meter = Meter::start()?;
    let findings = study.run_with(data, test, |done| meter.update(done, String::new));
    meter.finish();
    let findings =
        findings?.unwrap_or_else(|| meter.exit_interrupted("Stopped, with nothing written."));
    let table = table(&findings);
    print_table(&table)?;

    let folds = match findings.folds {
        Folds::LeaveOneOut => "leave-one-out".to_owned(),
        Folds::Stratified(count) => format!("{count}-fold cross-validation"),
    };
    let (rows, class, seeds) = (data.rows(), data.class_name(), &study.seeds);
    let commonest =
        100.0 * data.class_counts().into_iter().fold(0, usize::max) as f64 / rows as f64;
    let method = format!(
        "{rows} rows, predicting {class} by {folds}, under the seeds {seeds:?}. The commonest class \
         has {commonest:.1}% of the rows. Discrepancy is the share \
         of predictions that differ from their row's commonest one across the seeds."
    );
    let settings = random_forest_intent::Settings { seed: seeds[0], ..study.settings.clone() };
    let tree = Forest::grow_part(data, &settings, 0..1)?.tree(0, Some(DEEPEST_DRAWN))?;
    let report =
        report.with_text(method).with_table(table).with_charts(&charts(&findings, data))?;
    let caption = format!(
        "The first seed's first tree, to a depth of {DEEPEST_DRAWN}. A leaf shows its class, and its rows with repeats."
    );
    Ok(report.with_heading("One tree").with_text(caption).with_picture(&tree.to_svg()))
}

/// The mean across the seeds, with their range.
fn across_seeds(values: impl Iterator<Item = f64>) -> Estimate {
    let values: Vec<_> = values.collect();
    let interval = [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick));
    Estimate { value: values.iter().sum::<f64>() / values.len() as f64, interval }
}

fn accuracy(scores: &Scores) -> Estimate {
    across_seeds(scores.confusions.iter().filter_map(Confusion::accuracy))
}

fn milliseconds(size: &Size) -> Estimate {
    across_seeds(size.seconds.iter().map(|seconds| 1e3 * seconds))
}

fn table(findings: &Findings) -> Table {
    let cells = |scores: &Scores| {
        [accuracy(scores), Estimate::exact(scores.total_discrepancy)]
            .map(|rate| Cell::number(rate, true))
    };
    let row = |size: &Size| {
        let start = [
            Cell::name(size.trees),
            Cell::number(Estimate::exact(milliseconds(size).value), false),
        ];
        start
            .into_iter()
            .chain(cells(&size.validation))
            .chain(size.test.iter().flat_map(cells))
            .collect()
    };
    let rows: Vec<Vec<_>> = findings.sizes.iter().map(row).collect();
    let header =
        ["Trees", "Training (ms)", "Accuracy", "Discrepancy", "Test accuracy", "Test discrepancy"];
    Table {
        caption: "Means across the seeds, with their range".into(),
        header: header[..rows[0].len()].iter().map(|&name| name.into()).collect(),
        name_columns: 0,
        rows,
    }
}

fn charts(findings: &Findings, data: &Dataset) -> [Chart; 4] {
    let curve = |name: &str, of: &dyn Fn(&Size) -> Option<Estimate>| Curve {
        name: name.to_owned(),
        points: (0..)
            .zip(&findings.sizes)
            .filter_map(|(place, size)| Some((f64::from(place), of(size)?)))
            .collect(),
    };
    let x_names: Vec<_> = findings.sizes.iter().map(|size| size.trees.to_string()).collect();
    let rates = |title: &str, mut curves: Vec<Curve>| {
        curves.retain(|curve| !curve.points.is_empty());
        Chart {
            title: title.into(),
            x_label: "trees".into(),
            x_names: x_names.clone(),
            style: Style::Rates,
            curves,
        }
    };
    let counts = data.class_counts();
    let mut shown: Vec<_> = (0..counts.len()).filter(|&class| counts[class] > 0).collect();
    shown.sort_by_key(|&class| std::cmp::Reverse(counts[class]));
    let which = if shown.drain(MOST_CURVES.min(shown.len())..).len() > 0 {
        "the commonest classes"
    } else {
        "each class"
    };
    let by_class = |of: fn(&Scores, usize) -> Option<f64>| {
        let of =
            move |class: usize| move |size: &Size| of(&size.validation, class).map(Estimate::exact);
        shown.iter().map(move |&class| curve(&data.classes()[class], &of(class)))
    };

    let recalls = by_class(|scores, class| {
        Some(across_seeds(scores.confusions.iter().filter_map(|one| one.recall(class))).value)
    });
    let total = curve("total", &|size| Some(Estimate::exact(size.validation.total_discrepancy)));
    let times = findings.sizes.iter().map(|size| (size.trees as f64, milliseconds(size))).collect();
    [
        rates(
            "Accuracy",
            vec![
                curve("cross-validation", &|size| Some(accuracy(&size.validation))),
                curve("test rows", &|size| size.test.as_ref().map(accuracy)),
            ],
        ),
        rates(&format!("Recall of {which}"), recalls.collect()),
        rates(
            &format!("Discrepancy of {which}, and in total"),
            by_class(|scores, class| scores.discrepancies[class]).chain([total]).collect(),
        ),
        Chart {
            title: "Training time (ms)".into(),
            x_label: "trees".into(),
            curves: vec![Curve { name: String::new(), points: times }],
            ..Chart::default()
        },
    ]
}

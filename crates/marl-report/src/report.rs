//! The HTML page.

use std::path::Path;

use askama::Template;
use marl_core::evaluation::Evaluation;
use marl_core::run::{Metrics, RunFolder};
use marl_core::scene::Colour;

use crate::error::check_output;
use crate::palette::{LegendEntry, css};
use crate::plot::Plot;
use crate::table::distinct;
use crate::{Chart, Error, Replay, Table};

/// A page of results, replays and learning curves. See the [crate's example](crate).
#[derive(Clone, Debug, Template)]
#[template(path = "report.html")]
pub struct Report {
    title: String,
    /// All but the first start folded away.
    pub(crate) tables: Vec<Table>,
    /// How to read them.
    pub(crate) note: &'static str,
    pub(crate) failures: Vec<String>,
    replays: Vec<Replay>,
    runs: Vec<RunEntry>,
    plots: Vec<Plot>,
    parts: Vec<Part>,
}

/// What a page has of its own, under its results.
#[derive(Clone, Debug)]
enum Part {
    Heading(String),
    Text(String),
    Table(Table),
    Plots(Vec<Plot>),
    /// As a `data:` address, so that nothing in it can run.
    Picture(String),
}

#[derive(Clone, Debug)]
struct RunEntry {
    legend: LegendEntry,
    settings: String,
}

/// A run or a variant, with its learning curve.
pub(crate) struct Series {
    pub name: String,
    pub curve: Vec<Metrics>,
    pub settings: String,
}

impl Report {
    /// A page with only a title.
    pub fn new(title: impl Into<String>) -> Self {
        let (tables, note, failures, replays, runs, plots, parts) = Default::default();
        Self { title: title.into(), tables, note, failures, replays, runs, plots, parts }
    }

    /// Shows these results.
    pub fn with_results(self, evaluations: &[Evaluation]) -> Self {
        Self { tables: Table::of_each_metric(evaluations), ..self }
    }

    /// Starts a section. It and what follows come after the results, in the order given.
    pub fn with_heading(self, heading: impl Into<String>) -> Self {
        self.with(Part::Heading(heading.into()))
    }

    /// Adds a paragraph.
    pub fn with_text(self, text: impl Into<String>) -> Self {
        self.with(Part::Text(text.into()))
    }

    /// Adds a table.
    pub fn with_table(self, table: Table) -> Self {
        self.with(Part::Table(table))
    }

    /// Adds charts, side by side.
    pub fn with_charts(self, charts: &[Chart]) -> Result<Self, Error> {
        Ok(self.with(Part::Plots(charts.iter().map(Plot::new).collect::<Result<_, _>>()?)))
    }

    /// Adds a policy's own [charts](marl_core::Policy::charts) under a heading, if it has any.
    pub fn with_policy_charts(self, name: &str, charts: &[Chart]) -> Result<Self, Error> {
        if charts.is_empty() {
            Ok(self)
        } else {
            self.with_heading(format!("How {name} plays")).with_charts(charts)
        }
    }

    /// Adds an SVG picture.
    pub fn with_picture(self, svg: &str) -> Self {
        self.with(Part::Picture(svg.replace('%', "%25").replace('#', "%23").replace('\n', " ")))
    }

    fn with(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }

    /// Adds a replay, with a player.
    pub fn with_replay(mut self, replay: Replay) -> Self {
        self.replays.push(replay);
        self
    }

    /// Shows these runs' learning curves and settings.
    pub fn with_runs(self, runs: &[RunFolder]) -> Result<Self, Error> {
        let series = |run: &RunFolder| -> Result<_, Error> {
            Ok(Series {
                name: run.name(),
                curve: run.metrics()?,
                settings: run.settings().to_string(),
            })
        };
        self.with_series(runs.iter().map(series).collect::<Result<_, _>>()?)
    }

    pub(crate) fn with_series(self, series: Vec<Series>) -> Result<Self, Error> {
        let entry = |(index, Series { name, curve, settings })| {
            (
                RunEntry {
                    legend: LegendEntry { name, colour: css(Colour::Series(index)) },
                    settings,
                },
                curve,
            )
        };
        let (runs, curves): (_, Vec<_>) = series.into_iter().enumerate().map(entry).unzip();
        let names = distinct(curves.iter().flatten().flat_map(Metrics::names));
        // The team's return is the agents' mean return again, in other units.
        let names = names.into_iter().filter(|&name| name != "mean_team_return");
        let plots = names.map(|name| Plot::of_runs(name, &curves)).collect::<Result<_, _>>()?;
        Ok(Self { runs, plots, ..self })
    }

    /// Fails now if [`save`](Self::save) would refuse this path.
    pub fn check_output(path: &Path) -> Result<(), Error> {
        check_output(path, &["html"]).map(drop)
    }

    /// Writes the page to a path that ends in `.html`.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        Self::check_output(path)?;
        Ok(marl_files::write(path, self.render().map_err(Error::drawing)?)?)
    }
}

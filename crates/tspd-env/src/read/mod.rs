//! Instances and tours from files. The format is known by the contents, not the name.

mod benchmarks;
mod matrix;
mod options;
mod stops;
mod tsplib;
mod words;

use std::path::Path;

use marl_files::{TextError, read_text};

use crate::{Instance, Result, Tour};
pub use options::Options;

const MOST_MEGABYTES: u64 = 250;
/// A matrix of this many stops takes 200 MB.
const MOST_TABLED_STOPS: usize = 5000;

/// What a file holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contents {
    /// One, unless the file has one on each line.
    pub instances: Vec<Instance>,
    /// Sentences on what was assumed or left out, for the user.
    pub notes: Vec<String>,
}

/// Reads a CSV of stops, TSPLIB, the formats of Agatz or Poikonen, or an instance on each line.
///
/// ```
/// use tspd_env::{Options, read};
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("stops.csv");
/// std::fs::write(&path, "Name;Latitude;Longitude\nBakery;52,37;4,90\nDepot;52,35;4,92\n")?;
///
/// let options = Options { range: Some("12 km".parse()?), ..Options::default() };
/// let instance = read(&path, &options)?.instances.remove(0);
/// assert_eq!(instance.depot(), 1);
/// assert_eq!(instance.rules().range, 12.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read(path: &Path, options: &Options) -> Result<Contents> {
    let text = read_text(path, MOST_MEGABYTES)?;
    let contents = if tsplib::is_tsplib(&text) {
        tsplib::parse(&text)
            .map(|instance| Contents { instances: vec![instance], notes: Vec::new() })
    } else if benchmarks::is_benchmark(&text) {
        benchmarks::parse(&text)
    } else {
        stops::parse(&text, options)
    };
    let Contents { instances, notes } = contents.map_err(|error| error.in_file(path))?;
    let complete = |instance: Instance| {
        if options.xy_unit.is_some() && instance.units() == crate::Units::Plain {
            return Err(TextError::new("only a CSV of stops can be given a unit")
                .in_file(path)
                .into());
        }
        let instance = options.apply(instance)?;
        let Some(path) = &options.truck_times else { return Ok(instance) };
        let times = matrix::parse(
            &read_text(path, MOST_MEGABYTES)?,
            instance.stops(),
            options.truck_times_unit.as_deref(),
        );
        instance.with_truck_times(times.map_err(|error| error.in_file(path))?)
    };
    Ok(Contents { instances: instances.into_iter().map(complete).collect::<Result<_>>()?, notes })
}

/// A tour in a file.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
pub struct SavedTour {
    /// Its operations.
    #[serde(flatten)]
    pub tour: Tour,
    /// The names of the stops that it was made for, if the file has them.
    pub names: Option<Vec<String>>,
}

/// Reads JSON objects that have a [`Tour`]'s `operations`, or one solution in the format of Agatz.
pub fn read_tours(path: &Path) -> Result<Vec<SavedTour>> {
    let text = read_text(path, MOST_MEGABYTES)?;
    let tours = match text.trim_start().starts_with('{') {
        true => serde_json::Deserializer::from_str(&text)
            .into_iter()
            .map(|tour| tour.map_err(TextError::new))
            .collect(),
        false => benchmarks::parse_tour(&text).map(|tour| vec![SavedTour { tour, names: None }]),
    };
    Ok(tours.map_err(|error| error.in_file(path))?)
}

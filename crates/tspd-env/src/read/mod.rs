//! Instances and tours from files. The format is known by the contents, not the name.

mod benchmarks;
mod matrix;
mod names;
mod options;
mod stops;
mod tsplib;
mod words;

use std::path::Path;

use marl_files::{Sheet, TextError, read_text, read_text_as};

use crate::{Instance, Result, Rules, Tour, Units};
use matrix::Matrix;
pub use options::Options;

const MOST_MEGABYTES: u64 = 250;
/// A matrix of this many stops takes 200 MB.
const MOST_TABLED_STOPS: usize = 5000;
/// In kilometres a minute, unless the planner says otherwise.
const TRUCK_SPEED: f64 = 0.5;
const DRONE_SPEED: f64 = 1.0;

/// What a file holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contents {
    /// One, unless the file has one on each line.
    pub instances: Vec<Instance>,
    /// Sentences on what was assumed or left out, for the user.
    pub notes: Vec<String>,
}

/// Reads a CSV of stops, a matrix, TSPLIB, the formats of Agatz or Poikonen, or an instance on each
/// line.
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
    let text = read_text_as(path, MOST_MEGABYTES, options.dialect.encoding)?;
    let Found { instances, mut notes, roster } =
        parse(&text, options).map_err(|error| error.in_file(path))?;
    let complete = |instance: Instance| {
        let Some(path) = &options.truck_times else { return options.apply(instance) };
        let text = read_text_as(path, MOST_MEGABYTES, options.dialect.encoding)?;
        let roster = roster.clone().unwrap_or_else(|| Roster::plain(instance.stops().len()));
        let legs = Matrix::parse(&text, options.dialect)
            .and_then(|matrix| matrix.times(&instance, &roster, options))
            .map_err(|error| error.in_file(path))?;
        notes.extend(legs.notes);
        let units = match instance.units() {
            Units::Plain => Units::Minutes,
            units => units,
        };
        options.apply(instance.with_units(units).with_truck_times(legs.values)?)
    };
    let instances = instances.into_iter().map(complete).collect::<Result<_>>()?;
    Ok(Contents { instances, notes })
}

/// What a reader found, before the options change it.
#[derive(Default)]
struct Found {
    instances: Vec<Instance>,
    notes: Vec<String>,
    /// Only a sheet of stops has one.
    roster: Option<Roster>,
}

/// What a matrix may know the stops by, apart from their names.
#[derive(Clone)]
struct Roster {
    /// Whether each row of the stops' file became a stop.
    is_placed: Vec<bool>,
    /// Each stop's id, or nothing if the file has no such column.
    ids: Vec<String>,
}

impl Roster {
    fn plain(stops: usize) -> Self {
        Self { is_placed: vec![true; stops], ids: Vec::new() }
    }
}

fn parse(text: &str, options: &Options) -> words::Result<Found> {
    let is_tsplib = tsplib::is_tsplib(text);
    let is_benchmark = benchmarks::is_benchmark(text) && !matrix::is_square_of_numbers(text);
    if is_tsplib || is_benchmark {
        options.refuse_column_settings()?;
        options.refuse_lone_times_unit()?;
        return if is_tsplib { tsplib::parse(text) } else { benchmarks::parse(text) };
    }
    let sheet = Sheet::parse_as(text, options.dialect)?;
    if options.truck_times.is_none()
        && !stops::has_places(&sheet, options)?
        && let Ok(matrix) = Matrix::parse(text, options.dialect)
        && matrix.is_plausible()
    {
        options.refuse_column_settings()?;
        return matrix.instance(options);
    }
    options.refuse_lone_times_unit()?;
    stops::parse(&sheet, options)
}

/// Gives an instance whose distances are kilometres its units, and the usual speeds.
fn in_kilometres(instance: Instance) -> Result<Instance> {
    let rules = Rules { truck_speed: TRUCK_SPEED, drone_speed: DRONE_SPEED, ..Rules::default() };
    instance.with_units(Units::KilometresAndMinutes).with_rules(rules)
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

impl SavedTour {
    /// Whether its names, if it has any, are those of this instance's stops in their order. A stop
    /// may also go by its number.
    pub fn is_for(&self, instance: &Instance) -> bool {
        let stops = instance.stops();
        let Some(names) = &self.names else { return true };
        let are_numbers = names.iter().enumerate().all(|(stop, name)| *name == stop.to_string());
        let are_alike =
            stops.iter().zip(names).all(|(stop, name)| names::stems_from(&stop.name, name));
        names.len() == stops.len() && (are_numbers || are_alike)
    }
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

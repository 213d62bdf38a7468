//! A planner's sheet of stops.

use marl_files::{Row, Sheet, TextError, quoted};

use super::words::Result;
use super::{Contents, Options};
use crate::units::Dimension;
use crate::{Instance, MOST_STOPS, Rules, Space, Stop, Units};

/// Headings, as [`key`] spells them. Of several for the name, the earliest here wins.
const NAME: &[&str] = &[
    "name",
    "stopname",
    "customername",
    "stop",
    "customer",
    "label",
    "place",
    "location",
    "site",
    "address",
    "id",
    "stopid",
    "node",
    "",
];
const LATITUDE: &[&str] = &["latitude", "lat"];
const LONGITUDE: &[&str] = &["longitude", "lon", "lng", "long"];
const X: &[&str] = &["x", "xkm", "xm", "xmi", "xcoord", "xcoordinate", "easting"];
const Y: &[&str] = &["y", "ykm", "ym", "ymi", "ycoord", "ycoordinate", "northing"];
const DRONE: &[&str] = &[
    "drone",
    "droneok",
    "droneallowed",
    "droneeligible",
    "dronemayserve",
    "dronecanserve",
    "bydrone",
    "canfly",
    "mayfly",
    "flyable",
];
const TRUCK_ONLY: &[&str] = &["truckonly", "nodrone", "nofly"];
const DEPOT: &[&str] = &["depot", "isdepot"];
const KIND: &[&str] = &["type", "kind", "role"];

const YES: &[&str] = &["yes", "y", "true", "t", "1", "1.0", "x", "ok", "ja", "wahr", "oui", "vrai"];
const NO: &[&str] = &["no", "n", "false", "f", "0", "0.0", "nein", "nee", "falsch", "non", "faux"];

/// In kilometres a minute, unless the planner says otherwise.
const TRUCK_SPEED: f64 = 0.5;
const DRONE_SPEED: f64 = 1.0;

/// A heading without its case, its blanks and marks, and any unit in brackets.
pub(super) fn key(heading: &str) -> String {
    let bare = heading.split(['(', '[']).next().unwrap_or_default();
    bare.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a heading's brackets hold more than a hint such as `(y/n)`, and so may turn its meaning round.
fn has_a_twist(heading: &str) -> bool {
    let hint =
        heading.split_once(['(', '[']).map_or(String::new(), |(_, hint)| hint.to_lowercase());
    let words: Vec<_> = hint
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let is_answer = |word: &&str| YES.contains(word) || NO.contains(word) || *word == "or";
    !words.is_empty()
        && (hint.contains('=')
            || !words.iter().all(is_answer)
            || !words.iter().any(|word| YES.contains(word)))
}

struct Columns {
    name: Option<usize>,
    point: [usize; 2],
    space: Space,
    /// The column, and whether a yes there allows the drone.
    drone: Option<(usize, bool)>,
    depot: Option<usize>,
    kind: Option<usize>,
}

impl Columns {
    fn find(sheet: &Sheet) -> Result<Self> {
        let keys: Vec<_> = sheet.header().iter().map(|heading| key(heading)).collect();
        let only = |names: &[&str]| {
            let mut found =
                (0..keys.len()).filter(|&column| names.contains(&keys[column].as_str()));
            match (found.next(), found.next()) {
                (Some(a), Some(b)) => {
                    let [a, b] = [a, b].map(|column| quoted(&sheet.header()[column]));
                    Err(sheet
                        .header_error(format!("the columns {a} and {b} mean the same; keep one")))
                }
                (first, _) => Ok(first),
            }
        };
        let (point, is_globe) = match (
            only(LONGITUDE)?.zip(only(LATITUDE)?),
            only(X)?.zip(only(Y)?),
        ) {
            (Some(pair), _) => (pair.into(), true),
            (None, Some(pair)) => (pair.into(), false),
            (None, None) => {
                let found = quoted(&sheet.header().join(", "));
                let problem = format!(
                    "the header needs `x` and `y`, or `latitude` and `longitude`, but has {found}"
                );
                return Err(sheet.header_error(problem));
            }
        };
        let drone = only(&[DRONE, TRUCK_ONLY].concat())?;
        if let Some(unclear) = drone
            .filter(|&column| has_a_twist(&sheet.header()[column]))
            .or(keys.iter().position(|key| key.contains("drone")).filter(|_| drone.is_none()))
        {
            let problem = "call this column `drone` if yes allows the drone, or `truck only` if yes forbids it";
            return Err(sheet.header_error(problem).in_column(&sheet.header()[unclear]));
        }
        Ok(Self {
            name: NAME.iter().find_map(|name| keys.iter().position(|key| key == name)),
            point,
            space: if is_globe { Space::Globe } else { Space::Plane },
            drone: drone.map(|column| (column, DRONE.contains(&keys[column].as_str()))),
            depot: only(DEPOT)?,
            kind: keys.iter().position(|key| KIND.contains(&key.as_str())),
        })
    }

    fn unused(&self, sheet: &Sheet) -> Vec<String> {
        let [x, y] = self.point.map(Some);
        let used = [self.name, x, y, self.drone.map(|drone| drone.0), self.depot, self.kind];
        let unused =
            sheet.header().iter().enumerate().filter(|(column, _)| !used.contains(&Some(*column)));
        unused.map(|(_, heading)| quoted(heading)).collect()
    }

    /// The kilometres in one of x and y, if that is known.
    fn unit(&self, sheet: &Sheet, options: &Options) -> Result<Option<f64>> {
        let unknown = |name| {
            TextError::new(format!("{} is not {}", quoted(name), Dimension::Length.choices()))
        };
        let given = options
            .xy_unit
            .as_deref()
            .map(|name| Dimension::Length.unit(name).ok_or_else(|| unknown(name)));
        let stated = |axis: usize| {
            Dimension::Length
                .unit_in(&sheet.header()[self.point[axis]])
                .map_err(|problem| sheet.header_error(problem))
        };
        let (x, y) = (stated(0)?, stated(1)?);
        match given.transpose()? {
            Some(_) if self.space == Space::Globe => {
                Err(TextError::new("a unit for x and y is given, but the stops have latitudes"))
            }
            given if x != y || given.zip(x).is_some_and(|(given, x)| given != x) => {
                Err(sheet.header_error("x and y are given different units"))
            }
            given => Ok(given.or(x)),
        }
    }

    fn point(&self, row: Row) -> Result<[f64; 2]> {
        let limits = self.space.limits();
        let coordinate = |axis: usize| match row.number(self.point[axis])? {
            value if value.abs() <= limits[axis] => Ok(value),
            value => Err(row.error(
                self.point[axis],
                format!("{value} is not within {} of zero", limits[axis]),
            )),
        };
        Ok([coordinate(0)?, coordinate(1)?])
    }
}

/// A yes, a no, or a blank.
fn answer(row: Row, column: usize) -> Result<Option<bool>> {
    match row.cell(column).to_lowercase().as_str() {
        "" | "-" => Ok(None),
        cell if YES.contains(&cell) || NO.contains(&cell) => Ok(Some(YES.contains(&cell))),
        _ => Err(row.error(column, format!("{} is neither yes nor no", quoted(row.cell(column))))),
    }
}

/// A row's marks.
struct Marks {
    is_depot: bool,
    is_truck_only: bool,
    answer: Option<bool>,
}

pub(super) fn parse(text: &str, options: &Options) -> Result<Contents> {
    let sheet = Sheet::parse(text)?;
    let columns = Columns::find(&sheet)?;
    let unit = columns.unit(&sheet, options)?;
    let (mut stops, mut marks) = (Vec::new(), Vec::new());
    sheet.for_each_row(|row| {
        if stops.len() == MOST_STOPS {
            return Err(TextError::at(row.line(), format!("there are over {MOST_STOPS} stops")));
        }
        let name = columns.name.map(|column| row.cell(column)).filter(|name| !name.is_empty());
        let name = name.map_or_else(|| stops.len().to_string(), str::to_owned);
        stops.push(Stop::new(name, columns.point(row)?.map(|x| x * unit.unwrap_or(1.0))));
        let answer_in =
            |column: Option<usize>| column.map_or(Ok(None), |column| answer(row, column));
        let kind = columns.kind.map(|column| key(row.cell(column))).unwrap_or_default();
        marks.push(Marks {
            is_depot: answer_in(columns.depot)? == Some(true) || kind == "depot",
            is_truck_only: kind == "truck" || TRUCK_ONLY.contains(&kind.as_str()),
            answer: answer_in(columns.drone.map(|drone| drone.0))?,
        });
        Ok(())
    })?;
    if stops.is_empty() {
        return Err(sheet.header_error("there are no stops under this header"));
    }

    let mut marked = (0..stops.len()).filter(|&stop| marks[stop].is_depot);
    let depot = match (
        options.depot_among(&stops).map_err(TextError::new)?.or_else(|| marked.next()),
        marked.next(),
    ) {
        (_, Some(second)) if options.depot.is_none() => {
            return Err(fault(
                &sheet,
                second,
                None,
                "this is a second row that is marked as the depot",
            ));
        }
        (chosen, _) => chosen
            .or_else(|| stops.iter().position(|stop| key(&stop.name) == "depot"))
            .unwrap_or_default(),
    };
    // People mark only the exceptions, so a blank is whichever answer no customer has.
    let first_with =
        |answer| (0..stops.len()).find(|&stop| stop != depot && marks[stop].answer == answer);
    let (column, yes_allows) = columns.drone.map_or((None, true), |drone| (Some(drone.0), drone.1));
    let blank = match (first_with(Some(true)), first_with(Some(false)), first_with(None)) {
        (Some(_), Some(_), Some(stop)) => {
            return Err(fault(
                &sheet,
                stop,
                column,
                "this cell is blank, while others say both yes and no",
            ));
        }
        (None, None, _) => yes_allows,
        (yes, ..) => yes.is_none(),
    };
    for (stop, marks) in stops.iter_mut().zip(&marks) {
        stop.drone_may_serve = !marks.is_truck_only && marks.answer.unwrap_or(blank) == yes_allows;
    }

    let notes = notes(&stops, depot, &columns, &sheet);
    let build = || {
        let instance = Instance::new(stops, columns.space.clone())?.with_depot(depot)?;
        if columns.space == Space::Plane && unit.is_none() {
            return Ok(instance);
        }
        let rules =
            Rules { truck_speed: TRUCK_SPEED, drone_speed: DRONE_SPEED, ..Rules::default() };
        instance.with_units(Units::KilometresAndMinutes).with_rules(rules)
    };
    Ok(Contents { instances: vec![build().map_err(TextError::new)?], notes })
}

/// A fault in the row of a stop that has been read.
fn fault(sheet: &Sheet, stop: usize, column: Option<usize>, problem: &str) -> TextError {
    let located = |row: Row| {
        column
            .map_or_else(|| TextError::at(row.line(), problem), |column| row.error(column, problem))
    };
    let mut stops = 0..;
    let found = sheet
        .for_each_row(|row| if stops.next() == Some(stop) { Err(located(row)) } else { Ok(()) });
    found.err().unwrap_or_else(|| TextError::new(problem))
}

fn notes(stops: &[Stop], depot: usize, columns: &Columns, sheet: &Sheet) -> Vec<String> {
    let unused = columns.unused(sheet);
    let unused =
        (!unused.is_empty()).then(|| format!("Columns that are not used: {}.", unused.join(", ")));
    let doubt = |(index, Stop { name, point, .. }): (usize, &Stop)| {
        let why = match key(name).as_str() {
            _ if columns.space == Space::Globe && *point == [0.0; 2] => {
                "lies at 0, 0, where a failed address lookup puts it"
            }
            "total" | "sum" | "average" => "is served as a customer",
            "depot" if index != depot => "is served as a customer",
            _ => return None,
        };
        Some(format!("Stop {index}, {}, {why}.", quoted(name)))
    };
    unused.into_iter().chain(stops.iter().enumerate().filter_map(doubt).take(10)).collect()
}

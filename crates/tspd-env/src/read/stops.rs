//! A planner's sheet of stops.

use marl_files::{Row, Sheet, TextError, quoted};

use super::words::Result;
use super::{Contents, Options};
use crate::rules::LARGEST;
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
const X: &[&str] = &["x", "xcoord", "xcoordinate", "easting"];
const Y: &[&str] = &["y", "ycoord", "ycoordinate", "northing"];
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

struct Columns {
    name: Option<usize>,
    point: [usize; 2],
    is_globe: bool,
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
        if let Some(unclear) =
            keys.iter().position(|key| key.contains("drone")).filter(|_| drone.is_none())
        {
            let problem = "call this column `drone` if yes allows the drone, or `truck only` if yes forbids it";
            return Err(sheet.header_error(problem).in_column(&sheet.header()[unclear]));
        }
        Ok(Self {
            name: NAME.iter().find_map(|name| keys.iter().position(|key| key == name)),
            point,
            is_globe,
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
        let [x, y] = self.point.map(|column| Dimension::Length.unit_in(&sheet.header()[column]));
        match given.transpose()? {
            Some(_) if self.is_globe => {
                Err(TextError::new("a unit for x and y is given, but the stops have latitudes"))
            }
            given if x != y || given.zip(x).is_some_and(|(given, x)| given != x) => {
                Err(sheet.header_error("x and y are given different units"))
            }
            given => Ok(given.or(x)),
        }
    }

    fn point(&self, row: Row) -> Result<[f64; 2]> {
        let limits = if self.is_globe { [360.0, 90.0] } else { [LARGEST; 2] };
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
        "" => Ok(None),
        cell if YES.contains(&cell) || NO.contains(&cell) => Ok(Some(YES.contains(&cell))),
        _ => Err(row.error(column, format!("{} is neither yes nor no", quoted(row.cell(column))))),
    }
}

pub(super) fn parse(text: &str, options: &Options) -> Result<Contents> {
    let sheet = Sheet::parse(text)?;
    let columns = Columns::find(&sheet)?;
    let unit = columns.unit(&sheet, options)?;
    let (mut stops, mut answers, mut marked, mut first_blank) =
        (Vec::new(), Vec::new(), None, None);
    sheet.for_each_row(|row| {
        if stops.len() == MOST_STOPS {
            return Err(TextError::at(row.line(), format!("there are over {MOST_STOPS} stops")));
        }
        let name = columns.name.map(|column| row.cell(column)).filter(|name| !name.is_empty());
        let name = name.map_or_else(|| stops.len().to_string(), str::to_owned);
        let is_flagged =
            columns.depot.map(|column| answer(row, column)).transpose()?.flatten() == Some(true);
        let is_marked =
            is_flagged || columns.kind.is_some_and(|column| key(row.cell(column)) == "depot");
        if is_marked && marked.replace(stops.len()).is_some() && options.depot.is_none() {
            return Err(TextError::at(
                row.line(),
                "this is a second row that is marked as the depot",
            ));
        }
        if let Some((column, _)) = columns.drone {
            // The depot needs no answer.
            let may_be_depot = is_marked || key(&name) == "depot" || stops.is_empty();
            if answers.push_mut(answer(row, column)?).is_none()
                && !may_be_depot
                && first_blank.is_none()
            {
                first_blank =
                    Some(row.error(column, "this cell is blank, while others say both yes and no"));
            }
        }
        stops.push(Stop::new(name, columns.point(row)?.map(|x| x * unit.unwrap_or(1.0))));
        Ok(())
    })?;
    if stops.is_empty() {
        return Err(sheet.header_error("there are no stops under this header"));
    }
    let depot = marked
        .or_else(|| stops.iter().position(|stop| key(&stop.name) == "depot"))
        .unwrap_or_default();

    if let Some((_, yes_allows)) = columns.drone {
        // People mark only the exceptions, so a blank is whichever answer no customer has.
        let has = |answer| {
            answers.iter().enumerate().any(|(stop, given)| stop != depot && *given == Some(answer))
        };
        if let Some(error) = first_blank.filter(|_| has(true) && has(false)) {
            return Err(error);
        }
        let blank = if has(true) || has(false) { !has(true) } else { yes_allows };
        for (stop, answer) in stops.iter_mut().zip(&answers) {
            stop.drone_may_serve = answer.unwrap_or(blank) == yes_allows;
        }
    }

    let build = || {
        let instance =
            Instance::new(stops, if columns.is_globe { Space::Globe } else { Space::Plane })?
                .with_depot(depot)?;
        if !columns.is_globe && unit.is_none() {
            return Ok(instance);
        }
        let rules =
            Rules { truck_speed: TRUCK_SPEED, drone_speed: DRONE_SPEED, ..Rules::default() };
        instance.with_units(Units::KilometresAndMinutes).with_rules(rules)
    };
    let unused = columns.unused(&sheet);
    let notes =
        (!unused.is_empty()).then(|| format!("Columns that are not used: {}.", unused.join(", ")));
    Ok(Contents {
        instances: vec![build().map_err(TextError::new)?],
        notes: notes.into_iter().collect(),
    })
}

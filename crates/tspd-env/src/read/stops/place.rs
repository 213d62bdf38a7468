//! The columns that say where a stop is.

use marl_files::{Row, TextError, quoted};

use super::columns::Headings;
use crate::read::Options;
use crate::read::words::{Result, is_nothing};
use crate::units::Dimension;
use crate::{Point, Space};

/// Headings, as `key` spells them.
const LATITUDE: &[&str] = &["latitude", "lat"];
const LONGITUDE: &[&str] = &["longitude", "lon", "lng", "long"];
const X: &[&str] = &["x", "xkm", "xm", "xmi", "xcoord", "xcoordinate", "easting", "pointx"];
const Y: &[&str] = &["y", "ykm", "ym", "ymi", "ycoord", "ycoordinate", "northing", "pointy"];
/// These hold both degrees, as does a heading that joins a latitude's and a longitude's.
const PAIR: &[&str] = &["coordinates", "coords", "gps", "gpscoordinates", "wkt", "geometry"];

#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    /// The columns of the longitude and the latitude.
    Degrees([usize; 2]),
    /// One column with both degrees in each cell.
    Pair { column: usize, is_latitude_first: bool },
    /// The columns of x and y, and the kilometres in their unit if that is known.
    Plane { columns: [usize; 2], unit: Option<f64> },
    /// The stops have only names, since a matrix has all that the truck needs.
    Unknown,
}

impl Place {
    pub fn find(headings: &Headings, options: &Options) -> Result<Self> {
        let longitude = headings.chosen(options.longitude.as_deref(), "--longitude")?;
        let latitude = headings.chosen(options.latitude.as_deref(), "--latitude")?;
        let place = match [longitude, latitude] {
            [None, None] => Self::by_headings(headings)?,
            chosen => degrees(headings, chosen, ends_in)?.ok_or_else(|| {
                headings.sheet.header_error("give both `--latitude` and `--longitude`")
            })?,
        };
        match (place, options.xy_unit.as_deref()) {
            (Self::Plane { columns, .. }, given) => Self::with_unit(headings, columns, given),
            (_, None) => Ok(place),
            (_, Some(_)) => Err(TextError::new("`--xy-unit` is given, but x and y are not used")),
        }
    }

    /// Plain headings come before those such as `stop_lat`.
    fn by_headings(headings: &Headings) -> Result<Self> {
        if let Some(place) = degrees(headings, [None; 2], is_just)? {
            return Ok(place);
        }
        let x = headings.only_of(X, "keep one")?;
        if let Some((x, y)) = x.zip(headings.only_of(Y, "keep one")?) {
            return Ok(Self::Plane { columns: [x, y], unit: None });
        }
        if let Some(place) = degrees(headings, [None; 2], ends_in)? {
            return Ok(place);
        }
        let is_pair = |column: usize| {
            let key = headings.keys[column].as_str();
            PAIR.contains(&key)
                || joins(key, LATITUDE, LONGITUDE)
                || joins(key, LONGITUDE, LATITUDE)
        };
        let column = headings.only(is_pair, "give one as both `--latitude` and `--longitude`")?;
        Ok(column.map_or(Self::Unknown, |column| Self::pair(headings, column)))
    }

    /// The latitude comes first, as maps show it, unless the heading names them the other way round.
    fn pair(headings: &Headings, column: usize) -> Self {
        let heading = headings.sheet.header()[column].to_lowercase();
        let longitude = heading.find("lon").or(heading.find("lng"));
        let named = heading.rfind("lat").zip(longitude);
        let is_latitude_first = named.is_none_or(|(latitude, longitude)| latitude < longitude);
        Self::Pair { column, is_latitude_first }
    }

    /// x and y in the unit that is `given`, or that their headings state.
    fn with_unit(headings: &Headings, columns: [usize; 2], given: Option<&str>) -> Result<Self> {
        let sheet = headings.sheet;
        let stated = |axis: usize| {
            let unit = Dimension::Length.unit_in(&sheet.header()[columns[axis]]);
            unit.map_err(|problem| sheet.header_error(problem))
        };
        let stated = [stated(0)?, stated(1)?];
        let place = match given.map(str::to_lowercase).as_deref() {
            None => Self::Plane { columns, unit: stated[0] },
            Some("none") => Self::Plane { columns, unit: None },
            Some("degrees" | "degree" | "deg") => Self::Degrees(columns),
            Some(name) => {
                let unit = Dimension::Length.unit(name).ok_or_else(|| {
                    let (name, choices) = (quoted(name), Dimension::Length.choices());
                    TextError::new(format!("`--xy-unit` is {name}, not degrees, none, {choices}"))
                })?;
                Self::Plane { columns, unit: Some(unit) }
            }
        };
        match stated == [None; 2] || stated == [place.unit(); 2] {
            true => Ok(place),
            false => Err(sheet.header_error("x and y are given different units")),
        }
    }

    fn unit(self) -> Option<f64> {
        if let Self::Plane { unit, .. } = self { unit } else { None }
    }

    pub fn has_kilometres(self) -> bool {
        self.space() == Space::Globe || self.unit().is_some()
    }

    pub fn space(self) -> Space {
        match self {
            Self::Degrees(_) | Self::Pair { .. } => Space::Globe,
            Self::Plane { .. } | Self::Unknown => Space::Plane,
        }
    }

    pub fn columns(self) -> Vec<usize> {
        match self {
            Self::Degrees(columns) | Self::Plane { columns, .. } => columns.into(),
            Self::Pair { column, .. } => vec![column],
            Self::Unknown => Vec::new(),
        }
    }

    /// A row's point, or `None` if it has no place.
    pub fn point(self, row: Row) -> Result<Option<Point>> {
        let (point, columns) = match self {
            Self::Degrees(columns) | Self::Plane { columns, .. } => {
                let [x, y] = columns.map(|column| coordinate(row, column));
                (x?.zip(y?).map(Point::from), columns)
            }
            Self::Pair { column, is_latitude_first } => {
                (pair(row, column, is_latitude_first)?, [column; 2])
            }
            Self::Unknown => return Ok(Some([0.0; 2])),
        };
        let Some(point) = point else { return Ok(None) };
        let limits = self.space().limits();
        if let Some(axis) = (0..2).find(|&axis| point[axis].abs() > limits[axis]) {
            let advice = match self {
                Self::Pair { is_latitude_first: true, .. } => {
                    "; if the longitude comes first, head the column `lon lat`"
                }
                Self::Degrees(_) => "; `--latitude` and `--longitude` say which column is which",
                _ => "",
            };
            let problem = format!("{} is not within {} of zero{advice}", point[axis], limits[axis]);
            return Err(row.error(columns[axis], problem));
        }
        Ok(Some(point.map(|x| x * self.unit().unwrap_or(1.0))))
    }
}

/// The longitude's and the latitude's columns: the `chosen` ones, or those whose headings `fit`.
fn degrees(
    headings: &Headings,
    chosen: [Option<usize>; 2],
    fits: fn(&Headings, usize, &[&str]) -> bool,
) -> Result<Option<Place>> {
    let find = |axis: usize, words: &[&str]| match chosen[axis] {
        Some(column) => Ok(Some(column)),
        None => headings.only(
            |column| fits(headings, column, words),
            "choose with `--latitude` and `--longitude`",
        ),
    };
    Ok(find(0, LONGITUDE)?.zip(find(1, LATITUDE)?).map(|(longitude, latitude)| {
        match longitude == latitude {
            true => Place::pair(headings, latitude),
            false => Place::Degrees([longitude, latitude]),
        }
    }))
}

fn is_just(headings: &Headings, column: usize, words: &[&str]) -> bool {
    words.contains(&headings.keys[column].as_str())
}

/// Whether a heading's last word is one of these, as in `stop_lat`, `stopLat` or `Latitude_deg`.
fn ends_in(headings: &Headings, column: usize, words: &[&str]) -> bool {
    let key = &headings.keys[column];
    if joins(key, LATITUDE, LONGITUDE) || joins(key, LONGITUDE, LATITUDE) {
        return false;
    }
    let heading = headings.sheet.header()[column].split(['(', '[']).next().unwrap_or_default();
    let is_unit = |word: &str| ["deg", "degrees", "dd"].contains(&word.to_lowercase().as_str());
    let mut parts = heading.rsplit(|letter: char| !letter.is_alphabetic());
    let last = parts.find(|word| !word.is_empty() && !is_unit(word)).unwrap_or_default();
    let after_hump = &last[last.rfind(char::is_uppercase).unwrap_or_default()..];
    [last, after_hump].iter().any(|word| words.contains(&word.to_lowercase().as_str()))
}

/// Whether `key` is one of the `first` words and then one of the `second`.
fn joins(key: &str, first: &[&str], second: &[&str]) -> bool {
    first.iter().filter_map(|word| key.strip_prefix(word)).any(|rest| second.contains(&rest))
}

fn coordinate(row: Row, column: usize) -> Result<Option<f64>> {
    match row.try_number(column)? {
        None if !is_nothing(row.cell(column)) => row.number(column).map(Some),
        number => Ok(number),
    }
}

/// The point in a cell such as `47.6, -122.33`, `(47,6; -122,33)` or `POINT (-122.33 47.6)`.
fn pair(row: Row, column: usize, is_latitude_first: bool) -> Result<Option<Point>> {
    let cell = row.cell(column).to_lowercase();
    let well_known_text = cell.strip_prefix("point");
    let inside = well_known_text.unwrap_or(&cell).trim_matches([' ', '(', ')']);
    let halves = [";", ", ", " ", ","].iter().find_map(|mark| inside.split_once(mark));
    if is_nothing(inside)
        || halves.is_some_and(|(a, b)| is_nothing(a.trim()) || is_nothing(b.trim()))
    {
        return Ok(None);
    }
    let number = |half: &str| {
        let number = half.trim().replace(',', ".").replace('−', "-").parse().ok();
        number.filter(|number: &f64| number.is_finite())
    };
    let Some((first, second)) = halves.and_then(|(a, b)| number(a).zip(number(b))) else {
        let cell = quoted(row.cell(column));
        return Err(row.error(column, format!("{cell} is not a place such as `47.6, -122.33`")));
    };
    let is_latitude_first = is_latitude_first && well_known_text.is_none();
    Ok(Some(if is_latitude_first { [second, first] } else { [first, second] }))
}

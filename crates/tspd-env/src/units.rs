//! Amounts with named units.

use std::str::FromStr;

use marl_files::quoted;

use crate::Error;

/// What an instance's numbers are in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Units {
    /// Bare numbers, as in the benchmarks.
    Plain,
    /// Kilometres and minutes, and so speeds in kilometres a minute.
    KilometresAndMinutes,
    /// Minutes from a matrix of the truck's times, while distances have no known unit.
    Minutes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dimension {
    Length,
    Time,
    Speed,
}

const MILE: f64 = 1.609_344;

/// Each unit's names, and its size in kilometres and minutes.
const UNITS: [(Dimension, &[&str], f64); 9] = [
    (Dimension::Length, &["km", "kilometres", "kilometers"], 1.0),
    (Dimension::Length, &["m", "metres", "meters"], 0.001),
    (Dimension::Length, &["mi", "mile", "miles"], MILE),
    (Dimension::Time, &["min", "mins", "minute", "minutes"], 1.0),
    (Dimension::Time, &["s", "sec", "secs", "second", "seconds"], 1.0 / 60.0),
    (Dimension::Time, &["h", "hr", "hrs", "hour", "hours"], 60.0),
    (Dimension::Speed, &["km/h", "kmh", "kph"], 1.0 / 60.0),
    (Dimension::Speed, &["m/s"], 0.06),
    (Dimension::Speed, &["mph"], MILE / 60.0),
];

const FOREIGN_UNITS: &[&str] =
    &["ft", "feet", "yd", "yards", "nautical", "nm", "cm", "mm", "ms", "days"];

impl Dimension {
    /// The size of the unit with this name.
    pub fn unit(self, name: &str) -> Option<f64> {
        let is_it = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        UNITS.iter().find(|unit| unit.0 == self && is_it(unit.1)).map(|unit| unit.2)
    }

    /// The size of the unit that a heading such as `Time (min)` names, if any. It fails if that also
    /// names any other unit.
    pub fn unit_in(self, heading: &str) -> Result<Option<f64>, String> {
        let words: Vec<_> = heading
            .split(|letter: char| !letter.is_alphabetic() && !matches!(letter, '\'' | '/'))
            .collect();
        let is_named = |names: &[&str]| {
            words.iter().any(|word| names.iter().any(|name| name.eq_ignore_ascii_case(word)))
        };
        let mut named = UNITS.iter().filter(|unit| is_named(unit.1));
        match (named.next(), named.next()) {
            (None, _) if !is_named(FOREIGN_UNITS) => Ok(None),
            (Some(unit), None) if unit.0 == self && !is_named(FOREIGN_UNITS) => Ok(Some(unit.2)),
            _ => Err(format!("{} must name just one unit: {}", quoted(heading), self.choices())),
        }
    }

    /// Such as `km, m or mi`.
    pub fn choices(self) -> String {
        let names: Vec<_> =
            UNITS.iter().filter(|unit| unit.0 == self).map(|unit| unit.1[0]).collect();
        format!("{}, {} or {}", names[0], names[1], names[2])
    }
}

/// A number with or without a unit, parsed from text such as `40km/h`, `2 min` or `1.5`.
///
/// Lengths are in `km`, `m` or `mi`; times in `min`, `s` or `h`; speeds in `km/h`, `m/s` or `mph`.
#[derive(Clone, Debug, PartialEq)]
pub struct Amount {
    value: f64,
    unit: String,
}

impl FromStr for Amount {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let number = text
            .trim_end_matches(|letter: char| letter.is_alphabetic() || matches!(letter, '/' | ' '));
        let malformed = || {
            Error::Instance(format!("{} is not an amount such as 12, 0.5h or 40km/h", quoted(text)))
        };
        let value =
            number.trim().parse().ok().filter(|value| *value >= 0.0).ok_or_else(malformed)?;
        Ok(Self { value, unit: text[number.len()..].trim().to_owned() })
    }
}

impl Amount {
    /// The amount of the setting `name`, in an instance's units.
    pub(crate) fn measure(
        &self,
        name: &str,
        dimension: Dimension,
        units: Units,
    ) -> Result<f64, Error> {
        let Self { value, unit } = self;
        let problem = match (units, dimension.unit(unit)) {
            (Units::Plain, _) if unit.is_empty() => return Ok(*value),
            (_, None) if unit.is_empty() && *value == 0.0 => return Ok(0.0),
            (Units::KilometresAndMinutes, Some(size)) => return Ok(value * size),
            (Units::Minutes, Some(size)) if dimension == Dimension::Time => return Ok(value * size),
            (Units::Minutes, _) if dimension != Dimension::Time => {
                "but these stops have times and no distances".to_owned()
            }
            (Units::Plain, _) => {
                "but this file has no units; give a bare number, or `--xy-unit`".to_owned()
            }
            _ => format!("but needs a unit: {}", dimension.choices()),
        };
        Err(Error::Instance(format!("the {name} is `{value}{unit}`, {problem}")))
    }
}

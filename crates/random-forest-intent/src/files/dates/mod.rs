//! Dates and times as numbers.
//!
//! A moment becomes the number `yyyyMMdd.HHmmss`, in which a field that is not given is 0. Trees
//! need only its order, and a threshold can be read as a date. Stored forests hold such thresholds,
//! so this number must never change.

mod column;
mod java;

use std::str::FromStr;

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use marl_files::quoted;
use serde::{Deserialize, Serialize};

use crate::Error;
pub(super) use column::{Ambiguity, Dates};
pub(super) use java::JavaPattern;

/// How a file writes dates or times, in the notation of `strftime`: `%d/%m/%Y`, or
/// `COLUMN=%d/%m/%Y` for one column alone. A time of day and an offset from UTC may follow a date
/// without being stated.
///
/// ```
/// use random_forest_intent::DateFormat;
///
/// assert!("born=%d.%m.%Y".parse::<DateFormat>().is_ok());
/// assert!("dd.mm.yyyy".parse::<DateFormat>().is_err());
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DateFormat {
    pub(super) column: Option<String>,
    pub(super) format: String,
}

impl FromStr for DateFormat {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (column, format) = match text.rsplit_once('=') {
            Some((column, format)) => (Some(column.to_owned()), format),
            None => (None, text),
        };
        // A format is sound if it can read what it writes.
        let mut example = BrokenDownTime::from(DateTime::constant(2001, 11, 23, 14, 35, 46, 0));
        example.set_offset(Some(Offset::UTC));
        let fields = example.to_string(format).ok().and_then(|text| fields(&text, format));
        let is_sound = fields.is_some_and(|fields| {
            let lacks_month = fields.day().is_some() && fields.month().is_none();
            !lacks_month && number(&fields).is_some()
        });
        if !is_sound {
            return Err(Error::Setting(format!(
                "{} is not a date format; write one like `%d/%m/%Y`, in which `%d` is the day, `%m` \
                 the month, `%b` its short name, `%Y` or `%y` the year, and `%H:%M:%S` the time",
                quoted(format)
            )));
        }
        Ok(Self { column, format: format.to_owned() })
    }
}

/// The number of a date as ISO 8601 writes it, with any time and offset.
#[inline]
pub(super) fn iso(text: &str) -> Option<f64> {
    let [_, _, _, _, b'-', _, _, b'-', _, _, ..] = text.as_bytes() else { return None };
    let Ok(pieces) = Pieces::parse(text) else {
        // MySQL writes an unknown date as zeros.
        return matches!(text, "0000-00-00" | "0000-00-00 00:00:00").then_some(0.0);
    };
    let moment = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    in_utc(moment, pieces.to_numeric_offset())
}

/// The number of a date or a time in this format.
fn read(text: &str, format: &str) -> Option<f64> {
    number(&fields(text, format)?)
}

/// What `format` reads from the start of `text`, and the time of day that makes up any rest.
fn fields(text: &str, format: &str) -> Option<BrokenDownTime> {
    let (mut fields, mut rest) = prefix(text, format)?;
    // jiff also takes fields that are too short, which would make dates of `1.2.3` and `16:9`.
    let read = &text.as_bytes()[..text.len() - rest.len()];
    let are_digits =
        |pair: Option<&[u8; 2]>| pair.is_some_and(|p| p.iter().all(u8::is_ascii_digit));
    if (format.contains("%Y") && fields.year() < Some(1000))
        || (format.starts_with("%y") && !are_digits(read.first_chunk()))
        || ((format.ends_with("%y") || format.ends_with("%M")) && !are_digits(read.last_chunk()))
    {
        return None;
    }
    if fields.minute().is_none() && !rest.is_empty() {
        let clock;
        (clock, rest) = prefix(rest.strip_prefix(['T', ' ', ','])?.trim_start(), "%H:%M")?;
        fields.set_hour(clock.hour()).ok()?;
        fields.set_minute(clock.minute()).ok()?;
    }
    if fields.second().is_none() && rest.starts_with(':') {
        let clock;
        (clock, rest) = prefix(rest, ":%S%.f")?;
        fields.set_second(clock.second()).ok()?;
        fields.set_subsec_nanosecond(clock.subsec_nanosecond()).ok()?;
    }
    rest = rest.trim_start();
    if rest.starts_with(['A', 'P', 'a', 'p']) {
        let clock;
        (clock, rest) = prefix(rest, "%p")?;
        fields.set_meridiem(clock.meridiem());
    }
    if !rest.is_empty() {
        fields.set_offset(Some(offset(rest)?));
    }
    Some(fields)
}

/// What `format` reads from the start of `text`, and the text that is left.
fn prefix<'t>(text: &'t str, format: &str) -> Option<(BrokenDownTime, &'t str)> {
    let (fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    Some((fields, text.get(length..)?))
}

/// An offset such as `Z`, `UTC`, `+01:00` or `GMT+0100`.
fn offset(text: &str) -> Option<Offset> {
    let text = text.trim_start();
    let shift = ["Z", "UTC", "GMT"].iter().find_map(|name| text.strip_prefix(name)).unwrap_or(text);
    if shift.is_empty() {
        return Some(Offset::UTC);
    }
    ["%:::z", "%z"].iter().find_map(|format| BrokenDownTime::parse(format, shift).ok()?.offset())
}

/// There is none for a day that no calendar has, or without any field.
fn number(fields: &BrokenDownTime) -> Option<f64> {
    let clock = [fields.hour(), fields.minute(), fields.second()];
    let [hour, minute, second] = clock.map(Option::unwrap_or_default);
    let nanosecond = fields.subsec_nanosecond().unwrap_or_default();
    let time = Time::new(hour, minute, second, nanosecond).ok()?;
    let has_day = fields.day().and(fields.month()).is_some() || fields.day_of_year().is_some();
    if has_day && fields.year().is_some() {
        return in_utc(fields.to_date().ok()?.to_datetime(time), fields.offset());
    }
    let date = [fields.year(), fields.month().map(i16::from), fields.day().map(i16::from)];
    let has_field = date.iter().any(Option::is_some) || clock.iter().any(Option::is_some);
    has_field.then(|| digits(date.map(Option::unwrap_or_default), time))
}

fn in_utc(moment: DateTime, offset: Option<Offset>) -> Option<f64> {
    let moment = match offset {
        Some(offset) => {
            moment.checked_sub(SignedDuration::from_secs(offset.seconds().into())).ok()?
        }
        None => moment,
    };
    Some(digits([moment.year(), moment.month().into(), moment.day().into()], moment.time()))
}

/// The order of this sum fixes its last bit, which a stored threshold may depend on.
fn digits([year, month, day]: [i16; 3], time: Time) -> f64 {
    1e4 * f64::from(year)
        + 1e2 * f64::from(month)
        + f64::from(day)
        + 1e-2 * f64::from(time.hour())
        + 1e-4 * f64::from(time.minute())
        + 1e-6 * f64::from(time.second())
        + 1e-15 * f64::from(time.subsec_nanosecond())
}

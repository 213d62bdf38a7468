//! A sheet of the truck's driving times.

use std::collections::HashMap;

use marl_files::{Row, Sheet, TextError, quoted};

use super::MOST_TABLED_STOPS;
use super::stops::key;
use super::words::Result;
use crate::Stop;
use crate::rules::LARGEST;
use crate::units::Dimension;

/// The minutes from each of `stops` to each. Other stops in the sheet are left out.
///
/// It is a square with names along the top and the left, or has the columns `from`, `to` and a time.
pub(super) fn parse(text: &str, stops: &[Stop], unit: Option<&str>) -> Result<Vec<f64>> {
    let count = stops.len();
    if count > MOST_TABLED_STOPS {
        return Err(TextError::new(format!(
            "a matrix is for at most {MOST_TABLED_STOPS} stops, not {count}"
        )));
    }
    let mut numbers = HashMap::new();
    for (number, Stop { name, .. }) in stops.iter().enumerate() {
        if numbers.insert(name.to_lowercase(), number).is_some() {
            return Err(TextError::new(format!(
                "two stops are called {}, so times cannot be matched to them",
                quoted(name)
            )));
        }
    }
    let number_of = |name: &str| numbers.get(&name.to_lowercase()).copied();

    let sheet = Sheet::parse(text)?;
    let header = sheet.header();
    let column_of =
        |names: [&str; 2]| header.iter().position(|heading| names.contains(&key(heading).as_str()));
    let list = column_of(["from", "origin"]).zip(column_of(["to", "destination"])).and_then(
        |(from, to)| {
            let others = (0..header.len()).filter(|column| ![from, to].contains(column));
            let timed = others
                .clone()
                .find(|&column| matches!(Dimension::Time.unit_in(&header[column]), Ok(Some(_))));
            Some([from, to, timed.or(others.min())?])
        },
    );
    let (is_list, [start, end, timed]) = (list.is_some(), list.unwrap_or_default());
    let minutes = minutes_in_unit(&sheet, &header[timed], unit)?;
    if !is_list && key(&header[0]).starts_with("tofrom") {
        return Err(sheet.header_error(
            "the rows must be where the truck starts, and the columns where it ends",
        ));
    }
    let targets: Vec<_> = header.iter().skip(1).map(|name| number_of(name)).collect();
    if let Some(stop) = (0..count).find(|&stop| !is_list && !targets.contains(&Some(stop))) {
        return Err(sheet.header_error(format!(
            "there is no column for the stop {}",
            quoted(&stops[stop].name)
        )));
    }

    let mut times = vec![f64::NAN; count * count];
    let mut enter = |row: Row, column: usize, from: usize, to: usize| {
        if from == to {
            return Ok(());
        }
        let time = row.number(column)? * minutes;
        if !(0.0..=LARGEST).contains(&time) {
            return Err(row.error(
                column,
                format!("{} is not a time from 0 to {LARGEST:e}", quoted(row.cell(column))),
            ));
        }
        let is_first = std::mem::replace(&mut times[from * count + to], time).is_nan();
        is_first.then_some(()).ok_or_else(|| row.error(column, "this leg has a time already"))
    };
    sheet.for_each_row(|row| match number_of(row.cell(start)) {
        Some(from) if is_list => {
            number_of(row.cell(end)).map_or(Ok(()), |to| enter(row, timed, from, to))
        }
        Some(from) => (1..)
            .zip(&targets)
            .try_for_each(|(column, to)| to.map_or(Ok(()), |to| enter(row, column, from, to))),
        None => Ok(()),
    })?;
    times.iter_mut().step_by(count + 1).for_each(|time| *time = 0.0);
    if let Some(gap) = times.iter().position(|time| time.is_nan()) {
        let [from, to] = [gap / count, gap % count].map(|stop| quoted(&stops[stop].name));
        return Err(TextError::new(format!(
            "there is no time from {from} to {to}; is there a row with that name?"
        )));
    }
    Ok(times)
}

fn minutes_in_unit(sheet: &Sheet, heading: &str, given: Option<&str>) -> Result<f64> {
    let choices = Dimension::Time.choices();
    let unknown =
        |name| TextError::new(format!("the matrix's unit is {}, not {choices}", quoted(name)));
    let given =
        given.map(|name| Dimension::Time.unit(name).ok_or_else(|| unknown(name))).transpose()?;
    match (given, Dimension::Time.unit_in(heading).map_err(|problem| sheet.header_error(problem))?) {
        (Some(given), Some(stated)) if given != stated => {
            Err(sheet.header_error(format!("{} is another unit than the one given", quoted(heading))))
        }
        (given, stated) => given.or(stated).ok_or_else(|| {
            sheet.header_error(format!("the matrix does not state its unit; write {choices} in its top left cell, or over a list's times"))
        }),
    }
}

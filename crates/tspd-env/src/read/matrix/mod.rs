//! A sheet of the truck's legs, beside a file of stops or on its own.

mod layout;

use std::collections::{HashMap, HashSet};

use marl_files::{Row, TextError, quoted};

use super::names::has_key;
use super::words::{Result, is_nothing};
use super::{Found, Options, Roster};
use crate::rules::LARGEST;
use crate::units::Dimension;
use crate::{Instance, Space, Stop, Units};
pub(super) use layout::{Matrix, is_square_of_numbers};
use layout::{check_size, first_position, position};

/// No time for a leg of more kilometres than this rounds to zero.
const LONGEST_FREE_LEG: f64 = 1.0;

/// The number for each leg between some stops, row after row.
pub(super) struct Legs {
    pub values: Vec<f64>,
    /// Sentences on what was assumed.
    pub notes: Vec<String>,
}

impl Matrix<'_> {
    /// The minutes between the stops of `instance`. Other stops in the sheet are left out.
    pub fn times(&self, instance: &Instance, roster: &Roster, options: &Options) -> Result<Legs> {
        let Roster { is_placed, ids } = roster;
        let called_by_id = self.called_by_id(instance.stops(), ids);
        let stops = called_by_id.as_deref().unwrap_or(instance.stops());
        check_size(stops.len())?;
        let minutes = self.minutes_in_unit(options)?.ok_or_else(|| {
            self.sheet.header_error(format!(
                "the matrix does not state its unit; give `--truck-times-unit` {}, or write that \
                 in its top left cell or over a list's times",
                Dimension::Time.choices()
            ))
        })?;
        let mut legs = match self.has_labels().then(|| self.by_name(stops, minutes)) {
            Some(Ok(legs)) => legs,
            Some(Err(error)) => {
                self.by_position(stops, is_placed, minutes).unwrap_or(Err(error))?
            }
            None => self.by_position(stops, is_placed, minutes).unwrap_or_else(|| {
                let (size, count) = (self.sheet.header().len(), stops.len());
                Err(TextError::new(format!(
                    "the matrix is for {size} stops, but there are {count}"
                )))
            })?,
        };
        if called_by_id.is_some() {
            legs.notes.push("The matrix's labels are matched to the stops' ids.".into());
        }
        if instance.units() == Units::KilometresAndMinutes {
            refuse_free_legs(instance, &legs.values)?;
        } else {
            legs.notes.extend(free_legs_note(instance.stops(), &legs.values));
        }
        Ok(legs)
    }

    /// The instance whose stops are the matrix's labels. Its numbers are times, distances or bare.
    pub fn instance(&self, options: &Options) -> Result<Found> {
        if !options.truck_only {
            return Err(TextError::new(
                "this is a matrix, which has no places for the drone; give `--truck-only`, or give \
                 it as `--truck-times` beside a file of stops",
            ));
        }
        let kilometres = Dimension::Length.unit_in(self.unit_heading()).ok().flatten();
        let minutes = match kilometres.filter(|_| options.truck_times_unit.is_none()) {
            Some(_) => None,
            None => self.minutes_in_unit(options)?,
        };
        self.check_square()?;
        let labels = self.labels()?;
        let stops: Vec<_> = labels.iter().map(|label| Stop::new(label, [0.0; 2])).collect();
        let size = minutes.or(kilometres).unwrap_or(1.0);
        let is_placed = vec![true; stops.len()];
        let Legs { values, mut notes } = self
            .by_name(&stops, size)
            .or_else(|error| self.by_position(&stops, &is_placed, size).unwrap_or(Err(error)))?;
        notes.extend(free_legs_note(&stops, &values));
        let depot = stops.iter().position(|stop| has_key(&stop.name, "depot")).unwrap_or_default();
        let build = || {
            let instance = match kilometres {
                Some(_) => {
                    super::in_kilometres(Instance::new(stops, Space::Table(values.into()))?)?
                }
                None => Instance::new(stops, Space::Plane)?
                    .with_truck_times(values)?
                    .with_units(if minutes.is_some() { Units::Minutes } else { Units::Plain }),
            };
            instance.with_depot(depot)
        };
        Ok(Found { instances: vec![build().map_err(TextError::new)?], notes, roster: None })
    }

    /// The minutes in the unit that the options or the sheet state, if either does.
    fn minutes_in_unit(&self, options: &Options) -> Result<Option<f64>> {
        let unknown = |name| {
            let choices = Dimension::Time.choices();
            TextError::new(format!("`--truck-times-unit` is {}, not {choices}", quoted(name)))
        };
        let given = options.truck_times_unit.as_deref();
        let given = given.map(|name| Dimension::Time.unit(name).ok_or_else(|| unknown(name)));
        let heading = self.unit_heading();
        let stated = Dimension::Time.unit_in(heading);
        match (given.transpose()?, stated.map_err(|problem| self.sheet.header_error(problem))?) {
            (Some(given), Some(stated)) if given != stated => Err(self
                .sheet
                .header_error(format!("{} is another unit than the one given", quoted(heading)))),
            (given, stated) => Ok(given.or(stated)),
        }
    }

    /// The stops with their `ids` for names, if the matrix has a label for each id but not for each name.
    fn called_by_id(&self, stops: &[Stop], ids: &[String]) -> Option<Vec<Stop>> {
        if ids.is_empty() || !self.has_labels() {
            return None;
        }
        let mut labels: HashSet<_> =
            self.labels().ok()?.iter().map(|label| label.to_lowercase()).collect();
        let has_names = stops.iter().all(|stop| labels.contains(&stop.name.to_lowercase()));
        // A label is used up by its id, so a column whose cells repeat does not pass.
        let has_ids = ids.iter().all(|id| labels.remove(&id.to_lowercase()));
        (has_ids && !has_names).then(|| ids.iter().map(|id| Stop::new(id, [0.0; 2])).collect())
    }

    fn by_name(&self, stops: &[Stop], size: f64) -> Result<Legs> {
        let mut numbers = HashMap::new();
        for (number, Stop { name, .. }) in stops.iter().enumerate() {
            if numbers.insert(name.to_lowercase(), number).is_some() {
                return Err(TextError::new(format!(
                    "two stops are called {}, so times cannot be matched to them",
                    quoted(name)
                )));
            }
        }
        let stop_of = |label: &str| numbers.get(&label.to_lowercase()).copied();
        let labels = self.top_labels();
        let mut has_column = vec![labels.is_empty(); stops.len()];
        labels.iter().filter_map(|label| stop_of(label)).for_each(|stop| has_column[stop] = true);
        if let Some(stop) = has_column.iter().position(|has_column| !has_column) {
            return Err(self.sheet.header_error(format!(
                "there is no column for the stop {}; the labels must be the stops' names, whose \
                 column `--name` chooses, or must count just these stops from 0 or 1",
                quoted(&stops[stop].name)
            )));
        }
        self.legs(stops, stop_of, size)
    }

    /// `None` unless the labels count the stops, or all the rows of their file.
    fn by_position(&self, stops: &[Stop], is_placed: &[bool], size: f64) -> Option<Result<Legs>> {
        let labels = self.labels().ok()?;
        let first = first_position(&labels)?;
        // Stops with ids of their own are not to be taken for others when one id is missing.
        let is_label = |stop: &Stop| labels.contains(&stop.name);
        let names_count = stops.is_sorted_by_key(|stop| position(&stop.name))
            && stops
                .iter()
                .all(|stop| position(&stop.name).is_some_and(|at| at <= is_placed.len()));
        if self.has_labels() && !names_count && stops.iter().any(is_label) {
            return None;
        }
        let mut numbers = 0..;
        let stop_at: Vec<_> = match labels.len() {
            count if count == stops.len() => (0..count).map(Some).collect(),
            count if count == is_placed.len() => {
                is_placed.iter().map(|&is_placed| is_placed.then(|| numbers.next())?).collect()
            }
            _ => return None,
        };
        let stop_of = |label: &str| *stop_at.get(position(label)?.checked_sub(first)?)?;
        Some(self.legs(stops, stop_of, size).map(|mut legs| {
            legs.notes.push("The matrix has no names, so it is read in the stops' order.".into());
            legs
        }))
    }

    /// Each leg's number times `size`.
    fn legs(
        &self,
        stops: &[Stop],
        stop_of: impl Fn(&str) -> Option<usize>,
        size: f64,
    ) -> Result<Legs> {
        let count = stops.len();
        let mut values = vec![f64::NAN; count * count];
        // A blank is a fault only if the matrix turns out to be more than half of one.
        let mut first_blank = None;
        self.for_each_leg(stop_of, |row, column, [from, to]| {
            if from == to {
                return Ok(());
            }
            let Some(value) = measure(row, column, size)? else {
                if first_blank.is_none() {
                    first_blank = row.number(column).err();
                }
                return Ok(());
            };
            let is_first = std::mem::replace(&mut values[from * count + to], value).is_nan();
            is_first.then_some(()).ok_or_else(|| row.error(column, "this leg has a time already"))
        })?;
        values.iter_mut().step_by(count + 1).for_each(|value| *value = 0.0);
        let mut notes = Vec::from_iter(self.column_note());
        if mirror_if_half(&mut values, count) {
            notes.push("The matrix has each leg one way only, so it is mirrored: the way back takes as long.".into());
        }
        let Some(gap) = values.iter().position(|value| value.is_nan()) else {
            return Ok(Legs { values, notes });
        };
        Err(first_blank.unwrap_or_else(|| {
            let [from, to] = [gap / count, gap % count].map(|stop| quoted(&stops[stop].name));
            TextError::new(format!(
                "there is no time from {from} to {to}; is there a row with that name?"
            ))
        }))
    }
}

/// A cell's number times `size`, or `None` for a blank.
fn measure(row: Row, column: usize, size: f64) -> Result<Option<f64>> {
    let value = match row.try_number(column)? {
        Some(number) => number * size,
        None if is_nothing(row.cell(column)) => return Ok(None),
        None => row.number(column)?,
    };
    (0.0..=LARGEST).contains(&value).then_some(Some(value)).ok_or_else(|| {
        let cell = quoted(row.cell(column));
        row.error(column, format!("{cell} is not a time from 0 to {LARGEST:e}"))
    })
}

/// If no leg has a number above zero both ways, fills each gap or zero from the way back. Returns
/// whether that changed anything.
fn mirror_if_half(values: &mut [f64], count: usize) -> bool {
    let both_ways = |from: usize| (0..from).map(move |to| [from * count + to, to * count + from]);
    let pairs = (0..count).flat_map(both_ways);
    if pairs.clone().any(|[there, back]| values[there] > 0.0 && values[back] > 0.0) {
        return false;
    }
    let mut has_changed = false;
    for [there, back] in pairs {
        // `max` passes over a gap, which is not a number.
        let value = values[there].max(values[back]);
        has_changed |= value > 0.0;
        (values[there], values[back]) = (value, value);
    }
    has_changed
}

/// The two ends of each leg between different stops whose number is zero.
fn free_legs(values: &[f64], stops: usize) -> impl Iterator<Item = [usize; 2]> {
    let zeros = (0..values.len()).filter(|&leg| values[leg] == 0.0);
    zeros.map(move |leg| [leg / stops, leg % stops]).filter(|[from, to]| from != to)
}

/// Without the stops' places, nothing shows whether a zero is meant or stands for a missing road.
fn free_legs_note(stops: &[Stop], values: &[f64]) -> Option<String> {
    let [from, to] = free_legs(values, stops.len()).next()?.map(|stop| quoted(&stops[stop].name));
    Some(format!(
        "The matrix has 0 from {from} to {to}, so that leg is free. Where there is no road, write a \
         large number."
    ))
}

/// A zero between stops that lie apart stands for a missing time, and would draw the tour to it.
fn refuse_free_legs(instance: &Instance, times: &[f64]) -> Result<()> {
    let stops = instance.stops();
    for [from, to] in free_legs(times, stops.len()) {
        let kilometres = instance.distance(from, to);
        if kilometres > LONGEST_FREE_LEG {
            let [from, to] = [from, to].map(|stop| quoted(&stops[stop].name));
            return Err(TextError::new(format!(
                "the time from {from} to {to} is 0, but they lie {kilometres:.1} km apart"
            )));
        }
    }
    Ok(())
}

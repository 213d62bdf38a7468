//! A planner's sheet of stops.

mod columns;
mod place;
mod slips;

use marl_files::{Row, Sheet, TextError, quoted};

use super::names::{MOST_LISTED, has_key, key, listed, tell_apart};
use super::words::Result;
use super::{Found, Options, Roster};
use crate::{Instance, MOST_STOPS, Space, Stop};
use columns::{Columns, Headings, TRUCK_ONLY, answer};
use place::Place;

/// Whether a sheet has columns that say where its stops are.
pub(super) fn has_places(sheet: &Sheet, options: &Options) -> Result<bool> {
    Ok(!matches!(Place::find(&Headings::of(sheet), options)?, Place::Unknown))
}

pub(super) fn parse(sheet: &Sheet, options: &Options) -> Result<Found> {
    let headings = Headings::of(sheet);
    let place = Place::find(&headings, options)?;
    if matches!(place, Place::Unknown) && !(options.truck_only && options.truck_times.is_some()) {
        return Err(sheet.header_error(format!(
            "the header needs `x` and `y`, or `latitude` and `longitude`, but has {}; \
             `--latitude` and `--longitude` take other headings",
            quoted(&sheet.header().join(", "))
        )));
    }
    let mut rows = Rows::read(sheet, Columns::find(&headings, place, options)?, options)?;
    let namesakes = tell_apart(&mut rows.stops, &rows.details);
    let depot_row = rows.depot(options)?;
    let mut notes = Vec::from_iter(rows.unplaced(depot_row, options)?);
    rows.allow_flights(depot_row)?;

    let is_placed: Vec<_> = rows.marks.iter().map(|marks| marks.is_placed).collect();
    let depot = is_placed[..depot_row].iter().filter(|&&is_placed| is_placed).count();
    let mut stops = std::mem::take(&mut rows.stops);
    let mut keeps = is_placed.iter();
    stops.retain(|_| keeps.next() == Some(&true));
    rows.refuse_slips(&stops, options)?;
    notes.extend(column_notes(&headings, &rows.columns, namesakes, options));
    notes.extend(doubts(&stops, depot, &place.space()));

    let build = || {
        let instance = Instance::new(stops, place.space())?.with_depot(depot)?;
        if place.has_kilometres() { super::in_kilometres(instance) } else { Ok(instance) }
    };
    Ok(Found {
        instances: vec![build().map_err(TextError::new)?],
        notes,
        roster: Some(Roster { is_placed, ids: rows.ids }),
    })
}

/// What a row says beside its stop.
struct Marks {
    is_placed: bool,
    is_depot: bool,
    /// Whether a column that means nothing else says `depot`.
    mentions_depot: bool,
    is_truck_only: bool,
    answer: Option<bool>,
}

/// A stop for each row, also for those without a place.
struct Rows<'a> {
    sheet: &'a Sheet<'a>,
    columns: Columns,
    stops: Vec<Stop>,
    marks: Vec<Marks>,
    /// The cells of [`Columns::detail`].
    details: Vec<String>,
    /// The cells of [`Columns::id`], in the rows that have a place.
    ids: Vec<String>,
}

impl<'a> Rows<'a> {
    fn read(sheet: &'a Sheet<'a>, columns: Columns, options: &Options) -> Result<Self> {
        let (mut stops, mut marks) = (Vec::new(), Vec::new());
        let (mut details, mut ids) = (Vec::new(), Vec::new());
        let others = columns.others(sheet);
        // A failed address lookup often gives 0, 0.
        let skips_zero = options.skip_unplaced && columns.place.space() == Space::Globe;
        sheet.for_each_row(|row| {
            if stops.len() == MOST_STOPS {
                return Err(TextError::at(
                    row.line(),
                    format!("there are over {MOST_STOPS} stops"),
                ));
            }
            let name = columns.name.map(|column| row.cell(column)).filter(|name| !name.is_empty());
            let name = name.map_or_else(|| stops.len().to_string(), str::to_owned);
            let point = columns.place.point(row)?.filter(|&point| !skips_zero || point != [0.0; 2]);
            stops.push(Stop { name, point: point.unwrap_or_default(), drone_may_serve: true });
            details.extend(columns.detail.map(|column| row.cell(column).to_owned()));
            ids.extend(point.and(columns.id).map(|column| row.cell(column).to_owned()));
            let answer_in =
                |column: Option<usize>| column.map_or(Ok(None), |column| answer(row, column));
            let kind = columns.kind.map(|column| key(row.cell(column))).unwrap_or_default();
            marks.push(Marks {
                is_placed: point.is_some(),
                is_depot: answer_in(columns.depot)? == Some(true) || kind == "depot",
                mentions_depot: others.iter().any(|&at| row.cell(at).eq_ignore_ascii_case("depot")),
                is_truck_only: kind == "truck" || TRUCK_ONLY.contains(&kind.as_str()),
                answer: answer_in(columns.drone.map(|drone| drone.0))?,
            });
            Ok(())
        })?;
        if stops.is_empty() {
            return Err(sheet.header_error("there are no stops under this header"));
        }
        Ok(Self { sheet, columns, stops, marks, details, ids })
    }

    /// The rows whose marks pass `test`.
    fn marked(&self, test: impl Fn(&Marks) -> bool) -> Vec<usize> {
        (0..self.marks.len()).filter(|&row| test(&self.marks[row])).collect()
    }

    /// The depot's row.
    fn depot(&self, options: &Options) -> Result<usize> {
        let advise = |error| TextError::new(format!("{error}; `--name` chooses the names' column"));
        if let Some(chosen) = options.depot_among(&self.stops).map_err(advise)? {
            return Ok(chosen);
        }
        match self.marked(|marks| marks.is_depot)[..] {
            [] => {}
            [only] => return Ok(only),
            [_, second, ..] => {
                let problem =
                    "this is a second row that is marked as the depot; `--depot` chooses one";
                return Err(self.fault(second, None, problem));
            }
        }
        let named = self.stops.iter().position(|stop| has_key(&stop.name, "depot"));
        Ok(named.unwrap_or_else(|| match self.marked(|marks| marks.mentions_depot)[..] {
            [only] => only,
            _ => 0,
        }))
    }

    /// Refuses rows without a place, or else says that they are skipped.
    fn unplaced(&self, depot: usize, options: &Options) -> Result<Option<String>> {
        if options.skip_unplaced && !self.marks[depot].is_placed {
            let name = quoted(&self.stops[depot].name);
            let problem = format!("the depot, {name}, has no place; `--depot` chooses another");
            return Err(self.fault(depot, None, &problem));
        }
        let rows = self.marked(|marks| !marks.is_placed);
        if rows.is_empty() {
            return Ok(None);
        }
        let describe = |(&row, line): (&usize, usize)| {
            format!("{} (line {line})", quoted(&self.stops[row].name))
        };
        let list = listed(rows.iter().zip(self.lines(&rows)).map(describe), rows.len());
        let (count, total) = (rows.len(), self.stops.len());
        let have = if count == 1 { "has" } else { "have" };
        let fact = format!("{count} of {total} rows {have} no place: {list}");
        match options.skip_unplaced {
            true => Ok(Some(format!("{fact}. The tour leaves them out."))),
            false => Err(TextError::new(format!("{fact}; `--skip-unplaced` plans without them"))),
        }
    }

    /// People mark only the exceptions, so a blank is whichever answer no customer has.
    fn allow_flights(&mut self, depot: usize) -> Result<()> {
        let first_with = |answer| {
            let rows = self.marked(|marks| marks.is_placed && marks.answer == answer);
            rows.into_iter().find(|&row| row != depot)
        };
        let column = self.columns.drone.map(|drone| drone.0);
        let yes_allows = self.columns.drone.is_none_or(|drone| drone.1);
        let blank = match (first_with(Some(true)), first_with(Some(false)), first_with(None)) {
            (Some(_), Some(_), Some(row)) => {
                let problem = "this cell is blank, while others say both yes and no";
                return Err(self.fault(row, column, problem));
            }
            (None, None, _) => yes_allows,
            (yes, ..) => yes.is_none(),
        };
        for (stop, marks) in self.stops.iter_mut().zip(&self.marks) {
            stop.drone_may_serve =
                !marks.is_truck_only && marks.answer.unwrap_or(blank) == yes_allows;
        }
        Ok(())
    }

    /// Refuses places that are most likely wrong. `stops` are those of the rows that have one.
    fn refuse_slips(&self, stops: &[Stop], options: &Options) -> Result<()> {
        match self.columns.place {
            Place::Plane { columns, unit: None }
                if options.xy_unit.is_none() && slips::look_like_degrees(stops) =>
            {
                let [x, y] = columns.map(|column| quoted(&self.sheet.header()[column]));
                Err(TextError::new(format!(
                    "{x} and {y} look like degrees. If they are the longitude and the latitude, \
                     give `--xy-unit degrees`; for the other way round, name their columns with \
                     `--latitude` and `--longitude`. Otherwise give `--xy-unit` km, m, mi or none"
                )))
            }
            Place::Pair { column, .. } if options.latitude.is_none() && slips::are_whole(stops) => {
                Err(TextError::new(format!(
                    "{} has only whole numbers, which are unlikely to be degrees. If they are, give \
                     its heading as `--latitude` and `--longitude`. Otherwise put them in two \
                     columns, `x` and `y`",
                    quoted(&self.sheet.header()[column])
                )))
            }
            Place::Degrees(_) | Place::Pair { .. } if !options.allow_far_stops => {
                self.refuse_strays(stops)
            }
            _ => Ok(()),
        }
    }

    fn refuse_strays(&self, stops: &[Stop]) -> Result<()> {
        let strays = slips::strays(stops);
        if strays.is_empty() {
            return Ok(());
        }
        let placed_rows = self.marked(|marks| marks.is_placed);
        let rows: Vec<_> = strays.iter().map(|&(stop, _)| placed_rows[stop]).collect();
        let describe = |(&(stop, kilometres), line): (&(usize, f64), usize)| {
            let (name, [longitude, latitude]) = (quoted(&stops[stop].name), stops[stop].point);
            format!("{name} (line {line}, at {latitude}, {longitude}) lies {kilometres:.0} km")
        };
        let list = listed(strays.iter().zip(self.lines(&rows)).map(describe), strays.len());
        let advice = match strays.iter().any(|&(stop, _)| stops[stop].point == [0.0; 2]) {
            true => "A failed address lookup gives 0, 0, and `--skip-unplaced` plans without those",
            false => "Look for a lost minus or swapped degrees",
        };
        Err(TextError::new(format!(
            "{list} from the other stops. {advice}; `--allow-far-stops` accepts the places as they are"
        )))
    }

    /// The lines of as many of these ascending `rows` as a message lists.
    fn lines(&self, rows: &[usize]) -> Vec<usize> {
        let mut lines = Vec::new();
        self.revisit(&rows[..rows.len().min(MOST_LISTED)], |row| lines.push(row.line()));
        lines
    }

    /// A fault in a row that has been read.
    fn fault(&self, row: usize, column: Option<usize>, problem: &str) -> TextError {
        let mut fault = TextError::new(problem);
        self.revisit(&[row], |row| {
            fault = match column {
                Some(column) => row.error(column, problem),
                None => TextError::at(row.line(), problem),
            }
        });
        fault
    }

    /// Goes over these `rows` again. Finding each row's line the first time would slow every file.
    fn revisit(&self, rows: &[usize], mut visit: impl FnMut(Row)) {
        let mut numbers = 0..;
        let visited = self.sheet.for_each_row(|row| {
            if numbers.next().is_some_and(|number| rows.contains(&number)) {
                visit(row);
            }
            Ok::<_, TextError>(())
        });
        visited.expect("the rows have been read before");
    }
}

/// Sentences on how the columns were used, with the number of stops that shared a name.
fn column_notes(
    headings: &Headings,
    columns: &Columns,
    namesakes: usize,
    options: &Options,
) -> Vec<String> {
    let mut notes = Vec::new();
    let mut unused = columns.others(headings.sheet);
    if options.truck_times.is_some() {
        unused.retain(|&column| Some(column) != columns.id);
    }
    if namesakes > 0 {
        unused.retain(|&column| Some(column) != columns.detail);
        notes.push(format!("{namesakes} stops share a name, and are told apart in brackets."));
    }
    if !unused.is_empty() {
        let unused: Vec<_> = unused.into_iter().map(|column| headings.quoted(column)).collect();
        notes.push(format!("Columns that are not used: {}.", unused.join(", ")));
        if columns.name.is_none() {
            notes.push("The stops are called by their numbers; `--name` takes a heading.".into());
        }
    }
    notes
}

/// Sentences on a few stops that may not be meant as they are read.
fn doubts(stops: &[Stop], depot: usize, space: &Space) -> Vec<String> {
    let doubt = |(index, Stop { name, point, .. }): (usize, &Stop)| {
        let is_summary = ["total", "sum", "average"].iter().any(|word| has_key(name, word));
        let why = if *space == Space::Globe && *point == [0.0; 2] {
            "lies at 0, 0, where a failed address lookup puts it"
        } else if is_summary || (index != depot && has_key(name, "depot")) {
            "is served as a customer"
        } else {
            return None;
        };
        Some(format!("Stop {index}, {}, {why}.", quoted(name)))
    };
    stops.iter().enumerate().filter_map(doubt).take(10).collect()
}

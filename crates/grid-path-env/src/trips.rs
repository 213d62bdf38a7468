//! Which trips of a `.scen` file are played on a map, and what to tell the user of the rest.

use std::collections::HashSet;
use std::path::Path;

use marl_core::{Error, Result};
use marl_files::{TextError, quoted};

use crate::grid::moved;
use crate::moving_ai::{NamedTrip, file_name};
use crate::{Cell, Grid, Neighbours, Trip};

/// Each trial of a stated length is a search of the map, so only this many are tried.
const LENGTHS_TRIED: usize = 8;

/// The trips of one file.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Trips {
    pub playable: Vec<Trip>,
    /// How many start at their goal.
    at_goal: usize,
    /// How many have no path, which the file marks with a length of 0.
    without_path: usize,
    /// The first line that names another map, and that name. It is no error, as files get renamed.
    other_map: Option<(usize, String)>,
}

impl Trips {
    /// Reads the trips at `path` for `grid`, which came from the file `map`.
    pub fn read(path: &Path, grid: &Grid, map: &Path) -> Result<Self> {
        let fault = |error: TextError| Error::from(error.in_file(path));
        let own_name = map.file_name().unwrap_or_default().to_string_lossy();
        let regions = Regions::of(grid);
        let mut trips = Self::default();
        for NamedTrip { trip, map: name } in grid.read_named_trips(path)? {
            let Trip { line, start, goal, length } = trip;
            if trips.other_map.is_none() && !is_same_map(&name, &own_name) {
                trips.other_map = Some((line, file_name(&name).to_owned()));
            }
            if start == goal {
                trips.at_goal += 1;
            } else if regions.connect(grid, start, goal) {
                trips.playable.push(trip);
            } else if length == 0.0 {
                trips.without_path += 1;
            } else {
                let problem = format!(
                    "the goal {goal:?} cannot be reached from the start {start:?}; is {} the map {} \
                     that this trip is for?",
                    quoted(&own_name),
                    quoted(file_name(&name))
                );
                return Err(fault(TextError::at(line, problem)));
            }
        }
        if trips.playable.is_empty() {
            let problem = format!("there is no trip to play: {}", trips.reasons_to_skip());
            return Err(fault(TextError::new(problem)));
        }
        Ok(trips)
    }

    /// What is skipped, and any sign that the trips were made for another map.
    pub fn notes(&self, grid: &Grid) -> Vec<String> {
        let mut notes = Vec::new();
        let skipped = self.at_goal + self.without_path;
        if skipped > 0 {
            let all = skipped + self.playable.len();
            notes.push(format!("skipped {skipped} of {all} trips: {}", self.reasons_to_skip()));
        }
        if let Some((line, name)) = &self.other_map {
            notes.push(format!(
                "line {line} is for another map, {}; check `game.map`",
                quoted(name)
            ));
        }
        // The lab's files end with their longest trips, which tell the most.
        let spacing = self.playable.len().div_ceil(LENGTHS_TRIED).max(1);
        let mut stated =
            self.playable.iter().rev().step_by(spacing).filter(|trip| trip.length > 0.0);
        if let Some((trip, length)) = stated.find_map(|t| Some((t, other_length(grid, t)?))) {
            notes.push(format!(
                "line {} states a length of {}, but on this map it is {length:.3}, so the trips \
                 may be for another map",
                trip.line, trip.length
            ));
        }
        notes
    }

    fn reasons_to_skip(&self) -> String {
        let reasons = [
            (self.without_path, "with no path and a length of 0"),
            (self.at_goal, "with the start at the goal"),
        ];
        let reasons = reasons.iter().filter(|(count, _)| *count > 0);
        let reasons: Vec<_> = reasons.map(|(count, why)| format!("{count} {why}")).collect();
        if reasons.is_empty() { "the file has none".into() } else { reasons.join(", and ") }
    }
}

fn is_same_map(name: &str, own_name: &str) -> bool {
    let plain = |name: &str| file_name(name).to_lowercase().trim_end_matches(".map").to_owned();
    name == own_name || plain(name) == plain(own_name)
}

/// The trip's shortest length with 8 neighbours, unless the file states that or the one with 4.
fn other_length(grid: &Grid, trip: &Trip) -> Option<f64> {
    let length = |neighbours| grid.shortest_length(trip.start, trip.goal, neighbours);
    // Older files round to two decimals, and take 1.414 for a diagonal.
    let differs = |length: &f64| (length - trip.length).abs() > 0.01 + 2e-4 * length;
    let diagonal = length(Neighbours::Eight).filter(differs)?;
    length(Neighbours::Four).filter(differs).map(|_| diagonal)
}

/// Stretches of land and of water, within each of which all cells reach each other. Diagonals
/// join nothing more, since they need the cells beside them.
struct Regions {
    /// Each free cell's region.
    numbers: Vec<Option<u32>>,
    /// A region of water, and one of land that it touches.
    shores: HashSet<[u32; 2]>,
}

impl Regions {
    fn of(grid: &Grid) -> Self {
        let mut numbers = vec![None; grid.cells()];
        let mut landings = Vec::new();
        for first in (0..grid.cells()).filter(|&index| grid.is_free(grid.cell(index))) {
            if numbers[first].is_some() {
                continue;
            }
            numbers[first] = Some(first as u32);
            let mut waiting = vec![grid.cell(first)];
            while let Some(cell) = waiting.pop() {
                for step in Neighbours::Four.moves().filter(|&step| grid.allows(cell, step)) {
                    let target = moved(cell, step);
                    if grid.is_water(target) != grid.is_water(cell) {
                        landings.push((first as u32, grid.index(target)));
                    } else if numbers[grid.index(target)].replace(first as u32).is_none() {
                        waiting.push(target);
                    }
                }
            }
        }
        let shores = landings.iter().filter_map(|&(water, land)| Some([water, numbers[land]?]));
        Self { shores: shores.collect(), numbers }
    }

    fn connect(&self, grid: &Grid, start: Cell, goal: Cell) -> bool {
        match [start, goal].map(|cell| self.numbers[grid.index(cell)]) {
            [Some(from), Some(to)] => from == to || self.shores.contains(&[from, to]),
            _ => false,
        }
    }
}

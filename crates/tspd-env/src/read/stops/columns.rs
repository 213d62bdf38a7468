//! Which column of a sheet of stops holds what.

use marl_files::{Row, Sheet, quoted};

use super::place::Place;
use crate::read::Options;
use crate::read::names::key;
use crate::read::words::Result;

/// Headings, as [`key`] spells them. Of several for the name, the earliest here wins, then one that
/// ends in `name`, and then an address or an id.
const NAME: &[&str] =
    &["name", "stopname", "customername", "stop", "customer", "label", "place", "location", "site"];
const ADDRESS_OR_ID: &[&str] = &["address", "id", "stopid", "node", ""];
const ID: &[&str] = &["id", "stopid", "node"];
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
pub(super) const TRUCK_ONLY: &[&str] = &["truckonly", "nodrone", "nofly"];
const DEPOT: &[&str] = &["depot", "isdepot"];
const KIND: &[&str] = &["type", "kind", "role"];

const YES: &[&str] = &["yes", "y", "true", "t", "1", "1.0", "x", "ok", "ja", "wahr", "oui", "vrai"];
const NO: &[&str] = &["no", "n", "false", "f", "0", "0.0", "nein", "nee", "falsch", "non", "faux"];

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

/// A sheet's header, to look columns up in.
pub(super) struct Headings<'a> {
    pub sheet: &'a Sheet<'a>,
    /// Each heading's [`key`].
    pub keys: Vec<String>,
}

impl<'a> Headings<'a> {
    pub fn of(sheet: &'a Sheet<'a>) -> Self {
        Self { sheet, keys: sheet.header().iter().map(|heading| key(heading)).collect() }
    }

    pub fn quoted(&self, column: usize) -> String {
        quoted(&self.sheet.header()[column])
    }

    /// The column that passes `test`, if there is one. Two are an error, which ends in `advice`.
    pub fn only(&self, test: impl Fn(usize) -> bool, advice: &str) -> Result<Option<usize>> {
        let mut found = (0..self.keys.len()).filter(|&column| test(column));
        match (found.next(), found.next()) {
            (Some(a), Some(b)) => {
                let [a, b] = [a, b].map(|column| self.quoted(column));
                let problem = format!("the columns {a} and {b} mean the same; {advice}");
                Err(self.sheet.header_error(problem))
            }
            (first, _) => Ok(first),
        }
    }

    /// Likewise, for a column with one of these `keys`.
    pub fn only_of(&self, keys: &[&str], advice: &str) -> Result<Option<usize>> {
        self.only(|column| keys.contains(&self.keys[column].as_str()), advice)
    }

    /// The column whose `heading` the user gave with `flag`, if any.
    pub fn chosen(&self, heading: Option<&str>, flag: &str) -> Result<Option<usize>> {
        let Some(heading) = heading.map(str::trim) else { return Ok(None) };
        let header = self.sheet.header();
        let exact = self.only(|column| header[column] == heading, "rename one")?;
        let found = match exact {
            Some(_) => exact,
            None => self.only_of(&[&key(heading)], "give its heading exactly")?,
        };
        found.map(Some).ok_or_else(|| {
            let (heading, all) = (quoted(heading), quoted(&header.join(", ")));
            self.sheet.header_error(format!("`{flag}` is {heading}, but the header has {all}"))
        })
    }

    /// The column with the earliest of these `keys`.
    fn first_of(&self, keys: &[&str]) -> Option<usize> {
        keys.iter().find_map(|wanted| self.keys.iter().position(|key| key == wanted))
    }
}

pub(super) struct Columns {
    pub name: Option<usize>,
    /// What tells stops of one name apart, such as an address.
    pub detail: Option<usize>,
    /// What a matrix may call the stops, where that is not their name.
    pub id: Option<usize>,
    pub place: Place,
    /// The column, and whether a yes there allows the drone.
    pub drone: Option<(usize, bool)>,
    pub depot: Option<usize>,
    pub kind: Option<usize>,
}

impl Columns {
    pub fn find(headings: &Headings, place: Place, options: &Options) -> Result<Self> {
        let keys = &headings.keys;
        let drone = if options.truck_only { None } else { drone_column(headings)? };
        let name = headings
            .chosen(options.name.as_deref(), "--name")?
            .or_else(|| headings.first_of(NAME))
            .or_else(|| keys.iter().position(|key| key.ends_with("name")))
            .or_else(|| headings.first_of(ADDRESS_OR_ID));
        let address = keys.iter().position(|key| key.contains("address") || key.contains("street"));
        let id = headings.first_of(ID).or_else(|| keys.iter().position(|key| key.ends_with("id")));
        Ok(Self {
            name,
            id: id.filter(|&at| Some(at) != name),
            detail: address.or(headings.first_of(ADDRESS_OR_ID)).filter(|&at| Some(at) != name),
            place,
            drone: drone.map(|column| (column, DRONE.contains(&keys[column].as_str()))),
            depot: headings.only_of(DEPOT, "keep one")?,
            kind: keys.iter().position(|key| KIND.contains(&key.as_str())),
        })
    }

    /// The columns that mean nothing here.
    pub fn others(&self, sheet: &Sheet) -> Vec<usize> {
        let mut used = self.place.columns();
        let drone = self.drone.map(|drone| drone.0);
        used.extend([self.name, drone, self.depot, self.kind].into_iter().flatten());
        (0..sheet.header().len()).filter(|column| !used.contains(column)).collect()
    }
}

/// The column that says where the drone may fly. One whose meaning is unclear is an error.
fn drone_column(headings: &Headings) -> Result<Option<usize>> {
    let Headings { sheet, keys } = headings;
    let drone = headings.only_of(&[DRONE, TRUCK_ONLY].concat(), "keep one")?;
    let unclear = match drone {
        Some(column) => has_a_twist(&sheet.header()[column]).then_some(column),
        None => keys.iter().position(|key| key.contains("drone")),
    };
    let Some(unclear) = unclear else { return Ok(drone) };
    let problem = "call this column `drone` if yes allows the drone, or `truck only` if yes forbids \
                   it; if it means neither, take `drone` out of its heading";
    Err(sheet.header_error(problem).in_column(&sheet.header()[unclear]))
}

/// A yes, a no, or a blank.
pub(super) fn answer(row: Row, column: usize) -> Result<Option<bool>> {
    match row.cell(column).to_lowercase().as_str() {
        "" | "-" => Ok(None),
        cell if YES.contains(&cell) || NO.contains(&cell) => Ok(Some(YES.contains(&cell))),
        _ => Err(row.error(column, format!("{} is neither yes nor no", quoted(row.cell(column))))),
    }
}

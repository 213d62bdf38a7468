//! TSPLIB's `TSP` and `ATSP` files.

use std::collections::HashMap;

use marl_files::{TextError, quoted};

use super::words::{Line, Result, lines};
use super::{Found, MOST_TABLED_STOPS};
use crate::{Instance, MOST_STOPS, Rules, Space, Stop};

/// Any other section changes the problem, as missing or fixed edges do, and is refused.
const SECTIONS: [&str; 4] =
    ["NODE_COORD_SECTION", "DISPLAY_DATA_SECTION", "EDGE_WEIGHT_SECTION", "DEPOT_SECTION"];

/// A node's x, y and z.
type Node = [f64; 3];

pub(super) fn is_tsplib(text: &str) -> bool {
    let mut keywords = lines(text).take(100).map(keyword);
    keywords.any(|(key, value)| {
        (key == "DIMENSION" && value.parse::<f64>().is_ok()) || key == "NODE_COORD_SECTION"
    })
}

/// A line's keyword in capitals, and its value.
fn keyword(line: Line) -> (String, String) {
    let (key, value) = line.text.split_once([':', ' ', '\t']).unwrap_or((line.text, ""));
    let value = value.trim_start_matches([':', ' ', '\t']).split_whitespace().next();
    (key.to_ascii_uppercase(), value.unwrap_or_default().to_ascii_uppercase())
}

/// A keyword's line, its value, and the lines of numbers under it.
struct Entry<'a> {
    line: Line<'a>,
    value: String,
    rows: Vec<Line<'a>>,
}

/// A file's entries by keyword.
struct Entries<'a>(HashMap<String, Entry<'a>>);

impl<'a> Entries<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        let mut entries = HashMap::<String, Entry>::new();
        let mut latest = String::new();
        for line in lines(text).take_while(|line| !line.text.eq_ignore_ascii_case("EOF")) {
            let is_worded = line.text.starts_with(char::is_alphabetic);
            let (key, value) = if is_worded { keyword(line) } else { Default::default() };
            let is_section = key.ends_with("_SECTION");
            let is_keyword = is_section || (is_worded && line.text.contains(':'));
            if !is_keyword
                && latest.ends_with("_SECTION")
                && let Some(section) = entries.get_mut(&latest)
            {
                section.rows.push(line);
                continue;
            }
            if is_section && !SECTIONS.contains(&key.as_str()) {
                return Err(line.error(format!("{} is not supported", quoted(&key))));
            }
            if key == "TYPE" && !["TSP", "ATSP"].contains(&value.as_str()) {
                return Err(line.error(format!("the type is {}, not TSP or ATSP", quoted(&value))));
            }
            let is_repeat =
                entries.insert(key.clone(), Entry { line, value, rows: Vec::new() }).is_some();
            if is_repeat && key != "COMMENT" && !key.is_empty() {
                return Err(line.error(format!("{} comes twice", quoted(&key))));
            }
            latest = key;
        }
        Ok(Self(entries))
    }

    fn get(&self, key: &str) -> Option<&Entry<'a>> {
        self.0.get(key)
    }

    fn require(&self, key: &str) -> Result<&Entry<'a>> {
        self.get(key).ok_or_else(|| TextError::new(format!("this TSPLIB file has no {key}")))
    }

    fn dimension(&self, most: usize) -> Result<usize> {
        let Entry { line, value, .. } = self.require("DIMENSION")?;
        line.whole(Some(value), "the dimension", 1..=most)
    }
}

pub(super) fn parse(text: &str) -> Result<Found> {
    let entries = Entries::parse(text)?;
    let (space, nodes) = space_and_nodes(&entries)?;
    let depot =
        entries.get("DEPOT_SECTION").map_or(Ok(0), |section| depot(section, nodes.len()))?;
    // Geographical files give the latitude first.
    let is_geographical = matches!(space, Space::Geo);
    let stop = |(number, [a, b, _]): (usize, Node)| {
        Stop::new(number, if is_geographical { [b, a] } else { [a, b] })
    };
    // TSPLIB's tours come to each node once, even where passing one again would be shorter.
    let rules = Rules { revisits: false, ..Rules::default() };
    let instance = Instance::new((1..).zip(nodes).map(stop).collect(), space)
        .and_then(|instance| instance.with_depot(depot)?.with_rules(rules));
    Ok(Found { instances: vec![instance.map_err(TextError::new)?], ..Found::default() })
}

fn space_and_nodes(entries: &Entries) -> Result<(Space, Vec<Node>)> {
    let Entry { line, value: kind, .. } = entries.require("EDGE_WEIGHT_TYPE")?;
    let read_nodes = |most: usize| {
        let (count, axes) = (entries.dimension(most)?, if kind.ends_with("_3D") { 3 } else { 2 });
        nodes(entries.require("NODE_COORD_SECTION")?, count, axes)
    };
    // The rare metrics become a table, which keeps them out of the search's inner loop.
    let tabled = |length: fn(Node) -> f64| {
        let nodes = read_nodes(MOST_TABLED_STOPS)?;
        let distance = |a: &Node, b: &Node| length([0, 1, 2].map(|axis| (a[axis] - b[axis]).abs()));
        let table = nodes.iter().flat_map(|a| nodes.iter().map(move |b| distance(a, b).round()));
        Ok((Space::Table(table.collect()), nodes))
    };
    match kind.as_str() {
        "EUC_2D" => Ok((Space::Rounded, read_nodes(MOST_STOPS)?)),
        "CEIL_2D" => Ok((Space::RoundedUp, read_nodes(MOST_STOPS)?)),
        "ATT" => Ok((Space::Att, read_nodes(MOST_STOPS)?)),
        "GEO" => Ok((Space::Geo, read_nodes(MOST_STOPS)?)),
        "EUC_3D" => tabled(|[x, y, z]| (x * x + y * y + z * z).sqrt()),
        "MAN_2D" | "MAN_3D" => tabled(|[x, y, z]| x + y + z),
        "MAX_2D" | "MAX_3D" => tabled(|[x, y, z]| x.max(y).max(z)),
        "EXPLICIT" => {
            let count = entries.dimension(MOST_TABLED_STOPS)?;
            let format = entries.require("EDGE_WEIGHT_FORMAT")?;
            let table = table(format, entries.require("EDGE_WEIGHT_SECTION")?, count)?;
            let shown = entries.get("NODE_COORD_SECTION").or(entries.get("DISPLAY_DATA_SECTION"));
            let nodes = shown.map_or(Ok(vec![[0.0; 3]; count]), |shown| nodes(shown, count, 2))?;
            Ok((Space::Table(table.into()), nodes))
        }
        _ => Err(line.error(format!("the edge weight type {} is not supported", quoted(kind)))),
    }
}

/// The nodes by their numbers, whatever order they are listed in.
fn nodes(section: &Entry, count: usize, axes: usize) -> Result<Vec<Node>> {
    let mut nodes = vec![None; count];
    for row in section.rows.iter().take(count) {
        let mut words = row.words();
        let number = row.whole(words.next(), "the node's number", 1..=count)?;
        let mut node = Node::default();
        for (coordinate, name) in node.iter_mut().zip(["x", "y", "z"]).take(axes) {
            *coordinate = row.number(words.next(), name)?;
        }
        if words.next().is_some() {
            return Err(row.error(format!("this node has more than {axes} coordinates")));
        }
        if nodes[number - 1].replace(node).is_some() {
            return Err(row.error(format!("node {number} comes twice")));
        }
    }
    match section.rows.len() {
        found if found == count => Ok(nodes.into_iter().flatten().collect()),
        found => {
            Err(section.line.error(format!("the dimension is {count}, but {found} nodes follow")))
        }
    }
}

/// The depot, counted from 0. The section lists nodes up to a -1.
fn depot(section: &Entry, count: usize) -> Result<usize> {
    let mut listed = words(section).take_while(|&(_, word)| word != "-1");
    match (listed.next(), listed.next()) {
        (None, _) => Ok(0),
        (Some((row, word)), None) => Ok(row.whole(Some(word), "the depot", 1..=count)? - 1),
        (_, Some((row, _))) => {
            Err(row.error("a DEPOT_SECTION with several depots is not supported"))
        }
    }
}

/// A section's words, each with its line. They may start on the keyword's own.
fn words<'a>(section: &Entry<'a>) -> impl Iterator<Item = (Line<'a>, &'a str)> {
    let line = section.line;
    let first = line.text.split([':', ' ', '\t']).filter(|word| !word.is_empty()).skip(1);
    let later = section.rows.iter().flat_map(|&row| row.words().map(move |word| (row, word)));
    first.map(move |word| (line, word)).chain(later)
}

fn table(format: &Entry, section: &Entry, count: usize) -> Result<Vec<f64>> {
    let Entry { line: format_line, value: format, .. } = format;
    // A triangle by columns is the other triangle by rows.
    let columns: fn(usize, usize) -> std::ops::Range<usize> = match format.as_str() {
        "FULL_MATRIX" => |_, count| 0..count,
        "UPPER_ROW" | "LOWER_COL" => |row, count| row + 1..count,
        "UPPER_DIAG_ROW" | "LOWER_DIAG_COL" => |row, count| row..count,
        "LOWER_ROW" | "UPPER_COL" => |row, _| 0..row,
        "LOWER_DIAG_ROW" | "UPPER_DIAG_COL" => |row, _| 0..row + 1,
        _ => {
            return Err(format_line
                .error(format!("{} is not a format of TSPLIB's matrices", quoted(format))));
        }
    };
    let mut words = words(section);
    let (mut table, is_full) = (vec![0.0; count * count], format == "FULL_MATRIX");
    for (from, to) in (0..count).flat_map(|from| columns(from, count).map(move |to| (from, to))) {
        let short = || {
            section
                .rows
                .last()
                .unwrap_or(&section.line)
                .error(format!("the matrix ends early, in its row {}", from + 1))
        };
        let (row, word) = words.next().ok_or_else(short)?;
        // No tour uses the diagonal, so files fill it with anything, such as -1 or 9999.
        if from == to {
            continue;
        }
        let distance = row.number(Some(word), "a distance")?;
        if distance < 0.0 {
            return Err(row.error("a distance is below 0"));
        }
        table[from * count + to] = distance;
        if !is_full {
            table[to * count + from] = distance;
        }
    }
    words.next().map_or(Ok(table), |(row, _)| {
        Err(row.error(format!("the matrix goes on past {count} nodes")))
    })
}

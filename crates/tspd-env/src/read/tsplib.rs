//! TSPLIB's `TSP` and `ATSP` files.

use std::collections::HashMap;

use marl_files::{TextError, quoted};

use super::MOST_TABLED_STOPS;
use super::words::{Line, Result, lines};
use crate::{Instance, MOST_STOPS, Point, Space, Stop};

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
type Entry<'a> = (Line<'a>, String, Vec<Line<'a>>);

pub(super) fn parse(text: &str) -> Result<Instance> {
    let (mut entries, mut latest) = (HashMap::<String, Entry>::new(), String::new());
    for line in lines(text).take_while(|line| !line.text.eq_ignore_ascii_case("EOF")) {
        let (key, value) = if line.text.starts_with(char::is_alphabetic) {
            keyword(line)
        } else {
            Default::default()
        };
        match entries
            .get_mut(&latest)
            .filter(|_| latest.ends_with("_SECTION") && !key.ends_with("_SECTION"))
        {
            Some(section) => section.2.push(line),
            None => {
                if entries.insert(key.clone(), (line, value, Vec::new())).is_some()
                    && key != "COMMENT"
                    && !key.is_empty()
                {
                    return Err(line.error(format!("{} comes twice", quoted(&key))));
                }
                latest = key;
            }
        }
    }
    let entry = |key: &str| {
        entries.get(key).ok_or_else(|| TextError::new(format!("this TSPLIB file has no {key}")))
    };
    if let Some((line, kind, _)) =
        entries.get("TYPE").filter(|entry| !["TSP", "ATSP"].contains(&entry.1.as_str()))
    {
        return Err(line.error(format!("the type is {}, not TSP or ATSP", quoted(kind))));
    }
    if let Some((line, ..)) = entries.get("FIXED_EDGES_SECTION") {
        return Err(line.error("fixed edges are not supported"));
    }
    let ((kind_line, kind, _), (line, dimension, _)) =
        (entry("EDGE_WEIGHT_TYPE")?, entry("DIMENSION")?);
    let most = if kind == "EXPLICIT" { MOST_TABLED_STOPS } else { MOST_STOPS };
    let count = line.whole(Some(dimension), "the dimension", 1..=most)?;
    let space = match kind.as_str() {
        "EUC_2D" => Space::Rounded,
        "CEIL_2D" => Space::RoundedUp,
        "ATT" => Space::Att,
        "GEO" => Space::Geo,
        "EXPLICIT" => Space::Table(
            table(entry("EDGE_WEIGHT_FORMAT")?, entry("EDGE_WEIGHT_SECTION")?, count)?.into(),
        ),
        _ => {
            return Err(kind_line
                .error(format!("{} is not EUC_2D, CEIL_2D, ATT, GEO or EXPLICIT", quoted(kind))));
        }
    };
    let points =
        match (entries.get("NODE_COORD_SECTION").or(entries.get("DISPLAY_DATA_SECTION")), &space) {
            (Some(section), _) => points(section, count)?,
            (None, Space::Table(_)) => vec![[0.0; 2]; count],
            (None, _) => return Err(TextError::new("this TSPLIB file has no NODE_COORD_SECTION")),
        };
    // Geographical files give the latitude first.
    let is_geographical = matches!(space, Space::Geo);
    let stop = |(number, [a, b]): (usize, Point)| {
        Stop::new(number, if is_geographical { [b, a] } else { [a, b] })
    };
    Instance::new((1..).zip(points).map(stop).collect(), space).map_err(TextError::new)
}

fn points((heading, _, rows): &Entry, count: usize) -> Result<Vec<Point>> {
    let point = |(number, row): (usize, &Line)| {
        let mut words = row.words();
        row.whole(words.next(), "the node's number", number..=number)?;
        let point = [row.number(words.next(), "x")?, row.number(words.next(), "y")?];
        words
            .next()
            .map_or(Ok(point), |_| Err(row.error("this node has more than two coordinates")))
    };
    let points = (1..=count).zip(rows).map(point).collect::<Result<Vec<_>>>()?;
    if rows.len() != count {
        return Err(
            heading.error(format!("the dimension is {count}, but {} nodes follow", rows.len()))
        );
    }
    Ok(points)
}

fn table(
    (format_line, format, _): &Entry,
    (heading, _, rows): &Entry,
    count: usize,
) -> Result<Vec<f64>> {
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
    let mut words = rows.iter().flat_map(|row| row.words().map(move |word| (row, word)));
    let (mut table, is_full) = (vec![0.0; count * count], format == "FULL_MATRIX");
    for (from, to) in (0..count).flat_map(|from| columns(from, count).map(move |to| (from, to))) {
        let short = || {
            rows.last()
                .unwrap_or(heading)
                .error(format!("the matrix ends early, in its row {}", from + 1))
        };
        let (row, word) = words.next().ok_or_else(short)?;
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

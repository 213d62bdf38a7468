//! Finding a table's separator and header from its first rows.

use std::collections::{HashMap, HashSet};

use csv::StringRecord;

use super::records::{Records, bare, is_blank, used_width};
use crate::{Decimal, Separator, TextError};

/// Where several fit equally well, the last one wins: a comma may also be a decimal mark.
const SEPARATORS: [Separator; 4] =
    [Separator::BAR, Separator::COMMA, Separator::SEMICOLON, Separator::TAB];
const MOST_COLUMNS: usize = 100_000;
/// The rows that decide the separator and the header.
const SAMPLE_ROWS: usize = 40;

/// The columns' names, and where they and the rows below them start in the text.
pub(super) struct Header {
    pub names: Vec<String>,
    pub start: usize,
    pub body_start: usize,
}

struct SampleRow {
    cells: StringRecord,
    start: usize,
    end: usize,
    starts_with_quote: bool,
}

fn sample(text: &str, separator: Separator) -> Vec<SampleRow> {
    let mut records = Records::new(text, 0, separator);
    let next = || {
        records.advance_to_filled().then(|| SampleRow {
            cells: records.record.clone(),
            start: records.start,
            end: records.end,
            starts_with_quote: records.source().starts_with('"'),
        })
    };
    std::iter::from_fn(next).take(SAMPLE_ROWS).collect()
}

/// The separator that cuts the most rows alike. A single column has none.
pub(super) fn separator(text: &str) -> Option<Separator> {
    let regularity = |separator: Separator| {
        let rows = sample(text, separator);
        let widths = rows.iter().map(|row| row.cells.len()).filter(|&width| width > 1);
        commonest(widths).1
    };
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty()).take(SAMPLE_ROWS);
    let is_one_column = lines.next().is_some_and(|first| !first.contains(','))
        && lines.all(|line| Decimal::Comma.parse(line).is_some());
    SEPARATORS
        .into_iter()
        .max_by_key(|&separator| regularity(separator))
        .filter(|&best| regularity(best) > 0)
        .filter(|&best| best != Separator::COMMA || !is_one_column)
}

impl Header {
    pub fn find(text: &str, separator: Separator, has_header: bool) -> Result<Self, TextError> {
        let rows = sample(text, separator);
        if rows.is_empty() {
            return Err(TextError::new("this file is empty"));
        }
        let rows = if has_header { below_titles(&rows) } else { &rows };
        let width = rows.iter().map(|row| used_width(&row.cells)).max().unwrap_or_default();
        if width > MOST_COLUMNS {
            return Err(TextError::new(format!("there are over {MOST_COLUMNS} columns")));
        }
        let first = &rows[0];
        if !has_header {
            let names = vec![String::new(); width.min(first.cells.len())];
            return Ok(Self { names, start: first.start, body_start: 0 });
        }
        let row_names = skips_row_names(rows).then_some("");
        let names = row_names.into_iter().chain(first.cells.iter().map(bare)).take(width);
        Ok(Self {
            names: names.map(String::from).collect(),
            start: first.start,
            body_start: first.end,
        })
    }
}

/// The rows from the first that is no title. A title stops short of the table's last column, or
/// is mostly blank.
fn below_titles(rows: &[SampleRow]) -> &[SampleRow] {
    if skips_row_names(rows) {
        return rows;
    }
    let usual = commonest(rows.iter().map(|row| used_width(&row.cells))).0;
    let is_title = |cells: &StringRecord| {
        let filled = cells.iter().filter(|cell| !is_blank(cell)).count();
        let stops_short = used_width(cells) < usual && filled < (usual - 1).max(3);
        stops_short || (2 * filled <= usual && !is_blank(&cells[0]))
    };
    &rows[rows.iter().position(|row| !is_title(&row.cells)).unwrap_or_default()..]
}

/// Whether the first row is a header as R's `write.table` saves it, with no cell above the rows'
/// names. Those names are distinct, and either stand in quotes or count from 1.
fn skips_row_names(rows: &[SampleRow]) -> bool {
    let [header, body @ ..] = rows else { return false };
    let width = header.cells.len() + 1;
    let mut names = HashSet::new();
    let is_one_short = !header.cells.iter().any(is_blank)
        && body.iter().all(|row| row.cells.len() == width && names.insert(&row.cells[0]))
        && body.iter().any(|row| used_width(&row.cells) == width);
    // One cell in quotes is more likely a title.
    let are_quoted = width > 2 && rows.iter().all(|row| row.starts_with_quote);
    let count_from_one = || (1..).zip(body).all(|(count, row)| row.cells[0].parse() == Ok(count));
    is_one_short && (are_quoted || count_from_one())
}

/// The commonest of some widths, the largest if several are; and how often it comes.
fn commonest(widths: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = HashMap::new();
    widths.for_each(|width| *counts.entry(width).or_default() += 1);
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).unwrap_or_default()
}

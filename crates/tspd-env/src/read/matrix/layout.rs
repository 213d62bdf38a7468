//! Where a sheet of legs has its stops and its numbers.

use std::collections::HashSet;

use marl_files::{Dialect, Row, Separator, Sheet, TextError, any_number, lines, quoted};

use crate::read::MOST_TABLED_STOPS;
use crate::read::names::key;
use crate::read::words::Result;
use crate::units::Dimension;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// A row for each leg, with these columns.
    List { from: usize, to: usize, value: usize },
    /// A square with labels along the top and the left.
    Square,
    /// A square with labels along the top, whose rows come in the same order.
    Headed,
    /// A square of numbers alone.
    Bare,
}

/// A sheet with a number for each leg between labelled stops.
pub(in crate::read) struct Matrix<'a> {
    pub(super) sheet: Sheet<'a>,
    shape: Shape,
}

/// Whether words between blanks make a square with zeros on its diagonal, and so no instances.
pub(in crate::read) fn is_square_of_numbers(text: &str) -> bool {
    let mut below_first = lines(text).map(|(_, line)| line).enumerate().skip(1);
    let has_zero = |(row, line): (usize, &str)| {
        line.split_whitespace().nth(row).and_then(any_number) == Some(0.0)
    };
    let width = below_first.clone().next().map_or(0, |(_, line)| line.split_whitespace().count());
    width > 2 && below_first.all(has_zero) && lines(text).count() == width
}

impl<'a> Matrix<'a> {
    pub fn parse(text: &'a str, mut dialect: Dialect) -> Result<Self> {
        if !text.contains([',', ';', '\t', '|']) {
            dialect.separator.get_or_insert(Separator::BLANKS);
        }
        let sheet = Sheet::parse_as(text, dialect)?;
        let shape = match list_columns(sheet.header()) {
            Some(list) => list,
            None => square_shape(&sheet)?,
        };
        if shape == Shape::Bare {
            let sheet = Sheet::parse_as(text, Dialect { has_header: false, ..dialect })?;
            let matrix = Self { sheet, shape };
            // A title above the numbers would be taken for their first row.
            return matrix.check_square().map(|()| matrix);
        }
        if shape == Shape::Square && key(&sheet.header()[0]).starts_with("tofrom") {
            return Err(sheet.header_error(
                "the rows must be where the truck starts, and the columns where it ends",
            ));
        }
        Ok(Self { sheet, shape })
    }

    /// Whether the sheet is laid out as a matrix, and not as some other table.
    pub fn is_plausible(&self) -> bool {
        let is_label = |first: &str| {
            let first = first.to_lowercase();
            self.top_labels().iter().any(|label| label.to_lowercase() == first)
        };
        let corner = &self.sheet.header()[0];
        let is_labelled = match first_position(&self.top_labels()) {
            _ if names_a_time(corner) => true,
            // Any table may have numbered rows and columns, but only a matrix has as many of each.
            Some(_) => self.check_square().is_ok(),
            None => first_cell(&self.sheet).is_some_and(|first| is_label(&first)),
        };
        self.shape != Shape::Square || (is_labelled && any_number(corner).is_none())
    }

    /// Fails if a square's rows and columns differ in number.
    pub(super) fn check_square(&self) -> Result<()> {
        if matches!(self.shape, Shape::List { .. }) {
            return Ok(());
        }
        match [count_rows(&self.sheet)?, self.top_labels().len()] {
            [rows, columns] if rows == columns => Ok(()),
            [rows, columns] => Err(TextError::new(format!(
                "a matrix has a row and a column for each stop, but this has {rows} rows and \
                 {columns} columns; remove any titles and remarks"
            ))),
        }
    }

    /// Whether its labels may be names.
    pub(super) fn has_labels(&self) -> bool {
        self.shape != Shape::Bare
    }

    /// The heading that may state the unit.
    pub(super) fn unit_heading(&self) -> &str {
        match self.shape {
            Shape::List { value, .. } => &self.sheet.header()[value],
            Shape::Square => &self.sheet.header()[0],
            Shape::Headed | Shape::Bare => "",
        }
    }

    /// Says which column of a list is read, if there is a choice.
    pub(super) fn column_note(&self) -> Option<String> {
        let has_choice = matches!(self.shape, Shape::List { .. }) && self.sheet.header().len() > 3;
        has_choice
            .then(|| format!("The legs come from the column {}.", quoted(self.unit_heading())))
    }

    /// The labels above a square's columns, which count from 0 where it has none.
    pub(super) fn top_labels(&self) -> Vec<String> {
        let header = self.sheet.header();
        match self.shape {
            Shape::List { .. } => Vec::new(),
            Shape::Square => header[1..].to_vec(),
            Shape::Headed => header.to_vec(),
            Shape::Bare => (0..header.len()).map(|column| column.to_string()).collect(),
        }
    }

    /// Every label, in the order in which it first comes.
    pub(super) fn labels(&self) -> Result<Vec<String>> {
        let mut labels = self.top_labels();
        if let Shape::List { from, to, .. } = self.shape {
            let mut seen = HashSet::new();
            self.sheet.for_each_row(|row| {
                let ends = [row.cell(from), row.cell(to)].into_iter();
                labels.extend(ends.filter(|end| seen.insert(end.to_lowercase())).map(String::from));
                check_size(labels.len())
            })?;
        }
        check_size(labels.len()).map(|()| labels)
    }

    /// Visits the row and the column of each leg between two stops that `stop_of` knows by label.
    pub(super) fn for_each_leg(
        &self,
        stop_of: impl Fn(&str) -> Option<usize>,
        mut visit: impl FnMut(Row, usize, [usize; 2]) -> Result<()>,
    ) -> Result<()> {
        let ends: Vec<_> = self.top_labels().iter().map(|label| stop_of(label)).collect();
        let first_column = usize::from(self.shape == Shape::Square);
        let mut starts = ends.iter();
        self.sheet.for_each_row(|row| {
            let start = match self.shape {
                Shape::List { from, to, value } => {
                    let leg = stop_of(row.cell(from)).zip(stop_of(row.cell(to)));
                    return leg.map_or(Ok(()), |leg| visit(row, value, leg.into()));
                }
                Shape::Square => stop_of(row.cell(0)),
                Shape::Headed | Shape::Bare => starts.next().copied().flatten(),
            };
            let legs = (first_column..).zip(&ends);
            let mut legs = legs.filter_map(|(column, &end)| Some((column, [start?, end?])));
            legs.try_for_each(|(column, leg)| visit(row, column, leg))
        })
    }
}

pub(super) fn check_size(stops: usize) -> Result<()> {
    match stops <= MOST_TABLED_STOPS {
        true => Ok(()),
        false => Err(TextError::new(format!("a matrix is for at most {MOST_TABLED_STOPS} stops"))),
    }
}

/// The number in a label such as `3` or `V3`.
pub(super) fn position(label: &str) -> Option<usize> {
    label.strip_prefix(['V', 'X']).unwrap_or(label).parse().ok()
}

/// 0 or 1, if the labels are just the numbers from there on.
pub(super) fn first_position(labels: &[String]) -> Option<usize> {
    let mut positions = labels.iter().map(|label| position(label)).collect::<Option<Vec<_>>>()?;
    positions.sort_unstable();
    let first = positions.first().copied().filter(|&first| first <= 1)?;
    positions.into_iter().eq(first..first + labels.len()).then_some(first)
}

fn list_columns(header: &[String]) -> Option<Shape> {
    let column_of =
        |names: [&str; 2]| header.iter().position(|heading| names.contains(&key(heading).as_str()));
    let (from, to) = column_of(["from", "origin"]).zip(column_of(["to", "destination"]))?;
    let others = (0..header.len()).filter(|column| ![from, to].contains(column));
    let says_time = |column: usize| {
        let heading = header[column].to_lowercase();
        heading.contains("time") || heading.contains("duration")
    };
    // A column before the two ends most likely numbers the rows.
    let value = others.min_by_key(|&column| {
        (!names_a_time(&header[column]), !says_time(column), column < from.min(to))
    })?;
    Some(Shape::List { from, to, value })
}

/// A square lacks its left labels if a zero of its diagonal stands where the first would.
fn square_shape(sheet: &Sheet) -> Result<Shape> {
    let (corner, width) = (&sheet.header()[0], sheet.header().len());
    let is_corner_a_number = any_number(corner).is_some();
    let starts_with_zero = first_cell(sheet).is_some_and(|cell| any_number(&cell) == Some(0.0));
    if corner.is_empty() || !(is_corner_a_number || starts_with_zero) {
        return Ok(Shape::Square);
    }
    let rows = count_rows(sheet)?;
    Ok(if is_corner_a_number && rows + 1 == width {
        Shape::Bare
    } else if starts_with_zero && rows == width && !names_a_time(corner) {
        Shape::Headed
    } else {
        Shape::Square
    })
}

fn count_rows(sheet: &Sheet) -> Result<usize> {
    let mut rows = 0;
    let counted = sheet.for_each_row(|_| {
        rows += 1;
        Ok(())
    });
    counted.map(|()| rows)
}

fn names_a_time(heading: &str) -> bool {
    matches!(Dimension::Time.unit_in(heading), Ok(Some(_)))
}

/// The first cell under the header.
fn first_cell(sheet: &Sheet) -> Option<String> {
    let mut first = None;
    let stop_at_once = |row: Row| {
        first = Some(row.cell(0).to_owned());
        Err(TextError::new(""))
    };
    sheet.for_each_row(stop_at_once).ok();
    first
}

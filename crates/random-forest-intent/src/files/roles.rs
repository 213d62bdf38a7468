//! Choosing the columns to learn from.

use std::collections::HashSet;

use marl_files::{TextError, quoted};

use super::columns::{self, Columns, Reading};
use super::ids::{self, Doubt, Heading};
use super::precedent::DateColumns;
use super::source::{Declared, Result, Source};
use super::{Notes, labels};
use crate::{Column, Dataset};

/// Which of a file's columns are what, by name. In the lists, `a,b` stands for two columns unless
/// one has that name. Messages call each field by its flag, such as `--class`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Roles {
    /// The class. Default the last column.
    pub class: Option<String>,
    /// A column with each row's weight.
    pub weight: Option<String>,
    /// Columns not to learn from.
    pub ignore: Vec<String>,
    /// Columns of labels, even if they look like numbers, dates or ids.
    pub nominal: Vec<String>,
    /// Columns to learn from, even if they look like ids.
    pub keep: Vec<String>,
}

/// The roles, as places among a file's columns.
struct Places<'a> {
    source: &'a Source<'a>,
    class: usize,
    is_class_named: bool,
    weight: Option<usize>,
    /// The columns that are neither ignored, nor the class or the weight.
    attributes: Vec<usize>,
    nominal: HashSet<usize>,
    kept: HashSet<usize>,
}

impl Roles {
    pub(super) fn dataset(
        &self,
        source: &Source,
        notes: &mut Notes,
    ) -> Result<(Dataset, DateColumns)> {
        let places = self.places(source)?;
        let mut wanted = places.readings(notes);
        wanted.push((places.class, Reading::Labels));
        let Columns { mut columns, weights, dates } =
            columns::read(source, &wanted, places.weight, notes)?;
        let mut class = columns.pop().expect("the class was asked for");
        let attributes = Vec::from_iter(wanted.iter().map(|wanted| wanted.0).zip(columns));
        places.check_header(&attributes, &class)?;
        places.settle_class(&mut class, notes)?;
        let columns = places.useful(attributes, notes);
        if columns.is_empty() {
            let mut problem = format!("there is no column to predict {} from", quoted(&class.name));
            if !notes.is_empty() {
                problem += &format!(". {} `--keep` keeps a column.", notes.join(" "));
            }
            return Err(TextError::new(problem));
        }
        Ok((columns::dataset(columns, class, weights)?, dates))
    }

    fn places<'a>(&self, source: &'a Source) -> Result<Places<'a>> {
        if source.names.len() == 1 {
            let problem =
                format!("there is no column to predict {} from", quoted(&source.names[0]));
            return Err(source.header_error(problem + source.advice()));
        }
        let finder = source.finder();
        let ignored = finder.find_all(&self.ignore)?;
        let weight = self.weight.as_deref().map(|name| finder.find(name)).transpose()?;
        let is_free = |column: &usize| !ignored.contains(column) && Some(*column) != weight;
        let free = (0..source.names.len()).filter(is_free);
        let class = match &self.class {
            Some(name) => Some(finder.find(name)?).filter(is_free),
            None if source.header_is_mostly_numbers() => return Err(no_header(source)),
            None => free.clone().next_back(),
        };
        let class = class
            .ok_or_else(|| TextError::new("the class can be neither ignored nor the weight"))?;
        Ok(Places {
            source,
            class,
            is_class_named: self.class.is_some(),
            weight,
            attributes: free.filter(|&column| column != class).collect(),
            nominal: finder.find_all(&self.nominal)?,
            kept: finder.find_all(&self.keep)?,
        })
    }
}

fn no_header(source: &Source) -> TextError {
    source.header_error(
        "this first row looks like data; if it is, say `--no-header`, and if it is the header, name \
         the class with `--class`"
            .into(),
    )
}

impl Places<'_> {
    /// How each attribute of a supported type is to be read.
    fn readings(&self, notes: &mut Notes) -> Vec<(usize, Reading)> {
        let reading = |&column: &usize| {
            let reading = match &self.source.declared[column] {
                _ if self.nominal.contains(&column) => Reading::Labels,
                Declared::Unknown => Reading::Either,
                Declared::Text if self.source.has_own_date_format(column) => Reading::Numbers,
                Declared::Nominal(_) | Declared::Text => Reading::Labels,
                Declared::Numeric => Reading::Numbers,
                Declared::Date(pattern) if pattern.is_supported() => Reading::Numbers,
                Declared::Date(_) | Declared::Relational => {
                    notes.push(self.left_out(column, "its type is not supported"));
                    return None;
                }
            };
            Some((column, reading))
        };
        self.attributes.iter().filter_map(reading).collect()
    }

    /// Refuses a header with no rows below it, or that is itself a row of one of the classes.
    fn check_header(&self, attributes: &[(usize, Column)], class: &Column) -> Result<()> {
        if class.len() == 0 {
            return Err(self.source.header_error("there are no rows below this line".into()));
        }
        if !self.source.has_csv_header() {
            return Ok(());
        }
        let is_margin = self.source.heading(self.class).is_empty()
            && 2 * class.missing() > class.len()
            && !self.is_class_named;
        if is_margin {
            let problem = "this last column has no heading and is mostly blank; leave it out with \
                           `--ignore`, or name the class with `--class`";
            return Err(self.source.header_error(problem.into()).in_column(&class.name));
        }
        // A class `spam` may well have a label `spam`. A word above numbers shows a true header.
        let is_among_labels = class.labels().is_some_and(|labels| labels.contains(&class.name));
        let is_numeric =
            |column: &Column| column.labels().is_none() && column.missing() < column.len();
        let mut numeric = attributes.iter().filter(|(_, column)| is_numeric(column));
        let is_data = is_among_labels
            && (!self.is_class_named || numeric.clone().next().is_some())
            && numeric.all(|&(place, _)| !self.source.heading_is_word(place));
        if is_data { Err(no_header(self.source)) } else { Ok(()) }
    }

    /// Tidies the class's labels, and refuses a column that is no class.
    fn settle_class(&self, class: &mut Column, notes: &mut Notes) -> Result<()> {
        let declared = &self.source.declared[self.class];
        let is_nominal = self.nominal.contains(&self.class);
        if !matches!(declared, Declared::Nominal(_)) {
            labels::drop_missing_words(class);
            if !is_nominal && *declared != Declared::Text {
                notes.extend(labels::merge_equal_numbers(class));
            }
            if let Some(why) = labels::why_not_a_class(class).filter(|_| !is_nominal) {
                let likely = self.source.finder().find("class").ok().filter(|&at| at != self.class);
                let example =
                    likely.map(|at| format!(", such as {}", quoted(&self.source.names[at])));
                return Err(TextError::new(format!(
                    "the class {} {why}; name another column with `--class`{}, or declare this one \
                     `--nominal`",
                    quoted(&class.name),
                    example.unwrap_or_default()
                )));
            }
        }
        notes.extend(labels::class_note(class));
        Ok(())
    }

    /// The attributes that are neither empty nor ids.
    fn useful(&self, attributes: Vec<(usize, Column)>, notes: &mut Notes) -> Vec<Column> {
        // A lone attribute is all that the user can have meant.
        let is_lone = attributes.len() == 1;
        let mut useful = Vec::new();
        let mut missing_word_note = None;
        for (place, mut column) in attributes {
            let is_csv = self.source.declared[place] == Declared::Unknown;
            if is_csv {
                labels::drop_missing_words(&mut column);
            }
            let doubt = match is_csv && column.missing() == column.len() {
                _ if self.kept.contains(&place) || self.nominal.contains(&place) => None,
                true => Some(Doubt::Sure("it is empty")),
                false => ids::doubt(&column, self.heading(place), place == 0),
            };
            match doubt {
                Some(Doubt::Sure(why)) if !is_lone => {
                    notes.push(self.left_out(place, why));
                    continue;
                }
                Some(Doubt::Sure(why) | Doubt::Maybe(why)) => notes.push(format!(
                    "The column {} is learned from, but {why}.",
                    quoted(&column.name)
                )),
                None => {}
            }
            if is_csv {
                notes.extend(labels::lookalike_note(&column));
                missing_word_note =
                    missing_word_note.or_else(|| labels::missing_word_note(&column));
            }
            useful.push(column);
        }
        notes.extend(missing_word_note);
        useful
    }

    fn heading(&self, place: usize) -> Heading {
        let is_coordinate = || self.attributes.iter().any(|&other| self.source.names[other] == "Y");
        let is_leading =
            || (0..place).all(|before| ["", "X.1"].contains(&self.source.heading(before)));
        match self.source.heading(place) {
            "" if !self.source.has_csv_header() => Heading::Other,
            // R's `read.csv` gives these headings to row names that had none.
            "X" | "X.1" if is_leading() && !is_coordinate() => Heading::IdIfDistinct,
            heading => Heading::of(heading),
        }
    }

    fn left_out(&self, place: usize, why: &str) -> String {
        format!("The column {} is left out: {why}.", quoted(&self.source.names[place]))
    }
}

//! Choosing a file's columns: for learning, and for a forest that exists.

use std::collections::HashSet;

use marl_files::{TextError, quoted};

use super::columns::{self, Columns, Reading};
use super::source::{Declared, Result, Source};
use super::suspects::Doubt;
use super::{Notes, dates, suspects};
use crate::names::Names;
use crate::{Attribute, Column, Dataset};

const NO_HEADER: &str =
    "this first row looks like data; add a header above it, or if it is one, name the class";
const MARGIN: &str =
    "this last column has no heading and is mostly blank; ignore it, or name the class";

/// Which of a file's columns are what, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Roles {
    /// The class. Default the last column.
    pub class: Option<String>,
    /// A column with each row's weight.
    pub weight: Option<String>,
    /// Columns not to learn from.
    pub ignore: Vec<String>,
    /// Columns of labels, even if they look like numbers or ids.
    pub nominal: Vec<String>,
    /// Columns to learn from, even if they look like ids.
    pub keep: Vec<String>,
}

impl Roles {
    pub(super) fn dataset(&self, source: &Source) -> Result<(Dataset, Notes)> {
        let (find, mut notes) = (finder(source), Vec::new());
        let all =
            |names: &[String]| names.iter().map(|name| find(name)).collect::<Result<HashSet<_>>>();
        let (ignored, nominal, kept) = (all(&self.ignore)?, all(&self.nominal)?, all(&self.keep)?);
        let weight = self.weight.as_deref().map(&find).transpose()?;
        let free = (0..source.names.len())
            .filter(|column| !ignored.contains(column) && Some(*column) != weight);
        let class = match &self.class {
            Some(name) => {
                Some(find(name)?).filter(|class| free.clone().any(|column| column == *class))
            }
            None => check_header(source).map(|()| free.clone().next_back())?,
        };
        let class = class
            .ok_or_else(|| TextError::new("the class can be neither ignored nor the weight"))?;
        let mut leave_out = |column: usize, why: &str| {
            notes.push(format!("The column {} is left out: {why}.", quoted(&source.names[column])))
        };

        let mut wanted = Vec::new();
        for column in free.filter(|&column| column != class) {
            match &source.declared[column] {
                _ if nominal.contains(&column) => wanted.push((column, Reading::Labels)),
                Declared::Unknown => wanted.push((column, Reading::Either)),
                Declared::Nominal(_) | Declared::Text => wanted.push((column, Reading::Labels)),
                Declared::Numeric => wanted.push((column, Reading::Numbers)),
                Declared::Date(pattern) if dates::is_plain_date(pattern) => {
                    wanted.push((column, Reading::Numbers))
                }
                Declared::Date(_) | Declared::Relational => {
                    leave_out(column, "its type is not supported")
                }
            }
        }
        wanted.push((class, Reading::Labels));
        let Columns { mut columns, weights } = columns::read(source, &wanted, weight)?;
        let mut class_column = columns.pop().expect("the class was asked for");
        if class_column.len() == 0 {
            return Err(source.header_error("there are no rows below this line".into()));
        }
        let is_margin =
            source.heading(class).is_empty() && 2 * class_column.missing() > class_column.len();
        if is_margin && self.class.is_none() {
            return Err(source.header_error(MARGIN.into()).in_column(&class_column.name));
        }
        if !matches!(source.declared[class], Declared::Nominal(_)) {
            self.check_class(source, &mut class_column, nominal.contains(&class))?;
        }

        // A lone attribute is all that the user can have meant.
        let (is_lone, mut sources) = (columns.len() == 1, wanted.iter().map(|wanted| wanted.0));
        let mut remarks = Vec::from_iter(suspects::label_note(&class_column, true));
        columns.retain_mut(|values| {
            let column = sources.next().unwrap_or_default();
            let is_csv = source.declared[column] == Declared::Unknown;
            if is_csv {
                suspects::merge_numbers(values);
                remarks.extend(suspects::label_note(values, false));
            }
            let doubt = match is_csv && values.missing() == values.len() {
                _ if kept.contains(&column) || nominal.contains(&column) => None,
                true => Some(Doubt::Sure("it is empty")),
                false => suspects::id_doubt(values, source.heading(column)),
            };
            match doubt {
                Some(Doubt::Sure(why)) if !is_lone => {
                    leave_out(column, why);
                    return false;
                }
                Some(Doubt::Sure(why) | Doubt::Maybe(why)) => remarks.push(format!(
                    "The column {} is learned from, but {why}.",
                    quoted(&values.name)
                )),
                None => {}
            }
            true
        });
        notes.extend(remarks);
        if columns.is_empty() {
            let problem = format!(
                "there is no column to predict {} from. {}",
                quoted(&class_column.name),
                notes.join(" ")
            );
            return Err(TextError::new(problem.trim_end()));
        }
        Ok((Columns { columns, weights }.with_class(class_column)?, notes))
    }

    fn check_class(&self, source: &Source, class: &mut Column, is_nominal: bool) -> Result<()> {
        suspects::merge_numbers(class);
        if self.class.is_none() && class.labels().is_some_and(|labels| labels.contains(&class.name))
        {
            return Err(source.header_error(NO_HEADER.into()));
        }
        let Some(why) = suspects::why_not_a_class(class).filter(|_| !is_nominal) else {
            return Ok(());
        };
        let likely = Names::new(&source.names)
            .find("class")
            .map(|column| &source.names[column])
            .filter(|name| **name != class.name);
        let example = likely.map(|name| format!(", such as {}", quoted(name))).unwrap_or_default();
        let advice =
            format!("name another column as the class{example}, or declare this one nominal");
        Err(TextError::new(format!("the class {} {why}; {advice}", quoted(&class.name))))
    }
}

/// Refuses a CSV that starts with data, which would lose its first row. Columns may be numbered.
fn check_header(source: &Source) -> Result<()> {
    let numbers: Vec<_> =
        source.names.iter().filter_map(|name| marl_files::any_number(name)).collect();
    let counts_up = numbers.len() > 2 && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    if source.declared[0] != Declared::Unknown
        || 2 * numbers.len() < source.names.len()
        || counts_up
    {
        return Ok(());
    }
    Err(source.header_error(NO_HEADER.into()))
}

fn finder<'a>(source: &'a Source) -> impl Fn(&str) -> Result<usize> + 'a {
    let names = Names::new(&source.names);
    move |name| {
        let missing =
            || format!("there is no such column among {}", quoted(&source.names.join(", ")));
        names.find(name).ok_or_else(|| source.header_error(missing()).in_column(name))
    }
}

/// A column for each of `attributes`, and then any `class`.
pub(super) fn columns_for(
    source: &Source,
    attributes: &[Attribute],
    class: Option<&str>,
    weight: Option<&str>,
) -> Result<(Columns, Notes)> {
    let find = finder(source);
    let reading = |attribute: &Attribute| {
        if attribute.labels.is_some() { Reading::Labels } else { Reading::Numbers }
    };
    let wanted = attributes.iter().map(|attribute| (attribute.name.as_str(), reading(attribute)));
    let wanted = wanted
        .chain(class.map(|name| (name, Reading::Labels)))
        .map(|(name, reading)| Ok((find(name)?, reading)));
    let read = columns::read(
        source,
        &wanted.collect::<Result<Vec<_>>>()?,
        weight.map(&find).transpose()?,
    )?;
    let note = |(attribute, column): (&Attribute, &Column)| {
        let (known, labels) = (Names::new(attribute.labels.as_ref()?), column.labels()?);
        let is_new: Vec<_> = labels.iter().map(|label| known.find(label).is_none()).collect();
        let codes = (0..column.len()).map(|row| column.number(row)).filter(|code| !code.is_nan());
        let mut new = codes.map(|code| code as usize).filter(|&code| is_new[code]);
        let (name, example) = (quoted(&column.name), quoted(&labels[new.next()?]));
        Some(format!(
            "The column {name} has labels that are new, such as {example}. They count as missing; rows: {}.",
            1 + new.count()
        ))
    };
    let notes = attributes.iter().zip(&read.columns).filter_map(note).collect();
    Ok((read, notes))
}

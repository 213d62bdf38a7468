//! The columns that a forest knows, and reading any table by them.

use std::ops::Range;

use marl_files::quoted;
use serde::{Deserialize, Serialize};

use crate::files::Spelling;
use crate::key::{self, BLANK, Key};
use crate::names::Names;
use crate::table::Values;
use crate::tree::Block;
use crate::{Column, Dataset, Error, Result, Rules, Table};

/// A column that a forest predicts from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    /// Its name.
    pub name: String,
    /// Its labels, or `None` if it is numeric.
    pub labels: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Schema {
    pub attributes: Vec<Attribute>,
    pub class_name: String,
    pub classes: Vec<String>,
    /// Version 1 of a forest's file has none.
    #[serde(default)]
    pub spelling: Spelling,
}

/// A table's columns in a schema's order, and with its codes.
pub(crate) struct Aligned<'a> {
    /// Each column, and for a nominal one the schema's key for each of its labels.
    columns: Vec<(&'a Column, Vec<Key>)>,
    pub rows: usize,
}

impl Schema {
    pub fn of(data: &Dataset) -> Self {
        let attribute = |column: &Column| Attribute {
            name: column.name.clone(),
            labels: column.labels().map(<[_]>::to_vec),
        };
        let attributes = data.attributes.columns.iter().map(attribute).collect();
        Self {
            attributes,
            class_name: data.class_name.clone(),
            classes: data.classes.clone(),
            spelling: data.spelling.clone(),
        }
    }

    /// Matches columns and labels by name. A label that the schema lacks gets a key that no test
    /// names, or by WEKA's rules counts as blank.
    pub fn align<'a>(&self, table: &'a Table, rules: Rules) -> Result<Aligned<'a>> {
        let names = Names::new(table.columns.iter().map(|column| &column.name));
        let column = |Attribute { name, labels }: &Attribute| {
            let refusal = |problem| {
                Error::Table(format!("the forest needs the column {}{problem}", quoted(name)))
            };
            let column =
                &table.columns[names.find(name).ok_or_else(|| refusal(", which is missing"))?];
            match (labels, column.labels()) {
                (None, None) => Ok((column, Vec::new())),
                (Some(known), Some(given)) => {
                    let new =
                        if rules == Rules::Weka { BLANK } else { key::of_label(known.len() + 1) };
                    let known = Names::new(known);
                    let keys = given
                        .iter()
                        .map(|label| known.find(label).map_or(new, |code| key::of_label(code + 1)));
                    Ok((column, keys.collect()))
                }
                (None, _) => Err(refusal(" as numbers, not labels")),
                (_, None) => Err(refusal(" as labels, not numbers")),
            }
        };
        Ok(Aligned {
            columns: self.attributes.iter().map(column).collect::<Result<_>>()?,
            rows: table.rows(),
        })
    }
}

impl Aligned<'_> {
    pub fn block(&self, rows: Range<usize>) -> Block {
        let width = self.columns.len();
        let mut block = Block {
            cells: vec![BLANK; rows.len() * width],
            width,
            has_gap: vec![false; rows.len()],
        };
        (0..width).for_each(|column| self.fill(&mut block, column, rows.clone()));
        block
    }

    /// Puts these rows' cells in one of the block's columns.
    pub fn fill(&self, block: &mut Block, column: usize, rows: impl Iterator<Item = usize>) {
        let (source, known) = &self.columns[column];
        let targets = block.cells[column..].iter_mut().step_by(block.width).zip(&mut block.has_gap);
        for ((cell, has_gap), row) in targets.zip(rows) {
            *cell = match &source.values {
                Values::Numeric(numbers) => key::of_number(numbers[row]),
                Values::Nominal { codes, .. } => *known.get(codes[row] as usize).unwrap_or(&BLANK),
            };
            *has_gap |= *cell == BLANK;
        }
    }
}

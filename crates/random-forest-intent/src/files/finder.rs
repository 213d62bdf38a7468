//! Finding a file's columns by name.

use std::collections::HashSet;

use marl_files::quoted;

use super::source::{NO_HEADER, Result, Source, unnamed};
use crate::names::Names;

pub(super) struct Finder<'a> {
    source: &'a Source<'a>,
    names: Names<'a>,
}

impl<'a> Finder<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, names: Names::new(&source.names) }
    }

    /// A column without a heading is also found by its number alone.
    fn position(&self, name: &str) -> Option<usize> {
        self.names.find(name).or_else(|| self.names.find(&unnamed(name.trim().parse().ok()?)))
    }

    pub fn find(&self, name: &str) -> Result<usize> {
        self.position(name).ok_or_else(|| {
            let is_numbered =
                name.strip_prefix("column ").is_some_and(|n| n.parse::<usize>().is_ok());
            let advice = match self.source.advice() {
                "" if is_numbered && self.source.has_csv_header() => NO_HEADER,
                advice => advice,
            };
            let names = quoted(&self.source.names.join(", "));
            let problem = format!("there is no such column among {names}{advice}");
            self.source.header_error(problem).in_column(name)
        })
    }

    /// Each of `lists` is a column's name, or else several with commas between them.
    pub fn find_all(&self, lists: &[String]) -> Result<HashSet<usize>> {
        let mut columns = HashSet::new();
        for list in lists {
            match self.position(list) {
                Some(column) => _ = columns.insert(column),
                None => {
                    for name in list.split(',') {
                        columns.insert(self.find(name)?);
                    }
                }
            }
        }
        Ok(columns)
    }
}

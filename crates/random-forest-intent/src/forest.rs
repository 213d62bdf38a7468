//! A forest: growing it, predicting with it, merging and saving it.

use std::ops::Range;
use std::path::Path;

use marl_files::{DecodeError, Format};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::within;
use crate::grow::Nursery;
use crate::names::Names;
use crate::schema::{Aligned, Schema};
use crate::tree::{Block, Tree, Walker};
use crate::{Attribute, Confusion, Dataset, Drawing, Error, Predictions, Result, Settings, Table};

const FORMAT: Format = Format { name: "forest", version: 2 };
/// Each tree is fetched from memory once for each block of rows, so blocks are large.
const CELLS_PER_BLOCK: usize = 500_000;
const FEWEST_ROWS_PER_BLOCK: usize = 64;

/// A trained forest, or some of its trees. See the [crate's example](crate).
#[derive(Clone, Debug, PartialEq)]
pub struct Forest(pub(crate) Contents);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contents {
    pub schema: Schema,
    pub settings: Settings,
    /// Of the training data.
    pub fingerprint: u64,
    /// The number of the first tree.
    pub first: usize,
    pub trees: Vec<Tree>,
}

impl Forest {
    /// Grows a forest on all of rayon's threads.
    pub fn grow(data: &Dataset, settings: &Settings) -> Result<Self> {
        Self::grow_part(data, settings, 0..settings.trees)
    }

    /// Grows only some of that forest's trees, to [`merge`](Self::merge) with the others.
    ///
    /// ```
    /// use random_forest_intent::{Forest, Settings, synthetic};
    ///
    /// let (data, settings) = (synthetic::intents(&[6; 5], 0)?, Settings::default());
    /// let parts = [0..30, 30..100].map(|trees| Forest::grow_part(&data, &settings, trees).unwrap());
    /// assert_eq!(Forest::merge(parts)?, Forest::grow(&data, &settings)?);
    /// # Ok::<(), random_forest_intent::Error>(())
    /// ```
    pub fn grow_part(data: &Dataset, settings: &Settings, trees: Range<usize>) -> Result<Self> {
        let (nursery, fingerprint) =
            rayon::join(|| Nursery::new(data, settings), || data.fingerprint());
        let nursery = nursery?;
        within(
            "the end of a range of trees",
            trees.end,
            trees.start.saturating_add(1)..=settings.trees,
        )?;
        let (schema, settings) = (Schema::of(data), settings.clone());
        Ok(Self(Contents {
            schema,
            settings,
            fingerprint,
            first: trees.start,
            trees: nursery.grow(trees),
        }))
    }

    /// Joins parts from the same data and settings, in any order, that leave no gap between them.
    pub fn merge(parts: impl IntoIterator<Item = Self>) -> Result<Self> {
        let mut parts: Vec<_> = parts.into_iter().collect();
        parts.sort_by_key(|part| part.0.first);
        let mut parts = parts.into_iter();
        let mut whole = parts.next().ok_or_else(|| Error::Merge("there are none".into()))?;
        for Self(part) in parts {
            let end = whole.trees().end;
            let problem =
                if (part.fingerprint, &part.schema) != (whole.0.fingerprint, &whole.0.schema) {
                    "they were grown on different data".into()
                } else if part.settings != whole.0.settings {
                    "their settings or seeds differ".into()
                } else if part.first != end {
                    format!(
                        "tree {} is in {} of them",
                        end.min(part.first),
                        if part.first < end { "two" } else { "none" }
                    )
                } else {
                    whole.0.trees.extend(part.trees);
                    continue;
                };
            return Err(Error::Merge(problem));
        }
        Ok(whole)
    }

    /// Predicts each row. Columns and labels are matched by name, and other columns are ignored.
    /// A label that the forest has not seen is answered like the node's training rows in general.
    pub fn predict(&self, table: &Table) -> Result<Predictions> {
        within(
            "the rows times the classes",
            table.rows() * self.classes().len(),
            0..=2_000_000_000,
        )?;
        let mut votes = vec![0.0; table.rows() * self.classes().len()];
        self.0.add_votes(&self.0.align(table)?, &mut votes);
        Ok(Predictions::new(self.classes(), votes))
    }

    /// Scores the predictions for `data`. Classes that the forest does not know come last.
    pub fn evaluate(&self, data: &Dataset) -> Result<Confusion> {
        let (classes, actual) = self.0.schema.targets(data);
        Ok(Confusion::new(
            classes,
            actual.into_iter().zip(self.predict(&data.attributes)?.indices()),
        ))
    }

    /// One tree, by its number, down to `max_depth` tests.
    pub fn tree(&self, number: usize, max_depth: Option<usize>) -> Result<Drawing> {
        within("the tree's index", number, self.0.first..=self.trees().end - 1)?;
        Ok(Drawing::new(&self.0.trees[number - self.0.first], &self.0.schema, max_depth))
    }

    /// The numbers of its trees: from 0 to the settings' count, unless it is a part.
    pub fn trees(&self) -> Range<usize> {
        self.0.first..self.0.first + self.0.trees.len()
    }

    /// The columns that it predicts from.
    pub fn attributes(&self) -> &[Attribute] {
        &self.0.schema.attributes
    }

    /// The name of the column that it predicts.
    pub fn class_name(&self) -> &str {
        &self.0.schema.class_name
    }

    /// The labels that it predicts.
    pub fn classes(&self) -> &[String] {
        &self.0.schema.classes
    }

    /// How it was grown.
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// Replaces the file at `path` atomically.
    pub fn save(&self, path: &Path) -> Result<()> {
        Ok(FORMAT.save(path, &self.0)?)
    }

    /// Reads what [`save`](Self::save) wrote. A damaged file gives an error.
    pub fn load(path: &Path) -> Result<Self> {
        let checked = Self::checked(FORMAT.load(path)?);
        Ok(checked.map_err(|cause| marl_files::Error::Content { path: path.to_owned(), cause })?)
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.to_bytes(&self.0)
    }

    /// The forest in a file's contents.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self::checked(FORMAT.from_bytes(bytes)?)?)
    }

    fn checked(contents: Contents) -> Result<Self, DecodeError> {
        let Contents { schema, settings, first, trees, .. } = &contents;
        let is_sound = settings.check(schema.attributes.len()).is_ok()
            && schema.classes.len() <= crate::MOST_CLASSES
            && (1..=settings.trees.saturating_sub(*first)).contains(&trees.len())
            && trees.par_iter().all(|tree| tree.fits(schema, settings.rules));
        is_sound
            .then_some(Self(contents))
            .ok_or_else(|| DecodeError::Unexpected("its trees do not fit its columns".into()))
    }
}

impl Schema {
    /// These classes and then any others of `data`, and each of its rows' place among them.
    pub(crate) fn targets(&self, data: &Dataset) -> (Vec<String>, Vec<usize>) {
        let (known, mut classes) = (Names::new(&self.classes), self.classes.clone());
        let place = |label: &String| {
            known.find(label).unwrap_or_else(|| {
                classes.push(label.clone());
                classes.len() - 1
            })
        };
        let places: Vec<_> = data.classes.iter().map(place).collect();
        (classes, data.targets.iter().map(|&class| places[class as usize]).collect())
    }
}

impl Contents {
    pub fn align<'a>(&self, table: &'a Table) -> Result<Aligned<'a>> {
        self.schema.align(table, self.settings.rules)
    }

    /// Adds every tree's answer to each row of `votes`.
    pub fn add_votes(&self, table: &Aligned, votes: &mut [f32]) {
        let (classes, block_rows) = (self.schema.classes.len(), self.block_rows(table.rows));
        votes.par_chunks_mut(block_rows * classes).enumerate().for_each(|(index, votes)| {
            let first = index * block_rows;
            self.vote(&table.block(first..first + votes.len() / classes), |_, _| true, votes);
        });
    }

    /// The same for one block, and only where `is_wanted(tree, row)`. Trees add up in their order, so
    /// neither the blocks nor the threads change a sum.
    pub fn vote(&self, block: &Block, is_wanted: impl Fn(usize, usize) -> bool, votes: &mut [f32]) {
        let mut walker = Walker::new(&self.settings, self.schema.classes.len());
        for (index, tree) in self.trees.iter().enumerate() {
            walker.vote(tree, block, |row| is_wanted(index, row), votes);
        }
    }

    /// Enough to be worth fetching each tree, in a whole number of blocks for each thread.
    pub fn block_rows(&self, rows: usize) -> usize {
        let most = CELLS_PER_BLOCK / (self.schema.attributes.len() + self.schema.classes.len() / 2);
        rows.div_ceil(
            rows.div_ceil(most.max(1)).max(1).next_multiple_of(rayon::current_num_threads()),
        )
        .max(FEWEST_ROWS_PER_BLOCK)
    }
}

//! A table as small whole numbers, row by row, so that a node's rows stay in the cache.

use marl_files::quoted;
use rayon::prelude::*;

use crate::table::{MOST_LABELS, Values};
use crate::{Column, Dataset, Error, Result, Rules, key};

/// A number's rank in its column, or a label's [ordinal](key::of_label), or by WEKA's rules its code.
pub(super) type Rank = u16;
pub(super) const MISSING: Rank = Rank::MAX;

pub(super) struct Ranks {
    cells: Vec<Rank>,
    pub scales: Vec<Scale>,
    /// For each column, whether any two rows differ in it.
    pub varies: Vec<bool>,
}

/// What a column's ranks stand for.
pub(super) enum Scale {
    /// The least and the greatest number of each rank. They differ only if there are too few ranks.
    Numbers(Vec<[f64; 2]>),
    /// How many there are.
    Labels(usize),
}

impl Ranks {
    pub fn new(data: &Dataset, rules: Rules) -> Result<Self> {
        let table = &data.attributes;
        let (columns, scales): (Vec<_>, Vec<_>) = table
            .columns
            .par_iter()
            .map(|column| rank(column, &data.targets, rules))
            .collect::<Result<_>>()?;
        let mut cells = vec![0; table.rows() * columns.len()];
        const BLOCK: usize = 1024;
        cells.par_chunks_mut(BLOCK * columns.len()).enumerate().for_each(|(block, cells)| {
            for (index, column) in columns.iter().enumerate() {
                let targets = cells[index..].iter_mut().step_by(columns.len());
                targets.zip(&column[block * BLOCK..]).for_each(|(cell, &rank)| *cell = rank);
            }
        });
        let varies =
            columns.iter().map(|ranks| ranks.iter().any(|&rank| rank != ranks[0])).collect();
        Ok(Self { cells, scales, varies })
    }

    #[inline(always)]
    pub fn row(&self, row: u32) -> &[Rank] {
        &self.cells[row as usize * self.scales.len()..][..self.scales.len()]
    }

    /// A threshold that the rank `below` is under, and the rank `above` is not. It is finite, unless
    /// only blanks are above.
    #[inline(always)]
    pub fn threshold(&self, column: usize, below: Rank, above: Rank) -> f64 {
        let Scale::Numbers(ranges) = &self.scales[column] else {
            unreachable!("labels have no thresholds")
        };
        if above == MISSING {
            return f64::INFINITY;
        }
        let (low, high) = (ranges[usize::from(below)][1], ranges[usize::from(above)][0]);
        // Between neighbouring floats, the midpoint may round onto the lower one.
        Some(low.midpoint(high)).filter(|&middle| middle > low).unwrap_or(high) + 0.0
    }
}

fn rank(column: &Column, classes: &[u32], rules: Rules) -> Result<(Vec<Rank>, Scale)> {
    let numbers = match &column.values {
        Values::Numeric(numbers) => numbers,
        Values::Nominal { labels, codes } if labels.len() <= MOST_LABELS => {
            // Adding 1 makes a code an ordinal, and wraps a missing label round to the blank's.
            let shift = Rank::from(rules == Rules::Binary);
            let ranks = codes.iter().map(|&code| (code as Rank).wrapping_add(shift));
            return Ok((ranks.collect(), Scale::Labels(labels.len())));
        }
        Values::Nominal { labels, .. } => {
            let (name, count) = (quoted(&column.name), labels.len());
            return Err(Error::Table(format!(
                "the column {name} has {count} labels, over the limit of {MOST_LABELS}; leave it \
                 out, as `--ignore` does"
            )));
        }
    };
    let present = (0u32..).zip(numbers).filter(|(_, number)| !number.is_nan());
    let mut sorted: Vec<_> = present.map(|(row, &number)| (key::of_number(number), row)).collect();
    sorted.sort_unstable_by_key(|entry| entry.0);

    let distinct = || sorted.chunk_by(|a, b| a.0 == b.0);
    let values_per_rank = distinct().count().div_ceil(MISSING.into()).max(1);
    let (mut ranks, mut ranges) = (vec![MISSING; numbers.len()], Vec::<[f64; 2]>::new());
    // One rank starts in each stretch of that many values: where the class first changes, since
    // a threshold may be wanted there, or else at the stretch's end.
    let (mut class_before, mut has_started) = (None, false);
    for (place, equals) in (0..values_per_rank).cycle().zip(distinct()) {
        let row = equals[0].1 as usize;
        let is_last = place + 1 == values_per_rank;
        let class = (values_per_rank > 1).then(|| classes[row]);
        match ranges.last_mut() {
            Some(range) if has_started || (class == class_before && !is_last) => {
                range[1] = numbers[row]
            }
            _ => {
                ranges.push([numbers[row]; 2]);
                has_started = true;
            }
        }
        has_started &= !is_last;
        class_before = class;
        equals.iter().for_each(|&(_, row)| ranks[row as usize] = (ranges.len() - 1) as Rank);
    }
    Ok((ranks, Scale::Numbers(ranges)))
}

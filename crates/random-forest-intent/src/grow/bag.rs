//! The rows that each tree learns from.

use marl_files::quoted;
use rand::distr::{Distribution, Uniform, weighted::WeightedIndex};
use rand::{Rng as _, SeedableRng};

use crate::error::within;
use crate::names::Names;
use crate::{ClassWeights, Dataset, Error, Result, Rng, Settings};

/// Without the bootstrap, no row counts more than this many times the lightest.
const WIDEST_RATIO: f64 = 1e6;

pub(crate) struct Bagger {
    seed: u64,
    rows: usize,
    draw: Draw,
}

enum Draw {
    All(Vec<f32>),
    Evenly(Uniform<u32>),
    /// And how many times.
    ByWeight(WeightedIndex<f64>, usize),
}

impl Bagger {
    pub fn new(data: &Dataset, settings: &Settings) -> Result<Self> {
        let (factors, rows) = (class_factors(data, &settings.class_weights)?, data.rows());
        let weights: Vec<_> =
            (0..rows).map(|row| data.weight(row) * factors[data.targets[row] as usize]).collect();
        let counted = || weights.iter().copied().filter(|&weight| weight > 0.0);
        let weightless = || Error::Table("every row to learn from has the weight 0".into());
        let lightest = counted().reduce(f64::min).ok_or_else(weightless)?;
        let draw = if !settings.bootstrap {
            let unit = counted().fold(lightest, |unit, weight| unit.max(weight / WIDEST_RATIO));
            Draw::All(
                weights
                    .iter()
                    .map(|&weight| if weight > 0.0 { (weight / unit).max(1.0) as f32 } else { 0.0 })
                    .collect(),
            )
        } else if weights.iter().all(|&weight| weight == lightest) {
            Draw::Evenly(Uniform::new(0, rows as u32).map_err(|_| weightless())?)
        } else {
            Draw::ByWeight(
                WeightedIndex::new(&weights).map_err(|_| weightless())?,
                counted().count(),
            )
        };
        Ok(Self { seed: settings.seed, rows, draw })
    }

    /// How much each row counts for the tree with this number, and that tree's generator.
    pub fn bag(&self, tree: usize, counts: &mut Vec<f32>) -> Rng {
        let mut rng =
            Rng::seed_from_u64(Rng::seed_from_u64(self.seed).next_u64().wrapping_add(tree as u64));
        counts.clear();
        counts.resize(self.rows, 0.0);
        match &self.draw {
            Draw::All(weights) => counts.copy_from_slice(weights),
            Draw::Evenly(rows) => {
                (0..self.rows).for_each(|_| counts[rows.sample(&mut rng) as usize] += 1.0)
            }
            Draw::ByWeight(rows, draws) => {
                (0..*draws).for_each(|_| counts[rows.sample(&mut rng)] += 1.0)
            }
        }
        rng
    }
}

fn class_factors(data: &Dataset, weights: &ClassWeights) -> Result<Vec<f64>> {
    let mut factors = vec![1.0; data.classes.len()];
    match weights {
        ClassWeights::Equal => {}
        ClassWeights::Balanced => {
            let mut totals = vec![0.0; factors.len()];
            (0..data.rows()).for_each(|row| totals[data.targets[row] as usize] += data.weight(row));
            factors = totals.into_iter().map(|total: f64| total.max(1e-100).recip()).collect();
        }
        ClassWeights::Given(given) => {
            let names = Names::new(&data.classes);
            for (label, weight) in given {
                within(&format!("the weight of {label}"), *weight, 0.0..=1e15)?;
                let unknown =
                    || Error::Setting(format!("there is no class {} to weigh", quoted(label)));
                factors[names.find(label).ok_or_else(unknown)?] = *weight;
            }
        }
    }
    Ok(factors)
}

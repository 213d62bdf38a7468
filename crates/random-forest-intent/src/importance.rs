//! Out-of-bag scores, and which attributes matter.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::grow::Bagger;
use crate::predictions::likeliest;
use crate::schema::Aligned;
use crate::tree::Block;
use crate::{Confusion, Dataset, Error, Forest, Result, Rng};

/// Which rows each tree did not learn from: a bit for each.
struct Unseen(Vec<Vec<u64>>);

impl Forest {
    /// Scores each row of the training data by the trees that did not learn from it. Rows that were
    /// in every bag are skipped, so [`Confusion::rows`] says how many were scored.
    pub fn out_of_bag(&self, data: &Dataset) -> Result<Confusion> {
        let other =
            || Error::Table("out-of-bag scores need the data that the forest was grown on".into());
        let (unseen, table) =
            (self.unseen(data)?.ok_or_else(other)?, self.0.align(&data.attributes)?);
        let answers =
            self.by_block(&table, |first, block| self.answers(first, &block, Some(&unseen)));
        let pairs = data
            .targets
            .iter()
            .zip(answers.concat())
            .filter_map(|(&actual, answer)| Some((actual as usize, answer?)));
        Ok(Confusion::new(self.classes().to_vec(), pairs))
    }

    /// For each of the [`attributes`](Self::attributes), its share of the impurity that a tree's
    /// tests remove, averaged over the trees. This favours attributes with many values.
    pub fn impurity_importances(&self) -> Vec<f64> {
        let mut importances = vec![0.0; self.attributes().len()];
        let splitting = self.0.trees.iter().filter(|tree| !tree.gains.is_empty());
        let count = splitting.clone().count() as f64;
        for tree in splitting {
            let total: f64 = tree.gains.iter().map(|gain| f64::from(gain.1)).sum();
            tree.gains.iter().for_each(|&(column, gain)| {
                importances[column as usize] += f64::from(gain) / total / count
            });
        }
        importances
    }

    /// For each of the [`attributes`](Self::attributes), how far the accuracy on `data` falls when its
    /// column is shuffled. On the [training data](Self::was_grown_on), that is the out-of-bag
    /// accuracy. Any other rows must be new to the forest.
    pub fn permutation_importances(&self, data: &Dataset, seed: u64) -> Result<Vec<f64>> {
        let (unseen, table) = (self.unseen(data)?, self.0.align(&data.attributes)?);
        let (actual, mut shuffled) =
            (self.0.schema.targets(data).1, (0..data.rows()).collect::<Vec<_>>());
        shuffled.shuffle(&mut Rng::seed_from_u64(seed));
        let by_block = self.by_block(&table, |first, mut block| {
            let (rows, has_gap) = (first..first + block.has_gap.len(), block.has_gap.clone());
            let score = |block: &Block| {
                let answers = self.answers(first, block, unseen.as_ref());
                let right = answers
                    .iter()
                    .zip(&actual[first..])
                    .filter(|(answer, actual)| **answer == Some(**actual));
                [right.count(), answers.iter().flatten().count()].map(|count| count as f64)
            };
            let [right, scored] = score(&block);
            let loss = |column| {
                table.fill(&mut block, column, shuffled[rows.clone()].iter().copied());
                let loss = right - score(&block)[0];
                table.fill(&mut block, column, rows.clone());
                block.has_gap.copy_from_slice(&has_gap);
                loss
            };
            (scored, (0..self.attributes().len()).map(loss).collect::<Vec<_>>())
        });
        let scored: f64 = by_block.iter().map(|block| block.0).sum();
        if scored == 0.0 {
            return Err(Error::Table(
                "every tree learned from every row; use other rows for the importances".into(),
            ));
        }
        Ok((0..self.attributes().len())
            .map(|column| by_block.iter().map(|block| block.1[column]).sum::<f64>() / scored)
            .collect())
    }

    /// Whether these are the very rows that it was grown on, in the same order and with the same weights.
    pub fn was_grown_on(&self, data: &Dataset) -> bool {
        data.fingerprint() == self.0.fingerprint
    }

    /// Draws the bags again, if this is the training data.
    fn unseen(&self, data: &Dataset) -> Result<Option<Unseen>> {
        if !self.was_grown_on(data) {
            return Ok(None);
        }
        let bagger = Bagger::new(data, self.settings())?;
        let bits = |counts: &mut Vec<f32>, tree| {
            bagger.bag(tree, counts);
            let word = |counts: &[f32]| {
                counts.iter().rev().fold(0, |word, &count| word << 1 | u64::from(count == 0.0))
            };
            counts.chunks(64).map(word).collect()
        };
        Ok(Some(Unseen(self.trees().into_par_iter().map_init(Vec::new, bits).collect())))
    }

    /// `work` gets each block with the number of its first row.
    fn by_block<R: Send>(
        &self,
        table: &Aligned,
        work: impl Fn(usize, Block) -> R + Sync,
    ) -> Vec<R> {
        let block_rows = self.0.block_rows(table.rows);
        let firsts = (0..table.rows).into_par_iter().step_by(block_rows);
        firsts
            .map(|first| work(first, table.block(first..table.rows.min(first + block_rows))))
            .collect()
    }

    fn answers(&self, first: usize, block: &Block, unseen: Option<&Unseen>) -> Vec<Option<usize>> {
        let mut votes = vec![0.0; block.has_gap.len() * self.classes().len()];
        let is_wanted = |tree: usize, row: usize| {
            unseen.is_none_or(|bits| {
                bits.0[tree][(first + row) / 64] >> ((first + row) % 64) & 1 == 1
            })
        };
        self.0.vote(block, is_wanted, &mut votes);
        let answer = |votes: &[f32]| Some(likeliest(votes)).filter(|&class| votes[class] > 0.0);
        votes.chunks_exact(self.classes().len()).map(answer).collect()
    }
}

//! The protocol of Hu, Liu, Gong and Peng's study: how accuracy and stability grow with the trees.

use std::ops::ControlFlow;
use std::time::Instant;

use crate::confusion::share;
use crate::error::within;
use crate::forest::Contents;
use crate::grow::Nursery;
use crate::predictions::likeliest;
use crate::schema::Schema;
use crate::validation::hold_out;
use crate::{Confusion, Dataset, Error, Folds, Result, Settings, Voting};

/// Up to this many rows, the default is leave-one-out.
const SMALL_TABLE: usize = 50;
/// Trees that are grown, asked and dropped together, which bounds the memory.
const TREES_AT_ONCE: usize = 256;

/// Forests of each size under each seed. The default is the study's own.
///
/// ```
/// use random_forest_intent::{Study, synthetic};
///
/// let study = Study { tree_counts: vec![1, 300], ..Study::default() };
/// let findings = study.run(&synthetic::intents(&[8; 5], 0)?, None)?;
/// let [few, many] = [0, 1].map(|size| findings.sizes[size].validation.total_discrepancy);
/// assert!(many < few);
/// # Ok::<(), random_forest_intent::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Study {
    /// The forests' sizes. Default 5, 30, 100, 250, 450, 600, 800, 1000 and 3000.
    pub tree_counts: Vec<usize>,
    /// Default 1, 10, 100, 200, 400, 900 and 1500. They change the forests, and not the folds.
    pub seeds: Vec<u64>,
    /// Default leave-one-out up to 50 rows, and 10 folds above.
    pub folds: Option<Folds>,
    /// All but the number of trees, and the seed, which draws only the folds. Default
    /// [WEKA's](Settings::weka), with majority vote.
    pub settings: Settings,
}

/// What a [`Study`] found.
#[derive(Clone, Debug, PartialEq)]
pub struct Findings {
    /// How rows were held out.
    pub folds: Folds,
    /// From the smallest forest to the largest.
    pub sizes: Vec<Size>,
}

/// The results at one number of trees.
#[derive(Clone, Debug, PartialEq)]
pub struct Size {
    /// That number.
    pub trees: usize,
    /// For each seed, the seconds to grow that many on all the rows.
    pub seconds: Vec<f64>,
    /// By cross-validation.
    pub validation: Scores,
    /// On the test rows, of forests grown on all the others.
    pub test: Option<Scores>,
}

/// Predictions of the same rows under each seed.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    /// One for each seed.
    pub confusions: Vec<Confusion>,
    /// The share of predictions that differ from their row's commonest one across the seeds.
    pub total_discrepancy: f64,
    /// The same over each class's rows, if it has any.
    pub discrepancies: Vec<Option<f64>>,
}

impl Default for Study {
    fn default() -> Self {
        Self {
            tree_counts: vec![5, 30, 100, 250, 450, 600, 800, 1000, 3000],
            seeds: vec![1, 10, 100, 200, 400, 900, 1500],
            folds: None,
            settings: Settings { voting: Voting::Majority, ..Settings::weka() },
        }
    }
}

/// For each size, the seconds so far and each row's class.
type Stages = Vec<(f64, Vec<usize>)>;

impl Study {
    /// Cross-validates on `data`, and also predicts any `test` rows.
    pub fn run(&self, data: &Dataset, test: Option<&Dataset>) -> Result<Findings> {
        let findings = self.run_with(data, test, |_| ControlFlow::Continue(()))?;
        Ok(findings.expect("nothing stops it"))
    }

    /// Like [`run`](Self::run), telling `observer` the share that is done. If it breaks, there is no result.
    pub fn run_with(
        &self,
        data: &Dataset,
        test: Option<&Dataset>,
        mut observer: impl FnMut(f64) -> ControlFlow<()>,
    ) -> Result<Option<Findings>> {
        let mut counts = self.tree_counts.clone();
        counts.sort_unstable();
        counts.dedup();
        within(
            "the smallest number of trees",
            counts.first().copied().unwrap_or_default(),
            1..=crate::MOST_TREES,
        )?;
        if self.seeds.is_empty()
            || (1..self.seeds.len()).any(|seed| self.seeds[..seed].contains(&self.seeds[seed]))
        {
            return Err(Error::Setting("a study needs one or more seeds, all different".into()));
        }
        let folds = self.folds.unwrap_or(if data.rows() <= SMALL_TABLE {
            Folds::LeaveOneOut
        } else {
            Folds::Stratified(10)
        });
        let held_out = folds.assign(data, self.settings.seed)?;

        // For each seed: the stages on all the rows, and then on each fold.
        let (mut runs, jobs) =
            (vec![Vec::<Stages>::new(); self.seeds.len()], self.seeds.len() * (held_out.len() + 1));
        let mut done = 0.0;
        let whole = [data.clone(), test.cloned().unwrap_or_else(|| data.select(&[]))];
        for [learning, asked] in
            [whole].into_iter().chain(held_out.iter().map(|fold| hold_out(data, fold)))
        {
            for (&seed, run) in self.seeds.iter().zip(&mut runs) {
                let settings =
                    Settings { seed, trees: counts[counts.len() - 1], ..self.settings.clone() };
                let Some(stages) = stages(&learning, &asked, &settings, &counts, |share| {
                    observer((done + share) / jobs as f64)
                })?
                else {
                    return Ok(None);
                };
                run.push(stages);
                done += 1.0;
            }
        }

        let actual: Vec<_> =
            held_out.concat().into_iter().map(|row| data.targets[row] as usize).collect();
        let test = test.map(|test| Schema::of(data).targets(test));
        let size = |(stage, &trees): (usize, &usize)| {
            let answers =
                |runs: &[Stages]| runs.iter().flat_map(|run| &run[stage].1).copied().collect();
            Size {
                trees,
                seconds: runs.iter().map(|run| run[0][stage].0).collect(),
                validation: Scores::new(
                    &data.classes,
                    &actual,
                    runs.iter().map(|run| answers(&run[1..])).collect(),
                ),
                test: test.as_ref().map(|(classes, actual)| {
                    Scores::new(
                        classes,
                        actual,
                        runs.iter().map(|run| answers(&run[..1])).collect(),
                    )
                }),
            }
        };
        Ok(Some(Findings { folds, sizes: counts.iter().enumerate().map(size).collect() }))
    }
}

/// A smaller forest is the start of a larger one, so one growth serves every size.
fn stages(
    learning: &Dataset,
    asked: &Dataset,
    settings: &Settings,
    counts: &[usize],
    mut observer: impl FnMut(f64) -> ControlFlow<()>,
) -> Result<Option<Stages>> {
    let mut part = Contents {
        schema: Schema::of(learning),
        settings: settings.clone(),
        fingerprint: 0,
        first: 0,
        trees: Vec::new(),
    };
    let (table, classes) = (part.align(&asked.attributes)?, learning.classes.len());
    let (started, nursery) = (Instant::now(), Nursery::new(learning, settings)?);
    let (mut growing, mut votes, mut stages) =
        (started.elapsed(), vec![0.0; asked.rows() * classes], Vec::new());
    for &count in counts {
        while part.first < count {
            let started = Instant::now();
            part.trees = nursery.grow(part.first..count.min(part.first + TREES_AT_ONCE));
            growing += started.elapsed();
            part.add_votes(&table, &mut votes);
            part.first += part.trees.len();
            if observer(part.first as f64 / settings.trees as f64).is_break() {
                return Ok(None);
            }
        }
        stages.push((growing.as_secs_f64(), votes.chunks_exact(classes).map(likeliest).collect()));
    }
    Ok(Some(stages))
}

impl Scores {
    /// `predicted` has each seed's class for each row.
    fn new(classes: &[String], actual: &[usize], predicted: Vec<Vec<usize>>) -> Self {
        // For each class: predictions that differ, and all predictions.
        let mut counts = vec![[0; 2]; classes.len()];
        for (row, &class) in actual.iter().enumerate() {
            let agreeing =
                |one: &Vec<usize>| predicted.iter().filter(|other| other[row] == one[row]).count();
            let commonest = predicted.iter().map(agreeing).max().unwrap_or_default();
            counts[class] = [
                counts[class][0] + predicted.len() - commonest,
                counts[class][1] + predicted.len(),
            ];
        }
        Self {
            total_discrepancy: share(
                counts.iter().map(|count| count[0]).sum(),
                actual.len() * predicted.len(),
            )
            .unwrap_or_default(),
            discrepancies: counts.iter().map(|&[differing, all]| share(differing, all)).collect(),
            confusions: predicted
                .into_iter()
                .map(|one| Confusion::new(classes.to_vec(), actual.iter().copied().zip(one)))
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn discrepancy_matches_a_hand_calculation() {
        // Row 0 is always 0; row 1 is 0, 1, 1; row 2 is 0, 1, 2.
        let predicted = vec![vec![0, 0, 0], vec![0, 1, 1], vec![0, 1, 2]];
        let scores = Scores::new(&["a", "b", "c"].map(String::from), &[0, 0, 1], predicted);
        assert_eq!(scores.discrepancies, [Some(1.0 / 6.0), Some(2.0 / 3.0), None]);
        assert_eq!(scores.total_discrepancy, 3.0 / 9.0);
    }
}

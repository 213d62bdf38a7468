//! Sums over groups of rows, and their reverse, in plain operations that have no long loop.
//!
//! On a GPU, burn's `select_assign` walks through all the rows in one thread, and so does the
//! gradient of `select`. That is slow, and Mesa's software driver silently stops a thread after
//! 65,535 turns. Here each group is a tree instead. A level puts its rows into bundles of one size,
//! padded where a group runs out, and adds up all bundles at once. No two rows ever go to the same
//! place, so the moves are parallel too, and the order of each sum is fixed.

use burn::prelude::*;
use burn::tensor::IndexingUpdateOp::{Add, Assign};

use crate::host;

/// The most rows in a bundle.
const LARGEST_BUNDLE: usize = 64;

/// The rows of `table` at `places`, which may repeat: burn's `select`, with a gradient that is
/// parallel on a GPU.
///
/// # Panics
/// If there are no places, or one is out of range.
pub fn select_rows(table: Tensor<2>, places: &[usize]) -> Tensor<2> {
    if host::is_fusable(&table) || !table.is_autodiff() {
        let places = indices(places, &table.device());
        return table.select(0, places);
    }
    Groups::new(table.dims()[0], places.iter().copied()).spread(table)
}

/// A table of `count` rows, with each of `rows` added at its place: burn's `select_assign` into
/// zeros, but parallel on a GPU.
///
/// # Panics
/// If there are no rows, or there is not one place in range for each.
pub fn sum_rows(rows: Tensor<2>, places: &[usize], count: usize) -> Tensor<2> {
    if host::is_fusable(&rows) {
        let device = rows.device();
        let zeros = Tensor::zeros([count, rows.dims()[1]], &device);
        return zeros.select_assign(0, indices(places, &device), rows, Add);
    }
    Groups::new(count, places.iter().copied()).sum(rows)
}

/// The group that each row of a tensor belongs to. Working memory is linear in the rows and the
/// groups, however unequal the groups are.
pub(crate) struct Groups {
    count: usize,
    levels: Vec<Level>,
    /// The groups that have rows, in the order in which the levels finish them.
    finished: Vec<usize>,
}

/// One round of bundling. The bundles that hold a whole group come first, and the sums of the
/// others are the next level's rows.
struct Level {
    bundle_size: usize,
    bundles: usize,
    whole_bundles: usize,
    /// Each row's place among the rows of all the bundles.
    slots: Vec<usize>,
}

impl Groups {
    /// `owners` gives each row's group, below `count`.
    pub fn new(count: usize, owners: impl Iterator<Item = usize>) -> Self {
        let mut groups = Self { count, levels: Vec::new(), finished: Vec::new() };
        let mut owners: Vec<_> = owners.collect();
        assert!(!owners.is_empty(), "there are no rows");
        while !owners.is_empty() {
            owners = groups.add_level(&owners);
        }
        groups
    }

    /// Returns the owners of the next level's rows.
    fn add_level(&mut self, owners: &[usize]) -> Vec<usize> {
        let mut sizes = vec![0usize; self.count];
        owners.iter().for_each(|&owner| sizes[owner] += 1);
        let present: Vec<_> = (0..self.count).filter(|&group| sizes[group] > 0).collect();
        // With bundles of the mean size, there is no more padding than there are rows.
        let bundle_size = owners.len().div_ceil(present.len()).min(LARGEST_BUNDLE);
        let (whole, split): (Vec<_>, Vec<_>) =
            present.into_iter().partition(|&group| sizes[group] <= bundle_size);

        let mut next_slot = vec![0; self.count];
        let mut bundle_owners = Vec::new();
        for &group in whole.iter().chain(&split) {
            next_slot[group] = bundle_owners.len() * bundle_size;
            bundle_owners.extend(std::iter::repeat_n(group, sizes[group].div_ceil(bundle_size)));
        }
        let slots = owners.iter().map(|&owner| {
            next_slot[owner] += 1;
            next_slot[owner] - 1
        });
        self.levels.push(Level {
            bundle_size,
            bundles: bundle_owners.len(),
            whole_bundles: whole.len(),
            slots: slots.collect(),
        });
        self.finished.extend(&whole);
        bundle_owners.split_off(whole.len())
    }

    /// The sum of each group's rows, which is zero for an empty group.
    pub fn sum(&self, rows: Tensor<2>) -> Tensor<2> {
        self.reduce(rows, 0.0, |bundles| bundles.sum_dim(1))
    }

    /// The largest number in each column of each group.
    pub fn max(&self, rows: Tensor<2>) -> Tensor<2> {
        self.reduce(rows, f32::MIN, |bundles| bundles.max_dim(1))
    }

    fn reduce(
        &self,
        mut rows: Tensor<2>,
        padding: f32,
        combine: fn(Tensor<3>) -> Tensor<3>,
    ) -> Tensor<2> {
        let (width, device) = (rows.dims()[1], rows.device());
        let place = |rows: Tensor<2>, places: &[usize], count: usize| {
            let blank = Tensor::<2>::full([count, width], padding, &device);
            blank.scatter_nd(column(places, &device), rows, Assign)
        };
        let mut results = Vec::new();
        for &Level { bundle_size, bundles, whole_bundles, ref slots } in &self.levels {
            let padded = place(rows, slots, bundles * bundle_size);
            rows = combine(padded.reshape([bundles, bundle_size, width])).squeeze_dim(1);
            if whole_bundles > 0 {
                results.push(rows.clone().narrow(0, 0, whole_bundles));
            }
            if whole_bundles < bundles {
                rows = rows.narrow(0, whole_bundles, bundles - whole_bundles);
            }
        }
        place(Tensor::cat(results, 0), &self.finished, self.count)
    }

    /// Gives each row a copy of its group's row in `table`. It goes through the steps of
    /// [`sum`](Self::sum) backward, so that its gradient is that sum.
    pub fn spread(&self, table: Tensor<2>) -> Tensor<2> {
        let (width, device) = (table.dims()[1], table.device());
        let results: Tensor<2> = table.gather_nd(column(&self.finished, &device));
        let mut end = self.finished.len();
        let mut rows = None;
        for &Level { bundle_size, bundles, whole_bundles, ref slots } in self.levels.iter().rev() {
            end -= whole_bundles;
            let whole = (whole_bundles > 0).then(|| results.clone().narrow(0, end, whole_bundles));
            let copies = Tensor::cat(whole.into_iter().chain(rows).collect(), 0)
                .unsqueeze_dim::<3>(1)
                .expand([bundles, bundle_size, width])
                .reshape([bundles * bundle_size, width]);
            rows = Some(copies.gather_nd(column(slots, &device)));
        }
        rows.expect("there is a level")
    }
}

fn indices(places: &[usize], device: &Device) -> Tensor<1, Int> {
    let places: Vec<_> = places.iter().map(|&place| place as i64).collect();
    Tensor::from_data(places.as_slice(), device)
}

fn column(places: &[usize], device: &Device) -> Tensor<2, Int> {
    indices(places, device).unsqueeze_dim(1)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::testing::*;

    /// The owners of rows among 300 groups: all alone, all together, even, and around a hub.
    fn cases() -> [Vec<usize>; 5] {
        let mut rng = rng(1);
        [
            vec![7],
            (0..200).rev().collect(),
            vec![3; 4097],
            (0..900).map(|_| rng.random_range(..300)).collect(),
            (0..5000).map(|_| rng.random_range(..5000usize).saturating_sub(4700)).collect(),
        ]
    }

    #[test]
    fn sums_maxima_and_copies_match_burns_own_with_their_gradients() {
        for owners in cases() {
            let groups = Groups::new(300, owners.iter().copied());
            let run = |count: usize, path: &dyn Fn(Tensor<2>) -> Tensor<2>| {
                let input = leaf([count, 3], 2);
                let output = path(input.clone());
                [gradient(&input, &backward(&output)), values(output)]
            };
            assert_all_close(
                &run(owners.len(), &|rows| groups.sum(rows)),
                &run(owners.len(), &|rows| sum_rows(rows, &owners, 300)),
            );
            assert_all_close(
                &run(300, &|table| groups.spread(table)),
                &run(300, &|table| select_rows(table, &owners)),
            );

            let mut highest = vec![f32::MIN; 300];
            for (&owner, value) in owners.iter().zip(random_values(owners.len(), 3)) {
                highest[owner] = highest[owner].max(value);
            }
            assert_eq!(values(groups.max(random([owners.len(), 1], 3))), highest);
        }
    }

    #[test]
    fn a_hub_does_not_pad_the_other_groups_to_its_size() {
        for owners in cases() {
            for level in Groups::new(300, owners.into_iter()).levels {
                assert!(level.bundles * level.bundle_size <= 2 * level.slots.len());
            }
        }
    }
}

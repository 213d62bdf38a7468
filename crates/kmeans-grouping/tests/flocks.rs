//! Ids and the groups' tightness while flocks split and merge, and points come and go.

use kmeans_grouping::{GroupId, Grouper, Point, Regrouping, Settings};
use linfa::{DatasetBase, traits::Fit};
use linfa_clustering::KMeans;
use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

/// Each point's group after an update with these ids and positions.
fn ids_after(grouper: &mut Grouper<1>, points: &[(u64, f64)]) -> Vec<GroupId> {
    let points: Vec<_> = points.iter().map(|&(id, x)| Point::at(id, [x])).collect();
    grouper.update(&points).unwrap();
    assert!(grouper.groups().is_sorted_by(|older, newer| older.id < newer.id));
    (0..points.len()).map(|index| grouper.group_of(index).id).collect()
}

#[test]
fn a_group_keeps_its_id_when_more_strangers_appear_far_away() {
    for settings in [Settings::fixed(2), Settings::max_spread(5.0)] {
        // With a period, the strangers first join the pair, and outnumber it.
        for period in [1, 3] {
            let mut grouper = Grouper::new(settings.every(period)).unwrap();
            let before = ids_after(&mut grouper, &[(1, 99.0), (2, 101.0), (3, 0.0)]);
            let crowd = [(1, 99.0), (2, 101.0), (4, 200.0), (5, 200.0), (6, 201.0)];
            let after = (0..period).map(|_| ids_after(&mut grouper, &crowd)).last().unwrap();
            assert_eq!(after[..2], before[..2]);
            assert_eq!(after[2..], [GroupId(2); 3]);
        }
    }
}

#[test]
fn the_larger_part_of_a_split_and_the_larger_of_a_merger_keep_their_ids() {
    let numbered = |positions: [f64; 8]| (0..).zip(positions).collect::<Vec<_>>();
    let mut grouper = Grouper::new(Settings::fixed(3)).unwrap();
    let before = ids_after(&mut grouper, &numbered([0., 1., 2., 100., 101., 200., 201., 202.]));
    let after = ids_after(&mut grouper, &numbered([-50., 1., 2., 198., 199., 200., 201., 202.]));
    assert_eq!(after[0], GroupId(3));
    assert_eq!(after[1..3], [before[0]; 2]);
    assert_eq!(after[3..], [before[7]; 5]);
}

#[test]
fn a_grouper_that_was_saved_without_the_setting_keeps_to_warm_starts() {
    let mut grouper = Grouper::new(Settings::fixed(3)).unwrap();
    ids_after(&mut grouper, &[(0, 0.0), (1, 1.0), (2, 100.0), (3, 200.0)]);
    let mut saved = serde_json::to_value(&grouper).unwrap();
    saved["settings"].as_object_mut().unwrap().remove("regrouping").unwrap();
    saved.as_object_mut().unwrap().remove("roll").unwrap();
    let mut restored = serde_json::from_value(saved).unwrap();

    let parted = [(0, -20.0), (1, 20.0), (2, 199.0), (3, 200.0)];
    let (full, warm) = (ids_after(&mut grouper, &parted), ids_after(&mut restored, &parted));
    assert!(full[0] != full[1] && full[2] == full[3]);
    assert!(warm[0] == warm[1] && warm[2] != warm[3]);
}

/// Frames in which bands of 12 points each fly with one of the flocks, and now and then leave for
/// another. The flocks jump about, so they split, merge and cross.
fn flocks<const D: usize>(count: usize, field: f64, seed: u64) -> Vec<Vec<Point<D>>> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut centres = vec![[0.0; D]; count];
    let mut bands: Vec<usize> = (0..3 * count).map(|band| band % count).collect();
    let frame = |time| {
        for centre in &mut centres {
            if time == 0 || rng.random_bool(0.3) {
                *centre = [(); D].map(|()| rng.random_range(0.0..field));
            }
        }
        for flock in &mut bands {
            if rng.random_bool(0.2) {
                *flock = rng.random_range(..count);
            }
        }
        let point = |id: usize| {
            let centre = centres[bands[id / 12]];
            Point::at(id as u64, centre.map(|x| x + rng.sample::<f64, _>(StandardNormal)))
        };
        (0..12 * bands.len()).map(point).collect()
    };
    (0..30).map(frame).collect()
}

fn sum_of_squares<const D: usize>(points: &[Point<D>], centroids: &[[f64; D]]) -> f64 {
    let nearest = |point: &Point<D>| {
        let squared = |to: &[f64; D]| (0..D).map(|x| (to[x] - point.position[x]).powi(2)).sum();
        centroids.iter().map(squared).fold(f64::INFINITY, f64::min)
    };
    points.iter().map(nearest).sum()
}

/// For each frame, the sum of squares over that of the best of ten fresh fits by linfa.
fn against_fresh_fits<const D: usize>(
    frames: &[Vec<Point<D>>],
    groups: usize,
    regrouping: Regrouping,
) -> Vec<f64> {
    let mut grouper = Grouper::new(Settings { regrouping, ..Settings::fixed(groups) }).unwrap();
    let ratio = |points: &Vec<Point<D>>| {
        let ours = grouper.regroup(points).unwrap().iter().map(|group| group.centroid);
        let records = Array2::from_shape_fn((points.len(), D), |(row, x)| points[row].position[x]);
        let fit = KMeans::params(groups).n_runs(10).fit(&DatasetBase::from(records)).unwrap();
        let theirs = fit.centroids().rows().into_iter().map(|row| std::array::from_fn(|x| row[x]));
        sum_of_squares(points, &ours.collect::<Vec<_>>())
            / sum_of_squares(points, &theirs.collect::<Vec<_>>())
    };
    frames.iter().map(ratio).collect()
}

#[test]
fn regrouping_is_as_tight_as_a_fresh_fit_after_flocks_split_and_merge() {
    let mean = |ratios: &[f64]| ratios.iter().sum::<f64>() / ratios.len() as f64;
    for (count, groups, field) in
        [(3, 3, 100.0), (8, 8, 100.0), (8, 8, 20.0), (8, 5, 100.0), (5, 8, 100.0), (20, 20, 200.0)]
    {
        for ratios in [
            against_fresh_fits(&flocks::<2>(count, field, 0), groups, Regrouping::Full),
            against_fresh_fits(&flocks::<10>(count, field, 1), groups, Regrouping::Full),
        ] {
            let worst = ratios.iter().copied().fold(0.0, f64::max);
            assert!(mean(&ratios) < 1.015 && worst < 1.25, "{count} in {groups}: {ratios:?}");
        }
    }
    // The frames are hard ones: Lloyd's algorithm alone fails on some.
    let warm = against_fresh_fits(&flocks::<2>(8, 100.0, 0), 8, Regrouping::WarmStart);
    assert!(warm.iter().any(|&ratio| ratio > 2.0), "{warm:?}");
}

#[test]
fn a_largest_spread_needs_no_more_groups_than_a_fresh_fit() {
    for (field, spread) in [(200.0, 6.0), (30.0, 6.0), (100.0, 25.0), (30.0, 2.5)] {
        let new = || Grouper::new(Settings::max_spread(spread)).unwrap();
        let mut grouper = new();
        let (mut ours, mut fresh) = (0, 0);
        for points in flocks::<2>(8, field, 2) {
            ours += grouper.regroup(&points).unwrap().len();
            fresh += new().regroup(&points).unwrap().len();
        }
        assert!(100 * ours <= 102 * fresh, "{ours} groups in all, against {fresh}");
    }
}

#[test]
fn an_id_goes_wherever_most_of_its_members_go_unless_a_larger_share_is_there() {
    let mut grouper = Grouper::new(Settings::fixed(6)).unwrap();
    let mut before: Vec<GroupId> = Vec::new();
    let mut checked = 0;
    for points in flocks::<2>(6, 40.0, 3) {
        grouper.regroup(&points).unwrap();
        let after: Vec<_> = (0..points.len()).map(|index| grouper.group_of(index).id).collect();
        let pairs = || before.iter().zip(&after);
        for (old, new) in pairs() {
            let shared = pairs().filter(|&pair| pair == (old, new)).count();
            let is_most_of =
                |ids: &[GroupId], id| 2 * shared > ids.iter().filter(|&other| other == id).count();
            if is_most_of(&before, old) && is_most_of(&after, new) {
                assert_eq!(old, new);
                checked += 1;
            }
        }
        before = after;
    }
    assert!(checked > 1000);
}

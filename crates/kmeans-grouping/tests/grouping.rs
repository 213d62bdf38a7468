//! The grouper against hand calculations and naive versions.

use kmeans_grouping::{Error, Grouper, Point, Settings};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn line(positions: &[f64]) -> Vec<Point<1>> {
    (0..).zip(positions).map(|(id, &x)| Point::at(id, [x])).collect()
}

fn centroids(grouper: &Grouper<1>) -> Vec<f64> {
    let mut centroids: Vec<_> = grouper.groups().iter().map(|group| group.centroid[0]).collect();
    centroids.sort_by(f64::total_cmp);
    centroids
}

#[test]
fn there_are_no_more_groups_than_distinct_points() {
    for (positions, expected) in [
        (&[2.0, 2.0, 2.0, 9.0, 9.0][..], &[2.0, 9.0][..]),
        (&[0.1; 7], &[0.1]),
        (&[4.0], &[4.0]),
        (&[], &[]),
    ] {
        let mut grouper = Grouper::new(Settings::fixed(3)).unwrap();
        for _ in 0..2 {
            grouper.update(&line(positions)).unwrap();
            assert_eq!(centroids(&grouper), expected);
        }
    }
}

#[test]
fn equal_starting_centroids_leave_no_group_empty() {
    let mut grouper = Grouper::new(Settings::fixed(2)).unwrap();
    grouper.update(&line(&[-1.0, 1.0])).unwrap();
    // Both known points, and so both starts, are now at 0.
    grouper.update(&line(&[0.0, 0.0, 5.0, 6.0])).unwrap();
    assert_eq!(centroids(&grouper), [0.0, 5.5]);
}

#[test]
fn points_change_groups_only_on_the_period_or_on_demand() {
    let (before, after) = (line(&[0.0, 1.0, 10.0]), line(&[0.0, 9.0, 10.0]));
    let mut grouper = Grouper::new(Settings::fixed(2).every(3)).unwrap();
    grouper.update(&before).unwrap();
    for expected in [[4.5, 10.0], [4.5, 10.0], [0.0, 9.5]] {
        grouper.update(&after).unwrap();
        assert_eq!(centroids(&grouper), expected);
    }
    grouper.regroup(&before).unwrap();
    assert_eq!(centroids(&grouper), [0.5, 10.0]);
}

#[test]
fn bad_points_are_refused_and_change_nothing() {
    let mut grouper = Grouper::new(Settings::fixed(2)).unwrap();
    grouper.update(&line(&[0.0, 4.0])).unwrap();
    for bad in [f64::NAN, f64::INFINITY, 1e200] {
        assert_eq!(grouper.update(&line(&[0.0, bad])), Err(Error::NotFinite(1)));
        assert_eq!(grouper.update(&[Point::at(7, [0.0]).moving([bad])]), Err(Error::NotFinite(7)));
    }
    assert_eq!(grouper.update(&[Point::at(3, [0.0]); 2]), Err(Error::RepeatedId(3)));
    assert_eq!(centroids(&grouper), [0.0, 4.0]);

    let error = Grouper::<2>::new(Settings::fixed(0)).unwrap_err();
    assert_eq!(error.to_string(), "`count` is 0, but must be at least 1");
}

fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

/// Calls `check` after each update, while points drift, appear, vanish and change order.
fn follow_a_changing_crowd(settings: Settings, check: impl Fn(&Grouper<3>, &[Point<3>])) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut grouper = Grouper::new(settings).unwrap();
    let mut points: Vec<Point<3>> = Vec::new();
    for id in 0..400 {
        let mut draw = |size: f64| [(); 3].map(|()| rng.random_range(-size..size));
        let point = Point::at(id, draw(10.0)).moving(draw(0.5));
        points.insert(rng.random_range(0..=points.len()), point);
        points.retain(|_| rng.random_bool(0.97));
        for point in &mut points {
            (0..3).for_each(|axis| point.position[axis] += point.velocity[axis]);
        }
        grouper.update(&points).unwrap();
        check(&grouper, &points);
    }
}

#[test]
fn each_group_describes_its_members() {
    follow_a_changing_crowd(Settings::fixed(4).every(3), |grouper, points| {
        for group in grouper.groups() {
            let members = (0..points.len()).filter(|&i| grouper.group_of(i).id == group.id);
            let members: Vec<_> = members.map(|i| points[i]).collect();
            let mean = |of: fn(&Point<3>) -> [f64; 3]| {
                [0, 1, 2].map(|x| members.iter().map(|p| of(p)[x] / members.len() as f64).sum())
            };
            let distances = members.iter().map(|member| distance(member.position, group.centroid));
            assert!(group.size > 0 && group.size == members.len());
            assert!(distance(group.centroid, mean(|point| point.position)) < 1e-9);
            assert!(distance(group.velocity, mean(|point| point.velocity)) < 1e-9);
            assert!((group.spread - distances.fold(0.0, f64::max)).abs() < 1e-9);
        }
    });
}

#[test]
fn regrouping_puts_every_point_with_its_nearest_centroid() {
    follow_a_changing_crowd(
        Settings { tolerance: 0.0, ..Settings::fixed(5) },
        |grouper, points| {
            assert_eq!(grouper.groups().len(), points.len().min(5));
            for (index, point) in points.iter().enumerate() {
                let own = distance(point.position, grouper.group_of(index).centroid);
                assert!(
                    grouper.groups().iter().all(|g| distance(point.position, g.centroid) >= own)
                );
            }
        },
    );
}

#[test]
fn a_largest_spread_splits_and_merges_groups_and_the_larger_keeps_its_id() {
    let mut grouper = Grouper::new(Settings::max_spread(2.0)).unwrap();
    let first = grouper.update(&line(&[0.0, 1.0, 2.0])).unwrap()[0].id;
    for (positions, expected) in [([0.0, 1.0, 9.0], &[0.5, 9.0][..]), ([0.0, 1.0, 2.0], &[1.0])] {
        grouper.update(&line(&positions)).unwrap();
        assert_eq!((centroids(&grouper).as_slice(), grouper.group_of(0).id), (expected, first));
    }
    follow_a_changing_crowd(Settings::max_spread(6.0), |grouper, points| {
        for (index, point) in points.iter().enumerate() {
            assert!(distance(point.position, grouper.group_of(index).centroid) <= 6.0);
        }
    });
}

#[test]
fn groups_keep_their_ids_through_a_long_journey_with_changing_members() {
    let mut grouper = Grouper::new(Settings::fixed(3)).unwrap();
    let mut first_ids = None;
    for step in 0..200 {
        // Three rings circle the origin in 40 dimensions, and each step replaces one member of each.
        let point = |ring: u64, member: u64| {
            let (mut position, angle) = ([0.0; 40], 0.3 * step as f64 + 2.1 * ring as f64);
            (position[0], position[39]) = (100.0 * angle.cos(), 100.0 * angle.sin());
            position[1 + member as usize % 30] = 1.0;
            Point::at(3 * member + ring, position)
        };
        let points: Vec<_> =
            (step..step + 5).flat_map(|member| [0, 1, 2].map(|ring| point(ring, member))).collect();
        grouper.update(&points).unwrap();
        let ids = [0, 1, 2].map(|ring| grouper.group_of(ring).id);
        assert_eq!(ids, *first_ids.get_or_insert(ids));
        assert!(grouper.groups().iter().all(|group| group.size == 5));
    }
}

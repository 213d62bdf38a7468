use serde::{Deserialize, Serialize};

use crate::identity::Roll;
use crate::partition::{Partition, UNKNOWN};
use crate::relocation::Relocation;
use crate::{Error, Group, GroupCount, Point, Regrouping, Settings, first_fit};

/// Squares and sums of numbers below this stay finite.
const LARGEST_COORDINATE: f64 = 1e100;

/// Follows the groups in a changing set of points. The same calls always give the same groups.
/// See the [crate's example](crate).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grouper<const D: usize> {
    settings: Settings,
    partition: Partition<D>,
    /// The ids of the latest points, in their order.
    ids: Vec<u64>,
    updates_since_regrouping: usize,
    #[serde(default)]
    roll: Roll,
    #[serde(skip)]
    relocation: Relocation<D>,
}

impl<const D: usize> Grouper<D> {
    /// A grouper without groups.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        const { assert!(D > 0, "points need at least one dimension") };
        settings.check()?;
        let partition = Partition::default();
        Ok(Self {
            settings,
            partition,
            ids: Vec::new(),
            updates_since_regrouping: 0,
            roll: Roll::default(),
            relocation: Relocation::default(),
        })
    }

    /// Takes the points as they are now, in any order, and regroups them if the
    /// [`period`](Settings::period) is up. Otherwise known points stay in their groups, and new
    /// ones join the nearest.
    pub fn update(&mut self, points: &[Point<D>]) -> Result<&[Group<D>], Error> {
        self.take(points, self.updates_since_regrouping + 1 >= self.settings.period)
    }

    /// Like [`update`](Self::update), but regroups now, and starts a new period.
    pub fn regroup(&mut self, points: &[Point<D>]) -> Result<&[Group<D>], Error> {
        self.take(points, true)
    }

    /// The groups, oldest first. None is empty.
    pub fn groups(&self) -> &[Group<D>] {
        &self.partition.groups
    }

    /// For each of the latest points, its group's place in [`groups`](Self::groups).
    pub fn labels(&self) -> &[usize] {
        &self.partition.labels
    }

    /// The group of the point at `index` among the latest points.
    ///
    /// # Panics
    /// If there were not that many points.
    pub fn group_of(&self, index: usize) -> &Group<D> {
        &self.groups()[self.labels()[index]]
    }

    fn take(&mut self, points: &[Point<D>], regroup: bool) -> Result<&[Group<D>], Error> {
        check_finite(points)?;
        let has_newcomers = self.recognise(points)?;
        self.partition.centre(points);
        if regroup || self.groups().is_empty() {
            match self.settings.regrouping {
                Regrouping::Full => self.fit_in_full(points),
                Regrouping::WarmStart => self.fit(points),
            }
            self.updates_since_regrouping = 0;
        } else {
            if has_newcomers {
                self.admit_newcomers(points);
            }
            self.updates_since_regrouping += 1;
        }
        self.partition.describe(points);
        Ok(self.groups())
    }

    /// Gives each known point its old label. Returns whether there are others.
    fn recognise(&mut self, points: &[Point<D>]) -> Result<bool, Error> {
        let ids = || points.iter().map(|point| point.id);
        if ids().eq(self.ids.iter().copied()) {
            return Ok(false);
        }
        let mut sorted: Vec<_> = ids().collect();
        sorted.sort_unstable();
        if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::RepeatedId(pair[0]));
        }
        let mut known: Vec<_> = self.ids.drain(..).zip(self.partition.labels.drain(..)).collect();
        known.sort_unstable();
        self.ids.extend(ids());
        self.partition.labels.extend(ids().map(|id| {
            known.binary_search_by_key(&id, |&(id, _)| id).map_or(UNKNOWN, |place| known[place].1)
        }));
        Ok(self.labels().contains(&UNKNOWN))
    }

    fn admit_newcomers(&mut self, points: &[Point<D>]) {
        if self.settings.regrouping == Regrouping::Full {
            self.roll.admit(&self.partition, &self.ids);
        }
        let Partition { groups, labels, .. } = &mut self.partition;
        for (point, label) in points.iter().zip(labels).filter(|(_, label)| **label == UNKNOWN) {
            *label = Partition::nearest(groups, point);
        }
        self.partition.centre(points);
    }

    fn fit_in_full(&mut self, points: &[Point<D>]) {
        self.roll.take(&self.partition);
        self.fit(points);
        if matches!(self.settings.count, GroupCount::Fixed(_)) {
            for _ in 0..self.settings.max_iterations {
                if !self.relocation.improve(&mut self.partition, points, self.settings.tolerance) {
                    break;
                }
                // Without labels, the next round is sure to move every centroid to its members.
                self.partition.labels.fill(UNKNOWN);
                self.fit(points);
            }
        }
        self.roll.hand_on_ids(&mut self.partition, &self.ids);
    }

    fn fit(&mut self, points: &[Point<D>]) {
        let (partition, settings) = (&mut self.partition, &self.settings);
        let (most, spread) = match settings.count {
            GroupCount::Fixed(count) => (count, None),
            GroupCount::MaxSpread(spread) => (usize::MAX, Some(spread)),
        };
        if partition.groups.is_empty() {
            let count = if spread.is_some() { 1 } else { most };
            first_fit::centroids(points, count, settings)
                .into_iter()
                .for_each(|at| partition.seed(at));
        }
        partition.settle(points, settings);
        // Each new group lowers the sum of squares, so this ends.
        while partition.groups.len() < most {
            let outliers = partition.outliers(points, spread.unwrap_or(0.0));
            if outliers.is_empty() {
                break;
            }
            let room = if spread.is_some() { outliers.len() } else { 1 };
            outliers[..room].iter().for_each(|outlier| partition.seed(outlier.position));
            partition.settle(points, settings);
        }
        if let Some(spread) = spread {
            partition.merge_within(points, spread);
        }
    }
}

fn check_finite<const D: usize>(points: &[Point<D>]) -> Result<(), Error> {
    let is_sound = |point: &&Point<D>| {
        point.position.iter().chain(&point.velocity).all(|x| x.abs() <= LARGEST_COORDINATE)
    };
    points.iter().find(|point| !is_sound(point)).map_or(Ok(()), |p| Err(Error::NotFinite(p.id)))
}

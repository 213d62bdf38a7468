//! An instance in the form that the search reads fastest.

use rayon::prelude::*;
use rstar::{RTree, primitives::GeomWithData};

use crate::Instance;

/// A stop's number in its lower bits, and above them which of the truck's visits to it this is.
pub(super) type Id = u32;

pub(super) const DEPOT: Id = 0;
const NEIGHBOURS: usize = 24;
const TRUCK: usize = 0;
const DRONE: usize = 1;
/// A larger table costs more in cache misses than it saves in square roots.
const MOST_TABLED: usize = 1024;
/// Limits are widened by this factor, which covers an `f32`'s rounding and is less than the checker's.
const LEEWAY: f64 = 1.0 + 4e-7;

/// Stops are numbered anew: the depot first, and near stops close together in memory.
pub(super) struct Network<'a> {
    pub instance: &'a Instance,
    /// The instance's number for each stop.
    pub stops: Vec<usize>,
    /// The reverse of `stops`.
    pub ids: Vec<Id>,
    pub is_for_drone: Vec<bool>,
    /// A power of two: the step from one visit's id to that of the next to the same stop.
    pub stride: Id,
    /// The launch and the landing together.
    pub handling: f32,
    /// Whether there is a range or a flight limit at all.
    is_limited: bool,
    longest_legs: f32,
    /// The longest time that the truck may take while the drone is out.
    longest_drive: f32,
    /// Whether a flight's time no longer tells if it is in range.
    is_range_blurred: bool,
    drone_stop_time: f32,
    pub loops: bool,
    /// Whether the truck takes the same time for each leg both ways.
    pub is_symmetric: bool,
    neighbours: Vec<Id>,
    neighbours_each: usize,
    /// The truck's and the drone's time for each leg, or nothing.
    table: Vec<[f32; 2]>,
}

impl<'a> Network<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        let (count, rules) = (instance.stops().len(), instance.rules());
        let neighbours_each = NEIGHBOURS.min(count - 1);
        let (mut stops, nearest) = nearest(instance, neighbours_each);
        stops.sort_by_key(|&stop| stop != instance.depot());
        let mut ids = vec![0; count];
        (0..).zip(&stops).for_each(|(id, &stop)| ids[stop] = id);
        let mut network = Self {
            instance,
            is_for_drone: stops.iter().map(|&stop| instance.is_for_drone(stop)).collect(),
            stride: count.next_power_of_two() as Id,
            handling: (rules.launch_time + rules.landing_time) as f32,
            is_limited: rules.longest_legs().is_finite(),
            longest_legs: (rules.longest_legs() * LEEWAY) as f32,
            longest_drive: (rules.longest_drive() * LEEWAY) as f32,
            is_range_blurred: rules.round_down && rules.range.is_finite(),
            drone_stop_time: rules.drone_stop_time as f32,
            loops: rules.loops,
            is_symmetric: instance.is_symmetric(),
            neighbours: stops.iter().flat_map(|&stop| &nearest[stop]).map(|&n| ids[n]).collect(),
            neighbours_each,
            table: Vec::new(),
            stops,
            ids,
        };
        if count <= MOST_TABLED {
            let legs = (0..count).flat_map(|from| (0..count).map(move |to| (from, to)));
            network.table = legs
                .map(|(a, b)| [network.work_out::<TRUCK>(a, b), network.work_out::<DRONE>(a, b)])
                .collect();
        }
        network
    }

    pub fn len(&self) -> usize {
        self.stops.len()
    }

    /// The mean driving time from a stop to the second nearest of those that lie elsewhere.
    pub fn typical_leg(&self) -> f64 {
        let stop_time = self.instance.rules().truck_stop_time as f32;
        let of = |stop: Id| {
            let legs = self.neighbours(stop).iter().map(|&to| self.drive(stop, to) - stop_time);
            f64::from(legs.filter(|&leg| leg > 0.0).take(2).last().unwrap_or_default())
        };
        (0..self.len() as Id).map(of).sum::<f64>() / self.len() as f64
    }

    /// The first visit to the same stop.
    #[inline(always)]
    pub fn stop_of(&self, visit: Id) -> Id {
        visit & (self.stride - 1)
    }

    /// The nearest other stops, nearest first.
    #[inline(always)]
    pub fn neighbours(&self, visit: Id) -> &[Id] {
        let each = self.neighbours_each;
        &self.neighbours[self.stop_of(visit) as usize * each..][..each]
    }

    #[inline(always)]
    pub fn drive(&self, from: Id, to: Id) -> f32 {
        self.time::<TRUCK>(from, to)
    }

    /// A leg's mean time over both ways. The stop times in it add the same to every tour.
    #[inline(always)]
    pub fn drive_either_way(&self, a: Id, b: Id) -> f32 {
        match self.is_symmetric {
            // The depot has the lowest id, so this way always ends at a customer.
            true => self.drive(a.min(b), a.max(b)),
            false => 0.5 * (self.drive(a, b) + self.drive(b, a)),
        }
    }

    #[inline(always)]
    pub fn fly(&self, from: Id, to: Id) -> f32 {
        self.time::<DRONE>(from, to)
    }

    /// The time of an operation with a flight of two `legs`: infinite if it is too long.
    #[inline(always)]
    pub fn operation(&self, truck: f32, legs: f32) -> f32 {
        let drone = legs + self.drone_stop_time;
        let time = self.handling + if truck > drone { truck } else { drone };
        if !self.is_limited {
            return time;
        }
        // Without branches, which could not be predicted.
        let is_allowed = (legs <= self.longest_legs) & (truck <= self.longest_drive);
        std::hint::select_unpredictable(is_allowed, time, f32::INFINITY)
    }

    /// The checks of a flight that [`operation`](Self::operation) is too coarse for. `driven` is
    /// the truck's time, without the rounding that a long sum of `f32`s gathers.
    #[inline(always)]
    pub fn allows_flight(&self, launch: Id, flown: Id, landing: Id, driven: f64) -> bool {
        let stop = |visit: Id| self.stops[self.stop_of(visit) as usize];
        self.may_fly_between(launch, landing)
            && driven <= f64::from(self.longest_drive)
            && (!self.is_range_blurred
                || self.instance.is_in_range(stop(launch), stop(flown), stop(landing)))
    }

    #[inline(always)]
    pub fn may_fly_between(&self, launch: Id, landing: Id) -> bool {
        self.loops || self.stop_of(launch ^ landing) != 0
    }

    #[inline(always)]
    fn time<const VEHICLE: usize>(&self, from: Id, to: Id) -> f32 {
        let (from, to) = (self.stop_of(from) as usize, self.stop_of(to) as usize);
        match self.table.get(from * self.len() + to) {
            Some(times) => times[VEHICLE],
            None => self.work_out::<VEHICLE>(from, to),
        }
    }

    #[inline(never)]
    fn work_out<const VEHICLE: usize>(&self, from: usize, to: usize) -> f32 {
        let time = if VEHICLE == TRUCK { Instance::truck_time } else { Instance::drone_time };
        time(self.instance, self.stops[from], self.stops[to]) as f32
    }
}

/// All the stops, with near ones together where that is known; and each stop's `count` nearest.
pub(crate) fn nearest(instance: &Instance, count: usize) -> (Vec<usize>, Vec<Vec<usize>>) {
    let stops = 0..instance.stops().len();
    let Some(points) = instance.embedded().filter(|_| stops.len() > 200) else {
        let of = |stop: usize| {
            let both_ways = |to| instance.truck_time(stop, to).min(instance.truck_time(to, stop));
            let others = stops.clone().filter(|&other| other != stop);
            // The bits of numbers that are not negative sort as they do.
            let mut others: Vec<_> = others.map(|to| (both_ways(to).abs().to_bits(), to)).collect();
            if count < others.len() {
                others.select_nth_unstable(count);
                others.truncate(count);
            }
            others.sort_unstable();
            others.iter().map(|other| other.1).collect()
        };
        return (
            stops.clone().collect(),
            stops.clone().into_par_iter().with_min_len(256).map(of).collect(),
        );
    };
    // A tree cannot tell equal points apart, and would compare each of them with all the others.
    let mut sorted: Vec<_> = stops.collect();
    sorted.sort_by_key(|&stop| points[stop].map(f64::to_bits));
    let heaps = sorted.chunk_by(|&a, &b| points[a] == points[b]);
    let tree =
        RTree::bulk_load(heaps.map(|heap| GeomWithData::new(points[heap[0]], heap)).collect());
    let of = |stop: usize| {
        let near = tree.nearest_neighbor_iter(points[stop]).flat_map(|heap| {
            let (earlier, later) = heap.data.split_at(heap.data.partition_point(|&s| s < stop));
            later.iter().chain(earlier).copied()
        });
        near.filter(|&other| other != stop).take(count).collect()
    };
    let order = tree.iter().flat_map(|heap| heap.data).copied().collect();
    (order, (0..points.len()).into_par_iter().map(of).collect())
}

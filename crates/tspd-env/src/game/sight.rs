//! What a vehicle sees, in numbers that do not depend on an instance's units, place or size.

use super::{Delivery, Vehicle};
use crate::search::nearest;
use crate::{Instance, Point};

/// The numbers in [`Sight::stop`], [`Sight::summary`] and [`Sight::choice`].
pub(crate) const STOP_FEATURES: usize = 5;
pub(crate) const SUMMARY_FEATURES: usize = 12;
pub(crate) const CHOICE_FEATURES: usize = 14;

/// Times count in about the leg between two near stops, and this many is as good as any more.
const FAR: f32 = 4.0;
const NEIGHBOURS: usize = 8;

/// A change of view, for training.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View {
    pub scale: f64,
    pub is_mirrored: bool,
}

impl View {
    pub const PLAIN: Self = Self { scale: 1.0, is_mirrored: false };
}

#[derive(Clone, Debug)]
pub(crate) struct Sight {
    /// In the unit square, flipped to bring the depot near the origin.
    pub points: Vec<[f32; 2]>,
    /// What turns a time into a feature, and an offset between `points`.
    per_time: f64,
    per_offset: f32,
    /// The truck's and the drone's time for each leg, as features.
    times: Vec<[f32; 2]>,
    neighbours: Vec<Vec<usize>>,
    depot: usize,
}

impl Sight {
    pub fn new(instance: &Instance, view: View) -> Self {
        let (points, depot) = (instance.flat_points(), instance.depot());
        let [low, high] = crate::space::bounds(&points);
        let side = (high[0] - low[0]).max(high[1] - low[1]).max(f64::MIN_POSITIVE);
        let framed = |point: &Point| {
            let along = |axis: usize| {
                let is_flipped = points[depot][axis] > low[axis].midpoint(high[axis]);
                let offset =
                    if is_flipped { high[axis] - point[axis] } else { point[axis] - low[axis] };
                (offset / side * view.scale) as f32
            };
            if view.is_mirrored { [1, 0] } else { [0, 1] }.map(along)
        };
        let framed: Vec<_> = points.iter().map(framed).collect();

        // A matrix has no speed, so measure one on the legs from the depot.
        let stops = 0..points.len();
        let length = |stop: usize| {
            f64::from(
                (framed[stop][0] - framed[depot][0]).hypot(framed[stop][1] - framed[depot][1]),
            )
        };
        let time: f64 = stops.clone().map(|stop| instance.truck_time(stop, depot)).sum();
        let per_offset = (points.len() as f64).sqrt() / 2.0;
        let per_time = per_offset * stops.clone().map(length).sum::<f64>() / time.max(1e-30);
        let leg = |from, to| {
            [instance.truck_time(from, to), instance.drone_time(from, to)]
                .map(|t| (t * per_time).min(1e4) as f32)
        };
        let times =
            stops.clone().flat_map(|from| stops.clone().map(move |to| leg(from, to))).collect();
        let neighbours = nearest(instance, NEIGHBOURS.min(points.len() - 1)).1;
        Self { points: framed, per_time, per_offset: per_offset as f32, times, neighbours, depot }
    }

    #[inline]
    pub fn drive(&self, from: usize, to: usize) -> f32 {
        self.times[from * self.points.len() + to][0]
    }

    #[inline]
    fn fly(&self, from: usize, to: usize) -> f32 {
        self.times[from * self.points.len() + to][1]
    }

    /// What never changes about a stop.
    pub fn stop(&self, instance: &Instance, stop: usize) -> [f32; STOP_FEATURES] {
        let [x, y] = self.points[stop].map(|coordinate| 4.0 * coordinate - 2.0);
        let [is_depot, is_for_drone] = [stop == self.depot, instance.is_for_drone(stop)].map(flag);
        [x, y, is_depot, is_for_drone, (self.drive(stop, self.depot) / self.per_offset).min(FAR)]
    }

    /// The state of both vehicles.
    pub fn summary(&self, delivery: &Delivery) -> [f32; SUMMARY_FEATURES] {
        let (rules, truck) = (delivery.instance().rules(), delivery.truck);
        let [outward, driven, limit] = [
            delivery.flight.map_or(0.0, |flight| flight.outward),
            delivery.driven,
            rules.longest_legs().min(1e30),
        ]
        .map(|time| (time * self.per_time) as f32);
        let lag = self.lag(delivery, truck, 0.0);
        [
            flag(delivery.turn == Some(Vehicle::Truck)),
            flag(delivery.flight.is_some()),
            outward,
            driven,
            (outward - driven).max(0.0),
            lag.max(0.0),
            (-lag).max(0.0),
            (limit - outward).min(FAR) / FAR - 1.0,
            2.0 * delivery.open as f32 / self.points.len() as f32,
            2.0 / (1.0 + delivery.open as f32),
            self.drive(truck, self.depot) / self.per_offset,
            (2.0 * rules.truck_speed / rules.drone_speed) as f32 - 1.0,
        ]
        .map(|feature| feature.min(FAR))
    }

    /// What pointing at `stop` would mean. The first number is 1.
    #[inline]
    pub fn choice(&self, delivery: &Delivery, stop: usize) -> [f32; CHOICE_FEATURES] {
        let (truck, is_trucks_turn) = (delivery.truck, delivery.turn == Some(Vehicle::Truck));
        let customer = delivery.flight.map(|flight| flight.customer);
        let drive = self.drive(truck, stop);
        let lag = if is_trucks_turn { self.lag(delivery, stop, drive) } else { 0.0 };
        let mut open = self.neighbours[stop].iter().filter(|&&near| delivery.is_open[near]);
        let [nearest, second] =
            [open.next(), open.next()].map(|near| near.map_or(2.0, |&near| self.drive(stop, near)));
        let [x, y] = [0, 1]
            .map(|axis| (self.points[stop][axis] - self.points[truck][axis]) * self.per_offset);
        [
            1.0,
            drive,
            x,
            y,
            customer.map_or(0.0, |customer| self.fly(customer, stop)),
            lag.max(0.0),
            (-lag).max(0.0),
            flag(delivery.flight.is_some_and(|flight| !delivery.is_in_range(flight, stop))),
            flag(customer == Some(stop)),
            flag(stop == truck),
            flag(is_trucks_turn),
            nearest,
            second,
            self.drive(stop, self.depot) - self.drive(truck, self.depot),
        ]
        .map(|feature| feature.clamp(-FAR, FAR))
    }

    /// How long the truck would wait for the drone at `landing`, after driving `further`.
    #[inline]
    fn lag(&self, delivery: &Delivery, landing: usize, further: f32) -> f32 {
        delivery.flight.map_or(0.0, |flight| {
            let ahead =
                flight.outward + delivery.instance().rules().drone_stop_time - delivery.driven;
            (ahead * self.per_time) as f32 + self.fly(flight.customer, landing) - further
        })
    }
}

fn flag(is_so: bool) -> f32 {
    u8::from(is_so).into()
}

//! Puts a stop back where it costs least, on either vehicle.

use super::network::{DEPOT, Id};
use super::route::{Role, Route, Visit};

/// A new flight spans at most this many legs. Later insertions may add more.
const LONGEST_SPAN: usize = 16;
/// The legs at further neighbours are listed until there are this many.
const LEGS_TRIED: usize = 6;

#[derive(Clone, Copy)]
enum Placement {
    /// On the truck, in the leg from a visit. Any flight over that leg stays.
    Drive(Id),
    /// Likewise, but the flight lands at the new stop.
    DriveAndLand(Id),
    /// Likewise, but the flight takes off from the new stop.
    DriveAndLaunch(Id),
    /// A flight over the free legs between two visits.
    Fly(Id, Id),
    /// A flight up to a visit inside an operation, whose own flight then starts there.
    FlyBefore(Id),
    /// A flight from a visit inside an operation, whose own flight then ends there.
    FlyAfter(Id),
    /// A flight from a visit and back, while the truck waits.
    Wait(Id),
}

struct Cheapest {
    price: f32,
    placement: Option<Placement>,
    blinks: u64,
}

impl Cheapest {
    #[inline(always)]
    fn offer(&mut self, price: f32, placement: Placement) {
        if price < self.price {
            self.blinks = self.blinks.rotate_right(1);
            if self.blinks & 1 == 0 || self.placement.is_none() {
                (self.price, self.placement) = (price, Some(placement));
            }
        }
    }
}

/// How insertions are priced in one attempt.
#[derive(Clone, Copy)]
pub(super) struct Taste {
    /// Whether the drone is used at all.
    pub flies: bool,
    /// The share of a free leg's time that is counted. Below 1, it leaves room for later flights.
    pub free_share: f32,
    /// Each set bit overlooks one better placement. Some tours cannot be built greedily in any order.
    pub blinks: u64,
}

pub(super) struct Inserter {
    /// Visits whose legs are always tried: those around the latest holes.
    pub gaps: Vec<Id>,
    legs: Vec<Id>,
    /// When each visit's leg was last listed.
    listed: Vec<u32>,
    now: u32,
}

impl Inserter {
    pub fn new(route: &Route) -> Self {
        Self { gaps: Vec::new(), legs: Vec::new(), listed: vec![0; route.capacity()], now: 0 }
    }

    /// Inserts an absent stop, or a repeated visit. Returns whether there was a place for it.
    pub fn insert(&mut self, route: &mut Route, stop: Id, taste: Taste) -> bool {
        self.list_legs(route, stop);
        let network = route.network;
        let flies = taste.flies && stop < network.stride && network.is_for_drone[stop as usize];
        let mut cheapest = Cheapest { price: f32::INFINITY, placement: None, blinks: taste.blinks };
        for &from in &self.legs {
            let visit = &route[from];
            // A repeated visit beside its twin would change nothing.
            if stop >= network.stride
                && [from, visit.next].iter().any(|&end| network.stop_of(end ^ stop) == 0)
            {
                continue;
            }
            match visit.is_free() {
                true => offer_free_leg(route, from, stop, flies, taste, &mut cheapest),
                false => offer_flown_leg(route, from, stop, flies, taste, &mut cheapest),
            }
            if flies && network.loops && visit.launch == from {
                let price =
                    network.operation(0.0, network.fly(from, stop) + network.fly(stop, from));
                if price < cheapest.price && route.spare_repeat(from).is_some() {
                    cheapest.offer(price, Placement::Wait(from));
                }
            }
        }
        cheapest.placement.map(|placement| place(route, stop, placement)).is_some()
    }

    /// The legs at the stop's neighbours and the gaps; without any, the whole ring.
    #[inline(always)]
    fn list_legs(&mut self, route: &Route, stop: Id) {
        self.now = self.now.wrapping_add(1);
        let neighbours = route.network.neighbours(stop);
        self.legs.resize(2 * neighbours.len() + self.gaps.len() + 1, 0);
        let mut count = 0;
        // Without branches, which could not be predicted.
        let mut list = |id: Id, is_wanted: bool| {
            let is_new = self.listed[id as usize] != self.now;
            self.listed[id as usize] = if is_wanted { self.now } else { self.listed[id as usize] };
            self.legs[count] = id;
            count += usize::from(is_new & is_wanted & !route[id].is_frozen);
            count
        };
        self.gaps.iter().for_each(|&gap| _ = list(gap, route[gap].role == Role::Truck));
        for &near in neighbours {
            let visit = &route[near];
            list(near, visit.role == Role::Truck);
            if list(visit.previous, visit.role == Role::Truck) >= LEGS_TRIED {
                break;
            }
        }
        self.legs.truncate(count);
        if count == 0 {
            self.legs.extend(route.ring(DEPOT).filter(|&id| !route[id].is_frozen));
        }
    }
}

#[inline(always)]
fn offer_free_leg(
    route: &Route,
    from: Id,
    stop: Id,
    flies: bool,
    taste: Taste,
    cheapest: &mut Cheapest,
) {
    let (network, mut visit) = (route.network, &route[from]);
    let detour = network.drive(from, stop) + network.drive(stop, visit.next) - visit.leg;
    cheapest.offer(taste.free_share * detour, Placement::Drive(from));
    if !flies {
        return;
    }
    let (outward, mut truck) = (network.fly(from, stop), 0.0);
    for _ in 0..LONGEST_SPAN {
        let landing = visit.next;
        truck += visit.leg;
        let time = network.operation(truck, outward + network.fly(stop, landing));
        if network.may_fly_between(from, landing) {
            cheapest.offer(time - taste.free_share * truck, Placement::Fly(from, landing));
        }
        visit = &route[landing];
        let is_truck_bound = time <= truck + network.handling;
        if is_truck_bound || !visit.is_free() || visit.is_frozen || landing == DEPOT {
            break;
        }
    }
}

#[inline(always)]
fn offer_flown_leg(
    route: &Route,
    from: Id,
    stop: Id,
    flies: bool,
    taste: Taste,
    cheapest: &mut Cheapest,
) {
    let network = route.network;
    let Visit { next, launch, landing, flown, before, leg, after, outward, homeward, cost, .. } =
        route[from];
    let (first, second) = (before + network.drive(from, stop), network.drive(stop, next) + after);
    cheapest.offer(
        network.operation(first + second, outward + homeward) - cost,
        Placement::Drive(from),
    );
    let landed = network.operation(first, outward + network.fly(flown, stop));
    cheapest.offer(landed + taste.free_share * second - cost, Placement::DriveAndLand(from));
    let launched = network.operation(second, network.fly(stop, flown) + homeward);
    cheapest.offer(launched + taste.free_share * first - cost, Placement::DriveAndLaunch(from));
    if flies && launch != from {
        let new = network.operation(before, network.fly(launch, stop) + network.fly(stop, from));
        let old = network.operation(leg + after, network.fly(from, flown) + homeward);
        cheapest.offer(new + old - cost, Placement::FlyBefore(from));
        let old = network.operation(before, outward + network.fly(flown, from));
        let new =
            network.operation(leg + after, network.fly(from, stop) + network.fly(stop, landing));
        cheapest.offer(new + old - cost, Placement::FlyAfter(from));
    }
}

fn place(route: &mut Route, stop: Id, placement: Placement) {
    use Placement::*;
    match placement {
        Fly(launch, landing) => route.fly(launch, stop, landing),
        Drive(from) | DriveAndLand(from) | DriveAndLaunch(from) => {
            let Visit { launch, landing, .. } = route[from];
            let flown = route.ground(from);
            route.drive_through(from, stop);
            match (flown, placement) {
                (Some(flown), DriveAndLand(_)) => route.fly(launch, flown, stop),
                (Some(flown), DriveAndLaunch(_)) => route.fly(stop, flown, landing),
                (Some(flown), _) => route.fly(launch, flown, landing),
                (None, _) => {}
            }
        }
        FlyBefore(meeting) | FlyAfter(meeting) => {
            let Visit { launch, landing, flown, .. } = route[meeting];
            let [first, second] =
                if let FlyBefore(_) = placement { [stop, flown] } else { [flown, stop] };
            route.ground(meeting);
            route.fly(launch, first, meeting);
            route.fly(meeting, second, landing);
        }
        Wait(at) => {
            let repeat = route.claim_repeat(at).expect("it was offered only with room for one");
            let (landing, flown) = (route[at].landing, route.ground(at));
            route.drive_through(at, repeat);
            route.fly(at, stop, repeat);
            if let Some(flown) = flown {
                route.fly(repeat, flown, landing);
            }
        }
    }
}

//! A tour as a ring of the truck's visits, which can be changed in place and changed back.

use std::ops::Index;

use super::network::{DEPOT, Id, Network};
use crate::{Operation, Tour};

pub(super) const NONE: Id = Id::MAX;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Role {
    #[default]
    Absent,
    Truck,
    Drone,
}

/// A truck's visit describes the leg that leaves it, and repeats what pricing needs of that leg's
/// operation. A leg without a flight is an operation of its own, and is called free.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Visit {
    pub role: Role,
    /// In the part of the ring that another thread works on.
    pub is_frozen: bool,
    /// On a stop's first visit: bit k says that the visit k strides further exists.
    pub repeats: u32,
    pub previous: Id,
    pub next: Id,
    /// The operation's first visit. A drone's customer has only this and its role.
    pub launch: Id,
    pub landing: Id,
    /// The drone's customer, or [`NONE`].
    pub flown: Id,
    /// The truck's times in the operation: up to this leg, on it, and after it.
    pub before: f32,
    pub leg: f32,
    pub after: f32,
    /// The drone's two legs.
    pub outward: f32,
    pub homeward: f32,
    /// The whole operation's time.
    pub cost: f32,
}

impl Visit {
    #[inline(always)]
    pub fn is_free(&self) -> bool {
        self.flown == NONE
    }
}

/// Visits as they once were, and which have changed since.
#[derive(Clone)]
struct Memory {
    visits: Vec<Visit>,
    cost: f64,
    changed: Vec<Id>,
    is_changed: Vec<bool>,
}

impl Memory {
    #[inline(always)]
    fn note(&mut self, id: Id) {
        if !std::mem::replace(&mut self.is_changed[id as usize], true) {
            self.changed.push(id);
        }
    }

    /// The changed ids, which from now on count as unchanged.
    #[inline(always)]
    fn settle(&mut self, mut visit: impl FnMut(usize, &mut Visit)) {
        for id in self.changed.drain(..) {
            self.is_changed[id as usize] = false;
            visit(id as usize, &mut self.visits[id as usize]);
        }
    }
}

#[derive(Clone)]
pub(super) struct Route<'a> {
    pub network: &'a Network<'a>,
    pub cost: f64,
    visits: Vec<Visit>,
    accepted: Memory,
    best: Memory,
}

impl Index<Id> for Route<'_> {
    type Output = Visit;

    #[inline(always)]
    fn index(&self, id: Id) -> &Visit {
        &self.visits[id as usize]
    }
}

impl<'a> Route<'a> {
    /// The depot alone.
    pub fn new(network: &'a Network) -> Self {
        let rules = network.instance.rules();
        let visits_each =
            if rules.loops || rules.revisits { (8192 / network.stride).clamp(4, 32) } else { 1 };
        let visits = vec![Visit::default(); (visits_each * network.stride) as usize];
        let is_changed = vec![false; visits.len()];
        let memory =
            Memory { visits: visits.clone(), cost: f64::INFINITY, changed: Vec::new(), is_changed };
        let mut route = Self { network, cost: 0.0, visits, accepted: memory.clone(), best: memory };
        route.link(DEPOT, DEPOT);
        route
    }

    /// The route of a `tour` that visits no stop twice.
    pub fn of(network: &'a Network, tour: &Tour) -> Self {
        let (mut route, id) = (Self::new(network), |stop: usize| network.ids[stop]);
        for Operation { truck, drone } in &tour.operations {
            for leg in truck.windows(2).filter(|leg| id(leg[1]) != DEPOT) {
                route.drive_through(id(leg[0]), id(leg[1]));
            }
            if let Some(stop) = *drone {
                route.fly(id(truck[0]), id(stop), id(truck[truck.len() - 1]));
            }
        }
        route.accept();
        route
    }

    /// One more than the largest id.
    pub fn capacity(&self) -> usize {
        self.visits.len()
    }

    /// The truck's visits, once round from `first`.
    pub fn ring(&self, first: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(first), move |&at| Some(self[at].next).filter(|&at| at != first))
    }

    /// A copy in which only the legs from `visits` may change.
    pub fn share(&self, visits: &[Id]) -> Self {
        let mut share = self.clone();
        self.ring(DEPOT).for_each(|id| share.edit(id).is_frozen = true);
        visits.iter().for_each(|&id| share.edit(id).is_frozen = false);
        share.accept();
        share
    }

    /// Takes over the legs of each [`share`](Self::share), from its first visit on.
    pub fn join(&mut self, shares: &[(Id, Self)]) {
        for id in self.ring(DEPOT).collect::<Vec<_>>() {
            *self.edit(id) = Visit::default();
        }
        self.cost += shares.iter().map(|(_, share)| share.cost - self.cost).sum::<f64>();
        for (first, share) in shares {
            for id in share.ring(*first).take_while(|&id| !share[id].is_frozen) {
                let visit = share[id];
                *self.edit(id) = Visit { repeats: 0, ..visit };
                if !visit.is_free() {
                    *self.edit(visit.flown) = share[visit.flown];
                }
            }
        }
        for id in self.ring(DEPOT).collect::<Vec<_>>() {
            self.edit(self[id].next).previous = id;
            self.edit(self.network.stop_of(id)).repeats |= (1 << (id / self.network.stride)) & !1;
        }
        self.accept();
    }

    #[inline(always)]
    pub fn edit(&mut self, id: Id) -> &mut Visit {
        self.accepted.note(id);
        &mut self.visits[id as usize]
    }

    /// Puts a free leg in place of the free one, if any, that leaves `from`.
    #[inline(always)]
    pub fn link(&mut self, from: Id, to: Id) {
        let leg = self.network.drive(from, to);
        self.cost += f64::from(leg) - f64::from(self[from].leg);
        let visit = self.edit(from);
        (visit.role, visit.next, visit.leg) = (Role::Truck, to, leg);
        Self::make_free(from, visit);
        self.edit(to).previous = from;
    }

    /// Has the free leg from `from` pass through `visit`.
    pub fn drive_through(&mut self, from: Id, visit: Id) {
        self.link(visit, self[from].next);
        self.link(from, visit);
    }

    /// Takes a visit from between two free legs.
    pub fn bypass(&mut self, id: Id) {
        let Visit { previous, next, leg, .. } = self[id];
        self.link(previous, next);
        self.cost -= f64::from(leg);
        let visit = self.edit(id);
        (visit.role, visit.leg) = (Role::Absent, 0.0);
        let stop = self.network.stop_of(id);
        self.edit(stop).repeats &= !(1 << (id / self.network.stride));
    }

    /// Makes the free legs from `launch` to `landing` one operation, with a flight to `flown`.
    pub fn fly(&mut self, launch: Id, flown: Id, landing: Id) {
        let (mut at, mut truck) = (launch, 0.0);
        let mut driven = 0.0;
        loop {
            let Visit { next, leg, .. } = self[at];
            driven += f64::from(leg);
            (at, truck, self.cost) = (next, truck + leg, self.cost - f64::from(leg));
            if at == landing {
                break;
            }
        }
        let (outward, homeward) =
            (self.network.fly(launch, flown), self.network.fly(flown, landing));
        let cost = match self.network.allows_flight(launch, flown, landing, driven) {
            true => self.network.operation(truck, outward + homeward),
            false => f32::INFINITY,
        };
        self.cost += f64::from(cost);
        let customer = self.edit(flown);
        (customer.role, customer.launch) = (Role::Drone, launch);
        let (mut at, mut before) = (launch, 0.0);
        loop {
            let visit = self.edit(at);
            let after = truck - before - visit.leg;
            *visit =
                Visit { launch, landing, flown, before, after, outward, homeward, cost, ..*visit };
            (at, before) = (visit.next, before + visit.leg);
            if at == landing {
                break;
            }
        }
    }

    /// Frees every leg of the operation that the leg from `id` is in. Returns the drone's customer,
    /// which is then absent.
    #[inline]
    pub fn ground(&mut self, id: Id) -> Option<Id> {
        let Visit { launch, landing, flown, cost, .. } = self[id];
        if flown == NONE {
            return None;
        }
        self.edit(flown).role = Role::Absent;
        self.cost -= f64::from(cost);
        let mut at = launch;
        loop {
            self.cost += f64::from(self[at].leg);
            let visit = self.edit(at);
            Self::make_free(at, visit);
            at = visit.next;
            if at == landing {
                return Some(flown);
            }
        }
    }

    #[inline(always)]
    fn make_free(id: Id, visit: &mut Visit) {
        (visit.launch, visit.landing, visit.flown) = (id, visit.next, NONE);
        (visit.before, visit.after, visit.cost) = (0.0, 0.0, visit.leg);
    }

    /// The id for one more visit to the stop of `visit`, if it may have one.
    #[inline]
    pub fn spare_repeat(&self, visit: Id) -> Option<Id> {
        let stop = self.network.stop_of(visit);
        let id = stop + (self[stop].repeats | 1).trailing_ones() * self.network.stride;
        // Only the thread that has a stop's first visit knows which of its ids are taken.
        ((id as usize) < self.visits.len() && !self[stop].is_frozen).then_some(id)
    }

    /// Takes the [`spare_repeat`](Self::spare_repeat).
    pub fn claim_repeat(&mut self, visit: Id) -> Option<Id> {
        let id = self.spare_repeat(visit)?;
        self.edit(self.network.stop_of(id)).repeats |= 1 << (id / self.network.stride);
        Some(id)
    }

    /// Whether the changes since the last accepted route have the truck come back to a stop. While
    /// it only waits, it has as many legs that go nowhere as repeated visits.
    pub fn has_new_revisit(&self) -> bool {
        let surplus = |id: Id, visit: &Visit| match visit.role {
            Role::Truck => {
                let waits = id != visit.next && self.network.stop_of(id ^ visit.next) == 0;
                i32::from(id >= self.network.stride) - i32::from(waits)
            }
            _ => 0,
        };
        let change =
            |&id: &Id| surplus(id, &self[id]) - surplus(id, &self.accepted.visits[id as usize]);
        self.accepted.changed.iter().map(change).sum::<i32>() > 0
    }

    /// Keeps the changes.
    pub fn accept(&mut self) {
        self.accepted.cost = self.cost;
        self.accepted.settle(|id, kept| {
            *kept = self.visits[id];
            self.best.note(id as Id);
        });
        if self.cost < self.best.cost {
            self.best.cost = self.cost;
            self.best.settle(|id, kept| *kept = self.visits[id]);
        }
    }

    /// Goes back to the last accepted route.
    pub fn reject(&mut self) {
        self.cost = self.accepted.cost;
        self.accepted.settle(|id, kept| self.visits[id] = *kept);
    }

    pub fn best_cost(&self) -> f64 {
        self.best.cost
    }

    /// The cheapest of the accepted routes.
    pub fn best_tour(&self) -> Tour {
        let stop = |id: Id| self.network.stops[self.network.stop_of(id) as usize];
        let (mut tour, mut at) = (Tour::default(), DEPOT);
        loop {
            let Visit { landing, flown, .. } = self.best.visits[at as usize];
            let mut truck = vec![stop(at)];
            while truck.len() == 1 || at != landing {
                at = self.best.visits[at as usize].next;
                truck.push(stop(at));
            }
            tour.push(truck, (flown != NONE).then(|| stop(flown)));
            if at == DEPOT {
                return tour;
            }
        }
    }
}

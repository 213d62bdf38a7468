//! One attempt at a better route: ruin a small part, and recreate it.

use marl_core::Rng;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::insertion::{Inserter, Taste};
use super::network::{DEPOT, Id};
use super::route::{Role, Route, Visit};

/// The shares of attempts that reverse a stretch, for the truck alone and with the drone.
const REVERSALS: [f32; 2] = [0.8, 0.3];
/// The most stops that a ruin aims at, likewise. A small instance has smaller ruins.
const LARGEST_RUIN: [usize; 2] = [24, 12];
const LONGEST_STRING: usize = 12;
/// The neighbours toward which a stretch is reversed.
const NEAREST: usize = 6;
/// A reversal is tried if the truck loses less than this share of the cut legs: flights may win it back.
const REVERSAL_HOPE: f32 = 0.3;
/// The shares of attempts that add a revisit, and that overlook good placements.
const REVISITS: f32 = 0.15;
const CARELESS: f32 = 0.1;
/// The most by which a free leg's time is discounted; see [`Taste::free_share`].
const LARGEST_DISCOUNT: f32 = 0.3;

pub(super) struct Mover<'a> {
    pub route: Route<'a>,
    pub rng: Rng,
    /// The stops around which it works.
    pub stops: Vec<Id>,
    flies: bool,
    inserter: Inserter,
    /// What waits to be inserted.
    absent: Vec<Id>,
    stretch: Vec<(Id, Visit)>,
}

impl<'a> Mover<'a> {
    pub fn new(route: Route<'a>, flies: bool, rng: Rng) -> Self {
        let (stops, inserter) = ((0..route.network.len() as Id).collect(), Inserter::new(&route));
        Self { route, rng, stops, flies, inserter, absent: Vec::new(), stretch: Vec::new() }
    }

    /// Inserts every customer, in a random order, in a route of the depot alone.
    pub fn build(&mut self) {
        let mut customers = self.stops[1..].to_vec();
        customers.shuffle(&mut self.rng);
        for stop in customers {
            self.inserter.insert(
                &mut self.route,
                stop,
                Taste { flies: false, free_share: 1.0, blinks: 0 },
            );
        }
        self.route.accept();
    }

    /// Makes one change, and keeps it if it costs less than `allowance` more.
    pub fn attempt(&mut self, allowance: f64) {
        let (rules, ceiling) = (self.route.network.instance.rules(), self.route.cost + allowance);
        self.absent.clear();
        self.inserter.gaps.clear();
        let centre = self.stops[self.rng.random_range(..self.stops.len())];
        let kind: f32 = self.rng.random();
        if kind < REVERSALS[usize::from(self.flies)] {
            if !self.reverse(centre, allowance as f32) {
                return;
            }
        } else {
            self.ruin(centre);
            if kind > 1.0 - REVISITS && rules.revisits {
                self.call_again(centre);
            }
        }
        let is_legal = |route: &Route| rules.revisits || !rules.loops || !route.has_new_revisit();
        match self.recreate(ceiling) && is_legal(&self.route) {
            true => self.route.accept(),
            false => self.route.reject(),
        }
    }

    /// Takes out a few stops near `centre`, each with some that the truck visits next.
    fn ruin(&mut self, centre: Id) {
        let most = (self.stops.len() / 5).clamp(5, LARGEST_RUIN[usize::from(self.flies)]);
        let wanted = self.rng.random_range(1..=most);
        let longest = self.rng.random_range(1..=most.min(LONGEST_STRING));
        for &stop in [centre].iter().chain(self.route.network.neighbours(centre)) {
            let (mut at, is_forward) = (stop, self.rng.random());
            for _ in 0..self.rng.random_range(1..=longest) {
                let Visit { role, previous, next, .. } = self.route[at];
                self.remove(at);
                if role != Role::Truck {
                    break;
                }
                at = if is_forward { next } else { previous };
            }
            if self.absent.len() >= wanted {
                break;
            }
        }
    }

    /// Takes out a visit, with the flights that touch it. A stop's repeats go with its first visit.
    fn remove(&mut self, id: Id) {
        let Visit { role, launch, repeats, .. } = self.route[id];
        if role == Role::Drone && !self.route[launch].is_frozen {
            self.inserter.gaps.push(launch);
            self.absent.extend(self.route.ground(launch));
        }
        if role != Role::Truck {
            return;
        }
        let stride = self.route.network.stride;
        let repeats = (1..u32::BITS - repeats.leading_zeros()).filter(|k| repeats >> k & 1 == 1);
        let visits = repeats.map(|k| id + k * stride).chain([id]);
        let is_frozen =
            |id: Id| self.route[id].is_frozen || self.route[self.route[id].previous].is_frozen;
        if visits.clone().any(is_frozen) {
            return;
        }
        for visit in visits {
            let previous = self.route[visit].previous;
            self.absent.extend(self.route.ground(previous));
            self.absent.extend(self.route.ground(visit));
            self.inserter.gaps.push(previous);
            if visit != DEPOT {
                self.route.bypass(visit);
            }
        }
        if id != DEPOT && id < stride {
            self.absent.push(id);
        }
    }

    /// Has the truck come to a stop near `centre` once more.
    fn call_again(&mut self, centre: Id) {
        let stop = self.pick_neighbour(centre);
        if self.route[stop].role == Role::Truck {
            self.absent.extend(self.route.claim_repeat(stop));
        }
    }

    fn pick_neighbour(&mut self, of: Id) -> Id {
        let neighbours = self.route.network.neighbours(of);
        neighbours[self.rng.random_range(..neighbours.len().min(NEAREST))]
    }

    /// The 2-opt move that joins `first` to a neighbour. The flights over the two cut legs become
    /// absent. Returns false if it changed nothing.
    fn reverse(&mut self, first: Id, allowance: f32) -> bool {
        let (second, is_forward) = (self.pick_neighbour(first), self.rng.random());
        let (network, route) = (self.route.network, &mut self.route);
        if route[first].role != Role::Truck || route[second].role != Role::Truck {
            return false;
        }
        let [a, b] = [first, second].map(|id| if is_forward { id } else { route[id].previous });
        let (after_a, after_b) = (route[a].next, route[b].next);
        let cut = route[a].leg + route[b].leg;
        let added = network.drive(a, b) + network.drive(after_a, after_b) - cut;
        let hope = allowance + if self.flies { REVERSAL_HOPE * cut } else { 0.0 };
        if added > hope || after_a == b || after_b == a || route[a].is_frozen || route[b].is_frozen
        {
            return false;
        }
        // Either side may turn round, so take the one whose end is found first.
        let (mut ahead, mut behind) = (after_a, after_b);
        while ahead != b && behind != a {
            if route[ahead].is_frozen && route[behind].is_frozen {
                return false;
            }
            [ahead, behind] =
                [ahead, behind].map(|at| if route[at].is_frozen { at } else { route[at].next });
        }
        let (before, last) = if ahead == b { (a, b) } else { (b, a) };

        self.absent.extend([a, b].into_iter().filter_map(|cut| route.ground(cut)));
        let (start, beyond) = (route[before].next, route[last].next);
        self.stretch.clear();
        self.stretch
            .extend(route.ring(start).take_while(|&id| id != last).map(|id| (id, route[id])));
        for &(id, _) in &self.stretch {
            route.ground(id);
        }
        route.link(before, last);
        route.link(start, beyond);
        self.stretch.iter().for_each(|&(id, old)| route.link(old.next, id));
        for &(_, old) in self.stretch.iter().filter(|(id, old)| !old.is_free() && old.launch == *id)
        {
            route.fly(old.landing, old.flown, old.launch);
        }
        self.inserter.gaps.extend([before, start]);
        true
    }

    /// Inserts all that is absent. Gives up once the cost has passed the `ceiling`.
    fn recreate(&mut self, ceiling: f64) -> bool {
        self.absent.shuffle(&mut self.rng);
        let discount = if self.flies { LARGEST_DISCOUNT * self.rng.random::<f32>() } else { 0.0 };
        let is_careless = self.rng.random::<f32>() < CARELESS;
        for &stop in &self.absent {
            let blinks = if is_careless { self.rng.random() } else { 0 };
            let taste = Taste { flies: self.flies, free_share: 1.0 - discount, blinks };
            if !self.inserter.insert(&mut self.route, stop, taste) || self.route.cost > ceiling {
                return false;
            }
        }
        self.route.cost <= ceiling
    }
}

//! A tour in the making, one move at a time.

use std::sync::Arc;

use crate::{Instance, Tour};

/// Whose move it is. As agents, the drone is 0 and the truck 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Vehicle {
    Drone,
    Truck,
}

/// The drone while it is away from the truck.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Flight {
    pub launch: usize,
    pub customer: usize,
    /// The time of its first leg.
    pub outward: f64,
}

/// The rules of the game. The drone and the truck take turns to point at a stop.
///
/// The truck points at a customer that nobody has served, or at the depot once there is none, which
/// ends the game. Wherever it is, the drone points at the truck's stop to land or stay aboard; at its
/// own customer to stay out; or at a new customer, to fly there after landing. No move leads to a
/// dead end, a loop or a revisit.
///
/// Where the truck's time counts toward a flight limit, the drone stays out only while it could land
/// at the truck's very next stop. That rules out a few legal tours.
#[derive(Clone, Debug)]
pub struct Delivery {
    instance: Arc<Instance>,
    pub(crate) turn: Option<Vehicle>,
    pub(crate) truck: usize,
    pub(crate) flight: Option<Flight>,
    /// The truck's time since the launch.
    pub(crate) driven: f64,
    pub(crate) is_open: Vec<bool>,
    pub(crate) open: usize,
    /// When the vehicles last met.
    time: f64,
    moves: Vec<usize>,
}

impl Delivery {
    /// Both vehicles at the depot, with the drone to move.
    pub fn new(instance: Arc<Instance>) -> Self {
        let (stops, truck) = (instance.stops().len(), instance.depot());
        let is_open = (0..stops).map(|stop| stop != truck).collect();
        let (turn, moves) = (Some(Vehicle::Drone), Vec::with_capacity(2 * stops));
        Self {
            instance,
            turn,
            truck,
            flight: None,
            driven: 0.0,
            is_open,
            open: stops - 1,
            time: 0.0,
            moves,
        }
    }

    /// What is being solved.
    pub fn instance(&self) -> &Arc<Instance> {
        &self.instance
    }

    /// Who moves next, or `None` at the end.
    pub fn turn(&self) -> Option<Vehicle> {
        self.turn
    }

    /// When the vehicles last met: at the end, the tour's cost.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The stops pointed at so far, the drone's first.
    pub fn moves(&self) -> &[usize] {
        &self.moves
    }

    /// Whether the vehicle to move may point at `stop`.
    pub fn allows(&self, stop: usize) -> bool {
        let is_open = self.is_open.get(stop) == Some(&true);
        match (self.turn, self.flight) {
            (None, _) => false,
            (Some(Vehicle::Truck), flight) if is_open => {
                flight.is_none_or(|flight| self.may_drive_to(stop, flight))
            }
            (Some(Vehicle::Truck), _) => self.open == 0 && stop == self.instance.depot(),
            (_, Some(flight)) if stop == flight.customer => {
                self.can_land_later(flight, self.truck, self.driven)
            }
            _ if stop != self.truck && !(is_open && self.instance.is_for_drone(stop)) => false,
            (_, Some(flight)) if !self.can_land(flight, self.truck, self.driven) => false,
            _ => stop == self.truck || self.can_land_later(self.flight_to(stop), self.truck, 0.0),
        }
    }

    /// Makes a move.
    ///
    /// # Panics
    /// If the game does not [allow](Self::allows) it.
    pub fn play(&mut self, stop: usize) {
        assert!(self.allows(stop), "{:?} may not point at stop {stop}", self.turn);
        self.moves.push(stop);
        self.open -= usize::from(std::mem::take(&mut self.is_open[stop]));
        if self.turn == Some(Vehicle::Truck) {
            self.driven += self.instance.truck_time(self.truck, stop);
            (self.truck, self.turn) =
                (stop, (stop != self.instance.depot()).then_some(Vehicle::Drone));
            if self.flight.is_none() || self.turn.is_none() {
                self.meet();
            }
            return;
        }
        if self.flight.is_none_or(|flight| flight.customer != stop) {
            self.meet();
            self.flight = (stop != self.truck).then(|| self.flight_to(stop));
        }
        self.turn = Some(Vehicle::Truck);
    }

    /// The operations so far.
    pub fn tour(&self) -> Tour {
        let (mut tour, mut truck, mut drone) = (Tour::default(), vec![self.instance.depot()], None);
        for &[pointed, next] in self.moves.as_chunks().0 {
            if drone != Some(pointed) {
                let at = truck[truck.len() - 1];
                tour.push(std::mem::replace(&mut truck, vec![at]), drone);
                drone = (pointed != at).then_some(pointed);
            }
            truck.push(next);
        }
        tour.push(truck, drone);
        tour
    }

    /// Whether the drone could fly on to `landing`, if it did not have to wait there.
    pub(crate) fn is_in_range(&self, flight: Flight, landing: usize) -> bool {
        self.can_land(flight, landing, 0.0)
    }

    /// Whether the drone may land at `landing`, once the truck has `driven` since the launch.
    fn can_land(&self, flight: Flight, landing: usize, driven: f64) -> bool {
        let rules = self.instance.rules();
        self.instance.is_in_range(flight.launch, flight.customer, landing)
            && (rules.flight_limit.is_infinite()
                || rules.allows_flight(driven, self.legs(flight, landing)))
    }

    /// The time of both legs.
    pub(crate) fn legs(&self, flight: Flight, landing: usize) -> f64 {
        flight.outward + self.instance.drone_time(flight.customer, landing)
    }

    fn flight_to(&self, customer: usize) -> Flight {
        Flight {
            launch: self.truck,
            customer,
            outward: self.instance.drone_time(self.truck, customer),
        }
    }

    /// Whether the truck's time counts toward a flight limit.
    fn is_truck_timed(&self) -> bool {
        self.instance.rules().longest_drive().is_finite()
    }

    /// Whether the drone could still land in time, if the truck drove on to `stop`.
    fn may_drive_to(&self, stop: usize, flight: Flight) -> bool {
        if !self.is_truck_timed() {
            return true;
        }
        let driven = self.driven + self.instance.truck_time(self.truck, stop);
        self.instance.rules().allows_flight(driven, 0.0)
            && (self.can_land(flight, stop, driven) || self.can_land_later(flight, stop, driven))
    }

    /// Whether a landing is left beyond the stop `truck`, which the truck reaches after `driven`.
    fn can_land_later(&self, flight: Flight, truck: usize, driven: f64) -> bool {
        let depot = self.instance.depot();
        let is_left =
            |&stop: &usize| self.is_open[stop] && stop != flight.customer && stop != truck;
        let mut customers = (0..self.is_open.len()).filter(is_left).peekable();
        if !self.is_truck_timed() {
            return (flight.launch != depot && self.is_in_range(flight, depot))
                || customers.any(|stop| self.is_in_range(flight, stop));
        }
        let can_land_next =
            |stop| self.can_land(flight, stop, driven + self.instance.truck_time(truck, stop));
        match customers.peek() {
            Some(_) => customers.any(can_land_next),
            None => flight.launch != depot && can_land_next(depot),
        }
    }

    fn meet(&mut self) {
        let driven = std::mem::take(&mut self.driven);
        self.time += match self.flight.take() {
            Some(flight) => {
                self.instance.rules().operation_time(driven, self.legs(flight, self.truck))
            }
            None => driven,
        };
    }
}

/// The moves that play a tour without loops or revisits.
pub(crate) fn moves_of(tour: &Tour) -> Vec<usize> {
    let legs = tour.operations.iter().flat_map(|operation| {
        operation.truck.windows(2).flat_map(|leg| [operation.drone.unwrap_or(leg[0]), leg[1]])
    });
    legs.collect()
}

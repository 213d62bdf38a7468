//! Instances and moves as the network's inputs.

use std::sync::Arc;

use crate::game::sight::{CHOICE_FEATURES, Sight, View};
use crate::{Delivery, Instance, Vehicle};

/// A glimpse's penalty on a stop that has been served.
const HIDDEN: f32 = 1e6;

/// An instance as the network sees it.
pub(super) struct Board {
    pub instance: Arc<Instance>,
    pub sight: Sight,
}

impl Board {
    pub fn new(instance: Arc<Instance>, view: View) -> Self {
        Self { sight: Sight::new(&instance, view), instance }
    }

    pub fn stops(&self) -> usize {
        self.instance.stops().len()
    }

    pub fn start(&self) -> Delivery {
        Delivery::new(self.instance.clone())
    }

    pub fn features(&self) -> impl Iterator<Item = f32> {
        (0..self.stops()).flat_map(|stop| self.sight.stop(&self.instance, stop))
    }

    pub fn distances(&self) -> impl Iterator<Item = f32> {
        (0..self.stops())
            .flat_map(move |from| (0..self.stops()).map(move |to| self.sight.drive(from, to)))
    }
}

/// The moments before some moves: instance by instance, play by play, step by step.
pub(super) struct Moves {
    /// Of each play: 1, or an even number from the first move on.
    pub steps: usize,
    pub first_mover: Vehicle,
    /// The truck's stop and the drone's, counted through all the instances.
    pub places: Vec<usize>,
    pub summaries: Vec<f32>,
    pub penalties: Vec<f32>,
    pub choices: Vec<f32>,
}

impl Moves {
    pub fn new(plays: usize, steps: usize, stops: usize, first_mover: Vehicle) -> Self {
        let (places, summaries) = Default::default();
        let [penalties, choices] =
            [1, CHOICE_FEATURES].map(|each| Vec::with_capacity(plays * steps * stops * each));
        Self { steps, first_mover, places, summaries, penalties, choices }
    }

    /// Adds a moment of a play on the `index`th board. After its end, only the depot is allowed,
    /// which is then certain and teaches nothing.
    pub fn push(&mut self, index: usize, board: &Board, delivery: &Delivery) {
        let (stops, depot, sight) = (board.stops(), board.instance.depot(), &board.sight);
        let drone = delivery.flight.map_or(delivery.truck, |flight| flight.customer);
        self.places.extend([delivery.truck, drone].map(|stop| index * stops + stop));
        self.summaries.extend(sight.summary(delivery));
        let is_ahead = |stop: usize| delivery.is_open[stop] || stop == depot;
        let penalty =
            |stop| if is_ahead(stop) { sight.drive(delivery.truck, stop) } else { HIDDEN };
        self.penalties.extend((0..stops).map(penalty));
        for stop in 0..stops {
            let is_allowed = delivery.allows(stop) || (delivery.turn().is_none() && stop == depot);
            self.choices.extend(if is_allowed { sight.choice(delivery, stop) } else { [0.0; _] });
        }
    }
}

//! Routing as a game of `marl-core`'s contract, on random instances.

mod delivery;
mod planner;
pub(crate) mod sight;
mod task;

use std::sync::{Arc, OnceLock};

use marl_core::game::{ActionSpace, Actions, Attention, Observation, ObservationSpace};
use marl_core::game::{Outcome, Rewards, Score, Status, Team};
use marl_core::scene::{Colour, Scene};
use marl_core::{Game, Rng};

pub(crate) use delivery::moves_of;
pub use delivery::{Delivery, Vehicle};
#[cfg(feature = "learn")]
pub(crate) use planner::Plans;
use sight::{CHOICE_FEATURES, STOP_FEATURES, SUMMARY_FEATURES, Sight, View};
pub use task::{MOST_NODES, Training, Tspd};

/// A [`Delivery`] on a new random instance in each episode. Both agents pay for the time that passes.
///
/// An agent sees the state of both vehicles, and a node for each stop that it may point at.
#[derive(Clone, Debug)]
pub struct TspdGame {
    task: Tspd,
    delivery: Delivery,
    /// Planners never ask for it.
    sight: OnceLock<Sight>,
}

impl TspdGame {
    /// The episode so far.
    pub fn delivery(&self) -> &Delivery {
        &self.delivery
    }
}

impl Game for TspdGame {
    fn teams(&self) -> Vec<Team> {
        let nodes = self.task.nodes;
        let observation =
            ObservationSpace::entities(SUMMARY_FEATURES, nodes, STOP_FEATURES + CHOICE_FEATURES);
        vec![Team::new(2, observation.named("tspd/1"), ActionSpace::Discrete(nodes))]
    }

    fn reset(&mut self, rng: &mut Rng) {
        self.delivery = Delivery::new(Arc::new(self.task.instance(rng)));
        self.sight.take();
    }

    fn observe(&self, _: usize, observation: &mut Observation) {
        let (delivery, instance) = (&self.delivery, self.delivery.instance());
        let sight = self.sight.get_or_init(|| Sight::new(instance, View::PLAIN));
        observation.own().copy_from_slice(&sight.summary(delivery));
        for stop in (0..self.task.nodes).filter(|&stop| delivery.allows(stop)) {
            let (fixed, changing) = observation.node(stop).split_at_mut(STOP_FEATURES);
            fixed.copy_from_slice(&sight.stop(instance, stop));
            changing.copy_from_slice(&sight.choice(delivery, stop));
        }
    }

    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, _: &mut Rng) -> Outcome {
        let before = self.delivery.time();
        if let Some(vehicle) = self.delivery.turn() {
            self.delivery.play(actions.discrete(vehicle as usize));
        }
        (0..2).for_each(|agent| rewards.add(agent, (before - self.delivery.time()) as f32));
        if self.delivery.turn().is_some() { Outcome::Running } else { Outcome::Terminated }
    }

    fn status(&self, agent: usize) -> Status {
        let is_its_turn = self.delivery.turn().is_some_and(|vehicle| vehicle as usize == agent);
        if is_its_turn { Status::Acting } else { Status::Waiting }
    }

    fn allows(&self, _: usize, action: usize) -> bool {
        self.delivery.allows(action)
    }

    fn scores(&self) -> Vec<Score> {
        let flights =
            self.delivery.tour().operations.iter().filter(|op| op.drone.is_some()).count();
        vec![
            Score::mean("mean_cost", self.delivery.time()),
            Score::mean("mean_flights", flights as f64),
        ]
    }

    fn scene(&self, _: &Attention) -> Option<Scene> {
        let (delivery, instance) = (&self.delivery, self.delivery.instance());
        let (point, [truck, drone]) =
            (|stop: usize| instance.stops()[stop].point, [0, 1].map(Colour::Team));
        let mut scene =
            Scene::new(format!("time {:.1}, {} to serve", delivery.time(), delivery.open));
        for stop in 0..self.task.nodes {
            scene
                .disc(point(stop), 0.9, Colour::Neutral)
                .faded(if delivery.is_open[stop] { 1.0 } else { 0.3 })
                .named("stops");
        }
        let flying = delivery.flight.map(|flight| (flight.launch, flight.customer));
        for operation in delivery.tour().operations {
            for leg in operation.truck.windows(2) {
                scene.line(point(leg[0]), point(leg[1]), truck).named("truck");
            }
            if let Some(customer) =
                operation.drone.filter(|&customer| flying.is_none_or(|out| out.1 != customer))
            {
                for end in [operation.truck[0], operation.truck[operation.truck.len() - 1]] {
                    scene.line(point(end), point(customer), drone).named("drone");
                }
            }
        }
        if let Some((launch, customer)) = flying {
            scene.line(point(launch), point(customer), drone).named("drone");
        }
        scene.disc(point(delivery.truck), 1.6, truck).named("truck");
        scene.cross(point(flying.map_or(delivery.truck, |out| out.1)), drone).named("drone");
        Some(scene)
    }
}

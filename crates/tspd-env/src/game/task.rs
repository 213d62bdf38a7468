//! The task `tspd`: its settings, instances, scenarios and policies.

use std::sync::Arc;

use marl_core::settings::{Section, within};
use marl_core::{Contender, Error, Result, Rng, Scenario, Task};
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use super::planner::Searcher;
use super::{Delivery, TspdGame};
use crate::{FlightTime, Instance, Rules, Space, Stop};

/// The most stops in the game, and for the learned solver, whose work grows with their square.
pub const MOST_NODES: usize = 500;
const SIDE: f64 = 100.0;

/// The task `tspd`: customers lie at random in a square of side 100, with the depot in the unit
/// square at its corner, as in Bogyrbayeva et al.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tspd {
    /// The stops, the depot included. Default 20.
    pub nodes: usize,
    /// The chance that the depot lies anywhere in the square instead. Default 0.
    pub depot_anywhere: f64,
    /// The chance that the drone may not serve a customer. Default 0.
    pub truck_only_share: f64,
    /// The game has neither loops nor revisits, and its flight limit counts only the legs.
    pub rules: Rules,
    /// What differs in training.
    pub training: Training,
}

/// The instances that a learner trains on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// Updates take these numbers of stops in turn. If empty, they all take `nodes`.
    pub sizes: Vec<usize>,
    /// The network sees each instance scaled by a factor in this range. Default 0.8 to 1.2.
    pub scales: [f64; 2],
    /// The least chance that the depot lies anywhere. Default 0.
    pub depot_anywhere: f64,
}

impl Default for Tspd {
    fn default() -> Self {
        let training = Training { sizes: Vec::new(), scales: [0.8, 1.2], depot_anywhere: 0.0 };
        let rules = Rules::default().without_loops();
        Self { nodes: 20, depot_anywhere: 0.0, truck_only_share: 0.0, rules, training }
    }
}

impl Tspd {
    /// A random instance.
    ///
    /// # Panics
    /// If the settings have not passed [`Section::check`].
    pub fn instance(&self, rng: &mut Rng) -> Instance {
        let depot_side = if rng.random_bool(self.depot_anywhere) { SIDE } else { 1.0 };
        let stop = |index: usize| Stop {
            name: String::new(),
            point: [(); 2]
                .map(|()| rng.random::<f64>() * if index == 0 { depot_side } else { SIDE }),
            drone_may_serve: !rng.random_bool(self.truck_only_share),
        };
        let instance = Instance::new((0..self.nodes).map(stop).collect(), Space::Plane);
        instance
            .and_then(|instance| instance.with_rules(self.rules))
            .expect("the settings were checked")
    }
}

impl Section for Tspd {
    fn check(&self) -> Result<()> {
        within("game.nodes", self.nodes, 2..=MOST_NODES)?;
        within("game.depot_anywhere", self.depot_anywhere, 0.0..=1.0)?;
        within("game.truck_only_share", self.truck_only_share, 0.0..=1.0)?;
        if self.rules.loops || self.rules.revisits {
            return Err(Error::Setting(
                "the game has neither `loops` nor `revisits`; the search has".into(),
            ));
        }
        // The masks would rule out some of the search's tours, which the learner imitates.
        if self.rules.flight_time != FlightTime::Legs {
            return Err(Error::Setting(
                "the game's `flight_time` must be `legs`; the search also has `aloft`".into(),
            ));
        }
        let Training { sizes, scales: [least, most], depot_anywhere } = &self.training;
        sizes.iter().try_for_each(|&size| within("game.training.sizes", size, 2..=MOST_NODES))?;
        within("game.training.scales", *least, 0.01..=100.0)?;
        within("the end of game.training.scales", *most, *least..=100.0)?;
        within("game.training.depot_anywhere", *depot_anywhere, 0.0..=1.0)?;
        self.rules.check_under("game.rules.")
    }
}

impl Task for Tspd {
    const NAME: &'static str = "tspd";
    type Game = TspdGame;

    fn game(&self) -> TspdGame {
        let delivery = Delivery::new(Arc::new(self.instance(&mut Rng::seed_from_u64(0))));
        TspdGame { task: self.clone(), delivery, sight: Default::default() }
    }

    fn scenarios() -> Vec<Scenario> {
        let sizes = [("random20", 20), ("random50", 50), ("random100", 100)];
        sizes.map(|(name, nodes)| Scenario { name, settings: format!("nodes = {nodes}") }).into()
    }

    fn policies() -> Vec<Contender<TspdGame>> {
        let search = |flies| Searcher { flies, ..Searcher::default() };
        vec![
            Contender::new("truck-only", search(false)),
            #[cfg(feature = "learn")]
            Contender::new("pretrained", crate::learn::pretrained_on_the_cpu()),
            Contender::new("search", search(true)),
        ]
    }

    fn presets() -> Vec<(&'static str, &'static str)> {
        vec![
            ("default", include_str!("../../presets/default.toml")),
            ("reinforce", include_str!("../../presets/reinforce.toml")),
            ("paper", include_str!("../../presets/paper.toml")),
            ("pretrained", include_str!("../../presets/pretrained.toml")),
        ]
    }
}

//! The task `grid`, with every rule as a setting.

use std::path::Path;
use std::sync::{Arc, Mutex};

use marl_core::evaluation::Label;
use marl_core::settings::{Section, Unused, list, within};
use marl_core::{Contender, Error, Result, Scenario, Task};
use serde::{Deserialize, Serialize};

use crate::layout::Atlas;
use crate::{GridGame, LONGEST_SIDE, Neighbours, Planner, View};

/// Above this, a random start and goal on a large grid hardly ever connect.
pub(crate) const MOST_BLOCKED: f64 = 0.4;
/// The paper's view has an input for each cell.
const MOST_CELLS_SEEN: usize = 1 << 16;

const GENERATED_FLIP_RATE: f64 = 0.1;
const FLIP_RATES: [&str; 11] =
    ["0.00", "0.02", "0.04", "0.06", "0.08", "0.10", "0.12", "0.14", "0.16", "0.18", "0.20"];

/// The task `grid`. See the [crate's example](crate).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GridPath {
    /// The side of a generated grid. Default 8.
    pub size: u16,
    /// The share of its cells that start blocked. Default 0.2.
    pub blocked_share: f64,
    /// A Moving AI `.map` file to play on instead, unless empty.
    pub map: String,
    /// A `.scen` file of trips on that map. If empty, starts and goals are random.
    pub trips: String,
    /// Default 4.
    pub neighbours: Neighbours,
    /// The chance that a cell flips in a step. The default, [`AUTO_FLIP`](Self::AUTO_FLIP), means 0.1
    /// on a generated grid and 0 on a map; [`flip_rate`](Self::flip_rate) tells which.
    #[serde(with = "number_or_auto")]
    pub p_flip: f64,
    /// The episode is truncated here. The default, 0, means 50 for each 8 cells of the mean side, and
    /// on a map at least 4 times the shortest length.
    pub max_steps: u32,
    /// What the agent sees.
    pub view: View,
    /// What an episode costs.
    pub costs: Costs,
    /// What differs in training.
    pub training: Training,
    /// The files, once read. Leave it at its default.
    #[serde(skip)]
    pub loaded: Loaded,
}

/// The `game.costs` table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Costs {
    /// For each unit of length moved. Default 2.
    pub moving: f64,
    /// For each step beyond the fewest that an empty grid would take. Default 1.
    pub delay: f64,
    /// For each move that fails. Default 10.
    pub collision: f64,
    /// For not reaching the goal. Default 100.
    pub failure: f64,
}

/// The `game.training` table. Evaluation never uses it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// Each episode multiplies `p_flip` by one of these at random, if there are any.
    pub flip_factors: Vec<f64>,
    /// Likewise for the `size` of a generated grid, in the centred view.
    pub size_factors: Vec<u16>,
    /// And for its `blocked_share`. Each product stays within its setting's range.
    pub blocked_factors: Vec<f64>,
    /// Whether rewards are shaped: in tenths, with progress paid back, and a collision's chance charged
    /// in place of the collision.
    pub shaped: bool,
    /// Added to the cost of failing, to trade cost for success.
    pub extra_failure: f64,
}

/// A [`GridPath`]'s map and trips, kept so that they are read once.
#[derive(Clone, Debug, Default)]
pub struct Loaded(Arc<Mutex<Option<Read>>>);

/// The files and the moves asked for, and what they gave.
type Read = ((String, String, Neighbours), Arc<Atlas>);

impl PartialEq for Loaded {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Default for GridPath {
    fn default() -> Self {
        Self {
            size: 8,
            blocked_share: 0.2,
            map: String::new(),
            trips: String::new(),
            neighbours: Neighbours::Four,
            p_flip: Self::AUTO_FLIP,
            max_steps: 0,
            view: View::Centred,
            costs: Costs { moving: 2.0, delay: 1.0, collision: 10.0, failure: 100.0 },
            training: Training::default(),
            loaded: Loaded::default(),
        }
    }
}

impl GridPath {
    /// The [`p_flip`](Self::p_flip) that asks for no particular rate. Settings files write it as `"auto"`.
    pub const AUTO_FLIP: f64 = f64::MIN;

    /// The chance that a cell flips in a step. A map stays as drawn unless `p_flip` is set.
    ///
    /// ```
    /// use grid_path_env::GridPath;
    ///
    /// let on_map = GridPath { map: "maze.map".into(), ..GridPath::default() };
    /// assert_eq!((GridPath::default().flip_rate(), on_map.flip_rate()), (0.1, 0.0));
    /// assert_eq!(GridPath { p_flip: 0.1, ..on_map }.flip_rate(), 0.1);
    /// ```
    pub fn flip_rate(&self) -> f64 {
        match self.p_flip {
            Self::AUTO_FLIP if self.map.is_empty() => GENERATED_FLIP_RATE,
            Self::AUTO_FLIP => 0.0,
            asked => asked,
        }
    }

    /// The planners: `rrt`, `replan`, `wait-aware` and `cost-aware`.
    pub fn planners() -> Vec<Contender<GridGame>> {
        let planners = [
            ("rrt", Planner::rrt()),
            ("replan", Planner::replan()),
            ("wait-aware", Planner::wait_aware()),
            ("cost-aware", Planner::cost_aware()),
        ];
        planners.map(|(name, planner)| Contender::new(name, planner)).into()
    }

    fn atlas(&self) -> Result<Option<Arc<Atlas>>> {
        if self.map.is_empty() {
            return Ok(None);
        }
        let key = (self.map.clone(), self.trips.clone(), self.neighbours);
        let mut loaded = self.loaded.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if loaded.as_ref().is_none_or(|(old, _)| *old != key) {
            let trips = (!self.trips.is_empty()).then(|| Path::new(&self.trips));
            *loaded =
                Some((key, Arc::new(Atlas::read(self.map.as_ref(), trips, self.neighbours)?)));
        }
        Ok(loaded.as_ref().map(|(_, atlas)| atlas.clone()))
    }

    fn build(&self, training: Training) -> GridGame {
        GridGame::new(
            Self { training, ..self.clone() },
            self.atlas().expect("the settings were checked"),
        )
    }
}

impl Section for GridPath {
    fn check(&self) -> Result<()> {
        within("game.size", self.size, 2..=LONGEST_SIDE)?;
        within("game.blocked_share", self.blocked_share, 0.0..=MOST_BLOCKED)?;
        within("game.p_flip", self.flip_rate(), 0.0..=1.0)?;
        within("game.max_steps", self.max_steps, ..=900_000)?;
        let (Costs { moving, delay, collision, failure }, training) = (self.costs, &self.training);
        for (name, cost) in [
            ("costs.moving", moving),
            ("costs.delay", delay),
            ("costs.collision", collision),
            ("costs.failure", failure),
            ("training.extra_failure", training.extra_failure),
        ] {
            within(&format!("game.{name}"), cost, 0.0..=1e9)?;
        }
        for (name, factors) in [
            ("flip_factors", &training.flip_factors),
            ("blocked_factors", &training.blocked_factors),
        ] {
            factors.iter().try_for_each(|&factor| {
                within(&format!("game.training.{name}"), factor, 0.0..=1e6)
            })?;
        }
        training.size_factors.iter().try_for_each(|&factor| {
            within("game.training.size_factors", factor, 1..=LONGEST_SIDE)
        })?;
        if self.map.is_empty() && !self.trips.is_empty() {
            return Err(Error::Setting("`game.trips` needs a `game.map`".into()));
        }
        let cells = self.atlas()?.map_or(usize::from(self.size).pow(2), |atlas| atlas.grid.cells());
        if self.view == View::Whole {
            within("the number of cells in the `whole` view", cells, ..=MOST_CELLS_SEEN)?;
            within(
                "in the `whole` view, the length of game.training.size_factors",
                training.size_factors.len(),
                ..=0,
            )?;
        }
        Ok(())
    }
}

impl Task for GridPath {
    const NAME: &'static str = "grid";
    const VERSION: &'static str = "2";
    type Game = GridGame;

    fn game(&self) -> GridGame {
        self.build(Training::default())
    }

    fn training_game(&self) -> GridGame {
        self.build(self.training.clone())
    }

    fn scenarios() -> Vec<Scenario> {
        FLIP_RATES.map(|name| Scenario { name, settings: format!("p_flip = {name}") }).into()
    }

    fn policies() -> Vec<Contender<GridGame>> {
        let shipped = [
            #[cfg(feature = "learn")]
            Contender::new("pretrained", crate::hdmadrl::pretrained_on_the_cpu()),
        ];
        Self::planners().into_iter().chain(shipped).collect()
    }

    fn suits(&self, policy: &str) -> bool {
        policy != "pretrained" || (self.view, self.neighbours) == (View::Centred, Neighbours::Four)
    }

    fn unused_settings(&self, _is_duel: bool) -> Unused {
        let of_random_grids = [
            "game.size",
            "game.blocked_share",
            "game.training.size_factors",
            "game.training.blocked_factors",
        ];
        Unused::default().when(!self.map.is_empty(), &of_random_grids, "a map is played")
    }

    /// Runs once recorded the default rate as a number, which would make any map's walls flip.
    fn migrated(self) -> Self {
        let is_default = self.map.is_empty() && self.p_flip == GENERATED_FLIP_RATE;
        Self { p_flip: if is_default { Self::AUTO_FLIP } else { self.p_flip }, ..self }
    }

    fn notes(&self) -> Vec<String> {
        let Ok(Some(atlas)) = self.atlas() else { return Vec::new() };
        let notes = atlas.trips.notes(&atlas.grid).into_iter();
        let mut notes: Vec<_> = notes.map(|note| format!("{}: {note}", self.trips)).collect();
        // The rate may have come unnoticed, from the settings of a run.
        if self.flip_rate() > 0.0 {
            notes.push(format!(
                "{}: while `game.p_flip` is {}, its walls do not stay; 0 keeps the map as drawn",
                self.map, self.p_flip
            ));
        }
        notes
    }

    /// As for any task, but by the rate that `auto` comes to, so that a result always names its rate.
    fn label(&self, scenario: Option<&str>) -> Result<Label> {
        let settings =
            Self { p_flip: self.flip_rate(), training: Training::default(), ..self.clone() };
        let is_played = |name: &&str| {
            name.parse().is_ok_and(|p_flip| settings == Self { p_flip, ..Self::default() })
        };
        let name = scenario.or_else(|| FLIP_RATES.into_iter().find(is_played));
        let standard = match name {
            Some(name) => Self::default().in_scenario(name)?,
            // No rate equals `auto`, so on a map every rate is named.
            None if !self.map.is_empty() => Self::default(),
            None => Self { p_flip: GENERATED_FLIP_RATE, ..Self::default() },
        };
        let standard = list(&standard);
        let changes = list(&settings).into_iter().filter(|entry| !standard.contains(entry));
        Ok(Label { scenario: name.unwrap_or("custom").to_owned(), changes: changes.collect() })
    }

    fn fingerprint(&self) -> String {
        self.atlas().ok().flatten().map_or_else(String::new, |atlas| atlas.fingerprint())
    }

    fn presets() -> Vec<(&'static str, &'static str)> {
        vec![
            ("default", include_str!("../presets/default.toml")),
            ("paper", include_str!("../presets/paper.toml")),
            ("pretrained", include_str!("../presets/pretrained.toml")),
        ]
    }
}

/// `p_flip` in settings files.
mod number_or_auto {
    use serde::{Deserializer, Serializer};

    use super::*;

    #[derive(Serialize, Deserialize)]
    #[serde(untagged, expecting = "expected a number, or `auto`")]
    enum Written {
        Number(f64),
        Word(Word),
    }

    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Word {
        Auto,
    }

    pub fn serialize<S: Serializer>(p_flip: &f64, serializer: S) -> Result<S::Ok, S::Error> {
        match *p_flip {
            GridPath::AUTO_FLIP => Written::Word(Word::Auto),
            number => Written::Number(number),
        }
        .serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
        Ok(match Written::deserialize(deserializer)? {
            Written::Number(number) => number,
            Written::Word(Word::Auto) => GridPath::AUTO_FLIP,
        })
    }
}

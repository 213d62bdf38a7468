//! Predators with narrow views must all have a wandering prey in sight at once.

use marl_core::game::{self, ActionSpace, Actions, Attention, Observation, ObservationSpace};
use marl_core::game::{Outcome, Rewards, Score, Team};
use marl_core::scene::{Colour, Scene};
use marl_core::settings::{Section, within};
use marl_core::{Contender, Game, Result, Rng, Task};
use rand::RngExt;
use serde::{Deserialize, Serialize};

type Cell = [i32; 2];

/// Each action's change of x and y.
const MOVES: [Cell; 5] = [[0, -1], [-1, 0], [0, 0], [1, 0], [0, 1]];
const CAPTURE_REWARD: f32 = 4.0;
/// For each predator that does not see the prey.
const BLIND_REWARD: f32 = -0.4;

/// The task `predator-prey`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PredatorPrey {
    /// The side of the grid. Default 7.
    pub size: i32,
    /// How many cells each predator sees in every direction. Default 2, 1, 1 and 1.
    pub sights: Vec<i32>,
    /// The episode is truncated here. Default 500.
    pub max_steps: usize,
}

impl Default for PredatorPrey {
    fn default() -> Self {
        Self { size: 7, sights: vec![2, 1, 1, 1], max_steps: 500 }
    }
}

impl Section for PredatorPrey {
    fn check(&self) -> Result<()> {
        within("game.size", self.size, 4..=1000)?;
        within("the length of game.sights", self.sights.len(), 1..=8)?;
        self.sights.iter().try_for_each(|&sight| within("game.sights", sight, 1..=1000))?;
        within("game.max_steps", self.max_steps, 1..=100_000)
    }
}

impl Task for PredatorPrey {
    const NAME: &'static str = "predator-prey";
    type Game = PredatorPreyGame;

    fn game(&self) -> PredatorPreyGame {
        let predators = self.sights.len();
        PredatorPreyGame {
            cells: vec![[0; 2]; predators + 1],
            sightings: vec![None; predators],
            steps: 0,
            settings: self.clone(),
        }
    }

    fn policies() -> Vec<Contender<PredatorPreyGame>> {
        vec![
            #[cfg(feature = "learn")]
            Contender::new("pretrained", crate::learn::pretrained_on_the_cpu()),
        ]
    }

    fn suits(&self, policy: &str) -> bool {
        policy != "pretrained" || self.sights.len() == Self::default().sights.len()
    }

    fn presets() -> Vec<(&'static str, &'static str)> {
        vec![
            ("default", include_str!("../../presets/predator-prey.toml")),
            ("paper", include_str!("../../presets/paper.toml")),
        ]
    }
}

/// A predator observes its x and y as shares of the grid, whether it sees the prey, whether it ever has,
/// and the prey's offset in y and x at the latest sighting. It never sees the others. Its actions are
/// up, left, stay, right and down.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PredatorPreyGame {
    /// The predators', and then the prey's.
    cells: Vec<Cell>,
    /// The prey's offset when each predator last saw it.
    sightings: Vec<Option<Cell>>,
    steps: usize,
    settings: PredatorPrey,
}

impl PredatorPreyGame {
    /// The prey's offset from a predator that sees it.
    fn sighting(&self, predator: usize) -> Option<Cell> {
        let offset =
            [0, 1].map(|axis| self.cells[self.sightings.len()][axis] - self.cells[predator][axis]);
        offset.iter().all(|along| along.abs() <= self.settings.sights[predator]).then_some(offset)
    }

    fn blind(&self) -> usize {
        (0..self.sightings.len()).filter(|&predator| self.sighting(predator).is_none()).count()
    }

    fn look(&mut self) {
        for predator in 0..self.sightings.len() {
            self.sightings[predator] = self.sighting(predator).or(self.sightings[predator]);
        }
    }

    /// Moves `entity` if it has not had its turn. Whoever is in its way goes first, so a swap or a ring
    /// comes back to one that is still in place, and is blocked.
    fn resolve(&mut self, entity: usize, moves: &mut [Option<Cell>]) {
        let Some(step) = moves[entity].take() else { return };
        let wanted = [0, 1].map(|axis| self.cells[entity][axis] + step[axis]);
        if let Some(occupant) = self.cells.iter().position(|&cell| cell == wanted) {
            self.resolve(occupant, moves);
        }
        if wanted.iter().all(|along| (0..self.settings.size).contains(along))
            && !self.cells.contains(&wanted)
        {
            self.cells[entity] = wanted;
        }
    }
}

impl Game for PredatorPreyGame {
    fn teams(&self) -> Vec<Team> {
        let observation = ObservationSpace::vector(6).named("predator-prey/1");
        vec![Team::new(self.sightings.len(), observation, ActionSpace::Discrete(MOVES.len()))]
    }

    fn reset(&mut self, rng: &mut Rng) {
        let entities = self.cells.len();
        self.cells.clear();
        while self.cells.len() < entities {
            let cell = [(); 2].map(|()| rng.random_range(0..self.settings.size));
            self.cells.extend((!self.cells.contains(&cell)).then_some(cell));
        }
        self.steps = 0;
        self.sightings.fill(None);
        self.look();
    }

    fn observe(&self, agent: usize, observation: &mut Observation) {
        let [x, y] = self.cells[agent].map(|along| along as f32 / (self.settings.size - 1) as f32);
        let (sight, latest) = (self.settings.sights[agent] as f32, self.sightings[agent]);
        let [across, down] =
            latest.unwrap_or_default().map(|offset| (offset as f32 + sight) / (2.0 * sight));
        let [sees, has_seen] =
            [self.sighting(agent), latest].map(|sighting| u8::from(sighting.is_some()).into());
        observation.own().copy_from_slice(&[x, y, sees, has_seen, down, across]);
    }

    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, rng: &mut Rng) -> Outcome {
        let predators = self.sightings.len();
        let chosen = (0..predators)
            .map(|predator| actions.discrete(predator))
            .chain([rng.random_range(..MOVES.len())]);
        let mut moves: Vec<_> = chosen.map(|action| Some(MOVES[action])).collect();
        (0..=predators).for_each(|entity| self.resolve(entity, &mut moves));
        self.look();
        self.steps += 1;
        let blind = self.blind();
        (0..predators).for_each(|agent| {
            rewards
                .add(agent, if blind == 0 { CAPTURE_REWARD } else { BLIND_REWARD * blind as f32 })
        });
        if blind == 0 {
            Outcome::Terminated
        } else {
            Outcome::truncated_if(self.steps >= self.settings.max_steps)
        }
    }

    fn state(&self, state: &mut Vec<f32>) {
        state.extend(
            self.cells.as_flattened().iter().map(|&along| along as f32 / self.settings.size as f32),
        );
    }

    fn situation(&self, agent: usize) -> &'static str {
        if self.sighting(agent).is_some() { "prey seen" } else { "prey not seen" }
    }

    fn scores(&self) -> Vec<Score> {
        vec![
            Score::mean("mean_steps", self.steps as f64),
            Score::rate("success_rate", self.blind() == 0),
        ]
    }

    fn scene(&self, attention: &Attention) -> Option<Scene> {
        let (size, place) = (self.settings.size, |[x, y]: Cell| [f64::from(x), -f64::from(y)]);
        let speakers: Vec<_> =
            attention.speakers().iter().map(|agent| format!(", {agent} speaks")).collect();
        let mut scene =
            Scene::new(format!("{} cannot see the prey{}", self.blind(), speakers.concat()));
        let middle = f64::from(size - 1) / 2.0;
        scene.square([middle, -middle], size.into(), Colour::Neutral).faded(0.1);
        for (predator, (&cell, &sight)) in self.cells.iter().zip(&self.settings.sights).enumerate()
        {
            scene
                .square(place(cell), f64::from(2 * sight.min(size) + 1), Colour::Series(predator))
                .faded(0.12)
                .named("sight");
        }
        for &speaker in attention.speakers() {
            scene
                .disc(place(self.cells[speaker]), 0.6, Colour::Team(3))
                .faded(0.35)
                .named("speaker");
        }
        for (entity, &cell) in self.cells.iter().enumerate() {
            let (colour, name) = if entity < self.sightings.len() {
                (Colour::Series(entity), "predators")
            } else {
                (Colour::Team(1), "prey")
            };
            scene.disc(place(cell), 0.33, colour).named(name);
        }
        Some(scene)
    }

    fn snapshot(&self) -> Option<Vec<u8>> {
        game::encode(self)
    }

    fn restore(&mut self, snapshot: &[u8]) -> Result<()> {
        game::decode(snapshot).map(|saved| *self = saved)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_train_moves_up_while_swaps_rings_and_latecomers_stay() {
        let [up, left, stay, right, down] = MOVES;
        let square = [[0, 0], [1, 0], [1, 1], [0, 1], [2, 0]];
        for (moves, expected) in [
            ([right, right, stay, up, right], [[1, 0], [2, 0], [1, 1], [0, 0], [3, 0]]),
            ([right, left, stay, left, left], square),
            ([right, down, left, up, up], square),
            ([stay, stay, right, stay, down], [[0, 0], [1, 0], [2, 1], [0, 1], [2, 0]]),
        ] {
            let (mut game, mut moves) = (
                PredatorPreyGame { cells: square.into(), ..PredatorPrey::default().game() },
                moves.map(Some),
            );
            (0..5).for_each(|entity| game.resolve(entity, &mut moves));
            assert_eq!(game.cells, expected);
        }
    }

    #[test]
    fn a_predator_remembers_its_latest_sighting() {
        let mut game = PredatorPreyGame {
            cells: vec![[3, 0], [6, 6], [0, 6], [0, 5], [5, 1]],
            ..PredatorPrey::default().game()
        };
        let seen = |game: &mut PredatorPreyGame, agent| {
            let mut row = [0.0; 6];
            game.look();
            game.observe(agent, &mut Observation::new(&game.teams()[0].observation, &mut row));
            row
        };
        assert_eq!(seen(&mut game, 0), [0.5, 0.0, 1.0, 1.0, 0.75, 1.0]);
        assert_eq!(seen(&mut game, 1), [1.0, 1.0, 0.0, 0.0, 0.5, 0.5]);
        game.cells[4] = [6, 1];
        assert_eq!(seen(&mut game, 0), [0.5, 0.0, 0.0, 1.0, 0.75, 1.0]);
    }
}

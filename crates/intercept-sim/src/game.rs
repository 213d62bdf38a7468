//! The game as learners meet it.

use std::f64::consts::TAU;

use marl_core::game::{self, ActionSpace, Actions, Attention, Observation, Outcome, Rewards};
use marl_core::game::{Score, Status, Team};
use marl_core::{Game, Result, Rng, scene::Scene};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::field::playing;
use crate::sight::Sight;
use crate::{Fate, Field, Intercept, Variety, drawing};

/// The pursuers' side of the game, against scripted intruders. [`Intercept`] builds it.
///
/// Agent `i` is pursuer `i`. It observes one node for each group of intruders, and its action is
/// one number from -1 to 1: how hard to turn left.
#[derive(Clone, Debug)]
pub struct InterceptGame {
    settings: Intercept,
    variety: Variety,
    episode: Episode,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Episode {
    field: Field,
    sight: Sight,
    /// Each intruder's, for the `weave` script.
    phases: Vec<f64>,
}

impl InterceptGame {
    pub(crate) fn new(settings: &Intercept, variety: Variety) -> Self {
        let field = Field::new(settings.rules, Vec::new(), Vec::new());
        let episode = Episode { field, sight: Sight::new(settings), phases: Vec::new() };
        Self { settings: settings.clone(), variety, episode }
    }

    /// The players as they stand.
    pub fn field(&self) -> &Field {
        &self.episode.field
    }

    /// Pays the pursuers that `acted`, against what they saw before the step.
    fn pay(&self, acted: &[usize], rewards: &mut Rewards) {
        let (Episode { field, sight, .. }, pay) = (&self.episode, &self.settings.reward);
        for &index in acted {
            let pursuer = &field.pursuers[index];
            let touch = if pursuer.is_touching { pay.touch } else { 0.0 };
            rewards.add(index, (pay.step + touch) as f32);
            for (node, target) in sight.targets_of(index).iter().enumerate() {
                let distance =
                    (field.intruders[target.intruder].position - pursuer.position).norm();
                let closed = f64::from(target.distance) - distance;
                rewards.add_for_node(index, node, (pay.progress * closed) as f32);
            }
        }
        for attempt in &field.attempts {
            let amount = if attempt.tagged { pay.tag } else { pay.miss };
            rewards.add_for_node(attempt.pursuer, sight.node_of(attempt.intruder), amount as f32);
        }
    }
}

impl Game for InterceptGame {
    fn teams(&self) -> Vec<Team> {
        let turn = ActionSpace::continuous(1, -1.0, 1.0);
        vec![Team::new(self.settings.pursuers, Sight::space(&self.settings), turn)]
    }

    fn reset(&mut self, rng: &mut Rng) {
        let field = Field::start(&self.settings, &self.variety, rng);
        let phases = field.intruders.iter().map(|_| rng.random_range(0.0..TAU)).collect();
        let mut sight = Sight::new(&self.settings);
        sight.look(&field);
        self.episode = Episode { field, sight, phases };
    }

    fn observe(&self, agent: usize, observation: &mut Observation) {
        self.episode.sight.observe(self.field(), agent, observation);
    }

    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, rng: &mut Rng) -> Outcome {
        let Episode { field, phases, .. } = &mut self.episode;
        let acted: Vec<_> = playing(&field.pursuers).map(|(index, _)| index).collect();
        let turns: Vec<_> = (0..field.pursuers.len()).map(|i| actions.continuous(i)[0]).collect();
        let mut intruder_turns = vec![0.0; field.intruders.len()];
        for (index, _) in playing(&field.intruders) {
            intruder_turns[index] = self.settings.opponent.turn(field, index, phases[index]);
        }
        let outcome = field.step(&turns, &intruder_turns, rng);
        self.pay(&acted, rewards);
        self.episode.sight.look(&self.episode.field);
        outcome
    }

    fn status(&self, agent: usize) -> Status {
        match self.field().pursuers.get(agent) {
            Some(pursuer) if pursuer.is_playing() => Status::Acting,
            _ => Status::Left,
        }
    }

    fn scores(&self) -> Vec<Score> {
        let tagged = self.field().count(Fate::Tagged);
        let success = Score::rate("success_rate", tagged == self.settings.intruders);
        vec![success, Score::mean("mean_tagged", tagged as f64)]
    }

    fn scene(&self, attention: &Attention) -> Option<Scene> {
        Some(drawing::scene(self.field(), &self.episode.sight, attention))
    }

    fn snapshot(&self) -> Option<Vec<u8>> {
        game::encode(&self.episode)
    }

    fn restore(&mut self, snapshot: &[u8]) -> Result<()> {
        self.episode = game::decode(snapshot)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use marl_core::Task;
    use rand::SeedableRng;

    use super::*;
    use crate::{Player, Vector};

    /// Pursuers that head along +x, and intruders that head back along it.
    fn position(pursuers: &[[f64; 2]], intruders: &[[f64; 2]]) -> InterceptGame {
        let mut settings = Intercept { groups: 2, ..Intercept::default() };
        settings.rules.tag_chance = 1.0;
        let team = |places: &[[f64; 2]], heading, speed| {
            places.iter().map(|&place| Player::new(place.into(), heading, speed)).collect()
        };
        let mut game = settings.game();
        game.episode.field.pursuers = team(pursuers, Vector::x(), 1.25);
        game.episode.field.intruders = team(intruders, -Vector::x(), 1.0);
        game.episode.sight.look(&game.episode.field);
        game
    }

    #[test]
    fn an_edge_describes_a_groups_nearest_member_in_the_pursuers_frame() {
        let game =
            position(&[[20.0, 0.0], [50.0, 20.0]], &[[50.0, 40.0], [52.0, 42.0], [90.0, -90.0]]);
        let space = game.teams().remove(0).observation;
        let mut row = vec![f32::NAN; space.width()];
        game.observe(0, &mut Observation::new(&space, &mut row));

        // The member is 50 away along (0.6, 0.8), and one teammate is 20 from it.
        let edge = &row[4 + 16 * game.episode.sight.node_of(0)..][..16];
        let expected = [
            [0.4, -1.0, 0.0, 1.0 / 3.0],
            [1.0, 5.0 / 52.0, 0.6, 0.8],
            [-1.0, 0.0, 0.675, 1.8],
            [9.0 / 52.0, 1.64f32.sqrt(), 2.0 / 3.0, 0.62],
            [0.82, 0.2, 0.5, -2.0],
        ];
        for (actual, expected) in row[..4].iter().chain(edge).zip(expected.as_flattened()) {
            assert!((actual - expected).abs() < 1e-5, "{actual} is not {expected} in {row:?}");
        }
        assert_eq!(row[36..], [1.0, 1.0]);
    }

    #[test]
    fn pursuers_are_paid_for_progress_tags_steps_and_touching() {
        let mut game =
            position(&[[50.0, 0.0], [20.0, 0.0], [20.5, 0.0], [0.0, 0.0]], &[[54.0, 0.0]]);
        game.episode.field.step(&[0.0; 4], &[0.0], &mut Rng::seed_from_u64(0));
        let mut rewards = Rewards::default();
        game.pay(&[0, 1, 2, 3], &mut rewards);
        // Each closes 2.25, and pays 0.05 for the step.
        for (pursuer, expected) in [20.175, 0.075, 0.075, 0.175].into_iter().enumerate() {
            assert!((rewards.total(pursuer) - expected).abs() < 1e-5);
        }
    }
}

//! The game as learners meet it.

use std::f64::consts::TAU;

use marl_core::game::{self, ActionSpace, Actions, Attention, Observation, Outcome, Rewards};
use marl_core::game::{Score, Status, Team};
use marl_core::{Game, Result, Rng, scene::Scene};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::field::playing;
use crate::sight::Sight;
use crate::{Attempt, Fate, Field, Intercept, Player, Variety, drawing, intruders};

/// The game, as [`Intercept`] builds it.
///
/// Agent `i` is pursuer `i`. It observes a node for each of the nearest groups of intruders, and its
/// action is one number from -1 to 1: how hard to turn left. The intruders follow their script,
/// except in a [duel](marl_core::Task::duel), where they are a second team with the same action.
#[derive(Clone, Debug)]
pub struct InterceptGame {
    settings: Intercept,
    variety: Variety,
    is_duel: bool,
    episode: Episode,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Episode {
    field: Field,
    sight: Sight,
    /// Each intruder's, for the `weave` script.
    phases: Vec<f64>,
    /// Each intruder's, from the zone.
    starting_distances: Vec<f64>,
}

impl InterceptGame {
    pub(crate) fn new(settings: &Intercept, variety: Variety) -> Self {
        let (field, sight) =
            (Field::new(settings.rules, Vec::new(), Vec::new()), Sight::new(settings));
        let episode = Episode { field, sight, phases: Vec::new(), starting_distances: Vec::new() };
        Self { settings: settings.clone(), variety, is_duel: false, episode }
    }

    /// The same game, with the intruders as a second team of agents.
    pub fn into_duel(self) -> Self {
        Self { is_duel: true, ..self }
    }

    /// The players as they stand.
    pub fn field(&self) -> &Field {
        &self.episode.field
    }

    /// Calls `choose` with the agent number and the scripted action of each intruder in play.
    pub(crate) fn scripted_turns(&self, mut choose: impl FnMut(usize, f32)) {
        let Episode { field, phases, .. } = &self.episode;
        for (index, _) in playing(&field.intruders) {
            choose(
                self.settings.pursuers + index,
                self.settings.opponent.turn(field, index, phases[index]),
            );
        }
    }

    /// Pays the agents that `acted`: pursuers against what they saw before the step.
    fn pay(&self, acted: &[usize], rewards: &mut Rewards) {
        let (Episode { field, sight, .. }, pay) = (&self.episode, &self.settings.reward);
        let upkeep = |player: &Player| pay.step + if player.is_touching { pay.touch } else { 0.0 };
        let progress = pay.progress * self.variety.progress_share;
        let blame = self.variety.breach_penalty * field.breaches as f64;
        let home = if sight.has_spare_pursuers() { self.variety.home_reward } else { 0.0 };
        for &agent in acted {
            let Some(index) = agent.checked_sub(self.settings.pursuers) else {
                let pursuer = &field.pursuers[agent];
                let blame = if pursuer.is_playing() { blame } else { 0.0 };
                let nearness =
                    1.0 - 2.0 * pursuer.position.norm() / self.settings.start.intruder_distance;
                rewards.add(agent, (upkeep(pursuer) - blame + home * nearness) as f32);
                for (node, target) in sight.targets_of(agent).iter().enumerate() {
                    let distance =
                        (field.intruders[target.intruder].position - pursuer.position).norm();
                    rewards.add_for_node(
                        agent,
                        node,
                        (progress * (target.distance - distance)) as f32,
                    );
                }
                continue;
            };
            let intruder = &field.intruders[index];
            let closed =
                (intruder.position - intruder.velocity()).norm() - intruder.position.norm();
            let approach = pay.approach * closed / self.episode.starting_distances[index];
            let breach = if intruder.fate == Fate::Breached { pay.breach } else { 0.0 };
            rewards.add(agent, (upkeep(intruder) + approach + breach) as f32);
        }
        for &Attempt { pursuer, intruder, tagged, .. } in &field.attempts {
            let (earned, suffered) =
                if tagged { (pay.tag, pay.tagged) } else { (pay.miss, pay.missed) };
            // A group that it did not see has no attention, and so earns nothing.
            if let Some(node) = sight.node_of(pursuer, intruder) {
                rewards.add_for_node(pursuer, node, earned as f32);
            }
            if self.is_duel {
                rewards.add(self.settings.pursuers + intruder, suffered as f32);
            }
        }
    }
}

impl Game for InterceptGame {
    fn teams(&self) -> Vec<Team> {
        let team = |size, sees| Team::new(size, sees, ActionSpace::continuous(1, -1.0, 1.0));
        let mut teams = vec![team(self.settings.pursuers, Sight::space(&self.settings))];
        teams.extend(self.is_duel.then(|| team(self.settings.intruders, intruders::space())));
        teams
    }

    fn reset(&mut self, rng: &mut Rng) {
        let field = Field::start(&self.settings, &self.variety, rng);
        let phases = field.intruders.iter().map(|_| rng.random_range(0.0..TAU)).collect();
        let distance =
            |intruder: &Player| (intruder.position.norm() - field.rules.zone_radius).max(1.0);
        let starting_distances = field.intruders.iter().map(distance).collect();
        let mut sight = Sight::new(&self.settings);
        sight.look(&field);
        self.episode = Episode { field, sight, phases, starting_distances };
    }

    fn observe(&self, agent: usize, observation: &mut Observation) {
        match agent.checked_sub(self.settings.pursuers) {
            None => self.episode.sight.observe(self.field(), agent, observation),
            Some(intruder) => intruders::observe(self.field(), intruder, observation),
        }
    }

    fn step(&mut self, actions: &Actions, rewards: &mut Rewards, rng: &mut Rng) -> Outcome {
        let (pursuers, everyone) =
            (self.settings.pursuers, self.settings.pursuers + self.settings.intruders);
        let agents = 0..if self.is_duel { everyone } else { pursuers };
        let acted: Vec<_> = agents.filter(|&agent| self.status(agent) == Status::Acting).collect();
        let mut turns = vec![0.0; everyone];
        acted.iter().for_each(|&agent| turns[agent] = actions.continuous(agent)[0]);
        if !self.is_duel {
            self.scripted_turns(|agent, turn| turns[agent] = turn);
        }
        let outcome = self.episode.field.step(&turns[..pursuers], &turns[pursuers..], rng);
        self.pay(&acted, rewards);
        self.episode.sight.look(&self.episode.field);
        outcome
    }

    fn status(&self, agent: usize) -> Status {
        let player = match agent.checked_sub(self.settings.pursuers) {
            None => self.field().pursuers.get(agent),
            Some(intruder) => self.field().intruders.get(intruder),
        };
        if player.is_some_and(Player::is_playing) { Status::Acting } else { Status::Left }
    }

    fn scores(&self) -> Vec<Score> {
        let [tagged, breached] =
            [Fate::Tagged, Fate::Breached].map(|fate| self.field().count(fate));
        vec![
            Score::rate("success_rate", tagged == self.settings.intruders),
            Score::mean("mean_tagged", tagged as f64),
            Score::mean("mean_breached", breached as f64),
        ]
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
    use crate::Vector;

    /// Pursuers that head along +x, and intruders that head back along it.
    fn position(pursuers: &[[f64; 2]], intruders: &[[f64; 2]]) -> InterceptGame {
        let mut settings = Intercept {
            pursuers: pursuers.len(),
            intruders: intruders.len(),
            groups_seen: 2,
            ..Intercept::default()
        };
        settings.rules.tag_chance = 1.0;
        let team = |places: &[[f64; 2]], heading, speed| {
            places.iter().map(|&place| Player::new(place.into(), heading, speed)).collect()
        };
        let mut game = settings.game().into_duel();
        game.episode.starting_distances = vec![50.0; intruders.len()];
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

        // The member is 50 away along (0.6, 0.8). Less the slack, it crosses at 0.78 and comes at
        // 0.6. For the teammate, 20 away, it crosses at 0.95.
        let arrival = 50.0 / (0.6 + (1.25f32.powi(2) - 0.78f32.powi(2)).sqrt());
        let aim = [30.0 - arrival, 40.0].map(|x| x / (30.0 - arrival).hypot(40.0));
        let edge = &row[4..20];
        let expected = [
            [0.4, -1.0, 0.0, 1.0 / 3.0],
            [arrival / 25.0, 5.0 / 52.0, aim[0], aim[1]],
            [10.0 * aim[1] / (arrival + 2.0), 0.8, -1.0, 0.0],
            [0.6, 1.6, 1.64f32.sqrt(), 2.0 / 3.0],
            [0.1, 0.2, 0.5, (20.0 / (1.25f32.powi(2) - 0.95f32.powi(2)).sqrt() - arrival) / 5.0],
        ];
        for (actual, expected) in row[..4].iter().chain(edge).zip(expected.as_flattened()) {
            assert!((actual - expected).abs() < 1e-5, "{actual} is not {expected} in {row:?}");
        }
        assert_eq!(row[36..], [1.0, 1.0]);
    }

    #[test]
    fn targets_are_the_nearest_members_of_the_nearest_groups_in_a_crowd() {
        let settings = Intercept { pursuers: 37, intruders: 29, ..Intercept::default() };
        let mut game = settings.training_game();
        for seed in 0..20 {
            game.reset(&mut Rng::seed_from_u64(seed));
            let Episode { field, sight, .. } = &game.episode;
            for (index, pursuer) in playing(&field.pursuers) {
                let nearest = sight.groups().iter().map(|group| {
                    let members =
                        playing(&field.intruders).filter(|(i, _)| sight.group_of(*i) == group);
                    members
                        .map(|(_, m)| (m.position - pursuer.position).norm())
                        .fold(f64::MAX, f64::min)
                });
                let mut nearest: Vec<_> = nearest.collect();
                nearest.sort_by(f64::total_cmp);
                assert_eq!((nearest.len(), sight.targets_of(index).len()), (15, 5));
                for (target, distance) in sight.targets_of(index).iter().zip(nearest) {
                    assert!((target.distance / distance - 1.0).abs() < 1e-3);
                }
            }
        }
    }

    #[test]
    fn training_may_add_rewards_that_evaluation_never_pays() {
        let paid = |variety| {
            let mut game =
                position(&[[23.75, 0.0], [0.0, 90.0], [0.0, -90.0]], &[[-10.5, 0.0], [90.0, 0.0]]);
            game.episode.field.intruders[0].heading = Vector::x();
            game.variety = variety;
            game.episode.field.step(&[0.0; 3], &[0.0; 2], &mut Rng::seed_from_u64(0));
            let mut rewards = Rewards::default();
            game.pay(&[0], &mut rewards);
            rewards.total(0)
        };
        // It ends a quarter of the way out, falls 0.25 behind its target, and sees one breach.
        let shaped =
            Variety { progress_share: 0.0, breach_penalty: 5.0, home_reward: 0.2, ..Variety::NONE };
        assert!((paid(shaped) - (-0.05 - 5.0 + 0.1)).abs() < 1e-5);
        assert!((paid(Variety::NONE) - (-0.05 - 0.025)).abs() < 1e-5);
    }

    #[test]
    fn both_teams_are_paid_as_the_paper_says() {
        let mut game = position(
            &[[50.0, 0.0], [20.0, 0.0], [20.5, 0.0], [0.0, 0.0]],
            &[[54.0, 0.0], [10.5, 0.0]],
        );
        game.episode.field.step(&[0.0; 4], &[0.0; 2], &mut Rng::seed_from_u64(0));
        let mut rewards = Rewards::default();
        game.pay(&[0, 1, 2, 3, 4, 5], &mut rewards);
        // Pursuers gain or lose 2.25 on the nearer intruder, and intruders a fiftieth of their way.
        for (agent, expected) in
            [20.175, -0.375, -0.375, 0.175, -3.05, 101.95].into_iter().enumerate()
        {
            assert!((rewards.total(agent) - expected).abs() < 1e-5);
        }
    }
}

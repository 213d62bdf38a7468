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

//! The bare rules: moving, tagging and breaching.

use marl_core::Rng;
use marl_core::game::Outcome;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::{Rules, Vector};

/// A point that moves at a constant speed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Player {
    /// Where it is, or where it left play.
    pub position: Vector,
    /// A unit vector.
    pub heading: Vector,
    /// How far it moves in a step.
    pub speed: f64,
    /// Whether it is in play.
    pub fate: Fate,
    /// Whether the latest step ended with a teammate within touching range.
    pub is_touching: bool,
}

/// Whether a player is in play, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fate {
    /// In play.
    Playing,
    /// A pursuer that has made its attempt.
    Spent,
    /// An intruder that was tagged.
    Tagged,
    /// An intruder that reached the zone.
    Breached,
}

impl Player {
    /// A player in play. `heading` may have any length.
    pub fn new(position: Vector, heading: Vector, speed: f64) -> Self {
        let heading = heading.try_normalize(0.0).unwrap_or(Vector::x());
        Self { position, heading, speed, fate: Fate::Playing, is_touching: false }
    }

    /// Whether it is in play.
    #[inline]
    pub fn is_playing(&self) -> bool {
        self.fate == Fate::Playing
    }

    /// Its move in a step.
    #[inline]
    pub fn velocity(&self) -> Vector {
        self.heading * self.speed
    }

    /// `vector` as this player sees it: x ahead, y to the left.
    #[inline]
    pub fn sees(&self, vector: Vector) -> Vector {
        Vector::new(self.heading.dot(&vector), self.heading.perp(&vector))
    }

    /// The action that turns it as far as it can toward `direction`.
    #[inline]
    pub fn turn_toward(&self, direction: Vector, rules: &Rules) -> f32 {
        let seen = self.sees(direction);
        (seen.y.atan2(seen.x) / rules.max_turn).clamp(-1.0, 1.0) as f32
    }
}

/// `vector`, turned counter-clockwise.
#[inline]
pub(crate) fn rotated(vector: Vector, angle: f64) -> Vector {
    nalgebra::UnitComplex::new(angle) * vector
}

pub(crate) fn length_and_direction(vector: Vector) -> (f64, Vector) {
    let length = vector.norm();
    (length, vector * length.max(1e-9).recip())
}

/// The players that are in play, with their numbers.
pub(crate) fn playing(team: &[Player]) -> impl Iterator<Item = (usize, &Player)> + Clone {
    team.iter().enumerate().filter(|(_, player)| player.is_playing())
}

/// The player in play that is nearest to `place`.
pub(crate) fn nearest(team: &[Player], place: Vector) -> Option<&Player> {
    let distances = playing(team).map(|(_, p)| (p, (p.position - place).norm_squared()));
    distances.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(player, _)| player)
}

/// A pursuer's one try at an intruder.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    /// The pursuer's number.
    pub pursuer: usize,
    /// The intruder's number.
    pub intruder: usize,
    /// How near they came.
    pub distance: f64,
    /// Whether the intruder was tagged.
    pub tagged: bool,
}

/// Both teams under the rules, without groups, observations or rewards.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    /// The rules.
    pub rules: Rules,
    /// Every pursuer, in play or not.
    pub pursuers: Vec<Player>,
    /// Every intruder, in play or not.
    pub intruders: Vec<Player>,
    /// The latest step's attempts, nearest first.
    pub attempts: Vec<Attempt>,
    /// The latest step's breaches.
    pub breaches: usize,
    /// Steps so far.
    pub steps: usize,
}

impl Field {
    /// A field before its first step.
    pub fn new(rules: Rules, pursuers: Vec<Player>, intruders: Vec<Player>) -> Self {
        Self { rules, pursuers, intruders, attempts: Vec::new(), breaches: 0, steps: 0 }
    }

    /// Turns each player by its action, from -1 to 1, moves them all, and settles what follows.
    ///
    /// # Panics
    /// If a team has fewer actions than players.
    pub fn step(
        &mut self,
        pursuer_turns: &[f32],
        intruder_turns: &[f32],
        rng: &mut Rng,
    ) -> Outcome {
        advance(&mut self.pursuers, pursuer_turns, self.rules.max_turn);
        advance(&mut self.intruders, intruder_turns, self.rules.max_turn);
        let pursuers = Lineup::new(&self.pursuers);
        self.find_attempts(&pursuers);
        self.resolve_attempts(rng);
        self.breaches = 0;
        for intruder in self.intruders.iter_mut().filter(|intruder| intruder.is_playing()) {
            if intruder.position.norm_squared() <= self.rules.zone_radius.powi(2) {
                intruder.fate = Fate::Breached;
                self.breaches += 1;
            }
        }
        pursuers.mark_touching(&mut self.pursuers, self.rules.touch_range);
        Lineup::new(&self.intruders).mark_touching(&mut self.intruders, self.rules.touch_range);
        self.steps += 1;

        if !self.intruders.iter().any(Player::is_playing) {
            Outcome::Terminated
        } else {
            Outcome::truncated_if(self.steps >= self.rules.max_steps)
        }
    }

    /// How many intruders have met this fate.
    pub fn count(&self, fate: Fate) -> usize {
        self.intruders.iter().filter(|intruder| intruder.fate == fate).count()
    }

    fn find_attempts(&mut self, pursuers: &Lineup) {
        self.attempts.clear();
        let fastest = self.pursuers.iter().map(|pursuer| pursuer.speed).fold(0.0, f64::max);
        for (intruder, target) in playing(&self.intruders) {
            let reach = self.rules.tag_range + target.speed + fastest;
            for &(_, pursuer) in
                pursuers.between(target.position.y - reach, target.position.y + reach)
            {
                let chaser = &self.pursuers[pursuer];
                let gap = target.position - chaser.position;
                if gap.x.abs() > reach {
                    continue;
                }
                let distance = closest_approach(gap, target.velocity() - chaser.velocity());
                if distance <= self.rules.tag_range {
                    self.attempts.push(Attempt { pursuer, intruder, distance, tagged: false });
                }
            }
        }
        self.attempts.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    }

    fn resolve_attempts(&mut self, rng: &mut Rng) {
        self.attempts.retain_mut(|attempt| {
            let pursuer = &mut self.pursuers[attempt.pursuer];
            let intruder = &mut self.intruders[attempt.intruder];
            let happens = pursuer.is_playing() && intruder.is_playing();
            if happens {
                pursuer.fate = Fate::Spent;
                attempt.tagged = rng.random_bool(self.rules.tag_chance);
                if attempt.tagged {
                    intruder.fate = Fate::Tagged;
                }
            }
            happens
        });
    }
}

fn advance(team: &mut [Player], turns: &[f32], max_turn: f64) {
    assert!(turns.len() >= team.len(), "an action for each player");
    for (player, turn) in team.iter_mut().zip(turns).filter(|(player, _)| player.is_playing()) {
        player.heading = rotated(player.heading, f64::from(turn.clamp(-1.0, 1.0)) * max_turn);
        player.position += player.velocity();
    }
}

/// The least distance during a step, from the gap at its end and the gap's change over it.
fn closest_approach(gap: Vector, change: Vector) -> f64 {
    let rewind = gap.dot(&change) / change.norm_squared().max(f64::MIN_POSITIVE);
    (gap - change * rewind.clamp(0.0, 1.0)).norm()
}

/// The players in play, sorted by y, so that only near pairs need be looked at.
struct Lineup(Vec<(f64, usize)>);

impl Lineup {
    fn new(team: &[Player]) -> Self {
        let mut places = Vec::with_capacity(team.len());
        places.extend(playing(team).map(|(index, player)| (player.position.y, index)));
        places.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self(places)
    }

    fn between(&self, low: f64, high: f64) -> impl Iterator<Item = &(f64, usize)> {
        let first = self.0.partition_point(|place| place.0 < low);
        self.0[first..].iter().take_while(move |place| place.0 <= high)
    }

    fn mark_touching(&self, team: &mut [Player], range: f64) {
        team.iter_mut().for_each(|player| player.is_touching = false);
        for (place, &(y, first)) in self.0.iter().enumerate() {
            for &(_, second) in self.0[place + 1..].iter().take_while(|other| other.0 - y <= range)
            {
                let is_near =
                    (team[first].position - team[second].position).norm_squared() <= range * range;
                if is_near && team[first].is_playing() && team[second].is_playing() {
                    (team[first].is_touching, team[second].is_touching) = (true, true);
                }
            }
        }
    }
}

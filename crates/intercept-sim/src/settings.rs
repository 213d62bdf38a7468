//! Every rule of the game, as a setting. The defaults are fixed, so that results stay comparable.

use std::f64::consts::PI;

use marl_core::Result;
use marl_core::settings::{Section, positive, within};
use serde::{Deserialize, Serialize};

use crate::Opponent;

pub(crate) const MOST_PLAYERS: usize = 2000;
/// Observations are `f32`, and lose their meaning on a larger field.
const FAR: f64 = 1e5;

/// The interception task: the `[game]` table of its runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intercept {
    /// The size of the team that learns.
    pub pursuers: usize,
    /// The size of the other team.
    pub intruders: usize,
    /// How far a pursuer moves in a step.
    pub pursuer_speed: f64,
    /// How far an intruder moves in a step.
    pub intruder_speed: f64,
    /// The intruders' script.
    pub opponent: Opponent,
    /// How the intruders start.
    pub formation: Formation,
    /// k-means makes one group for every this many intruders at the start.
    pub group_size: f64,
    /// How many of the nearest groups a pursuer sees.
    pub groups_seen: usize,
    /// Steps between regroupings. They also regroup after an attempt or a breach.
    pub regroup_every: usize,
    /// Turning, tagging and the end.
    pub rules: Rules,
    /// Where players start.
    pub start: StartSettings,
    /// What players are paid.
    pub reward: RewardSettings,
    /// How training episodes vary around these settings.
    pub training: Variety,
}

impl Default for Intercept {
    fn default() -> Self {
        Self {
            pursuers: 20,
            intruders: 10,
            pursuer_speed: 1.25,
            intruder_speed: 1.0,
            opponent: Opponent::Direct,
            formation: Formation::Line,
            group_size: 2.0,
            groups_seen: 5,
            regroup_every: 5,
            rules: Rules::default(),
            start: StartSettings::default(),
            reward: RewardSettings::default(),
            training: Variety::default(),
        }
    }
}

impl Section for Intercept {
    fn check(&self) -> Result<()> {
        within("game.pursuers", self.pursuers, 1..=MOST_PLAYERS)?;
        within("game.intruders", self.intruders, 1..=MOST_PLAYERS)?;
        within("game.pursuer_speed", self.pursuer_speed, positive(1e3))?;
        within("game.intruder_speed", self.intruder_speed, 0.0..=1e3)?;
        within("game.group_size", self.group_size, 1.0..=1e6)?;
        within("game.groups_seen", self.groups_seen, 1..=MOST_PLAYERS)?;
        within("game.regroup_every", self.regroup_every, 1..)?;
        self.rules.check()?;
        self.start.check()?;
        self.reward.check()?;
        self.training.check()
    }
}

/// How the intruders start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Formation {
    /// One line, square to its bearing from the zone.
    Line,
    /// Two wings with 30% each, and the rest in a line farther back: 3-3-4 for ten.
    Split,
}

/// Turning, tagging and the end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// The turn that an action of 1 makes, in radians, counter-clockwise.
    pub max_turn: f64,
    /// A pursuer and an intruder that come this near make an attempt.
    pub tag_range: f64,
    /// The chance that an attempt tags the intruder.
    pub tag_chance: f64,
    /// An intruder this near the origin has breached the zone.
    pub zone_radius: f64,
    /// Teammates this near pay a penalty.
    pub touch_range: f64,
    /// The episode is truncated here.
    pub max_steps: usize,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            max_turn: 0.2,
            tag_range: 2.0,
            tag_chance: 0.9,
            zone_radius: 10.0,
            touch_range: 1.0,
            max_steps: 300,
        }
    }
}

impl Section for Rules {
    fn check(&self) -> Result<()> {
        within("game.rules.max_turn", self.max_turn, positive(PI))?;
        within("game.rules.tag_range", self.tag_range, 0.0..=FAR)?;
        within("game.rules.tag_chance", self.tag_chance, 0.0..=1.0)?;
        within("game.rules.zone_radius", self.zone_radius, 0.0..=FAR)?;
        within("game.rules.touch_range", self.touch_range, 0.0..=FAR)?;
        within("game.rules.max_steps", self.max_steps, 1..=100_000)
    }
}

/// Where players start.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StartSettings {
    /// The x of the pursuers' line.
    pub pursuer_x: f64,
    /// Between pursuers in their line.
    pub pursuer_spacing: f64,
    /// From the origin to the middle of the intruders' line, or of a wing.
    pub intruder_distance: f64,
    /// Between intruders in a line.
    pub intruder_spacing: f64,
    /// The intruders' bearing is uniform within this of +x, in radians.
    pub bearing_range: f64,
    /// Between that bearing and each wing of the `split` formation.
    pub wing_angle: f64,
    /// From the origin to the rear line of the `split` formation.
    pub rear_distance: f64,
    /// Every coordinate moves by up to this much.
    pub jitter: f64,
}

impl Default for StartSettings {
    fn default() -> Self {
        Self {
            pursuer_x: 15.0,
            pursuer_spacing: 3.0,
            intruder_distance: 100.0,
            intruder_spacing: 6.0,
            bearing_range: 0.3,
            wing_angle: 0.7,
            rear_distance: 120.0,
            jitter: 1.0,
        }
    }
}

impl Section for StartSettings {
    fn check(&self) -> Result<()> {
        within("game.start.pursuer_x", self.pursuer_x, -FAR..=FAR)?;
        within("game.start.pursuer_spacing", self.pursuer_spacing, 0.0..=FAR)?;
        within("game.start.intruder_distance", self.intruder_distance, positive(FAR))?;
        within("game.start.intruder_spacing", self.intruder_spacing, 0.0..=FAR)?;
        within("game.start.bearing_range", self.bearing_range, 0.0..=PI)?;
        within("game.start.wing_angle", self.wing_angle, 0.0..=PI)?;
        within("game.start.rear_distance", self.rear_distance, positive(FAR))?;
        within("game.start.jitter", self.jitter, 0.0..=FAR)
    }
}

/// What players are paid. A pursuer gets the first three on account of a group.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RewardSettings {
    /// For each unit of distance closed on a group's nearest member.
    pub progress: f64,
    /// For an attempt that tags.
    pub tag: f64,
    /// For an attempt that does not.
    pub miss: f64,
    /// On either team, for a step that ends touching a teammate.
    pub touch: f64,
    /// On either team, for every step.
    pub step: f64,
    /// An intruder's, for closing the whole of its starting distance to the zone.
    pub approach: f64,
    /// An intruder's, for being tagged.
    pub tagged: f64,
    /// An intruder's, for being missed.
    pub missed: f64,
    /// An intruder's, for reaching the zone.
    pub breach: f64,
}

impl Default for RewardSettings {
    fn default() -> Self {
        Self {
            progress: 0.1,
            tag: 20.0,
            miss: 5.0,
            touch: -0.1,
            step: -0.05,
            approach: 100.0,
            tagged: -5.0,
            missed: -0.2,
            breach: 100.0,
        }
    }
}

impl Section for RewardSettings {
    fn check(&self) -> Result<()> {
        marl_core::settings::list(self).into_iter().try_for_each(|(name, amount)| {
            within(
                &format!("game.reward.{name}"),
                amount.as_float().unwrap_or_default(),
                -1e6..=1e6,
            )
        })
    }
}

/// How training episodes vary. Evaluation never uses it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variety {
    /// Each episode draws its pursuers' number, from this share of `game.pursuers` up to all.
    pub fewest_pursuers: f64,
    /// The share of episodes in which each intruder starts at a bearing and distance of its own.
    pub scattered: f64,
    /// Each episode multiplies the intruders' speed by a factor from this range.
    pub speed_factors: [f64; 2],
    /// Each episode draws its chance of a tag, from this share of `game.rules.tag_chance` up to
    /// all. Frequent misses teach spare pursuers to stay behind.
    pub lowest_tag_chance: f64,
    /// The share of `game.reward.progress` that is paid. Less of it lets pursuers wait.
    pub progress_share: f64,
    /// What each pursuer still in play pays for a breach: a reward of the team's.
    pub breach_penalty: f64,
    /// While pursuers outnumber intruders, each gets this in a step at the origin, nothing halfway
    /// to the intruders' start, and pays beyond. It keeps the team back, where intruders of any
    /// speed must come to it.
    pub home_reward: f64,
}

impl Variety {
    /// Every episode by the settings.
    pub const NONE: Self = Self {
        fewest_pursuers: 1.0,
        scattered: 0.0,
        speed_factors: [1.0; 2],
        lowest_tag_chance: 1.0,
        progress_share: 1.0,
        breach_penalty: 0.0,
        home_reward: 0.0,
    };
}

impl Default for Variety {
    fn default() -> Self {
        Self {
            fewest_pursuers: 0.5,
            scattered: 0.5,
            speed_factors: [0.8, 1.3],
            lowest_tag_chance: 0.6,
            ..Self::NONE
        }
    }
}

impl Section for Variety {
    fn check(&self) -> Result<()> {
        let [slowest, fastest] = self.speed_factors;
        within("game.training.fewest_pursuers", self.fewest_pursuers, positive(1.0))?;
        within("game.training.lowest_tag_chance", self.lowest_tag_chance, 0.0..=1.0)?;
        within("game.training.progress_share", self.progress_share, 0.0..=1e3)?;
        within("game.training.breach_penalty", self.breach_penalty, 0.0..=1e6)?;
        within("game.training.home_reward", self.home_reward, 0.0..=1e3)?;
        within("game.training.scattered", self.scattered, 0.0..=1.0)?;
        within("game.training.speed_factors", slowest, 0.0..=10.0)?;
        within("the end of game.training.speed_factors", fastest, slowest..=10.0)
    }
}

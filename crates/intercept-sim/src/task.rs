//! The task's scenarios, scripts and presets.

use marl_core::settings::Unused;
use marl_core::{Contender, Policy, Scenario, Script, Task};

use crate::{Formation, Intercept, InterceptGame, PursuerScript, Variety};

/// Name, pursuers against 10, the intruders' script, their speed and their formation.
/// The first three may be trained and tuned on; the rest test generalisation.
const SCENARIOS: [(&str, usize, &str, f64, &str); 11] = [
    ("20v10", 20, "direct", 1.0, "line"),
    ("15v10", 15, "direct", 1.0, "line"),
    ("10v10", 10, "direct", 1.0, "line"),
    ("weave", 20, "weave", 1.0, "line"),
    ("dodge", 20, "dodge", 1.0, "line"),
    ("flank", 20, "flank", 1.0, "line"),
    ("fast50", 20, "direct", 1.5, "line"),
    ("fast100", 20, "direct", 2.0, "line"),
    ("split", 20, "direct", 1.0, "split"),
    ("dodge50", 20, "dodge", 1.5, "line"),
    ("dodge100", 20, "dodge", 2.0, "line"),
];

impl Intercept {
    /// The hand-written teams: `nearest`, `assign` and `assign-lead`.
    pub fn scripts() -> Vec<Contender<InterceptGame>> {
        vec![
            Contender::new("nearest", PursuerScript::Nearest),
            Contender::new("assign", PursuerScript::Assign),
            Contender::new("assign-lead", PursuerScript::AssignLead),
        ]
    }
}

impl Task for Intercept {
    const NAME: &'static str = "intercept";
    type Game = InterceptGame;

    fn game(&self) -> InterceptGame {
        InterceptGame::new(self, Variety::NONE)
    }

    fn training_game(&self) -> InterceptGame {
        InterceptGame::new(self, self.training)
    }

    fn duel(&self) -> InterceptGame {
        self.training_game().into_duel()
    }

    fn rival(&self) -> Box<dyn Policy<InterceptGame>> {
        Box::new(Script::new(|game: &InterceptGame, actions| {
            game.scripted_turns(|agent, turn| actions.set(agent, &[turn]));
        }))
    }

    fn unused_settings(&self, is_duel: bool) -> Unused {
        let wings = ["game.start.wing_angle", "game.start.rear_distance"];
        let intruders_pay = [
            "game.reward.approach",
            "game.reward.tagged",
            "game.reward.missed",
            "game.reward.breach",
        ];
        Unused::default()
            .when(self.formation != Formation::Split, &wings, "`game.formation` is not `split`")
            .when(!is_duel, &intruders_pay, "intruders are paid only in adversarial training")
    }

    fn scenarios() -> Vec<Scenario> {
        let scenarios = SCENARIOS.map(|(name, pursuers, opponent, speed, formation)| Scenario {
            name,
            settings: format!(
                "pursuers = {pursuers}\nintruders = 10\nopponent = {opponent:?}\n\
                 intruder_speed = {speed:?}\nformation = {formation:?}"
            ),
        });
        scenarios.into()
    }

    fn policies() -> Vec<Contender<InterceptGame>> {
        let shipped = [
            #[cfg(feature = "learn")]
            Contender::new("pretrained", crate::pretrained::pretrained_on_the_cpu()),
        ];
        Self::scripts().into_iter().chain(shipped).collect()
    }

    fn presets() -> Vec<(&'static str, &'static str)> {
        vec![
            ("default", include_str!("../presets/default.toml")),
            ("paper", include_str!("../presets/paper.toml")),
            ("pretrained", include_str!("../presets/pretrained.toml")),
        ]
    }
}

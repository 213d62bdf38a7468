//! A game with everything that names and configures it.

use crate::evaluation::Label;
use crate::settings::{self, Overrides, Section, Unused};
use crate::{Error, Game, Policy, Random, Result};

/// A game's settings, which know how to build it. They are the `[game]` table of a run's settings.
pub trait Task: Section {
    /// What `marl` and run folders call it.
    const NAME: &'static str;

    /// Sweeps tell builds apart by themselves. Change this when rules outside the program change.
    const VERSION: &'static str = "";

    /// The game that these settings describe.
    type Game: Game;

    /// Builds the game from settings that have passed [`Section::check`].
    fn game(&self) -> Self::Game;

    /// The game to train on, if that varies more than the one that is evaluated. Settings
    /// that only this reads belong in a table called `training`.
    fn training_game(&self) -> Self::Game {
        self.game()
    }

    /// The game of two teams that adversarial training plays.
    fn duel(&self) -> Self::Game {
        self.training_game()
    }

    /// What plays every team but the first, unless a learner does.
    fn rival(&self) -> Box<dyn Policy<Self::Game>> {
        Box::new(Random)
    }

    /// The settings that have no effect beside these ones, in the [duel](Self::duel) or in the plain
    /// game. `marl` refuses to set them.
    fn unused_settings(&self, _is_duel: bool) -> Unused {
        Unused::default()
    }

    /// The same game, from a run's recorded settings. Where a default has changed its spelling since, this
    /// restores it, so that further changes act as they do on a new run.
    fn migrated(self) -> Self {
        self
    }

    /// Named variations to evaluate on.
    fn scenarios() -> Vec<Scenario> {
        Vec::new()
    }

    /// Named policies to compare with: scripts, planners and any shipped network, the best last.
    fn policies() -> Vec<Contender<Self::Game>> {
        Vec::new()
    }

    /// Whether the named policy can play under these settings. One that cannot is left out, unless asked for.
    fn suits(&self, _policy: &str) -> bool {
        true
    }

    /// A digest of whatever the game reads besides its settings, such as a map's file. A run does not
    /// resume, and a sweep reuses nothing, once it changes.
    fn fingerprint(&self) -> String {
        String::new()
    }

    /// What the user should know before playing by these settings, such as rows of a file that are
    /// skipped. Each is one line, for the caller to show.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// Named sets of settings, as TOML. `default` applies unless another is chosen. What is for some
    /// algorithms only goes in a table such as `[for."dqn ddpg".learner]` or `[for."not a3c".learner]`.
    fn presets() -> Vec<(&'static str, &'static str)> {
        vec![("default", "")]
    }

    /// `random`, then the [`policies`](Self::policies).
    fn baselines() -> Vec<Contender<Self::Game>> {
        [Contender::new("random", Random)].into_iter().chain(Self::policies()).collect()
    }

    /// These settings, changed to the scenario with this name.
    fn in_scenario(&self, name: &str) -> Result<Self> {
        let scenarios = Self::scenarios();
        let unknown = || Error::unknown("scenario", name, scenarios.iter().map(|s| s.name));
        let scenario = scenarios.iter().find(|s| s.name == name).ok_or_else(unknown)?;
        Overrides::parse(&scenario.settings, name)?.apply(self.clone())
    }

    /// These settings in a scenario, or as they are.
    fn in_any_scenario(&self, name: Option<&str>) -> Result<Self> {
        name.map_or_else(|| Ok(self.clone()), |name| self.in_scenario(name))
    }

    /// These scenarios' names, with `all` spelt out. Without any, `None` for the settings as they are.
    fn expand_scenarios(names: &[String]) -> Vec<Option<&str>> {
        let named = names.iter().flat_map(|name| match name.as_str() {
            "all" => Self::scenarios().iter().map(|scenario| Some(scenario.name)).collect(),
            name => vec![Some(name)],
        });
        let named: Vec<_> = named.collect();
        if named.is_empty() { vec![None] } else { named }
    }

    /// What to call these settings in results: the `scenario` that they started from, or else the
    /// one that they equal, with whatever differs from it.
    fn label(&self, scenario: Option<&str>) -> Result<Label> {
        let against = |name: &str, standard: &Self| {
            let (standard, mut changes) = (settings::list(standard), settings::list(self));
            changes.retain(|entry| !entry.0.starts_with("training.") && !standard.contains(entry));
            Label { scenario: name.to_owned(), changes }
        };
        let named = |name: &str| Self::default().in_scenario(name).map(|base| against(name, &base));
        if let Some(name) = scenario {
            return named(name);
        }
        let mut labels = Self::scenarios().into_iter().flat_map(|scenario| named(scenario.name));
        Ok(labels.find(|label| label.changes.is_empty()).unwrap_or_else(|| {
            let plain = against("default", &Self::default());
            if plain.changes.is_empty() { plain } else { against("custom", &Self::default()) }
        }))
    }
}

/// A named change to a [`Task`]'s settings.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// What `--scenario` calls it.
    pub name: &'static str,
    /// The settings that it fixes, as TOML, such as `pursuers = 15`.
    pub settings: String,
}

/// A policy with the name that results give it.
#[derive(Clone)]
pub struct Contender<G: Game> {
    /// Its name.
    pub name: String,
    /// The policy.
    pub policy: Box<dyn Policy<G>>,
}

impl<G: Game> Contender<G> {
    /// Names `policy`.
    pub fn new(name: impl Into<String>, policy: impl Policy<G> + 'static) -> Self {
        Self { name: name.into(), policy: Box::new(policy) }
    }
}

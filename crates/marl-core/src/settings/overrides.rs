//! Changes to settings, by dotted key.

use std::{fmt, path::Path};

use serde::Serialize;
use toml::{Table, Value};

use super::count::as_counts;
use super::{FORMAT_VERSION, Section};
use crate::{Error, Result};

/// Changes to settings, applied in order. See the [module's example](super).
#[derive(Clone, Debug, Default)]
pub struct Overrides(Vec<Override>);

#[derive(Clone, Debug)]
struct Override {
    key: String,
    value: Value,
    /// The file that it came from, if any.
    origin: Option<String>,
}

impl Override {
    fn blame(&self, problem: &str) -> Error {
        let origin = self.origin.as_ref().map(|origin| format!("{origin}: "));
        Error::Setting(origin.unwrap_or_default() + problem)
    }
}

impl Overrides {
    /// Every key of a TOML text. Errors start with `origin`.
    pub fn parse(text: &str, origin: &str) -> Result<Self> {
        let table = text.parse().map_err(|error| Error::Setting(format!("{origin}: {error}")))?;
        Ok(Self::from_table(table, origin))
    }

    pub(crate) fn from_table(table: Table, origin: &str) -> Self {
        let change = |(key, value)| Override { key, value, origin: Some(origin.to_owned()) };
        Self(flatten(table).into_iter().map(change).collect())
    }

    /// Every key of a TOML file of at most 1 MB, such as a run's `settings.toml`, whose `format`
    /// and `version` are not settings.
    pub fn read(path: &Path) -> Result<Self> {
        let origin = path.display().to_string();
        let all = Self::parse(&marl_files::read_text(path, 1)?, &origin)?;
        if let Some(format) = all.get("format").and_then(Value::as_integer)
            && format > FORMAT_VERSION
        {
            let problem = format!("format {format} is from a later program; upgrade this one");
            return Err(Error::Setting(format!("{origin}: {problem}")));
        }
        Ok(all.filtered(|key| !matches!(key, "format" | "version")))
    }

    /// Every one of these settings.
    pub fn of(settings: &impl Serialize) -> Self {
        list(settings).into_iter().fold(Self::default(), |all, (key, value)| all.with(&key, value))
    }

    /// One `KEY=VALUE`. The value is TOML, or else a bare word.
    pub fn assignment(text: &str) -> Result<Self> {
        let malformed = || Error::Setting(format!("`{text}` is not of the form KEY=VALUE"));
        let (key, value) = text.split_once('=').ok_or_else(malformed)?;
        let value = match value.trim().parse() {
            // Only its spelling shows that `5e2` is a count, and not `500.000`.
            Ok(Value::Float(_))
                if value.contains(['e', 'E'])
                    && let Some(count) = as_counts(&value.into()) =>
            {
                count
            }
            parsed => parsed.unwrap_or_else(|_| Value::from(value.trim())),
        };
        let changes = flatten(Table::from_iter([(key.trim().to_owned(), value)])).into_iter();
        Ok(changes.fold(Self::default(), |all, (key, value)| all.with(&key, value)))
    }

    /// These changes, and then one more.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.push(Override { key: key.to_owned(), value: value.into(), origin: None });
        self
    }

    /// These changes, and then the `later` ones.
    pub fn then(mut self, later: Self) -> Self {
        self.0.extend(later.0);
        self
    }

    /// The last value that `key` is given.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.iter().rev().find(|change| change.key == key).map(|change| &change.value)
    }

    /// An error about the change to `key`, which starts with its file if it has one.
    pub(super) fn blame(&self, key: &str, problem: &str) -> Error {
        let change = self.0.iter().rev().find(|change| change.key == key);
        change.map_or_else(|| Error::Setting(problem.to_owned()), |change| change.blame(problem))
    }

    /// Every key, in order.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|change| change.key.as_str())
    }

    /// Only the changes whose keys pass `keep`.
    pub fn filtered(&self, keep: impl Fn(&str) -> bool) -> Self {
        Self(self.0.iter().filter(|change| keep(&change.key)).cloned().collect())
    }

    /// The changes within the table with this name, by their keys there.
    #[cfg(feature = "learn")]
    pub(crate) fn table(&self, name: &str) -> Self {
        let inner = self.0.iter().filter_map(|change| {
            let key = change.key.strip_prefix(name)?.strip_prefix('.')?;
            Some(Override { key: key.to_owned(), ..change.clone() })
        });
        Self(inner.collect())
    }

    /// The changes outside any table `for.NAMES`, and then those in the tables that name this algorithm,
    /// or that say `not` and name others.
    #[cfg(feature = "learn")]
    pub(crate) fn for_algorithm(&self, algorithm: &str) -> Self {
        let own = self.0.iter().filter_map(|change| {
            let (names, key) = change.key.strip_prefix("for.")?.split_once('.')?;
            let is_named = names.split(' ').any(|name| name == algorithm);
            (is_named != names.starts_with("not "))
                .then(|| Override { key: key.to_owned(), ..change.clone() })
        });
        self.filtered(|key| !key.starts_with("for.")).then(Self(own.collect()))
    }

    /// Changes `settings`, and checks the result.
    pub fn apply<S: Section>(&self, mut settings: S) -> Result<S> {
        for each in &self.0 {
            settings = change(&settings, &each.key, &each.value)
                .map_err(|problem| each.blame(&problem))?;
        }
        settings.check().map_err(|error| {
            let problem = error.to_string();
            let culprit =
                self.0.iter().rev().find(|each| problem.contains(&format!("`{}`", each.key)));
            culprit.map_or(error, |culprit| culprit.blame(&problem))
        })?;
        Ok(settings)
    }

    /// Applies changes to `game.*` to a task's settings. Any other key is refused.
    pub fn apply_to_game<S: Section>(&self, game: S) -> Result<S> {
        #[derive(Clone, Default, Serialize, serde::Deserialize)]
        struct OnlyGame<S> {
            game: S,
        }
        impl<S: Section> Section for OnlyGame<S> {
            fn check(&self) -> Result<()> {
                self.game.check()
            }
        }
        Ok(self.apply(OnlyGame { game })?.game)
    }
}

/// A line of TOML for each change.
impl fmt::Display for Overrides {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|Override { key, value, .. }| writeln!(f, "{key} = {value}"))
    }
}

/// Every setting, by dotted key.
///
/// # Panics
/// If the settings cannot be written as a TOML table.
pub fn list(settings: &impl Serialize) -> Vec<(String, Value)> {
    flatten(Table::try_from(settings).expect("settings are a TOML table"))
}

fn change<S: Section>(settings: &S, key: &str, value: &Value) -> Result<S, String> {
    let mut table = Table::try_from(settings).map_err(|error| error.to_string())?;
    let mut path: Vec<_> = key.split('.').collect();
    let name = path.pop().unwrap_or_default();
    let parent =
        path.iter().try_fold(&mut table, |table, part| table.get_mut(*part)?.as_table_mut());
    let parent = parent.ok_or_else(|| unknown(settings, key))?;
    let is_new = parent.insert(name.to_owned(), value.clone()).is_none();

    let changed = match table.try_into() {
        Ok(changed) => changed,
        Err(error) if error.message().starts_with("unknown field") => {
            return Err(unknown(settings, key));
        }
        Err(error) => {
            let expected = match error.message().rsplit_once("expected ").map(|(_, kind)| kind) {
                Some("usize" | "u64" | "u32" | "u16" | "u8" | "isize" | "i64" | "i32") => {
                    // Only a count is read this way: as seconds, `10m` would not be ten million.
                    match as_counts(value).filter(|counts| counts != value) {
                        Some(counts) => return change(settings, key, &counts),
                        None => "expected a whole number within its range, such as 5000, 5e3 or 5k",
                    }
                }
                Some("f64" | "f32") => "expected a number",
                Some(kind) if kind.starts_with("struct ") => "expected a table of settings",
                _ => error.message(),
            };
            return Err(format!("`{key}` cannot be {value}: {expected}"));
        }
    };
    // serde ignores a key that it does not know, whereas an optional setting now shows up.
    if is_new && !list(&changed).iter().any(|(known, _)| known == key) {
        return Err(unknown(settings, key));
    }
    Ok(changed)
}

fn unknown(settings: &impl Serialize, key: &str) -> String {
    let last = |key: &str| key.rsplit('.').next().unwrap_or_default().to_lowercase();
    let likeness = |known: &str| {
        let whole = strsim::normalized_damerau_levenshtein(known, &key.to_lowercase());
        whole + strsim::normalized_damerau_levenshtein(&last(known), &last(key))
    };
    let known = list(settings).into_iter().map(|(known, _)| (likeness(&known), known));
    match known.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, known)) if likeness > 1.0 => {
            format!("there is no setting `{key}`; did you mean `{known}`?")
        }
        _ => format!("there is no setting `{key}`"),
    }
}

fn flatten(table: Table) -> Vec<(String, Value)> {
    let mut entries = Vec::new();
    for (key, value) in table {
        match value {
            Value::Table(inner) => {
                let inner = flatten(inner).into_iter();
                entries.extend(inner.map(|(name, value)| (format!("{key}.{name}"), value)));
            }
            value => entries.push((key, value)),
        }
    }
    entries
}

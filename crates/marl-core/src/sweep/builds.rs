//! Which build of the program made a run, and finding the runs of others.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use xxhash_rust::xxh3::Xxh3;

use super::job::{FINISHED, RUNS};
use crate::run::{Algorithm, RunFolder};
use crate::settings::Overrides;
use crate::{Result, Task};

/// A digest of the running program's file. It changes with any code in the program, and is the same
/// for every copy of it.
pub(super) fn this_build() -> Result<&'static str> {
    static DIGEST: OnceLock<String> = OnceLock::new();
    if let Some(digest) = DIGEST.get() {
        return Ok(digest);
    }
    let digest =
        digest_program().map_err(marl_files::Error::io("read", Path::new("this program")))?;
    Ok(DIGEST.get_or_init(|| format!("{:08x}", digest as u32)))
}

/// The running program's file. On Linux it is found even after a rebuild has replaced it.
pub fn program_file() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}

fn digest_program() -> io::Result<u64> {
    let mut file = File::open(program_file()?)?;
    let mut hasher = Xxh3::new();
    let mut block = vec![0; 1 << 16];
    loop {
        match file.read(&mut block)? {
            0 => return Ok(hasher.digest()),
            length => hasher.update(&block[..length]),
        }
    }
}

/// The folders of the runs that any build has made in a sweep's folder.
pub(super) fn run_folders(root: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(root.join(RUNS)).into_iter().flatten().flatten();
    let named = entries.filter(|entry| is_named_by_a_sweep(&entry.file_name().to_string_lossy()));
    named.map(|entry| entry.path()).filter(|path| RunFolder::exists(path))
}

/// A sweep names a run `ALGORITHM-seedN-DIGEST-BUILD`, or in older folders without the build. The
/// digest tells it from a run that its user has named, such as `dqn-seed0`.
fn is_named_by_a_sweep(name: &str) -> bool {
    let digest = name.rsplit_once("-seed").and_then(|(_, rest)| rest.split('-').nth(1));
    digest.is_some_and(|digest| digest.len() == 16 && u64::from_str_radix(digest, 16).is_ok())
}

/// Those of the [`run_folders`] that other builds have made.
pub(super) fn folders_of_other_builds(root: &Path) -> Result<Vec<PathBuf>> {
    let build = this_build()?;
    Ok(run_folders(root).filter(|path| !path.to_string_lossy().ends_with(build)).collect())
}

/// A run that another build has made.
pub(super) struct OtherRun {
    pub folder: PathBuf,
    /// As they were when it was started.
    pub settings: Overrides,
    /// The text of its `finished.txt`: a line for the program, the settings, and then the
    /// fingerprint of the game's files. An unfinished run has none.
    pub identity: Option<String>,
}

impl OtherRun {
    fn read(folder: PathBuf) -> Option<Self> {
        let identity = fs::read_to_string(folder.join(FINISHED)).ok();
        let settings = match &identity {
            // A finished run's settings.toml has steps in place of a budget of seconds.
            Some(identity) => {
                let lines = &identity[identity.find('\n')?..identity.rfind('\n')?];
                Overrides::parse(lines, FINISHED).ok()?
            }
            None => RunFolder::open(&folder).ok()?.settings().clone(),
        };
        Some(Self { folder, settings, identity })
    }

    fn changed_at(&self) -> Option<SystemTime> {
        fs::metadata(self.folder.join("settings.toml")).and_then(|file| file.modified()).ok()
    }
}

/// Other builds' runs, by their [`meaning`], with the finished and the latest ones last.
#[derive(Default)]
pub(super) struct OtherRuns(HashMap<String, Vec<OtherRun>>);

impl OtherRuns {
    /// A run whose settings this build cannot read is left out.
    pub fn find<T: Task>(algorithms: &[Algorithm<T>], root: &Path) -> Result<Self> {
        let folders = folders_of_other_builds(root)?;
        let mut runs: Vec<_> = folders.into_iter().filter_map(OtherRun::read).collect();
        runs.sort_by_cached_key(|run| (run.identity.is_some(), run.changed_at()));
        let mut found = Self::default();
        for run in runs {
            let settings = Algorithm::choose(algorithms, &run.settings)
                .and_then(|algorithm| algorithm.resolve("default", &run.settings));
            if let Ok(meaning) = settings.and_then(|settings| meaning::<T>(&settings)) {
                found.0.entry(meaning).or_default().push(run);
            }
        }
        Ok(found)
    }

    /// The best run with these resolved settings, on files with this fingerprint.
    pub fn like<T: Task>(
        &self,
        settings: &Overrides,
        fingerprint: &str,
    ) -> Result<Option<&OtherRun>> {
        // An unfinished run's checkpoint checks the fingerprint by itself.
        let has_same_files =
            |run: &&OtherRun| run.identity.as_ref().is_none_or(|text| text.ends_with(fingerprint));
        let alike = self.0.get(&meaning::<T>(settings)?);
        Ok(alike.and_then(|runs| runs.iter().rfind(has_same_files)))
    }
}

/// Resolved settings as text. The game is given by its label, which stays the same when a build
/// spells a default in another way.
fn meaning<T: Task>(settings: &Overrides) -> Result<String> {
    let game: T = settings.filtered(|key| key.starts_with("game.")).apply_to_game(T::default())?;
    let in_label = |key: &str| key.starts_with("game.") && !key.starts_with("game.training.");
    let rest = settings.filtered(|key| !in_label(key) && key != "run.checkpoint_seconds");
    Ok(format!("{rest}{}", game.label(None)?))
}

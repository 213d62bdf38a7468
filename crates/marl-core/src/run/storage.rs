//! Writing a run folder, under its lock.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use marl_files::{Error as FileError, Format};
use serde::{Serialize, de::DeserializeOwned};

use super::folder::{CHECKPOINTS, METRICS, Metrics, POLICY, SETTINGS};
use super::tensorboard;
use crate::settings::FORMAT_VERSION;
use crate::{Error, Result};

pub(crate) const BUSY: &str = "another process is training in this folder";
pub(crate) const LOCK: &str = "lock";
/// What macOS and Windows leave in a folder that their users see as empty.
const FILE_MANAGERS_FILES: [&str; 3] = [".DS_Store", "desktop.ini", "Thumbs.db"];
const CHECKPOINTS_KEPT: usize = 2;
const CHECKPOINT: Format = Format { name: "checkpoint", version: 1 };

pub(super) struct Storage {
    path: PathBuf,
    /// The file for TensorBoard, once training has started.
    events: PathBuf,
    /// The system releases it when the process ends, however it ends.
    _lock: File,
}

impl Storage {
    /// Claims a folder that is new or empty.
    pub fn create(path: &Path) -> Result<Self> {
        fs::create_dir_all(path).map_err(FileError::io("create", path))?;
        let is_harmless = |entry: &PathBuf| {
            entry.ends_with(LOCK)
                || marl_files::is_unfinished(entry)
                || FILE_MANAGERS_FILES.iter().any(|name| entry.ends_with(name))
        };
        let refuse_if_used = || match entries(path)?.iter().all(is_harmless) {
            true => Ok(()),
            false if path.join(SETTINGS).exists() => Err(Error::run(
                path,
                "this folder already holds a run; resume it, or choose another folder",
            )),
            false => Err(Error::run(path, "this folder is not empty; choose a new one for a run")),
        };
        // Only a folder that may be ours gets a lock file, and only the lock makes the answer last.
        if !path.join(LOCK).exists() {
            refuse_if_used()?;
        }
        let storage = Self::open(path)?;
        refuse_if_used()?;
        Ok(storage)
    }

    /// Claims a run's folder, and clears away what a killed process left half written.
    pub fn open(path: &Path) -> Result<Self> {
        let lock = lock(path)?;
        let files = [entries(path)?, entries(&path.join(CHECKPOINTS))?].concat();
        files.iter().filter(|file| marl_files::is_unfinished(file)).try_for_each(|f| remove(f))?;
        Ok(Self { path: path.to_owned(), events: PathBuf::new(), _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn policy_path(&self) -> PathBuf {
        self.path.join(POLICY)
    }

    pub fn write_settings(&self, settings: &impl Serialize) -> Result<()> {
        let body = toml::to_string(settings).map_err(|error| Error::Setting(error.to_string()))?;
        let version = env!("CARGO_PKG_VERSION");
        let text = format!("format = {FORMAT_VERSION}\nversion = \"{version}\"\n{body}");
        Ok(marl_files::write(&self.path.join(SETTINGS), text)?)
    }

    pub fn replace_metrics(&mut self, lines: &str) -> Result<()> {
        marl_files::write(&self.path.join(METRICS), lines)?;
        let points = lines.lines().filter_map(Metrics::parse);
        self.events = tensorboard::restart(&self.path, &entries(&self.path)?, points)?;
        Ok(())
    }

    pub fn append_metrics(&self, point: &Metrics) -> Result<()> {
        let line = format!("{point}\n").into_bytes();
        for (path, bytes) in
            [(self.path.join(METRICS), line), (self.events.clone(), tensorboard::scalars(point))]
        {
            let file = File::options().create(true).append(true).open(&path);
            file.and_then(|mut file| file.write_all(&bytes))
                .map_err(FileError::io("write", &path))?;
        }
        Ok(())
    }

    /// Older checkpoints go only once the new one is safely written.
    pub fn save_checkpoint(&self, steps: u64, checkpoint: &impl Serialize) -> Result<()> {
        let folder = self.path.join(CHECKPOINTS);
        fs::create_dir_all(&folder).map_err(FileError::io("create", &folder))?;
        CHECKPOINT.save(&folder.join(format!("step-{steps:013}.bin")), checkpoint)?;
        self.checkpoints()?.iter().rev().skip(CHECKPOINTS_KEPT).try_for_each(|old| remove(old))
    }

    pub fn latest_checkpoint<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let mut checkpoints = self.checkpoints()?;
        let Some(latest) = checkpoints.pop() else { return Ok(None) };
        CHECKPOINT.load(&latest).map(Some).map_err(|error| match error {
            FileError::Content { path, cause } => {
                match checkpoints.last().map(|path| path.display()) {
                    Some(earlier) => {
                        Error::run(path, format!("{cause}. Move it away to resume from {earlier}"))
                    }
                    None => Error::run(path, format!("{cause}. There is no earlier checkpoint")),
                }
            }
            error => error.into(),
        })
    }

    /// Oldest first.
    fn checkpoints(&self) -> Result<Vec<PathBuf>> {
        let steps = |file: &PathBuf| -> Option<u64> {
            file.file_name()?.to_str()?.strip_prefix("step-")?.strip_suffix(".bin")?.parse().ok()
        };
        let mut files = entries(&self.path.join(CHECKPOINTS))?;
        files.retain(|file| steps(file).is_some());
        files.sort_by_key(steps);
        Ok(files)
    }
}

/// Keeps other processes out of `folder` until the file is dropped.
pub(crate) fn lock(folder: &Path) -> Result<File> {
    // Windows cannot lock a file that is open only for appending.
    let file =
        File::options().read(true).write(true).create(true).truncate(false).open(folder.join(LOCK));
    let file = file.map_err(FileError::io("lock", folder))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(Error::run(folder, BUSY)),
        Err(TryLockError::Error(cause)) => Err(FileError::io("lock", folder)(cause).into()),
    }
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let list = || fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect();
    let listed: std::io::Result<_> = list();
    Ok(listed.map_err(FileError::io("read", folder))?)
}

fn remove(file: &Path) -> Result<()> {
    Ok(fs::remove_file(file).map_err(FileError::io("remove", file))?)
}

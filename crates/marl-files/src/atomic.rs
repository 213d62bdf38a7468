//! Writing beside a file, then renaming over it.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Error;

const UNFINISHED_PREFIX: &str = ".unfinished-";
/// Linux follows no more links in a row than this.
const MOST_LINKS: usize = 40;

/// Replaces the file at `path`. After a failure or a crash, the old file is still whole.
///
/// The new file has the old one's permissions, and its owner and group where the system allows
/// that. A symbolic link stays, and the file that it leads to is replaced. Other hard links to the
/// old file keep the old contents.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    write_with(path, |file| file.write_all(contents.as_ref()))
}

/// Like [`write()`], for contents that are produced piece by piece.
pub fn write_with(
    path: &Path,
    produce: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let attempt = || {
        let path = &behind_links(path)?;
        let mut draft = draft_for(path)?;
        let mut writer = BufWriter::new(draft.as_file());
        produce(&mut writer)?;
        writer.into_inner()?.sync_all()?;
        // Unlike `persist`, this also replaces a file that a reader holds open on Windows.
        fs::rename(draft.path(), path)?;
        draft.disable_cleanup(true);
        // Makes the rename last through a power cut. Windows cannot open a folder, nor needs to.
        File::open(folder_of(path)).and_then(|folder| folder.sync_all()).ok();
        Ok(())
    };
    attempt().map_err(Error::io("write", path))
}

/// Fails now if [`write()`] could not create this file, so that no long job is wasted.
pub fn check_output(path: &Path) -> Result<(), Error> {
    behind_links(path).and_then(|path| draft_for(&path)).map(drop).map_err(Error::io("write", path))
}

/// Like [`check_output`], and also refuses to replace any of the job's `inputs`.
pub fn check_output_apart(path: &Path, inputs: &[&Path]) -> Result<(), Error> {
    let output = path.canonicalize().ok();
    if output.is_some() && inputs.iter().any(|input| input.canonicalize().ok() == output) {
        return Err(Error::io("write", path)(io::Error::other("it is also an input")));
    }
    check_output(path)
}

/// Whether this is a draft that a killed [`write()`] left behind.
pub fn is_unfinished(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(UNFINISHED_PREFIX))
}

/// The file that `path` leads to. Unlike a canonical path, it need not exist yet.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    if path.exists() && !path.is_file() {
        return Err(io::Error::other("it exists and is not a regular file"));
    }
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = folder_of(&path).join(fs::read_link(&path)?);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

fn draft_for(path: &Path) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(UNFINISHED_PREFIX);
    let Ok(old) = fs::metadata(path) else {
        // `create_new` gives the usual permissions, where a temporary file's are private.
        return builder.make_in(folder_of(path), |draft| File::create_new(draft));
    };
    let draft = builder.tempfile_in(folder_of(path))?;
    inherit(draft.as_file(), &old);
    Ok(draft)
}

/// Some file systems have neither owners nor modes, and only root may give a file away, so each
/// step may fail. The draft then stays as private as it was made.
#[cfg(unix)]
fn inherit(draft: &File, old: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};

    fchown(draft, None, Some(old.gid())).ok();
    draft.set_permissions(old.permissions()).ok();
    fchown(draft, Some(old.uid()), None).ok();
}

/// On Windows a file takes its rights from its folder.
#[cfg(not(unix))]
fn inherit(_draft: &File, _old: &Metadata) {}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_disk_keeps_the_old_file_and_leaves_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("notes.txt");
        write(&path, "old").unwrap();
        let error = write_with(&path, |file| {
            file.write_all(&[0; 100_000])?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(error.unwrap_err().to_string().ends_with("notes.txt: no storage space"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn a_rewritten_file_keeps_its_mode() {
        use std::os::unix::fs::PermissionsExt;

        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model");
        write(&path, "first").unwrap();
        for mode in [0o600, 0o664, 0o755, 0o440] {
            fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
            write(&path, mode.to_string()).unwrap();
            assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, mode);
            assert_eq!(fs::read_to_string(&path).unwrap(), mode.to_string());
        }
    }

    #[cfg(unix)]
    #[test]
    fn links_stay_and_the_file_behind_them_is_written() {
        use std::os::unix::fs::symlink;

        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        fs::create_dir(at("store")).unwrap();
        symlink("store/latest", at("model")).unwrap();
        symlink("second", at("store/latest")).unwrap();
        for contents in ["made", "replaced"] {
            write(&at("model"), contents).unwrap();
            assert_eq!(fs::read_to_string(at("store/second")).unwrap(), contents);
            assert!(at("model").is_symlink() && at("store/latest").is_symlink());
        }
        symlink("loop", at("loop")).unwrap();
        assert!(write(&at("loop"), "").unwrap_err().to_string().contains("form a loop"));
    }

    #[test]
    fn a_folder_or_a_path_in_a_missing_folder_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        assert!(check_output(folder.path()).is_err());
        assert!(check_output(&folder.path().join("missing").join("file")).is_err());
        assert!(check_output(&folder.path().join("file")).is_ok());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}

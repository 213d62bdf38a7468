//! Writing beside a file, then renaming over it.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::Error;

const UNFINISHED_PREFIX: &str = ".unfinished-";

/// Replaces the file at `path`. After a failure or a crash, the old file is still whole.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    write_with(path, |file| file.write_all(contents.as_ref()))
}

/// Like [`write()`], for contents that are produced piece by piece.
pub fn write_with(
    path: &Path,
    produce: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let attempt = || {
        let draft = draft_for(path)?;
        let mut writer = BufWriter::new(draft.as_file());
        produce(&mut writer)?;
        writer.into_inner()?.sync_all()?;
        draft.persist(path)?;
        // Makes the rename last through a power cut. Windows cannot open a folder, nor needs to.
        File::open(folder_of(path)).and_then(|folder| folder.sync_all()).ok();
        Ok(())
    };
    attempt().map_err(Error::io("write", path))
}

/// Fails now if [`write()`] could not create this file, so that no long job is wasted.
pub fn check_output(path: &Path) -> Result<(), Error> {
    draft_for(path).map(drop).map_err(Error::io("write", path))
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

fn draft_for(path: &Path) -> io::Result<NamedTempFile> {
    if path.exists() && !path.is_file() {
        return Err(io::Error::other("it exists and is not a regular file"));
    }
    // `create_new` gives the usual permissions, where a temporary file's are private.
    tempfile::Builder::new()
        .prefix(UNFINISHED_PREFIX)
        .make_in(folder_of(path), |draft| File::create_new(draft))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use std::fs;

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

    #[test]
    fn a_folder_or_a_path_in_a_missing_folder_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        assert!(check_output(folder.path()).is_err());
        assert!(check_output(&folder.path().join("missing").join("file")).is_err());
        assert!(check_output(&folder.path().join("file")).is_ok());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}

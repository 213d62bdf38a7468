//! Reading a file's bytes, up to a limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::{Error, TextError};

/// Reads a file of at most `megabytes`.
pub fn read_bytes(path: &Path, megabytes: u64) -> Result<Vec<u8>, Error> {
    read_starting_with(path, b"", megabytes)
}

/// The first `count` bytes of a file, to tell its kind. One that does not exist has none.
pub fn read_start(path: &Path, count: usize) -> Result<Vec<u8>, Error> {
    let mut start = Vec::new();
    match File::open(path).and_then(|file| file.take(count as u64).read_to_end(&mut start)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(Error::io("read", path)(error))
        }
        _ => Ok(start),
    }
}

/// Of a file that starts in another way, only the start is read.
pub(crate) fn read_starting_with(
    path: &Path,
    start: &[u8],
    megabytes: u64,
) -> Result<Vec<u8>, Error> {
    let (limit, mut bytes) = (megabytes * 1_000_000, Vec::new());
    let mut fits = || -> io::Result<bool> {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        (&file).take(start.len() as u64).read_to_end(&mut bytes)?;
        if bytes != start || length > limit {
            return Ok(bytes != start);
        }
        bytes.try_reserve_exact(length as usize + 1)?;
        // A pipe does not know its length.
        file.take(limit + 1).read_to_end(&mut bytes)?;
        Ok(bytes.len() as u64 <= limit)
    };
    let too_large = || TextError::new(format!("this file is over the limit of {megabytes} MB"));
    fits()
        .map_err(Error::io("read", path))?
        .then_some(bytes)
        .ok_or_else(|| too_large().in_file(path))
}

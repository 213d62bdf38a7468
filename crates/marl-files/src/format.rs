//! A line of text, `marl NAME VERSION`; the value as MessagePack; a CRC-32 of both.

use std::io::{self, Write};
use std::path::Path;

use serde::{Serialize, de::DeserializeOwned};

use crate::bytes::read_starting_with;
use crate::{DecodeError, Error};

/// A checkpoint may hold two replays of 16 GB.
const MOST_MEGABYTES: u64 = 40_000;

/// A kind of binary file. See the [crate's example](crate).
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// What the file holds, in one word.
    pub name: &'static str,
    /// The version to write. Earlier versions are read too, so a field that a version adds needs
    /// a serde default.
    pub version: u32,
}

impl Format {
    /// Replaces the file at `path` atomically, without a copy of `value` in memory.
    pub fn save(self, path: &Path, value: &impl Serialize) -> Result<(), Error> {
        crate::write_with(path, |file| self.encode(file, value))
    }

    /// Reads what [`save`](Self::save) wrote, up to 40 GB.
    pub fn load<T: DeserializeOwned>(self, path: &Path) -> Result<T, Error> {
        let bytes = read_starting_with(path, self.start().as_bytes(), MOST_MEGABYTES)?;
        self.from_bytes(&bytes).map_err(|cause| Error::Content { path: path.to_owned(), cause })
    }

    /// The bytes that [`save`](Self::save) would write.
    ///
    /// # Panics
    /// If `value`'s own `Serialize` fails.
    pub fn to_bytes(self, value: &impl Serialize) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.encode(&mut bytes, value).expect("the value can be serialised");
        bytes
    }

    /// Reads a file's contents.
    pub fn from_bytes<T: DeserializeOwned>(self, bytes: &[u8]) -> Result<T, DecodeError> {
        let start = self.start();
        if !bytes.starts_with(start.as_bytes()) {
            return Err(DecodeError::WrongKind(self.name));
        }
        let (checked, checksum) = bytes.split_last_chunk().ok_or(DecodeError::Damaged)?;
        let line_end = checked.iter().position(|&byte| byte == b'\n');
        let (line, body) = checked.split_at(line_end.ok_or(DecodeError::Damaged)?);
        let version = String::from_utf8_lossy(&line[start.len()..]).parse();
        let version = version.map_err(|_| DecodeError::Damaged)?;
        if version > self.version {
            return Err(DecodeError::TooNew { found: version, known: self.version });
        }
        if crc32fast::hash(checked) != u32::from_le_bytes(*checksum) {
            return Err(DecodeError::Damaged);
        }
        rmp_serde::from_slice(&body[1..]).map_err(|e| DecodeError::Unexpected(e.to_string()))
    }

    fn start(self) -> String {
        format!("marl {} ", self.name)
    }

    fn encode(self, file: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
        let mut checked = Checksummed { file, checksum: crc32fast::Hasher::new() };
        writeln!(checked, "{}{}", self.start(), self.version)?;
        rmp_serde::encode::write_named(&mut checked, value).map_err(|error| match error {
            // Keeps the system's reason, such as a full disk.
            rmp_serde::encode::Error::InvalidValueWrite(error) => error.into(),
            error => io::Error::other(error),
        })?;
        checked.file.write_all(&checked.checksum.finalize().to_le_bytes())
    }
}

struct Checksummed<'a> {
    file: &'a mut dyn Write,
    checksum: crc32fast::Hasher,
}

impl Write for Checksummed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.checksum.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOTES: Format = Format { name: "notes", version: 2 };

    #[test]
    fn every_flipped_bit_and_every_cut_is_noticed() {
        let bytes = NOTES.to_bytes(&["one", "two"]);
        assert_eq!(NOTES.from_bytes::<Vec<String>>(&bytes).unwrap(), ["one", "two"]);
        for place in 0..bytes.len() {
            assert!(NOTES.from_bytes::<Vec<String>>(&bytes[..place]).is_err());
            for bit in 0..8 {
                let mut damaged = bytes.clone();
                damaged[place] ^= 1 << bit;
                assert!(NOTES.from_bytes::<Vec<String>>(&damaged).is_err());
            }
        }
    }

    #[test]
    fn earlier_versions_are_read_and_later_ones_and_other_kinds_are_named() {
        let read = |format: Format| NOTES.from_bytes::<u8>(&format.to_bytes(&7));
        assert_eq!(read(Format { version: 1, ..NOTES }), Ok(7));
        let too_new = DecodeError::TooNew { found: 3, known: 2 };
        assert_eq!(read(Format { version: 3, ..NOTES }), Err(too_new));
        assert_eq!(read(Format { name: "other", ..NOTES }), Err(DecodeError::WrongKind("notes")));
    }

    #[test]
    fn the_systems_reason_survives_encoding() {
        let mut small_disk = [0; 20];
        let error = NOTES.encode(&mut &mut small_disk[..], &[0u8; 30]).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::WriteZero);
    }
}

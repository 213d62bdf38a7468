//! What the targets share. Each passes if it neither panics, nor hangs, nor claims much memory.

use std::io::Write;

use tempfile::NamedTempFile;

/// An input as two files: what comes before its first form feed, and any rest.
pub fn two_files(input: &[u8]) -> (NamedTempFile, Option<NamedTempFile>) {
    let mut files = input.splitn(2, |&byte| byte == b'\x0c').map(|contents| {
        let mut file = NamedTempFile::new().unwrap();
        file.write_all(contents).unwrap();
        file
    });
    (files.next().unwrap(), files.next())
}

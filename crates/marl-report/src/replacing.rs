//! Telling this crate's files from a user's own, before one is replaced.

use std::path::Path;

use crate::Error;

/// Each kind of file has one of these near its start, after at most a title.
const MARKS: [&[u8]; 4] = [
    b"body { max-width: 76rem; margin: 2rem auto; padding: 0 1rem;",
    br#"<rect y="-24" width="100%" height="100%" fill="white"/>"#,
    crate::gif::COMMENT,
    b"policy,seed,scenario,episodes,metric,value,low,high,error",
];
const BYTES_SEARCHED: usize = 16_384;

/// Whether writing to `path` would lose nothing of a user's own: there is no file, or an empty one,
/// or a page, a replay or a sweep's CSV that this crate wrote.
///
/// ```
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("page.html");
/// marl_report::Report::new("Results").save(&path)?;
/// assert!(marl_report::is_replaceable(&path)?);
/// std::fs::write(&path, "<h1>My thesis</h1>")?;
/// assert!(!marl_report::is_replaceable(&path)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn is_replaceable(path: &Path) -> Result<bool, Error> {
    if !path.is_file() {
        return Ok(!path.exists());
    }
    let start = marl_files::read_start(path, BYTES_SEARCHED)?;
    let has = |mark: &&[u8]| start.windows(mark.len()).any(|window| window == *mark);
    Ok(start.is_empty() || MARKS.iter().any(has))
}

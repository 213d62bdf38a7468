//! Text files that people write, and what is wrong with them.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use memchr::memchr;

use crate::{Encoding, Error, read_bytes};

/// A fault in a text, with its place where it has one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct TextError {
    /// The line, counted from 1.
    pub line: Option<usize>,
    /// The column's name.
    pub column: Option<String>,
    /// What is wrong.
    pub problem: String,
}

impl TextError {
    /// A fault of the text as a whole.
    pub fn new(problem: impl ToString) -> Self {
        Self { line: None, column: None, problem: problem.to_string() }
    }

    /// A fault on one line, counted from 1.
    pub fn at(line: usize, problem: impl ToString) -> Self {
        Self { line: Some(line), ..Self::new(problem) }
    }

    /// Names the column too.
    pub fn in_column(self, name: &str) -> Self {
        Self { column: Some(name.to_owned()), ..self }
    }

    /// Names the file too.
    pub fn in_file(self, path: &Path) -> Error {
        Error::Text { path: path.to_owned(), cause: self }
    }
}

impl fmt::Display for TextError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.line, self.column.as_deref().map(quoted)) {
            (Some(line), Some(column)) => write!(f, "line {line}, column {column}: ")?,
            (Some(line), None) => write!(f, "line {line}: ")?,
            (None, Some(column)) => write!(f, "column {column}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.problem)
    }
}

/// A user's text for a message: in backticks, on one line, and cut short if it is long.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let cut = if text.chars().nth(LONGEST).is_some() { "..." } else { "" };
    let shown: String = text.chars().take(LONGEST).collect();
    format!("`{}{cut}`", printable(&shown))
}

/// A user's text with a blank for each control character, which a terminal would obey and XML
/// forbids.
pub fn printable(text: &str) -> String {
    text.replace(
        |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'),
        " ",
    )
}

/// Reads UTF-8, or what a byte-order mark declares, of at most `megabytes`. Every line of the
/// result ends in `\n`.
pub fn read_text(path: &Path, megabytes: u64) -> Result<String, Error> {
    decode(path, megabytes, Encoding::default(), "save it as UTF-8")
}

/// Like [`read_text`], for a file whose encoding the user can state. A byte-order mark overrides it.
pub fn read_text_as(path: &Path, megabytes: u64, encoding: Encoding) -> Result<String, Error> {
    let advice = "save it as UTF-8 (in a spreadsheet, `CSV UTF-8`), or state its encoding, such as \
                  `--encoding windows-1252`";
    decode(path, megabytes, encoding, advice)
}

fn decode(path: &Path, megabytes: u64, encoding: Encoding, advice: &str) -> Result<String, Error> {
    let bytes = read_bytes(path, megabytes)?;
    let (text, _, is_malformed) = encoding.0.decode(&bytes);
    let fault = if is_malformed { text.find('\u{fffd}') } else { memchr(0, text.as_bytes()) };
    if let Some(fault) = fault {
        let problem = format!("this is not {encoding} text; {advice}");
        return Err(TextError::at(line_at(&text, fault), problem).in_file(path));
    }
    // A large table is worth not holding twice.
    let mut bytes = match text {
        Cow::Borrowed(text) if text.len() == bytes.len() => bytes,
        text => text.into_owned().into_bytes(),
    };
    if memchr(b'\r', &bytes).is_some() {
        let mut before = 0;
        bytes.retain_mut(|byte| {
            let ends_a_pair = (std::mem::replace(&mut before, *byte), *byte) == (b'\r', b'\n');
            *byte = if *byte == b'\r' { b'\n' } else { *byte };
            !ends_a_pair
        });
    }
    Ok(String::from_utf8(bytes).expect("only line ends have changed"))
}

/// The lines that are not blank, trimmed, each with its number counted from 1.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
}

/// The line, counted from 1, that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.as_bytes()[..offset].iter().filter(|&&byte| byte == b'\n').count()
}

/// A cell for a CSV file, after `'` if a spreadsheet would otherwise run it as a formula.
pub fn as_text(cell: &str) -> Cow<'_, str> {
    if looks_like_formula(cell) { format!("'{cell}").into() } else { cell.into() }
}

pub(crate) fn looks_like_formula(cell: &str) -> bool {
    cell.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && cell.len() > 1
        && crate::any_number(cell).is_none()
}

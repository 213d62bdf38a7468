//! What a user states about how a table was saved.

use std::fmt;
use std::str::FromStr;

use crate::{TextError, quoted};

/// How a table was saved. The default is UTF-8 under a header, with the separator and the decimal
/// mark that the text itself shows.
///
/// ```
/// use marl_files::{Decimal, Dialect, Separator, Sheet};
///
/// let dialect = Dialect {
///     separator: Some(Separator::BLANKS),
///     decimal: Some(Decimal::Comma),
///     has_header: false,
///     ..Dialect::default()
/// };
/// let mut prices = Vec::new();
/// Sheet::parse_as("pear   1,250\nquince 2\n", dialect)?
///     .for_each_row(|row| row.number(1).map(|price| prices.push(price)))?;
/// assert_eq!(prices, [1.25, 2.0]);
/// # Ok::<(), marl_files::TextError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    /// What stands between two cells. Messages call it `--separator`.
    pub separator: Option<Separator>,
    /// The decimal mark of every number. Messages call it `--decimal`.
    pub decimal: Option<Decimal>,
    /// Without a header, every row is data and the columns' names are empty.
    pub has_header: bool,
    /// For [`read_text_as`](crate::read_text_as). Messages call it `--encoding`.
    pub encoding: Encoding,
}

impl Default for Dialect {
    fn default() -> Self {
        Self { separator: None, decimal: None, has_header: true, encoding: Encoding::default() }
    }
}

/// What stands between two cells. It is parsed from a constant's name, or from any one ASCII
/// punctuation mark but the quote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Separator(u8);

impl Separator {
    /// `,`
    pub const COMMA: Self = Self(b',');
    /// `;`
    pub const SEMICOLON: Self = Self(b';');
    /// One tab.
    pub const TAB: Self = Self(b'\t');
    /// `|`
    pub const BAR: Self = Self(b'|');
    /// Any run of spaces and tabs. A cell that holds one, or is empty, stands in quotes.
    pub const BLANKS: Self = Self(b' ');

    /// The byte to write between two cells.
    pub fn byte(self) -> u8 {
        self.0
    }
}

impl FromStr for Separator {
    type Err = TextError;

    fn from_str(text: &str) -> Result<Self, TextError> {
        match text.to_ascii_lowercase().as_bytes() {
            b"comma" => Ok(Self::COMMA),
            b"semicolon" => Ok(Self::SEMICOLON),
            b"tab" | b"\t" | b"\\t" => Ok(Self::TAB),
            b"bar" | b"pipe" => Ok(Self::BAR),
            b"blanks" | b"blank" | b"spaces" | b"space" | b"whitespace" | b" " => Ok(Self::BLANKS),
            &[mark] if mark.is_ascii_punctuation() && mark != b'"' => Ok(Self(mark)),
            _ => Err(TextError::new(
                "a separator is `comma`, `semicolon`, `tab`, `bar`, `blanks` or one punctuation mark",
            )),
        }
    }
}

impl fmt::Display for Separator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::TAB => f.write_str("tab"),
            Self::BLANKS => f.write_str("blanks"),
            Self(mark) => write!(f, "{}", char::from(mark)),
        }
    }
}

/// The mark between a number's whole part and its fraction. The other one may group thousands.
/// It is parsed from its name, or from the mark itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Decimal {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

impl FromStr for Decimal {
    type Err = TextError;

    fn from_str(text: &str) -> Result<Self, TextError> {
        match text.to_ascii_lowercase().as_str() {
            "point" | "dot" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err(TextError::new("a decimal mark is `point` or `comma`")),
        }
    }
}

/// How a file's bytes spell its text. It is parsed from any name that the web's Encoding Standard
/// knows, such as `windows-1252`, `latin1`, `shift_jis` or `utf-16le`. The default is UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

impl Default for Encoding {
    fn default() -> Self {
        Self(encoding_rs::UTF_8)
    }
}

impl FromStr for Encoding {
    type Err = TextError;

    fn from_str(name: &str) -> Result<Self, TextError> {
        encoding_rs::Encoding::for_label_no_replacement(name.as_bytes()).map(Self).ok_or_else(
            || {
                TextError::new(format!(
                    "{} is not a known encoding; some are `windows-1252`, `latin1`, `macintosh`, \
                 `shift_jis`, `gbk` and `utf-16le`",
                    quoted(name)
                ))
            },
        )
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0.name())
    }
}

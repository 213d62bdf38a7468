//! The flags that state how a user's table was saved.

use clap::Args;
use marl_files::{Decimal, Dialect, Encoding, Separator};

#[derive(Args)]
pub struct Reading {
    /// What stands between a CSV's cells: comma, semicolon, tab, bar, blanks, or one punctuation
    /// mark [default: whichever of the first four fits]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    separator: Option<Separator>,
    /// A CSV's decimal mark: point or comma [default: the one that its numbers show]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    decimal: Option<Decimal>,
    /// The file's encoding, such as windows-1252 or shift_jis [default: utf-8]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    encoding: Option<Encoding>,
}

/// The part of a command's help that lists these flags, and its own of the same kind.
pub const HEADING: &str = "Reading files";

impl Reading {
    pub fn dialect(&self) -> Dialect {
        Dialect {
            separator: self.separator,
            decimal: self.decimal,
            encoding: self.encoding.unwrap_or_default(),
            ..Dialect::default()
        }
    }
}

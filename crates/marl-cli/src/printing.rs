//! Lines of text for a terminal that may have gone away.

use std::fmt::Display;
use std::io::{self, Write};

/// Writes a line to standard error. Unlike `eprintln!` it never panics, so work goes on after a
/// pipe or a terminal has closed.
pub fn note(message: impl Display) {
    writeln!(io::stderr(), "{message}").ok();
}

/// Writes a line to standard output. A closed pipe is no error, since a reader such as `head` has
/// all that it wants.
pub fn print_line(line: impl Display) -> io::Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

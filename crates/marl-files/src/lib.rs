#![doc = include_str!("../README.md")]

mod atomic;
mod bytes;
mod dialect;
mod error;
pub mod floats;
mod format;
mod number;
mod sheet;
mod text;

pub use atomic::{check_output, check_output_apart, is_unfinished, write, write_with};
pub use bytes::{read_bytes, read_start};
pub use dialect::{Decimal, Dialect, Encoding, Separator};
pub use error::{DecodeError, Error};
pub use format::Format;
pub use number::any_number;
pub use sheet::{Entry, Row, Sheet};
pub use text::{TextError, as_text, line_at, lines, printable, quoted, read_text, read_text_as};

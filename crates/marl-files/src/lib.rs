//! Files that survive a crash and say so when they are damaged, and CSV as people save it.
//!
//! [`write()`] replaces a file all at once or not at all. A [`Format`] stores any serde value with
//! a name, a version and a checksum. A [`Sheet`] reads a table, and names the line and column of a
//! fault.
//!
//! ```
//! use marl_files::Format;
//!
//! const SCORES: Format = Format { name: "scores", version: 1 };
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("scores.bin");
//!
//! SCORES.save(&path, &[3, 1, 4])?;
//! assert_eq!(SCORES.load::<Vec<u32>>(&path)?, [3, 1, 4]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod atomic;
mod error;
pub mod floats;
mod format;
mod number;
mod sheet;
mod text;

pub use atomic::{check_output, check_output_apart, is_unfinished, write, write_with};
pub use error::{DecodeError, Error};
pub use format::Format;
pub use number::any_number;
pub use sheet::{Row, Sheet};
pub use text::{TextError, as_text, line_at, printable, quoted, read_text};

//! Cutting a text into rows and cells.

use csv::{Reader, ReaderBuilder, StringRecord};

use crate::Separator;
use crate::text::looks_like_formula;

const BLANKS: [char; 2] = [' ', '\t'];

/// The records of a text, one at a time.
pub(super) struct Records<'a> {
    text: &'a str,
    /// Where the CSV reader starts.
    offset: usize,
    /// There is none between blanks, which CSV does not know.
    reader: Option<Reader<&'a [u8]>>,
    pub record: StringRecord,
    /// Where the record starts and ends in the text.
    pub start: usize,
    pub end: usize,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, offset: usize, separator: Separator) -> Self {
        let reader = (separator != Separator::BLANKS).then(|| {
            let mut builder = ReaderBuilder::new();
            builder.has_headers(false).flexible(true).delimiter(separator.byte());
            builder.from_reader(&text.as_bytes()[offset..])
        });
        Self { text, offset, reader, record: StringRecord::new(), start: offset, end: offset }
    }

    /// Reads the next record, if there is one, and returns how many empty lines came before it.
    pub fn advance(&mut self) -> Option<usize> {
        let rest = self.text[self.end..].trim_start_matches('\n');
        self.start = self.text.len() - rest.len();
        let empty_lines = self.start - self.end;
        self.end = match &mut self.reader {
            Some(reader) => {
                // Flexible reading of text in memory cannot fail.
                reader.read_record(&mut self.record).ok().filter(|&is_read| is_read)?;
                self.offset + reader.position().byte() as usize
            }
            None => {
                let line = rest.split_inclusive('\n').next()?;
                split_at_blanks(line.trim_end(), &mut self.record);
                self.start + line.len()
            }
        };
        Some(empty_lines)
    }

    /// Reads on to the next record that is not blank, and says whether there is one.
    pub fn advance_to_filled(&mut self) -> bool {
        while self.advance().is_some() {
            if !self.is_blank() {
                return true;
            }
        }
        false
    }

    pub fn is_blank(&self) -> bool {
        self.record.iter().all(is_blank)
    }

    /// The record as the text has it.
    pub fn source(&self) -> &'a str {
        &self.text[self.start..self.end]
    }
}

fn split_at_blanks(line: &str, record: &mut StringRecord) {
    record.clear();
    let mut rest = line.trim_start_matches(BLANKS);
    while !rest.is_empty() {
        let length = match quoted_length(rest) {
            Some(length) => {
                record.push_field(&rest[1..length - 1].replace("\"\"", "\""));
                length
            }
            None => {
                let length = rest.find(BLANKS).unwrap_or(rest.len());
                record.push_field(&rest[..length]);
                length
            }
        };
        rest = rest[length..].trim_start_matches(BLANKS);
    }
}

/// The length of the cell in quotes that starts `text`, if one does. Quotes within it are doubled.
fn quoted_length(text: &str) -> Option<usize> {
    let mut rest = text;
    while let Some(inside) = rest.strip_prefix('"') {
        rest = inside.split_once('"')?.1;
    }
    Some(text.len() - rest.len()).filter(|&length| length > 0)
}

/// Without blanks, quotes that follow a blank, or the mark that [`as_text`](crate::as_text) adds.
#[inline]
pub(super) fn bare(cell: &str) -> &str {
    if let [b'('..=b'~', .., b'!'..=b'~'] | [b'('..=b'~'] = cell.as_bytes() {
        return cell;
    }
    let trimmed = cell.trim();
    match trimmed.as_bytes().first() {
        Some(b'"') if cell.starts_with(' ') => trimmed[1..].strip_suffix('"').unwrap_or(trimmed),
        Some(b'\'') if looks_like_formula(&trimmed[1..]) => &trimmed[1..],
        _ => trimmed,
    }
}

/// The number of cells up to the last one that is not blank.
pub(super) fn used_width(record: &StringRecord) -> usize {
    (0..record.len()).rfind(|&column| !is_blank(&record[column])).map_or(0, |last| last + 1)
}

pub(super) fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

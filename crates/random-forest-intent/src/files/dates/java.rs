//! ARFF's dates, whose patterns are those of Java's `SimpleDateFormat`.

use super::{number, offset, prefix};

/// A date attribute's pattern, such as `yyyy-MM-dd`.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::files) struct JavaPattern {
    pub text: String,
    /// The same for jiff, without any zone at its end. Some patterns have no such form.
    format: Option<String>,
    ends_in_zone: bool,
}

impl JavaPattern {
    pub fn new(text: &str) -> Self {
        let before_zone = text.trim_end_matches(['X', 'Z', 'z']);
        Self {
            text: text.to_owned(),
            format: translate(before_zone),
            ends_in_zone: before_zone.len() < text.len(),
        }
    }

    pub fn is_supported(&self) -> bool {
        self.format.is_some()
    }

    /// Like WEKA, this takes fields without their leading zeros, ignores what follows the date,
    /// and refuses a day that no calendar has.
    pub fn read(&self, text: &str) -> Option<f64> {
        let (mut fields, rest) = prefix(text, self.format.as_ref()?)?;
        if rest.starts_with(|next: char| next.is_ascii_digit()) {
            return None;
        }
        if self.ends_in_zone {
            fields.set_offset(Some(offset(rest)?));
        }
        number(&fields)
    }
}

fn translate(pattern: &str) -> Option<String> {
    let mut format = String::new();
    // Every second part stands in quotes, and is no field.
    for (index, part) in pattern.split('\'').enumerate() {
        let letters: Vec<_> = part.chars().collect();
        if index % 2 == 1 && part.is_empty() {
            format.push('\'');
        }
        for run in letters.chunk_by(|a, b| a == b && a.is_ascii_alphabetic() && index % 2 == 0) {
            match run[0] {
                letter if letter.is_ascii_alphabetic() && index % 2 == 0 => {
                    format.push_str(field(letter, run.len())?)
                }
                '%' => format.push_str("%%"),
                other => format.push(other),
            }
        }
    }
    Some(format)
}

/// The field that `count` of this letter stand for.
fn field(letter: char, count: usize) -> Option<&'static str> {
    Some(match (letter, count) {
        ('y', 2) => "%y",
        ('y', _) => "%Y",
        ('M', 1 | 2) => "%m",
        ('M', 3) => "%b",
        ('M', _) => "%B",
        ('d', _) => "%d",
        ('D', _) => "%j",
        ('E', ..=3) => "%a",
        ('E', _) => "%A",
        ('H', _) => "%H",
        ('h', _) => "%I",
        ('a', _) => "%p",
        ('m', _) => "%M",
        ('s', _) => "%S",
        ('S', _) => "%f",
        _ => return None,
    })
}

//! A text as words between blanks, each with its line.

use std::ops::RangeInclusive;

use marl_files::{TextError, quoted};

use crate::rules::LARGEST;

pub(super) type Result<T> = std::result::Result<T, TextError>;

/// Whether a cell holds what programs and people write where they have no number.
pub(super) fn is_nothing(cell: &str) -> bool {
    const WORDS: &[&str] = &["", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none", "not found"];
    WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// A line that is not blank.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
}

pub(super) fn lines(text: &str) -> impl Iterator<Item = Line<'_>> + Clone {
    marl_files::lines(text).map(|(number, text)| Line { number, text })
}

/// The text with its `/* */` comments blanked out, line for line.
pub(super) fn without_comments(text: &str) -> Result<String> {
    let (mut kept, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, inside)) = rest.split_once("/*") {
        let line = || marl_files::line_at(text, text.len() - inside.len());
        let (comment, after) = inside
            .split_once("*/")
            .ok_or_else(|| TextError::at(line(), "this comment never ends"))?;
        kept.extend([before, " "].into_iter().chain(comment.matches('\n')));
        rest = after;
    }
    Ok(kept + rest)
}

impl<'a> Line<'a> {
    pub fn words(self) -> std::str::SplitWhitespace<'a> {
        self.text.split_whitespace()
    }

    pub fn error(self, problem: impl ToString) -> TextError {
        TextError::at(self.number, problem)
    }

    /// A word of this line that must be a number; `what` says which.
    pub fn number(self, word: Option<&str>, what: &str) -> Result<f64> {
        let word = word.ok_or_else(|| self.error(format!("{what} is missing")))?;
        let number = word.parse().ok().filter(|number: &f64| number.abs() <= LARGEST);
        number.ok_or_else(|| {
            self.error(format!(
                "{what} is {}, not a number within {LARGEST:e} of zero",
                quoted(word)
            ))
        })
    }

    /// Likewise for a whole number.
    pub fn whole(
        self,
        word: Option<&str>,
        what: &str,
        range: RangeInclusive<usize>,
    ) -> Result<usize> {
        let number = self.number(word, what)?;
        match number.fract() == 0.0 && number >= 0.0 && range.contains(&(number as usize)) {
            true => Ok(number as usize),
            false => Err(self.error(format!(
                "{what} is {number}, not a whole number from {} to {}",
                range.start(),
                range.end()
            ))),
        }
    }
}

//! WEKA's ARFF, dense and sparse.

use std::borrow::Cow;

use marl_files::{TextError, quoted};

use super::dates::JavaPattern;
use super::source::{Declared, Record, Result};
use crate::dataset::checked_weight;

/// For a date attribute that states no pattern.
const ISO_PATTERN: &str = "yyyy-MM-dd'T'HH:mm:ss";

pub(super) struct Arff<'a> {
    pub names: Vec<String>,
    pub declared: Vec<Declared>,
    /// The line of `@data`, and the text after that word.
    pub data_line: usize,
    body: &'a str,
}

#[derive(Clone, Debug, PartialEq)]
enum Token<'a> {
    Open,
    Close,
    Bare(&'a str),
    Quoted(Cow<'a, str>),
}

impl Token<'_> {
    fn text(&self) -> &str {
        match self {
            Self::Open => "{",
            Self::Close => "}",
            Self::Bare(text) => text,
            Self::Quoted(text) => text,
        }
    }
}

/// Commas and blanks separate alike, and `%` starts a comment.
fn tokenize<'a>(mut line: &'a str, number: usize, tokens: &mut Vec<Token<'a>>) -> Result<()> {
    let is_gap = |byte: u8| byte == b',' || byte <= b' ';
    tokens.clear();
    while let Some(start) = line.bytes().position(|byte| !is_gap(byte)) {
        line = &line[start..];
        let (token, length) = match line.as_bytes()[0] {
            b'%' => break,
            b'{' => (Token::Open, 1),
            b'}' => (Token::Close, 1),
            b'\'' | b'"' => unquote(line)
                .ok_or_else(|| TextError::at(number, "a quote opens here, and never closes"))?,
            _ => {
                let end = line
                    .bytes()
                    .position(|byte| is_gap(byte) || matches!(byte, b'{' | b'}' | b'%'))
                    .unwrap_or(line.len());
                (Token::Bare(&line[..end]), end)
            }
        };
        tokens.push(token);
        line = &line[length..];
    }
    Ok(())
}

/// The quoted text at the start of `line`, and its length there.
fn unquote(line: &str) -> Option<(Token<'_>, usize)> {
    let (quote, inside) = (line.chars().next()?, &line[1..]);
    let end = inside.find([quote, '\\'])?;
    if inside[end..].starts_with(quote) {
        return Some((Token::Quoted(inside[..end].into()), end + 2));
    }
    let (mut text, mut letters) = (String::new(), inside.char_indices());
    loop {
        text.push(match letters.next()? {
            (end, letter) if letter == quote => return Some((Token::Quoted(text.into()), end + 2)),
            (_, '\\') => match letters.next()?.1 {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                other => other,
            },
            (_, letter) => letter,
        });
    }
}

impl<'a> Arff<'a> {
    pub fn is_arff(text: &str) -> bool {
        let first =
            text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('%'));
        let keyword = first.and_then(|line| line.split_whitespace().next()).unwrap_or_default();
        ["@relation", "@attribute"].iter().any(|known| keyword.eq_ignore_ascii_case(known))
    }

    pub fn parse(text: &'a str) -> Result<Self> {
        let (mut arff, mut tokens) = (
            Self { names: Vec::new(), declared: Vec::new(), data_line: 0, body: text },
            Vec::new(),
        );
        // How many relational attributes this line is inside.
        let mut nesting = 0usize;
        for line in text.split_inclusive('\n') {
            let from_here = arff.body;
            arff.body = &from_here[line.len()..];
            arff.data_line += 1;
            let error = |problem: String| TextError::at(arff.data_line, problem);
            tokenize(line, arff.data_line, &mut tokens)?;
            let Some((keyword, rest)) = tokens.split_first() else { continue };
            match (keyword.text().to_ascii_lowercase().as_str(), rest) {
                ("@relation", _) => {}
                ("@data", _) if arff.names.is_empty() => {
                    return Err(error("no @attribute comes before @data".into()));
                }
                ("@data", _) if matches!(keyword, Token::Bare(_)) => {
                    // A first row may stand on the same line.
                    let after_keyword = line.find('@').unwrap_or_default() + "@data".len();
                    arff.body = &from_here[after_keyword..];
                    return Ok(arff);
                }
                ("@end", _) => nesting = nesting.saturating_sub(1),
                ("@attribute", [name, kind @ ..]) => {
                    let declared = declaration(kind)
                        .map_err(|problem| error(problem).in_column(name.text()))?;
                    let is_relational = declared == Declared::Relational;
                    if nesting == 0 {
                        arff.names.push(name.text().to_owned());
                        arff.declared.push(declared);
                    }
                    nesting += usize::from(is_relational);
                }
                _ => {
                    return Err(error(format!(
                        "{} is neither an @attribute with a name, nor @data",
                        quoted(line.trim())
                    )));
                }
            }
        }
        Err(TextError::new("this ARFF file has no @data"))
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        marl_files::lines(self.body).filter(|(_, line)| !line.starts_with('%')).count()
    }

    pub fn for_each_row<E: From<TextError>>(
        &self,
        mut visit: impl FnMut(&dyn Record) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let (mut row, mut sparse) = (
            Line { arff: self, number: self.data_line - 1, cells: Vec::new(), weight: 1.0 },
            Vec::new(),
        );
        for line in self.body.lines() {
            row.number += 1;
            tokenize(line, row.number, &mut row.cells)?;
            if row.cells.is_empty() {
                continue;
            }
            row.take_weight()?;
            if row.cells[0] == Token::Open {
                std::mem::swap(&mut row.cells, &mut sparse);
                row.expand(&sparse)?;
            }
            let (cells, width) = (row.cells.len(), self.names.len());
            if cells != width {
                return Err(row
                    .error(
                        cells.min(width - 1),
                        format!("this row has {cells} values, but there are {width} attributes"),
                    )
                    .into());
            }
            visit(&row)?;
        }
        Ok(())
    }
}

/// Whatever follows the type is ignored, such as the attribute's weight `{2}`.
fn declaration(kind: &[Token]) -> std::result::Result<Declared, String> {
    let word = kind.first().map_or("", Token::text);
    match (word.split('[').next().unwrap_or_default().to_ascii_lowercase().as_str(), kind) {
        ("{", [Token::Open, rest @ ..]) => {
            let end = rest.iter().position(|token| *token == Token::Close);
            let labels = &rest[..end.ok_or("the list of labels must end with `}` on this line")?];
            Ok(Declared::Nominal(labels.iter().map(|label| label.text().to_owned()).collect()))
        }
        ("numeric" | "real" | "integer", _) => Ok(Declared::Numeric),
        ("string", _) => Ok(Declared::Text),
        ("date", [_] | [_, Token::Open, ..]) => Ok(Declared::Date(JavaPattern::new(ISO_PATTERN))),
        ("date", [_, pattern, ..]) => Ok(Declared::Date(JavaPattern::new(pattern.text()))),
        ("relational", _) => Ok(Declared::Relational),
        _ => Err(format!(
            "the type is {}, not numeric, string, date or a list of labels",
            quoted(word)
        )),
    }
}

struct Line<'a> {
    arff: &'a Arff<'a>,
    number: usize,
    cells: Vec<Token<'a>>,
    weight: f64,
}

impl<'a> Line<'a> {
    fn take_weight(&mut self) -> Result<()> {
        self.weight = 1.0;
        if let [_, .., Token::Open, weight, Token::Close] = self.cells.as_slice() {
            let text = weight.text();
            self.weight = checked_weight(text.parse().ok(), text)
                .map_err(|problem| TextError::at(self.number, problem))?;
            self.cells.truncate(self.cells.len() - 3);
        }
        Ok(())
    }

    /// A sparse row leaves out zeros, and each nominal's first label.
    fn expand(&mut self, sparse: &[Token<'a>]) -> Result<()> {
        let zero = |declared: &'a Declared| match declared {
            Declared::Numeric => Token::Bare("0"),
            Declared::Nominal(labels) if !labels.is_empty() => {
                Token::Quoted(labels[0].as_str().into())
            }
            _ => Token::Bare("?"),
        };
        self.cells.clear();
        self.cells.extend(self.arff.declared.iter().map(zero));
        let malformed = || {
            TextError::at(
                self.number,
                "a sparse row has pairs of an index and a value, between `{` and `}`",
            )
        };
        let [_, inside @ .., Token::Close] = sparse else { return Err(malformed()) };
        let (pairs, []) = inside.as_chunks() else { return Err(malformed()) };
        let (mut least, width) = (0, self.cells.len());
        for [index, value] in pairs {
            let found = index.text().parse().ok().filter(|index| (least..width).contains(index));
            let index = found.ok_or_else(|| {
                TextError::at(
                    self.number,
                    format!(
                        "the index {} is not from {least} and below {width}",
                        quoted(index.text())
                    ),
                )
            })?;
            (self.cells[index], least) = (value.clone(), index + 1);
        }
        Ok(())
    }
}

impl Record for Line<'_> {
    fn text(&self, column: usize) -> &str {
        self.cells[column].text()
    }

    fn is_missing(&self, column: usize) -> bool {
        matches!(self.cells[column], Token::Bare("?"))
    }

    fn number(&self, column: usize) -> Result<Option<f64>> {
        Ok(match &self.arff.declared[column] {
            Declared::Date(pattern) => pattern.read(self.text(column)),
            _ => {
                // Java lets a number end in a letter for its type, as in `1.5f`.
                let text = self.text(column);
                let untyped = || text.strip_suffix(['d', 'D', 'f', 'F'])?.parse().ok();
                text.parse().ok().or_else(untyped).filter(|number: &f64| number.is_finite())
            }
        })
    }

    fn weight(&self) -> f64 {
        self.weight
    }

    fn error(&self, column: usize, problem: String) -> TextError {
        TextError::at(self.number, problem).in_column(&self.arff.names[column])
    }
}

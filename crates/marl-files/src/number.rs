//! Numbers as spreadsheets write them in different countries.

use crate::Decimal;

/// The number that a cell spells with either mark, the point first.
pub fn any_number(cell: &str) -> Option<f64> {
    Decimal::Point.parse(cell).or_else(|| Decimal::Comma.parse(cell))
}

/// How many cells need each mark. `1,234` fits both, and so decides nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Votes {
    points: usize,
    commas: usize,
    /// Cells with a mark that are no number either way, such as dates and network addresses.
    others: usize,
}

impl Votes {
    pub fn count(&mut self, cell: &str) {
        if cell.contains(['.', ',']) {
            match (Decimal::Point.parse(cell), Decimal::Comma.parse(cell)) {
                (Some(_), None) => self.points += 1,
                (None, Some(_)) => self.commas += 1,
                (None, None) => self.others += 1,
                (Some(_), Some(_)) => {}
            }
        }
    }

    pub fn winner(self) -> Option<Decimal> {
        let mark = if self.commas > self.points { Decimal::Comma } else { Decimal::Point };
        (self.points + self.commas > 0).then_some(mark)
    }

    /// The votes of all columns but those of text, in which a cell may look like a number by chance.
    pub fn sum(columns: &[Self]) -> Self {
        let numeric = columns.iter().filter(|votes| votes.points + votes.commas >= votes.others);
        Self {
            points: numeric.clone().map(|votes| votes.points).sum(),
            commas: numeric.map(|votes| votes.commas).sum(),
            others: 0,
        }
    }
}

impl Decimal {
    /// The finite number that `cell` spells.
    #[inline]
    pub(crate) fn parse(self, cell: &str) -> Option<f64> {
        let plain = if self == Self::Point { fast_float2::parse(cell).ok() } else { None };
        plain.or_else(|| self.parse_formatted(cell)).filter(|number: &f64| number.is_finite())
    }

    /// With any currency or percent sign, or an accountant's brackets for a minus.
    fn parse_formatted(self, cell: &str) -> Option<f64> {
        const CURRENCIES: [char; 3] = ['$', '€', '£'];
        let inside = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let (sign, cell) = inside.map_or((1.0, cell), |inside| (-1.0, inside));
        let size = match cell.strip_suffix('%') {
            Some(percent) => Some(self.parse_grouped(percent.trim_end())? / 100.0),
            None if cell.contains(CURRENCIES) => {
                self.parse_grouped(cell.replacen(CURRENCIES, "", 1).trim())
            }
            None => self.parse_grouped(cell),
        };
        Some(sign * size?)
    }

    fn parse_grouped(self, cell: &str) -> Option<f64> {
        let (mark, grouping) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let (sign, digits) = match cell.strip_prefix(['-', '−']) {
            Some(digits) => ("-", digits),
            None => ("", cell.strip_prefix('+').unwrap_or(cell)),
        };
        if !digits.starts_with(|first: char| first.is_ascii_digit() || first == mark) {
            return None;
        }
        let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
        let separators = [grouping, ' ', '\u{a0}', '\u{202f}', '\'', '’'];
        if let Some((first, later)) = whole.split_once(separators) {
            let is_group = |group: &str| group.len() == 3 && group.parse::<u16>().is_ok();
            let starts_well = (1..=3).contains(&first.len()) && !first.starts_with('0');
            if !starts_well || !later.split(separators).all(is_group) {
                return None;
            }
        }
        let point = if fraction.is_empty() { "" } else { "." };
        format!("{sign}{}{point}{fraction}", whole.replace(separators, "")).parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::Decimal::{Comma, Point};

    #[test]
    fn each_convention_reads_its_own_numbers_only() {
        let cases = [
            ("12", Some(12.0), Some(12.0)),
            ("-1.5e3", Some(-1500.0), None),
            ("−1,5E3", None, Some(-1500.0)),
            ("1,234", Some(1234.0), Some(1.234)),
            ("0,234", None, Some(0.234)),
            ("1,234,567.5", Some(1_234_567.5), None),
            ("1.234,5", None, Some(1234.5)),
            ("1 234,5", None, Some(1234.5)),
            ("-$1,200.50", Some(-1200.5), None),
            ("12,5 %", None, Some(0.125)),
            ("(12.50)", Some(-12.5), None),
            ("1 2", None, None),
            ("inf", None, None),
            ("1e999", None, None),
            ("", None, None),
            (",", None, None),
        ];
        for (cell, point, comma) in cases {
            assert_eq!((Point.parse(cell), Comma.parse(cell)), (point, comma), "{cell}");
        }
    }
}

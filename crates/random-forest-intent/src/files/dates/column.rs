//! Finding the format of a column's dates.

use rayon::prelude::*;

use super::read;

/// The formats that need not be stated. A date may have a time after it, and a time its seconds.
#[rustfmt::skip]
const USUAL_FORMATS: [&str; 32] = [
    "%H:%M",
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d",
    "%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y", "%d/%m/%y", "%d-%m-%y", "%d.%m.%y",
    "%m/%d/%Y", "%m-%d-%Y", "%m.%d.%Y", "%m/%d/%y", "%m-%d-%y",
    "%y/%m/%d", "%y-%m-%d",
    "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y",
    "%d %b %y", "%b %d %Y", "%B %d %Y", "%A, %B %d, %Y", "%A, %d %B %Y",
    "%Y-%m", "%m/%Y", "%b %Y", "%B %Y",
];
/// A format is tried on a whole column only if it fits one of so many different cells.
const SAMPLE_CELLS: usize = 20;

/// The different cells of a column, as each format that fits some of them reads them.
pub(in crate::files) struct Dates<'a> {
    readings: Vec<Reading<'a>>,
}

struct Reading<'a> {
    format: &'a str,
    numbers: Vec<Option<f64>>,
}

/// A cell that two formats read differently.
pub(in crate::files) struct Ambiguity<'a> {
    pub cell: usize,
    pub formats: [&'a str; 2],
}

impl<'a> Dates<'a> {
    /// Tries the usual formats only if none of the `stated` ones fits. Among several that fit every
    /// date, it prefers those that the column had `earlier`, in a forest's training file.
    pub fn find(cells: &[String], stated: &[&'a str], earlier: &[String]) -> Self {
        let reading = |format: &'a str| {
            let numbers = cells.par_iter().with_min_len(1000).map(|cell| read(cell, format));
            Reading { format, numbers: numbers.collect() }
        };
        let mut dates = Self { readings: stated.iter().copied().map(reading).collect() };
        if !(0..cells.len()).any(|cell| dates.is_date(cell)) {
            let may_be_date =
                |cell: &&String| cell.len() > 3 && cell.bytes().any(|byte| byte.is_ascii_digit());
            let sample = Vec::from_iter(cells.iter().take(SAMPLE_CELLS).filter(may_be_date));
            let fits = |format: &&str| sample.iter().any(|cell| read(cell, format).is_some());
            dates.readings = USUAL_FORMATS.into_iter().filter(fits).map(reading).collect();
        }

        // One `25/06/2024` shows that `03/06/2024` is in June too.
        let count = (0..cells.len()).filter(|&cell| dates.is_date(cell)).count();
        let fits = |reading: &Reading| reading.numbers.iter().flatten().count();
        let least =
            if dates.readings.iter().any(|reading| fits(reading) == count) { count } else { 1 };
        dates.readings.retain(|reading| fits(reading) >= least);

        let was_used = |reading: &Reading| earlier.iter().any(|format| format == reading.format);
        if dates.readings.iter().any(|reading| was_used(reading) && fits(reading) == count) {
            dates.readings.retain(was_used);
        }
        dates
    }

    pub fn is_date(&self, cell: usize) -> bool {
        self.readings.iter().any(|reading| reading.numbers[cell].is_some())
    }

    pub fn formats(&self) -> impl Iterator<Item = &'a str> {
        self.readings.iter().map(|reading| reading.format)
    }

    /// A cell's number, which is NaN if it is no date.
    pub fn number(&self, cell: usize) -> Result<f64, Ambiguity<'a>> {
        let mut found = (self.readings.iter())
            .filter_map(|reading| Some((reading.format, reading.numbers[cell]?)));
        let Some((format, number)) = found.next() else { return Ok(f64::NAN) };
        match found.find(|other| other.1 != number) {
            Some((other, _)) => Err(Ambiguity { cell, formats: [format, other] }),
            None => Ok(number),
        }
    }
}

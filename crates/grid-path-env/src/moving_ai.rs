//! The maps and scenarios of the Moving AI Lab's benchmarks.

use std::path::Path;

use marl_files::{Error, TextError, lines, quoted, read_text};

use crate::{Cell, Grid};

/// The most cells along a side.
pub const LONGEST_SIDE: u16 = 4096;
const MOST_MEGABYTES: u64 = 50;

/// One line of a `.scen` file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trip {
    /// Its line, counted from 1.
    pub line: usize,
    /// Where it starts.
    pub start: Cell,
    /// Where it ends, which may be the same.
    pub goal: Cell,
    /// The shortest length that the file states, for 8 neighbours. It is 0 where there is no path.
    pub length: f64,
}

/// A trip with the map that its line names.
pub(crate) struct NamedTrip {
    pub trip: Trip,
    pub map: String,
}

/// A name without its folders, whichever system wrote them.
pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

impl Grid {
    /// Reads a `.map` file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(&read_text(path, MOST_MEGABYTES)?).map_err(|error| error.in_file(path))
    }

    /// Reads a `.map` file's text. `.`, `G` and `S` are free; `@`, `O` and `T` are blocked; and `W` is
    /// water, which is entered only from water.
    ///
    /// ```
    /// let grid = grid_path_env::Grid::parse("type octile\nheight 1\nwidth 2\nmap\n.@")?;
    /// assert!(grid.is_free([0, 0]) && !grid.is_free([1, 0]));
    /// # Ok::<(), marl_files::TextError>(())
    /// ```
    pub fn parse(text: &str) -> Result<Self, TextError> {
        let (mut lines, mut sides) = (lines(text), [None; 2]);
        let mut last = loop {
            let (number, line) =
                lines.next().ok_or_else(|| TextError::new("the line `map` is missing"))?;
            let (key, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            let side = || {
                let side =
                    value.trim().parse().ok().filter(|side| (1..=LONGEST_SIDE).contains(side));
                side.ok_or_else(|| {
                    TextError::at(
                        number,
                        format!("the {key} is {}, not 1 to {LONGEST_SIDE}", quoted(value)),
                    )
                })
            };
            match key.to_ascii_lowercase().as_str() {
                "type" => {}
                "width" => sides[0] = Some(side()?),
                "height" => sides[1] = Some(side()?),
                "map" => break number,
                _ => {
                    return Err(TextError::at(
                        number,
                        format!("{} is not `type`, `height`, `width` or `map`", quoted(line)),
                    ));
                }
            }
        };
        let [Some(width), Some(height)] = sides else {
            return Err(TextError::at(last, "`height` and `width` must come before `map`"));
        };
        let mut grid = Self::new(width, height);
        for y in 0..height {
            let (number, row) = lines.next().ok_or_else(|| {
                TextError::at(last, format!("the map ends after {y} of its {height} rows"))
            })?;
            let cells = row.chars().count();
            if cells != usize::from(width) {
                return Err(TextError::at(
                    number,
                    format!("this row has {cells} cells, but the width is {width}"),
                ));
            }
            for (x, letter) in (0..).zip(row.chars()) {
                match letter.to_ascii_uppercase() {
                    '.' | 'G' | 'S' => {}
                    '@' | 'O' | 'T' => grid.set_blocked([x, y.into()], true),
                    'W' => grid.make_water([x, y.into()]),
                    _ => {
                        return Err(TextError::at(
                            number,
                            format!("cell {} is {letter:?}, not one of . G S @ O T W", x + 1),
                        ));
                    }
                }
            }
            last = number;
        }
        lines.next().map_or(Ok(grid), |(number, _)| {
            Err(TextError::at(number, format!("the map goes on past its {height} rows")))
        })
    }

    /// Reads a `.scen` file for this map.
    pub fn read_trips(&self, path: &Path) -> Result<Vec<Trip>, Error> {
        Ok(self.read_named_trips(path)?.into_iter().map(|named| named.trip).collect())
    }

    pub(crate) fn read_named_trips(&self, path: &Path) -> Result<Vec<NamedTrip>, Error> {
        let text = read_text(path, MOST_MEGABYTES)?;
        let rows =
            lines(&text).skip_while(|(_, line)| line.to_ascii_lowercase().starts_with("version"));
        let trips = rows.map(|(number, line)| {
            self.trip(number, line).map_err(|problem| TextError::at(number, problem))
        });
        trips.collect::<Result<_, _>>().map_err(|error| error.in_file(path))
    }

    fn trip(&self, line: usize, text: &str) -> Result<NamedTrip, String> {
        // The map's name may have blanks, so the numbers are counted from the end.
        let words: Vec<_> = text.split_whitespace().collect();
        let &[_, _, .., width, height, x, y, goal_x, goal_y, length] = words.as_slice() else {
            return Err("a trip has a bucket, a map, its width and height, the start's x and y, the goal's, and a length".into());
        };
        let map = words[1..words.len() - 7].join(" ");
        let whole = |word: &str| {
            word.parse().map_err(|_| format!("{} is not a whole number", quoted(word)))
        };
        let [size, start, goal] = [
            [whole(width)?, whole(height)?],
            [whole(x)?, whole(y)?],
            [whole(goal_x)?, whole(goal_y)?],
        ];
        if size != self.size() {
            return Err(format!(
                "this trip is for the map {} of size {size:?}, but this map's is {:?}",
                quoted(file_name(&map)),
                self.size()
            ));
        }
        let length = length
            .parse()
            .ok()
            .filter(|length| (0.0..1e9).contains(length))
            .ok_or_else(|| format!("{} is not a length", quoted(length)))?;
        for (name, cell) in [("start", start), ("goal", goal)] {
            if !self.contains(cell) {
                return Err(format!("the {name} {cell:?} is off the map"));
            }
            // A length of 0 says that there is no path, so such a trip may well end in a wall.
            if !self.is_free(cell) && length > 0.0 {
                let map = quoted(file_name(&map));
                return Err(format!(
                    "the {name} {cell:?} is blocked; is this the map {map} that the trip is for?"
                ));
            }
        }
        Ok(NamedTrip { trip: Trip { line, start, goal, length }, map })
    }
}

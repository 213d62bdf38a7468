//! Where an episode starts: on a generated grid, or on a map.

use std::path::Path;

use marl_core::{Result, Rng};
use marl_files::TextError;
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::trips::Trips;
use crate::{Cell, Grid, Neighbours};

/// A map with the trips on it.
#[derive(Debug, PartialEq)]
pub(crate) struct Atlas {
    pub grid: Grid,
    pub trips: Trips,
    /// The free cells from which any move leads on, if there are no trips.
    starts: Vec<Cell>,
}

impl Atlas {
    pub fn read(map: &Path, trips: Option<&Path>, neighbours: Neighbours) -> Result<Self> {
        let grid = Grid::read(map)?;
        let Some(path) = trips else {
            let cells = (0..grid.cells()).map(|index| grid.cell(index));
            let starts: Vec<_> = cells
                .filter(|&cell| {
                    grid.is_free(cell) && neighbours.moves().any(|step| grid.allows(cell, step))
                })
                .collect();
            if starts.is_empty() {
                return Err(TextError::new("no goal can be reached from any cell of this map")
                    .in_file(map)
                    .into());
            }
            return Ok(Self { grid, trips: Trips::default(), starts });
        };
        let trips = Trips::read(path, &grid, map)?;
        Ok(Self { grid, trips, starts: Vec::new() })
    }

    /// A start and a goal, and the shortest length between them.
    pub fn draw(&self, neighbours: Neighbours, rng: &mut Rng) -> ([Cell; 2], f64) {
        let [start, goal] =
            self.trips.playable.choose(rng).map(|trip| [trip.start, trip.goal]).unwrap_or_else(
                || {
                    let reached = self.grid.reachable(
                        self.starts[rng.random_range(..self.starts.len())],
                        neighbours,
                        |_| false,
                    );
                    [reached[0], reached[rng.random_range(1..reached.len())]]
                },
            );
        ([start, goal], self.grid.shortest_length(start, goal, neighbours).unwrap_or_default())
    }

    pub fn fingerprint(&self) -> String {
        let ends: Vec<_> = self.trips.playable.iter().map(|trip| [trip.start, trip.goal]).collect();
        let bytes = marl_files::Format { name: "atlas", version: 1 }.to_bytes(&(&self.grid, ends));
        // Such a file ends in its checksum.
        bytes[bytes.len() - 4..].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

/// Blocks a share of the cells at random, and draws a start and a goal, all again until they connect.
pub(crate) fn generate(
    grid: &mut Grid,
    share: f64,
    neighbours: Neighbours,
    rng: &mut Rng,
) -> [Cell; 2] {
    let cells = grid.cells();
    let blocked = ((share * cells as f64).round() as usize).min(cells - 2);
    loop {
        let start = rng.random_range(..cells);
        let ends =
            [start, (start + rng.random_range(1..cells)) % cells].map(|index| grid.cell(index));
        grid.clear();
        let mut left = blocked;
        while left > 0 {
            let cell = grid.cell(rng.random_range(..cells as u32) as usize);
            if grid.is_free(cell) && !ends.contains(&cell) {
                grid.set_blocked(cell, true);
                left -= 1;
            }
        }
        if grid.connects(ends[0], ends[1], neighbours) {
            return ends;
        }
    }
}

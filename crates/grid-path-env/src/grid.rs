//! Cells that are blocked or free, and the moves between them.

use std::f64::consts::SQRT_2;
use std::ops::Range;

use marl_core::Rng;
use rand::Rng as _;
use serde::{Deserialize, Serialize};

/// `[x, y]`: the column and the row, from the top left.
pub type Cell = [i32; 2];

/// A change of [`Cell`].
pub type Move = [i32; 2];

/// Staying put.
pub const STAY: Move = [0, 0];

/// Each action's move: up, down, left, right, stay, and then the diagonals, if there are any.
pub const MOVES: [Move; 9] =
    [[0, -1], [0, 1], [-1, 0], [1, 0], STAY, [-1, -1], [1, -1], [-1, 1], [1, 1]];

/// The cells that one move reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u8", into = "u8")]
pub enum Neighbours {
    /// Along the axes.
    Four = 4,
    /// Also diagonally, for a length of √2, where both cells beside the move are free, and all
    /// four are land or all are water.
    Eight = 8,
}

impl TryFrom<u8> for Neighbours {
    type Error = &'static str;

    fn try_from(count: u8) -> Result<Self, Self::Error> {
        [Self::Four, Self::Eight]
            .into_iter()
            .find(|&kind| kind as u8 == count)
            .ok_or("a cell has 4 or 8 neighbours")
    }
}

impl From<Neighbours> for u8 {
    fn from(neighbours: Neighbours) -> u8 {
        neighbours as u8
    }
}

impl Neighbours {
    /// Its share of [`MOVES`].
    pub fn actions(self) -> &'static [Move] {
        &MOVES[..=self as usize]
    }

    pub(crate) fn moves(self) -> impl Iterator<Item = Move> + Clone {
        self.actions().iter().copied().filter(|&step| step != STAY)
    }

    /// The fewest steps between two cells, with nothing in the way.
    pub fn steps(self, from: Cell, to: Cell) -> u32 {
        let [x, y] = [0, 1].map(|axis| from[axis].abs_diff(to[axis]));
        if self == Self::Four { x + y } else { x.max(y) }
    }

    /// The shortest length between them, likewise.
    pub fn distance(self, from: Cell, to: Cell) -> f64 {
        let (steps, along_axes) = (self.steps(from, to), Self::Four.steps(from, to));
        f64::from(steps) + (SQRT_2 - 1.0) * f64::from(along_axes - steps)
    }
}

#[inline]
pub(crate) fn moved([x, y]: Cell, [dx, dy]: Move) -> Cell {
    [x + dx, y + dy]
}

#[inline]
pub(crate) fn length([dx, dy]: Move) -> f64 {
    [0.0, 1.0, SQRT_2][(dx.abs() + dy.abs()) as usize]
}

/// A rectangle of cells.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grid {
    size: [i32; 2],
    /// A bit for each cell, row after row. Bits past the last cell mean nothing.
    blocked: Vec<u64>,
    /// Likewise, or empty if there is none. Water is entered only from water.
    water: Vec<u64>,
}

impl Grid {
    /// A grid with every cell free.
    pub fn new(width: u16, height: u16) -> Self {
        let words = (usize::from(width) * usize::from(height)).div_ceil(64);
        Self { size: [width.into(), height.into()], blocked: vec![0; words], water: Vec::new() }
    }

    /// The width and the height.
    pub fn size(&self) -> [i32; 2] {
        self.size
    }

    /// Whether the cell lies on the grid.
    #[inline]
    pub fn contains(&self, [x, y]: Cell) -> bool {
        (x as u32) < self.size[0] as u32 && (y as u32) < self.size[1] as u32
    }

    /// Whether it lies on the grid and is not blocked.
    #[inline]
    pub fn is_free(&self, cell: Cell) -> bool {
        self.contains(cell) && !bit(&self.blocked, self.index(cell))
    }

    /// Blocks or frees a cell.
    ///
    /// # Panics
    /// If it is off the grid.
    #[inline]
    pub fn set_blocked(&mut self, cell: Cell, is_blocked: bool) {
        assert!(self.contains(cell), "{cell:?} is off the grid");
        let index = self.index(cell);
        self.blocked[index / 64] =
            self.blocked[index / 64] & !(1 << (index % 64)) | u64::from(is_blocked) << (index % 64);
    }

    /// Whether a move from `cell` would succeed on the grid as it is.
    #[inline]
    pub fn allows(&self, cell: Cell, step: Move) -> bool {
        self.blocked_in_the_way(cell, step) == Some(0)
    }

    /// How many blocked cells a move needs to open, or `None` if it can never succeed.
    #[inline]
    pub(crate) fn blocked_in_the_way(&self, cell: Cell, step: Move) -> Option<u32> {
        let target = moved(cell, step);
        if !self.contains(target) || (self.is_water(target) && !self.is_water(cell)) {
            return None;
        }
        let blocked = |cell| u32::from(bit(&self.blocked, self.index(cell)));
        if step.contains(&0) {
            return Some(blocked(target));
        }
        let crossed = [target, [cell[0], target[1]], [target[0], cell[1]]];
        let is_one_terrain =
            crossed.iter().all(|&other| self.is_water(other) == self.is_water(cell));
        is_one_terrain.then(|| crossed.into_iter().map(blocked).sum())
    }

    /// The columns and the rows of the grid that lie within `reach` of a cell.
    pub(crate) fn around(&self, cell: Cell, reach: i32) -> [Range<i32>; 2] {
        [0, 1]
            .map(|axis| (cell[axis] - reach).max(0)..(cell[axis] + reach + 1).min(self.size[axis]))
    }

    pub(crate) fn cells(&self) -> usize {
        self.size[0] as usize * self.size[1] as usize
    }

    #[inline]
    pub(crate) fn index(&self, [x, y]: Cell) -> usize {
        y as usize * self.size[0] as usize + x as usize
    }

    #[inline]
    pub(crate) fn cell(&self, index: usize) -> Cell {
        [index as i32 % self.size[0], index as i32 / self.size[0]]
    }

    /// 1 for each cell that is blocked, and else 0.
    pub(crate) fn write_cells(&self, cells: &mut [f32]) {
        const NIBBLES: [[f32; 4]; 16] = {
            let (mut nibbles, mut at) = ([[0.0; 4]; 16], 0);
            while at < 64 {
                nibbles[at / 4][at % 4] = ((at / 4) >> (at % 4) & 1) as f32;
                at += 1;
            }
            nibbles
        };
        let (fours, rest) = cells.as_chunks_mut();
        for (fours, word) in fours.chunks_mut(16).zip(&self.blocked) {
            (0..)
                .step_by(4)
                .zip(fours)
                .for_each(|(shift, four)| *four = NIBBLES[(word >> shift) as usize & 15]);
        }
        (4 * fours.len()..)
            .zip(rest)
            .for_each(|(index, cell)| *cell = u8::from(bit(&self.blocked, index)).into());
    }

    pub(crate) fn clear(&mut self) {
        self.blocked.fill(0);
    }

    pub(crate) fn make_water(&mut self, cell: Cell) {
        let index = self.index(cell);
        self.water.resize(self.blocked.len(), 0);
        self.water[index / 64] |= 1 << (index % 64);
    }

    #[inline]
    pub(crate) fn is_water(&self, cell: Cell) -> bool {
        !self.water.is_empty() && bit(&self.water, self.index(cell))
    }

    /// Flips each cell with this chance.
    #[inline]
    pub(crate) fn flip(&mut self, chance: f64, rng: &mut Rng) {
        // Each cell compares a random fraction with the chance, digit by digit. A draw holds one
        // binary digit for 64 cells, and settles half of those that are left.
        let digits = (chance * 2f64.powi(64)) as u64;
        for word in self.blocked.iter_mut().filter(|_| digits > 0) {
            let (mut unsettled, mut digits) = (u64::MAX, digits);
            while unsettled != 0 && digits != 0 {
                for _ in 0..4 {
                    let (drawn, digit) = (rng.next_u64(), (digits as i64 >> 63) as u64);
                    *word ^= unsettled & digit & !drawn;
                    (unsettled, digits) = (unsettled & !(drawn ^ digit), digits << 1);
                }
            }
        }
    }

    /// Every cell that can be reached from `start`, until `is_enough` says so of one.
    pub(crate) fn reachable(
        &self,
        start: Cell,
        neighbours: Neighbours,
        is_enough: impl Fn(Cell) -> bool,
    ) -> Vec<Cell> {
        let (mut found, mut is_found, mut next) =
            (Vec::with_capacity(64), vec![false; self.cells()], 0);
        found.push(start);
        is_found[self.index(start)] = true;
        while let Some(&cell) = found.get(next) {
            for target in neighbours
                .moves()
                .filter(|&step| self.allows(cell, step))
                .map(|step| moved(cell, step))
            {
                if !std::mem::replace(&mut is_found[self.index(target)], true)
                    && is_enough(*found.push_mut(target))
                {
                    return found;
                }
            }
            next += 1;
        }
        found
    }

    /// Whether any path leads from `start` to another cell, `goal`.
    pub(crate) fn connects(&self, start: Cell, goal: Cell, neighbours: Neighbours) -> bool {
        self.reachable(start, neighbours, |cell| cell == goal).last() == Some(&goal)
    }
}

#[inline]
fn bit(words: &[u64], index: usize) -> bool {
    words[index / 64] >> (index % 64) & 1 == 1
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn cells_flip_at_the_rate_asked_for() {
        let (mut rng, mut cells) = (Rng::seed_from_u64(0), vec![0.0; 999 * 999]);
        for chance in [0.0, 0.02, 0.25, 0.7, 1.0] {
            let mut grid = Grid::new(999, 999);
            grid.flip(chance, &mut rng);
            grid.write_cells(&mut cells);
            assert!(
                (0..cells.len())
                    .all(|index| (cells[index] == 0.0) == grid.is_free(grid.cell(index)))
            );
            assert!(
                (f64::from(cells.iter().sum::<f32>()) / cells.len() as f64 - chance).abs() < 0.0015
            );
        }
    }
}

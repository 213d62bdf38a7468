//! What the agent sees: some numbers on its position, and then cells.

use marl_core::game::ObservationSpace;
use serde::{Deserialize, Serialize};

use crate::game::Episode;
use crate::grid::moved;
use crate::{Cell, Grid, GridGame, MOVES, Move};

/// The centred view's cells along each axis, counted toward the goal.
const WINDOW: std::ops::RangeInclusive<i32> = -4..=7;
const WINDOW_CELLS: usize = 12 * 12;
/// The latest steps whose cells it remembers.
const RECALLED_STEPS: usize = 48;

/// The layout of an observation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum View {
    /// The paper's: the agent's x and y and the goal's, as shares of the sides; then 1 for each cell that
    /// is blocked. That is 68 numbers on 8 x 8.
    Whole,
    /// The same size on any grid. It is turned and mirrored, with the actions, so that the goal lies to
    /// the right, and less far down. It has the goal's offset, the flip rate, the time left, the
    /// distance to each edge, and how often the agent has lately been on and beside its cell; then
    /// 12 x 12 cells around the agent.
    Centred,
}

/// One of the square's eight symmetries.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    signs: [i32; 2],
    is_swapped: bool,
}

impl Frame {
    pub const UPRIGHT: Self = Self { signs: [1, 1], is_swapped: false };

    #[inline]
    pub fn toward([agent, goal]: [Cell; 2]) -> Self {
        let [x, y] = [goal[0] - agent[0], goal[1] - agent[1]];
        Self {
            signs: [x, y].map(|offset| if offset < 0 { -1 } else { 1 }),
            is_swapped: y.abs() > x.abs(),
        }
    }

    #[inline]
    pub fn to_grid(self, [x, y]: Move) -> Move {
        let [x, y] = if self.is_swapped { [y, x] } else { [x, y] };
        [x * self.signs[0], y * self.signs[1]]
    }
}

impl View {
    /// How many of an observation's first numbers are not cells.
    pub(crate) const fn position_width(self) -> usize {
        match self {
            Self::Whole => 4,
            Self::Centred => 32,
        }
    }

    pub(crate) const fn layout(self) -> &'static str {
        match self {
            Self::Whole => "grid/whole/1",
            Self::Centred => "grid/centred/1",
        }
    }

    pub(crate) fn space(self, grid: &Grid) -> ObservationSpace {
        let cells = if self == Self::Whole { grid.cells() } else { WINDOW_CELLS };
        ObservationSpace::vector(self.position_width() + cells).named(self.layout())
    }

    #[inline]
    pub(crate) fn write(self, game: &GridGame, observation: &mut [f32]) {
        let (position, cells) = observation.split_at_mut(self.position_width());
        let Episode { grid, agent, goal, .. } = &game.episode;
        if self == Self::Whole {
            let share = |cell: &Cell, axis: usize| cell[axis] as f32 / grid.size()[axis] as f32;
            position.copy_from_slice(&[
                share(agent, 0),
                share(agent, 1),
                share(goal, 0),
                share(goal, 1),
            ]);
            return grid.write_cells(cells);
        }
        let frame = game.frame();
        position
            .iter_mut()
            .zip(centred_position(&game.episode, frame))
            .for_each(|(slot, value)| *slot = value);
        let across = frame.to_grid([1, 0]);
        for (y, row) in WINDOW.zip(cells.chunks_exact_mut(WINDOW.count())) {
            let mut cell = moved(*agent, frame.to_grid([*WINDOW.start(), y]));
            for slot in row {
                // Off the grid stays 0, between free and blocked.
                if grid.contains(cell) {
                    *slot = f32::from(u8::from(grid.is_free(cell))) - 0.5;
                }
                cell = moved(cell, across);
            }
        }
    }
}

fn centred_position(episode: &Episode, frame: Frame) -> impl Iterator<Item = f32> {
    let Episode { grid, agent, goal, p_flip, max_steps, trail, .. } = episode;
    let offsets = [0, 1].map(|axis| goal[axis].abs_diff(agent[axis]) as f32);
    let [far, near] = [offsets[0].max(offsets[1]), offsets[0].min(offsets[1])];
    let left = max_steps.saturating_sub(trail.len() as u32) as f32;
    let p_flip = *p_flip as f32;
    let flag = |is_so: bool| f32::from(u8::from(is_so));
    let amounts = [
        (far / 8.0).min(4.0),
        (near / 8.0).min(4.0),
        5.0 * p_flip,
        (5.0 * p_flip).sqrt(),
        flag(p_flip == 0.0),
    ];
    let clock = [(left / 50.0).min(4.0), (-(left - far - near).max(0.0) / 8.0).exp()];
    let exact = (1..=7)
        .map(move |offset| flag(far == offset as f32))
        .chain((0..=4).map(move |offset| flag(near == offset as f32)));
    let room = MOVES[..4].iter().flat_map(move |&seen| {
        let [x, y] = frame.to_grid(seen);
        let (at, side) =
            if x == 0 { (agent[1], grid.size()[1]) } else { (agent[0], grid.size()[0]) };
        let cells = if x + y < 0 { at } else { side - 1 - at };
        [flag(cells == 0), (cells as f32 / 7.0).min(1.0)]
    });
    let recent = &trail[trail.len().saturating_sub(RECALLED_STEPS)..];
    let visits = MOVES[..5].iter().map(move |&seen| {
        let cell = moved(*agent, frame.to_grid(seen));
        (recent.iter().filter(|&&visited| visited == cell).count() as f32).sqrt() / 2.0
    });
    amounts.into_iter().chain(clock).chain(exact).chain(room).chain(visits)
}

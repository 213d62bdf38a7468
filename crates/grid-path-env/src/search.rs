//! A*, from the goal back to the start, so that every first move can be compared.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::grid::{length, moved};
use crate::{Cell, Grid, Move, Neighbours};

/// Prices are whole numbers of this share of a step, so that equal paths tie exactly.
const UNIT: f64 = (1u64 << 24) as f64;

/// A search's working memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct Search {
    /// Each cell's price to the goal.
    prices: Vec<u64>,
    touched: Vec<usize>,
    frontier: BinaryHeap<Reverse<(u64, u64, Cell)>>,
}

impl Search {
    /// The first move of a cheapest path, and that path's price. Ties go by the order of the actions.
    /// Each blocked cell in the way adds the `toll`; without one, it cannot be passed.
    pub fn best_move(
        &mut self,
        grid: &Grid,
        [start, goal]: [Cell; 2],
        neighbours: Neighbours,
        toll: Option<f64>,
    ) -> Option<(Move, f64)> {
        let (toll, diagonal) =
            (toll.map(|toll| (toll.min(1e4) * UNIT) as u64), (length([1, 1]) * UNIT).ceil() as u64);
        let price = |from: Cell, step: Move| {
            let blocked = u64::from(grid.blocked_in_the_way(from, step)?);
            Some(
                if step.contains(&0) { UNIT as u64 } else { diagonal }
                    + if blocked == 0 { 0 } else { blocked * toll? },
            )
        };
        self.touched.drain(..).for_each(|index| self.prices[index] = u64::MAX);
        self.prices.resize(grid.cells(), u64::MAX);
        self.frontier.clear();
        let offer = |search: &mut Self, cell: Cell, price: u64| {
            if price < search.prices[grid.index(cell)] {
                search.prices[*search.touched.push_mut(grid.index(cell))] = price;
                search.frontier.push(Reverse((
                    price + (neighbours.distance(start, cell) * UNIT) as u64,
                    price,
                    cell,
                )));
            }
        };
        offer(self, goal, 0);
        // Going on through the ties settles every cell on any cheapest path.
        while let Some(Reverse((estimate, onward, cell))) = self.frontier.pop()
            && estimate <= self.prices[grid.index(start)]
        {
            let is_outdated = onward > self.prices[grid.index(cell)];
            for step in neighbours.moves().filter(|_| !is_outdated) {
                let from = moved(cell, step.map(|along| -along));
                if let Some(price) = grid.contains(from).then(|| price(from, step)).flatten() {
                    offer(self, from, onward + price);
                }
            }
        }
        let through = |step| {
            Some((
                step,
                price(start, step)?.checked_add(self.prices[grid.index(moved(start, step))])?,
            ))
        };
        neighbours
            .moves()
            .filter_map(through)
            .min_by_key(|option| option.1)
            .map(|(step, price)| (step, price as f64 / UNIT))
    }
}

impl Grid {
    /// The length of a shortest path through free cells, by A*, if there is one.
    ///
    /// ```
    /// use grid_path_env::{Grid, Neighbours};
    ///
    /// let mut grid = Grid::new(3, 2);
    /// grid.set_blocked([1, 0], true);
    /// assert_eq!(grid.shortest_length([0, 0], [2, 0], Neighbours::Four), Some(4.0));
    /// ```
    pub fn shortest_length(&self, start: Cell, goal: Cell, neighbours: Neighbours) -> Option<f64> {
        match self.is_free(start) && self.is_free(goal) {
            true if start == goal => Some(0.0),
            true => Search::default()
                .best_move(self, [start, goal], neighbours, None)
                .map(|best| best.1),
            false => None,
        }
    }
}

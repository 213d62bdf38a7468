//! The search's tours, to imitate.

use std::collections::VecDeque;
use std::sync::Arc;

use marl_core::Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::ImitationSettings;
use super::inputs::Board;
use crate::game::moves_of;
use crate::game::sight::View;
use crate::{Search, Tspd};

/// The latest solved instances of one size.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Stock(VecDeque<Solved>);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Solved {
    /// Draws the instance again.
    seed: u64,
    /// The tour's moves one way round, and the other.
    moves: [Vec<u16>; 2],
}

impl Stock {
    /// Solves a few more instances, and draws `count` of all those that are kept.
    pub fn draw(
        &mut self,
        count: usize,
        task: &Tspd,
        settings: &ImitationSettings,
        rng: &mut Rng,
    ) -> Vec<&Solved> {
        // Without a stock, the first instances would be learned by heart.
        let is_short = self.0.len() < 64 * count;
        let fresh = count.div_ceil(if is_short { 1 } else { settings.reuse });
        let seeds: Vec<u64> = (0..fresh).map(|_| rng.random()).collect();
        let search = Search::iterations(settings.attempts_per_stop * task.nodes as u64);
        self.0.par_extend(seeds.into_par_iter().map(|seed| Solved::new(seed, task, search)));
        self.0.drain(..self.0.len().saturating_sub(settings.kept));
        (0..count).map(|_| &self.0[rng.random_range(..self.0.len())]).collect()
    }
}

impl Solved {
    fn new(seed: u64, task: &Tspd, search: Search) -> Self {
        let solution = search.solve(&task.instance(&mut Rng::seed_from_u64(seed)));
        let mut tour = solution.expect("the settings were checked").tour;
        let moves = [(); 2].map(|()| {
            tour.operations.reverse();
            tour.operations.iter_mut().for_each(|operation| operation.truck.reverse());
            moves_of(&tour).into_iter().map(|stop| stop as u16).collect()
        });
        Self { seed, moves }
    }

    /// The instance in a view, and the moves that go round it counter-clockwise. Either way costs
    /// the same, and a network that is shown both learns neither.
    pub fn in_view(&self, task: &Tspd, view: View) -> (Board, Vec<usize>) {
        let board = Board::new(Arc::new(task.instance(&mut Rng::seed_from_u64(self.seed))), view);
        let path = self.moves[0]
            .iter()
            .skip(1)
            .step_by(2)
            .map(|&stop| board.sight.points[usize::from(stop)]);
        let legs = path.clone().zip(path.cycle().skip(1));
        let area: f32 = legs.map(|(from, to)| from[0] * to[1] - to[0] * from[1]).sum();
        let moves = self.moves[usize::from(area < 0.0)].iter().map(|&stop| stop.into()).collect();
        (board, moves)
    }
}

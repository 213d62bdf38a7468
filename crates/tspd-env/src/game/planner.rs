//! Policies that plan a whole tour at the first move.

use std::sync::Arc;

use marl_core::{Policy, Result, Turn};

use super::{TspdGame, moves_of};
use crate::{Instance, Search, Tour};

/// Each world's moves, from first to last.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plans(Vec<Vec<usize>>);

impl Plans {
    /// Plays the next moves. `plan` gets the instances of the episodes that start now.
    pub fn follow(
        &mut self,
        turn: &mut Turn<TspdGame>,
        plan: impl FnOnce(&[Arc<Instance>]) -> crate::Result<Vec<Tour>>,
    ) -> Result<()> {
        let (mut worlds, mut instances) = (Vec::new(), Vec::new());
        for seat in turn.seats() {
            let delivery = turn.world(seat.world).0.delivery();
            if delivery.moves().is_empty() {
                worlds.push(seat.world);
                instances.push(delivery.instance().clone());
            }
        }
        if let Some(&last) = worlds.last() {
            self.0.resize(self.0.len().max(last + 1), Vec::new());
            let tours =
                plan(&instances).map_err(|error| marl_core::Error::Policy(error.to_string()))?;
            worlds.iter().zip(&tours).for_each(|(&world, tour)| self.0[world] = moves_of(tour));
        }
        for seat in turn.seats() {
            let (game, actions, _) = turn.world(seat.world);
            let planned =
                self.0.get(seat.world).and_then(|plan| plan.get(game.delivery().moves().len()));
            let late =
                || marl_core::Error::Policy("a planner must play from the first move".into());
            actions.set_discrete(seat.agent, *planned.ok_or_else(late)?);
        }
        Ok(())
    }
}

/// The search, as a policy to compare with.
#[derive(Clone, Default)]
pub(crate) struct Searcher {
    pub flies: bool,
    pub plans: Plans,
}

impl Policy<TspdGame> for Searcher {
    fn act(&mut self, turn: &mut Turn<TspdGame>) -> Result<()> {
        let solve = |instance: &Arc<Instance>| {
            let search = Search::quick(instance);
            let instance = if self.flies {
                instance
            } else {
                &Arc::new(Instance::clone(instance).without_drone())
            };
            Ok(search.solve(instance)?.tour)
        };
        self.plans.follow(turn, |instances| instances.iter().map(solve).collect())
    }
}

//! The past selves of the other team, of which the hardest are met most often.

use burn::prelude::Device;
use rand::{RngExt, seq::IndexedRandom};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Encoder, SacPolicy};
use crate::collector::Opposition;
use crate::game::Roster;
use crate::run::StoredPolicy;
use crate::settings::{Section, within};
use crate::worlds::{self, World};
use crate::{Game, Policy, Result, Rng};

/// An opponent's record is the mean of about this many of its latest episodes.
const RECORD_LENGTH: u32 = 100;
/// Episodes in a row go to one opponent, so that it plays many worlds in one batch.
const EPISODES_PER_DRAW: u32 = 16;

/// The `[learner.pool]` table of adversarial training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PoolSettings {
    /// The most past opponents that each side keeps. A new one replaces the easiest.
    pub size: usize,
    /// Rounds between the snapshots that join the pools.
    pub snapshot_every: u64,
    /// The share of the first team's episodes that the task's own rival plays instead.
    pub script_share: f64,
    /// The second team learns in one round of every this many.
    pub rival_period: u64,
}

impl Default for PoolSettings {
    fn default() -> Self {
        Self { size: 8, snapshot_every: 2000, script_share: 0.5, rival_period: 4 }
    }
}

impl Section for PoolSettings {
    fn check(&self) -> Result<()> {
        within("learner.pool.size", self.size, 1..=1000)?;
        within("learner.pool.snapshot_every", self.snapshot_every, 1..)?;
        within("learner.pool.script_share", self.script_share, 0.0..=1.0)?;
        within("learner.pool.rival_period", self.rival_period, 2..)
    }
}

pub(super) struct Pool<G: Game, E> {
    /// Plays until there is a member, and its share of the episodes after that.
    script: Box<dyn Policy<G>>,
    script_share: f64,
    size: usize,
    /// 1 if a higher headline score is better for the pool's members, and -1 if worse.
    stake: f64,
    members: Vec<SacPolicy<E>>,
    book: Book,
}

#[derive(Clone, Serialize, Deserialize)]
struct Book {
    rng: Rng,
    /// For each member.
    records: Vec<Record>,
    /// For each world, the member that plays in it, or the script.
    playing: Vec<Option<usize>>,
    /// The member of the latest draw, and how many more episodes it gets.
    drawn: (usize, u32),
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Record {
    episodes: u32,
    /// How well it does against the learner.
    strength: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct PoolState {
    members: Vec<ByteBuf>,
    book: Book,
}

impl<G: Game, E: Encoder> Pool<G, E> {
    /// A pool whose members will play `team`.
    pub fn new(team: usize, script: Box<dyn Policy<G>>, settings: &PoolSettings, rng: Rng) -> Self {
        let book = Book { rng, records: Vec::new(), playing: Vec::new(), drawn: (0, 0) };
        let (stake, script_share) =
            if team == 0 { (1.0, 0.0) } else { (-1.0, settings.script_share) };
        Self { script, script_share, size: settings.size, stake, members: Vec::new(), book }
    }

    pub fn add(&mut self, policy: SacPolicy<E>) {
        if self.members.len() < self.size {
            self.members.push(policy);
            self.book.records.push(Record::default());
        } else {
            let easiest = self.easiest_first()[0];
            (self.members[easiest], self.book.records[easiest]) = (policy, Record::default());
        }
    }

    /// The members' mean headline score, over those that have played.
    pub fn mean_headline(&self) -> Option<f64> {
        let played: Vec<_> =
            self.book.records.iter().filter(|record| record.episodes > 0).collect();
        let total: f64 = played.iter().map(|record| self.stake * record.strength).sum();
        (!played.is_empty()).then(|| total / played.len() as f64 + 0.0)
    }

    /// One that has not played yet counts as the hardest.
    fn easiest_first(&self) -> Vec<usize> {
        let strength = |&member: &usize| match self.book.records[member] {
            Record { episodes: 0, .. } => f64::INFINITY,
            record => record.strength,
        };
        let mut order: Vec<_> = (0..self.book.records.len()).collect();
        order.sort_by(|a, b| strength(a).total_cmp(&strength(b)));
        order
    }

    /// In proportion to rank, which works on any scale of score: the easiest 1, the next 2...
    fn draw(&mut self) -> Option<usize> {
        if self.members.is_empty() || self.book.rng.random_bool(self.script_share) {
            return None;
        }
        if self.book.drawn.1 == 0 {
            let ranked: Vec<_> = (1u32..).zip(self.easiest_first()).collect();
            let (_, member) = ranked.choose_weighted(&mut self.book.rng, |&(rank, _)| rank).ok()?;
            self.book.drawn = (*member, EPISODES_PER_DRAW);
        }
        self.book.drawn.1 -= 1;
        Some(self.book.drawn.0)
    }

    pub fn state(&self) -> Result<PoolState> {
        let members = self.members.iter().map(|member| member.to_bytes().map(ByteBuf::from));
        Ok(PoolState { members: members.collect::<Result<_>>()?, book: self.book.clone() })
    }

    pub fn restore(&mut self, state: PoolState, device: &Device) -> Result<()> {
        let members = state.members.iter().map(|bytes| SacPolicy::from_bytes(bytes, device));
        (self.members, self.book) = (members.collect::<Result<_>>()?, state.book);
        Ok(())
    }
}

impl<G: Game, E: Encoder> Opposition<G> for Pool<G, E> {
    fn begin_episode(&mut self, world: usize) {
        self.book.playing.resize(self.book.playing.len().max(world + 1), None);
        self.book.playing[world] = self.draw();
        self.script.begin_episode(world);
    }

    fn decide(&mut self, worlds: &mut [World<G>], roster: &Roster, team: usize) -> Result<()> {
        let playing = &self.book.playing;
        let members = self.members.iter_mut().enumerate();
        let members = members.map(|(index, member)| (Some(index), member as &mut dyn Policy<G>));
        for (who, policy) in members.chain([(None, self.script.as_mut())]) {
            if playing.contains(&who) {
                worlds::decide(worlds, roster, team, policy, |world| playing[world] == who)?;
            }
        }
        Ok(())
    }

    fn end_episode(&mut self, world: usize, headline: f64) {
        if let Some(member) = self.book.playing[world] {
            let record = &mut self.book.records[member];
            record.episodes = (record.episodes + 1).min(RECORD_LENGTH);
            record.strength +=
                (self.stake * headline - record.strength) / f64::from(record.episodes);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;
    use crate::sac::{Flat, SacAgent, SacSettings};
    use crate::testing::Ledger;

    #[test]
    fn opponents_that_beat_the_learner_are_met_more_and_kept_longer() {
        let team = &Ledger::default().teams()[0];
        let policy = SacAgent::<Flat>::new(team, &SacSettings::default(), 0, &Device::flex())
            .unwrap()
            .policy();
        // The first team's scores against each member. A member of the second team wants them low.
        let headlines = [0.5, 0.9, 0.1];
        for (team, shares, easiest) in [(1, [2.0, 1.0, 3.0, 6.0], 1), (0, [4.0, 6.0, 2.0, 0.0], 2)]
        {
            let settings = PoolSettings { size: 3, ..PoolSettings::default() };
            let mut pool = Pool::<Ledger, _>::new(
                team,
                Box::new(crate::Random),
                &settings,
                Rng::seed_from_u64(0),
            );
            (0..3).for_each(|_| pool.add(policy.clone()));
            let mut counts = [0.0f64; 4];
            for _ in 0..120_000 {
                pool.begin_episode(0);
                let member = pool.book.playing[0];
                counts[member.unwrap_or(3)] += 1e-4;
                pool.end_episode(0, member.map_or(0.0, |member| headlines[member]));
            }
            assert!(
                counts.iter().zip(shares).all(|(count, share)| (count - share).abs() < 0.25),
                "{counts:?}"
            );
            pool.add(policy.clone());
            assert_eq!(
                pool.book.records.iter().position(|record| record.episodes == 0),
                Some(easiest)
            );
        }
    }
}

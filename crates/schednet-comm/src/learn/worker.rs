//! Some of the worlds, and the steps that they have played.

use std::borrow::Cow;

use burn::prelude::*;
use marl_core::game::Outcome;
use marl_core::weights::upload;
use marl_core::{Arena, ArenaState, Error, Game, Result, Rng, TeamView};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::TrainerSettings;
use super::floor::{Floor, confer};
use super::networks::{Blueprint, Voice};

/// What a team has before it, each tensor `[rows, _]`.
pub(super) struct Situations {
    /// For each agent.
    pub inputs: Vec<Tensor<2>>,
    pub masks: Vec<Tensor<2>>,
    /// The game's state, and the speaking histories.
    pub states: Tensor<2>,
}

/// Steps of a whole team, each tensor `[rows, _]`.
pub(super) struct Batch {
    pub now: Situations,
    pub weights: Tensor<2>,
    /// For each number of the broadcast, its place among all the agents' messages, or just past them.
    pub heard: Option<Tensor<2>>,
    /// For each agent.
    pub actions: Vec<Tensor<2>>,
    pub log_chances: Vec<Tensor<2>>,
    pub returns: Tensor<2>,
    /// The weight of what follows `next`.
    pub discounts: Tensor<2>,
    pub next: Situations,
}

pub(super) struct Worker<G: Game> {
    arena: Arena<G>,
    widths: Widths,
    /// In numbers.
    capacity: usize,
    memory: Memory,
}

/// A row is a situation, the decision in it, the return and its discount, and the next situation.
#[derive(Clone, Copy)]
struct Widths {
    situation: usize,
    decision: usize,
    row: usize,
}

#[derive(Clone, Serialize, Deserialize)]
struct Memory {
    floors: Vec<Floor>,
    /// A ring of rows, each laid out as a [`Batch`].
    #[serde(with = "marl_files::floats")]
    rows: Vec<f32>,
    oldest: usize,
    rng: Rng,
}

#[derive(Serialize, Deserialize)]
pub(super) struct WorkerState<'a> {
    arena: ArenaState,
    memory: Cow<'a, Memory>,
}

/// A world's steps whose returns are still being summed: their rows so far, and their rewards.
#[derive(Clone, Default)]
struct Trail {
    rows: Vec<f32>,
    rewards: Vec<f32>,
}

impl<G: Game> Worker<G> {
    pub fn new(
        arena: Arena<G>,
        worlds: usize,
        replay: usize,
        blueprint: &Blueprint,
        rng: Rng,
    ) -> Result<Self> {
        let mut view = TeamView::default();
        arena.view(0, &mut view)?;
        let situation =
            blueprint.agents * (blueprint.input_width() + blueprint.actions + 1) + view.state.len();
        let decision = 3 * blueprint.agents + blueprint.places() * blueprint.channel.l;
        let row = 2 * situation + decision + 2;
        let memory = Memory {
            floors: vec![Floor::new(blueprint); worlds],
            rows: Vec::new(),
            oldest: 0,
            rng,
        };
        Ok(Self {
            arena,
            widths: Widths { situation, decision, row },
            capacity: replay * row,
            memory,
        })
    }

    /// The most numbers that its replay holds.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// About how many numbers an update holds for each step: copies of its row, and the networks'
    /// activations and gradients.
    pub fn numbers_per_step(&self, blueprint: &Blueprint) -> usize {
        let Blueprint { agents, network, channel, .. } = blueprint;
        let hidden: usize = network.speaker.iter().chain(&network.selector).sum();
        3 * self.widths.row
            + 4 * agents * (hidden + blueprint.places() * channel.l)
            + 8 * network.critic
    }

    /// The width of [`Situations::states`].
    pub fn state_width(&self, blueprint: &Blueprint) -> usize {
        self.widths.situation - blueprint.agents * (blueprint.input_width() + blueprint.actions)
    }

    /// Plays a round of steps in every world, exploring with the chance `epsilon`.
    pub fn play(
        &mut self,
        voices: &[Voice],
        blueprint: &Blueprint,
        settings: &TrainerSettings,
        epsilon: f64,
        device: &Device,
    ) -> Result<()> {
        let (Blueprint { agents, actions, channel, .. }, worlds) =
            (blueprint, self.memory.floors.len());
        let (input_width, action_epsilon) = (
            agents * blueprint.input_width(),
            if blueprint.epsilon.is_some() || settings.random_actions { epsilon } else { 0.0 },
        );
        let (mut trails, mut view) = (vec![Trail::default(); worlds], TeamView::default());
        for step in 1..=settings.return_steps {
            let (mut inputs, mut masks) = (Vec::new(), Vec::new());
            for (world, trail) in trails.iter_mut().enumerate() {
                let start = trail.rows.len();
                self.describe(blueprint, world, &mut view, &mut trail.rows)?;
                inputs.extend_from_slice(&trail.rows[start..][..input_width]);
                masks.extend_from_slice(&view.masks);
            }
            let (Memory { floors, rng, .. }, mask_of) =
                (&mut self.memory, |seat: usize| &masks[seat * actions..][..*actions]);
            let schedule = |_, step, weights: &mut [Option<f32>]| {
                if channel.is_weighted() && rng.random_bool(epsilon) {
                    weights.iter_mut().flatten().for_each(|weight| *weight = rng.random());
                }
                channel.speakers(weights, step, rng)
            };
            let is_acting =
                |world: usize, agent: usize| mask_of(world * agents + agent).contains(&1.0);
            let conference = confer(
                voices,
                blueprint,
                &mut Vec::from_iter(floors),
                upload(inputs, input_width, device),
                is_acting,
                schedule,
            )?;

            let outputs = || conference.outputs.chunks_exact(*actions).enumerate();
            let chosen: Vec<_> = outputs()
                .map(|(seat, outputs)| {
                    blueprint.choose(outputs, mask_of(seat), action_epsilon, rng)
                })
                .collect();
            let log_chances: Vec<_> = outputs()
                .map(|(seat, outputs)| log_chance(outputs, mask_of(seat), chosen[seat]))
                .collect();
            for (world, (reward, outcome)) in self.arena.step(&chosen)?.into_iter().enumerate() {
                let (trail, seats, speakers) = (
                    &mut trails[world],
                    world * agents..(world + 1) * agents,
                    &conference.speakers[world],
                );
                trail.rows.extend(
                    conference.weights[seats.clone()]
                        .iter()
                        .map(|weight| weight.unwrap_or_default()),
                );
                for place in 0..blueprint.places() {
                    let speaker = if blueprint.keeps_messages {
                        speakers.iter().find(|&&speaker| speaker == place)
                    } else {
                        speakers.get(place)
                    };
                    trail.rows.extend((0..channel.l).map(|number| {
                        speaker.map_or(agents * channel.l, |speaker| speaker * channel.l + number)
                            as f32
                    }));
                }
                trail.rows.extend(
                    chosen[seats.clone()]
                        .iter()
                        .map(|&action| action as f32)
                        .chain(log_chances[seats].iter().copied()),
                );
                trail.rewards.push(reward);
                if outcome != Outcome::Running || step == settings.return_steps {
                    self.close(
                        blueprint,
                        world,
                        trail,
                        outcome,
                        settings.discount as f32,
                        &mut view,
                    )?;
                }
                if outcome != Outcome::Running {
                    self.arena.restart(world)?;
                    self.memory.floors[world] = Floor::new(blueprint);
                }
            }
        }
        Ok(())
    }

    /// Appends a world's situation to `row`.
    fn describe(
        &self,
        blueprint: &Blueprint,
        world: usize,
        view: &mut TeamView,
        row: &mut Vec<f32>,
    ) -> Result<()> {
        // An agent that waits observes nothing, so its values would count the future as worthless.
        if blueprint.epsilon.is_some() && self.arena.has_waiting_agent(world) {
            let problem = "`idqn`, `dial` and `dial-k` cannot learn a game in which agents wait; \
                choose `schednet`, `coma` or `dqn`";
            return Err(Error::Policy(problem.into()));
        }
        self.arena.view(world, view)?;
        let (floor, start) = (&self.memory.floors[world], row.len());
        floor.inputs(blueprint, &view.observations).for_each(|value| row.push(value));
        [&view.masks, &view.state, &floor.histories]
            .into_iter()
            .for_each(|part| row.extend_from_slice(part));
        let is_sound = row.len() - start == self.widths.situation
            && view.state.iter().all(|value| value.is_finite());
        is_sound
            .then_some(())
            .ok_or_else(|| Error::Game("its `state` changes in length, or is not finite".into()))
    }

    /// Moves a trail's steps to the replay, each with its return from there on.
    fn close(
        &mut self,
        blueprint: &Blueprint,
        world: usize,
        trail: &mut Trail,
        outcome: Outcome,
        discount: f32,
        view: &mut TeamView,
    ) -> Result<()> {
        let (Widths { situation, decision, row: width }, mut next) = (self.widths, Vec::new());
        let (mut sum, mut weight) = (0.0, if outcome == Outcome::Terminated { 0.0 } else { 1.0 });
        if outcome == Outcome::Terminated {
            next.resize(situation, 0.0)
        } else {
            self.describe(blueprint, world, view, &mut next)?
        }
        let Memory { rows, oldest, .. } = &mut self.memory;
        // Growing by doubling would claim up to twice the memory that was checked.
        rows.reserve_exact(self.capacity - rows.len());
        for (step, reward) in
            trail.rows.chunks_exact(situation + decision).zip(&trail.rewards).rev()
        {
            (sum, weight) = (reward + discount * sum, discount * weight);
            let mut start = rows.len();
            if start < self.capacity {
                rows.resize(start + width, 0.0);
            } else {
                (start, *oldest) = (*oldest, (*oldest + width) % self.capacity);
            }
            for part in [step, &[sum, weight], &next] {
                rows[start..][..part.len()].copy_from_slice(part);
                start += part.len();
            }
        }
        trail.rows.clear();
        trail.rewards.clear();
        Ok(())
    }

    /// Sends `count` random steps to the device as one tensor.
    pub fn draw(&mut self, count: usize, blueprint: &Blueprint, device: &Device) -> Batch {
        let (Memory { rows, rng, .. }, Widths { row: width, .. }, agents) =
            (&mut self.memory, self.widths, blueprint.agents);
        let mut values = Vec::with_capacity(count * width);
        (0..count).for_each(|_| {
            values
                .extend_from_slice(&rows[rng.random_range(..rows.len() / width) * width..][..width])
        });
        let (all, end) = (upload(values, width, device), std::cell::Cell::new(0));
        let take = |width: usize| all.clone().narrow(1, end.replace(end.get() + width), width);
        let each = |width| (0..agents).map(|_| take(width)).collect();
        let situations = || Situations {
            inputs: each(blueprint.input_width()),
            masks: each(blueprint.actions),
            states: take(self.state_width(blueprint)),
        };
        Batch {
            now: situations(),
            weights: take(agents),
            heard: Some(blueprint.places() * blueprint.channel.l)
                .filter(|&width| width > 0)
                .map(take),
            actions: each(1),
            log_chances: each(1),
            returns: take(1),
            discounts: take(1),
            next: situations(),
        }
    }

    pub fn state(&self) -> WorkerState<'_> {
        WorkerState { arena: self.arena.state(), memory: Cow::Borrowed(&self.memory) }
    }

    pub fn restore(&mut self, state: WorkerState) -> Result<()> {
        self.memory = state.memory.into_owned();
        self.arena.restore(state.arena)
    }
}

/// Under the softmax of the allowed `logits`; 0 for an agent that does not act.
fn log_chance(logits: &[f32], mask: &[f32], action: usize) -> f32 {
    let allowed = || {
        logits
            .iter()
            .zip(mask)
            .filter(|(_, is_allowed)| **is_allowed != 0.0)
            .map(|(logit, _)| *logit)
    };
    allowed().reduce(f32::max).map_or(0.0, |most| {
        logits[action] - most - allowed().map(|logit| (logit - most).exp()).sum::<f32>().ln()
    })
}

//! A trained team, with its channel.

use std::sync::{Arc, Mutex};

use burn::prelude::Device;
use marl_core::chart::Chart;
use marl_core::evaluation::evaluate;
use marl_core::run::{POLICY_FORMAT, StoredPolicy, expect_algorithm};
use marl_core::weights::{Weights, upload};
use marl_core::{Error, Game, Policy, Result, Rng, Turn};
use rand::SeedableRng;
use serde::{Deserialize, Serialize};

use super::Agent;
use super::floor::{Floor, confer};
use super::method::Kind;
use super::networks::{Blueprint, Voice};
use super::transcript::{self, Utterance};
use crate::{Channel, Scheduler};

/// Episodes behind a report's charts.
const CHARTED_EPISODES: usize = 200;

/// Every agent of a trained team, as one [`Policy`]. It saves as one file; see [`StoredPolicy`].
#[derive(Clone, Debug)]
pub struct Crew {
    algorithm: &'static str,
    blueprint: Blueprint,
    voices: Vec<Voice>,
    device: Device,
    floors: Vec<Floor>,
    transcript: Option<Arc<Mutex<Vec<Utterance>>>>,
}

#[derive(Serialize, Deserialize)]
struct PolicyFile {
    algorithm: String,
    blueprint: Blueprint,
    voices: Weights,
}

impl Crew {
    pub(super) fn new(
        algorithm: &'static str,
        blueprint: Blueprint,
        voices: Vec<Voice>,
        device: Device,
    ) -> Self {
        Self { algorithm, blueprint, voices, device, floors: Vec::new(), transcript: None }
    }

    /// The channel that it plays on.
    pub fn channel(&self) -> Channel {
        self.blueprint.channel
    }

    /// Agents that have learned weights, under another scheduler that uses them, such as a CSMA form.
    pub fn with_scheduler(mut self, scheduler: Scheduler) -> Result<Self> {
        let trained = self.channel();
        self.blueprint.channel.scheduler = scheduler;
        if !trained.is_weighted() || !self.channel().is_weighted() {
            let names = format!("{:?} and {scheduler:?}", trained.scheduler);
            return Err(Error::Policy(format!(
                "only schedulers that use weights can be swapped, not {names}"
            )));
        }
        Ok(self)
    }

    /// Each agent on its own.
    pub fn agents(&self) -> Vec<Agent> {
        let agent = |(number, voice): (usize, &Voice)| {
            Agent::new(number, self.blueprint.clone(), voice.clone(), self.device.clone())
        };
        self.voices.iter().enumerate().map(agent).collect()
    }

    /// What each agent would have said, and whether it did, at every step of some episodes of a game
    /// with one team.
    pub fn transcript<G: Game>(
        &self,
        game: &G,
        episodes: usize,
        seed: u64,
    ) -> Result<Vec<Utterance>> {
        let transcript = Arc::default();
        evaluate(
            game,
            &[&Self { transcript: Some(Arc::clone(&transcript)), ..self.clone() }],
            episodes,
            seed,
        )?;
        let mut transcript: Vec<Utterance> =
            std::mem::take(&mut transcript.lock().expect("nothing panics under this lock"));
        // Threads write in any order.
        transcript.sort_by_cached_key(|said| {
            (
                said.step,
                said.agent,
                said.has_spoken,
                said.situation,
                said.message.iter().map(|x| x.to_bits()).collect::<Vec<_>>(),
            )
        });
        Ok(transcript)
    }
}

impl<G: Game> Policy<G> for Crew {
    fn act(&mut self, turn: &mut Turn<G>) -> Result<()> {
        let (blueprint, first, seats) = (&self.blueprint, turn.first_agent(), turn.seats());
        blueprint.check_fit(turn.team())?;
        let (Blueprint { agents, actions, channel, .. }, width) =
            (blueprint, blueprint.observation.width());
        let by_world: Vec<_> = seats.chunk_by(|a, b| a.world == b.world).collect();
        let (observations, mut inputs) = (turn.observations()?, Vec::new());
        let (mut rows, mut team) = (observations.chunks_exact(width), Vec::new());
        for seats in &by_world {
            team.clear();
            team.resize(agents * width, 0.0);
            seats.iter().zip(&mut rows).for_each(|(seat, row)| {
                team[(seat.agent - first) * width..][..width].copy_from_slice(row)
            });
            self.floors[seats[0].world]
                .inputs(&self.blueprint, &team)
                .for_each(|value| inputs.push(value));
        }

        let masks = turn.masks();
        let is_playing =
            |world: usize| by_world.binary_search_by_key(&world, |seats| seats[0].world).is_ok();
        let mut floors: Vec<_> = self
            .floors
            .iter_mut()
            .enumerate()
            .filter(|(world, _)| is_playing(*world))
            .map(|own| own.1)
            .collect();
        let is_acting = |place: usize, agent: usize| {
            by_world[place].iter().any(|seat| seat.agent == first + agent)
        };
        let schedule = |place: usize, step, weights: &mut [_]| {
            channel.speakers(weights, step, turn.world(by_world[place][0].world).2)
        };
        let inputs = upload(inputs, agents * blueprint.input_width(), &self.device);
        let conference = confer(&self.voices, blueprint, &mut floors, inputs, is_acting, schedule)?;

        let mut masks = masks.chunks_exact(*actions);
        for (place, (seats, speakers)) in by_world.iter().zip(&conference.speakers).enumerate() {
            turn.set_speakers(seats[0].world, speakers.iter().map(|speaker| first + speaker));
            for (seat, mask) in seats.iter().zip(&mut masks) {
                let (agent, (game, chosen, rng)) = (seat.agent - first, turn.world(seat.world));
                let at = place * agents + agent;
                let action = blueprint.choose(
                    &conference.outputs[at * actions..][..*actions],
                    mask,
                    blueprint.epsilon.unwrap_or_default(),
                    rng,
                );
                chosen.set_discrete(seat.agent, action);
                if let Some(transcript) = &self.transcript {
                    transcript.lock().expect("nothing panics under this lock").push(Utterance {
                        step: floors[place].step - 1,
                        agent,
                        situation: game.situation(seat.agent),
                        weight: conference.weights[at].filter(|_| channel.is_weighted()),
                        message: conference.messages[at * channel.l..][..channel.l].to_vec(),
                        has_spoken: speakers.contains(&agent),
                    });
                }
            }
        }
        Ok(())
    }

    fn begin_episode(&mut self, world: usize) {
        self.floors.resize(self.floors.len().max(world + 1), Floor::new(&self.blueprint));
        self.floors[world] = Floor::new(&self.blueprint);
    }

    fn charts(&self, game: &G, seed: u64) -> Result<Vec<Chart>> {
        if self.blueprint.places() == 0 || game.teams().len() > 1 {
            return Ok(Vec::new());
        }
        Ok(transcript::charts(
            &self.transcript(game, CHARTED_EPISODES, seed)?,
            self.blueprint.agents,
        ))
    }
}

impl StoredPolicy for Crew {
    fn to_bytes(&self) -> Result<Vec<u8>> {
        let (algorithm, blueprint) = (self.algorithm.to_owned(), self.blueprint.clone());
        Ok(POLICY_FORMAT.to_bytes(&PolicyFile {
            algorithm,
            blueprint,
            voices: Weights::of(&self.voices)?,
        }))
    }

    fn from_bytes(bytes: &[u8], device: &Device) -> Result<Self> {
        let algorithm = expect_algorithm(bytes, &Kind::ALL.map(Kind::name))?;
        let (PolicyFile { blueprint, voices: weights, .. }, device) =
            (POLICY_FORMAT.from_bytes(bytes)?, device.clone().inner());
        blueprint.check()?;
        let mut voices =
            vec![Voice::new(&blueprint, &mut Rng::seed_from_u64(0), &device); blueprint.agents];
        weights.load_into(&mut voices)?;
        Ok(Self::new(algorithm, blueprint, voices, device))
    }
}

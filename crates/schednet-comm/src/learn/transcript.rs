//! Who said what, as charts.

use std::collections::BTreeSet;

use marl_core::chart::{Chart, Curve, Style};
use marl_core::evaluation::Estimate;

/// The most points of one colour in a chart.
const MOST_DOTS: usize = 500;

/// One agent at one step, from [`Crew::transcript`](super::Crew::transcript).
#[derive(Clone, Debug, PartialEq)]
pub struct Utterance {
    /// The step of its episode, from 0.
    pub step: usize,
    /// The agent's number in its team.
    pub agent: usize,
    /// The game's [name](marl_core::Game::situation) for where it stood.
    pub situation: &'static str,
    /// Its weight, if the scheduler uses weights.
    pub weight: Option<f32>,
    /// What it had to say.
    pub message: Vec<f32>,
    /// Whether that went out.
    pub has_spoken: bool,
}

/// Each agent's weight and share of the channel; and the messages of the one that speaks most.
pub(super) fn charts(transcript: &[Utterance], agents: usize) -> Vec<Chart> {
    let of = |agent: usize| transcript.iter().filter(move |said| said.agent == agent);
    let spoken = |agent| of(agent).filter(|said| said.has_spoken).count() as f64;
    let by_agent = |name: &str, value: &dyn Fn(usize) -> f64| Curve {
        name: name.to_owned(),
        points: (0..agents)
            .map(|agent| (agent as f64, Estimate::exact(value(agent))))
            .filter(|point| point.1.value.is_finite())
            .collect(),
    };
    let mean_weight = |agent| {
        Estimate::of_mean(
            &of(agent).filter_map(|said| said.weight.map(f64::from)).collect::<Vec<_>>(),
        )
        .value
    };
    let all_spoken: f64 = (0..agents).map(spoken).sum();
    let mut curves = vec![
        by_agent("share of the channel", &|agent| spoken(agent) / all_spoken),
        by_agent("mean weight", &mean_weight),
    ];
    curves.retain(|curve| !curve.points.is_empty());
    let x_names = (0..agents).map(|agent| agent.to_string()).collect();
    let shares = Chart {
        title: "Who speaks".into(),
        x_label: "agent".into(),
        x_names,
        style: Style::Shares,
        curves,
    };

    let busiest =
        (0..agents).rev().max_by(|&a, &b| spoken(a).total_cmp(&spoken(b))).unwrap_or_default();
    let sent = || of(busiest).filter(|said| said.has_spoken);
    let cloud = |situation: &str| {
        let said: Vec<_> = sent().filter(|said| said.situation == situation).collect();
        let dot = |said: &&Utterance| {
            (
                f64::from(said.message[0]),
                Estimate::exact(
                    said.message.get(1).map_or(said.step as f64, |&second| second.into()),
                ),
            )
        };
        Curve {
            name: situation.to_owned(),
            points: said.iter().step_by(said.len().div_ceil(MOST_DOTS)).map(dot).collect(),
        }
    };
    let up = if transcript.first().is_some_and(|said| said.message.len() > 1) {
        "second number"
    } else {
        "step"
    };
    let messages = Chart {
        title: format!("Agent {busiest}'s messages: {up}"),
        x_label: "first number".into(),
        style: Style::Dots,
        curves: sent()
            .map(|said| said.situation)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(cloud)
            .collect(),
        ..Chart::default()
    };
    if messages.curves.is_empty() { Vec::new() } else { vec![shares, messages] }
}

use marl_kernels::{MlpConfig, set_parameters};
use rand::SeedableRng;

use super::*;
use crate::Rng;
use crate::game::ObservationSpace;
use crate::sac::{Flat, NetworkSettings};
use crate::weights::download;

const TEMPERATURE: f64 = 0.3;
/// Observation, action, reward, discount, next observation, its noise, and the actor's noise.
const ROWS: [[f64; 7]; 3] = [
    [0.5, -0.2, 1.0, 0.9, -1.0, 0.3, -0.7],
    [-1.5, 0.8, -2.0, 0.0, 0.4, 1.1, 0.2],
    [2.0, 0.1, 0.25, 0.81, 1.5, -0.6, 1.3],
];
/// Linear networks. The actor's are the weights of the mean and the log deviation, then the biases.
const ACTOR: [f64; 4] = [0.7, -0.3, 0.1, -0.5];
/// Each twin's weights of the observation and the action, then their biases.
const CRITIC: [f64; 6] = [0.4, -0.9, -0.6, 0.5, 0.2, -0.1];
const TARGET: [f64; 6] = [0.3, 0.8, -0.2, -0.4, -0.3, 0.6];

fn twins(w: &[f64], seen: f64, action: f64) -> [f64; 2] {
    [w[0] * seen + w[1] * action + w[4], w[2] * seen + w[3] * action + w[5]]
}

fn soft_value(actor: &[f64], critic: &[f64], seen: f64, noise: f64) -> f64 {
    let (mean, deviation) = (actor[0] * seen + actor[2], (actor[1] * seen + actor[3]).exp());
    let action = (mean + deviation * noise).tanh();
    let normal = (-noise * noise / 2.0).exp() / deviation / std::f64::consts::TAU.sqrt();
    let [first, second] = twins(critic, seen, action);
    first.min(second) - TEMPERATURE * (normal / (1.0 - action * action)).ln()
}

fn critic_loss(
    critic: &[f64],
    &[seen, action, reward, discount, next, noise, _]: &[f64; 7],
) -> f64 {
    let target = reward + discount * soft_value(&ACTOR, &TARGET, next, noise);
    twins(critic, seen, action).iter().map(|value| (value - target).powi(2)).sum()
}

fn slopes(at: &[f64], function: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    let nudged = |index: usize, by: f64| {
        let mut point = at.to_vec();
        point[index] += by;
        function(&point)
    };
    (0..at.len()).map(|index| (nudged(index, 1e-6) - nudged(index, -1e-6)) / 2e-6).collect()
}

fn assert_near(actual: &Tensor<1>, expected: &[f64]) {
    let actual = download(actual.clone()).unwrap();
    let is_near = actual.iter().zip(expected).all(|(&a, e)| (f64::from(a) - e).abs() < 1e-4);
    assert!(is_near && actual.len() == expected.len(), "{actual:?} is not {expected:?}");
}

#[test]
fn losses_and_gradients_match_a_scalar_version_for_each_row_and_for_all() {
    let (device, rng) = (Device::flex(), &mut Rng::seed_from_u64(0));
    let encoder =
        Flat::new(&ObservationSpace::vector(1), &NetworkSettings::default(), rng, &device);
    let encoder = encoder.unwrap();
    let mut linear = |config: MlpConfig, weights: &[f64]| {
        let mut network = config.init(rng, &device);
        set_parameters(&mut network, [Tensor::from_floats(weights, &device)]);
        network
    };
    let actor = &linear(MlpConfig::new(1, &[], 2), &ACTOR);
    let [critic, target] = &[CRITIC, TARGET].map(|weights| Critic {
        encoder: encoder.clone(),
        twins: linear(MlpConfig::new(2, &[], 1).with_members(2), &weights),
    });

    for rows in ROWS.chunks(1).chain([&ROWS[..]]) {
        let column = |index: usize| {
            let values: Vec<_> = rows.iter().map(|row| row[index]).collect();
            Tensor::<1>::from_floats(values.as_slice(), &device).unsqueeze_dim(1)
        };
        let [observations, actions, rewards, discounts, next_observations, next_noise, noise] =
            std::array::from_fn(column);
        let batch = Transitions { observations, actions, rewards, discounts, next_observations };
        let (temperature, share) =
            (Tensor::from_floats([[TEMPERATURE]], &device), 1.0 / rows.len() as f64);
        let networks = Networks { actor, critic, target, temperature, row_share: share as f32 };

        let (lesson, features) = networks.critic_lesson(&batch, next_noise);
        let loss = |critic: &[f64]| rows.iter().map(|row| critic_loss(critic, row) * share).sum();
        assert_near(&lesson.measure, &[loss(&CRITIC)]);
        assert_near(&lesson.gradients[0], &slopes(&CRITIC, loss));

        let lesson = networks.actor_lesson(features, noise);
        let loss = |actor: &[f64]| {
            rows.iter().map(|row| -soft_value(actor, &CRITIC, row[0], row[6]) * share).sum()
        };
        assert_near(&lesson.gradients[0], &slopes(&ACTOR, loss));
    }
}

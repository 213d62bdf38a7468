use marl_kernels::{
    Adam, AttentionShape, MlpConfig, attend, blend, clip_gradients, edge_attention, lstm,
    normalize, parameters, pointer_scores, select_rows, squashed_gaussian,
};

use crate::{LONG, assert_agrees, rng};

#[test]
fn networks_match() {
    assert_agrees(|trial| {
        let network = trial.weights(MlpConfig::new(3, &[3], 3).init(&mut rng(), &trial.device));
        let output = network.forward(trial.input([LONG, 3]));
        trial.differentiate(output);
    });
}

#[test]
fn edge_attention_matches() {
    let shape = AttentionShape { own: 3, edge: 3, heads: 1, width: 3 };
    // In the first case neither axis is long, but a parameter's gradient sums over both.
    for (batch, nodes) in [(2501, 31), (LONG, 3), (3, LONG)] {
        assert_agrees(|trial| {
            let weights = trial.input([shape.parameter_count()]);
            let (own, edges) = (trial.input([batch, 3]), trial.input([batch, nodes, 3]));
            let mask = trial.constant([batch, nodes]);
            let attended = edge_attention(shape, weights, own, edges, mask);
            trial.compare(attended.weights);
            trial.differentiate(attended.features);
        });
    }
}

#[test]
fn attention_over_keys_matches() {
    for (queries, keys) in [(LONG, 3), (3, LONG)] {
        assert_agrees(|trial| {
            let penalties = trial.constant([1, queries, keys]);
            let memory = trial.input([1, keys, 6]);
            let output = attend(trial.input([1, queries, 3]), memory, penalties, &[0.5]);
            trial.differentiate(output);
        });
    }
}

#[test]
fn pointer_scores_match() {
    for (queries, keys) in [(LONG, 3), (3, LONG)] {
        assert_agrees(|trial| {
            // No choice is ruled out, since such a huge score would set the tolerance.
            let features = trial.constant([1, queries, keys, 3]).abs() + 0.25;
            let (queries, keys) = (trial.input([1, queries, 6]), trial.input([1, keys, 3]));
            let scores = pointer_scores(queries, keys, features, trial.input([3, 3]));
            trial.differentiate(scores);
        });
    }
}

#[test]
fn an_lstm_matches() {
    assert_agrees(|trial| {
        let states = lstm(trial.input([LONG, 2, 4]), trial.input([1, 4]), trial.input([LONG, 2]));
        trial.differentiate(states);
    });
}

#[test]
fn operations_on_rows_match() {
    for [rows, width] in [[LONG, 3], [3, LONG]] {
        assert_agrees(|trial| {
            let normalized = normalize(trial.input([rows, width]));
            trial.differentiate(normalized);

            let noise = trial.constant([rows, width]);
            let sample = squashed_gaussian(trial.input([rows, 2 * width]), noise);
            trial.compare(sample.actions);
            trial.differentiate(sample.log_probability);

            let places: Vec<_> = (0..rows).map(|row| row % 2).collect();
            let selected = select_rows(trial.input([3, width]), &places);
            trial.differentiate(selected);
        });
    }
}

#[test]
fn a_step_of_the_optimiser_matches() {
    assert_agrees(|trial| {
        let config = MlpConfig::new(1000, &[], 1001);
        let mut network = config.init(&mut rng(), &trial.device.clone().inner());
        let mut target = network.clone();
        let gradient = trial.constant([config.parameter_count()]).inner();
        let clipped = clip_gradients(vec![gradient], 1.0);
        trial.compare(clipped[0].clone());
        Adam::new(&network, 0.1).step(&mut network, clipped);
        blend(&mut target, &network, 0.25);
        trial.compare(parameters(&target).remove(0));
    });
}

use gat::{GatConfig, Graph, Inputs, Padding};
use rand::RngExt;

use crate::{LONG, assert_agrees, rng};

const EDGES: usize = 200_000;

/// Random edges, except that `hub` of them go into node 0, and as many leave node 1.
fn graph(nodes: usize, hub: usize) -> Graph {
    let mut rng = rng();
    let edges = (0..EDGES).map(|edge| {
        let source = if edge < hub { 1 } else { rng.random_range(..nodes) };
        let target = if edge >= EDGES - hub { 0 } else { rng.random_range(..nodes) };
        (source, target)
    });
    Graph::new(nodes, edges).unwrap()
}

#[track_caller]
fn assert_layer_agrees(config: GatConfig, graph: &Graph) {
    assert_agrees(|trial| {
        let layer = trial.weights(config.init(&mut rng(), &trial.device).unwrap());
        let mut inputs = Inputs::new(trial.input([graph.sources(), config.inputs]));
        if let Some(width) = config.edge_features {
            inputs = inputs.with_edges(trial.input([EDGES, width]));
        }
        let output = layer.attend(inputs.training(&mut rng()), graph).unwrap();
        trial.compare(output.attention());
        trial.differentiate(output.nodes);
    });
}

#[test]
fn a_dense_graph_matches() {
    assert_layer_agrees(GatConfig::new(3, 3).with_heads(2), &graph(2000, 0));
}

#[test]
fn hubs_among_many_nodes_match() {
    let config = GatConfig::v2(3, 3).with_edge_features(3).with_residual(true).with_dropout(0.25);
    assert_layer_agrees(config, &graph(LONG, LONG));
}

#[test]
fn a_padded_batch_matches() {
    let (batch, nodes) = (1001, 21);
    assert_agrees(|trial| {
        let config = GatConfig::new(3, 3).with_edge_features(3);
        let layer = trial.weights(config.init(&mut rng(), &trial.device).unwrap());
        let edges = trial.constant([batch, nodes, nodes]).greater_elem(-0.2);
        let padding = Padding::new(edges, trial.constant([batch, nodes]).greater_elem(-0.8));
        let inputs = Inputs::new(trial.input([batch, nodes, 3]))
            .with_edges(trial.input([batch, nodes, nodes, 3]));
        let output = layer.attend_padded(inputs, &padding.unwrap()).unwrap();
        trial.compare(output.attention());
        trial.differentiate(output.nodes);
    });
}

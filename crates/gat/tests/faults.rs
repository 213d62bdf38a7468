//! Cases that graph layers often get wrong, and bad input.

use burn::prelude::*;
use gat::{Gat, GatConfig, Graph, Inputs};
use marl_kernels::{gradients, parameters, set_parameters};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

fn layer(config: GatConfig) -> Gat {
    config.init(&mut Xoshiro256PlusPlus::seed_from_u64(0), &Device::flex()).unwrap()
}

fn column(values: &[f32]) -> Tensor<2> {
    Tensor::<1>::from_floats(values, &Device::flex()).unsqueeze_dim(1)
}

fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.try_into_vec_as().unwrap()
}

/// W = 1, a_src = 0, a_dst = 1, and no bias.
fn target_only(config: GatConfig) -> Gat {
    let mut layer = layer(config.with_bias(false));
    set_parameters(&mut layer, [1.0, 0.0, 1.0].map(|x| Tensor::from_floats([x], &Device::flex())));
    layer
}

#[test]
fn each_end_has_its_own_attention_vector() {
    let output = target_only(GatConfig::new(1, 1))
        .forward(column(&[1.0, 2.0]), &Graph::new(2, [(1, 0)]).unwrap());
    assert_eq!(values(output.unwrap()), [1.5, 2.0]);
}

#[test]
fn a_bipartite_graph_gets_no_self_loops() {
    let graph = Graph::bipartite(1, 3, [(0, 2)]).unwrap();
    let inputs = Inputs::new(column(&[7.0])).with_targets(column(&[1.0, 2.0, 3.0]));
    let output = target_only(GatConfig::new(1, 1)).attend(inputs, &graph).unwrap();
    assert_eq!(values(output.nodes), [0.0, 0.0, 7.0]);
}

#[test]
fn a_graph_without_edges_gives_exactly_the_bias_and_finite_gradients() {
    for config in [GatConfig::new(1, 2), GatConfig::v2(1, 2)] {
        let mut layer = layer(config.with_self_loops(false).with_edge_features(3));
        let shifted: Vec<_> = parameters(&layer).into_iter().map(|tensor| tensor + 0.25).collect();
        set_parameters(&mut layer, shifted);
        let layer = layer.train();
        let inputs =
            Inputs::new(column(&[1.0, -2.0])).with_edges(Tensor::zeros([0, 3], &Device::flex()));
        let output = layer.attend(inputs, &Graph::new(2, []).unwrap()).unwrap();
        assert_eq!(
            (values(output.nodes.clone()), output.attention().dims()),
            (vec![0.25; 4], [0, 1])
        );
        let all = gradients(&layer, &mut output.nodes.sum().backward());
        assert!(values(Tensor::cat(all, 0)).iter().all(|gradient| gradient.is_finite()));
    }
}

#[test]
fn dropout_acts_only_in_training_and_keeps_the_mean() {
    let (nodes, graph) = (column(&[1.0; 4000]), Graph::new(4000, []).unwrap());
    for config in
        [GatConfig::new(1, 1).with_dropout(0.75), GatConfig::new(1, 1).with_message_dropout(0.75)]
    {
        let layer = target_only(config);
        assert_eq!(values(layer.forward(nodes.clone(), &graph).unwrap()), [1.0; 4000]);
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(0);
        let output =
            values(layer.attend(Inputs::new(nodes.clone()).training(rng), &graph).unwrap().nodes);
        assert!(output.iter().all(|value| [0.0, 4.0].contains(value)));
        assert!((output.iter().sum::<f32>() / 4000.0 - 1.0).abs() < 0.1);
    }
}

#[test]
fn bad_input_is_named() {
    let (plain, graph, nodes) =
        (GatConfig::new(1, 2), Graph::new(2, [(0, 1)]).unwrap(), || column(&[0.0; 2]));
    let attend = |config, inputs| layer(config).attend(inputs, &graph).unwrap_err();
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(0);
    for (error, expected) in [
        (Graph::new(3, [(0, 1), (1, 3)]).unwrap_err(), "edge 1 goes from 1 to 3, but there are 3"),
        (Graph::new(usize::MAX, []).unwrap_err(), "at most a billion"),
        (
            attend(plain, Inputs::new(column(&[0.0; 3]))),
            "`nodes` has the shape [3, 1], but must have [2, 1]",
        ),
        (attend(plain, Inputs::new(nodes()).with_edges(nodes())), "`with_edge_features`"),
        (
            attend(plain.with_edge_features(1), Inputs::new(nodes()).with_edges(nodes())),
            "must have [1, 1]",
        ),
        (attend(plain.with_edge_features(1), Inputs::new(nodes())), "`Inputs::with_edges`"),
        (attend(plain.with_target_inputs(4), Inputs::new(nodes())), "`Inputs::with_targets`"),
        (plain.with_dropout(1.0).init(rng, &Device::flex()).unwrap_err(), "`dropout` is 1"),
        (layer(plain).load_safetensors(b"junk", "").unwrap_err(), "not a safetensors file"),
    ] {
        assert!(error.to_string().contains(expected), "{error}");
    }
}

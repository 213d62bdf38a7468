//! Outputs and gradients against those that `record.py` took from PyTorch Geometric 2.8.

use burn::prelude::*;
use burn::tensor::{Gradients, IndexingUpdateOp::Add};
use gat::{Error, Gat, GatConfig, Graph, Inputs, Padding};
use marl_kernels::{gradients, parameters};
use rand::SeedableRng;
use safetensors::SafeTensors;

const RECORDED: &[u8] = include_bytes!("recorded.safetensors");

struct Case {
    name: String,
    config: GatConfig,
    device: Device,
}

fn cases() -> Vec<Case> {
    let devices = [
        Device::flex(),
        // Checkpointing takes the plain operations that other devices run.
        Device::flex().autodiff().gradient_checkpointing(),
        #[cfg(feature = "wgpu")]
        Device::wgpu(Default::default()),
        #[cfg(feature = "ndarray")]
        #[allow(deprecated)]
        Device::ndarray(),
    ];
    let mut configs =
        vec![("v2-shared".to_owned(), GatConfig::v2(4, 3).with_heads(2).with_share_weights(true))];
    for (version, plain) in [("gat", GatConfig::new(4, 3)), ("v2", GatConfig::v2(4, 3))] {
        let edges = plain.with_heads(2).with_edge_features(2).with_residual(true);
        let options = [
            ("plain", plain),
            ("heads", plain.with_heads(4).with_slope(0.1).with_self_loops(false)),
            (
                "averaged",
                plain.with_heads(3).with_concat(false).with_residual(true).with_bias(false),
            ),
            ("edges", edges),
            ("bipartite", edges.with_target_inputs(6)),
        ];
        configs.extend(options.map(|(name, config)| (format!("{version}-{name}"), config)));
    }
    let on = |device: Device| {
        configs.iter().cloned().map(move |(name, config)| Case {
            name,
            config,
            device: device.clone().autodiff(),
        })
    };
    devices.into_iter().flat_map(on).collect()
}

impl Case {
    fn tensor(&self, key: &str) -> Option<Tensor<2>> {
        read(RECORDED, &format!("{}.{key}", self.name), &self.device)
    }

    fn pairs(&self, key: &str) -> Vec<(usize, usize)> {
        values(self.tensor(key).unwrap())
            .chunks(2)
            .map(|pair| (pair[0] as usize, pair[1] as usize))
            .collect()
    }

    fn layer(&self, part: &str) -> Result<Gat, Error> {
        let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
        self.config
            .init(&mut rng, &self.device)?
            .load_safetensors(RECORDED, &format!("{}.{part}", self.name))
    }

    /// The nodes', targets' and edges' features.
    fn leaves(&self) -> [Option<Tensor<2>>; 3] {
        ["nodes", "targets", "edges"].map(|key| Some(self.tensor(key)?.require_grad()))
    }

    fn assert_close<const D: usize, const E: usize>(
        &self,
        what: &str,
        actual: Tensor<D>,
        expected: Tensor<E>,
    ) {
        let (actual, expected) = (values(actual), values(expected));
        let is_close = actual.iter().zip(&expected).all(|(a, e)| (a - e).abs() <= 1e-4);
        assert!(
            is_close && actual.len() == expected.len(),
            "{} {what}: {actual:?} is not {expected:?}",
            self.name
        );
    }

    fn assert_matches(&self, layer: &Gat, leaves: [Option<Tensor<2>>; 3], output: Tensor<2>) {
        self.assert_close("output", output.clone(), self.tensor("output").unwrap());
        let mut all: Gradients = (output * self.tensor("above").unwrap()).sum().backward();
        for (key, leaf) in
            ["nodes_gradient", "targets_gradient", "edges_gradient"].iter().zip(leaves)
        {
            if let Some(leaf) = leaf {
                self.assert_close(key, leaf.grad(&all).unwrap(), self.tensor(key).unwrap());
            }
        }
        let expected = parameters(&self.layer("gradient").unwrap());
        self.assert_close(
            "weights",
            Tensor::cat(gradients(layer, &mut all), 0),
            Tensor::cat(expected, 0),
        );
    }
}

fn read(file: &[u8], name: &str, device: &Device) -> Option<Tensor<2>> {
    let file = SafeTensors::deserialize(file).unwrap();
    let view = file.tensor(name).ok()?;
    let values = view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
    Some(Tensor::from_data(TensorData::new(values.collect(), view.shape().to_vec()), device))
}

fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.try_into_vec_as().unwrap()
}

fn inputs<'a, const N: usize, const E: usize>(
    [nodes, targets]: [Option<Tensor<N>>; 2],
    edges: Option<Tensor<E>>,
) -> Inputs<'a, N, E> {
    let inputs = targets.into_iter().fold(Inputs::new(nodes.unwrap()), Inputs::with_targets);
    edges.into_iter().fold(inputs, Inputs::with_edges)
}

#[test]
fn edge_lists_match() {
    for case in cases() {
        let (layer, leaves) = (case.layer("layer").unwrap(), case.leaves());
        let [nodes, targets, edges] = leaves.clone();
        let graph = match targets {
            Some(_) => Graph::bipartite(7, 5, case.pairs("pairs")),
            None => Graph::new(7, case.pairs("pairs")),
        };
        let output = layer.attend(inputs([nodes, targets], edges), &graph.unwrap()).unwrap();
        assert_eq!(output.edges().collect::<Vec<_>>(), case.pairs("used"));
        case.assert_close("attention", output.attention(), case.tensor("attention").unwrap());
        case.assert_matches(&layer, leaves, output.nodes);
    }
}

/// The graph is the second of two, padded to 8 nodes. The first, and all padding, are NaN.
#[test]
fn padded_batches_match() {
    for case in cases() {
        let (layer, leaves, device) = (case.layer("layer").unwrap(), case.leaves(), &case.device);
        let [nodes, targets, edges] = leaves.clone();
        let target_count = if targets.is_some() { 5 } else { 7 };
        let spread = |key: &str, rows: Tensor<2>| {
            let places: Vec<_> =
                case.pairs(key).iter().map(|(from, to)| (64 + 8 * to + from) as i64).collect();
            let (places, width) = (Tensor::from_data(places.as_slice(), device), rows.dims()[1]);
            Tensor::zeros([128, width], device)
                .select_assign(0, places, rows, Add)
                .reshape([2, 8, 8, width])
        };
        let pad = |rows: Tensor<2>| {
            let [count, width] = rows.dims();
            Tensor::<3>::full([2, 8, width], f32::NAN, device)
                .slice_assign(s![1, ..count], rows.unsqueeze())
        };
        let real = |count: usize| {
            Tensor::<2>::zeros([2, 8], device).slice_fill(s![1, ..count], 1.0).bool()
        };

        let connected = spread("pairs", Tensor::ones([case.pairs("pairs").len(), 1], device));
        let edges = edges.map(|rows| spread("pairs", rows) + (connected.clone().log() * 0.0));
        let connected = connected.slice_fill(s![.., .., 7], 1.0).squeeze_dim(3).bool();
        let padding = match targets {
            Some(_) => Padding::bipartite(connected, real(7), real(5)),
            None => Padding::new(connected, real(7)),
        };
        let padded = inputs([nodes, targets].map(|rows| rows.map(pad)), edges);
        let output = layer.attend_padded(padded, &padding.unwrap()).unwrap();

        case.assert_close(
            "attention",
            output.attention(),
            spread("used", case.tensor("attention").unwrap()),
        );
        assert!(values(output.nodes.clone().slice(s![0])).iter().all(|&value| value == 0.0));
        case.assert_matches(
            &layer,
            leaves,
            output.nodes.slice(s![1, ..target_count]).squeeze_dim(0),
        );
    }
}

#[test]
fn weights_for_other_options_are_refused_by_name() {
    let plain = GatConfig::new(4, 3);
    for (name, config, expected) in [
        (
            "gat-heads",
            plain,
            "`gat-heads.layer.lin.weight` has the shape [12, 4], but must have [3, 4]",
        ),
        ("v2-plain", plain, "there is no `v2-plain.layer.lin.weight`"),
        ("gat-plain", plain.with_bias(false), "no use for `gat-plain.layer.bias`"),
        (
            "v2-plain",
            GatConfig::v2(4, 3).with_share_weights(true),
            "differs from `v2-plain.layer.lin_l.weight`, so build the layer without `with_share_weights`",
        ),
        ("gat-bipartite", plain.with_heads(2), "so build the layer `with_target_inputs`"),
    ] {
        let case = Case { name: name.into(), config, device: Device::flex() };
        let message = case.layer("layer").unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

/// `record_older.py` saved this with PyTorch Geometric 2.4, by the manual's recipe.
const OLDER: &[u8] = include_bytes!("older.safetensors");

/// Checks the layer that `file` holds under `prefix` against the output recorded as `expected`.
fn assert_gives(file: &[u8], prefix: &str, config: GatConfig, expected: &str) {
    let case = Case { name: prefix.into(), config, device: Device::flex() };
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
    let layer = config.with_heads(2).init(&mut rng, &case.device).unwrap();
    let layer = layer.load_safetensors(file, prefix).unwrap();
    let recorded = |name| read(OLDER, name, &case.device).unwrap();
    let graph = Graph::new(4, [(0, 1), (1, 2), (3, 2), (2, 0)]).unwrap();
    let output = layer.forward(recorded("nodes"), &graph).unwrap();
    case.assert_close("output", output, recorded(expected));
}

#[test]
fn shared_projections_load_under_one_name_or_both() {
    for prefix in ["gat", "copied_gat"] {
        assert_gives(OLDER, prefix, GatConfig::new(4, 3), "gat_output");
    }
    for prefix in ["shared", "copied_shared"] {
        assert_gives(OLDER, prefix, GatConfig::v2(4, 3).with_share_weights(true), "shared_output");
    }
}

#[test]
fn weights_of_other_precisions_load() {
    for name in ["in_float16", "in_bfloat16", "in_float64"] {
        assert_gives(OLDER, name, GatConfig::new(4, 3), &format!("{name}_output"));
    }
}

#[test]
fn the_names_from_before_version_2_load() {
    let tensors = SafeTensors::deserialize(OLDER).unwrap().tensors().into_iter();
    let renamed =
        tensors.map(|(name, view)| (name.replace("_src", "_l").replace("_dst", "_r"), view));
    let file = safetensors::serialize(renamed, None).unwrap();
    for prefix in ["gat", "copied_gat"] {
        assert_gives(&file, prefix, GatConfig::new(4, 3), "gat_output");
    }
}

//! From observations to the features that the actor and the critics read.

use burn::module::{ModuleDisplay, ModuleMapper, Param};
use burn::prelude::*;
use gat::{EdgeAttention, EdgeAttentionConfig};

use rand::RngExt;

use super::NetworkSettings;
use crate::game::ObservationSpace;
use crate::settings::within;
use crate::weights::check_size;
use crate::{Error, Result, Rng};

/// The first part of a network. In SAC, the critics' loss trains it, and the actor only reads it.
/// Any burn module can be one: `examples/own_network.rs` shows how.
pub trait Encoder: Module + ModuleDisplay + Sync + 'static {
    /// The name of SAC with this encoder, in run folders and policy files.
    const ALGORITHM: &'static str;

    /// Likewise, the name of DQN with it.
    const DQN: &'static str = "dqn";

    /// Whether one set of weights serves any number of nodes.
    const TAKES_ANY_NODE_COUNT: bool = false;

    /// Whether it reads the attention's settings in [`NetworkSettings`], or gives any attention.
    const MAY_ATTEND: bool = true;

    /// Draws the first weights from `rng`, so that a seed fixes them; see [`seeded`].
    fn new(
        space: &ObservationSpace,
        settings: &NetworkSettings,
        rng: &mut Rng,
        device: &Device,
    ) -> Result<Self>;

    /// The width of [`Encoded::features`].
    fn width(&self) -> usize;

    /// Encodes `[batch, observation]`, with rows as [`ObservationSpace`] lays them out.
    fn encode(&self, observations: Tensor<2>) -> Encoded;
}

/// What an [`Encoder`] makes of a batch.
#[derive(Clone, Debug)]
pub struct Encoded {
    /// `[batch, width]`
    pub features: Tensor<2>,
    /// `[batch, nodes, heads]`, if the encoder attends. The heads' mean weights the per-node
    /// rewards, and shows in replays.
    pub attention: Option<Tensor<3>>,
}

impl ObservationSpace {
    /// Refuses a space that is empty or too wide for a network, as a damaged file may claim.
    pub fn check(&self) -> Result<()> {
        let nodes = self.nodes.max(1).saturating_mul(self.edge.saturating_add(1));
        within("the width of an observation", self.own.saturating_add(nodes), ..=10_000_000)?;
        within("the width of an observation", self.width(), 1..)
    }

    /// Splits rows of entity observations into the own features `[batch, own]`, the edges
    /// `[batch, nodes, edge]`, and 1 for each node that is present, `[batch, nodes]`. The rows'
    /// width gives the number of nodes.
    pub fn split(&self, observations: Tensor<2>) -> (Tensor<2>, Tensor<3>, Tensor<2>) {
        let [batch, width] = observations.dims();
        let nodes = (width - self.own) / (self.edge + 1);
        let own = observations.clone().slice(s![.., ..self.own]);
        let edges = observations.clone().slice(s![.., self.own..width - nodes]);
        (own, edges.reshape([batch, nodes, self.edge]), observations.slice(s![.., width - nodes..]))
    }
}

/// Draws a burn layer's random weights again from `rng`, so that a run's seed fixes them; burn
/// itself draws from one generator for the whole process.
///
/// Each parameter of two or more dimensions becomes Glorot-uniform. Each of one dimension becomes
/// zero, unless it is all one value already, like a norm's scale.
pub fn seeded<M: Module>(module: M, rng: &mut Rng) -> M {
    struct Draw<'a>(&'a mut Rng);
    impl ModuleMapper for Draw<'_> {
        fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
            parameter.map(|old| {
                let (dims, count) = (old.dims(), old.shape().num_elements());
                let new = if D > 1 {
                    let bound = (6.0 / (count / dims[0] + count / dims[1 % D]) as f32).sqrt();
                    let values = (0..count).map(|_| self.0.random_range(-bound..bound));
                    Tensor::from_data(TensorData::new(values.collect(), dims), &old.device())
                } else if count > 1 && old.clone().min().equal(old.clone().max()).into_scalar() {
                    return old;
                } else {
                    old.zeros_like()
                };
                new.set_require_grad(old.is_require_grad())
            })
        }
    }
    module.map(&mut Draw(rng))
}

/// Passes the observation on as it is.
#[derive(Module, Debug)]
pub struct Flat {
    width: usize,
}

impl Encoder for Flat {
    const ALGORITHM: &'static str = "sac";
    const MAY_ATTEND: bool = false;

    fn new(space: &ObservationSpace, _: &NetworkSettings, _: &mut Rng, _: &Device) -> Result<Self> {
        Ok(Self { width: space.width() })
    }

    fn width(&self) -> usize {
        self.width
    }

    fn encode(&self, observations: Tensor<2>) -> Encoded {
        Encoded { features: observations, attention: None }
    }
}

/// Attends over the observation's nodes with [`gat::EdgeAttention`].
#[derive(Module, Debug)]
pub struct GraphAttention {
    layer: EdgeAttention,
    #[module(skip)]
    space: ObservationSpace,
}

impl Encoder for GraphAttention {
    const ALGORITHM: &'static str = "gat-sac";
    const DQN: &'static str = "gat-dqn";
    const TAKES_ANY_NODE_COUNT: bool = true;

    fn new(
        space: &ObservationSpace,
        settings: &NetworkSettings,
        rng: &mut Rng,
        device: &Device,
    ) -> Result<Self> {
        let ObservationSpace { own, nodes, edge, .. } = *space;
        if nodes == 0 {
            let problem =
                "graph attention is over nodes, and this game has none; choose `sac` or `dqn`";
            return Err(Error::Policy(problem.into()));
        }
        check_size((own + edge) * settings.heads * settings.head_width)?;
        let config = EdgeAttentionConfig::new(own, edge).with_uniform(settings.uniform_attention);
        let layer =
            config.with_heads(settings.heads).with_width(settings.head_width).init(rng, device);
        Ok(Self {
            layer: layer.map_err(|error| Error::Setting(error.to_string()))?,
            space: space.clone(),
        })
    }

    fn width(&self) -> usize {
        self.layer.output_width()
    }

    fn encode(&self, observations: Tensor<2>) -> Encoded {
        let (own, edges, present) = self.space.split(observations);
        let attended = self.layer.forward(own, edges, present);
        let attended = attended.expect("the rows have the layout that the layer was built for");
        Encoded { features: attended.features, attention: Some(attended.weights) }
    }
}

#[cfg(test)]
mod tests {
    use burn::nn::{LayerNormConfig, LinearConfig};
    use rand::SeedableRng;

    use super::*;
    use crate::weights::download;

    #[test]
    fn a_seed_fixes_burns_own_layers_and_leaves_a_norm_alone() {
        let draw = |seed| {
            let device = Device::flex();
            let layers =
                (LinearConfig::new(2, 3).init(&device), LayerNormConfig::new(3).init(&device));
            let layers = seeded(layers, &mut Rng::seed_from_u64(seed));
            download(Tensor::cat(marl_kernels::parameters(&layers), 0)).unwrap()
        };
        assert!(draw(1) == draw(1) && draw(1) != draw(2));
        assert_eq!(draw(1)[6..], [0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
    }
}

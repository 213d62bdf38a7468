//! From observations to the features that the actor and the critics read.

use burn::module::ModuleDisplay;
use burn::prelude::*;
use gat::{EdgeAttention, EdgeAttentionConfig};

use super::NetworkSettings;
use crate::game::ObservationSpace;
use crate::{Error, Result, Rng};

/// The first part of SAC's networks. The critics' loss trains it, and the actor only reads it.
pub trait Encoder: Module + ModuleDisplay + Sync + 'static {
    /// The name of SAC with this encoder, in run folders and policy files.
    const ALGORITHM: &'static str;

    /// Whether one set of weights serves any number of nodes.
    const TAKES_ANY_NODE_COUNT: bool = false;

    /// Draws the first weights from `rng`, so that a seed fixes them.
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

/// Passes the observation on as it is.
#[derive(Module, Debug)]
pub struct Flat {
    width: usize,
}

impl Encoder for Flat {
    const ALGORITHM: &'static str = "sac";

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
    own: usize,
    edge: usize,
}

impl Encoder for GraphAttention {
    const ALGORITHM: &'static str = "gat-sac";
    const TAKES_ANY_NODE_COUNT: bool = true;

    fn new(
        space: &ObservationSpace,
        settings: &NetworkSettings,
        rng: &mut Rng,
        device: &Device,
    ) -> Result<Self> {
        let ObservationSpace { own, nodes, edge, .. } = *space;
        if nodes == 0 {
            let problem = "`gat-sac` attends over nodes, and this game has none; choose `sac`";
            return Err(Error::Policy(problem.into()));
        }
        let config = EdgeAttentionConfig::new(own, edge);
        let layer =
            config.with_heads(settings.heads).with_width(settings.head_width).init(rng, device);
        Ok(Self { layer: layer.map_err(|error| Error::Setting(error.to_string()))?, own, edge })
    }

    fn width(&self) -> usize {
        self.layer.output_width()
    }

    fn encode(&self, observations: Tensor<2>) -> Encoded {
        let [batch, width] = observations.dims();
        let nodes = (width - self.own) / (self.edge + 1);
        let own = observations.clone().slice(s![.., ..self.own]);
        let edges = observations.clone().slice(s![.., self.own..width - nodes]);
        let mask = observations.slice(s![.., width - nodes..]);
        let attended = self.layer.forward(own, edges.reshape([batch, nodes, self.edge]), mask);
        let attended = attended.expect("the rows have the layout that the layer was built for");
        Encoded { features: attended.features, attention: Some(attended.weights) }
    }
}

//! HDMADRL's network, its two ablations, and the shipped policy.

use burn::prelude::*;
use burn::tensor::activation::relu;
use gat::{EdgeAttention, EdgeAttentionConfig};
use marl_core::dqn::Dqn;
use marl_core::game::ObservationSpace;
use marl_core::network::{Encoded, Encoder, NetworkPolicy, NetworkSettings};
use marl_core::run::StoredPolicy;
use marl_core::{Error, Result, Rng};
use marl_kernels::{Mlp, MlpConfig};

use crate::{GridPath, View};

/// The surroundings are encoded as this many parts, for the position to attend to.
const PARTS: usize = 8;

/// DQN on two paths joined by attention: the algorithm `hdmadrl`.
pub type Hdmadrl = Dqn<GridPath, TwoPaths<true, true>>;

/// Its two paths side by side, without the attention: `hdmadrl-no-attention`.
pub type WithoutAttention = Dqn<GridPath, TwoPaths<true, false>>;

/// Its attention, with both sides read from the whole observation: `hdmadrl-one-path`.
pub type WithOnePath = Dqn<GridPath, TwoPaths<false, true>>;

/// Encodes the position and the surroundings apart, and joins them by multi-head attention.
///
/// The surroundings' code is as wide as the first of [`NetworkSettings::hidden`], and the position's a
/// quarter of that. The features are both codes, and what the position's heads hear from the eight
/// parts of the surroundings'.
#[derive(Module, Debug)]
pub struct TwoPaths<const APART: bool, const ATTENDS: bool> {
    position: Mlp,
    surroundings: Mlp,
    attention: Option<EdgeAttention>,
    position_inputs: usize,
    widths: [usize; 2],
}

impl<const APART: bool, const ATTENDS: bool> Encoder for TwoPaths<APART, ATTENDS> {
    const ALGORITHM: &'static str = Self::DQN;
    const DQN: &'static str = match (APART, ATTENDS) {
        (true, true) => "hdmadrl",
        (true, false) => "hdmadrl-no-attention",
        (false, _) => "hdmadrl-one-path",
    };
    const MAY_ATTEND: bool = ATTENDS;

    fn new(
        space: &ObservationSpace,
        settings: &NetworkSettings,
        rng: &mut Rng,
        device: &Device,
    ) -> Result<Self> {
        let view = [View::Whole, View::Centred]
            .into_iter()
            .find(|view| view.layout() == space.layout && view.position_width() < space.own);
        let position_inputs = view
            .ok_or_else(|| Error::Policy(format!("HDMADRL reads the grid's views, not {space}")))?
            .position_width();
        let wide = settings.hidden.first().unwrap_or(&128).next_multiple_of(PARTS);
        marl_core::weights::check_size(
            space.own * wide + wide * settings.heads * settings.head_width,
        )?;
        let inputs =
            if APART { [position_inputs, space.own - position_inputs] } else { [space.own; 2] };
        let [position, surroundings] = [(inputs[0], wide / 4), (inputs[1], wide)]
            .map(|(inputs, width)| MlpConfig::new(inputs, &[], width).init(rng, device));
        let config = EdgeAttentionConfig::new(wide / 4, wide / PARTS)
            .with_heads(settings.heads)
            .with_width(settings.head_width);
        let attention = ATTENDS
            .then(|| config.with_uniform(settings.uniform_attention).init(rng, device))
            .transpose();
        Ok(Self {
            position,
            surroundings,
            attention: attention.map_err(|error| Error::Setting(error.to_string()))?,
            position_inputs,
            widths: [wide / 4, wide],
        })
    }

    fn width(&self) -> usize {
        self.attention.as_ref().map_or(self.widths[0], EdgeAttention::output_width) + self.widths[1]
    }

    fn encode(&self, observations: Tensor<2>) -> Encoded {
        let ([rows, width], device) = (observations.dims(), observations.device());
        let part = |start, end| {
            if APART {
                observations.clone().narrow(1, start, end - start)
            } else {
                observations.clone()
            }
        };
        let mut position = relu(self.position.forward(part(0, self.position_inputs)));
        let surroundings = relu(self.surroundings.forward(part(self.position_inputs, width)));
        if let Some(attention) = &self.attention {
            let parts = surroundings.clone().reshape([rows, PARTS, self.widths[1] / PARTS]);
            let attended = attention.forward(position, parts, Tensor::ones([rows, PARTS], &device));
            position = attended.expect("the layer was built for these shapes").features;
        }
        Encoded { features: Tensor::cat(vec![position, surroundings], 1), attention: None }
    }
}

/// The policy `pretrained`, for the centred view and 4 neighbours. `presets/pretrained.toml` has the
/// command that trained it.
///
/// ```
/// use grid_path_env::{GridPath, hdmadrl::pretrained};
/// use marl_core::{DeviceKind, Task, evaluation::evaluate};
///
/// let policy = pretrained(&DeviceKind::Cpu.open()?)?;
/// let game = GridPath { size: 12, ..GridPath::default() }.game();
/// assert!(evaluate(&game, &[&policy], 100, 0)?.value("success_rate") > Some(0.9));
/// # Ok::<(), marl_core::Error>(())
/// ```
pub fn pretrained(device: &Device) -> Result<NetworkPolicy<TwoPaths<true, true>>> {
    NetworkPolicy::from_bytes(include_bytes!("../pretrained.bin"), device)
}

pub(crate) fn pretrained_on_the_cpu() -> NetworkPolicy<TwoPaths<true, true>> {
    pretrained(&Device::flex()).expect("a test loads the shipped file")
}

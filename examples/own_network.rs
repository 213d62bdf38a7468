//! SAC with a burn network of your own as its encoder: here, a sum over the nodes.
//!
//!     cargo run --release --example own_network

use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::activation::gelu;
use marl_core::classic::Spread;
use marl_core::evaluation::compare;
use marl_core::game::ObservationSpace;
use marl_core::run::Settings;
use marl_core::sac::{Encoded, Encoder, NetworkSettings, Sac, seeded};
use marl_core::{Contender, Rng, Task};
use marl_report::Table;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Module, Debug)]
struct NodeSum {
    embed: Linear,
    #[module(skip)]
    space: ObservationSpace,
}

impl Encoder for NodeSum {
    const ALGORITHM: &'static str = "node-sum-sac";

    fn new(
        space: &ObservationSpace,
        settings: &NetworkSettings,
        rng: &mut Rng,
        device: &Device,
    ) -> marl_core::Result<Self> {
        let embed =
            LinearConfig::new(space.edge, settings.heads * settings.head_width).init(device);
        Ok(Self { embed: seeded(embed, rng), space: space.clone() })
    }

    fn width(&self) -> usize {
        self.space.own + self.embed.weight.dims()[1]
    }

    fn encode(&self, observations: Tensor<2>) -> Encoded {
        let (own, edges, present) = self.space.split(observations);
        let sum = (gelu(self.embed.forward(edges)) * present.unsqueeze_dim(2)).sum_dim(1);
        Encoded { features: Tensor::cat(vec![own, sum.squeeze_dim(1)], 1), attention: None }
    }
}

fn main() -> anyhow::Result<()> {
    let mut settings = Settings::<Sac<Spread, NodeSum>>::preset("default")?;
    settings.run.steps = 200_000;
    let mut run = marl_cli::start_run(settings, None, &Device::flex())?;
    marl_cli::train(&mut run)?;

    let mut teams = Spread::baselines();
    teams.push(Contender::new("node sum", run.policy()));
    let results = compare(&Spread::default(), None, &teams, 1000, 0)?;
    Ok(marl_cli::print_table(&Table::of_headline(&results))?)
}

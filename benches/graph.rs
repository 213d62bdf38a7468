//! Times graph attention, and prints JSON.
//!
//!     cargo bench --bench graph -- layer [--v2] [--nodes N] [--edges N] [--heads N] [--width N]
//!     cargo bench --bench graph -- epoch [FOLDER]

#[path = "../examples/node_classification/dataset.rs"]
mod dataset;
#[allow(dead_code, reason = "only one epoch is timed")]
#[path = "../examples/node_classification/model.rs"]
mod model;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use burn::prelude::*;
use clap::{Parser, Subcommand};
use gat::{GatConfig, Graph};
use marl_core::Rng;
use rand::{RngExt, SeedableRng};

use dataset::Dataset;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const FEATURES: usize = 64;

#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    job: Option<Job>,
    /// Cargo passes this.
    #[arg(long, hide = true, global = true)]
    bench: bool,
}

#[derive(Subcommand)]
enum Job {
    /// One layer forward and backward, to its weights and its input, on a random graph.
    Layer {
        #[arg(long)]
        v2: bool,
        #[arg(long, default_value_t = 100_000)]
        nodes: usize,
        #[arg(long, default_value_t = 1_000_000)]
        edges: usize,
        #[arg(long, default_value_t = 8)]
        heads: usize,
        #[arg(long, default_value_t = 8)]
        width: usize,
    },
    /// One epoch of `examples/node_classification`, with its validation.
    Epoch { folder: Option<PathBuf> },
}

fn main() -> Result<()> {
    let (device, rng) = (Device::flex(), &mut Rng::seed_from_u64(0));
    let milliseconds = match Arguments::parse().job.unwrap_or(Job::Epoch { folder: None }) {
        Job::Layer { v2, nodes, edges, heads, width } => {
            let config = if v2 { GatConfig::v2 } else { GatConfig::new };
            let layer = config(FEATURES, width).with_heads(heads).init(rng, &device)?;
            let graph = Graph::new(
                nodes,
                (0..edges).map(|_| (rng.random_range(..nodes), rng.random_range(..nodes))),
            )?;
            let values: Vec<f32> = (0..nodes * FEATURES).map(|_| rng.random()).collect();
            let input = Tensor::<2>::from_data(TensorData::new(values, [nodes, FEATURES]), &device);
            time(|| {
                let output = layer
                    .clone()
                    .train()
                    .forward(input.clone().autodiff().require_grad(), &graph)?;
                std::hint::black_box(output.sum().backward());
                Ok(())
            })?
        }
        Job::Epoch { folder } => {
            let data = folder
                .map_or_else(|| Dataset::generate(&device), |path| Dataset::read(&path, &device))?;
            let mut trainer = model::Trainer::new(&data, 0)?;
            time(|| trainer.epoch().map(drop))?
        }
    };
    println!(
        "{}",
        serde_json::json!({ "milliseconds": milliseconds, "threads": rayon::current_num_threads() })
    );
    Ok(())
}

fn time(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    work()?;
    let (clock, mut repeats) = (Instant::now(), 0);
    while clock.elapsed().as_secs_f64() < 1.5 {
        work()?;
        repeats += 1;
    }
    Ok(1e3 * clock.elapsed().as_secs_f64() / f64::from(repeats))
}

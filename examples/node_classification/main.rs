//! Classifies the nodes of a graph with two GAT layers, as Veličković et al. (2018) did.
//!
//!     cargo run --release --example node_classification -- [FOLDER] [--seeds N]
//!
//! FOLDER holds a graph such as Cora; see docs/gat.md. Without one, a graph is generated.

mod dataset;
mod model;

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use marl_core::DeviceKind;

use dataset::Dataset;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Classifies the nodes of a graph with two GAT layers.
#[derive(Parser)]
struct Arguments {
    /// Holds features.txt, edges.csv, labels.csv and split.csv [default: a generated graph]
    folder: Option<PathBuf>,
    /// Trainings to average over
    #[arg(long, default_value = "10")]
    seeds: NonZeroU16,
    /// Where the network runs: cpu, or gpu with `--features wgpu`
    #[arg(long, default_value = "cpu")]
    device: DeviceKind,
}

fn main() -> anyhow::Result<()> {
    let Arguments { folder, seeds, device } = Arguments::parse();
    let device = device.open()?;
    let data = match &folder {
        Some(folder) => Dataset::read(folder, &device)?,
        None => Dataset::generate(&device)?,
    };
    let name = folder.map_or("A generated graph".into(), |folder| folder.display().to_string());
    let ([nodes, features], edges) = (data.features.dims(), data.graph.edge_count());
    println!("{name}: {nodes} nodes, {edges} edges, {features} features, {} classes", data.classes);

    let mut accuracies = Vec::new();
    for seed in 0..seeds.get() {
        let clock = Instant::now();
        let (accuracy, epochs) = model::train_and_test(&data, seed.into())?;
        println!(
            "seed {seed}: {:.1}% after {epochs} epochs, in {:.1?}",
            100.0 * accuracy,
            clock.elapsed()
        );
        accuracies.push(100.0 * accuracy);
    }
    let marl_core::evaluation::Estimate { value, interval: [low, high] } =
        marl_core::evaluation::Estimate::of_mean(&accuracies);
    let interval = if low.is_finite() {
        format!(", 95% interval {:.1}-{:.1}", low.max(0.0), high.min(100.0))
    } else {
        String::new()
    };
    println!("Mean test accuracy: {value:.1}%{interval}");
    Ok(())
}

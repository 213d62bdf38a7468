//! The model of `examples/node_classification`.

#[path = "../examples/node_classification/dataset.rs"]
mod dataset;
#[path = "../examples/node_classification/model.rs"]
mod model;

use anyhow::Result;
use burn::prelude::Device;

use dataset::Dataset;

fn mean_accuracy(data: &Dataset, seeds: u32) -> Result<f64> {
    let accuracies = (0..seeds).map(|seed| Ok(model::train_and_test(data, seed.into())?.0));
    Ok(accuracies.sum::<Result<f64>>()? / f64::from(seeds))
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn generated_communities_are_found() -> Result<()> {
    // Chance is 0.2.
    assert!(mean_accuracy(&Dataset::generate(&Device::flex())?, 1)? > 0.8);
    Ok(())
}

#[test]
#[ignore = "needs graphs/cora in the folder MARL_DATA"]
fn cora_comes_within_a_deviation_of_the_published_83_percent() -> Result<()> {
    let folder = std::path::Path::new(&std::env::var("MARL_DATA")?).join("graphs").join("cora");
    let accuracy = mean_accuracy(&Dataset::read(&folder, &Device::flex())?, 10)?;
    assert!(accuracy >= 0.823, "{accuracy}");
    Ok(())
}

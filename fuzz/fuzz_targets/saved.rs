//! Saved forests and policies, with the checksum put right so that the damage gets past it; and settings.
#![no_main]

use grid_path_env::hdmadrl::{Hdmadrl, TwoPaths};
use marl_core::burn::prelude::Device;
use marl_core::network::{Flat, GraphAttention, NetworkPolicy};
use marl_core::run::{Settings, StoredPolicy};
use marl_core::settings::Overrides;
use random_forest_intent::{Column, Forest, Table};
use schednet_comm::learn::{Agent, Crew};
use tspd_env::learn::Solver;

fn open<P: StoredPolicy>(bytes: &[u8]) {
    drop(P::from_bytes(bytes, &Device::flex()));
}

fn predict(forest: &Forest) {
    let column = |attribute: &random_forest_intent::Attribute| match &attribute.labels {
        Some(labels) => {
            Column::nominal(&attribute.name, [labels.first().map_or("", String::as_str), "new"])
        }
        None => Column::numeric(&attribute.name, [1.0, f64::NAN]),
    };
    let table = Table::new(forest.attributes().iter().map(column).collect());
    drop(table.and_then(|table| forest.predict(&table)).map(|all| all.labels().count()));
    drop(forest.tree(forest.trees().start, None).map(|tree| tree.to_string()));
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let body = &input[..input.len().saturating_sub(4)];
    let bytes = [body, &crc32fast::hash(body).to_le_bytes()].concat();
    Forest::from_bytes(&bytes).iter().for_each(predict);
    open::<NetworkPolicy<Flat>>(&bytes);
    open::<NetworkPolicy<GraphAttention>>(&bytes);
    open::<NetworkPolicy<TwoPaths<true, true>>>(&bytes);
    open::<Crew>(&bytes);
    open::<Agent>(&bytes);
    open::<Solver>(&bytes);
    if let Some(changes) =
        str::from_utf8(input).ok().and_then(|text| Overrides::parse(text, "").ok())
    {
        // A map's path would have it read other files.
        let changes =
            changes.filtered(|key| !key.starts_with("game.map") && !key.starts_with("game.trips"));
        drop(Settings::<Hdmadrl>::default().with(&changes));
    }
});

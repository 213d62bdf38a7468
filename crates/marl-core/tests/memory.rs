//! Alone in its process, since it counts every allocation.
#![cfg(feature = "learn")]

mod common;

use std::alloc::System;

use common::{Walk, settings};
use marl_core::burn::prelude::Device;
use marl_core::run::Learner;
use marl_core::sac::GatSac;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[test]
fn live_bytes_stay_flat_once_the_replay_is_full() {
    let settings = settings("");
    let mut learner =
        GatSac::<Walk>::new(&settings.game, &settings.learner, 0, &Device::flex()).unwrap();
    let mut live_bytes_after = |rounds: usize| {
        rayon::scope(|_| (0..rounds).try_for_each(|_| learner.advance().map(drop))).unwrap();
        let stats = ALLOCATOR.stats();
        stats.bytes_allocated - stats.bytes_deallocated
    };
    let (early, late) = (live_bytes_after(2_100), live_bytes_after(7_000));
    // Under 8 bytes an update.
    assert!(late < early + 50_000, "{early} bytes grew to {late}");
}

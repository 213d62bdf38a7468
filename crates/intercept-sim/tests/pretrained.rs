//! The shipped policy against the paper's success rates.
#![cfg(feature = "learn")]

use intercept_sim::{Intercept, pretrained};
use marl_core::evaluation::evaluate;
use marl_core::{DeviceKind, Task};

/// In percent, with how far below each the policy may be.
const PAPER: [(&str, f64, f64); 9] = [
    ("20v10", 97.0, 1.0),
    ("15v10", 95.0, 1.0),
    ("10v10", 34.0, 2.0),
    ("weave", 100.0, 1.0),
    ("dodge", 99.0, 1.0),
    ("flank", 95.0, 1.0),
    ("fast50", 85.0, 1.0),
    ("fast100", 40.0, 1.0),
    ("split", 64.0, 1.0),
];

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn it_matches_or_beats_the_paper_in_all_nine_scenarios() -> marl_core::Result<()> {
    let policy = pretrained(&DeviceKind::Cpu.open()?)?;
    for (scenario, paper, allowance) in PAPER {
        let game = Intercept::default().in_scenario(scenario)?.game();
        let rate = evaluate(&game, &[&policy], 10_000, 0)?.value("success_rate").unwrap();
        assert!(100.0 * rate >= paper - allowance, "{scenario}: {rate}");
    }
    Ok(())
}

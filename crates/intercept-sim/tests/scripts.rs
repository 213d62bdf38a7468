//! The scripted teams against a separate implementation of the same rules.

use intercept_sim::Intercept;
use marl_core::evaluation::compare;

const EPISODES: usize = 4000;

/// Its success rates in percent, over 4,000 episodes: `nearest`, `assign` and `assign-lead`.
const REFERENCE: [(&str, [f64; 3]); 11] = [
    ("20v10", [80.4, 99.5, 99.0]),
    ("15v10", [6.8, 82.5, 80.0]),
    ("10v10", [0.0, 34.1, 34.1]),
    ("weave", [100.0, 100.0, 100.0]),
    ("dodge", [93.0, 100.0, 99.8]),
    ("flank", [84.7, 99.9, 100.0]),
    ("fast50", [0.6, 54.3, 90.1]),
    ("fast100", [1.6, 53.5, 90.8]),
    ("split", [99.5, 98.8, 99.2]),
    ("dodge50", [1.3, 31.8, 60.4]),
    ("dodge100", [1.0, 15.5, 28.9]),
];

#[test]
fn success_rates_agree_within_sampling_error() {
    for (scenario, reference) in REFERENCE {
        let task = Intercept::default();
        let results = compare(&task, Some(scenario), &Intercept::scripts(), EPISODES, 0).unwrap();
        for (result, percent) in results.iter().zip(reference) {
            let (ours, theirs) = (result.summary.value("success_rate").unwrap(), percent / 100.0);
            let pooled = ours.midpoint(theirs);
            let deviation = (2.0 * pooled * (1.0 - pooled) / EPISODES as f64).sqrt();
            // Three standard deviations of the difference, and the table's rounding.
            let allowed = 3.0 * deviation + 0.0005;
            assert!((ours - theirs).abs() <= allowed, "{} in {scenario}: {ours}", result.policy);
        }
    }
}

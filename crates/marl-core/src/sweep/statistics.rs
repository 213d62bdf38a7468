//! One figure for a variant's seeds, with its 95% interval.

use crate::evaluation::{Estimate, Moments};

/// With fewer seeds, dropping half of them would leave too few for an interval, and could hide a
/// seed that failed to learn.
const FEWEST_TO_TRIM: usize = 10;

/// The mean of few seeds, or the interquartile mean of many (Agarwal et al., 2021). The interval is
/// Student's t, in Tukey and McLaughlin's form for a trimmed mean. One seed has none.
pub(super) fn across_seeds(metric: &str, mut values: Vec<f64>) -> Estimate {
    values.sort_by(f64::total_cmp);
    let trimmed = if values.len() < FEWEST_TO_TRIM { 0 } else { values.len() / 4 };
    let kept = &values[trimmed..values.len() - trimmed];
    let (Some(&lowest), Some(&highest)) = (kept.first(), kept.last()) else {
        return Estimate::exact(f64::NAN);
    };
    let value = kept.iter().sum::<f64>() / kept.len() as f64;

    // Each trimmed value counts toward the spread as the nearest one that is kept.
    let mut winsorised = Moments::default();
    values.iter().for_each(|value| winsorised.add(value.max(lowest).min(highest)));
    let margin = winsorised.margin(kept.len() as f64);
    let interval = [value - margin, value + margin];

    let is_rate = metric.ends_with("_rate") && lowest >= 0.0 && highest <= 1.0;
    Estimate {
        value,
        interval: interval.map(|end| if is_rate { end.clamp(0.0, 1.0) } else { end }),
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[track_caller]
    fn assert_near(estimate: Estimate, value: f64, margin: f64) {
        let actual = [estimate.value, estimate.interval[0], estimate.interval[1]];
        let expected = [value, value - margin, value + margin];
        assert!(actual.iter().zip(expected).all(|(a, e)| (a - e).abs() < 1e-3), "{estimate:?}");
    }

    #[test]
    fn figures_match_hand_calculations() {
        // The standard deviation is 0.0435, and t is 4.303.
        assert_near(across_seeds("mean_return", vec![0.341, 0.254, 0.296]), 0.297, 0.1081);
        // One seed in five that fails shows: the standard error is 0.2, and t is 2.776.
        assert_near(across_seeds("mean_return", vec![1.0, 1.0, 0.0, 1.0, 1.0]), 0.8, 0.5553);
        // Of ten, 3 to 8 stay. The winsorised squares sum to 42.5, and t is 2.571.
        let many = vec![900.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, -70.0];
        assert_near(across_seeds("mean_return", many), 5.5, 2.5706 * (42.5_f64 / 30.0).sqrt());

        assert_eq!(across_seeds("success_rate", vec![0.2, 0.9]).interval, [0.0, 1.0]);
        assert!(across_seeds("success_rate", vec![0.2]).interval[0].is_nan());
    }

    #[test]
    fn the_interval_holds_the_true_mean_19_times_in_20() {
        let mut rng = crate::Rng::seed_from_u64(0);
        let mut bell = || (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0;
        for seeds in [2, 3, 5, 9, 10, 12, 30] {
            let hits = (0..4000).filter(|_| {
                let [low, high] = across_seeds("", (0..seeds).map(|_| bell()).collect()).interval;
                low < 0.0 && 0.0 < high
            });
            let share = hits.count() as f64 / 4000.0;
            assert!((0.93..0.97).contains(&share), "{seeds} seeds: {share}");
        }
    }
}

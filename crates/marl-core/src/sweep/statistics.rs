//! The interquartile mean, with a bootstrap interval (Agarwal et al., 2021).

use rand::seq::IndexedRandom;

use crate::evaluation::Estimate;
use crate::random::{Purpose, Seed};

const RESAMPLES: usize = 2000;

/// The mean without the lowest and the highest quarter, each rounded down.
fn interquartile_mean(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    let middle = &values[values.len() / 4..values.len() - values.len() / 4];
    middle.iter().sum::<f64>() / middle.len() as f64
}

/// One value has no interval.
pub(super) fn interquartile_estimate(mut values: Vec<f64>) -> Estimate {
    let value = interquartile_mean(&mut values);
    if values.len() < 2 {
        return Estimate { value, interval: [f64::NAN; 2] };
    }
    let (rng, mut sample) = (&mut Seed::new(0, Purpose::Bootstrap).rng(), values.clone());
    let mut means = [(); RESAMPLES].map(|()| {
        sample.fill_with(|| *values.choose(rng).expect("there are values"));
        interquartile_mean(&mut sample)
    });
    means.sort_by(f64::total_cmp);
    Estimate { value, interval: [means[RESAMPLES / 40], means[RESAMPLES - 1 - RESAMPLES / 40]] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outliers_do_not_move_it_and_its_interval_matches_a_count() {
        assert_eq!(
            interquartile_estimate(vec![900.0, 3.0, 1.0, 4.0, -70.0, 6.0, 5.0, 8.0]).value,
            4.5
        );
        // A resample of these is all ones or all zeros a quarter of the time each.
        assert_eq!(interquartile_estimate(vec![0.0, 1.0]).interval, [0.0, 1.0]);
        // Of five, the middle three stay. They hold two ones or more in 5.8% of resamples, and
        // three in 0.7%.
        assert_eq!(
            interquartile_estimate(vec![0.0, 0.0, 0.0, 0.0, 1.0]).interval,
            [0.0, 2.0 / 3.0]
        );
    }
}

//! Dropout from a generator that the caller owns.

use burn::prelude::*;
use pulp::Arch;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::autodiff::{Operand, record};
use crate::host;
use crate::vector::vectorised;

/// Each chunk has its own generator, so the threads change nothing.
const CHUNK: usize = 1 << 14;
/// Numbers decided by one draw of 64 bits.
const PER_DRAW: usize = 4;

/// Zeroes each number with chance `rate`, and scales the rest to keep the mean. The same
/// generator drops the same numbers on every device.
///
/// # Panics
/// If `rate` is not at least 0 and below 1.
pub fn dropout(input: Tensor<2>, rate: f32, rng: &mut (impl Rng + ?Sized)) -> Tensor<2> {
    assert!((0.0..1.0).contains(&rate), "a dropout rate of {rate}");
    if rate == 0.0 {
        return input;
    }
    let (mask, dims) = (Mask { seed: rng.next_u64(), rate }, input.dims());
    let Some(operand) = Operand::new(&input) else { return mask.plain(input) };
    let output = host::from_values(mask.apply(operand.slice()), dims);
    record([operand], output, move |_, above, _| [Some(mask.apply(above))])
}

/// Drawn again for the backward pass, which is quicker than storing it.
#[derive(Clone, Copy)]
struct Mask {
    seed: u64,
    rate: f32,
}

impl Mask {
    fn apply(self, input: &[f32]) -> Vec<f32> {
        let (threshold, scale) = ((self.rate * 65536.0) as u16, (1.0 - self.rate).recip());
        let mut output = vec![0.0; input.len()];
        let chunks = output.par_chunks_mut(CHUNK).zip(input.par_chunks(CHUNK)).enumerate();
        chunks.for_each(|(chunk, (output, input))| {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed.wrapping_add(chunk as u64));
            let mut draws = [[0; PER_DRAW]; CHUNK / PER_DRAW];
            for draw in &mut draws[..input.len().div_ceil(PER_DRAW)] {
                let bits = rng.next_u64();
                *draw = [0, 16, 32, 48].map(|shift| (bits >> shift) as u16);
            }
            let numbers = output.iter_mut().zip(input).zip(draws.as_flattened());
            vectorised(
                Arch::new(),
                #[inline(always)]
                move || {
                    // A product rather than a branch, which could never be predicted.
                    for ((output, input), &draw) in numbers {
                        *output = input * scale * f32::from(u8::from(draw >= threshold));
                    }
                },
            );
        });
        output
    }

    fn plain(self, input: Tensor<2>) -> Tensor<2> {
        let factors = self.apply(&vec![1.0; input.shape().num_elements()]);
        let factors = Tensor::from_data(TensorData::new(factors, input.dims()), &input.device());
        input * factors
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn drops_the_share_asked_for_and_matches_plain_operations() {
        let run = |path: &dyn Fn(Tensor<2>) -> Tensor<2>| {
            let input = leaf([301, 167], 1);
            let output = path(input.clone());
            [gradient(&input, &backward(&output)), values(output)]
        };
        let fused = run(&|input| dropout(input, 0.6, &mut rng(2)));
        assert_eq!(fused, run(&|input| Mask { seed: rng(2).next_u64(), rate: 0.6 }.plain(input)));

        let pairs = fused[1].iter().zip(random_values(301 * 167, 1));
        let kept: Vec<_> = pairs.filter(|(output, _)| **output != 0.0).collect();
        assert!((kept.len() as f32 / (301.0 * 167.0) - 0.4).abs() < 0.01);
        assert!(kept.iter().all(|(output, input)| (*output - 2.5 * input).abs() < 1e-5));
    }
}

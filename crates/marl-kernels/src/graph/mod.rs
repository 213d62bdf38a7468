//! Attention along the edges of a sparse graph, in memory linear in the edges.
//!
//! Each thread writes only its own nodes' rows: sums into targets run over edges grouped by
//! target, and sums into sources over edges grouped by source.

mod adjacency;
mod aggregate;
mod scores;

pub use adjacency::Adjacency;
pub use aggregate::{Aggregated, softmax_aggregate};
pub use scores::{EdgeTerms, edge_scores};

use pulp::{Arch, Simd, WithSimd};

/// Work on rows of `heads` runs of `width` numbers.
trait HeadLoop {
    fn run<S: Simd>(self, simd: S, heads: usize, width: usize);
}

/// Runs `work` on the widest instructions, compiled apart for the usual widths, whose short loops
/// then vanish.
#[inline(always)]
fn dispatch(arch: Arch, heads: usize, width: usize, work: impl HeadLoop) {
    struct Sized<L>(usize, usize, L);
    impl<L: HeadLoop> WithSimd for Sized<L> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            match self {
                Self(heads, 1, work) => work.run(simd, heads, 1),
                Self(heads, 8, work) => work.run(simd, heads, 8),
                Self(heads, 16, work) => work.run(simd, heads, 16),
                Self(heads, width, work) => work.run(simd, heads, width),
            }
        }
    }
    arch.dispatch(Sized(heads, width, work));
}

#[cfg(test)]
fn random_adjacency(sources: usize, targets: usize, edges: usize) -> Adjacency {
    use rand::RngExt;
    let mut rng = crate::testing::rng(5);
    let edge = |_| [rng.random_range(..sources) as u32, rng.random_range(..targets) as u32];
    Adjacency::new(sources, targets, &(0..edges).map(edge).collect::<Vec<_>>())
}

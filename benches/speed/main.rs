//! Times one job through the public libraries, for `compare.py`. It prints JSON with the time, and
//! with the sizes from which the peer is built.
//!
//!     cargo bench --bench speed -- update gat-sac --preset paper

mod files;
mod games;
mod job;
mod learners;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> anyhow::Result<()> {
    job::run()
}

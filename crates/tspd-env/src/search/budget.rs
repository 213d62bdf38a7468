//! How much of a search is left.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use super::Limit;

pub(super) type Observer<'a> = &'a (dyn Fn(f64) -> ControlFlow<()> + Sync);

pub(super) struct Budget<'a> {
    pub limit: Limit,
    pub started: Instant,
    observer: Observer<'a>,
    is_stopped: AtomicBool,
}

/// A stretch of the budget, in shares of the whole.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: f64,
    pub end: f64,
}

impl Span {
    /// The share of the whole that lies `progress` of the way through.
    pub fn at(self, progress: f64) -> f64 {
        self.start + progress * (self.end - self.start)
    }

    /// One of `count` equal parts.
    pub fn part(self, index: usize, count: usize) -> Self {
        let [start, end] = [index, index + 1].map(|edge| self.at(edge as f64 / count as f64));
        Self { start, end }
    }
}

impl<'a> Budget<'a> {
    pub fn start(limit: Limit, observer: Observer<'a>) -> Self {
        Self { limit, started: Instant::now(), observer, is_stopped: AtomicBool::new(false) }
    }

    /// Roughly how many attempts one thread makes in `span`.
    pub fn expected_attempts(&self, span: Span) -> f64 {
        let all = match self.limit {
            Limit::Seconds(seconds) => 1e6 * seconds,
            Limit::Iterations(attempts) => attempts as f64,
        };
        all * (span.end - span.start)
    }

    /// The share that is spent, `attempts` into `span`. It is infinite once the observer has broken.
    pub fn spent(&self, span: Span, attempts: u64) -> f64 {
        let spent = match self.limit {
            Limit::Seconds(seconds) => self.started.elapsed().as_secs_f64() / seconds,
            Limit::Iterations(limit) => span.start + attempts as f64 / limit as f64,
        };
        if (self.observer)(spent.min(1.0)).is_break() {
            self.is_stopped.store(true, Relaxed);
        }
        if self.is_stopped.load(Relaxed) { f64::INFINITY } else { spent }
    }
}

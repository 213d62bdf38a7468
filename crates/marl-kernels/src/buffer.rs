//! Working memory that each thread uses again, while it is still in cache and without clearing it.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

/// A thread keeps at most this many buffers, each of at most `LONGEST_KEPT` numbers.
const MOST_KEPT: usize = 32;
const LONGEST_KEPT: usize = 1 << 18;
const CACHE_LINE: usize = 64;

thread_local! {
    static SPARE: RefCell<Vec<Vec<f32>>> = const { RefCell::new(Vec::new()) };
}

/// Numbers that start on a cache line.
#[derive(Debug)]
pub(crate) struct Buffer {
    memory: Vec<f32>,
    start: usize,
    length: usize,
}

impl Buffer {
    /// Holds leftovers: write every number before reading it.
    pub fn uncleared(length: usize) -> Self {
        let mut memory = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        let needed = length + CACHE_LINE / size_of::<f32>();
        if memory.len() < needed {
            memory = vec![0.0; needed];
        }
        if cfg!(test) {
            memory.fill(f32::NAN);
        }
        let start = memory.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<f32>();
        Self { memory, start, length }
    }

    pub fn zeros(length: usize) -> Self {
        let mut buffer = Self::uncleared(length);
        buffer.fill(0.0);
        buffer
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.memory.len() <= LONGEST_KEPT {
            // A thread that is ending may have lost its list already.
            let _ = SPARE.try_with(|spare| {
                let mut spare = spare.borrow_mut();
                if spare.len() < MOST_KEPT {
                    spare.push(std::mem::take(&mut self.memory));
                }
            });
        }
    }
}

impl Deref for Buffer {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.memory[self.start..][..self.length]
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.memory[self.start..][..self.length]
    }
}

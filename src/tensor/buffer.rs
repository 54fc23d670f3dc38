//! Aligned room to read into, and its reuse.

use std::cell::RefCell;

use bytemuck::{Pod, cast_slice_mut};

/// A thread keeps this many idle buffers: one for each input of a computed tensor, and one to spare.
const MAX_IDLE: usize = 4;
/// A larger buffer is rare, and is freed rather than kept.
const MAX_IDLE_BYTES: usize = (2 << 20) + CACHE_LINE;
const CACHE_LINE: usize = 64;

thread_local! {
    static IDLE: RefCell<Vec<Buffer>> = const { RefCell::new(Vec::new()) };
}

/// Reusable bytes, aligned for any element type and any vector load. They are aligned within a plain
/// allocation, since glibc seldom reuses the room of aligned ones.
#[derive(Default)]
pub(crate) struct Buffer(Vec<u8>);

impl Buffer {
    /// The first `len` elements. They hold what they did before, unless the buffer had to grow.
    pub fn slice_mut<T: Pod>(&mut self, len: usize) -> &mut [T] {
        let bytes = len * size_of::<T>();
        if self.0.len() < bytes + CACHE_LINE {
            self.0.resize(bytes + CACHE_LINE, 0);
        }
        let start = self.0.as_ptr().align_offset(CACHE_LINE);
        cast_slice_mut(&mut self.0[start..start + bytes])
    }

    /// A buffer that this thread has [released](Self::release). A fresh one costs as much to map and to
    /// zero as it does to read into.
    pub(super) fn reused() -> Self {
        IDLE.with_borrow_mut(Vec::pop).unwrap_or_default()
    }

    pub(super) fn release(self) {
        IDLE.with_borrow_mut(|idle| {
            if idle.len() < MAX_IDLE && self.0.len() <= MAX_IDLE_BYTES {
                idle.push(self);
            }
        });
    }
}

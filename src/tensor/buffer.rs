//! Aligned room to read into, and its reuse.

use std::cell::RefCell;

use bytemuck::{Pod, cast_slice_mut};

/// A thread keeps this many idle buffers: one for each input of a computed tensor, and one to spare.
const MAX_IDLE: usize = 4;
/// A larger buffer is rare, and is freed rather than kept.
const MAX_IDLE_BYTES: usize = 2 << 20;

thread_local! {
    static IDLE: RefCell<Vec<Buffer>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// Reusable bytes, aligned for any element type and any vector load.
#[derive(Default)]
pub(crate) struct Buffer(Vec<CacheLine>);

impl Buffer {
    /// The first `len` elements, with whatever they held before.
    pub fn slice_mut<T: Pod>(&mut self, len: usize) -> &mut [T] {
        let lines = (len * size_of::<T>()).div_ceil(size_of::<CacheLine>());
        if self.0.len() < lines {
            self.0.resize(lines, CacheLine([0; 64]));
        }
        &mut cast_slice_mut(&mut self.0)[..len]
    }

    /// A buffer that this thread has [released](Self::release). A fresh one costs as much to map and to
    /// zero as it does to read into.
    pub(super) fn reused() -> Self {
        IDLE.with_borrow_mut(Vec::pop).unwrap_or_default()
    }

    pub(super) fn release(self) {
        IDLE.with_borrow_mut(|idle| {
            if idle.len() < MAX_IDLE && size_of_val(self.0.as_slice()) <= MAX_IDLE_BYTES {
                idle.push(self);
            }
        });
    }
}

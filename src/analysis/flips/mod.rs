//! Decisions that changed, and the margin by which the reference made each.
//!
//! A decision flips when its operands were nearly tied. A flip with a wide margin is a bug.

mod changes;
mod flip;
mod margin;
#[cfg(test)]
mod tests;

pub(crate) use changes::Changes;

/// The diagnosis looks at no more flips than this, however many a report lists.
pub(crate) const FLIPS_TO_DIAGNOSE: usize = 1000;

//! Picks a scattered share of a large pair, the same on every run.

/// Whether `key` is among the `share` that are picked. Multiples of the golden ratio spread evenly, and
/// fall in step with no period of the data.
pub(super) fn is_picked(key: usize, share: f64) -> bool {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    share >= 1.0 || ((key as u64).wrapping_mul(GOLDEN_RATIO) as f64) < share * u64::MAX as f64
}

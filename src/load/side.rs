//! The places of the two sides, in any array that has something for each.

pub(super) const EXPECTED: usize = 0;
pub(super) const ACTUAL: usize = 1;

pub(super) fn opposite(side: usize) -> usize {
    1 - side
}

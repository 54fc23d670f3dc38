//! Stepping through choices that wrap around.

/// `place + step`, wrapping around within `len`.
pub(super) fn cycled(place: usize, step: isize, len: usize) -> usize {
    (place as isize + step).rem_euclid(len.max(1) as isize) as usize
}

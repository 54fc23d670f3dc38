//! The one unit in which patterns compete: the bits that they save in writing the errors down.

/// A pattern must save this many bits more than it costs. Chance does that about once in a thousand tries.
pub(super) const BEYOND_CHANCE: f64 = 10.0;
/// A shape among the values themselves, such as a curve or a trend, shows in no fewer values than this.
pub(super) const MANY_VALUES: usize = 24;
/// Fewer values than this may be equal, or in order, by coincidence.
pub(super) const SEVERAL_VALUES: usize = 8;
/// A fit that leaves more than this share of the squared error cannot pay, so the judge is spared it.
pub(super) const WORTH_JUDGING: f64 = 0.7;
/// The sides that code gives to its tiles and blocks.
pub(super) const TILE_SIDES: [usize; 6] = [4, 8, 16, 32, 64, 128];

/// The bits that say which of `count` things is meant.
pub(super) fn to_choose(count: usize) -> f64 {
    (count.max(1) as f64).log2()
}

/// The bits that say which `marked` of `all` elements are marked.
pub(super) fn to_mark(marked: f64, all: f64) -> f64 {
    let part = |count: f64| if count > 0.0 { count * (all / count).log2() } else { 0.0 };
    part(marked) + part(all - marked)
}

/// The bits of an error that is `size` times what is too small to matter.
#[inline]
pub(super) fn of_error(size: f64) -> f64 {
    0.5 * (1.0 + size * size).log2()
}

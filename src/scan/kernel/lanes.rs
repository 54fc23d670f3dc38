//! What the kernels share: the two lane types, and ways to walk, count and gather their vectors.

use fearless_simd::prelude::*;
use fearless_simd::{SimdFloatElement, f32x16, f64x8};

use crate::scan::BlockBits;
use crate::tensor::FloatFormat;

/// Every block's lanes are a multiple of this long.
pub(crate) const GROUP: usize = 64;

/// The element type of a kernel.
pub(crate) trait Lane: SimdFloatElement + Into<f64> + bytemuck::Pod + Send + Sync {
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;
    const FORMAT: FloatFormat;

    fn nearest(value: f64) -> Self;

    /// A whole number in the unsigned type of the same width, saturating.
    fn word(value: u64) -> Self::Bits;

    fn word_value(word: Self::Bits) -> u64;

    fn count_value(count: Self::Mask) -> u64;

    fn lanes<'a>(left: &'a [Self], right: &'a [Self]) -> Lanes<'a>;
}

macro_rules! lane {
    ($float:ident, $word:ident, $vector:ident, $format:ident, $width:ident) => {
        impl Lane for $float {
            type Vector<S: Simd> = $vector<S>;
            const FORMAT: FloatFormat = FloatFormat::$format;

            #[inline(always)]
            fn nearest(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn word(value: u64) -> $word {
                $word::try_from(value).unwrap_or($word::MAX)
            }

            #[inline(always)]
            fn word_value(word: $word) -> u64 {
                word.into()
            }

            #[inline(always)]
            fn count_value(count: Self::Mask) -> u64 {
                count as u64
            }

            #[inline(always)]
            fn lanes<'a>(left: &'a [Self], right: &'a [Self]) -> Lanes<'a> {
                Lanes::$width(left, right)
            }
        }
    };
}

lane!(f32, u32, f32x16, F32, Narrow);
lane!(f64, u64, f64x8, F64, Wide);

/// A block's expected and actual values: f32 where both dtypes fit it and the values are not tiny,
/// and f64 otherwise.
#[derive(Clone, Copy)]
pub(crate) enum Lanes<'a> {
    Narrow(&'a [f32], &'a [f32]),
    Wide(&'a [f64], &'a [f64]),
}

/// Runs `$body` on a block's lanes, or on the given ones, compiled for each lane type and instruction set.
macro_rules! on_lanes {
    ($block:expr, |$simd:pat_param, $expected:ident, $actual:ident| $body:expr) => {
        on_lanes!($block, $block.lanes(), |$simd, $expected, $actual| $body)
    };
    ($block:expr, $lanes:expr, |$simd:pat_param, $expected:ident, $actual:ident| $body:expr) => {
        match $lanes {
            $crate::scan::kernel::Lanes::Narrow($expected, $actual) => {
                $crate::simd::dispatch!($block.level, $simd => $body)
            }
            $crate::scan::kernel::Lanes::Wide($expected, $actual) => {
                $crate::simd::dispatch!($block.level, $simd => $body)
            }
        }
    };
}

pub(crate) use on_lanes;

#[inline(always)]
pub(crate) fn splat<S: Simd, L: Lane>(simd: S, value: f64) -> L::Vector<S> {
    L::Vector::splat(simd, L::nearest(value))
}

/// The two sides, a vector at a time.
#[inline(always)]
pub(crate) fn vectors<'a, S: Simd, L: Lane>(
    simd: S,
    expected: &'a [L],
    actual: &'a [L],
) -> impl Iterator<Item = (L::Vector<S>, L::Vector<S>)> + 'a {
    let len = L::Vector::<S>::LEN;
    expected.chunks_exact(len).zip(actual.chunks_exact(len)).map(
        #[inline(always)]
        move |(e, a)| (L::Vector::from_slice(simd, e), L::Vector::from_slice(simd, a)),
    )
}

pub(super) type Test<S, L> = <<L as Lane>::Vector<S> as SimdBase<S>>::Mask;

pub(super) type Words<S, L> = <<L as Lane>::Vector<S> as SimdFloat<S>>::Bits;

#[inline(always)]
pub(super) fn choose<S: Simd, V: SimdBase<S>>(test: V::Mask, if_true: V, if_false: V) -> V {
    test.select(if_true, if_false)
}

/// Counts the lanes that pass a test, without the cost of gathering which they are.
pub(super) struct Counter<S: Simd, L: Lane>(<Test<S, L> as SimdMask<S>>::Ints);

impl<S: Simd, L: Lane> Counter<S, L> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self(Test::<S, L>::splat(simd, false).to_vector())
    }

    #[inline(always)]
    pub fn add(&mut self, test: Test<S, L>) {
        // A lane that passes is −1.
        self.0 -= test.to_vector();
    }

    #[inline(always)]
    pub fn total(&self) -> u64 {
        L::count_value(self.0.reduce_sum())
    }
}

/// Gathers the outcomes of `N` tests on every element.
#[inline(always)]
pub(crate) fn masks<S: Simd, L: Lane, const N: usize>(
    simd: S,
    expected: &[L],
    actual: &[L],
    mut test: impl FnMut(L::Vector<S>, L::Vector<S>) -> [Test<S, L>; N],
) -> [BlockBits; N] {
    let mut masks = [BlockBits::EMPTY; N];
    let groups = expected.as_chunks::<GROUP>().0.iter().zip(actual.as_chunks::<GROUP>().0);
    for (group, (expected, actual)) in groups.enumerate() {
        let mut words = [0; N];
        for (i, (e, a)) in vectors(simd, expected, actual).enumerate() {
            for (word, outcome) in words.iter_mut().zip(test(e, a)) {
                *word |= outcome.to_bitmask() << (i * L::Vector::<S>::LEN);
            }
        }
        for (mask, word) in masks.iter_mut().zip(words) {
            mask.0[group] = word;
        }
    }
    masks
}

/// Whether both values are finite and at most `reach`.
#[inline(always)]
pub(crate) fn ordinary<S: Simd, V: SimdFloat<S>>(e: V, a: V, reach: V) -> V::Mask {
    e.abs().simd_le(reach) & a.abs().simd_le(reach)
}

/// A `map` would do, but the compiler may leave its `next` out of line, and so without the instruction set.
struct Guarded<S: Simd, L: Lane, Pairs, const GUARDED: bool> {
    pairs: Pairs,
    zero: L::Vector<S>,
    reach: L::Vector<S>,
}

impl<S: Simd, L: Lane, Pairs, const GUARDED: bool> Iterator for Guarded<S, L, Pairs, GUARDED>
where
    Pairs: Iterator<Item = (L::Vector<S>, L::Vector<S>)>,
{
    type Item = Pairs::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (e, a) = self.pairs.next()?;
        if !GUARDED {
            return Some((e, a));
        }
        let keep = ordinary(e, a, self.reach);
        Some((keep.select(e, self.zero), keep.select(a, self.zero)))
    }
}

/// As [`vectors`]. With `GUARDED`, pairs that are not [`ordinary`] become zeros.
#[inline(always)]
pub(super) fn guarded_vectors<'a, S: Simd, L: Lane, const GUARDED: bool>(
    simd: S,
    expected: &'a [L],
    actual: &'a [L],
    reach: f64,
) -> impl Iterator<Item = (L::Vector<S>, L::Vector<S>)> + 'a {
    Guarded::<S, L, _, GUARDED> {
        pairs: vectors(simd, expected, actual),
        zero: splat::<S, L>(simd, 0.0),
        reach: splat::<S, L>(simd, reach),
    }
}

/// Adds the lanes up in f64, in one fixed order.
#[inline(always)]
pub(super) fn total<L: Lane>(lanes: &[L]) -> f64 {
    let mut sums = [0.0; 4];
    for quad in lanes.as_chunks::<4>().0 {
        for (sum, &lane) in sums.iter_mut().zip(quad) {
            *sum += lane.into();
        }
    }
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}

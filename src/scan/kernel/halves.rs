//! Pairs of 16-bit floats. The same bytes hold twice the elements of f32, so one loop does the work of
//! [`moments`](super::moments), [`maxima`](super::maxima) and [`count_beyond`](super::count_beyond), and
//! stores no lanes.
//!
//! Its vectors are 256 bits wide on every instruction set, so that all it keeps fits AVX2's registers.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, u16x16};

use super::count::{is_two_straight_lines, settled_count};
use super::lanes::total;
use super::moments::ErrorSums;
use super::{Maxima, Moments};
use crate::rule::{Envelope, Line};
use crate::tensor::DType;
use crate::tensor::halves::{widen_bf16, widen_f16};

const LANES: usize = 16;

/// All that a first scan needs from most blocks.
pub(crate) struct Summary {
    pub moments: Moments,
    pub maxima: Maxima,
    /// The mismatches, if the envelope settles every element.
    pub mismatches: Option<u64>,
}

/// The figures so far, for each lane.
struct Running<S: Simd> {
    e: f32x8<S>,
    d: f32x8<S>,
    ee: f32x8<S>,
    ed: f32x8<S>,
    dd: f32x8<S>,
    max_error: f32x8<S>,
    max_size: f32x8<S>,
    equal: i32x8<S>,
    inside: i32x8<S>,
    beyond: i32x8<S>,
    /// Not zero where an error has reached the relative one.
    reaching: i32x8<S>,
}

/// What each error is compared with.
#[derive(Clone, Copy)]
struct Limits {
    relative: f32,
    inner: Line,
    outer: Line,
}

impl<S: Simd> Running<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let zero = f32x8::splat(simd, 0.0);
        let none = i32x8::splat(simd, 0);
        Self {
            e: zero,
            d: zero,
            ee: zero,
            ed: zero,
            dd: zero,
            max_error: zero,
            max_size: zero,
            equal: none,
            inside: none,
            beyond: none,
            reaching: none,
        }
    }

    #[inline(always)]
    fn add(&mut self, e: f32x8<S>, a: f32x8<S>, Limits { relative, inner, outer }: Limits) {
        let d = a - e;
        self.e += e;
        self.d += d;
        self.ee += e * e;
        self.ed += e * d;
        self.dd += d * d;

        let error = d.abs();
        let size = e.abs();
        let is_equal = error.simd_eq(0.0);
        self.max_error = self.max_error.max(error);
        self.max_size = self.max_size.max(size);
        self.reaching |= (error.simd_ge(size * relative) & !is_equal).to_vector();

        // A lane that passes a test is −1.
        self.equal -= is_equal.to_vector();
        self.inside -= error.simd_le(size.mul_add(inner.slope as f32, inner.base as f32)).to_vector();
        self.beyond -= error.simd_gt(size.mul_add(outer.slope as f32, outer.base as f32)).to_vector();
    }
}

#[inline(always)]
fn add_all<S: Simd>(
    simd: S,
    [expected, actual]: [&[u16]; 2],
    limits: Limits,
    widen: impl Fn(u16x16<S>) -> [f32x8<S>; 2],
) -> Running<S> {
    let mut running = Running::new(simd);
    for (e, a) in expected.as_chunks::<LANES>().0.iter().zip(actual.as_chunks::<LANES>().0) {
        let e = widen(u16x16::from_slice(simd, e));
        let a = widen(u16x16::from_slice(simd, a));
        running.add(e[0], a[0], limits);
        running.add(e[1], a[1], limits);
    }
    running
}

/// `None` where the errors are about as large as the values, or there is a NaN. Values beyond the lanes'
/// reach spoil the summary, and show in its squares.
#[inline(always)]
pub(crate) fn summarise_halves<S: Simd>(
    simd: S,
    dtype: DType,
    sides: [&[u16]; 2],
    relative: f64,
    envelope: Option<&Envelope>,
) -> Option<Summary> {
    let envelope = envelope.filter(|envelope| is_two_straight_lines(envelope));
    let (inner, outer) = envelope.map(|envelope| (envelope.inner, envelope.outer)).unwrap_or_default();
    let limits = Limits { relative: relative as f32, inner, outer };
    let running = match dtype {
        DType::Bf16 => add_all(simd, sides, limits, widen_bf16),
        _ => add_all(
            simd,
            sides,
            limits,
            #[inline(always)]
            |bits| widen_f16(simd, bits),
        ),
    };

    let sums = ErrorSums {
        e: total(running.e.as_slice()),
        d: total(running.d.as_slice()),
        ee: total(running.ee.as_slice()),
        ed: total(running.ed.as_slice()),
        dd: total(running.dd.as_slice()),
    };
    let len = sides[0].len();
    let maxima = Maxima {
        differing: len as u64 - running.equal.reduce_sum() as u64,
        error: running.max_error.reduce_max().into(),
        expected: running.max_size.reduce_max().into(),
        reaches_relative: running.reaching.simd_lt(0).any_true(),
    };
    let counts = [running.inside.reduce_sum() as u64, running.beyond.reduce_sum() as u64];
    let largest = maxima.error.max(maxima.expected);
    let mismatches = envelope.and_then(|envelope| settled_count(envelope, counts, len, largest));
    Some(Summary { moments: sums.moments()?, maxima, mismatches })
}

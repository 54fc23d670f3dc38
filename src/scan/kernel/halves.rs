//! Pairs of 16-bit floats. The same bytes hold twice the elements of f32, so one loop does the work of
//! [`moments`](super::moments), [`maxima`](super::maxima) and [`count_beyond`](super::count_beyond), and
//! stores no lanes.
//!
//! Its vectors are the processor's own, so that all it keeps fits the registers. The sums have [`LANES`] lanes on
//! every processor, and narrower vectors take one pass over the block for each part of those.

use fearless_simd::prelude::*;

use super::count::{is_two_straight_lines, settled_count};
use super::lanes::total;
use super::moments::ErrorSums;
use super::{Maxima, Moments};
use crate::rule::{Envelope, Line};
use crate::tensor::DType;
use crate::tensor::halves::{widen_bf16, widen_f16};

const LANES: usize = 16;
/// Each step of a pass gives every lane two elements.
const STEP: usize = 2 * LANES;

/// All that a first scan needs from most blocks.
pub(crate) struct Summary {
    pub moments: Moments,
    pub maxima: Maxima,
    /// The mismatches, if the envelope settles every element.
    pub mismatches: Option<u64>,
}

/// The figures so far, for each lane.
struct Running<S: Simd> {
    /// Of `e`, `d`, `ee`, `ed` and `dd`.
    sums: [S::f32s; 5],
    max_error: S::f32s,
    max_size: S::f32s,
    equal: S::i32s,
    inside: S::i32s,
    beyond: S::i32s,
    /// Not zero where an error has reached the relative one.
    reaching: S::i32s,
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
        let zero = S::f32s::splat(simd, 0.0);
        let none = S::i32s::splat(simd, 0);
        Self {
            sums: [zero; 5],
            max_error: zero,
            max_size: zero,
            equal: none,
            inside: none,
            beyond: none,
            reaching: none,
        }
    }

    #[inline(always)]
    fn add(&mut self, e: S::f32s, a: S::f32s, Limits { relative, inner, outer }: Limits) {
        let d = a - e;
        let [sum_e, sum_d, sum_ee, sum_ed, sum_dd] = &mut self.sums;
        *sum_e += e;
        *sum_d += d;
        *sum_ee += e * e;
        *sum_ed += e * d;
        *sum_dd += d * d;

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

/// The elements of a step that go to the lanes from `first` on.
#[inline(always)]
fn widen<S: Simd, const IS_BF16: bool>(simd: S, step: &[u16; STEP], first: usize) -> [S::f32s; 2] {
    if IS_BF16 {
        widen_bf16(simd, &step[2 * first..])
    } else {
        [widen_f16(simd, &step[first..]), widen_f16(simd, &step[LANES + first..])]
    }
}

/// The figures of a block, and its sums in each lane.
#[inline(always)]
fn add_all<S: Simd, const IS_BF16: bool>(
    simd: S,
    [expected, actual]: [&[u16]; 2],
    limits: Limits,
) -> (Running<S>, [[f32; LANES]; 5]) {
    let mut running = Running::new(simd);
    let mut sums = [[0.0; LANES]; 5];
    for pass in 0..LANES / S::f32s::LEN {
        let first = pass * S::f32s::LEN;
        for (e, a) in expected.as_chunks().0.iter().zip(actual.as_chunks().0) {
            let e = widen::<S, IS_BF16>(simd, e, first);
            let a = widen::<S, IS_BF16>(simd, a, first);
            running.add(e[0], a[0], limits);
            running.add(e[1], a[1], limits);
        }
        for (sum, lanes) in running.sums.iter_mut().zip(&mut sums) {
            sum.store_slice(&mut lanes[first..][..S::f32s::LEN]);
            *sum = S::f32s::splat(simd, 0.0);
        }
    }
    (running, sums)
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
    let (running, [e, d, ee, ed, dd]) = match dtype {
        DType::Bf16 => add_all::<S, true>(simd, sides, limits),
        _ => add_all::<S, false>(simd, sides, limits),
    };

    let sums = ErrorSums { e: total(&e), d: total(&d), ee: total(&ee), ed: total(&ed), dd: total(&dd) };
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

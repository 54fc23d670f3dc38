//! Pairs of one-byte integers, four times as many to a vector as their floats would be.
//!
//! Integer arithmetic is exact in any order, so these kernels may use the width that suits AVX2's registers.

use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x8, u8x32, u16x16};

use super::{Maxima, Moments};
use crate::tensor::DType;

const LANES: usize = 32;
/// Adding this to a signed byte gives an unsigned one, in the same order.
const SIGNED_BIAS: u8 = 128;

/// A relative error of one-byte integers, held exactly.
#[derive(Clone, Copy)]
pub(crate) struct Fraction {
    pub error: u16,
    pub size: u16,
}

/// How a dtype's bytes become unsigned numbers with the same differences.
#[derive(Clone, Copy)]
struct Reading {
    bias: u8,
    /// Any larger byte means the same as this one.
    largest: u8,
}

impl Reading {
    #[inline(always)]
    fn of(dtype: DType) -> Self {
        Self {
            bias: if dtype == DType::I8 { SIGNED_BIAS } else { 0 },
            largest: if dtype == DType::Bool { 1 } else { u8::MAX },
        }
    }

    #[inline(always)]
    fn load<S: Simd>(self, simd: S, bytes: &[u8; LANES]) -> u8x32<S> {
        (u8x32::from_slice(simd, bytes) ^ self.bias).min(self.largest)
    }
}

#[inline(always)]
fn distance<S: Simd>(left: u8x32<S>, right: u8x32<S>) -> u8x32<S> {
    left.max(right) - left.min(right)
}

/// The bytes at even and at odd places, as 16-bit numbers. Unlike widening, it needs no shuffle.
#[inline(always)]
fn split<S: Simd>(bytes: u8x32<S>) -> [u16x16<S>; 2] {
    let pairs: u16x16<S> = bytes.bitcast();
    [pairs & 0xff, pairs >> 8]
}

#[inline(always)]
fn squares<S: Simd>(bytes: u8x32<S>) -> i32x8<S> {
    let [even, odd] = split(bytes);
    let (even, odd): (i16x16<S>, i16x16<S>) = (even.bitcast(), odd.bitcast());
    even.pairwise_dot_product(even) + odd.pairwise_dot_product(odd)
}

/// A block has 32 vectors, so no lane of a count or of a sum of bytes overflows before this.
#[inline(always)]
fn total<S: Simd>(sums: u16x16<S>) -> i32 {
    sums.pairwise_widening_add().reduce_sum() as i32
}

/// As [`moments`](super::moments) and [`maxima`](super::maxima), but a relative error must be above
/// `relative` to reach it.
#[inline(always)]
pub(crate) fn measure_bytes<S: Simd>(
    simd: S,
    dtype: DType,
    sides: [&[u8]; 2],
    relative: Fraction,
) -> (Moments, Maxima) {
    // Each arm is compiled apart, without the steps that its dtype does not need.
    match dtype {
        DType::I8 => measure(simd, Reading::of(DType::I8), sides, relative),
        DType::Bool => measure(simd, Reading::of(DType::Bool), sides, relative),
        _ => measure(simd, Reading::of(DType::U8), sides, relative),
    }
}

#[inline(always)]
fn measure<S: Simd>(
    simd: S,
    reading: Reading,
    [expected, actual]: [&[u8]; 2],
    relative: Fraction,
) -> (Moments, Maxima) {
    let bias = u8x32::splat(simd, reading.bias);
    let pairs = expected.as_chunks().0.iter().zip(actual.as_chunks().0);

    let [mut sum_e, mut sum_a] = [u16x16::splat(simd, 0); 2];
    let [mut ee, mut aa, mut dd] = [i32x8::splat(simd, 0); 3];
    for (e, a) in pairs.clone() {
        let (e, a) = (reading.load(simd, e), reading.load(simd, a));
        sum_e += e.pairwise_widening_add();
        sum_a += a.pairwise_widening_add();
        ee += squares(distance(e, bias));
        aa += squares(distance(a, bias));
        dd += squares(distance(e, a));
    }

    let [mut differing, mut max_error, mut max_size] = [u8x32::splat(simd, 0); 3];
    let mut above = u16x16::splat(simd, 0);
    for (e, a) in pairs {
        let (e, a) = (reading.load(simd, e), reading.load(simd, a));
        let error = distance(e, a);
        let size = distance(e, bias);
        differing += error.min(1);
        max_error = max_error.max(error);
        max_size = max_size.max(size);
        for (error, size) in split(error).into_iter().zip(split(size)) {
            above |= (error * relative.size).saturating_sub(size * relative.error);
        }
    }

    let total_bias = i32::from(reading.bias) * expected.len() as i32;
    let (e, a) = (total(sum_e) - total_bias, total(sum_a) - total_bias);
    let (ee, aa, dd) = (ee.reduce_sum(), aa.reduce_sum(), dd.reduce_sum());
    let moments = Moments { e, a, d: a - e, ee, aa, ea: (ee + aa - dd) / 2, dd };
    let maxima = Maxima {
        differing: total(differing.pairwise_widening_add()) as u64,
        error: max_error.reduce_max().into(),
        expected: max_size.reduce_max().into(),
        reaches_relative: above.simd_gt(0).any_true(),
    };
    (moments.map(f64::from), maxima)
}

/// How many pairs are more than `limit` apart.
#[inline(always)]
pub(crate) fn count_bytes_beyond<S: Simd>(
    simd: S,
    dtype: DType,
    [expected, actual]: [&[u8]; 2],
    limit: u8,
) -> u64 {
    let reading = Reading::of(dtype);
    let mut beyond = u8x32::splat(simd, 0);
    for (e, a) in expected.as_chunks().0.iter().zip(actual.as_chunks().0) {
        beyond += distance(reading.load(simd, e), reading.load(simd, a)).saturating_sub(limit).min(1);
    }
    total(beyond.pairwise_widening_add()) as u64
}

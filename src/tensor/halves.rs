//! Widens sixteen 16-bit floats to f32, without leaving the registers.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u16x16, u32x8};

use super::power_of_two;

/// How many more bits the fraction has in f32 than in f16.
const EXTRA_FRACTION_BITS: u32 = 13;
/// Two to the difference between the biases of their exponents.
const BIAS_FACTOR: f32 = power_of_two(127 - 15) as f32;
/// What the bits of an f16 Inf would mean if they were a number.
const BEYOND_F16: f32 = 65536.0;

/// The values at even places, and those at odd places. That order needs no shuffle.
#[inline(always)]
pub(crate) fn widen_bf16<S: Simd>(bits: u16x16<S>) -> [f32x8<S>; 2] {
    let pairs: u32x8<S> = bits.bitcast();
    [(pairs << 16).bitcast(), (pairs & 0xffff_0000).bitcast()]
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn widen_with_f16c(_avx2: Avx2, bits: [u16; 8]) -> [f32; 8] {
        bytemuck::cast(std::arch::x86_64::_mm256_cvtph_ps(bytemuck::cast(bits)))
    }
);

/// Each lane of `bits` holds one f16.
#[inline(always)]
fn widen_with_arithmetic<S: Simd>(bits: u32x8<S>) -> f32x8<S> {
    let unbiased: f32x8<S> = ((bits & 0x7fff) << EXTRA_FRACTION_BITS).bitcast();
    let size = unbiased * BIAS_FACTOR;
    let not_finite: f32x8<S> = (size.to_bits() | f32::INFINITY.to_bits()).bitcast();
    let size = size.simd_lt(BEYOND_F16).select(size, not_finite);
    (size.to_bits() | ((bits & 0x8000) << 16)).bitcast()
}

/// The first eight values, and the last eight.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn widen_f16<S: Simd>(simd: S, bits: u16x16<S>) -> [f32x8<S>; 2] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        let (low, high) = bits.split();
        return [
            f32x8::from_slice(simd, &widen_with_f16c(avx2, low.into())),
            f32x8::from_slice(simd, &widen_with_f16c(avx2, high.into())),
        ];
    }
    let (low, high) = bits.widen();
    [widen_with_arithmetic(low), widen_with_arithmetic(high)]
}

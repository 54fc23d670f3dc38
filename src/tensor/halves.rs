//! Widens 16-bit floats to one of the processor's own vectors of f32, without leaving the registers.

use fearless_simd::prelude::*;

use super::power_of_two;

/// How many more bits the fraction has in f32 than in f16.
const EXTRA_FRACTION_BITS: u32 = 13;
/// Two to the difference between the biases of their exponents.
const BIAS_FACTOR: f32 = power_of_two(127 - 15) as f32;
/// What the bits of an f16 Inf would mean if they were a number.
const BEYOND_F16: f32 = 65536.0;

/// The values at even places, and those at odd places, from the start of `bits`. That order needs no shuffle.
#[inline(always)]
pub(crate) fn widen_bf16<S: Simd>(simd: S, bits: &[u16]) -> [S::f32s; 2] {
    let pairs: S::u32s = S::u16s::from_slice(simd, &bits[..S::u16s::LEN]).bitcast();
    [(pairs << 16).bitcast(), (pairs & 0xffff_0000).bitcast()]
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn widen_with_avx2(_avx2: Avx2, bits: &[u16]) -> [f32; 8] {
        let bits = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&bits[..8]));
        bytemuck::cast(std::arch::x86_64::_mm256_cvtph_ps(bits))
    }
);

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn widen_with_avx512(_avx512: Avx512, bits: &[u16]) -> [f32; 16] {
        let bits = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&bits[..16]));
        bytemuck::cast(std::arch::x86_64::_mm512_cvtph_ps(bits))
    }
);

#[inline(always)]
fn widen_with_arithmetic<S: Simd>(simd: S, bits: &[u16]) -> S::f32s {
    let bits = &bits[..S::f32s::LEN];
    let bits = S::u32s::from_fn(simd, |lane| bits[lane].into());
    let size = S::f32s::from_bits((bits & 0x7fff) << EXTRA_FRACTION_BITS) * BIAS_FACTOR;
    let not_finite = S::f32s::from_bits(size.to_bits() | f32::INFINITY.to_bits());
    let size = size.simd_lt(BEYOND_F16).select(size, not_finite);
    S::f32s::from_bits(size.to_bits() | ((bits & 0x8000) << 16))
}

/// As many values from the start of `bits` as a vector holds.
#[inline(always)]
pub(crate) fn widen_f16<S: Simd>(simd: S, bits: &[u16]) -> S::f32s {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        return S::f32s::from_slice(simd, &widen_with_avx512(avx512, bits));
    } else if let Some(avx2) = simd.level().as_avx2() {
        return S::f32s::from_slice(simd, &widen_with_avx2(avx2, bits));
    }
    widen_with_arithmetic(simd, bits)
}

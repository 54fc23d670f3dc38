//! A vector exponential that gives the same bits on every machine.

use std::f64::consts::LOG2_E;

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

/// Below this, the result would not be a normal number, and it counts as 0.
const LOWEST: f64 = -708.0;
/// Adding this rounds to a whole number, which is then the low bits of the sum.
const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;
/// ln 2 in two parts. The first has few enough bits that its multiples are exact.
const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// The coefficients of Taylor's series, from the 11th power down.
const TAYLOR: [f64; 12] = [
    1.0 / 39_916_800.0,
    1.0 / 3_628_800.0,
    1.0 / 362_880.0,
    1.0 / 40_320.0,
    1.0 / 5040.0,
    1.0 / 720.0,
    1.0 / 120.0,
    1.0 / 24.0,
    1.0 / 6.0,
    1.0 / 2.0,
    1.0,
    1.0,
];
const EXPONENT_BIAS: u64 = 1023;
const SIGNIFICAND_BITS: u32 = 52;

/// `e^x` for `x ≤ 0`, to about 1 part in 10^14.
#[inline(always)]
pub(super) fn exp_of_negative<S: Simd>(simd: S, x: f64x8<S>) -> f64x8<S> {
    let shifted = x.mul_add_precise(LOG2_E, ROUNDER);
    let doublings = shifted - ROUNDER;
    let r = doublings.mul_add_precise(-LN_2_LOW, doublings.mul_add_precise(-LN_2_HIGH, x));
    let mut series = f64x8::splat(simd, TAYLOR[0]);
    for &coefficient in &TAYLOR[1..] {
        series = series.mul_add_precise(r, coefficient);
    }
    let power_of_two: f64x8<S> = ((shifted.to_bits() + EXPONENT_BIAS) << SIGNIFICAND_BITS).bitcast();
    x.simd_lt(LOWEST).select(f64x8::splat(simd, 0.0), series * power_of_two)
}

#[cfg(test)]
mod tests {
    use crate::simd::dispatch;
    use fearless_simd::Level;

    use super::*;

    fn exp(x: f64) -> f64 {
        dispatch!(Level::new(), simd => exp_of_negative(simd, f64x8::splat(simd, x))[0])
    }

    #[test]
    fn it_agrees_with_the_standard_library() {
        for step in 0..70_000 {
            let x = f64::from(step) * -0.0101;
            assert!((exp(x) / x.exp() - 1.0).abs() < 2e-14, "{x}");
        }
        assert_eq!(exp(f64::NEG_INFINITY), 0.0);
    }
}

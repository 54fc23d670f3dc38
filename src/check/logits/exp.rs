//! An exponential that the compiler can vectorise, and that gives the same bits on every machine.

use std::f64::consts::LOG2_E;

/// Below this, the result would not be a normal number, and it counts as 0.
const LOWEST: f64 = -708.0;
/// Adding this rounds to a whole number, which is then the low bits of the sum.
const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;
/// ln 2 in two parts. The first has few enough bits that its multiples are exact.
const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
const EXPONENT_BIAS: u64 = 1023;
const SIGNIFICAND_BITS: u32 = 52;

/// `e^x` for `x ≤ 0`, to about 1 part in 10^14.
#[inline(always)]
pub(super) fn exp_of_negative(x: f64) -> f64 {
    let shifted = x * LOG2_E + ROUNDER;
    let doublings = shifted - ROUNDER;
    let r = (x - doublings * LN_2_HIGH) - doublings * LN_2_LOW;
    // Taylor's series to the 11th power, in pairs of terms that do not wait for each other.
    let r2 = r * r;
    let r4 = r2 * r2;
    let low = (1.0 + r) + r2 * (1.0 / 2.0 + r * (1.0 / 6.0));
    let middle = (1.0 / 24.0 + r * (1.0 / 120.0)) + r2 * (1.0 / 720.0 + r * (1.0 / 5040.0));
    let high = (1.0 / 40_320.0 + r * (1.0 / 362_880.0)) + r2 * (1.0 / 3_628_800.0 + r * (1.0 / 39_916_800.0));
    let series = low + r4 * (middle + r4 * high);
    let power_of_two = f64::from_bits(shifted.to_bits().wrapping_add(EXPONENT_BIAS) << SIGNIFICAND_BITS);
    if x < LOWEST { 0.0 } else { series * power_of_two }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_standard_library() {
        for step in 0..70_000 {
            let x = f64::from(step) * -0.0101;
            assert!((exp_of_negative(x) / x.exp() - 1.0).abs() < 2e-14, "{x}");
        }
        assert_eq!(exp_of_negative(f64::NEG_INFINITY), 0.0);
    }
}

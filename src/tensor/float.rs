//! Rounding to, and counting steps in, any binary floating-point format.

// The layout of an f64.
const F64_FRACTION_BITS: u32 = 52;
const F64_EXPONENT_MASK: u64 = 0x7ff;
const F64_BIAS: i32 = 1023;
const F64_MIN_EXPONENT: i32 = 1 - F64_BIAS;

/// A floating-point format. Its values are handled as the f64s that equal them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FloatFormat {
    pub fraction_bits: u32,
    /// The exponent of the smallest normal value.
    pub min_exponent: i32,
    pub max: f64,
    /// What a value beyond `max` becomes.
    overflow: f64,
}

impl FloatFormat {
    pub const F64: Self = Self::new(F64_FRACTION_BITS, F64_MIN_EXPONENT, f64::MAX);
    pub const F32: Self = Self::new(23, -126, f32::MAX as f64);
    pub const F16: Self = Self::new(10, -14, 65504.0);
    pub const BF16: Self = Self::new(7, -126, half::bf16::MAX.to_f64_const());
    pub const E5M2: Self = Self::new(2, -14, 57344.0);
    pub const E4M3: Self = Self { overflow: f64::NAN, ..Self::new(3, -6, 448.0) };
    pub const E4M3_FNUZ: Self = Self { overflow: f64::NAN, ..Self::new(3, -7, 240.0) };
    pub const E5M2_FNUZ: Self = Self { overflow: f64::NAN, ..Self::new(2, -15, 57344.0) };
    /// It has no zero and no sign. Rounding and counting steps treat it as if it had both.
    pub const E8M0: Self = Self { overflow: f64::NAN, ..Self::new(0, -127, power_of_two(127)) };
    /// It has no NaN either, but saturating would let any large value pass for 6.
    pub const E2M1: Self = Self { overflow: f64::NAN, ..Self::new(1, 0, 6.0) };

    const fn new(fraction_bits: u32, min_exponent: i32, max: f64) -> Self {
        Self { fraction_bits, min_exponent, max, overflow: f64::INFINITY }
    }

    /// The power of two at or below `value`, or that of the smallest normal value.
    pub fn exponent_of(self, value: f64) -> i32 {
        let biased = value.to_bits() >> F64_FRACTION_BITS & F64_EXPONENT_MASK;
        (biased as i32 - F64_BIAS).max(self.min_exponent)
    }

    /// The distance from 1 to the next value.
    pub fn epsilon(self) -> f64 {
        power_of_two(-(self.fraction_bits as i32))
    }

    pub fn step_at(self, value: f64) -> f64 {
        power_of_two(self.exponent_of(value) - self.fraction_bits as i32)
    }

    /// Rounds once, to nearest even. `half`'s conversions from f64 can round twice.
    pub fn round(self, value: f64) -> f64 {
        if self.fraction_bits == F64_FRACTION_BITS || !value.is_finite() {
            return value;
        }
        let step = self.step_at(value);
        let nearest = (value / step).round_ties_even() * step;
        if nearest.abs() > self.max { self.overflow.copysign(value) } else { nearest }
    }

    /// How many steps a value of this format lies from zero. Inf is one past the largest.
    pub fn ordinal(self, value: f64) -> i128 {
        let magnitude = value.abs().min(self.max);
        let binades = i128::from(self.exponent_of(magnitude) - self.min_exponent);
        let within = (magnitude / self.step_at(magnitude)) as i64;
        let steps = (binades << self.fraction_bits) + i128::from(within) + i128::from(value.is_infinite());
        if value < 0.0 { -steps } else { steps }
    }

    /// The value of a byte that holds a sign, an exponent and a fraction, from the top bit down.
    pub fn decode_byte(self, byte: u8) -> f64 {
        let exponent = (byte & 0x7f) >> self.fraction_bits;
        let fraction = byte & ((1 << self.fraction_bits) - 1);
        let leading_bit = exponent.min(1) << self.fraction_bits;
        let scale = self.min_exponent + i32::from(exponent.max(1)) - 1 - self.fraction_bits as i32;
        let magnitude = match f64::from(leading_bit + fraction) * power_of_two(scale) {
            finite if finite <= self.max => finite,
            _ if fraction == 0 => self.overflow,
            _ => f64::NAN,
        };
        if byte & 0x80 == 0 { magnitude } else { -magnitude }
    }
}

pub(crate) const fn power_of_two(exponent: i32) -> f64 {
    if exponent < F64_MIN_EXPONENT {
        // A subnormal power of two is one bit of the fraction.
        f64::from_bits(1 << (exponent - F64_MIN_EXPONENT + F64_FRACTION_BITS as i32))
    } else {
        f64::from_bits(((exponent + F64_BIAS) as u64) << F64_FRACTION_BITS)
    }
}

#[cfg(test)]
mod tests {
    use half::f16;

    use super::*;

    #[test]
    fn every_f16_is_its_own_ordinal_and_ties_go_to_even() {
        for bits in 0..0x7c00_u16 {
            let (value, next) = (f16::from_bits(bits).to_f64(), f16::from_bits(bits + 1).to_f64());
            assert_eq!(FloatFormat::F16.ordinal(-value), -i128::from(bits));
            let tie = (value + next.min(65536.0)) / 2.0;
            assert_eq!(FloatFormat::F16.round(tie), if bits % 2 == 0 { value } else { next });
            assert_eq!(FloatFormat::F16.round(tie.next_up()), next);
        }
        assert_eq!(FloatFormat::F16.ordinal(f64::INFINITY), 0x7c00);
    }

    #[test]
    fn e4m3_ends_at_448_without_inf() {
        assert_eq!(FloatFormat::E4M3.decode_byte(0x7e), 448.0);
        assert!(FloatFormat::E4M3.decode_byte(0x7f).is_nan());
        assert_eq!(FloatFormat::E5M2.decode_byte(0xfc), f64::NEG_INFINITY);
    }
}

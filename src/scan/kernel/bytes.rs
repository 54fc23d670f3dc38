//! Pairs of one-byte integers, four times as many to a vector as their floats would be.
//!
//! Integer arithmetic is exact in any order, so these plain loops vectorise without changing a figure.

use super::{Maxima, Moments};
use crate::tensor::DType;

/// Runs `$body` with `$value` turning a byte into its number.
macro_rules! by_dtype {
    ($dtype:expr, |$value:ident| $body:expr) => {
        match $dtype {
            DType::Bool => {
                let $value = |byte: u8| i16::from(byte.min(1));
                $body
            }
            DType::I8 => {
                let $value = |byte: u8| i16::from(byte as i8);
                $body
            }
            _ => {
                let $value = i16::from;
                $body
            }
        }
    };
}

/// A relative error of one-byte integers, held exactly.
#[derive(Clone, Copy)]
pub(crate) struct Fraction {
    pub error: u16,
    pub size: u16,
}

/// As [`moments`](super::moments) and [`maxima`](super::maxima), but a relative error must be above
/// `relative` to reach it.
#[inline(always)]
pub(crate) fn measure_bytes(
    dtype: DType,
    [expected, actual]: [&[u8]; 2],
    relative: Fraction,
) -> (Moments, Maxima) {
    by_dtype!(dtype, |value| {
        let pairs = || expected.iter().zip(actual).map(|(&e, &a)| -> (i16, i16) { (value(e), value(a)) });
        // The loops are apart because each vectorises best at its own width.
        let [mut dd, mut ee, mut aa] = [0; 3];
        for (e, a) in pairs() {
            dd += i32::from(a - e).pow(2);
            ee += i32::from(e).pow(2);
            aa += i32::from(a).pow(2);
        }
        let [mut equal, mut max_error, mut max_size, mut above] = [0_u16; 4];
        for (e, a) in pairs() {
            let error = (a - e).unsigned_abs();
            let size = e.unsigned_abs();
            equal += u16::from(error == 0);
            max_error = max_error.max(error);
            max_size = max_size.max(size);
            above |= (error * relative.size).saturating_sub(size * relative.error);
        }
        let [mut sum_e, mut sum_a] = [0; 2];
        for (e, a) in pairs() {
            sum_e += i32::from(e);
            sum_a += i32::from(a);
        }
        let moments = Moments { e: sum_e, a: sum_a, d: sum_a - sum_e, ee, aa, ea: (ee + aa - dd) / 2, dd };
        let maxima = Maxima {
            differing: (expected.len() - usize::from(equal)) as u64,
            error: max_error.into(),
            expected: max_size.into(),
            reaches_relative: above > 0,
        };
        (moments.map(f64::from), maxima)
    })
}

/// How many pairs are more than `limit` apart.
#[inline(always)]
pub(crate) fn count_bytes_beyond(dtype: DType, [expected, actual]: [&[u8]; 2], limit: u8) -> u64 {
    by_dtype!(dtype, |value| {
        let beyond = |(&e, &a): (&u8, &u8)| u16::from(i16::unsigned_abs(value(a) - value(e)) > limit.into());
        expected.iter().zip(actual).map(beyond).sum::<u16>().into()
    })
}

//! Pairs of one-byte integers, four times as many to a vector as their floats would be.
//!
//! Integer arithmetic is exact in any order, so these plain loops vectorise without changing a figure.

use super::Sums;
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

/// A block's sums without its relative error, and whether any is above the fraction `rel`.
#[inline(always)]
pub(crate) fn measure_bytes(dtype: DType, [expected, actual]: [&[u8]; 2], rel: (u16, u16)) -> (Sums, bool) {
    by_dtype!(dtype, |value| {
        let pairs = || expected.iter().zip(actual).map(|(&e, &a)| -> (i16, i16) { (value(e), value(a)) });
        let [mut dd, mut ee, mut aa] = [0; 3];
        for (e, a) in pairs() {
            dd += i32::from(a - e).pow(2);
            ee += i32::from(e).pow(2);
            aa += i32::from(a).pow(2);
        }
        let (mut sum, mut equal, mut max_abs, mut max_e, mut above) = (0, 0_u16, 0, 0, 0);
        for (e, a) in pairs() {
            let (error, size) = ((a - e).unsigned_abs(), e.unsigned_abs());
            equal += u16::from(error == 0);
            (max_abs, max_e) = (max_abs.max(error), max_e.max(size));
            above |= (error * rel.1).saturating_sub(size * rel.0);
        }
        pairs().for_each(|(e, a)| sum += i32::from(a - e));
        let [d, dd, ee, aa] = [sum, dd, ee, aa].map(f64::from);
        let (differing, max_abs, max_expected) =
            ((expected.len() - usize::from(equal)) as u64, max_abs.into(), max_e.into());
        (
            Sums { d, dd, ee, aa, ea: (ee + aa - dd) / 2.0, differing, max_abs, max_rel: 0.0, max_expected },
            above > 0,
        )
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

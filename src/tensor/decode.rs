//! From native-endian bytes to the floats that the kernels work on.

use std::sync::LazyLock;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::{Complex, DType, FloatFormat, halves, power_of_two};
use crate::simd::dispatch;

/// Values that are decoded in two steps go through a buffer of this many.
const STEP_LEN: usize = 512;

/// The bit pattern of element `at`, of a real type.
#[inline]
pub(crate) fn bits(dtype: DType, bytes: &[u8], at: usize) -> u64 {
    match dtype.size() {
        1 => bytes[at].into(),
        2 => u16::from_ne_bytes(bytes.as_chunks().0[at]).into(),
        4 => u32::from_ne_bytes(bytes.as_chunks().0[at]).into(),
        _ => u64::from_ne_bytes(bytes.as_chunks().0[at]),
    }
}

/// The low four bits of `byte`, in two's complement.
#[inline(always)]
pub(crate) fn signed_nibble(byte: u8) -> i8 {
    (byte << 4) as i8 >> 4
}

fn decode_small_float(dtype: DType, format: FloatFormat, byte: u8) -> f64 {
    match (dtype, byte) {
        // Their one NaN takes the place of −0.
        (DType::F8E4M3Fnuz | DType::F8E5M2Fnuz, 0x80) | (DType::E8M0, 0xff) => f64::NAN,
        (DType::E8M0, _) => power_of_two(i32::from(byte) + format.min_exponent),
        // The sign moves from the top of the nibble to the top of the byte.
        (DType::F4E2M1, _) => format.decode_byte((byte & 0x8) << 4 | byte & 0x7),
        _ => format.decode_byte(byte),
    }
}

/// The value of each byte, for a float of 8 bits or fewer.
pub(crate) fn small_float_values(dtype: DType) -> &'static [f32; 256] {
    static TABLES: LazyLock<Vec<[f32; 256]>> = LazyLock::new(|| {
        let table = |dtype: DType| match dtype.float().filter(|_| dtype.is_small_float()) {
            Some(format) => std::array::from_fn(|byte| decode_small_float(dtype, format, byte as u8) as f32),
            None => [f32::NAN; 256],
        };
        DType::all().map(table).collect()
    });
    &TABLES[dtype as usize]
}

#[inline(always)]
fn convert<T: Pod, F>(bytes: &[u8], out: &mut [F], convert: impl Fn(T) -> F) {
    for (out, &value) in out.iter_mut().zip(cast_slice(bytes)) {
        *out = convert(value);
    }
}

/// The `half` crate makes a call for every eight values, which costs as much as all the statistics.
#[inline(always)]
fn widen_halves<S: Simd>(simd: S, bytes: &[u8], out: &mut [f32]) {
    let vectors = cast_slice::<u8, u16>(bytes).chunks_exact(S::f32s::LEN);
    let rest = vectors.remainder();
    let (out_vectors, out_rest) = out.split_at_mut(S::f32s::LEN * vectors.len());
    for (bits, out) in vectors.zip(out_vectors.chunks_exact_mut(S::f32s::LEN)) {
        halves::widen_f16(simd, bits).store_slice(out);
    }
    convert(cast_slice(rest), out_rest, half::f16::to_f32_const);
}

/// Decodes aligned `bytes` of a real type that [fits f32](DType::fits_f32).
pub(crate) fn to_f32(level: Level, dtype: DType, bytes: &[u8], out: &mut [f32]) {
    dispatch!(level, simd => match dtype {
        DType::F32 => out.copy_from_slice(cast_slice(bytes)),
        DType::F16 => widen_halves(simd, bytes, out),
        DType::Bf16 => convert(bytes, out, |bits: u16| f32::from_bits(u32::from(bits) << 16)),
        DType::I4 => convert(bytes, out, |byte: u8| f32::from(signed_nibble(byte))),
        DType::U4 => convert(bytes, out, |byte: u8| f32::from(byte & 0xf)),
        DType::I8 => convert::<i8, _>(bytes, out, f32::from),
        DType::I16 => convert::<i16, _>(bytes, out, f32::from),
        DType::U8 => convert::<u8, _>(bytes, out, f32::from),
        DType::U16 => convert::<u16, _>(bytes, out, f32::from),
        DType::Bool => convert(bytes, out, |byte: u8| f32::from(byte.min(1))),
        _ if dtype.is_small_float() => {
            let table = small_float_values(dtype);
            convert(bytes, out, |byte: u8| table[usize::from(byte)]);
        }
        _ => unreachable!("{dtype} does not fit f32"),
    });
}

/// Decodes aligned `bytes`. Only 64-bit integers beyond 2^53 are rounded, and a complex number gives its modulus.
pub(crate) fn to_f64(level: Level, dtype: DType, bytes: &[u8], out: &mut [f64]) {
    dispatch!(level, _ => match dtype {
        DType::F64 => out.copy_from_slice(cast_slice(bytes)),
        DType::F32 => convert::<f32, _>(bytes, out, f64::from),
        DType::C64 => convert(bytes, out, |parts: [f32; 2]| Complex::from(parts).modulus()),
        DType::C128 => convert(bytes, out, Complex::modulus),
        DType::I32 => convert::<i32, _>(bytes, out, f64::from),
        DType::U32 => convert::<u32, _>(bytes, out, f64::from),
        DType::I64 => convert(bytes, out, |value: i64| value as f64),
        DType::U64 => convert(bytes, out, |value: u64| value as f64),
        _ => {
            let mut narrow = [0.0; STEP_LEN];
            for (bytes, out) in bytes.chunks(STEP_LEN * dtype.size()).zip(out.chunks_mut(STEP_LEN)) {
                to_f32(level, dtype, bytes, &mut narrow[..out.len()]);
                convert::<f32, _>(cast_slice(&narrow), out, f64::from);
            }
        }
    });
}

/// As [`to_f64`], with both parts. A real value has an imaginary part of 0.
pub(crate) fn to_complex(level: Level, dtype: DType, bytes: &[u8], out: &mut [Complex]) {
    if dtype.is_complex() {
        return to_f64(level, dtype.part(), bytes, cast_slice_mut(out));
    }
    let mut reals = [0.0; STEP_LEN];
    for (bytes, out) in bytes.chunks(STEP_LEN * dtype.size()).zip(out.chunks_mut(STEP_LEN)) {
        to_f64(level, dtype, bytes, &mut reals[..out.len()]);
        convert(cast_slice(&reals), out, Complex::real);
    }
}

/// Writes `values` as native-endian f64s, f32s or booleans. `out` need not be aligned.
#[inline(always)]
pub(super) fn store(dtype: DType, values: impl Iterator<Item = f64>, out: &mut [u8]) {
    match dtype {
        DType::F64 => {
            for (target, value) in out.as_chunks_mut().0.iter_mut().zip(values) {
                *target = value.to_ne_bytes();
            }
        }
        DType::F32 => {
            for (target, value) in out.as_chunks_mut().0.iter_mut().zip(values) {
                *target = (value as f32).to_ne_bytes();
            }
        }
        DType::Bool => {
            for (target, value) in out.iter_mut().zip(values) {
                *target = u8::from(value != 0.0);
            }
        }
        _ => unreachable!("computed tensors are f64, f32 or bool, not {dtype}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_f16_is_decoded_alike_on_every_level() {
        let halves: Vec<u16> = (0..=u16::MAX).chain(1..8).collect();
        for level in [Level::baseline(), Level::new()] {
            let mut decoded = vec![0.0; halves.len()];
            to_f32(level, DType::F16, cast_slice(&halves), &mut decoded);
            for (&bits, value) in halves.iter().zip(decoded) {
                let wanted = half::f16::from_bits(bits).to_f32();
                assert!(
                    value.to_bits() == wanted.to_bits() || value.is_nan() && wanted.is_nan(),
                    "{bits:#x}"
                );
            }
        }
    }

    #[test]
    fn small_floats_end_where_their_definitions_say() {
        let value = |dtype, byte: usize| f64::from(small_float_values(dtype)[byte]);
        let fp4: Vec<_> = (0..16).map(|nibble| value(DType::F4E2M1, nibble)).collect();
        assert_eq!(fp4[..8], [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0]);
        assert_eq!(fp4[8..], [-0.0, -0.5, -1.0, -1.5, -2.0, -3.0, -4.0, -6.0]);
        for (dtype, bytes, values) in [
            (DType::F8E4M3Fnuz, [1, 0x40, 0xff], [power_of_two(-10), 1.0, -240.0]),
            (DType::F8E5M2Fnuz, [1, 0x40, 0x7f], [power_of_two(-17), 1.0, 57344.0]),
            (DType::E8M0, [0, 127, 254], [power_of_two(-127), 1.0, power_of_two(127)]),
        ] {
            assert_eq!(bytes.map(|byte| value(dtype, byte)), values, "{dtype}");
            let nans: Vec<_> = (0..256).filter(|&byte| value(dtype, byte).is_nan()).collect();
            assert_eq!(nans, [if dtype == DType::E8M0 { 0xff } else { 0x80 }], "{dtype}");
        }
    }
}

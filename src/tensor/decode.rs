//! From native-endian bytes to the floats that the kernels work on.

use std::sync::LazyLock;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use half::slice::HalfFloatSliceExt;

use super::{Complex, DType, FloatFormat, power_of_two};
use crate::simd::dispatch;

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

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    fn widen_halves_f16c(_avx2: Avx2, halves: &[[u8; 16]], out: &mut [[f32; 8]]) {
        for (out, &halves) in out.iter_mut().zip(halves) {
            *out = bytemuck::cast(std::arch::x86_64::_mm256_cvtph_ps(bytemuck::cast(halves)));
        }
    }
);

/// On x86, `half` makes a call for every eight values, which costs as much as all the statistics.
fn widen_halves(bytes: &[u8], out: &mut [f32]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = fearless_simd::Level::new().as_avx2().filter(|_| out.len().is_multiple_of(8)) {
        return widen_halves_f16c(avx2, bytes.as_chunks().0, out.as_chunks_mut().0);
    }
    cast_slice::<_, half::f16>(bytes).convert_to_f32_slice(out);
}

/// Decodes aligned `bytes`; a complex number gives its modulus.
/// Inlined, so that the loops use the caller's instruction set.
#[inline(always)]
pub(crate) fn to_f32(dtype: DType, bytes: &[u8], out: &mut [f32]) {
    match dtype {
        DType::F64 => convert(bytes, out, |value: f64| value as f32),
        DType::F32 => out.copy_from_slice(cast_slice(bytes)),
        DType::F16 => widen_halves(bytes, out),
        DType::Bf16 => convert(bytes, out, |bits: u16| f32::from_bits(u32::from(bits) << 16)),
        DType::F8E4M3
        | DType::F8E5M2
        | DType::F8E4M3Fnuz
        | DType::F8E5M2Fnuz
        | DType::E8M0
        | DType::F4E2M1 => {
            let table = small_float_values(dtype);
            convert(bytes, out, |byte: u8| table[usize::from(byte)]);
        }
        DType::C64 => convert(bytes, out, |parts: [f32; 2]| Complex::from(parts).modulus() as f32),
        DType::C128 => convert(bytes, out, |value: Complex| value.modulus() as f32),
        DType::I4 => convert(bytes, out, |byte: u8| f32::from(signed_nibble(byte))),
        DType::U4 => convert(bytes, out, |byte: u8| f32::from(byte & 0xf)),
        DType::I8 => convert::<i8, _>(bytes, out, f32::from),
        DType::I16 => convert::<i16, _>(bytes, out, f32::from),
        DType::I32 => convert(bytes, out, |value: i32| value as f32),
        DType::I64 => convert(bytes, out, |value: i64| value as f32),
        DType::U8 => convert::<u8, _>(bytes, out, f32::from),
        DType::U16 => convert::<u16, _>(bytes, out, f32::from),
        DType::U32 => convert(bytes, out, |value: u32| value as f32),
        DType::U64 => convert(bytes, out, |value: u64| value as f32),
        DType::Bool => convert(bytes, out, |byte: u8| f32::from(byte.min(1))),
    }
}

/// As [`to_f32`]. Only 64-bit integers beyond 2^53 are rounded.
#[inline(always)]
pub(crate) fn to_f64(dtype: DType, bytes: &[u8], out: &mut [f64]) {
    match dtype {
        DType::F64 => out.copy_from_slice(cast_slice(bytes)),
        DType::F32 => convert::<f32, _>(bytes, out, f64::from),
        DType::C64 => convert(bytes, out, |parts: [f32; 2]| Complex::from(parts).modulus()),
        DType::C128 => convert(bytes, out, Complex::modulus),
        DType::I32 => convert::<i32, _>(bytes, out, f64::from),
        DType::U32 => convert::<u32, _>(bytes, out, f64::from),
        DType::I64 => convert(bytes, out, |value: i64| value as f64),
        DType::U64 => convert(bytes, out, |value: u64| value as f64),
        _ => {
            let mut narrow = [0.0; 256];
            for (bytes, out) in bytes.chunks(narrow.len() * dtype.size()).zip(out.chunks_mut(narrow.len())) {
                to_f32(dtype, bytes, &mut narrow[..out.len()]);
                convert::<f32, _>(cast_slice(&narrow), out, f64::from);
            }
        }
    }
}

/// As [`to_f64`], for a caller that has not chosen an instruction set.
pub(crate) fn to_f64_quickly(dtype: DType, bytes: &[u8], out: &mut [f64]) {
    dispatch!(fearless_simd::Level::new(), _ => to_f64(dtype, bytes, out));
}

/// As [`to_f64`], with both parts. A real value has an imaginary part of 0.
#[inline(always)]
pub(crate) fn to_complex(dtype: DType, bytes: &[u8], out: &mut [Complex]) {
    if dtype.is_complex() {
        return to_f64(dtype.part(), bytes, cast_slice_mut(out));
    }
    let mut reals = [0.0; 256];
    for (bytes, out) in bytes.chunks(reals.len() * dtype.size()).zip(out.chunks_mut(reals.len())) {
        to_f64(dtype, bytes, &mut reals[..out.len()]);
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

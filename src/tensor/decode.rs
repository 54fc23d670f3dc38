//! From native-endian bytes to the floats that the kernels work on.

use std::sync::LazyLock;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use half::slice::HalfFloatSliceExt;

use super::{DType, FloatFormat};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// Reusable bytes, aligned for any element type and any vector load.
#[derive(Default)]
pub(crate) struct Buffer(Vec<CacheLine>);

impl Buffer {
    /// The first `len` elements, with whatever they held before.
    pub fn slice_mut<T: Pod>(&mut self, len: usize) -> &mut [T] {
        let lines = (len * size_of::<T>()).div_ceil(64);
        if self.0.len() < lines {
            self.0.resize(lines, CacheLine([0; 64]));
        }
        &mut cast_slice_mut(&mut self.0)[..len]
    }
}

/// The bit pattern of element `at`.
pub(crate) fn bits(dtype: DType, bytes: &[u8], at: usize) -> u64 {
    match dtype.size() {
        1 => bytes[at].into(),
        2 => u16::from_ne_bytes(bytes.as_chunks().0[at]).into(),
        4 => u32::from_ne_bytes(bytes.as_chunks().0[at]).into(),
        _ => u64::from_ne_bytes(bytes.as_chunks().0[at]),
    }
}

fn byte_table(format: FloatFormat) -> [f32; 256] {
    std::array::from_fn(|byte| format.decode_byte(byte as u8) as f32)
}

static E4M3: LazyLock<[f32; 256]> = LazyLock::new(|| byte_table(FloatFormat::E4M3));
static E5M2: LazyLock<[f32; 256]> = LazyLock::new(|| byte_table(FloatFormat::E5M2));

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

/// Decodes aligned `bytes`. Inlined, so that the loops use the caller's instruction set.
#[inline(always)]
pub(crate) fn to_f32(dtype: DType, bytes: &[u8], out: &mut [f32]) {
    match dtype {
        DType::F64 => convert(bytes, out, |value: f64| value as f32),
        DType::F32 => out.copy_from_slice(cast_slice(bytes)),
        DType::F16 => widen_halves(bytes, out),
        DType::Bf16 => convert(bytes, out, |bits: u16| f32::from_bits(u32::from(bits) << 16)),
        DType::F8E4M3 | DType::F8E5M2 => {
            let table = if dtype == DType::F8E4M3 { &*E4M3 } else { &*E5M2 };
            convert(bytes, out, |byte: u8| table[usize::from(byte)]);
        }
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

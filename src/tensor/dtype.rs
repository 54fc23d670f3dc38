//! Element types.

use std::fmt;
use std::str::FromStr;

use super::FloatFormat;
use crate::error::{Error, error};
use crate::text::joined;

/// The type of a tensor's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DType {
    /// IEEE 754 binary64.
    F64,
    /// IEEE 754 binary32.
    F32,
    /// IEEE 754 binary16.
    F16,
    /// bfloat16: the upper half of an f32.
    Bf16,
    /// The 8-bit float with 3 fraction bits, no Inf, and 448 as its largest value.
    F8E4M3,
    /// The 8-bit float with 2 fraction bits: the upper half of an f16.
    F8E5M2,
    /// Signed, 8 bits.
    I8,
    /// Signed, 16 bits.
    I16,
    /// Signed, 32 bits.
    I32,
    /// Signed, 64 bits.
    I64,
    /// Unsigned, 8 bits.
    U8,
    /// Unsigned, 16 bits.
    U16,
    /// Unsigned, 32 bits.
    U32,
    /// Unsigned, 64 bits.
    U64,
    /// One byte, true unless it is zero.
    Bool,
    /// A complex number: two f32s, the real part first.
    C64,
    /// A complex number: two f64s, the real part first.
    C128,
    /// The 8-bit float with 3 fraction bits, no Inf, no −0, and 240 as its largest value.
    F8E4M3Fnuz,
    /// The 8-bit float with 2 fraction bits, no Inf and no −0.
    F8E5M2Fnuz,
    /// A power of two from 2^−127 to 2^127, or NaN: the scale of the MX formats.
    E8M0,
    /// The 4-bit float with 1 fraction bit, no NaN, no Inf, and 6 as its largest value.
    F4E2M1,
    /// Signed, 4 bits.
    I4,
    /// Unsigned, 4 bits.
    U4,
}

use DType::*;

/// Each type with its name, then the names that NumPy and PyTorch users type. In the order of the enum.
const NAMES: [(DType, &[&str]); 23] = [
    (F64, &["f64", "float64", "fp64", "double"]),
    (F32, &["f32", "float32", "fp32"]),
    (F16, &["f16", "float16", "fp16", "half"]),
    (Bf16, &["bf16", "bfloat16"]),
    (F8E4M3, &["f8e4m3", "float8_e4m3fn", "e4m3"]),
    (F8E5M2, &["f8e5m2", "float8_e5m2", "e5m2"]),
    (I8, &["i8", "int8"]),
    (I16, &["i16", "int16"]),
    (I32, &["i32", "int32"]),
    (I64, &["i64", "int64"]),
    (U8, &["u8", "uint8"]),
    (U16, &["u16", "uint16"]),
    (U32, &["u32", "uint32"]),
    (U64, &["u64", "uint64"]),
    (Bool, &["bool"]),
    (C64, &["c64", "complex64", "cfloat"]),
    (C128, &["c128", "complex128", "cdouble"]),
    (F8E4M3Fnuz, &["f8e4m3fnuz", "float8_e4m3fnuz", "e4m3fnuz"]),
    (F8E5M2Fnuz, &["f8e5m2fnuz", "float8_e5m2fnuz", "e5m2fnuz"]),
    (E8M0, &["e8m0", "float8_e8m0fnu", "f8e8m0", "ue8m0"]),
    (F4E2M1, &["f4e2m1", "float4_e2m1fn", "e2m1", "fp4"]),
    (I4, &["i4", "int4"]),
    (U4, &["u4", "uint4"]),
];

impl DType {
    /// The largest [`Self::size`].
    pub(crate) const MAX_SIZE: usize = 16;

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|&(dtype, _)| dtype)
    }

    /// The bytes of one element in a tensor. A 4-bit element has a byte to itself there, however its
    /// file packs it.
    pub(crate) fn size(self) -> usize {
        match self {
            C128 => 16,
            F64 | I64 | U64 | C64 => 8,
            F32 | I32 | U32 => 4,
            F16 | Bf16 | I16 | U16 => 2,
            F8E4M3 | F8E5M2 | F8E4M3Fnuz | F8E5M2Fnuz | E8M0 | F4E2M1 | I8 | U8 | I4 | U4 | Bool => 1,
        }
    }

    /// The bits that one element needs.
    pub(crate) fn bits(self) -> u32 {
        if self.is_nibble() { 4 } else { 8 * self.size() as u32 }
    }

    pub(crate) fn is_nibble(self) -> bool {
        matches!(self, F4E2M1 | I4 | U4)
    }

    pub(crate) fn is_complex(self) -> bool {
        matches!(self, C64 | C128)
    }

    /// The type of each part of a complex number. A real type is its own.
    pub(crate) fn part(self) -> Self {
        match self {
            C64 => F32,
            C128 => F64,
            real => real,
        }
    }

    /// The format of a float, or of each part of a complex number.
    pub(crate) fn float(self) -> Option<FloatFormat> {
        match self {
            F64 | C128 => Some(FloatFormat::F64),
            F32 | C64 => Some(FloatFormat::F32),
            F16 => Some(FloatFormat::F16),
            Bf16 => Some(FloatFormat::BF16),
            F8E4M3 => Some(FloatFormat::E4M3),
            F8E5M2 => Some(FloatFormat::E5M2),
            F8E4M3Fnuz => Some(FloatFormat::E4M3_FNUZ),
            F8E5M2Fnuz => Some(FloatFormat::E5M2_FNUZ),
            E8M0 => Some(FloatFormat::E8M0),
            F4E2M1 => Some(FloatFormat::E2M1),
            I4 | I8 | I16 | I32 | I64 | U4 | U8 | U16 | U32 | U64 | Bool => None,
        }
    }

    /// Complex types count as floats.
    pub(crate) fn is_float(self) -> bool {
        self.float().is_some()
    }

    /// Whether it is a float of 8 bits or fewer.
    pub(crate) fn is_small_float(self) -> bool {
        self.is_float() && self.size() == 1
    }

    pub(crate) fn is_integer(self) -> bool {
        !self.is_float() && self != Bool
    }

    pub(crate) fn is_signed_integer(self) -> bool {
        matches!(self, I4 | I8 | I16 | I32 | I64)
    }

    /// A float's include its leading bit, and an integer's leave out its sign.
    pub(crate) fn significand_bits(self) -> u32 {
        match self.float() {
            Some(format) => format.fraction_bits + 1,
            None if self == Bool => 1,
            None if self.is_signed_integer() => self.bits() - 1,
            None => self.bits(),
        }
    }

    /// Whether an f32 holds every value of this type, or every part of one, exactly.
    pub(crate) fn fits_f32(self) -> bool {
        self.significand_bits() <= f32::MANTISSA_DIGITS
    }

    /// The distance between neighbouring values around `value`.
    pub(crate) fn step_at(self, value: f64) -> f64 {
        self.float().map_or(1.0, |format| format.step_at(value))
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(NAMES[*self as usize].1[0])
    }
}

impl FromStr for DType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_ascii_lowercase();
        let name = name.trim_start_matches("torch.").trim_start_matches("np.");
        let found = NAMES.iter().find(|(_, names)| names.contains(&name));
        found
            .map(|&(dtype, _)| dtype)
            .ok_or_else(|| error!("`{text}` is not a dtype; use one of {}", joined(Self::all(), " ")))
    }
}

impl serde::Serialize for DType {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

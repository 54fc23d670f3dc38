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
}

use DType::*;

/// Each type with its name, then the names that NumPy and PyTorch users type.
const NAMES: [(DType, &[&str]); 15] = [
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
];

impl DType {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|&(dtype, _)| dtype)
    }

    pub(crate) fn size(self) -> usize {
        match self {
            F64 | I64 | U64 => 8,
            F32 | I32 | U32 => 4,
            F16 | Bf16 | I16 | U16 => 2,
            F8E4M3 | F8E5M2 | I8 | U8 | Bool => 1,
        }
    }

    pub(crate) fn float(self) -> Option<FloatFormat> {
        match self {
            F64 => Some(FloatFormat::F64),
            F32 => Some(FloatFormat::F32),
            F16 => Some(FloatFormat::F16),
            Bf16 => Some(FloatFormat::BF16),
            F8E4M3 => Some(FloatFormat::E4M3),
            F8E5M2 => Some(FloatFormat::E5M2),
            _ => None,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        self.float().is_some()
    }

    pub(crate) fn is_integer(self) -> bool {
        !self.is_float() && self != Bool
    }

    pub(crate) fn significand_bits(self) -> u32 {
        match self {
            Bool => 1,
            I8 | I16 | I32 | I64 => 8 * self.size() as u32 - 1,
            _ => self.float().map_or(8 * self.size() as u32, |format| format.fraction_bits + 1),
        }
    }

    /// Whether an f32 holds every value of this type exactly.
    pub(crate) fn fits_f32(self) -> bool {
        self.significand_bits() <= 24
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

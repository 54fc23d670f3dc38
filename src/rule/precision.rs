//! Arithmetic that is narrower than its dtype on purpose.

use std::fmt;
use std::str::FromStr;

use crate::choice::by_name;
use crate::error::Error;

/// The precision in which actual was meant to be computed. It guides the diagnosis, never the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    Tf32,
    F16,
    Bf16,
    Fp8,
    Int8,
    Int4,
}

impl Precision {
    pub const ALL: &[Self] = &[Self::Tf32, Self::F16, Self::Bf16, Self::Fp8, Self::Int8, Self::Int4];

    /// With the leading bit, as [`DType::significand_bits`](crate::DType) counts them. fp8 is e4m3.
    ///
    /// Integer codes are scaled to the largest of their values, so a typical one leaves two bits unused.
    pub fn significand_bits(self) -> u32 {
        match self {
            Self::Tf32 | Self::F16 => 11,
            Self::Bf16 => 8,
            Self::Fp8 => 4,
            Self::Int8 => 6,
            Self::Int4 => 2,
        }
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Tf32 => "tf32",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::Fp8 => "fp8",
            Self::Int8 => "int8",
            Self::Int4 => "int4",
        })
    }
}

impl FromStr for Precision {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        by_name(Self::ALL, "precision", text)
    }
}

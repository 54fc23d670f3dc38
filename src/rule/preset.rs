//! The NNAPI fuzzer's named sets of thresholds.

use std::fmt;
use std::str::FromStr;

use crate::choice::by_name;
use crate::error::Error;

/// One of the NNAPI fuzzer's sets of thresholds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Preset {
    /// For operations that only move data.
    Strict,
    /// For operations with a little arithmetic.
    #[default]
    Medium,
    /// For operations that accumulate, such as convolutions.
    Relaxed,
    /// For graphs of a few operations.
    SmallGraph,
    /// For graphs of many operations.
    LargeGraph,
}

/// A preset's thresholds for one kind of dtype.
pub(super) struct Accuracy {
    pub atol: f64,
    pub rtol: f64,
    pub bias: f64,
    pub mse: f64,
}

impl Preset {
    pub(crate) const ALL: &[Self] =
        &[Self::Strict, Self::Medium, Self::Relaxed, Self::SmallGraph, Self::LargeGraph];

    pub(super) fn for_f32(self) -> Accuracy {
        match self {
            Self::Strict => Accuracy { atol: 1e-6, rtol: 1e-6, bias: 1e-7, mse: 1e-10 },
            Self::Medium => Accuracy { atol: 1e-5, rtol: 1e-5, bias: 1e-6, mse: 1e-8 },
            Self::Relaxed => Accuracy { atol: 1e-3, rtol: 1e-3, bias: 2e-5, mse: 1e-7 },
            Self::SmallGraph => Accuracy { atol: 1e-2, rtol: 1e-2, bias: 2e-5, mse: 1e-7 },
            Self::LargeGraph => Accuracy { atol: 1e-1, rtol: 1e-1, bias: 1e-2, mse: 1e-4 },
        }
    }

    pub(super) fn for_f16(self) -> Accuracy {
        match self {
            Self::Strict => Accuracy { atol: 1e-3, rtol: 1e-3, bias: 1e-4, mse: 1e-8 },
            Self::Medium => Accuracy { atol: 1e-2, rtol: 1e-2, bias: 1e-3, mse: 1e-6 },
            Self::Relaxed | Self::SmallGraph => Accuracy { atol: 1.0, rtol: 1.0, bias: 5e-3, mse: 1e-4 },
            Self::LargeGraph => Accuracy { atol: 1.0, rtol: 1.0, bias: 1e-1, mse: 5e-2 },
        }
    }

    /// For integers of 8 and 16 bits.
    pub(super) fn for_codes(self) -> Accuracy {
        match self {
            Self::Strict => Accuracy { atol: 1.0, rtol: 0.0, bias: 0.1, mse: 0.1 },
            Self::Medium => Accuracy { atol: 2.0, rtol: 0.0, bias: 0.5, mse: 0.5 },
            Self::Relaxed => Accuracy { atol: 10.0, rtol: 0.0, bias: 1.5, mse: 1.5 },
            Self::SmallGraph | Self::LargeGraph => Accuracy { atol: 12.0, rtol: 0.0, bias: 2.0, mse: 2.0 },
        }
    }
}

impl fmt::Display for Preset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Strict => "strict",
            Self::Medium => "medium",
            Self::Relaxed => "relaxed",
            Self::SmallGraph => "small-graph",
            Self::LargeGraph => "large-graph",
        })
    }
}

impl FromStr for Preset {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        by_name(Self::ALL, "preset", text)
    }
}

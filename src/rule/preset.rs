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

impl Preset {
    pub(crate) const ALL: &[Self] =
        &[Self::Strict, Self::Medium, Self::Relaxed, Self::SmallGraph, Self::LargeGraph];

    /// atol, rtol, bias and MSE for f32, for f16, and for 8 and 16-bit integers.
    pub(super) fn columns(self) -> [[f64; 4]; 3] {
        match self {
            Self::Strict => [[1e-6, 1e-6, 1e-7, 1e-10], [1e-3, 1e-3, 1e-4, 1e-8], [1.0, 0.0, 0.1, 0.1]],
            Self::Medium => [[1e-5, 1e-5, 1e-6, 1e-8], [1e-2, 1e-2, 1e-3, 1e-6], [2.0, 0.0, 0.5, 0.5]],
            Self::Relaxed => [[1e-3, 1e-3, 2e-5, 1e-7], [1.0, 1.0, 5e-3, 1e-4], [10.0, 0.0, 1.5, 1.5]],
            Self::SmallGraph => [[1e-2, 1e-2, 2e-5, 1e-7], [1.0, 1.0, 5e-3, 1e-4], [12.0, 0.0, 2.0, 2.0]],
            Self::LargeGraph => [[1e-1, 1e-1, 1e-2, 1e-4], [1.0, 1.0, 1e-1, 5e-2], [12.0, 0.0, 2.0, 2.0]],
        }
    }
}

impl fmt::Display for Preset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["strict", "medium", "relaxed", "small-graph", "large-graph"][*self as usize])
    }
}

impl FromStr for Preset {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        by_name(Self::ALL, "preset", text)
    }
}

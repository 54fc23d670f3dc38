//! The kinds of finding. Their names are part of the JSON.

use std::fmt;

/// Declares the enum, its names and the list that the tests run through, so that none can miss a kind.
macro_rules! kinds {
    ($($kind:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) enum FindingKind {
            $($kind,)*
        }

        impl FindingKind {
            #[cfg(test)]
            pub const ALL: &[Self] = &[$(Self::$kind,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }
        }
    };
}

kinds! {
    NonFinite = "non-finite",
    Unwritten = "unwritten",
    Permuted = "permuted",
    Shifted = "shifted",
    Moved = "moved",
    Reordered = "reordered",
    Negated = "negated",
    Wrapped = "wrapped",
    RoundingBias = "rounding-bias",
    Scaled = "scaled",
    Offset = "offset",
    Curve = "curve",
    Filtered = "filtered",
    Triangle = "triangle",
    Tail = "tail",
    Periodic = "periodic",
    Slice = "slice",
    Tile = "tile",
    Intact = "intact",
    Trend = "trend",
    LowRank = "low-rank",
    Outliers = "outliers",
    Gross = "gross",
    Boundary = "boundary",
    LostBits = "lost-bits",
    LastBit = "last-bit",
    Precision = "precision",
    NearZero = "near-zero",
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl serde::Serialize for FindingKind {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

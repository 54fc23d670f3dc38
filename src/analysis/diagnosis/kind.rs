//! The kinds of finding. Their names are part of the JSON.

use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum FindingKind {
    NonFinite,
    Unwritten,
    Permuted,
    Shifted,
    Moved,
    Reordered,
    Negated,
    Wrapped,
    RoundingBias,
    Scaled,
    Offset,
    Curve,
    Triangle,
    Tail,
    Periodic,
    Slice,
    Tile,
    Intact,
    Trend,
    LowRank,
    Outliers,
    #[default]
    Gross,
    LostBits,
    LastBit,
    Precision,
    NearZero,
}

impl FindingKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::NonFinite => "non-finite",
            Self::Unwritten => "unwritten",
            Self::Permuted => "permuted",
            Self::Shifted => "shifted",
            Self::Moved => "moved",
            Self::Reordered => "reordered",
            Self::Negated => "negated",
            Self::Wrapped => "wrapped",
            Self::RoundingBias => "rounding-bias",
            Self::Scaled => "scaled",
            Self::Offset => "offset",
            Self::Curve => "curve",
            Self::Triangle => "triangle",
            Self::Tail => "tail",
            Self::Periodic => "periodic",
            Self::Slice => "slice",
            Self::Tile => "tile",
            Self::Intact => "intact",
            Self::Trend => "trend",
            Self::LowRank => "low-rank",
            Self::Outliers => "outliers",
            Self::Gross => "gross",
            Self::LostBits => "lost-bits",
            Self::LastBit => "last-bit",
            Self::Precision => "precision",
            Self::NearZero => "near-zero",
        }
    }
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

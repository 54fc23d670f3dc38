//! Reasons to doubt a verdict. They never change it.

use serde::Serialize;

/// A reason to doubt a verdict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Warning {
    /// Such as `blind-spot` or `beyond-harness`. `docs/ci.md` lists them all.
    pub kind: &'static str,
    /// What was seen, in a sentence.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WarningKind {
    /// The rule passed elements that it cannot see.
    BlindSpot,
    /// The real harness does not take these dtypes.
    BeyondHarness,
    /// The operands do not give expected's decisions.
    Operands,
    /// An all-zero output would pass.
    Vacuous,
    /// The budget excuses an error far beyond the noise.
    ExcusedOutlier,
    /// The bound is below one representable step.
    UnderOneStep,
    /// A tolerance would cover what looks like a bug.
    Systematic,
    /// A tolerance would cover errors that may not be noise.
    Unexplained,
    /// The runs' needs have too heavy a tail for a fixed tolerance.
    HeavyTail,
    /// Text holds too few digits for the tolerance.
    Digits,
    /// A whole-tensor figure passes, and other evidence says otherwise.
    LooseFigure,
    /// Logits differ by a shift for each row, which changes no probability.
    RowShift,
    /// The mask holds 0 and −Inf, and so keeps the elements that it was meant to hide.
    AdditiveMask,
}

impl WarningKind {
    fn name(self) -> &'static str {
        match self {
            Self::BlindSpot => "blind-spot",
            Self::BeyondHarness => "beyond-harness",
            Self::Operands => "operands",
            Self::Vacuous => "vacuous",
            Self::ExcusedOutlier => "excused-outlier",
            Self::UnderOneStep => "under-one-step",
            Self::Systematic => "systematic",
            Self::Unexplained => "unexplained",
            Self::HeavyTail => "heavy-tail",
            Self::Digits => "digits",
            Self::LooseFigure => "loose-figure",
            Self::RowShift => "row-shift",
            Self::AdditiveMask => "additive-mask",
        }
    }
}

impl Warning {
    pub(crate) fn new(kind: WarningKind, text: String) -> Self {
        Self { kind: kind.name(), text }
    }

    pub(crate) fn is(&self, kind: WarningKind) -> bool {
        self.kind == kind.name()
    }
}

//! What a rule makes of one element.

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ruling {
    Match,
    /// Passes, but only because the rule cannot see the error. The report warns with this reason.
    Unchecked(&'static str),
    /// Counts against the budget.
    Mismatch,
    /// Counted apart from the mismatches. Only a custom rule gives it.
    HardFailure,
}

impl Ruling {
    pub fn matching(matches: bool) -> Self {
        if matches { Self::Match } else { Self::Mismatch }
    }

    pub fn fails(self) -> bool {
        matches!(self, Self::Mismatch | Self::HardFailure)
    }
}

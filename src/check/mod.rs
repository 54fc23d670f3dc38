//! From counts and statistics to checks and a verdict. A check with a limit is one file in `limited/`.

mod doubts;
mod judged;
mod limited;
pub(crate) mod logits;
mod measurements;
pub(crate) mod outcome;
mod signal;
mod verdict;
mod warning;

pub(crate) use judged::{Judged, JudgedPair};
pub(crate) use limited::limited_check;
pub(crate) use measurements::{Measurements, References, measure_beside};
pub use outcome::{Applied, Check, ErrorEntry, Flips, Logits, Peak, Ratios, Report, Side, TensorReport};
pub(crate) use outcome::{CheckKind, Role};
pub(crate) use signal::Signal;
pub(crate) use verdict::{fixed_checks, verdict};
pub use warning::Warning;
pub(crate) use warning::WarningKind;

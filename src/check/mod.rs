//! From counts and statistics to checks and a verdict. A check with a limit is one file in `limited/`.

mod judged;
mod limited;
mod measurements;
pub(crate) mod outcome;
mod verdict;
mod warning;

pub(crate) use judged::{Judged, JudgedPair};
pub(crate) use limited::limited_check;
pub(crate) use measurements::{Measurements, References, measure_beside};
pub(crate) use outcome::CheckKind;
pub use outcome::{Applied, Check, Flips, Peak, Ratios, Report, Side, TensorReport};
pub(crate) use verdict::{fixed_checks, verdict};
pub use warning::Warning;
pub(crate) use warning::WarningKind;

//! The one pipeline: an entry becomes a [`ScannedPair`], which reports, explains and tunes.
//!
//! The command line, the screen, its exports and the library all ask here, so they cannot disagree.

#[cfg(feature = "cli")]
mod causes;
#[cfg(feature = "cli")]
mod examine;
#[cfg(feature = "cli")]
mod listing;
mod origin;
mod ranking;
mod scanned;
#[cfg(feature = "cli")]
mod tune;
mod whole;

#[cfg(feature = "cli")]
pub(crate) use causes::Cause;
#[cfg(feature = "cli")]
pub(crate) use examine::{Decisions, Depth, DetailedReport, Examination, Extra};
#[cfg(feature = "cli")]
pub(crate) use listing::Listing;
pub(crate) use scanned::ScannedPair;
#[cfg(feature = "cli")]
pub(crate) use tune::Tuner;
pub(crate) use whole::{Recounts, check, report_of, require_figures, scan_all, scanner};

//! Compares two tensors exactly as your test harness would, and says where and by how much they differ.
//!
//! This is the core of the `closeup` terminal tool. Three things matter:
//!
//! - [`Criteria`] holds the [`Rule`] and its thresholds.
//! - [`compare`] takes two `ndarray` arrays or views, and [`compare_files`] two files or folders.
//! - [`Report`] is their result: what `closeup check` prints as text or as JSON.
//!
//! ```
//! use closeup::ndarray::array;
//! use closeup::{Criteria, Rule};
//!
//! let expected = array![[1.0_f32, 2.0], [3.0, 4.0]];
//! let actual = array![[1.0_f32, 3.0], [2.0, 4.5]];
//!
//! let criteria = Criteria::new().rule(Rule::Numpy).atol(0.1);
//! let report = closeup::compare(&expected, &actual.t(), &criteria)?;
//! assert!(!report.passed);
//! assert_eq!(report.tensors[0].mismatches, 1);
//! assert_eq!(report.tensors[0].max_abs.index, Some(vec![1, 1]));
//! # Ok::<(), closeup::Error>(())
//! ```
//!
//! In tests, use [`assert_close!`]. For a rule of your own, implement [`CustomRule`]. With
//! `default-features = false`, the crate builds without the terminal and command-line crates.

// The lower layers also serve the command line, and the full build checks them for dead code.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
mod analysis;
mod api;
mod check;
mod choice;
#[cfg(feature = "cli")]
mod cli;
mod engine;
mod error;
mod format;
#[cfg(all(feature = "cli", any(test, fuzzing)))]
pub mod fuzz;
#[cfg(feature = "cli")]
mod heatmap;
mod load;
mod parallel;
mod progress;
mod report;
mod rule;
#[cfg(feature = "cli")]
mod runner;
mod scan;
mod simd;
mod sort;
mod spec;
mod store;
#[cfg(feature = "cli")]
mod suite;
mod tensor;
mod text;
#[cfg(feature = "cli")]
mod tui;

#[doc(hidden)]
pub use api::{Spelling, assert_close_as, assert_close_at};
pub use api::{compare, compare_files, seed, shake};
pub use check::{
    Applied, Check, ErrorEntry, Flips, Logits, Peak, Ratios, Report, Side, TensorReport, Warning,
};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::run as run_cli;
pub use error::Error;
pub use load::Status;
pub use rule::{CustomRule, Judgement, Preset, Rule, Totals};
pub use spec::Criteria;
pub use tensor::{DType, Element, Value};
pub use {half, ndarray};

//! What "close enough" means: one file per harness, each reading like its definition.
//!
//! A rule is scalar code, and that code alone decides. To run on the SIMD scan it also describes an
//! [`Envelope`], which settles the elements that are clearly inside or clearly outside its bound.

mod custom;
mod envelope;
mod form;
mod harness;
mod kleidiai;
mod limits;
mod nnapi;
mod nnfw;
mod none;
mod numpy;
mod polygraphy;
mod precision;
mod preset;
mod registry;
mod resolved;
mod ruling;
mod standard;
mod threshold;
mod tolerances;
mod torch;
mod types;
mod ulp;

pub(crate) use custom::Custom;
pub use custom::{CustomRule, Judgement, Totals};
pub(crate) use envelope::{Band, Envelope, INTEGER_SHRINK, Line};
pub(crate) use form::Form;
pub(crate) use harness::Harness;
pub(crate) use limits::with_limits;
pub(crate) use nnapi::{MIN_KEPT, SKIP_ABOVE};
pub(crate) use precision::Precision;
pub use preset::Preset;
pub use registry::Rule;
pub(crate) use resolved::ResolvedCriteria;
pub(crate) use ruling::Ruling;
pub(crate) use threshold::{Domain, Limit, Threshold, Thresholds};
pub(crate) use tolerances::Tolerances;
pub(crate) use types::Types;
pub(crate) use ulp::{GOOGLETEST_ULPS, steps_between};

//! One file for each pattern. A new one needs a kind, a file here, a line below, and a fault in the tests.

mod affine;
mod clamp;
mod confined;
mod curve;
mod last_bit;
mod line;
mod low_rank;
mod moved;
mod near_zero;
mod negated;
mod non_finite;
mod outliers;
mod overflow;
pub(super) mod permuted;
mod precision;
mod reordered;
mod rounding_bias;
mod shifted;
mod slope;
mod trend;
mod triangle;
mod unwritten;
mod wrapped;

use super::evidence::Evidence;
use super::finding::Detection;
use crate::error::Result;

type Detect = fn(&Evidence) -> Result<Detection>;

/// What a detector looks at.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reads {
    /// Only the size of each error and its place, which complex numbers and booleans have too.
    Places,
    /// Real values, which it compares with others.
    Values,
    /// Real values, which it does arithmetic on.
    Numbers,
}

/// Tried in this order until one accounts for most of the error. The more a pattern says about the cause,
/// the earlier it stands.
pub(super) const FAULTS: &[(Reads, Detect)] = &[
    (Reads::Places, non_finite::detect),
    (Reads::Numbers, wrapped::detect),
    (Reads::Numbers, overflow::detect),
    (Reads::Numbers, clamp::detect),
    (Reads::Places, triangle::detect),
    (Reads::Values, unwritten::detect),
    (Reads::Values, permuted::detect),
    (Reads::Values, shifted::detect),
    (Reads::Numbers, negated::detect),
    (Reads::Numbers, affine::detect),
    (Reads::Numbers, rounding_bias::detect),
    (Reads::Numbers, slope::detect),
    (Reads::Numbers, moved::detect),
    (Reads::Numbers, reordered::detect),
    (Reads::Places, confined::detect),
    (Reads::Numbers, curve::detect),
    (Reads::Numbers, low_rank::detect),
    (Reads::Places, trend::detect),
    (Reads::Places, outliers::detect),
];

/// These describe errors that are known to be noise.
pub(super) const NOISES: &[Detect] = &[last_bit::detect, precision::detect, near_zero::detect];

pub(super) use last_bit::all_within_steps;

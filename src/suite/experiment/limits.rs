//! The figures that divide one answer from another.

use std::ops::RangeInclusive;

use super::measures::{Persistence, Response};
use crate::tensor::DType;

pub(super) const FEWEST_SHAKES: usize = 4;
/// Bugs have been seen to drift by up to 0.2, and rounding by 0.7 or more.
pub(super) const MOST_DRIFT_OF_FORMULA: f64 = 0.4;
pub(super) const LEAST_DRIFT_OF_ROUNDING: f64 = 0.6;
/// Rounding that is drawn afresh keeps about its size. Beyond this, the shake has made errors of its own.
const MOST_DRIFT_OF_ROUNDING: f64 = 8.0;
/// A formula's error under as much noise still keeps this share, by three standard errors.
const LEAST_KEPT_BY_FORMULA: f64 = 0.5;
/// Rounding keeps less than this, within two standard errors. A shake leaves some 16-bit inputs as they were.
const MOST_KEPT_BY_ROUNDING: f64 = 0.3;
/// A constant such as 0.1 or π is rounded too, and its error of a step or so stays under any shake.
pub(super) const MOST_STEPS_OF_CONSTANTS: f64 = 2.0;
/// The error of a correct kernel has been seen at up to 16 times the fine shake's spread. A factorisation rounds
/// each value more often.
pub(super) const MOST_SPREADS_OF_ROUNDING: f64 = 40.0;
/// Code that loses bits has been seen at 1,400 times and more.
pub(super) const LEAST_SPREADS_OF_LOSS: f64 = 150.0;
/// Of two opposite shakes, one takes at least half of the elements across an edge, which is 0.7 of their size.
const LEAST_SHARE_IN_JUMP: f64 = 0.6;
/// An error that the inputs' rounding explains is plain noise up to this many spreads and this many steps, if it
/// is within that many times the usual error too. Beyond that, the inputs are unusually sensitive.
pub(super) const MOST_SPREADS_OF_NOISE: f64 = 8.0;
pub(super) const MOST_STEPS_OF_NOISE: f64 = 32.0;
/// An error that falls to this share of itself has gone, and was not drawn afresh.
pub(super) const GONE: f64 = 0.05;
/// A statistic's sampling error is about as large as its answer to a shake of 100%, which redraws the inputs.
pub(super) const SAMPLING_ERRORS: RangeInclusive<f64> = 0.25..=30.0;

/// The steps that rounding reaches in a long sum. A 16-bit kernel sums in a wider type.
pub(super) fn steps_within_reach(dtype: Option<DType>) -> f64 {
    match dtype {
        Some(DType::F64) => 4096.0,
        Some(DType::F32) => 128.0,
        Some(_) => 4.0,
        None => 0.0,
    }
}

/// The steps that a table of rounded constants reaches. NumPy's own test of its FFT has some hundred of f64.
pub(super) fn steps_within_reach_of_tables(dtype: Option<DType>) -> f64 {
    match dtype {
        Some(DType::F64) => steps_within_reach(dtype),
        Some(DType::F32) => 16.0,
        _ => 0.0,
    }
}

impl Persistence {
    pub fn stays(self) -> bool {
        self.most_drift < MOST_DRIFT_OF_FORMULA || self.kept - 3.0 * self.kept_error > LEAST_KEPT_BY_FORMULA
    }

    pub fn keeps_a_part(self) -> bool {
        self.kept - 2.0 * self.kept_error > MOST_KEPT_BY_ROUNDING
    }

    pub fn is_drawn_afresh(self) -> bool {
        // A shake of two steps leaves some of a 16-bit sum's roundings as they were, so not every shake need show it.
        let has_changed = self.most_drift >= LEAST_DRIFT_OF_ROUNDING;
        has_changed && self.drift <= MOST_DRIFT_OF_ROUNDING && !self.stays() && !self.keeps_a_part()
    }
}

impl Response {
    /// Whether the side jumps by about `error` when the inputs move by a few steps.
    pub fn jumps(&self, error: f64) -> bool {
        self.farthest >= LEAST_SHARE_IN_JUMP * error
    }

    /// Whether rounding the inputs could move the side as far as `error`.
    pub fn explains(&self, error: f64) -> bool {
        error <= MOST_SPREADS_OF_ROUNDING * self.spread || self.jumps(error)
    }
}

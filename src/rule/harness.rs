//! What a rule has to say about itself.

use super::{Envelope, Form, Preset, Ruling, Threshold, Thresholds, Tolerances, Types};
use crate::tensor::Value;

/// A test harness's way of comparing. Booleans never reach it, nor do two NaNs once the user has
/// said what those mean.
pub(crate) trait Harness: Sync {
    fn formula(&self) -> &'static str {
        self.form().formula()
    }

    /// The thresholds that apply when the user gives none.
    fn defaults(&self, types: Types, preset: Preset) -> Thresholds;

    fn judge(&self, tolerances: &Tolerances, expected: Value, actual: Value) -> Ruling;

    /// Without an envelope, every element is judged by [`Self::judge`] and no block is ever skipped.
    fn envelope(&self, _tolerances: &Tolerances) -> Option<Envelope> {
        None
    }

    /// Whether the envelope also holds for 64-bit integers beyond its reach.
    fn envelope_covers_large_integers(&self) -> bool {
        true
    }

    fn form(&self) -> Form {
        Form::Sum
    }

    /// The thresholds of the element test.
    fn thresholds(&self) -> &'static [Threshold] {
        &[Threshold::Atol, Threshold::Rtol]
    }

    fn within_ratio(&self, tolerances: &Tolerances, mismatches: u64, elements: u64) -> bool {
        mismatches as f64 / elements as f64 <= tolerances.ratio
    }

    /// A limit on bias or MSE, as the harness stores it.
    fn stored_limit(&self, limit: f64) -> f64 {
        limit
    }

    /// Whether the real harness takes this pair of types.
    fn accepts(&self, _types: Types) -> bool {
        true
    }
}

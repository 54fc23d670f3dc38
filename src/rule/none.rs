//! No element test, for harnesses that judge by a whole-tensor figure. NaN and Inf must still agree.

use super::{
    Band, Envelope, Form, Harness, Preset, Ruling, Threshold, Thresholds, Tolerances, Types, standard,
};
use crate::tensor::{Value, power_of_two};

pub(super) struct None;

/// An atol beyond any error that the scan's lanes can hold.
const ANY_ERROR_EXPONENT: i32 = 100;

impl Harness for None {
    fn formula(&self) -> &'static str {
        "NaN and Inf agree"
    }

    fn thresholds(&self) -> &'static [Threshold] {
        &[]
    }

    fn defaults(&self, _: Types, _: Preset) -> Thresholds {
        Thresholds::default()
    }

    fn judge(&self, _: &Tolerances, expected: Value, actual: Value) -> Ruling {
        standard::non_finite(expected, actual).unwrap_or(Ruling::Match)
    }

    fn envelope(&self, tolerances: &Tolerances) -> Option<Envelope> {
        let any_error = power_of_two(ANY_ERROR_EXPONENT);
        let envelope = Band::new(Form::Sum, any_error, 0.0).envelope(tolerances)?;
        // A larger error is left to the scalar rule, which passes it too.
        Some(Envelope { reach: envelope.reach.min(any_error / 4.0), ..envelope })
    }
}

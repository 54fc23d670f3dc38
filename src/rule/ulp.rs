//! GoogleTest's `EXPECT_FLOAT_EQ`: at most so many representable steps apart, in the narrower type.

use super::{Envelope, Form, Harness, Knob, Knobs, Line, Preset, Ruling, Terms, Types};
use crate::tensor::{DType, Value};

pub(super) struct Ulp;

/// How many values of the narrower type lie from one side to the other. NaN has no place among them.
pub(crate) fn steps_between(types: Types, expected: Value, actual: Value) -> Option<u128> {
    let place = |value: Value| match types.narrower().float() {
        Some(format) => Some(value.round_to(format)).filter(|v| !v.is_nan()).map(|v| format.ordinal(v)),
        None if value.is_finite() => value.integer().or(Some(value.to_f64().round_ties_even() as i128)),
        None => None,
    };
    Some(place(expected)?.abs_diff(place(actual)?))
}

impl Harness for Ulp {
    fn formula(&self) -> &'static str {
        "steps from e to a ≤ ulps"
    }

    fn form(&self) -> Form {
        Form::Steps
    }

    fn knobs(&self) -> &'static [Knob] {
        &[Knob::Ulps]
    }

    fn defaults(&self, _: Types, _: Preset) -> Knobs {
        Knobs::default().with(Knob::Ulps, 4.0)
    }

    fn judge(&self, terms: &Terms, expected: Value, actual: Value) -> Ruling {
        match steps_between(terms.types, expected, actual) {
            Some(steps) if steps > terms.get(Knob::Ulps) as u128 => Ruling::Mismatch,
            Some(1..) if !expected.is_finite() || !actual.is_finite() => {
                Ruling::Blind("the largest finite value is one step from Inf")
            }
            steps => Ruling::matching(steps.is_some()),
        }
    }

    fn envelope(&self, terms: &Terms) -> Option<Envelope> {
        let count = Line { floor: terms.get(Knob::Ulps), ..Line::default() };
        let largest = terms.types.narrower().float().map_or(f64::from(1 << 22), |format| format.max / 2.0);
        let reach = Envelope::lane_reach(terms.types).min(largest);
        Some(Envelope { form: Form::Steps, inner: count, outer: count, reach, blind: None })
    }

    fn accepts(&self, types: Types) -> bool {
        types.expected == types.actual && matches!(types.actual, DType::F32 | DType::F64)
    }
}

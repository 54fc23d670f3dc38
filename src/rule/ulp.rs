//! GoogleTest's `EXPECT_FLOAT_EQ`: at most so many representable steps apart, in the narrower type.

use super::{Band, Envelope, Form, Harness, Line, Preset, Ruling, Threshold, Thresholds, Tolerances, Types};
use crate::tensor::{DType, Value};

pub(super) struct Ulp;

/// What `EXPECT_FLOAT_EQ` allows.
pub(crate) const GOOGLETEST_ULPS: u64 = 4;
/// Up to here, the kernel can round to whole numbers in f32 lanes.
const LARGEST_WHOLE: f64 = (1 << 22) as f64;

/// How many values of the narrower type lie from one side to the other. NaN has no place among them.
pub(crate) fn steps_between(types: Types, expected: Value, actual: Value) -> Option<u128> {
    if types.are_complex() {
        return complex_steps(types, expected, actual);
    }
    let place = |value: Value| match types.narrower().float() {
        Some(format) => Some(value.round_to(format)).filter(|v| !v.is_nan()).map(|v| format.ordinal(v)),
        None if value.is_finite() => value.integer().or(Some(value.to_f64().round_ties_even() as i128)),
        None => None,
    };
    Some(place(expected)?.abs_diff(place(actual)?))
}

/// Complex numbers have no order, so their distance is measured in the narrower type's steps at `|e|`.
fn complex_steps(types: Types, expected: Value, actual: Value) -> Option<u128> {
    if expected.equals(actual) {
        return Some(0);
    }
    let step = types.narrower().step_at(expected.to_f64().abs().min(f64::MAX));
    let steps = expected.distance(actual).to_f64() / step;
    (expected.is_finite() && actual.is_finite()).then(|| steps.ceil().max(1.0) as u128)
}

/// A step is between a half and a whole epsilon of `|e|`, so `ulps` of them lie between two rtols.
fn complex_envelope(tolerances: &Tolerances) -> Option<Envelope> {
    let narrower = tolerances.types.narrower();
    let atol = tolerances.ulps * narrower.step_at(0.0);
    let rtol = tolerances.ulps * narrower.float().map_or(0.0, |format| format.epsilon());
    let at_rtol = |rtol| Band::new(Form::Either, atol, rtol).envelope(tolerances);
    Some(Envelope { inner: at_rtol(rtol / 2.0)?.inner, ..at_rtol(rtol)? })
}

impl Harness for Ulp {
    fn form(&self) -> Form {
        Form::Steps
    }

    fn thresholds(&self) -> &'static [Threshold] {
        &[Threshold::Ulps]
    }

    fn defaults(&self, _: Types, _: Preset) -> Thresholds {
        Thresholds::default().with(Threshold::Ulps, GOOGLETEST_ULPS as f64)
    }

    fn judge(&self, tolerances: &Tolerances, expected: Value, actual: Value) -> Ruling {
        match steps_between(tolerances.types, expected, actual) {
            Some(steps) if steps > tolerances.ulps as u128 => Ruling::Mismatch,
            Some(1..) if !expected.is_finite() || !actual.is_finite() => {
                Ruling::Unchecked("the largest finite value is one step from Inf")
            }
            steps => Ruling::matching(steps.is_some()),
        }
    }

    fn envelope(&self, tolerances: &Tolerances) -> Option<Envelope> {
        if tolerances.types.are_complex() {
            return complex_envelope(tolerances);
        }
        // The kernel counts in the lanes' own bits, and e8m0's exponents go lower than f32's.
        if tolerances.types.narrower() == DType::E8M0 {
            return None;
        }
        let count = Line { floor: tolerances.ulps, ..Line::default() };
        let largest = tolerances.types.narrower().float().map_or(LARGEST_WHOLE, |format| format.max / 2.0);
        let reach = Envelope::lane_reach(tolerances.types).min(largest);
        Some(Envelope { form: Form::Steps, inner: count, outer: count, reach, blind: None })
    }

    fn accepts(&self, types: Types) -> bool {
        types.expected == types.actual && matches!(types.actual, DType::F32 | DType::F64)
    }
}

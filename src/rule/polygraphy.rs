//! NVIDIA Polygraphy's element-wise check: either threshold is enough, and NaN satisfies neither.

use super::numpy::is_in_numpy;
use super::{Band, Envelope, Form, Harness, Preset, Ruling, Thresholds, Tolerances, Types};
use crate::tensor::{DType, FloatFormat, Value};

pub(super) struct Polygraphy;

/// What Polygraphy divides by where expected is 0.
const ZERO_STAND_IN: f64 = f64::EPSILON;

fn working_format(types: Types) -> FloatFormat {
    if types.both(DType::fits_f32) && !types.are_whole() { FloatFormat::F32 } else { FloatFormat::F64 }
}

impl Harness for Polygraphy {
    fn form(&self) -> Form {
        Form::Either
    }

    fn defaults(&self, _: Types, _: Preset) -> Thresholds {
        Thresholds::tolerances(1e-5, 1e-5)
    }

    fn judge(&self, tolerances: &Tolerances, expected: Value, actual: Value) -> Ruling {
        let format = working_format(tolerances.types);
        let d = format.round(actual.minus(expected)).abs();
        let size = expected.to_f64().abs();
        let relative = format.round(d / if size == 0.0 { ZERO_STAND_IN } else { size });
        let is_within_atol = if tolerances.types.are_whole() {
            actual.within(expected, tolerances.atol)
        } else {
            d <= tolerances.atol
        };
        Ruling::matching(is_within_atol || relative <= tolerances.rtol)
    }

    fn envelope(&self, tolerances: &Tolerances) -> Option<Envelope> {
        let band = Band::new(Form::Either, tolerances.atol, tolerances.rtol)
            .computed_in(working_format(tolerances.types));
        band.with_slack(2.0 * tolerances.rtol * ZERO_STAND_IN).envelope(tolerances)
    }

    fn accepts(&self, types: Types) -> bool {
        types.both(is_in_numpy) && !types.are_complex()
    }
}

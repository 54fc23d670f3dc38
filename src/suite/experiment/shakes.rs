//! How hard to shake the inputs of an assertion.

use crate::analysis::Usage;
use crate::tensor::DType;

/// Enough to draw every rounding afresh, and too little to move a formula's error by much.
pub(super) const COARSE: f64 = 0.01;
/// For f64. It is far above the rounding of an f32 inside, and gentle enough for an ill-conditioned problem.
pub(super) const MIDDLE: f64 = 64.0 * f32::EPSILON as f64;
/// Where 1% is less than this many steps of the type, as for bf16, most inputs would not move.
const FEWEST_COARSE_STEPS: f64 = 2.0;
/// Each size of fine shake is this many times the one before.
pub(super) const GROWTH: f64 = 8.0;
/// A test such as `randn() + 1000` rounds the finest shakes away. Five sizes reach an offset of some thousands.
const SIZES_FROM_SIDES: usize = 5;
/// One step of the inputs, and the size above it.
const SIZES_FROM_INPUTS: usize = 2;

/// The distance between two values of a type at 1.
pub(super) fn step_of(dtype: DType) -> f64 {
    dtype.part().step_at(1.0)
}

/// The type whose rounding a run may have. Results in f32 from inputs in f64 have lost bits, and were not merely
/// widened, so they are held to the type that they have.
pub(super) fn float_type(usage: &Usage, input_step: Option<f64>) -> Option<DType> {
    let are_inputs_f64 = input_step == Some(step_of(DType::F64));
    if are_inputs_f64 { usage.types().narrower_float() } else { usage.float_type() }
}

/// Each is the most by which a float is moved, as a share of itself.
pub(crate) struct Shakes {
    pub coarse: f64,
    /// Ascending, and all below [`COARSE`].
    pub fine: Vec<f64>,
}

impl Shakes {
    /// For the members of one run, and one step of its narrowest input.
    pub fn new<'a>(members: impl Iterator<Item = &'a Usage>, input_step: Option<f64>) -> Self {
        let unknown = input_step.unwrap_or(step_of(DType::F32));
        let of_sides =
            members.map(|usage| (float_type(usage, input_step).map_or(unknown, step_of), SIZES_FROM_SIDES));
        let starts: Vec<_> = of_sides.chain(input_step.map(|step| (step, SIZES_FROM_INPUTS))).collect();
        let sizes_from =
            |&(step, count): &(f64, usize)| (0..count).map(move |nth| step * GROWTH.powi(nth as i32));
        let mut fine: Vec<_> = starts.iter().flat_map(sizes_from).filter(|&share| share < COARSE).collect();
        if starts.iter().any(|&(step, _)| step == step_of(DType::F64)) {
            fine.push(MIDDLE);
        }
        fine.sort_by(f64::total_cmp);
        fine.dedup();
        // An 8-bit type's step would be no shake, but another input.
        let widest_step =
            starts.iter().map(|(step, _)| *step).filter(|&step| step < COARSE).fold(0.0, f64::max);
        Self { coarse: COARSE.max(FEWEST_COARSE_STEPS * widest_step), fine }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_in_f32_are_held_to_f64_only_if_the_inputs_were_f64() {
        let widened = Usage {
            used: 2.0,
            catches: 1e-9,
            expected: DType::F64,
            actual: DType::F64,
            is_widened: true,
            smallest: 1.0,
            typical: 1.0,
            largest: 1.0,
            errors: Default::default(),
        };
        assert_eq!(float_type(&widened, None), Some(DType::F32));
        assert_eq!(float_type(&widened, Some(step_of(DType::F32))), Some(DType::F32));
        assert_eq!(float_type(&widened, Some(step_of(DType::F64))), Some(DType::F64));
    }
}

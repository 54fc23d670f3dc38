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

/// The narrower float type of a pair. Integers and booleans have none.
pub(super) fn float_type(usage: &Usage, input_step: Option<f64>) -> Option<DType> {
    // Results in f32 from inputs in f64 have lost bits, and were not merely widened.
    let is_widened = usage.is_widened && input_step != Some(step_of(DType::F64));
    let actual = if is_widened { DType::F32 } else { usage.actual };
    let floats = [usage.expected.part(), actual.part()].into_iter().filter(|dtype| dtype.is_float());
    floats.min_by_key(|dtype| dtype.significand_bits())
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

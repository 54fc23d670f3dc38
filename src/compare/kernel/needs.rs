//! The atol that a block needs at each of several rtols.

use fearless_simd::prelude::*;

use super::{Lane, masks, ordinary, splat, vectors};
use crate::rule::Form;

/// The need of equal values. It is below 0 because a rule's inner line starts there when atol is 0.
pub(crate) const NO_NEED: f32 = -1.0;
/// Errors this small may have underflowed in a rule that computes in f32, so no slope excuses them.
const UNDERFLOW: f64 = 1e-36;

/// Rounds up, since a need that is too low would pass a mismatch.
#[inline(always)]
fn ceiling(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) < value { nearest.next_up() } else { nearest }
}

/// Raises each of `needs` to cover this block at the matching one of `slopes`, which ascend.
/// Pairs beyond `reach` are left out; the result is the largest `|e|` or `d`, or Inf if any was left out.
#[inline(always)]
pub(crate) fn needs<S: Simd, L: Lane>(
    simd: S,
    (expected, actual): (&[L], &[L]),
    form: Form,
    reach: f64,
    slopes: &[f64],
    needs: &mut [f32],
    scratch: &mut [L],
) -> f32 {
    let (zero, reach, len) = (splat::<S, L>(simd, 0.0), splat::<S, L>(simd, reach), L::Vector::<S>::LEN);
    let (errors, sizes) = scratch[..2 * expected.len()].split_at_mut(expected.len());
    let (no_need, underflow) = (splat::<S, L>(simd, NO_NEED.into()), splat::<S, L>(simd, UNDERFLOW));
    let (mut largest, mut at) = (zero, 0);
    let [left_out] = masks(
        simd,
        expected,
        actual,
        #[inline(always)]
        |e, a| {
            let keep = ordinary(e, a, reach);
            let size = if form == Form::Symmetric { e.abs().max(a.abs()) } else { e.abs() };
            let (d, size) = (keep.select((a - e).abs(), zero), keep.select(size, zero));
            d.simd_eq(zero).select(no_need, d).store_slice(&mut errors[at..at + len]);
            size.store_slice(&mut sizes[at..at + len]);
            (largest, at) = (largest.max(d.max(size)), at + len);
            [!keep]
        },
    );

    // Four slopes share each load. Needs only fall as the slope rises, so once none is left the last one serves.
    let mut last = f32::INFINITY;
    for (slopes, needs) in slopes.chunks(4).zip(needs.chunks_mut(4)) {
        if last <= 0.0 {
            needs.iter_mut().for_each(|need| *need = need.max(last));
            continue;
        }
        let slopes: [L; 4] = std::array::from_fn(|i| L::nearest(slopes[i.min(slopes.len() - 1)]));
        let mut most = [no_need; 4];
        if form == Form::Sum {
            for (d, size) in vectors(simd, errors, sizes) {
                for (most, slope) in most.iter_mut().zip(slopes) {
                    *most = most.max(d - size * slope);
                }
            }
        } else {
            for (d, size) in vectors(simd, errors, sizes) {
                for (most, slope) in most.iter_mut().zip(slopes) {
                    *most = most.max((d + underflow).simd_ge(size * slope).select(d, no_need));
                }
            }
        }
        for (need, most) in needs.iter_mut().zip(most) {
            last = ceiling(most.reduce_max().into());
            *need = need.max(last);
        }
    }
    if left_out.is_empty() { ceiling(largest.reduce_max().into()) } else { f32::INFINITY }
}

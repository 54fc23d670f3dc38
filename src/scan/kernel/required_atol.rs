//! The atol that a block needs at each of several rtols.

use fearless_simd::prelude::*;

use super::lanes::{Counter, Lane, masks, ordinary, splat, vectors};
use crate::rule::Form;

/// The need of equal values. It is below 0 because a rule's inner line starts there when atol is 0.
pub(crate) const NO_NEED: f32 = -1.0;
/// Errors this small may have underflowed in a rule that computes in f32, so no slope excuses them.
const UNDERFLOW: f64 = 1e-36;

/// A slope that excuses less than this share of a block's largest error is not worth measuring.
const NEGLIGIBLE_SHARE: f64 = 1.0 / 64.0;
/// A slope that excuses this many times the largest error, at the largest size, leaves few elements in need.
const STEEP: f64 = 16.0;

/// Rounds up, since a need that is too low would pass a mismatch.
#[inline(always)]
pub(crate) fn ceiling(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) < value { nearest.next_up() } else { nearest }
}

/// The needs of some elements at four slopes, which share each load.
#[inline(always)]
fn at_slopes<S: Simd, L: Lane>(simd: S, errors: &[L], sizes: &[L], form: Form, slopes: [L; 4]) -> [f32; 4] {
    let no_need = splat::<S, L>(simd, NO_NEED.into());
    let underflow = splat::<S, L>(simd, UNDERFLOW);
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
    let mut needs = [NO_NEED; 4];
    for (need, most) in needs.iter_mut().zip(most) {
        *need = ceiling(most.reduce_max().into());
    }
    needs
}

/// Moves to the front the elements that `slope` alone does not clearly excuse, pads them, and returns
/// how far they reach. The rest need less than nothing, at this slope and any higher.
#[inline(always)]
fn keep_unexcused<S: Simd, L: Lane>(simd: S, errors: &mut [L], sizes: &mut [L], slope: f64) -> usize {
    let half = L::nearest(slope / 2.0);
    let underflow = splat::<S, L>(simd, UNDERFLOW);
    let [kept] = masks(
        simd,
        errors,
        sizes,
        #[inline(always)]
        |d, size| [(d + underflow).simd_ge(size * half)],
    );
    let mut len = 0;
    for at in kept.iter() {
        errors[len] = errors[at];
        sizes[len] = sizes[at];
        len += 1;
    }
    let padded = len.next_multiple_of(L::Vector::<S>::LEN);
    errors[len..padded].fill(L::nearest(NO_NEED.into()));
    sizes[len..padded].fill(L::nearest(0.0));
    padded
}

struct Largest {
    error: f64,
    size: f64,
    /// Whether every pair was within reach.
    is_complete: bool,
}

/// Writes each pair's error and the size that rtol multiplies. Equal pairs, and those beyond `reach`, get
/// [`NO_NEED`] as their error.
#[inline(always)]
fn errors_and_sizes<S: Simd, L: Lane>(
    simd: S,
    (expected, actual): (&[L], &[L]),
    form: Form,
    reach: f64,
    errors: &mut [L],
    sizes: &mut [L],
) -> Largest {
    let zero = splat::<S, L>(simd, 0.0);
    let reach = splat::<S, L>(simd, reach);
    let no_need = splat::<S, L>(simd, NO_NEED.into());
    let share_of_actual = L::nearest(f64::from(form == Form::Symmetric));
    let mut top_error = no_need;
    let mut top_size = zero;
    let mut kept = Counter::<S, L>::new(simd);
    let len = L::Vector::<S>::LEN;
    let targets = errors.chunks_exact_mut(len).zip(sizes.chunks_exact_mut(len));
    for ((e, a), (error_out, size_out)) in vectors(simd, expected, actual).zip(targets) {
        let keep = ordinary(e, a, reach);
        let d = (a - e).abs();
        let error = (keep & d.simd_gt(zero)).select(d, no_need);
        let size = keep.select(e.abs().max(a.abs() * share_of_actual), zero);
        error.store_slice(error_out);
        size.store_slice(size_out);
        top_error = top_error.max(error);
        top_size = top_size.max(size);
        kept.add(keep);
    }
    Largest {
        error: top_error.reduce_max().into(),
        size: top_size.reduce_max().into(),
        is_complete: kept.total() == expected.len() as u64,
    }
}

/// Raises each of `needs` to cover this block at the matching one of `slopes`, which ascend.
/// Pairs beyond `reach` are left out; the result is the largest `|e|` or `d`, or Inf if any was left out.
#[inline(always)]
pub(crate) fn required_atol<S: Simd, L: Lane>(
    simd: S,
    (expected, actual): (&[L], &[L]),
    form: Form,
    reach: f64,
    slopes: &[f64],
    needs: &mut [f32],
    scratch: &mut [L],
) -> f32 {
    let (errors, sizes) = scratch[..2 * expected.len()].split_at_mut(expected.len());
    let Largest { error: top_error, size: top_size, is_complete } =
        errors_and_sizes(simd, (expected, actual), form, reach, errors, sizes);

    // Needs only fall as the slope rises, so an earlier one always serves. Slopes too gentle to matter
    // take the need at 0, and those after the last that needs anything take its.
    let gentle =
        slopes.partition_point(|slope| slope * top_size <= top_error * NEGLIGIBLE_SHARE || top_error < 0.0);
    let mut last = ceiling(top_error);
    let mut live = expected.len();
    for need in &mut needs[..gentle] {
        *need = need.max(last);
    }
    for (slopes, needs) in slopes[gentle..].chunks(4).zip(needs[gentle..].chunks_mut(4)) {
        let mut found = [last; 4];
        if last > 0.0 {
            // From here, only the few values near zero still need an atol.
            if live == expected.len() && slopes[0] * top_size > STEEP * top_error {
                live = keep_unexcused(simd, errors, sizes, slopes[0]);
            }
            let four = std::array::from_fn(|i| L::nearest(slopes[i.min(slopes.len() - 1)]));
            found = at_slopes(simd, &errors[..live], &sizes[..live], form, four);
            // What was dropped needs less than 0, but how much less is not known, and chords rest on it.
            if live < expected.len() && form == Form::Sum {
                found = found.map(|need| need.max(-UNDERFLOW as f32));
            }
        }
        for (need, found) in needs.iter_mut().zip(found) {
            *need = need.max(found);
        }
        last = found[3];
    }
    if is_complete { ceiling(top_error.max(top_size)) } else { f32::INFINITY }
}

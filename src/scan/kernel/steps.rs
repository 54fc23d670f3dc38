//! Counts representable steps of a narrower type, on the lanes' own bit patterns.

use fearless_simd::prelude::*;

use super::Prefiltered;
use super::lanes::{Lane, Words, choose, masks, ordinary, splat};
use crate::rule::Envelope;
use crate::tensor::{FloatFormat, power_of_two};

/// How many steps of `format` each magnitude lies from zero, after rounding to it. Integers have no format.
#[inline(always)]
fn ordinal<S: Simd, L: Lane>(simd: S, magnitude: L::Vector<S>, format: Option<FloatFormat>) -> Words<S, L> {
    // Adding a number whose last bit is worth one step rounds to whole steps, and leaves their count there.
    let smallest_step = format.map_or(1.0, |format| format.step_at(0.0));
    let anchor = splat::<S, L>(simd, smallest_step * power_of_two(L::FORMAT.fraction_bits as i32));
    let evenly_spaced = (magnitude + anchor).to_bits() - anchor.to_bits();
    let Some(format) = format else { return evenly_spaced };

    // A normal value's bits count its steps already. The extra fraction bits are rounded off, to even.
    let bits = magnitude.to_bits();
    let dropped = L::FORMAT.fraction_bits - format.fraction_bits;
    let rounded = match dropped {
        0 => bits,
        _ => (bits + L::word((1 << (dropped - 1)) - 1) + ((bits >> dropped) & L::word(1))) >> dropped,
    };
    let missing_binades = (format.min_exponent - L::FORMAT.min_exponent) as u64;
    let subnormal = magnitude.simd_lt(splat::<S, L>(simd, power_of_two(format.min_exponent)));
    choose::<S, Words<S, L>>(
        subnormal,
        evenly_spaced,
        rounded - L::word(missing_binades << format.fraction_bits),
    )
}

/// Prefilters by step count, and also returns the largest count among the elements within reach.
#[inline(always)]
pub(crate) fn steps<S: Simd, L: Lane>(
    simd: S,
    expected: &[L],
    actual: &[L],
    format: Option<FloatFormat>,
    envelope: &Envelope,
) -> (Prefiltered, u64) {
    let allowed = L::word(envelope.inner.floor as u64);
    let reach = splat::<S, L>(simd, envelope.reach);
    let none = Words::<S, L>::splat(simd, L::word(0));
    let mut most = none;
    let [beyond, unsure] = masks(
        simd,
        expected,
        actual,
        #[inline(always)]
        |e, a| {
            let (from, to) = (ordinal::<S, L>(simd, e.abs(), format), ordinal::<S, L>(simd, a.abs(), format));
            let crosses_zero = e.is_sign_negative() ^ a.is_sign_negative();
            let reached = ordinary(e, a, reach);
            let apart = choose::<S, Words<S, L>>(crosses_zero, from + to, from.max(to) - from.min(to));
            let steps = choose::<S, Words<S, L>>(reached, apart, none);
            most = most.max(steps);
            [steps.simd_gt(allowed), !reached]
        },
    );
    (Prefiltered { beyond, unsure }, L::word_value(most.reduce_max()))
}

//! Settles the elements that lie clearly inside or outside a rule's envelope.

use fearless_simd::prelude::*;

use super::{Lane, masks, ordinary, splat};
use crate::compare::Mask;
use crate::rule::{Envelope, Form, Line};

#[derive(Default)]
pub(crate) struct Screened {
    /// Certainly past the bound.
    pub beyond: Mask,
    /// Left to the rule's scalar code.
    pub unsure: Mask,
}

#[inline(always)]
pub(crate) fn screen<S: Simd, L: Lane>(
    simd: S,
    expected: &[L],
    actual: &[L],
    envelope: &Envelope,
) -> Screened {
    let lanes = |line: Line| [line.floor, line.base, line.slope].map(L::nearest);
    let (inner, outer, reach) =
        (lanes(envelope.inner), lanes(envelope.outer), splat::<S, L>(simd, envelope.reach));
    let symmetric = envelope.form == Form::Symmetric;
    let [beyond, unsure] = masks(
        simd,
        expected,
        actual,
        #[inline(always)]
        |e, a| {
            let d = (a - e).abs();
            let size = if symmetric { e.abs().max(a.abs()) } else { e.abs() };
            let reached = d.simd_le(reach) & e.abs().simd_le(reach);
            let inside = d.simd_le((size * inner[2] + inner[1]).max(inner[0]));
            let beyond = d.simd_gt((size * outer[2] + outer[1]).max(outer[0]));
            [reached & beyond, !(reached & (inside | beyond))]
        },
    );
    Screened { beyond, unsure }
}

/// The pairs with a NaN or an Inf that come in bulk, as from an attention mask or a failed kernel.
pub(crate) struct Specials {
    pub both_nan: Mask,
    /// NaN in actual, against an expected value within reach.
    pub actual_nan: Mask,
    pub same_infinity: Mask,
}

#[inline(always)]
pub(crate) fn specials<S: Simd, L: Lane>(simd: S, expected: &[L], actual: &[L], reach: f64) -> Specials {
    let reach = splat::<S, L>(simd, reach);
    let [both_nan, actual_nan, same_infinity] = masks(
        simd,
        expected,
        actual,
        #[inline(always)]
        |e, a| [e.is_nan() & a.is_nan(), e.abs().simd_le(reach) & a.is_nan(), e.is_infinite() & e.simd_eq(a)],
    );
    Specials { both_nan, actual_nan, same_infinity }
}

/// The pairs that are not [`ordinary`].
#[inline(always)]
pub(crate) fn unusual<S: Simd, L: Lane>(simd: S, expected: &[L], actual: &[L], reach: f64) -> Mask {
    let reach = splat::<S, L>(simd, reach);
    let [unusual] = masks(
        simd,
        expected,
        actual,
        #[inline(always)]
        |e, a| [!ordinary(e, a, reach)],
    );
    unusual
}

//! Faults that only complex numbers can have: a conjugate, swapped parts, and a factor with a phase.

use super::bits::MANY_VALUES;
use super::candidates::show_factor;
use super::errors::thinned;
use super::evidence::Evidence;
use super::finding::{Finding, WhatIf};
use super::kind::FindingKind;
use super::recount::{actual_is, with_figures};
use crate::error::Result;
use crate::load::Pair;
use crate::tensor::{Complex, DType, Part, Tensor};
use crate::text::rounded;

/// A transform is recounted if it leaves less than this share of the probes' squared error.
const MOST_LEFT: f64 = 0.1;
/// Of a stretch and a turn, one that is below this share of the other is not mentioned.
const NEGLIGIBLE: f64 = 0.01;

/// A linear map of the plane.
#[derive(Clone, Copy)]
struct Transform {
    /// Where it takes 1.
    one: Complex,
    /// Where it takes i.
    i: Complex,
}

impl Transform {
    const CONJUGATE: Self = Self { one: Complex { re: 1.0, im: 0.0 }, i: Complex { re: 0.0, im: -1.0 } };
    const SWAP: Self = Self { one: Complex { re: 0.0, im: 1.0 }, i: Complex { re: 1.0, im: 0.0 } };

    fn times(factor: Complex) -> Self {
        Self { one: factor, i: Complex { re: -factor.im, im: factor.re } }
    }

    fn of(self, value: Complex) -> Complex {
        Complex {
            re: self.one.re * value.re + self.i.re * value.im,
            im: self.one.im * value.re + self.i.im * value.im,
        }
    }

    fn applied(self, pair: &Pair<'static>) -> Pair<'static> {
        let parts = [Part::Real, Part::Imaginary].map(|part| pair.expected.part(part));
        let dtype = if parts[0].dtype().fits_f32() { DType::F32 } else { DType::F64 };
        let part = |part: Part| {
            Tensor::combined(parts.clone(), dtype, move |[re, im]| part.of(self.of(Complex { re, im })))
        };
        Pair { expected: Tensor::from_parts(part(Part::Real), part(Part::Imaginary)), ..pair.clone() }
    }
}

/// Expected and actual, in units of a typical value.
struct Values {
    e: Complex,
    a: Complex,
}

/// The least-squares factor from expected to actual.
fn best_factor(values: &[Values]) -> Complex {
    let squares: f64 = values.iter().map(|Values { e, .. }| e.squares()).sum();
    let re: f64 = values.iter().map(|Values { e, a }| a.re * e.re + a.im * e.im).sum();
    let im: f64 = values.iter().map(|Values { e, a }| a.im * e.re - a.re * e.im).sum();
    Complex { re: re / squares, im: im / squares }
}

fn describe_factor(factor: Complex) -> String {
    let size = format!("{} × expected", show_factor(factor.modulus()));
    let stretch = (factor.modulus() - 1.0).abs();
    match factor.phase() {
        phase if phase.abs() < NEGLIGIBLE * stretch => size,
        phase if stretch < NEGLIGIBLE * phase.abs() => {
            format!("expected, turned by {}°", rounded(phase.to_degrees(), 3))
        }
        phase => format!("{size}, turned by {}°", rounded(phase.to_degrees(), 3)),
    }
}

struct Hypothesis {
    transform: Transform,
    kind: FindingKind,
    cause: String,
    next: &'static str,
}

fn hypotheses(factor: Complex) -> [Hypothesis; 3] {
    [
        Hypothesis {
            transform: Transform::CONJUGATE,
            kind: FindingKind::Negated,
            cause: "the conjugate of expected".into(),
            next: "Check the transform's direction, the sign in its exponent, and which operand is conjugated.",
        },
        Hypothesis {
            transform: Transform::SWAP,
            kind: FindingKind::Moved,
            cause: "expected with its real and imaginary parts swapped".into(),
            next: "Check the order in which the two parts are stored.",
        },
        Hypothesis {
            transform: Transform::times(factor),
            kind: FindingKind::Scaled,
            cause: describe_factor(factor),
            next: "Check the normalisation, and any phase that is free or that depends on a convention.",
        },
    ]
}

pub(super) fn detect(evidence: &Evidence) -> Result<Option<Finding>> {
    let pair = evidence.pair();
    let mut values: Vec<Values> = Vec::new();
    if evidence.level <= evidence.rounding.shared_reach() {
        return Ok(None);
    }
    for probe in thinned(&evidence.probes, MANY_VALUES) {
        let point = pair.point(&evidence.index(probe.offset))?;
        let scaled = |value: Complex| value.map(|part| part / evidence.typical);
        values.push(Values { e: scaled(point.expected.parts()), a: scaled(point.actual.parts()) });
    }
    if values.len() < 2 {
        return Ok(None);
    }
    let before: f64 = values.iter().map(|&Values { e, a }| (a - e).squares()).sum();
    let actual: f64 = values.iter().map(|Values { a, .. }| a.squares()).sum();
    for Hypothesis { transform, kind, cause, next } in hypotheses(best_factor(&values)) {
        let left: f64 = values.iter().map(|&Values { e, a }| (a - transform.of(e)).squares()).sum();
        if left >= MOST_LEFT * before.min(actual) || left.is_nan() {
            continue;
        }
        let what_if = WhatIf { label: "with that allowed for".into(), pair: transform.applied(pair) };
        let after = evidence.of_other(what_if.pair.clone())?;
        let text = format!("{}.", actual_is(&cause, &after));
        let finding =
            Finding { text, next: next.into(), cause, index: evidence.worst_index(), ..Finding::of(kind) };
        let finding = with_figures(finding, what_if, evidence, &after);
        if finding.share > 1.0 - 2.0 * MOST_LEFT {
            return Ok(Some(finding));
        }
    }
    Ok(None)
}

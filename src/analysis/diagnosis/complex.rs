//! Faults that only complex numbers can have: a conjugate, swapped parts, and a factor with a phase.

use super::evidence::Evidence;
use super::finding::{Finding, WhatIf};
use super::kind::FindingKind;
use super::picture::Picture;
use super::what_if::verify;
use crate::error::Result;
use crate::load::Pair;
use crate::tensor::{Complex, DType, Part, Tensor};
use crate::text::rounded;

/// Each is looked up by itself, and a few settle a factor.
const WITNESSES: usize = 64;
/// A transform is verified if it leaves less than this share of the witnesses' squared error.
const MOST_LEFT: f64 = 0.1;
/// The RMS error must then fall by this factor over the whole pair.
const MIN_GAIN: f64 = 2.5;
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
    let digits = |distance: f64| 3 + (-distance.abs().log10()).clamp(0.0, 9.0) as usize;
    let size = format!("{} × expected", rounded(factor.modulus(), digits(factor.modulus() - 1.0)));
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
    for witness in evidence.witnesses(WITNESSES) {
        let point = pair.point(&evidence.index(witness.offset))?;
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
        if let Some(finding) = verify(evidence, kind, what_if, MIN_GAIN)? {
            let text = format!("Actual is {cause}.");
            return Ok(Some(Finding { text, next: next.into(), cause, picture: Picture::Map, ..finding }));
        }
    }
    Ok(None)
}

//! Faults that only complex numbers can have: a conjugate, swapped parts, and a factor with a phase.

use super::evidence::Evidence;
use super::finding::{Finding, WhatIf};
use super::kind::FindingKind;
use super::picture::Picture;
use super::what_if::verify;
use crate::error::Result;
use crate::load::Pair;
use crate::tensor::{Complex, Part, Tensor};
use crate::text::rounded;

const WITNESSES: usize = 64;
/// A transform is verified if it leaves less than this share of the witnesses' squared error.
const MOST_LEFT: f64 = 0.1;

/// A linear map of the plane: what it does to the real part, and to the imaginary part.
#[derive(Clone, Copy)]
struct Transform([Complex; 2]);

impl Transform {
    const CONJUGATE: Self = Self([Complex { re: 1.0, im: 0.0 }, Complex { re: 0.0, im: -1.0 }]);
    const SWAP: Self = Self([Complex { re: 0.0, im: 1.0 }, Complex { re: 1.0, im: 0.0 }]);

    fn times(factor: Complex) -> Self {
        Self([factor, Complex { re: -factor.im, im: factor.re }])
    }

    fn of(self, value: Complex) -> Complex {
        let [real, imaginary] = self.0;
        Complex {
            re: real.re * value.re + imaginary.re * value.im,
            im: real.im * value.re + imaginary.im * value.im,
        }
    }

    fn applied(self, pair: &Pair<'static>) -> Pair<'static> {
        let parts = [Part::Real, Part::Imaginary].map(|part| pair.expected.part(part));
        let dtype = parts[0].dtype();
        let dtype = if dtype.fits_f32() { crate::tensor::DType::F32 } else { crate::tensor::DType::F64 };
        let part = |part: Part| {
            Tensor::combined(parts.clone(), dtype, move |[re, im]| part.of(self.of(Complex { re, im })))
        };
        Pair { expected: Tensor::from_parts(part(Part::Real), part(Part::Imaginary)), ..pair.clone() }
    }
}

/// Expected and actual, in units of a typical value.
type Values = (Complex, Complex);

/// The least-squares factor from expected to actual.
fn best_factor(values: &[Values]) -> Complex {
    let squares: f64 = values.iter().map(|(e, _)| e.squares()).sum();
    let re: f64 = values.iter().map(|(e, a)| a.re * e.re + a.im * e.im).sum();
    let im: f64 = values.iter().map(|(e, a)| a.im * e.re - a.re * e.im).sum();
    Complex { re: re / squares, im: im / squares }
}

fn describe_factor(factor: Complex) -> String {
    let digits = |distance: f64| 3 + (-distance.abs().log10()).clamp(0.0, 9.0) as usize;
    let size = format!("{} × expected", rounded(factor.modulus(), digits(factor.modulus() - 1.0)));
    let stretch = (factor.modulus() - 1.0).abs();
    match factor.phase() {
        phase if phase.abs() < 0.01 * stretch => size,
        phase if stretch < 0.01 * phase.abs() => {
            format!("expected, turned by {}°", rounded(phase.to_degrees(), 3))
        }
        phase => format!("{size}, turned by {}°", rounded(phase.to_degrees(), 3)),
    }
}

pub(super) fn detect(evidence: &Evidence) -> Result<Option<Finding>> {
    let pair = evidence.pair();
    let mut values: Vec<Values> = Vec::new();
    for witness in evidence.witnesses(WITNESSES) {
        let point = pair.point(&evidence.index(witness.offset))?;
        let scaled = |value: Complex| value.map(|part| part / evidence.typical);
        values.push((scaled(point.expected.parts()), scaled(point.actual.parts())));
    }
    if values.len() < 2 {
        return Ok(None);
    }
    let factor = best_factor(&values);
    let hypotheses = [
        (
            Transform::CONJUGATE,
            FindingKind::Negated,
            "the conjugate of expected".into(),
            "Check the transform's direction, the sign in its exponent, and which operand is conjugated.",
        ),
        (
            Transform::SWAP,
            FindingKind::Moved,
            "expected with its real and imaginary parts swapped".into(),
            "Check the order in which the two parts are stored.",
        ),
        (
            Transform::times(factor),
            FindingKind::Scaled,
            describe_factor(factor),
            "Check the normalisation, and any phase that is free or that depends on a convention.",
        ),
    ];
    let before: f64 = values.iter().map(|&(e, a)| (a - e).squares()).sum();
    let actual: f64 = values.iter().map(|(_, a)| a.squares()).sum();
    for (transform, kind, cause, next) in hypotheses {
        let left: f64 = values.iter().map(|&(e, a)| (a - transform.of(e)).squares()).sum();
        if left >= MOST_LEFT * before.min(actual) || left.is_nan() {
            continue;
        }
        let what_if = WhatIf { label: "with that allowed for".into(), pair: transform.applied(pair) };
        if let Some(finding) = verify(evidence, kind, what_if, 2.5)? {
            let text = format!("Actual is {cause}.");
            return Ok(Some(Finding { text, next: next.into(), cause, picture: Picture::Map, ..finding }));
        }
    }
    Ok(None)
}

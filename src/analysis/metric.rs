//! The per-element quantities that maps show and lists sort by. No verdict depends on them.

use crate::load::Point;
use crate::rule::{Form, ResolvedCriteria, Threshold, steps_between};
use crate::scan::kernel::Lanes;
use crate::scan::{BLOCK, Block};
use crate::simd::dispatch;
use crate::tensor::Complex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Metric {
    Absolute,
    Relative,
    /// nnfw's relative difference.
    Symmetric,
    Signed,
    /// Actual over expected, less 1, so that the ratio furthest from 1 is the largest.
    Ratio,
    /// For complex numbers: actual's modulus less expected's, and the angle from expected to actual.
    Magnitude,
    Phase,
    /// In steps of the narrower type, or of the quantisation.
    Steps,
    OverAllowed,
    /// The error less what is allowed, and minus infinity where there is no error.
    PastBound,
    Expected,
    Actual,
    /// 1 where actual is lower: for booleans, true to false.
    Fell,
    /// 1 where actual is higher.
    Rose,
    /// 1 where the sides have opposite signs.
    SignFlip,
    /// How often an element fails over several runs, and how far its error ranges between them.
    FailRate,
    Spread,
}

/// Defines the loop of [`Metric::fill`] for lanes of one float type. In it, `d` is the signed error.
macro_rules! filler {
    ($name:ident, $lane:ident, $out:ident, $narrow:expr) => {
        #[inline(always)]
        fn $name(
            metric: Metric,
            criteria: &ResolvedCriteria,
            (step, all_finite): (Option<f64>, bool),
            e: &[$lane],
            a: &[$lane],
            out: &mut [$out],
        ) {
            macro_rules! each {
                (|$e:pat_param, $a:pat_param, $d:pat_param| $value:expr) => {{
                    if all_finite {
                        for ((out, &e), &a) in out.iter_mut().zip(e).zip(a) {
                            let ($e, $a, $d) = (e, a, a - e);
                            *out = $narrow($value);
                        }
                        return;
                    }
                    for ((out, &e), &a) in out.iter_mut().zip(e).zip(a) {
                        let agree = (e == a) | (e.is_nan() & a.is_nan());
                        let apart = if e.is_finite() & a.is_finite() { a - e } else { $lane::NAN };
                        let ($e, $a, $d) = (e, a, if agree { 0.0 } else { apart });
                        *out = $narrow($value);
                    }
                }};
            }
            let format = criteria.types.narrower().float().filter(|_| step.is_none());
            let epsilon = format.map_or(0.0, |format| format.epsilon()) as $lane;
            let finest = step.unwrap_or(criteria.types.narrower().step_at(0.0)) as $lane;
            // Keeping only the exponent's bits gives the power of two at or below the size of `e`.
            let step_at =
                |e: $lane| ($lane::from_bits(e.to_bits() & $lane::INFINITY.to_bits()) * epsilon).max(finest);
            let [atol, rtol, ulps] = [Threshold::Atol, Threshold::Rtol, Threshold::Ulps].map(|threshold| {
                if criteria.types.are_boolean() { 0.0 } else { criteria.get(threshold) as $lane }
            });
            let form = criteria.form();
            let allowed = |e: $lane, a: $lane| form.bound(atol, rtol, form.size(e, a)) + ulps * step_at(e);
            let over = |d: $lane, base: $lane| if d == 0.0 { 0.0 } else { d.abs() / base };
            let flag = |raised: bool| if raised { 1.0 } else { 0.0 };
            match metric {
                Metric::Absolute => each!(|_, _, d| d.abs()),
                Metric::Relative => each!(|e, _, d| over(d, e.abs())),
                Metric::Symmetric => each!(|e, a, d| over(d, e.abs().max(a.abs()))),
                Metric::Signed | Metric::Magnitude | Metric::Phase => each!(|_, _, d| d),
                Metric::Ratio => each!(|e, _, d| if (d == 0.0) | (e == 0.0) { 0.0 * d } else { d / e }),
                Metric::Steps => each!(|e, _, d| over(d, step_at(e))),
                Metric::OverAllowed => each!(|e, a, d| over(d, allowed(e, a))),
                Metric::PastBound => {
                    each!(|e, a, d| if d == 0.0 { $lane::NEG_INFINITY } else { d.abs() - allowed(e, a) })
                }
                Metric::Expected | Metric::FailRate => {
                    each!(|e, _, _| if e.is_finite() { e } else { $lane::NAN })
                }
                Metric::Actual | Metric::Spread => {
                    each!(|_, a, _| if a.is_finite() { a } else { $lane::NAN })
                }
                Metric::Fell => each!(|e, a, _| flag(a < e)),
                Metric::Rose => each!(|e, a, _| flag(a > e)),
                Metric::SignFlip => each!(|e, a, _| flag((e < 0.0) & (a > 0.0) | (e > 0.0) & (a < 0.0))),
            }
        }
    };
}

/// To f32, without turning a tiny error into no error.
#[inline(always)]
fn narrowed(value: f64) -> f32 {
    if value != 0.0 && value.abs() < 1e-44 { 1e-44_f32.copysign(value as f32) } else { value as f32 }
}

filler!(fill_narrow, f32, f32, std::convert::identity::<f32>);
filler!(fill_wide, f64, f32, narrowed);
filler!(fill_unrounded, f64, f64, std::convert::identity::<f64>);

impl Metric {
    pub const SIDES: [Self; 2] = [Self::Expected, Self::Actual];

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Signed | Self::Magnitude | Self::Phase)
    }

    /// The relative error that the rule's own reports use.
    pub fn relative_under(criteria: &ResolvedCriteria) -> Self {
        if criteria.form() == Form::Symmetric { Self::Symmetric } else { Self::Relative }
    }

    pub fn depends_on_thresholds(self) -> bool {
        matches!(self, Self::OverAllowed | Self::PastBound)
    }

    /// Writes each element's value. A NaN or an Inf that the sides disagree on gives NaN.
    /// It is quicker where the pair is known to be `all_finite`.
    pub fn fill(self, block: &Block, criteria: &ResolvedCriteria, all_finite: bool, out: &mut [f32]) {
        if self.needs_both_parts(criteria) {
            return block.with_parts(|expected, actual| {
                for (at, out) in out[..block.len()].iter_mut().enumerate() {
                    *out = narrowed(self.of_complex(expected[at], actual[at]));
                }
            });
        }
        if block.steps.is_some() && (self == Self::Steps || self.depends_on_thresholds()) {
            return (0..block.len()).for_each(|at| out[at] = self.at(&block.point(at), criteria) as f32);
        }
        let step = (block.step(0), all_finite);
        match block.lanes() {
            Lanes::Narrow(e, a) => dispatch!(block.level, _ => fill_narrow(self, criteria, step, e, a, out)),
            Lanes::Wide(e, a) => dispatch!(block.level, _ => fill_wide(self, criteria, step, e, a, out)),
        }
    }

    /// As [`Self::fill`], for values that may lie outside the range of f32.
    pub fn fill_f64(self, block: &Block, criteria: &ResolvedCriteria, out: &mut [f64]) {
        if self.needs_both_parts(criteria) {
            return block.with_parts(|expected, actual| {
                for (at, out) in out[..block.len()].iter_mut().enumerate() {
                    *out = self.of_complex(expected[at], actual[at]);
                }
            });
        }
        match block.lanes() {
            Lanes::Wide(e, a) if block.steps.is_none() => {
                dispatch!(block.level, _ => fill_unrounded(self, criteria, (block.step(0), false), e, a, out))
            }
            _ => {
                let mut narrow = [0.0; BLOCK];
                self.fill(block, criteria, false, &mut narrow);
                for (out, value) in out.iter_mut().zip(narrow) {
                    *out = value.into();
                }
            }
        }
    }

    /// The lanes of a complex block hold only the sizes of expected and of the error.
    fn needs_both_parts(self, criteria: &ResolvedCriteria) -> bool {
        criteria.types.are_complex() && matches!(self, Self::Magnitude | Self::Phase | Self::Actual)
    }

    fn of_complex(self, expected: Complex, actual: Complex) -> f64 {
        match self {
            Self::Actual if actual.is_finite() => actual.modulus(),
            Self::Actual => f64::NAN,
            _ if expected == actual || expected.is_nan() && actual.is_nan() => 0.0,
            _ if !expected.is_finite() || !actual.is_finite() => f64::NAN,
            Self::Phase => actual.phase_from(expected),
            _ => actual.modulus() - expected.modulus(),
        }
    }

    /// The size of an error at one point, in full precision.
    pub fn at(self, point: &Point, criteria: &ResolvedCriteria) -> f64 {
        let error = point.abs().to_f64();
        match self {
            Self::PastBound if error == 0.0 => f64::NEG_INFINITY,
            _ if error == 0.0 => 0.0,
            Self::Magnitude | Self::Phase => self.of_complex(point.expected.parts(), point.actual.parts()),
            Self::Relative => point.rel(),
            Self::Symmetric => point.symmetric_rel(),
            Self::Steps => match (point.step, criteria.form()) {
                (Some(step), _) => error / step,
                (None, Form::Steps) => steps_between(criteria.types, point.expected, point.actual)
                    .map_or(f64::NAN, |steps| steps as f64),
                (None, _) => error / criteria.types.narrower().step_at(point.expected.to_f64()),
            },
            Self::OverAllowed => error / point.allowed(criteria),
            Self::PastBound => error - point.allowed(criteria),
            _ => error,
        }
    }

    pub fn title(self, dequantised: bool) -> &'static str {
        match self {
            Self::Absolute => "Absolute error",
            Self::Relative => "Relative error",
            Self::Symmetric => "Symmetric relative error",
            Self::Signed => "Signed error",
            Self::Magnitude => "Error of magnitude",
            Self::Phase => "Error of phase",
            Self::Ratio => "Actual ÷ expected",
            Self::Steps if dequantised => "Error in steps",
            Self::Steps => "Error in ULPs",
            Self::OverAllowed => "Error over allowed",
            Self::PastBound => "Error past the bound",
            Self::Expected => "Expected",
            Self::Actual => "Actual",
            Self::Fell | Self::Rose | Self::SignFlip => "Flips",
            Self::FailRate => "Share of runs failing",
            Self::Spread => "Spread between runs",
        }
    }
}

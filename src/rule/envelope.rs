//! The margins around a rule's bound, outside which its rounding cannot change the outcome.
//!
//! The SIMD scan passes an element under the inner line and fails one over the outer line. The rule's
//! scalar code judges the few in between, and all with a NaN, an Inf or a size beyond `reach`.
//!
//! As in the rules, `e` is expected, `a` is actual, and `d` is `|a − e|`.

use super::{Form, Tolerances, Types};
use crate::tensor::{DType, FloatFormat, power_of_two};

/// The scan holds a complex pair as two real numbers, whose difference can exceed `d` by this share of `|e|`.
const STAND_IN_SLACK: f64 = 4.0 * f64::EPSILON;
/// The share of atol that is set aside for that excess. Where it is not enough, the slope takes over.
const STAND_IN_SHARE: f64 = power_of_two(-16);
/// Large integers are judged through stand-ins whose `|e|` is multiplied by this. That leaves it under
/// 2^24, where adding a whole error rounds by less than the slack below.
pub(crate) const INTEGER_SHRINK: f64 = power_of_two(-40);
const INTEGER_SLACK: f64 = power_of_two(-26);
/// Thresholds above these could overflow in the lanes.
const MAX_ATOL: f64 = power_of_two(110);
const MAX_RTOL: f64 = power_of_two(40);
/// Below this atol, half a unit is far more than any slack.
const MAX_WHOLE_ATOL: f64 = 100.0;
/// What a rule's few roundings can add up to, in epsilons of the format that it computes in.
const RULE_EPSILONS: f64 = 3.0;
/// The same for the scan, in epsilons of its lanes.
const SCAN_EPSILONS: f64 = 8.0;

/// Which of an envelope's two lines.
#[derive(Clone, Copy, PartialEq)]
enum WhichLine {
    Inner,
    Outer,
}

/// The bound `max(floor, base + slope·magnitude)`. For [`Form::Steps`], `floor` is the count.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Line {
    pub floor: f64,
    pub base: f64,
    pub slope: f64,
}

impl Line {
    pub fn at(self, magnitude: f64) -> f64 {
        self.floor.max(self.base + self.slope * magnitude)
    }
}

/// The values of `|e|` at which a harness overlooks any error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BlindZone {
    pub from: f64,
    pub to: f64,
    pub reason: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Envelope {
    pub form: Form,
    pub inner: Line,
    pub outer: Line,
    /// The largest `|e|` and `d` for which the lines hold.
    pub reach: f64,
    pub blind: Option<BlindZone>,
}

/// A rule's bound, with how far its own arithmetic can stray from it.
pub(crate) struct Band {
    form: Form,
    atol: f64,
    rtol: f64,
    relative_slack: f64,
    absolute_slack: f64,
    /// The error in `d`, relative to `|e|`, that comes from rounding the inputs.
    input_slack: f64,
    reach: f64,
    blind: Option<BlindZone>,
}

impl Band {
    /// `atol` and `rtol` are as the rule uses them, after any rounding of its own.
    pub fn new(form: Form, atol: f64, rtol: f64) -> Self {
        Self {
            form,
            atol,
            rtol,
            relative_slack: 0.0,
            absolute_slack: 0.0,
            input_slack: 0.0,
            reach: f64::MAX,
            blind: None,
        }
    }

    /// The rule rounds `d` and the bound to `format`, a few times at most.
    pub fn computed_in(mut self, format: FloatFormat) -> Self {
        self.relative_slack += RULE_EPSILONS * format.epsilon();
        self.reach = self.reach.min(format.max / 4.0);
        self.with_slack(2.0 * format.step_at(0.0))
    }

    /// The rule first converts both inputs to `format`.
    pub fn converting(mut self, types: Types, format: FloatFormat) -> Self {
        let survives = |dtype: DType| {
            dtype.significand_bits() <= format.fraction_bits + 1
                && dtype
                    .float()
                    .is_none_or(|own| own.max <= format.max && own.step_at(0.0) >= format.step_at(0.0))
        };
        if !types.both(survives) {
            self.input_slack = 2.0 * format.epsilon();
            // A subnormal `e` moves by up to half a step, and the bound by rtol times that.
            self.absolute_slack += self.rtol * format.step_at(0.0);
        }
        self.computed_in(format)
    }

    pub fn with_slack(mut self, slack: f64) -> Self {
        self.absolute_slack += slack;
        self
    }

    pub fn blind_between(self, from: f64, to: f64, reason: &'static str) -> Self {
        Self { blind: Some(BlindZone { from, to, reason }), ..self }
    }

    /// Widens the band by the scan's own rounding. Absurd thresholds get no envelope, as they could overflow.
    pub fn envelope(mut self, tolerances: &Tolerances) -> Option<Envelope> {
        let Tolerances { types, lanes, .. } = *tolerances;
        if self.atol > MAX_ATOL || self.rtol > MAX_RTOL {
            return None;
        }
        // Whole-number errors often sit exactly on atol. Half a unit away, the same ones pass, and clearly.
        if types.are_whole() && (self.rtol == 0.0 || self.form != Form::Sum) && self.atol < MAX_WHOLE_ATOL {
            self.atol = self.atol.floor() + 0.5;
        }
        self.relative_slack += SCAN_EPSILONS * lanes.epsilon();
        if types.are_complex() {
            // A modulus takes about as many roundings again, and the bound multiplies those of `|e|`.
            self.relative_slack *= 2.0;
            self.absolute_slack *= 2.0 * (1.0 + self.rtol);
        }
        let [inner, outer] = [WhichLine::Inner, WhichLine::Outer].map(|which| {
            let line = self.line(which, lanes);
            if types.are_complex() { self.for_stand_ins(which, line) } else { line }
        });
        let reach = self.reach.min(Envelope::lane_reach(types));
        Some(Envelope { form: self.form, inner, outer, reach, blind: self.blind })
    }

    fn line(&self, which: WhichLine, lanes: FloatFormat) -> Line {
        let sign = if which == WhichLine::Inner { -1.0 } else { 1.0 };
        let underflow = 4.0 * power_of_two(lanes.min_exponent);
        let absolute = sign * (self.absolute_slack + underflow);
        let atol = self.atol * (1.0 + sign * self.relative_slack) + absolute;
        let conversion = sign * self.input_slack * (1.0 + self.rtol);
        let mut slope = self.rtol * (1.0 + sign * self.relative_slack) + conversion;
        // A slope too small for the lanes would be rounded by far more than the slack allows for.
        if slope != 0.0 && slope.abs() < underflow {
            slope = sign * underflow;
        }
        if self.form == Form::Sum {
            return Line { floor: 0.0, base: atol, slope };
        }
        if self.input_slack == 0.0 {
            return Line { floor: atol.max(0.0), base: absolute, slope };
        }
        // Rounding the inputs blurs atol by an amount that grows with |e|, which a floor cannot say.
        match which {
            WhichLine::Outer => Line { floor: 0.0, base: atol, slope },
            WhichLine::Inner if self.rtol > 2.0 * self.input_slack => {
                let floor = (atol * (1.0 - 2.0 * conversion.abs() / slope)).max(0.0);
                Line { floor, base: absolute, slope }
            }
            WhichLine::Inner => Line { floor: 0.0, base: atol, slope: conversion },
        }
    }

    /// Moves a line so that it holds for the real stand-ins of a complex pair.
    fn for_stand_ins(&self, which: WhichLine, line: Line) -> Line {
        match which {
            // The stand-in for actual can be as large as `|e| + d` where `|a|` is no more than `|e|`.
            WhichLine::Inner if self.form == Form::Symmetric && line.slope > 0.0 => {
                Line { slope: line.slope / (1.0 + line.slope), ..line }
            }
            WhichLine::Inner => line,
            WhichLine::Outer if self.form == Form::Sum => Line { slope: line.slope + STAND_IN_SLACK, ..line },
            WhichLine::Outer => Line {
                floor: line.floor * (1.0 + STAND_IN_SHARE),
                base: line.base,
                slope: line.slope.max(STAND_IN_SLACK / STAND_IN_SHARE) + STAND_IN_SLACK,
            },
        }
    }
}

impl Envelope {
    /// The same lines for the stand-ins of large 64-bit integers, under a rule that subtracts those exactly
    /// or that has allowed for converting them.
    pub fn for_large_integers(self) -> Option<Self> {
        // The stand-ins keep neither `|a|` nor the count of steps.
        if !matches!(self.form, Form::Sum | Form::Either) {
            return None;
        }
        let shrunk = |line: Line| Line { slope: line.slope / INTEGER_SHRINK, ..line };
        let Line { floor, base, slope } = self.outer;
        let [floor, base, slope] = [floor, base, slope].map(|term| term * (1.0 + INTEGER_SLACK));
        Some(Self {
            form: self.form,
            inner: shrunk(self.inner),
            outer: shrunk(Line { floor, base, slope }),
            reach: f64::MAX,
            blind: self.blind.map(|zone| BlindZone {
                from: zone.from * INTEGER_SHRINK,
                to: zone.to * INTEGER_SHRINK,
                ..zone
            }),
        })
    }

    /// Up to this size, values are exact in the scan's lanes and their squares sum without overflow.
    pub fn lane_reach(types: Types) -> f64 {
        if types.either(|dtype| matches!(dtype, DType::I64 | DType::U64)) {
            power_of_two(51)
        } else if types.lane_format() == FloatFormat::F32 {
            power_of_two(56)
        } else {
            power_of_two(480)
        }
    }
}

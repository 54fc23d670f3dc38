//! The margins around a rule's bound, outside which its rounding cannot change the outcome.
//!
//! The SIMD scan passes an element under the inner line and fails one over the outer line. The rule's
//! scalar code judges the few in between, and all with a NaN, an Inf or a size beyond `reach`.

use super::Types;
use crate::tensor::{DType, FloatFormat, power_of_two};

/// How a rule turns its thresholds into a bound on `d = |a − e|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// `atol + rtol·|e|`
    Sum,
    /// `max(atol, rtol·|e|)`
    Either,
    /// `max(atol, rtol·max(|e|, |a|))`
    Symmetric,
    /// A count of representable steps.
    Steps,
}

/// The bound `max(floor, base + slope·magnitude)`. For [`Form::Steps`], `floor` is the count.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Line {
    pub floor: f64,
    pub base: f64,
    pub slope: f64,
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
        let (relative_slack, absolute_slack, input_slack) = (0.0, 0.0, 0.0);
        Self { form, atol, rtol, relative_slack, absolute_slack, input_slack, reach: f64::MAX, blind: None }
    }

    /// The rule rounds `d` and the bound to `format`, a few times at most.
    pub fn computed_in(mut self, format: FloatFormat) -> Self {
        self.relative_slack += 3.0 * format.epsilon();
        self.reach = self.reach.min(format.max / 4.0);
        self.give_or_take(2.0 * format.step_at(0.0))
    }

    /// The rule first converts both inputs to `format`.
    pub fn converting(mut self, types: Types, format: FloatFormat) -> Self {
        let survives = |dtype: DType| {
            dtype.significand_bits() <= format.fraction_bits + 1
                && dtype.float().is_none_or(|own| own.max <= format.max)
        };
        if !types.both(survives) {
            self.input_slack = 2.0 * format.epsilon();
            // A subnormal `e` moves by up to half a step, and the bound by rtol times that.
            self.absolute_slack += self.rtol * format.step_at(0.0);
        }
        self.computed_in(format)
    }

    pub fn give_or_take(mut self, slack: f64) -> Self {
        self.absolute_slack += slack;
        self
    }

    pub fn blind_between(self, from: f64, to: f64, reason: &'static str) -> Self {
        Self { blind: Some(BlindZone { from, to, reason }), ..self }
    }

    /// Widens the band by the scan's own rounding. Absurd thresholds get no envelope, as they could overflow.
    pub fn envelope(mut self, types: Types) -> Option<Envelope> {
        let lanes = if types.both(DType::fits_f32) { FloatFormat::F32 } else { FloatFormat::F64 };
        if self.atol.max(self.rtol) > power_of_two(110) || self.rtol > power_of_two(40) {
            return None;
        }
        // Whole-number errors often sit exactly on atol. Half a unit away, the same ones pass, and clearly.
        if types.are_whole() && (self.rtol == 0.0 || self.form != Form::Sum) && self.atol < 100.0 {
            self.atol = self.atol.floor() + 0.5;
        }
        let relative = self.relative_slack + 8.0 * lanes.epsilon();
        let underflow = 4.0 * power_of_two(lanes.min_exponent);
        let line = |sign: f64| {
            let absolute = sign * (self.absolute_slack + underflow);
            let atol = self.atol * (1.0 + sign * relative) + absolute;
            let conversion = sign * self.input_slack * (1.0 + self.rtol);
            let slope = self.rtol * (1.0 + sign * relative) + conversion;
            // A slope too small for the lanes would be rounded by far more than the slack allows for.
            let slope = if slope != 0.0 && slope.abs() < underflow { sign * underflow } else { slope };
            match self.form {
                Form::Sum => Line { floor: 0.0, base: atol, slope },
                _ if self.input_slack == 0.0 => Line { floor: atol.max(0.0), base: absolute, slope },
                // Rounding the inputs blurs atol by an amount that grows with |e|, which a floor cannot say.
                _ if sign > 0.0 => Line { floor: 0.0, base: atol, slope },
                _ if self.rtol > 2.0 * self.input_slack => {
                    let floor = (atol * (1.0 - 2.0 * conversion.abs() / slope)).max(0.0);
                    Line { floor, base: absolute, slope }
                }
                _ => Line { floor: 0.0, base: atol, slope: conversion },
            }
        };
        let reach = self.reach.min(Envelope::lane_reach(types));
        Some(Envelope { form: self.form, inner: line(-1.0), outer: line(1.0), reach, blind: self.blind })
    }
}

impl Envelope {
    /// Up to this size, values are exact in the scan's lanes and their squares sum without overflow.
    pub fn lane_reach(types: Types) -> f64 {
        if types.either(|dtype| matches!(dtype, DType::I64 | DType::U64)) {
            power_of_two(51)
        } else if types.both(DType::fits_f32) {
            power_of_two(56)
        } else {
            power_of_two(480)
        }
    }
}

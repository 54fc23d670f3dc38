//! Measures a run's [`Usage`] in one pass.

use super::bound::Bound;
use super::hull::Hull;
use super::run::Usage;
use crate::analysis::tuning::shortfall_of;
use crate::check::{Check, CheckKind, Judged};
use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::rule::{Form, ResolvedCriteria, steps_between};
use crate::scan::{Block, Judge, Scan};
use crate::tensor::{DType, FloatFormat};

/// A value with no more significant bits than an f16, such as 0.5 or 100, fits any type by chance.
const BITS_BEYOND_F16: u32 = f64::MANTISSA_DIGITS - 1 - FloatFormat::F16.fraction_bits;

#[derive(Default)]
struct Totals {
    mismatches: u64,
    used: f64,
    errors: Hull,
    /// Of the sizes of expected that are not 0.
    count: u64,
    smallest: Option<f64>,
    largest: f64,
    /// The bits of a float rise with its logarithm, so their mean is near the geometric mean.
    sum_of_bits: u128,
    /// Whether some value of actual has more bits than an f16, and more than an f32.
    exceeds_f16: bool,
    exceeds_f32: bool,
}

impl Totals {
    fn add_values(&mut self, expected: f64, actual: f64) {
        self.exceeds_f16 |= actual.to_bits().trailing_zeros() < BITS_BEYOND_F16;
        self.exceeds_f32 |= f64::from(actual as f32) != actual;
        let size = expected.abs();
        if size > 0.0 {
            self.count += 1;
            self.smallest = Some(self.smallest.map_or(size, |smallest| smallest.min(size)));
            self.largest = self.largest.max(size);
            self.sum_of_bits += u128::from(size.to_bits());
        }
    }

    fn add_error(&mut self, bound: Bound, size: f64, error: f64) {
        if error > 0.0 {
            self.used = self.used.max(error / bound.at(size));
            self.errors.add(size, error);
        }
    }

    fn add_block(&mut self, judge: &Judge, block: &Block) {
        let types = judge.criteria.types;
        let bound = Bound::of(&judge.criteria);
        let failures = judge.failures(block);
        self.mismatches += failures.count();
        let distances = (types.are_complex() || types.are_long_integers()).then(|| block.distances());
        block.with_f64(|e, a| {
            for at in block.inside().iter() {
                if !e[at].is_finite() || !a[at].is_finite() {
                    if failures.has(at) {
                        self.used = f64::INFINITY;
                        self.errors.add(0.0, f64::INFINITY);
                    }
                    continue;
                }
                self.add_values(e[at], a[at]);
                let error = distances.map_or(a[at] - e[at], |distances| distances[at]).abs();
                if bound.form != Form::Steps {
                    self.add_error(bound, bound.form.size(e[at], a[at]), error);
                } else if error > 0.0 {
                    let (expected, actual) = block.values(at);
                    self.add_error(bound, 0.0, steps_between(types, expected, actual).unwrap_or(0) as f64);
                }
            }
        });
    }

    fn merge(&mut self, other: Self) {
        self.mismatches += other.mismatches;
        self.used = self.used.max(other.used);
        self.errors.merge(&other.errors);
        self.count += other.count;
        self.smallest = self.smallest.into_iter().chain(other.smallest).reduce(f64::min);
        self.largest = self.largest.max(other.largest);
        self.sum_of_bits += other.sum_of_bits;
        self.exceeds_f16 |= other.exceeds_f16;
        self.exceeds_f32 |= other.exceeds_f32;
    }
}

/// How much of its limit a check's figure takes.
fn share_of_limit(check: &Check) -> f64 {
    match check.kind {
        CheckKind::Limited(threshold) => {
            shortfall_of(threshold, check.value) / shortfall_of(threshold, check.limit)
        }
        CheckKind::Budget => check.value / check.limit,
        _ => 0.0,
    }
}

/// `used` and the verdict, where a budget or a check has a say. `of_elements` is the bound's own `used`.
fn with_checks(judged: &Judged, of_elements: f64) -> (f64, bool) {
    let report = judged.report();
    let has_budget = judged.allowed() > 0;
    let checks = report.checks.iter().filter(|check| has_budget || check.kind != CheckKind::Budget);
    let start = if has_budget { 0.0 } else { of_elements };
    (checks.map(share_of_limit).fold(start, f64::max), report.passed)
}

impl Usage {
    pub fn measure(pair: &Pair, criteria: &ResolvedCriteria, progress: &Progress) -> Result<Self> {
        let judge = Judge::new(criteria);
        let visit = |totals: &mut Totals, block: &Block| totals.add_block(&judge, block);
        let totals = Scan::new(pair, progress).fold(Totals::default, visit, Totals::merge)?;
        let (used, passed) = if Bound::decides(criteria) {
            (totals.used, totals.mismatches == 0)
        } else {
            with_checks(&Judged::measure(pair.clone(), criteria.clone(), None, progress)?, totals.used)
        };
        let types = criteria.types;
        Ok(Self {
            // The rule rounds in its own way, and has the last word.
            used: if passed { used.min(1.0) } else { used.max(1_f64.next_up()) },
            catches: Bound::of(criteria).catches(totals.largest, types),
            expected: types.expected,
            actual: types.actual,
            is_widened: types.actual == DType::F64 && totals.exceeds_f16 && !totals.exceeds_f32,
            smallest: totals.smallest.unwrap_or(0.0),
            typical: f64::from_bits((totals.sum_of_bits / u128::from(totals.count.max(1))) as u64),
            largest: totals.largest,
            errors: totals.errors,
        })
    }
}

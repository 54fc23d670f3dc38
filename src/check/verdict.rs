//! From counts and statistics to checks and a verdict. It reads no data, so a new budget costs nothing.

use super::Measurements;
use super::doubts::{doubts, first_at};
use super::limited::limited_check;
use super::logits::positions_shape;
use super::outcome::{
    Applied, Check, CheckKind, Flips, Logits, Peak, Ratios, Side, TensorReport, WorstPosition,
};
use crate::load::{Pair, Point, waiver};
use crate::rule::{ResolvedCriteria, Rule, Threshold, Totals};
use crate::scan::{Found, Tally};
use crate::tensor::{Tensor, Value, unravel};
use crate::text::{counted, grouped, joined};

/// The positions that a report lists.
const WORST_POSITIONS: usize = 10;

impl Side {
    pub(crate) fn of(tensor: &Tensor) -> Self {
        Self { dtype: tensor.dtype(), shape: tensor.shape().to_vec() }
    }
}

impl Applied {
    fn of(criteria: &ResolvedCriteria) -> Self {
        let preset = criteria.preset.map(|preset| preset.to_string());
        let rule = joined([criteria.rule_name()].iter().chain(&preset), " ");
        Self {
            text: joined([rule, criteria.describe_thresholds()].iter().filter(|part| !part.is_empty()), ", "),
            rule: criteria.rule_name(),
            preset,
            atol: criteria.thresholds[Threshold::Atol],
            rtol: criteria.thresholds[Threshold::Rtol],
            ulps: criteria.thresholds[Threshold::Ulps].map(|ulps| ulps as u64),
            ratio: criteria.get(Threshold::Ratio),
        }
    }
}

fn count_check(kind: CheckKind, name: &str, count: u64, allowed: u64, text: String) -> Check {
    Check {
        name: name.into(),
        value: count as f64,
        limit: allowed as f64,
        passed: count <= allowed,
        text,
        kind,
    }
}

fn failed_assertion(reason: &str) -> Check {
    count_check(CheckKind::Assertion, "assertion", 1, 0, reason.into())
}

fn budget_check(pair: &Pair, criteria: &ResolvedCriteria, totals: &Totals, first_hard: Found) -> Check {
    let text = format!("{}, {} allowed", grouped(totals.mismatches), grouped(totals.allowed));
    let check = count_check(CheckKind::Budget, "mismatches", totals.mismatches, totals.allowed, text);
    let Some(custom) = &criteria.custom else { return check };
    let mismatches = counted(totals.mismatches, "mismatch");
    let hard = counted(totals.hard_failures, "hard failure");
    let text = format!("{mismatches}, {hard}{}", first_at(first_hard, pair));
    Check { name: criteria.rule_name(), passed: custom.0.passes(totals), text, ..check }
}

/// The checks that do not depend on which elements mismatch.
pub(crate) fn fixed_checks(measured: &Measurements, criteria: &ResolvedCriteria) -> Vec<Check> {
    let Measurements { pair, stats, .. } = measured;
    let mut checks = Vec::new();
    for (threshold, limit) in criteria.thresholds.given() {
        if let Some(check) = limited_check(threshold) {
            checks.extend(check.judge(threshold, limit, measured, criteria));
        }
    }
    if pair.region.is_some() {
        let text =
            format!("{} non-zero outside{}", grouped(stats.strays.count), first_at(stats.strays, pair));
        checks.push(count_check(CheckKind::Region, "region", stats.strays.count, 0, text));
    }
    if criteria.exact {
        let differing = stats.sums.differing + stats.non_finite();
        let text = format!("{} differ, 0 allowed", grouped(differing));
        checks.push(count_check(CheckKind::Exact, "exact", differing, 0, text));
    }
    checks.extend(criteria.objection.as_deref().map(failed_assertion));
    checks
}

fn logits(measured: &Measurements) -> Option<Logits> {
    let stats = measured.logits.as_ref()?;
    let shape = positions_shape(&measured.pair, measured.pair.logits?);
    let differing = stats.worst.iter().take(WORST_POSITIONS).filter(|position| position.kl > 0.0);
    let worst = differing.map(|position| WorstPosition {
        index: unravel(position.offset, &shape),
        kl: position.kl,
        expected_top: position.expected_top,
        actual_top: position.actual_top,
    });
    Some(Logits {
        kl_mean: stats.kl_mean(),
        kl_max: stats.kl_max(),
        top1: stats.top1(),
        top5: stats.top5(),
        positions: stats.positions,
        worst: worst.collect(),
    })
}

fn peak(point: Option<&Point>, pair: &Pair, error: fn(&Point) -> Value) -> Peak {
    let Some(point) = point else { return Peak::default() };
    Peak {
        value: error(point),
        index: Some(unravel(point.offset, pair.shape())),
        expected: Some(point.expected),
        actual: Some(point.actual),
    }
}

/// The largest error of a quantised pair, in steps.
fn max_steps(measured: &Measurements) -> Option<f64> {
    let Measurements { pair, stats, .. } = measured;
    let quantisation = pair.quantisation.as_ref()?;
    if !quantisation.dequantised {
        Some(stats.max_error())
    } else if quantisation.is_uniform() {
        Some(stats.max_error() / quantisation.step_range.0)
    } else {
        Some(stats.max_steps)
    }
}

/// A custom rule's own, strays outside a region, and differences in an exact tensor.
fn hard_failures(tally: &Tally, checks: &[Check]) -> u64 {
    let hard = checks.iter().filter(|check| matches!(check.kind, CheckKind::Region | CheckKind::Exact));
    tally.hard.count + hard.map(|check| check.value as u64).sum::<u64>()
}

/// The report on a pair, without its name and run.
pub(crate) fn verdict(measured: &Measurements, criteria: &ResolvedCriteria, tally: &Tally) -> TensorReport {
    let Measurements { pair, stats, .. } = measured;
    let elements = pair.compared() as u64;
    let totals = Totals {
        elements,
        mismatches: tally.mismatches.count,
        hard_failures: tally.hard.count,
        allowed: criteria.allowed_mismatches(elements),
    };
    let mut checks = vec![budget_check(pair, criteria, &totals, tally.hard)];
    checks.extend(fixed_checks(measured, criteria));
    if criteria.is_disputed {
        checks.push(failed_assertion(
            "the test failed at these thresholds, by rounding that the saved arrays do not show",
        ));
    }
    TensorReport {
        passed: checks.iter().all(|check| check.passed),
        expected: Some(Side::of(&pair.expected)),
        actual: Some(Side::of(&pair.actual)),
        criteria: Some(Applied::of(criteria)),
        elements,
        mismatches: tally.mismatches.count,
        allowed_mismatches: totals.allowed,
        hard_failures: hard_failures(tally, &checks),
        max_abs: peak(stats.max_abs.as_ref(), pair, Point::abs),
        max_rel: peak(stats.max_rel.as_ref(), pair, |point| Value::Float(point.rel())),
        max_steps: max_steps(measured),
        mean_error: stats.mean_error(),
        rms_error: stats.rms_error(),
        sqnr_db: stats.sqnr_db(),
        cosine: stats.cosine(),
        nan_disagreements: stats.nan.count,
        inf_disagreements: stats.infinite.count,
        flips: criteria.types.are_boolean().then(|| {
            let (true_to_false, false_to_true) = stats.flips();
            Flips { true_to_false, false_to_true }
        }),
        pcc: stats.pcc(),
        nmse: stats.nmse(),
        masked: stats.masked,
        versus_baseline: measured
            .references
            .as_ref()
            .map(|references| Ratios { rms_error: references.rms_ratio(), max_abs: references.peak_ratio() }),
        logits: logits(measured),
        warnings: doubts(measured, criteria, tally, &checks),
        checks,
        ..TensorReport::default()
    }
}

impl TensorReport {
    /// Whether finite values, however wrong, would have passed `criteria`.
    pub(crate) fn is_unchecked(&self, criteria: &ResolvedCriteria) -> bool {
        let has_element_test =
            criteria.rule != Rule::None || criteria.custom.is_some() || criteria.types.are_boolean();
        let has_other_test =
            self.checks.iter().any(|check| !matches!(check.kind, CheckKind::Budget | CheckKind::Region));
        self.elements > 0 && !has_element_test && !has_other_test
    }

    /// Fails the tensor called `name`, which nothing checked.
    pub(crate) fn fail_as_unchecked(&mut self, name: &str) {
        let text =
            format!("no rule or limit applies to it; give it one, or leave it out with {}", waiver(name));
        self.checks.push(count_check(CheckKind::Unchecked, "unchecked", self.elements, 0, text));
        self.passed = false;
    }
}

impl Ratios {
    pub(crate) fn of(run: &TensorReport, first: &TensorReport) -> Option<Self> {
        let ratio = |own: f64, first: f64| if own == first { 1.0 } else { own / first };
        (run.reason.is_none() && first.reason.is_none()).then(|| Self {
            rms_error: ratio(run.rms_error, first.rms_error),
            max_abs: ratio(run.max_abs.value.to_f64(), first.max_abs.value.to_f64()),
        })
    }
}

//! From counts and statistics to checks and a verdict. It reads no data, so a new budget costs nothing.

use super::{
    Applied, Check, Flips, Found, Pair, Peak, Point, Ratios, Side, Stats, Tally, TensorReport, Warning,
};
use crate::rule::{Knob, MIN_KEPT, Terms, Totals};
use crate::tensor::{Tensor, Value, unravel};
use crate::text::{bracketed, counted, exact, figure, grouped, joined};

impl Side {
    pub(crate) fn of(tensor: &Tensor) -> Self {
        Self { dtype: tensor.dtype(), shape: tensor.shape().to_vec() }
    }
}

impl Applied {
    fn of(terms: &Terms) -> Self {
        let preset = terms.preset.map(|preset| preset.to_string());
        let rule = joined([terms.rule_name()].iter().chain(&preset), " ");
        Self {
            text: joined([rule, terms.thresholds()].iter().filter(|part| !part.is_empty()), ", "),
            rule: terms.rule_name(),
            preset,
            atol: terms.knobs[Knob::Atol],
            rtol: terms.knobs[Knob::Rtol],
            ulps: terms.knobs[Knob::Ulps].map(|ulps| ulps as u64),
            ratio: terms.get(Knob::Ratio),
        }
    }
}

fn first_at(found: Found, pair: &Pair) -> String {
    joined(found.first.map(|offset| format!(", first at {}", bracketed(&unravel(offset, pair.shape())))), "")
}

fn count_check(name: &str, count: u64, allowed: u64, text: String) -> Check {
    Check { name: name.into(), value: count as f64, limit: allowed as f64, passed: count <= allowed, text }
}

fn limit_check(knob: Knob, value: f64, limit: f64, passed: bool) -> Check {
    Check {
        name: knob.to_string(),
        value,
        limit,
        passed,
        text: format!("{}, limit {}", figure(value), exact(limit)),
    }
}

fn budget_check(pair: &Pair, terms: &Terms, tally: &Tally) -> Check {
    let (elements, mismatches) = (pair.len() as u64, tally.mismatches.count);
    let allowed = terms.allowed_mismatches(elements);
    let text = format!("{}, {} allowed", grouped(mismatches), grouped(allowed));
    let check = count_check("mismatches", mismatches, allowed, text);
    let Some(custom) = &terms.custom else { return check };
    let passed = custom.0.passes(&Totals { elements, mismatches, hard_failures: tally.hard.count, allowed });
    let (mismatches, hard) = (counted(mismatches, "mismatch"), counted(tally.hard.count, "hard failure"));
    Check {
        name: terms.rule_name(),
        passed,
        text: format!("{mismatches}, {hard}{}", first_at(tally.hard, pair)),
        ..check
    }
}

/// The checks that do not depend on which elements mismatch.
pub(crate) fn fixed_checks(pair: &Pair, terms: &Terms, stats: &Stats) -> Vec<Check> {
    let mut checks = Vec::new();
    if let Some(cap) = terms.knobs[Knob::MaxError] {
        // A NaN or an Inf on one side is further off than any cap.
        let value = if stats.non_finite() > 0 { f64::INFINITY } else { stats.max_error() };
        let within = stats.max_abs.as_ref().is_none_or(|point| point.actual.within(point.expected, cap));
        checks.push(limit_check(Knob::MaxError, value, cap, within && value <= cap));
    }
    for knob in [Knob::Bias, Knob::Mse] {
        let Some(limit) = terms.knobs[knob] else { continue };
        let residuals = stats.residuals.expect("a survey under a bias or MSE limit measures residuals");
        let value = if knob == Knob::Bias { residuals.bias() } else { residuals.mse() };
        let check = limit_check(knob, value, limit, value.abs() <= terms.rule.harness().stored_limit(limit));
        checks.push(match residuals.kept {
            MIN_KEPT.. => check,
            kept => Check {
                passed: true,
                text: format!("not checked: {} kept", counted(kept, "element")),
                ..check
            },
        });
    }
    if pair.region.is_some() {
        let text =
            format!("{} non-zero outside{}", grouped(stats.strays.count), first_at(stats.strays, pair));
        checks.push(count_check("region", stats.strays.count, 0, text));
    }
    if terms.exact {
        let differing = stats.sums.differing + stats.non_finite();
        checks.push(count_check("exact", differing, 0, format!("{} differ, 0 allowed", grouped(differing))));
    }
    checks.extend(terms.objection.iter().map(|reason| count_check("assertion", 1, 0, reason.clone())));
    checks
}

fn warnings(pair: &Pair, terms: &Terms, tally: &Tally) -> Vec<Warning> {
    let blind_spots = tally.blind.iter().map(|&(reason, found)| Warning {
        kind: "blind-spot",
        text: format!(
            "{} passed unchecked{}: {reason}",
            counted(found.count, "element"),
            first_at(found, pair)
        ),
    });
    let (rule, types) = (terms.rule, terms.types);
    let beyond = (terms.custom.is_none() && !rule.harness().accepts(types)).then(|| Warning {
        kind: "beyond-harness",
        text: format!(
            "the real harness of {rule} does not take {} against {}; its rule is extended to them",
            types.expected, types.actual
        ),
    });
    blind_spots.chain(beyond).collect()
}

/// The report on a pair, without its name and run.
pub(crate) fn verdict(pair: &Pair, terms: &Terms, stats: &Stats, tally: &Tally) -> TensorReport {
    let mut checks = vec![budget_check(pair, terms, tally)];
    checks.extend(fixed_checks(pair, terms, stats));
    let dispute = "the test failed at these thresholds, by rounding that the saved arrays do not show";
    checks.extend(terms.is_disputed.then(|| count_check("assertion", 1, 0, dispute.into())));
    let hard = checks.iter().skip(1).filter(|check| matches!(check.name.as_str(), "region" | "exact"));
    let peak = |point: &Option<Point>, error: fn(&Point) -> Value| {
        point.as_ref().map_or_else(Peak::default, |point| Peak {
            value: error(point),
            index: Some(unravel(point.offset, pair.shape())),
            expected: Some(point.expected),
            actual: Some(point.actual),
        })
    };
    TensorReport {
        passed: checks.iter().all(|check| check.passed),
        expected: Some(Side::of(&pair.expected)),
        actual: Some(Side::of(&pair.actual)),
        criteria: Some(Applied::of(terms)),
        elements: pair.len() as u64,
        mismatches: tally.mismatches.count,
        allowed_mismatches: checks[0].limit as u64,
        hard_failures: tally.hard.count + hard.map(|check| check.value as u64).sum::<u64>(),
        max_abs: peak(&stats.max_abs, Point::abs),
        max_rel: peak(&stats.max_rel, |point| Value::Float(point.rel())),
        max_steps: pair.quantisation.as_ref().map(|quantisation| match quantisation.dequantised {
            false => stats.max_error(),
            true if quantisation.is_uniform() => stats.max_error() / quantisation.step_range.0,
            true => stats.max_steps,
        }),
        mean_error: stats.mean_error(),
        rms_error: stats.rms_error(),
        sqnr_db: stats.sqnr_db(),
        cosine: stats.cosine(),
        nan_disagreements: stats.nan.count,
        inf_disagreements: stats.infinite.count,
        flips: terms.types.are_boolean().then(|| {
            let (true_to_false, false_to_true) = stats.flips();
            Flips { true_to_false, false_to_true }
        }),
        warnings: warnings(pair, terms, tally),
        checks,
        ..TensorReport::default()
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

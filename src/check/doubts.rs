//! The warnings that follow from a verdict's own figures.

use super::{Check, CheckKind, Measurements, Warning, WarningKind};
use crate::load::Pair;
use crate::rule::{ResolvedCriteria, Threshold};
use crate::scan::{Found, Tally};
use crate::tensor::unravel;
use crate::text::{bracketed, counted, figure, grouped, joined, percent, rounded};

/// Figures over a whole tensor, which large values dominate and a local fault hardly moves.
const LOOSE_FIGURES: [Threshold; 4] =
    [Threshold::MinCosine, Threshold::MinPcc, Threshold::MinSqnr, Threshold::MaxNmse];
/// Near ties flip a few predictions in any precision. More than one in twenty is a different model.
const LEAST_HARMLESS_TOP1: f64 = 0.95;
/// From this share of the squared error on, the shift is what the other figures mostly measure.
const LEAST_SHIFT_SHARE: f64 = 0.9;
/// In a shorter row, the mean of mere noise can make up that share.
const SHORTEST_SHIFTED_ROW: usize = 4;

/// `, first at [1, 2]`, or nothing.
pub(super) fn first_at(found: Found, pair: &Pair) -> String {
    let Some(offset) = found.first else { return String::new() };
    format!(", first at {}", bracketed(&unravel(offset, pair.shape())))
}

impl Warning {
    /// For a tensor that passes `checks` by a loose figure, although `evidence` speaks against it.
    pub(crate) fn loose_figure(checks: &[Check], evidence: &str) -> Option<Self> {
        let is_loose = |check: &&Check| {
            LOOSE_FIGURES.iter().any(|&threshold| check.kind == CheckKind::Limited(threshold))
        };
        let names: Vec<_> = checks.iter().filter(is_loose).map(|check| &check.name).collect();
        if names.is_empty() || checks.iter().any(|check| !check.passed) {
            return None;
        }
        Some(Self::new(
            WarningKind::LooseFigure,
            format!("it passes {}, but {evidence}", joined(names, " and ")),
        ))
    }
}

fn changed_predictions(
    measured: &Measurements,
    criteria: &ResolvedCriteria,
    checks: &[Check],
) -> Option<Warning> {
    let logits = measured.logits.as_ref()?;
    let is_accepted = criteria.thresholds[Threshold::MinTop1].is_some();
    if is_accepted || logits.positions == 0 || logits.top1() >= LEAST_HARMLESS_TOP1 {
        return None;
    }
    let changed = logits.positions - logits.same_top1;
    let share = percent(changed, logits.positions);
    let count = format!("{} of {}", grouped(changed), counted(logits.positions, "prediction"));
    Warning::loose_figure(checks, &format!("{count} changed ({share}); gate on --min-top1 or --max-kl too"))
}

fn row_shift(measured: &Measurements) -> Option<Warning> {
    let logits = measured.logits.as_ref()?;
    let row_len = measured.pair.shape()[measured.pair.logits?];
    (row_len >= SHORTEST_SHIFTED_ROW && logits.shift_share() >= LEAST_SHIFT_SHARE).then(|| {
        let text = format!(
            "{}% of the squared error is one shift for each position, which changes no probability; \
             judge by --max-kl (now {}) under --rule none",
            rounded(100.0 * logits.shift_share(), 3),
            figure(logits.kl_mean())
        );
        Warning::new(WarningKind::RowShift, text)
    })
}

pub(super) fn doubts(
    measured: &Measurements,
    criteria: &ResolvedCriteria,
    tally: &Tally,
    checks: &[Check],
) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for &(reason, found) in &tally.blind {
        let place = first_at(found, &measured.pair);
        let text = format!("{} passed unchecked{place}: {reason}", counted(found.count, "element"));
        warnings.push(Warning::new(WarningKind::BlindSpot, text));
    }
    let ResolvedCriteria { rule, types, .. } = criteria;
    if criteria.custom.is_none() && !rule.harness().accepts(*types) {
        let text = format!(
            "the real harness of {rule} does not take {} against {}; its rule is extended to them",
            types.expected, types.actual
        );
        warnings.push(Warning::new(WarningKind::BeyondHarness, text));
    }
    if measured.pair.has_additive_mask {
        let text = "the mask looks additive, with 0 for what counts, but only its non-zero elements are compared; \
                    save `mask == 0` instead";
        warnings.push(Warning::new(WarningKind::AdditiveMask, text.into()));
    }
    warnings.extend(changed_predictions(measured, criteria, checks));
    warnings.extend(row_shift(measured));
    warnings
}

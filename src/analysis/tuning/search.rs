//! Finds the lowest round value of a threshold at which the mismatches fit the budget.

use crate::analysis::round_values::RoundValues;
use crate::analysis::sample::{Sample, SampledPoint, quantile};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::progress::Progress;
use crate::rule::{Form, ResolvedCriteria, Threshold};
use crate::scan::within_budget;

/// Roughly the value of `threshold` that one element needs, with the other thresholds as they are.
pub(super) fn need(criteria: &ResolvedCriteria, threshold: Threshold, spot: &SampledPoint) -> f64 {
    let (form, error) = (criteria.form(), spot.error());
    let size = if form == Form::Symmetric { spot.e.abs().max(spot.a.abs()) } else { spot.e.abs() };
    let (excused, unit) = match threshold {
        Threshold::Atol => (criteria.rtol() * size, 1.0),
        Threshold::Rtol => (criteria.atol(), size),
        _ => (0.0, criteria.types.narrower().step_at(spot.e)),
    };
    if error <= excused { 0.0 } else { (error - if form == Form::Sum { excused } else { 0.0 }) / unit }
}

/// A first guess. Block bounds know the few largest needs, and a sample knows the bulk.
fn estimate(
    judged: &JudgedPair,
    criteria: &ResolvedCriteria,
    threshold: Threshold,
    sample: &mut Option<Sample>,
    progress: &Progress,
) -> Result<f64> {
    let allowed = criteria.allowed_mismatches(judged.pair.len() as u64) as f64;
    let bounds = judged
        .bounds
        .as_ref()
        .filter(|bounds| bounds.form() == criteria.form() && threshold != Threshold::Rtol);
    let from_bounds = bounds.map_or(0.0, |bounds| {
        if allowed == 0.0 {
            return bounds.needs(criteria.rtol()).fold(0.0, f64::max);
        }
        let spans = bounds.needs(0.0).count() as f64;
        if allowed < spans {
            quantile(bounds.needs(criteria.rtol()), 1.0 - allowed / (spans - 1.0))
        } else {
            0.0
        }
    });
    if bounds.is_some() && allowed == 0.0 {
        return Ok(from_bounds);
    }
    if sample.is_none() {
        *sample = Some(Sample::of(&judged.pair, progress)?);
    }
    let needs = sample.iter().flat_map(|sample| &sample.spots).map(|spot| need(criteria, threshold, spot));
    Ok(quantile(needs, (1.0 - allowed / judged.pair.len().max(1) as f64).max(0.0)).max(from_bounds))
}

/// The answer lies above every rung that failed, and at or below every rung that passed.
struct Bracket {
    round_values: RoundValues,
    guess: usize,
    /// If this fails, everything does.
    top: usize,
    failed: Option<usize>,
    passed: Option<usize>,
}

impl Bracket {
    /// The rungs to try in a round. They spread out from the guess, and then close in.
    fn next(&self, round: u32) -> Vec<usize> {
        let (low, high) = (self.failed.map_or(0, |rung| rung + 1), self.passed.unwrap_or(self.top + 1));
        let reach = 4_usize.pow(round.min(10));
        let mut rungs = match round {
            0 => vec![0, self.guess.saturating_sub(1), self.guess, self.top],
            _ => vec![self.guess.saturating_sub(reach), self.guess + reach / 2],
        };
        rungs.retain(|rung| (low..high).contains(rung));
        if rungs.is_empty() && low < high {
            rungs = vec![low + (high - low) / 3, low + (high - low) * 2 / 3];
        }
        rungs.dedup();
        rungs
    }
}

/// For each query, the lowest passing value of its threshold, or `None` where no value passes. All the
/// queries share their passes over the data.
pub(super) fn least(
    judged: &JudgedPair,
    queries: &[(ResolvedCriteria, Threshold)],
    progress: &Progress,
) -> Result<Vec<Option<f64>>> {
    let (mut brackets, mut sample) = (Vec::new(), None);
    for (criteria, threshold) in queries {
        let round_values = RoundValues { whole: threshold.is_whole() };
        let top = round_values.rung(match threshold {
            // Enough for any finite error, however the rule rounds its inputs.
            Threshold::Atol => 4.0 * (judged.stats.max_error() + judged.stats.sums.max_expected).max(1e-30),
            Threshold::Rtol => 1.0,
            _ => f64::MAX,
        });
        let guess =
            round_values.rung(estimate(judged, criteria, *threshold, &mut sample, progress)?).min(top);
        brackets.push(Bracket { round_values, guess, top, failed: None, passed: None });
    }
    for round in 0.. {
        let rungs = brackets.iter().map(|bracket| bracket.next(round)).enumerate();
        let trials: Vec<_> =
            rungs.flat_map(|(query, rungs)| rungs.into_iter().map(move |rung| (query, rung))).collect();
        if trials.is_empty() {
            break;
        }
        let criteria = trials
            .iter()
            .map(|&(at, rung)| queries[at].0.with(queries[at].1, brackets[at].round_values.value(rung)));
        let outcomes =
            within_budget(&judged.pair, &criteria.collect::<Vec<_>>(), judged.bounds.as_ref(), progress)?;
        for ((query, rung), passes) in trials.into_iter().zip(outcomes) {
            let Bracket { failed, passed, .. } = &mut brackets[query];
            match passes {
                true => *passed = Some(passed.map_or(rung, |known| known.min(rung))),
                false => *failed = (*failed).max(Some(rung)),
            }
        }
    }
    Ok(brackets.iter().map(|bracket| bracket.passed.map(|rung| bracket.round_values.value(rung))).collect())
}

/// The lowest round ratio that excuses `mismatches`.
pub(super) fn least_ratio(criteria: &ResolvedCriteria, mismatches: u64, elements: usize) -> f64 {
    let excuses = |ratio: &f64| {
        criteria.with(Threshold::Ratio, *ratio).allowed_mismatches(elements as u64) >= mismatches
    };
    let near = RoundValues::REAL.rung(mismatches as f64 / elements.max(1) as f64).saturating_sub(1);
    let candidates = [0].into_iter().chain(near..near + 4).map(|rung| RoundValues::REAL.value(rung).min(1.0));
    candidates.into_iter().find(excuses).unwrap_or(1.0)
}

/// The larger of two needs, where `None` is a need that nothing meets.
pub(super) fn both(left: Option<f64>, right: Option<f64>) -> Option<f64> {
    Some(left?.max(right?))
}

//! Finds the lowest round value of a threshold at which the mismatches fit the budget.

use crate::analysis::Subject;
use crate::analysis::ladder::Ladder;
use crate::analysis::sample::{Sample, Spot, quantile};
use crate::compare::{Watch, within_budget};
use crate::error::Result;
use crate::rule::{Form, Knob, Terms};

/// Roughly the value of `knob` that one element needs, with the other thresholds as they are.
pub(super) fn need(terms: &Terms, knob: Knob, spot: &Spot) -> f64 {
    let (form, error) = (terms.form(), spot.error());
    let size = if form == Form::Symmetric { spot.e.abs().max(spot.a.abs()) } else { spot.e.abs() };
    let (excused, unit) = match knob {
        Knob::Atol => (terms.rtol() * size, 1.0),
        Knob::Rtol => (terms.atol(), size),
        _ => (0.0, terms.types.narrower().step_at(spot.e)),
    };
    if error <= excused { 0.0 } else { (error - if form == Form::Sum { excused } else { 0.0 }) / unit }
}

/// A first guess. Block bounds know the few largest needs, and a sample knows the bulk.
fn estimate(
    subject: &Subject,
    terms: &Terms,
    knob: Knob,
    sample: &mut Option<Sample>,
    watch: &Watch,
) -> Result<f64> {
    let allowed = terms.allowed_mismatches(subject.pair.len() as u64) as f64;
    let bounds = subject.bounds.as_ref().filter(|bounds| bounds.form() == terms.form() && knob != Knob::Rtol);
    let from_bounds = bounds.map_or(0.0, |bounds| {
        if allowed == 0.0 {
            return bounds.needs(terms.rtol()).fold(0.0, f64::max);
        }
        let spans = bounds.needs(0.0).count() as f64;
        if allowed < spans {
            quantile(bounds.needs(terms.rtol()), 1.0 - allowed / (spans - 1.0))
        } else {
            0.0
        }
    });
    if bounds.is_some() && allowed == 0.0 {
        return Ok(from_bounds);
    }
    if sample.is_none() {
        *sample = Some(Sample::of(&subject.pair, watch)?);
    }
    let needs = sample.iter().flat_map(|sample| &sample.spots).map(|spot| need(terms, knob, spot));
    Ok(quantile(needs, (1.0 - allowed / subject.pair.len().max(1) as f64).max(0.0)).max(from_bounds))
}

/// The answer lies above every rung that failed, and at or below every rung that passed.
struct Bracket {
    ladder: Ladder,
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

/// For each query, the lowest passing value of its knob, or `None` where no value passes. All the
/// queries share their passes over the data.
pub(super) fn least(subject: &Subject, queries: &[(Terms, Knob)], watch: &Watch) -> Result<Vec<Option<f64>>> {
    let (mut brackets, mut sample) = (Vec::new(), None);
    for (terms, knob) in queries {
        let ladder = Ladder { whole: knob.is_whole() };
        let top = ladder.rung(match knob {
            // Enough for any finite error, however the rule rounds its inputs.
            Knob::Atol => 4.0 * (subject.stats.max_error() + subject.stats.sums.max_expected).max(1e-30),
            Knob::Rtol => 1.0,
            _ => f64::MAX,
        });
        let guess = ladder.rung(estimate(subject, terms, *knob, &mut sample, watch)?).min(top);
        brackets.push(Bracket { ladder, guess, top, failed: None, passed: None });
    }
    for round in 0.. {
        let rungs = brackets.iter().map(|bracket| bracket.next(round)).enumerate();
        let trials: Vec<_> =
            rungs.flat_map(|(query, rungs)| rungs.into_iter().map(move |rung| (query, rung))).collect();
        if trials.is_empty() {
            break;
        }
        let terms = trials
            .iter()
            .map(|&(at, rung)| queries[at].0.with(queries[at].1, brackets[at].ladder.value(rung)));
        let outcomes =
            within_budget(&subject.pair, &terms.collect::<Vec<_>>(), subject.bounds.as_ref(), watch)?;
        for ((query, rung), passes) in trials.into_iter().zip(outcomes) {
            let Bracket { failed, passed, .. } = &mut brackets[query];
            match passes {
                true => *passed = Some(passed.map_or(rung, |known| known.min(rung))),
                false => *failed = (*failed).max(Some(rung)),
            }
        }
    }
    Ok(brackets.iter().map(|bracket| bracket.passed.map(|rung| bracket.ladder.value(rung))).collect())
}

/// The lowest round ratio that excuses `mismatches`.
pub(super) fn least_ratio(terms: &Terms, mismatches: u64, elements: usize) -> f64 {
    let excuses =
        |ratio: &f64| terms.with(Knob::Ratio, *ratio).allowed_mismatches(elements as u64) >= mismatches;
    let near = Ladder::REAL.rung(mismatches as f64 / elements.max(1) as f64).saturating_sub(1);
    let candidates = [0].into_iter().chain(near..near + 4).map(|rung| Ladder::REAL.value(rung).min(1.0));
    candidates.into_iter().find(excuses).unwrap_or(1.0)
}

/// The larger of two needs, where `None` is a need that nothing meets.
pub(super) fn both(left: Option<f64>, right: Option<f64>) -> Option<f64> {
    Some(left?.max(right?))
}

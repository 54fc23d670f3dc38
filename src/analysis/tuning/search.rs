//! Finds the lowest round value of a threshold at which the mismatches fit the budget.

use std::cell::OnceCell;

use crate::analysis::round_values::RoundValues;
use crate::analysis::sample::{Sample, SampledPoint, quantile};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::progress::Progress;
use crate::rule::{ResolvedCriteria, Threshold};
use crate::scan::{Bounds, within_budget};

/// Roughly the value of `threshold` that one element needs, with the other thresholds as they are.
pub(super) fn need(criteria: &ResolvedCriteria, threshold: Threshold, point: &SampledPoint) -> f64 {
    let form = criteria.form();
    let error = point.error();
    let size = form.size(point.e, point.a);
    match threshold {
        Threshold::Atol => form.required_atol(error, criteria.rtol(), size),
        Threshold::Rtol if error <= criteria.atol() => 0.0,
        // The bound treats its two terms alike, so they can swap places.
        Threshold::Rtol => form.required_atol(error, criteria.atol(), 1.0) / size,
        _ => error / criteria.types.narrower().step_at(point.e),
    }
}

/// One threshold to search along, with the others as they are in `criteria`.
pub(super) struct Query {
    pub criteria: ResolvedCriteria,
    pub threshold: Threshold,
}

/// Makes first guesses. Block bounds know the few largest needs, and a sample knows the bulk.
struct Guesser<'a> {
    run: &'a JudgedPair,
    given_sample: Option<&'a Sample>,
    own_sample: OnceCell<Result<Sample>>,
    progress: &'a Progress,
}

impl Guesser<'_> {
    fn sample(&self) -> Result<&Sample> {
        if let Some(sample) = self.given_sample {
            return Ok(sample);
        }
        let sample = self.own_sample.get_or_init(|| Sample::of(&self.run.pair, self.progress));
        sample.as_ref().map_err(Clone::clone)
    }

    /// Each span holds an element with the span's need, so the answer is about this or more.
    fn by_bounds(bounds: &Bounds, rtol: f64, allowed: f64) -> f64 {
        let spans = bounds.needs(0.0).count() as f64;
        if allowed == 0.0 {
            bounds.needs(rtol).fold(0.0, f64::max)
        } else if allowed < spans {
            quantile(bounds.needs(rtol), 1.0 - allowed / (spans - 1.0))
        } else {
            0.0
        }
    }

    fn guess(&self, query: &Query) -> Result<f64> {
        let Query { criteria, threshold } = query;
        let allowed = self.run.allowed() as f64;
        let bounds = self.run.bounds.as_ref();
        let bounds =
            bounds.filter(|bounds| bounds.form() == criteria.form() && *threshold != Threshold::Rtol);
        let by_bounds = bounds.map_or(0.0, |bounds| Self::by_bounds(bounds, criteria.rtol(), allowed));
        if bounds.is_some() && allowed == 0.0 {
            return Ok(by_bounds);
        }
        let passing_share = (1.0 - allowed / self.run.pair.compared().max(1) as f64).max(0.0);
        let needs = self.sample()?.spots.iter().map(|point| need(criteria, *threshold, point));
        Ok(quantile(needs, passing_share).max(by_bounds))
    }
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
    fn around(guess: f64, threshold: Threshold, run: &JudgedPair) -> Self {
        let round_values = RoundValues { whole: threshold.is_whole() };
        let top = round_values.rung(match threshold {
            // Enough for any finite error, however the rule rounds its inputs.
            Threshold::Atol => 4.0 * (run.stats.max_error() + run.stats.sums.max_expected).max(1e-30),
            Threshold::Rtol => 1.0,
            _ => f64::MAX,
        });
        Self { round_values, guess: round_values.rung(guess).min(top), top, failed: None, passed: None }
    }

    /// The rungs to try in a round. They spread out from the guess, and then close in.
    fn next(&self, round: u32) -> Vec<usize> {
        let low = self.failed.map_or(0, |rung| rung + 1);
        let high = self.passed.unwrap_or(self.top + 1);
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

    fn record(&mut self, rung: usize, passes: bool) {
        if passes {
            self.passed = Some(self.passed.map_or(rung, |known| known.min(rung)));
        } else {
            self.failed = self.failed.max(Some(rung));
        }
    }
}

/// For each query, the lowest passing value of its threshold, or `None` where no value passes. All the
/// queries share their passes over the data. `sample` is the run's, if one is at hand.
pub(super) fn least(
    run: &JudgedPair,
    queries: &[Query],
    sample: Option<&Sample>,
    progress: &Progress,
) -> Result<Vec<Option<f64>>> {
    let guesser = Guesser { run, given_sample: sample, own_sample: OnceCell::new(), progress };
    let mut brackets = Vec::new();
    for query in queries {
        brackets.push(Bracket::around(guesser.guess(query)?, query.threshold, run));
    }
    for round in 0.. {
        let mut trials = Vec::new();
        let mut criteria = Vec::new();
        for (number, (query, bracket)) in queries.iter().zip(&brackets).enumerate() {
            for rung in bracket.next(round) {
                trials.push((number, rung));
                criteria.push(query.criteria.with(query.threshold, bracket.round_values.value(rung)));
            }
        }
        if trials.is_empty() {
            break;
        }
        let outcomes = within_budget(&run.pair, &criteria, run.bounds.as_ref(), progress)?;
        for ((number, rung), passes) in trials.into_iter().zip(outcomes) {
            brackets[number].record(rung, passes);
        }
    }
    Ok(brackets.iter().map(|bracket| bracket.passed.map(|rung| bracket.round_values.value(rung))).collect())
}

/// For each of `rtols`, the lowest passing atol of each run. `first_sample` is that of the first run.
pub(super) fn least_atols(
    runs: &[JudgedPair],
    rtols: &[f64],
    first_sample: Option<&Sample>,
    progress: &Progress,
) -> Result<Vec<Vec<Option<f64>>>> {
    let mut needs = vec![Vec::new(); rtols.len()];
    for (number, run) in runs.iter().enumerate() {
        let query =
            |&rtol| Query { criteria: run.criteria.with(Threshold::Rtol, rtol), threshold: Threshold::Atol };
        let queries: Vec<_> = rtols.iter().map(query).collect();
        let found = least(run, &queries, first_sample.filter(|_| number == 0), progress)?;
        for (needs, need) in needs.iter_mut().zip(found) {
            needs.push(need);
        }
    }
    Ok(needs)
}

/// The lowest round ratio that excuses a run's mismatches.
pub(super) fn least_ratio(run: &JudgedPair) -> f64 {
    let elements = run.pair.compared() as u64;
    let excuses = |&ratio: &f64| {
        run.criteria.with(Threshold::Ratio, ratio).allowed_mismatches(elements) >= run.mismatches()
    };
    // Each harness rounds the share in its own way, so the rungs on both sides of it are tried.
    let near = RoundValues::REAL.rung(run.mismatches() as f64 / elements.max(1) as f64).saturating_sub(1);
    let rungs = [0].into_iter().chain(near..near + 4);
    rungs.map(|rung| RoundValues::REAL.value(rung).min(1.0)).find(excuses).unwrap_or(1.0)
}

/// The largest of the runs' needs, where `None` is a need that nothing meets.
pub(super) fn largest_need(needs: &[Option<f64>]) -> Option<f64> {
    needs.iter().try_fold(0.0, |largest: f64, &need| Some(largest.max(need?)))
}

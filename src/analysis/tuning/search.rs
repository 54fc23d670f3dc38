//! Finds the lowest round value of a threshold at which the mismatches fit the budget.

use std::ops::Range;

use crate::analysis::round_values::RoundValues;
use crate::analysis::sample::{Sample, SampledPoint, quantile};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::parallel::Parallel;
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

/// Each span holds an element with the span's need, so the answer is about this or more.
fn guess_by_bounds(bounds: &Bounds, rtol: f64, allowed: f64) -> f64 {
    let spans = bounds.needs(0.0).count() as f64;
    if allowed == 0.0 {
        bounds.needs(rtol).fold(0.0, f64::max)
    } else if allowed < spans {
        quantile(bounds.needs(rtol), 1.0 - allowed / (spans - 1.0))
    } else {
        0.0
    }
}

/// A first guess for each of `criteria`. Block bounds know the few largest needs, and a sample knows
/// the bulk.
fn guesses(
    run: &JudgedPair,
    threshold: Threshold,
    criteria: &[ResolvedCriteria],
    sample: Option<&Sample>,
    progress: &Progress,
) -> Result<Vec<f64>> {
    let allowed = run.allowed() as f64;
    let suits = |bounds: &&Bounds| bounds.form() == run.criteria.form() && threshold != Threshold::Rtol;
    let bounds = run.bounds.as_ref().filter(suits);
    let by_bounds = |criteria: &ResolvedCriteria| {
        bounds.map_or(0.0, |bounds| guess_by_bounds(bounds, criteria.rtol(), allowed))
    };
    if criteria.is_empty() || bounds.is_some() && allowed == 0.0 {
        return Ok(criteria.iter().map(by_bounds).collect());
    }
    let sample = match sample {
        Some(sample) => sample,
        None => &Sample::of(&run.pair, progress)?,
    };
    let passing_share = (1.0 - allowed / run.pair.compared().max(1) as f64).max(0.0);
    let guess = |criteria: &ResolvedCriteria| {
        let needs = sample.spots.iter().map(|point| need(criteria, threshold, point));
        quantile(needs, passing_share).max(by_bounds(criteria))
    };
    Ok(criteria.iter().parallel_map(guess))
}

/// The search among the indices of the round values. The answer lies above every index that failed, and at or below every index that passed.
struct Bracket {
    guess: usize,
    /// If this fails, everything does.
    top: usize,
    failed: Option<usize>,
    passed: Option<usize>,
}

impl Bracket {
    fn around(guess: f64, threshold: Threshold, run: &JudgedPair) -> Self {
        let round_values = RoundValues { whole: threshold.is_whole() };
        let top = round_values.index(match threshold {
            // Enough for any finite error, however the rule rounds its inputs.
            Threshold::Atol => 4.0 * (run.stats.max_error() + run.stats.sums.max_expected).max(1e-30),
            Threshold::Rtol => 1.0,
            _ => f64::MAX,
        });
        Self { guess: round_values.index(guess).min(top), top, failed: None, passed: None }
    }

    /// The indices that may still be the answer, apart from the lowest that passed.
    fn open(&self) -> Range<usize> {
        self.failed.map_or(0, |index| index + 1)..self.passed.unwrap_or(self.top + 1)
    }

    /// The indices to try in a round. They spread out from the guess, and then close in.
    fn indices(&self, round: u32) -> Vec<usize> {
        /// Each round reaches this many times further than the last, until that spans all the indices.
        const GROWTH: usize = 4;
        const MOST_GROWTHS: u32 = 10;
        let open = self.open();
        let below = |distance| self.guess.saturating_sub(distance);
        let reach = GROWTH.pow(round.saturating_sub(1).min(MOST_GROWTHS));
        let mut indices = match round {
            0 => vec![0, below(1), self.guess, self.top],
            // The first round may have left some of its indices open.
            1 => vec![0, below(2), below(1), self.guess, self.guess + 1, self.top],
            _ => vec![below(2 * reach), self.guess + reach],
        };
        indices.retain(|index| open.contains(index));
        if indices.is_empty() && !open.is_empty() {
            indices = vec![open.start + open.len() / 3, open.start + open.len() * 2 / 3];
        }
        indices.dedup();
        indices
    }
}

/// One count of the mismatches: under the criteria at `place` in the list, with their threshold at `index`.
#[derive(Clone, Copy)]
struct Count {
    place: usize,
    index: usize,
}

/// Whether `other` will settle `count` too, if the guesses are right: a pass holds for all looser criteria,
/// and a failure for all stricter ones.
fn settles(brackets: &[Bracket], other: Count, count: Count) -> bool {
    let should_pass = |count: Count| count.index >= brackets[count.place].guess;
    let is_harder = if should_pass(count) { other.place < count.place } else { other.place > count.place };
    is_harder && other.index == count.index && should_pass(other) == should_pass(count)
}

fn counts_of(round: u32, brackets: &[Bracket]) -> Vec<Count> {
    let mut counts = Vec::new();
    for (place, bracket) in brackets.iter().enumerate() {
        counts.extend(bracket.indices(round).into_iter().map(|index| Count { place, index }));
    }
    // After the first round the guesses have proved wrong, and relying on them would cost further passes.
    let is_spared = |count| round == 0 && counts.iter().any(|&other| settles(brackets, other, count));
    counts.iter().copied().filter(|&count| !is_spared(count)).collect()
}

fn record(brackets: &mut [Bracket], Count { place, index }: Count, passes: bool) {
    if passes {
        for looser in &mut brackets[place..] {
            looser.passed = Some(looser.passed.map_or(index, |known| known.min(index)));
        }
    } else {
        for stricter in &mut brackets[..=place] {
            stricter.failed = stricter.failed.max(Some(index));
        }
    }
}

/// For each of `criteria`, the lowest passing value of `threshold`, or `None` where no value passes. Each
/// must pass whatever the one before it does. `sample` is the run's, if one is at hand.
pub(super) fn least(
    run: &JudgedPair,
    threshold: Threshold,
    criteria: &[ResolvedCriteria],
    sample: Option<&Sample>,
    progress: &Progress,
) -> Result<Vec<Option<f64>>> {
    let guesses = guesses(run, threshold, criteria, sample, progress)?;
    let mut brackets: Vec<_> =
        guesses.into_iter().map(|guess| Bracket::around(guess, threshold, run)).collect();
    let value_at = |index| RoundValues { whole: threshold.is_whole() }.value(index);
    for round in 0.. {
        let counts = counts_of(round, &brackets);
        if counts.is_empty() {
            break;
        }
        // All the counts of a round share one pass over the data.
        let tried: Vec<_> =
            counts.iter().map(|count| criteria[count.place].with(threshold, value_at(count.index))).collect();
        let outcomes = within_budget(&run.pair, &tried, run.bounds.as_ref(), progress)?;
        for (count, passes) in counts.into_iter().zip(outcomes) {
            record(&mut brackets, count, passes);
        }
    }
    Ok(brackets.iter().map(|bracket| bracket.passed.map(value_at)).collect())
}

/// For each of `rtols`, which ascend, the lowest passing atol of each run. `first_sample` is that of
/// the first run.
pub(super) fn least_atols(
    runs: &[JudgedPair],
    rtols: &[f64],
    first_sample: Option<&Sample>,
    progress: &Progress,
) -> Result<Vec<Vec<Option<f64>>>> {
    // An infinite rtol times an expected of 0 is NaN, so it does not pass all that a finite one does.
    let (finite, infinite) = rtols.split_at(rtols.partition_point(|rtol| rtol.is_finite()));
    let mut needs = vec![Vec::new(); rtols.len()];
    for (number, run) in runs.iter().enumerate() {
        let mut found = Vec::new();
        for rtols in [finite, infinite] {
            let criteria: Vec<_> =
                rtols.iter().map(|&rtol| run.criteria.with(Threshold::Rtol, rtol)).collect();
            found.extend(least(
                run,
                Threshold::Atol,
                &criteria,
                first_sample.filter(|_| number == 0),
                progress,
            )?);
        }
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
    // Each harness rounds the share in its own way, so the round values on both sides of it are tried.
    let near = RoundValues::REAL.index(run.mismatches() as f64 / elements.max(1) as f64).saturating_sub(1);
    let indices = [0].into_iter().chain(near..near + 4);
    indices.map(|index| RoundValues::REAL.value(index).min(1.0)).find(excuses).unwrap_or(1.0)
}

/// The largest of the runs' needs, where `None` is a need that nothing meets.
pub(super) fn largest_need(needs: &[Option<f64>]) -> Option<f64> {
    needs.iter().try_fold(0.0, |largest: f64, &need| Some(largest.max(need?)))
}

//! From what the runs need to the thresholds to recommend, with the reasons.

use super::edge::DEFAULT_LIMIT;
use super::frontier::ChosenRtol;
use super::headroom::{Headroom, HeavyTail, largest};
use super::limits::{is_on_residuals, likely_shortfall, limit_for, looser};
use super::options::TuneOptions;
use super::proposal::Direction;
use super::search::least_ratio;
use crate::analysis::Bound;
use crate::analysis::round_values::RoundValues;
use crate::check::{JudgedPair, Warning};
use crate::rule::{Limit, ResolvedCriteria, Rule, Threshold, Thresholds};
use crate::text::rounded;

/// The most headroom for a fitted rtol, which may be 0.1 already. The tail that was measured is atol's.
const MOST_ON_RTOL: f64 = 4.0;

/// Whose errors the thresholds were chosen for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    /// The runs', so all of them pass.
    Runs,
    /// The baseline's, so some runs may not.
    Baseline { failing_runs: usize },
    /// Those of every run of a captured test's line, starting from its own numbers.
    Line { passes_zeros: bool },
}

pub(crate) struct Suggestion {
    /// Those of the first run, with the suggested thresholds.
    pub criteria: ResolvedCriteria,
    /// Whether the first run has no NaN and no Inf.
    pub is_all_finite: bool,
    /// The thresholds that were chosen.
    pub thresholds: Thresholds,
    pub margin: f64,
    /// See [`Bound::catches`]. There is none under a budget or a further check.
    pub catches: Option<f64>,
    pub direction: Direction,
    /// Why these, a sentence each.
    pub reasons: Vec<String>,
    pub basis: Basis,
    /// Set when the runs' needs are too wild for any fixed tolerance.
    pub heavy_tail: Option<Warning>,
}

/// Whether `tune` chooses this limit. Beside an element test, `max-error` is the user's cap on what
/// tuning may excuse.
pub(super) fn is_tunable(limit: Threshold, criteria: &ResolvedCriteria) -> bool {
    limit != Threshold::MaxError || criteria.rule == Rule::None
}

fn catches(criteria: &ResolvedCriteria, run: &JudgedPair) -> Option<f64> {
    Bound::decides(criteria).then(|| Bound::of(criteria).catches(run.stats.sums.max_expected, criteria.types))
}

/// What this many runs say about the next.
pub(super) fn describe_promise(runs: usize) -> String {
    match runs {
        1 => "One run cannot show how a flaky test varies. Give several, to measure the spread.".into(),
        runs => format!(
            "If runs are alike and independent, the next has a 1 in {} chance of needing more than all {runs} did. \
             Headroom makes a failure rarer, by an amount that {runs} runs cannot prove, and a rare race may not have shown yet.",
            runs + 1
        ),
    }
}

/// A suggestion in the making, which nothing has been counted under yet.
pub(super) struct Draft<'a> {
    runs: &'a [JudgedPair],
    options: TuneOptions,
    basis: Basis,
    pub thresholds: Thresholds,
    /// That of the first threshold that was chosen.
    headroom: Option<Headroom>,
    reasons: Vec<String>,
}

impl<'a> Draft<'a> {
    pub fn new(runs: &'a [JudgedPair], options: TuneOptions, basis: Basis) -> Self {
        Self { runs, options, basis, thresholds: Thresholds::default(), headroom: None, reasons: Vec::new() }
    }

    /// The headroom that the user asked for, if any, in place of the measured one.
    fn as_asked(&self, measured: Headroom) -> Headroom {
        Headroom { factor: self.options.margin.unwrap_or(measured.factor), ..measured }
    }

    /// `This run needs atol 0.01`, from the tightest and the loosest value that a run needs.
    fn describe_needs(&self, threshold: Threshold, tightest: f64, loosest: f64) -> String {
        let tightest = threshold.show(tightest);
        let loosest = threshold.show(loosest);
        let (needs, need) = match threshold.limit() {
            Limit::AtMost => ("needs", "need"),
            Limit::AtLeast => ("reaches", "reach"),
        };
        match self.runs.len() {
            _ if self.basis != Basis::Runs => format!("The baseline {needs} {threshold} {loosest}"),
            1 => format!("This run {needs} {threshold} {loosest}"),
            runs if tightest == loosest => format!("All {runs} runs {need} {threshold} {loosest}"),
            runs => format!("The {runs} runs {need} {threshold} from {tightest} to {loosest}"),
        }
    }

    fn describe_headroom(&self, factor: f64) -> String {
        match self.options.margin {
            Some(_) => format!("the headroom is {}×, as you asked", rounded(factor, 3)),
            None if factor == 1.0 => "whole steps get no headroom unless you give --margin".into(),
            None if self.runs.len() == 1 => format!("the headroom is {factor}× (--margin sets it)"),
            None => format!("their spread and tail give a headroom of {factor}× (--margin sets it)"),
        }
    }

    /// Chooses the threshold of the element test, from each run's need of it at `rtol`.
    pub fn cover_elements(&mut self, threshold: Threshold, needs: &[f64], rtol: Option<ChosenRtol>) {
        let lowest = needs.iter().copied().fold(f64::INFINITY, f64::min);
        let highest = largest(needs);
        let is_in_whole_steps =
            self.runs[0].criteria.types.are_whole() && rtol.as_ref().is_some_and(|rtol| rtol.value == 0.0);
        let headroom = self.as_asked(match threshold {
            _ if is_in_whole_steps && lowest == highest => Headroom::NONE,
            Threshold::Atol => {
                let errors: Vec<_> = self.runs.iter().map(|run| run.stats.max_error()).collect();
                Headroom::of(needs, &errors)
            }
            _ => Headroom::of(needs, needs),
        });

        let round_values = RoundValues { whole: threshold.is_whole() || is_in_whole_steps };
        let mut value = round_values.ceiling(highest * headroom.factor);
        if threshold == Threshold::Ratio {
            value = self.runs.iter().map(least_ratio).fold(value, f64::max).min(1.0);
        }
        self.thresholds[threshold] = Some(value);
        if let Some(rtol) = rtol {
            let factor = self.options.margin.unwrap_or(headroom.factor.min(MOST_ON_RTOL));
            let widened = RoundValues::REAL.ceiling(rtol.value * factor);
            self.thresholds[Threshold::Rtol] = Some(if rtol.is_fitted { widened } else { rtol.value });
            self.reasons.push(rtol.reason);
        }

        let needed = self.describe_needs(threshold, lowest, highest);
        self.reasons.push(if highest == 0.0 {
            format!("{needed}.")
        } else {
            format!("{needed}; {}.", self.describe_headroom(headroom.factor))
        });
        self.headroom = Some(headroom);
    }

    /// Chooses one limit. It stays as it was where some run has no figure that a limit could admit.
    fn cover_limit(&mut self, limit: Threshold) {
        let shortfalls: Option<Vec<_>> = self.runs.iter().map(|run| likely_shortfall(limit, run)).collect();
        let Some(shortfalls) = shortfalls else { return };
        // NNAPI's four thresholds are one criterion, with one headroom.
        let shared = self.headroom.filter(|_| is_on_residuals(limit));
        let headroom = shared.unwrap_or_else(|| self.as_asked(Headroom::of(&shortfalls, &shortfalls)));
        let highest = largest(&shortfalls);
        let value = limit_for(limit, highest * headroom.factor);
        if !value.is_finite() {
            return;
        }
        self.thresholds[limit] = Some(value);
        if shared.is_none() {
            let lowest = shortfalls.iter().copied().fold(f64::INFINITY, f64::min);
            let needed = self.describe_needs(limit, limit_for(limit, lowest), limit_for(limit, highest));
            let scope = if limit.limit() == Limit::AtLeast { "on its gap to a perfect match, " } else { "" };
            self.reasons.push(format!("{needed}; {scope}{}.", self.describe_headroom(headroom.factor)));
        }
        self.headroom = self.headroom.or(Some(headroom));
    }

    /// Chooses the limit of each check that is on.
    pub fn cover_limits(&mut self) {
        let criteria = &self.runs[0].criteria;
        let given = Threshold::LIMITS.iter().copied().filter(|&limit| criteria.thresholds[limit].is_some());
        let has_limits = given.clone().next().is_some();
        for limit in given.filter(|&limit| is_tunable(limit, criteria)) {
            self.cover_limit(limit);
        }
        if self.headroom.is_none() && !has_limits {
            self.cover_default_limit();
        }
    }

    /// For the rule `none` without any check.
    fn cover_default_limit(&mut self) {
        // Equal sides, or an expected of zeros, have no finite SQNR.
        for limit in [DEFAULT_LIMIT, Threshold::MaxError] {
            self.cover_limit(limit);
            if self.thresholds[limit].is_some() {
                let reason = format!("No check was given, so this is for {limit}. Give one to tune that.");
                self.reasons.insert(0, reason);
                return;
            }
        }
    }

    /// A suggestion may raise one threshold and lower another. Then what it catches decides.
    fn direction_to(&self, new: &ResolvedCriteria) -> Direction {
        let first = &self.runs[0];
        let old = &first.criteria;
        let admits_more = |(threshold, value): (Threshold, f64)| {
            old.thresholds[threshold]
                .is_some_and(|old| old != value && looser(threshold, old, value) == value)
        };
        let catches_more = catches(new, first).zip(catches(old, first)).is_some_and(|(new, old)| new < old);
        if new.thresholds == old.thresholds {
            Direction::Same
        } else if !new.thresholds.given().any(admits_more)
            || (catches_more && self.runs.iter().all(|run| run.report().passed))
        {
            Direction::Tighter
        } else {
            Direction::Looser
        }
    }

    /// `judged` is the first run under these thresholds.
    pub fn finish(mut self, judged: JudgedPair) -> Suggestion {
        if self.basis == Basis::Runs {
            self.reasons.push(describe_promise(self.runs.len()));
        }
        if judged.pair.dequantised().is_some() {
            self.reasons.push("These are real values: dequantise the codes before the line below.".into());
        }
        let headroom = self.headroom.unwrap_or(Headroom::NONE);
        Suggestion {
            direction: self.direction_to(&judged.criteria),
            catches: catches(&judged.criteria, &judged),
            is_all_finite: judged.is_all_finite(),
            criteria: judged.criteria,
            thresholds: self.thresholds,
            margin: headroom.factor,
            heavy_tail: headroom.heavy_tail.map(HeavyTail::warning),
            reasons: self.reasons,
            basis: self.basis,
        }
    }
}

//! How much room to leave above what the runs need, so that the next run passes too.
//!
//! The tail of the needs is extended to the need of one run in a thousand: as an exponential if it is light,
//! as those of sums and products are, and otherwise as a power law.

use crate::analysis::quantile;
use crate::analysis::round_values::RoundValues;
use crate::check::{Warning, WarningKind};
use crate::text::{counted, grouped, rounded};

/// The share of future runs that may fail.
const TARGET_FAILURE_RATE: f64 = 1e-3;
/// The least headroom. The largest of many runs is itself far out in the tail, so they get less.
const LEAST: f64 = 2.0;
const LEAST_FOR_MANY: f64 = 1.5;
const MANY_RUNS: usize = 50;
/// Fewer runs say too little about their tail to justify much headroom, or to call it heavy.
const RUNS_FOR_A_TAIL: usize = 8;
const MOST_FOR_FEW: f64 = 4.0;
/// Beyond this, a tolerance would hide too much to be worth having.
const MOST: f64 = 20.0;
/// From this index on, the needs have no finite variance.
const HEAVY_INDEX: f64 = 0.5;
/// Needs in two clusters have a high index too, but reach no further than the upper one.
const HEAVY_REACH: f64 = 2.5;
/// A heavy tail must also show: the largest error is this many times the median, which the size of one
/// Gaussian error reaches in about one set of 20 runs in ten.
const HEAVY_SPREAD: f64 = 5.0;
/// A tail is fitted to this many times the root of the number of values. More steady the fit, and fewer keep
/// it to the tail.
const FITTED_PER_ROOT: f64 = 1.5;

/// The largest values: `share` of all values exceed `base`.
#[derive(Clone, Copy, Debug)]
struct Tail {
    base: f64,
    share: f64,
    /// The largest of them, over `base`.
    reach: f64,
    /// By how much they exceed it, on average.
    mean_excess: f64,
    /// Hill's estimate: as a power law, a value that is `n` times rarer is `n^index` times larger.
    index: f64,
}

impl Tail {
    /// `None` where too few values are above 0.
    fn of(values: &[f64]) -> Option<Self> {
        let mut values = values.to_vec();
        values.sort_by(|left, right| right.total_cmp(left));
        let fitted =
            ((FITTED_PER_ROOT * (values.len() as f64).sqrt()).round() as usize).min(values.len() / 2);
        let base = *values.get(fitted).filter(|&&base| base > 0.0 && fitted > 0)?;
        let top = &values[..fitted];
        Some(Self {
            base,
            reach: top[0] / base,
            share: fitted as f64 / values.len() as f64,
            mean_excess: top.iter().map(|value| value - base).sum::<f64>() / fitted as f64,
            index: top.iter().map(|value| (value / base).ln()).sum::<f64>() / fitted as f64,
        })
    }

    fn is_heavy(self) -> bool {
        self.index > HEAVY_INDEX && self.reach > HEAVY_REACH
    }

    fn value_exceeded_by(self, share: f64) -> f64 {
        let rarity = self.share / share;
        if self.is_heavy() {
            self.base * rarity.powf(self.index)
        } else {
            // Values that crowd under the largest have a limit near it, which an exponential would overshoot.
            (self.base + self.mean_excess * rarity.ln()).min(self.base * self.reach * self.reach)
        }
    }
}

/// Evidence that no fixed tolerance will hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct HeavyTail {
    /// The largest error of all runs, over the median run's.
    spread: f64,
    runs: usize,
}

impl HeavyTail {
    pub fn warning(self) -> Warning {
        let text = format!(
            "no fixed tolerance will hold: the worst of {} is off by {}× as much as the median one, and the tail \
             shows no end, as when some inputs are ill-conditioned. Fix the seed, keep the inputs well conditioned, \
             or judge against a baseline with --max-rms-ratio",
            counted(self.runs, "run"),
            if self.spread < 1e6 { grouped(self.spread.round()) } else { rounded(self.spread, 2) }
        );
        Warning::new(WarningKind::HeavyTail, text)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Headroom {
    /// The factor to leave above the largest need.
    pub factor: f64,
    pub heavy_tail: Option<HeavyTail>,
}

pub(super) fn largest(values: &[f64]) -> f64 {
    values.iter().copied().fold(0.0, f64::max)
}

/// A short sample often shows too light a tail, so runs that disagree get more headroom whatever it shows.
fn least_headroom(needs: &[f64]) -> f64 {
    if needs.len() >= MANY_RUNS {
        return LEAST_FOR_MANY;
    }
    let smallest = needs.iter().copied().fold(f64::INFINITY, f64::min);
    let spread = if largest(needs) == 0.0 { 1.0 } else { largest(needs) / smallest };
    RoundValues::REAL.ceiling((LEAST_FOR_MANY * spread.sqrt()).clamp(LEAST, MOST_FOR_FEW))
}

impl Headroom {
    pub const NONE: Self = Self { factor: 1.0, heavy_tail: None };

    /// `ceilings` are what the runs would need if nothing else excused their errors. An atol's needs are what
    /// rtol leaves over, so they can vary wildly while the errors themselves do not.
    pub fn of(needs: &[f64], ceilings: &[f64]) -> Self {
        let runs = needs.len();
        let least = least_headroom(needs);
        let most = if runs < RUNS_FOR_A_TAIL { MOST_FOR_FEW } else { MOST };
        let tails: Vec<_> = [needs, ceilings].into_iter().filter_map(Tail::of).collect();
        if tails.is_empty() || largest(needs) == 0.0 {
            return Self { factor: least, heavy_tail: None };
        }
        let rare_need = tails.iter().map(|tail| tail.value_exceeded_by(TARGET_FAILURE_RATE));
        let factor = rare_need.fold(f64::INFINITY, f64::min) / largest(needs);

        let spread = largest(ceilings) / quantile(ceilings.iter().copied(), 0.5);
        let is_heavy = runs >= RUNS_FOR_A_TAIL
            && tails.iter().all(|tail| tail.is_heavy())
            && spread.is_finite()
            && spread > HEAVY_SPREAD;
        Self {
            factor: RoundValues::REAL.ceiling(factor.clamp(least, most)),
            heavy_tail: is_heavy.then_some(HeavyTail { spread, runs }),
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Over many sets of 20 runs: the share of sets that are called heavy, and of later runs that fail.
    fn rates(need: fn(&mut Rng) -> f64) -> (f64, f64) {
        const SETS: usize = 200;
        const LATER_RUNS: usize = 200;
        let mut random = Rng::with_seed(1);
        let mut heavy = 0;
        let mut failed = 0;
        for _ in 0..SETS {
            let needs: Vec<_> = (0..20).map(|_| need(&mut random)).collect();
            let headroom = Headroom::of(&needs, &needs);
            heavy += usize::from(headroom.heavy_tail.is_some());
            failed +=
                (0..LATER_RUNS).filter(|_| need(&mut random) > headroom.factor * largest(&needs)).count();
        }
        (heavy as f64 / SETS as f64, failed as f64 / (SETS * LATER_RUNS) as f64)
    }

    #[test]
    fn a_light_tail_is_covered_and_not_called_heavy() {
        // The largest of eight exponential errors.
        let (heavy, failed) = rates(|random| (0..8).map(|_| -random.f64().ln()).fold(0.0, f64::max));
        assert!(heavy < 0.03 && failed < TARGET_FAILURE_RATE, "{heavy} {failed}");
    }

    #[test]
    fn dividing_by_a_random_number_is_called_heavy() {
        let (heavy, failed) = rates(|random| 1.0 / random.f64());
        assert!(heavy > 0.75 && failed < 0.01, "{heavy} {failed}");
    }

    #[test]
    fn needs_that_rtol_nearly_covers_are_not_heavy() {
        let errors: Vec<_> = (0..20).map(|run| 1.0 + f64::from(run) / 100.0).collect();
        let needs: Vec<_> = errors.iter().map(|error| (error - 1.095).max(0.0)).collect();
        assert_eq!(Headroom::of(&needs, &errors).heavy_tail, None);
    }
}

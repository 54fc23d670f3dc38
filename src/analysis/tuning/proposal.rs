//! The smallest change to a test's own tolerance that holds, from the [`Usage`] of its runs alone.

use serde::Serialize;

use super::frontier::suited_rtol;
use super::headroom::{Headroom, HeavyTail, largest};
use super::written::{Term, Written, decimal_ceiling};
use crate::analysis::quantile;
use crate::analysis::round_values::{RoundValues, stop_above};
use crate::analysis::usage::{Bound, Hull, Usage};
use crate::check::{Warning, WarningKind};
use crate::rule::Form;
use crate::tensor::DType;

/// A test that uses more of its tolerance than this may fail on another run.
pub(crate) const TIGHT_ABOVE: f64 = 0.5;
/// A tolerance is tightened only by this factor or more.
const LOOSE_FACTOR: f64 = 10.0;
/// The least headroom of a tightened tolerance. It is for other machines, whose errors no run here has shown.
const TIGHTENED_HEADROOM: f64 = 10.0;
/// The headroom of a first draft, under which the spread of the runs is then measured.
const DRAFT_HEADROOM: f64 = 2.0;
/// To change another number than the one that does the work now, or both, must leave this many times less slack.
const LESS_SLACK: f64 = 2.0;
/// A few roundings, as a multiple of the dtype's epsilon.
const FEW_STEPS: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Direction {
    Looser,
    Tighter,
    Same,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Proposal {
    pub bound: Bound,
    pub direction: Direction,
    /// The errors could be this many times larger, and pass.
    pub margin: f64,
    /// The figures of the same runs under the new bound.
    pub used: f64,
    pub catches: f64,
    pub passes_zeros: bool,
    heavy_tail: Option<HeavyTail>,
}

/// One way to change a bound. A larger number gives a looser one.
type Bounds<'a> = &'a dyn Fn(f64) -> Bound;

/// All that is known of one tolerance in a test.
pub(crate) struct History<'a> {
    pub bound: Bound,
    pub written: Written,
    /// The runs of each case, such as a parameter or a pass of a loop. Those of one case differ only by chance.
    pub cases: Vec<Vec<&'a Usage>>,
}

/// The float type whose rounding a run has.
fn precision(run: &Usage) -> Option<DType> {
    let sides = [run.expected, if run.is_widened { DType::F32 } else { run.actual }];
    sides.into_iter().filter(|dtype| dtype.is_float()).min_by_key(|dtype| dtype.significand_bits())
}

fn few_roundings(run: &Usage) -> f64 {
    FEW_STEPS * precision(run).and_then(DType::float).map_or(0.0, |format| format.epsilon())
}

/// The size of the values that a run computed with, if it shows them.
fn data_size(run: &Usage) -> Option<f64> {
    let has_error = run.errors.largest_error() > 0.0;
    match run.largest {
        // A residual is held against zeros, and does not show what it was computed from.
        0.0 => has_error.then_some(1.0),
        // Neither may the rounding that is left of one, which another machine will not repeat.
        size if size < few_roundings(run) && !has_error => None,
        size => Some(size),
    }
}

impl History<'_> {
    fn runs(&self) -> impl Iterator<Item = &Usage> {
        self.cases.iter().flatten().copied()
    }

    fn largest_of(&self, figure: impl Fn(&Usage) -> f64) -> f64 {
        self.runs().map(figure).fold(0.0, f64::max)
    }

    pub fn used(&self) -> f64 {
        self.largest_of(|run| run.used)
    }

    pub fn used_under(&self, bound: Bound) -> f64 {
        self.largest_of(|run| run.used_under(bound))
    }

    /// What `bound` catches in a typical run of the case that catches most.
    pub fn catches_under(&self, bound: Bound) -> f64 {
        let typical = |runs: &Vec<&Usage>| quantile(runs.iter().map(|run| run.catches_under(bound)), 0.5);
        self.cases.iter().filter(|runs| !runs.is_empty()).map(typical).fold(f64::INFINITY, f64::min)
    }

    /// Whether an output of zeros would pass under `bound`, and be wrong.
    pub fn passes_zeros(&self, bound: Bound) -> bool {
        let has_values =
            |runs: &Vec<&Usage>| 2 * runs.iter().filter(|run| run.largest > 0.0).count() > runs.len();
        self.catches_under(bound) >= 1.0 && self.cases.iter().any(has_values)
    }

    fn pooled_errors(&self) -> Hull {
        let mut pooled = Hull::default();
        self.runs().for_each(|run| pooled.merge(&run.errors));
        pooled
    }

    fn is_whole(&self) -> bool {
        self.runs().all(|run| precision(run).is_none())
    }

    /// The headroom above the worst run that every case's own spread asks for.
    fn headroom_under(&self, bound: Bound) -> Headroom {
        let mut worst: f64 = 0.0;
        let mut wanted: f64 = 0.0;
        let mut heavy_tail = None;
        for runs in &self.cases {
            let mut shares: Vec<_> = runs.iter().map(|run| run.used_under(bound)).collect();
            // A test that seeds itself repeats one run.
            shares.dedup();
            let headroom = Headroom::of(&shares, &shares);
            worst = worst.max(largest(&shares));
            if largest(&shares) * headroom.factor > wanted {
                wanted = largest(&shares) * headroom.factor;
                heavy_tail = headroom.heavy_tail;
            }
        }
        let factor = if worst > 0.0 { RoundValues::REAL.ceiling(wanted / worst) } else { DRAFT_HEADROOM };
        Headroom { factor, heavy_tail }
    }

    /// The nearest bound above `bound` that the test's own arguments can say.
    fn writable(&self, bound: Bound) -> Bound {
        if self.written.has(Term::Both) {
            let both = bound.atol.max(bound.rtol);
            return Bound { atol: both, rtol: both, ..bound };
        }
        match bound.atol {
            atol if atol == self.bound.atol => bound,
            atol if self.written.has(Term::Decimal) => Bound { atol: decimal_ceiling(atol), ..bound },
            atol if bound.form == Form::Steps || self.is_whole() => Bound { atol: atol.ceil(), ..bound },
            _ => bound,
        }
    }

    /// The tightest of the bounds that `bound_at` gives for round values, at which `errors` have `headroom`.
    fn tightest(&self, errors: &Hull, headroom: f64, bound_at: Bounds) -> Option<Bound> {
        let holds = |value| headroom * errors.used(self.writable(bound_at(value))) <= 1.0;
        let value = RoundValues::REAL.first(holds);
        holds(value).then(|| self.writable(bound_at(value)))
    }

    fn propose(&self, bound: Bound, direction: Direction, margin: f64) -> Proposal {
        Proposal {
            bound,
            direction,
            margin,
            used: self.used_under(bound),
            catches: self.catches_under(bound),
            passes_zeros: self.passes_zeros(bound),
            heavy_tail: None,
        }
    }

    pub fn unchanged(&self) -> Proposal {
        self.propose(self.bound, Direction::Same, 1.0)
    }

    /// The loosening along `bound_at`, with the headroom that the runs' spread under it asks for.
    fn loosened(&self, errors: &Hull, margin: Option<f64>, bound_at: Bounds) -> Option<Proposal> {
        let measured = self.headroom_under(self.tightest(errors, DRAFT_HEADROOM, bound_at)?);
        let is_steady = |runs: &Vec<&Usage>| runs.iter().all(|run| run.used == runs[0].used);
        let is_in_steady_steps = self.is_whole() && self.cases.iter().all(is_steady);
        let margin = margin.unwrap_or(if is_in_steady_steps { 1.0 } else { measured.factor });
        // The rule rounds its bound.
        let bound = self.tightest(errors, margin.max(1.0 + self.largest_of(few_roundings)), bound_at)?;
        let direction = if bound == self.bound { Direction::Same } else { Direction::Looser };
        Some(Proposal { heavy_tail: measured.heavy_tail, ..self.propose(bound, direction, margin) })
    }

    /// Of the changes that hold, the one that gives a typical value the least slack.
    fn looser(&self, margin: Option<f64>) -> Option<Proposal> {
        let old = self.bound;
        let errors = self.pooled_errors();
        let typical = quantile(self.runs().map(|run| run.typical), 0.5);
        let suited = self.largest_of(|run| precision(run).map_or(0.0, suited_rtol));
        let moves_atol = self.written.takes_atol;
        let moves_rtol = self.written.has_rtol() && old.rtol > 0.0;
        let rests_on_atol = old.atol >= old.rtol * typical;
        let scaled = |value: f64, factor: f64| {
            if factor > 1.0 { RoundValues::REAL.ceiling(value * factor) } else { value }
        };

        let atol_alone = |atol: f64| Bound { atol: atol.max(old.atol), ..old };
        let rtol_alone = |rtol: f64| Bound { rtol: rtol.max(old.rtol), ..old };
        let both = |factor| Bound { atol: scaled(old.atol, factor), rtol: scaled(old.rtol, factor), ..old };
        let atol_at_suited_rtol = |atol| Bound { rtol: suited, ..atol_alone(atol) };
        // Whether each change may be made, whether it is the expected one, and the change.
        let changes: [(bool, bool, Bounds); 4] = [
            (moves_atol, rests_on_atol, &atol_alone),
            (moves_rtol, !rests_on_atol, &rtol_alone),
            (moves_atol && moves_rtol, false, &both),
            (moves_atol && moves_rtol && old.rtol < suited, false, &atol_at_suited_rtol),
        ];
        let proposals = changes.into_iter().filter(|(is_allowed, ..)| *is_allowed).filter_map(
            |(_, is_expected, change)| {
                let proposal = self.loosened(&errors, margin, change)?;
                let handicap = if is_expected { 1.0 } else { LESS_SLACK };
                Some((handicap * proposal.bound.at(typical), proposal))
            },
        );
        proposals.min_by(|left, right| left.0.total_cmp(&right.0)).map(|(_, proposal)| proposal)
    }

    /// What no tolerance is tightened below: the dtype's default rtol, and that share of the data's size.
    fn floor(&self) -> Option<Bound> {
        let mut floor = Bound { atol: 0.0, rtol: 0.0, ..self.bound };
        for run in self.runs() {
            let Some(dtype) = precision(run) else { continue };
            let rtol = suited_rtol(dtype);
            let atol = match floor.form {
                Form::Steps => rtol / dtype.float()?.epsilon(),
                _ => rtol * data_size(run).unwrap_or(0.0),
            };
            floor = Bound { atol: floor.atol.max(atol), rtol: floor.rtol.max(rtol), ..floor };
        }
        (floor.atol > 0.0).then_some(floor)
    }

    /// The test's numbers, lowered by one factor, if that makes them much tighter.
    fn tighter(&self, margin: Option<f64>) -> Option<Proposal> {
        let old = self.bound;
        let floor = self.floor()?;
        let is_vacuous = self.passes_zeros(old);
        let moves_atol = self.written.has_atol() || (is_vacuous && self.written.takes_atol);
        let moves_rtol = self.written.has_rtol();
        let lowered =
            |value: f64, least: f64, factor: f64| stop_above((value * factor).max(least)).min(value);
        let bound_at = |factor| Bound {
            atol: if moves_atol { lowered(old.atol, floor.atol, factor) } else { old.atol },
            rtol: if moves_rtol { lowered(old.rtol, floor.rtol, factor) } else { old.rtol },
            ..old
        };

        let mut errors = self.pooled_errors();
        // The tail that matters is that under the new numbers.
        let measured = self.headroom_under(self.tightest(&errors, DRAFT_HEADROOM, &bound_at)?);
        let margin = margin.unwrap_or(measured.factor.max(TIGHTENED_HEADROOM));
        // A small value may be what is left of large ones, and have their rounding on another machine.
        for run in self.runs().filter(|_| old.form != Form::Steps) {
            errors.add(
                run.smallest,
                (few_roundings(run) * run.largest).min(old.at(run.smallest) / 2.0) / margin,
            );
        }
        let bound = self.tightest(&errors, margin, &bound_at)?;

        let size = self.largest_of(|run| run.largest);
        let is_much_tighter = RoundValues::REAL.ceiling(old.at(size) / bound.at(size)) >= LOOSE_FACTOR;
        // Where even the floor is far above the errors, their tail does not matter.
        let is_reliable = measured.heavy_tail.is_none() || bound == self.writable(bound_at(0.0));
        let proposal = self.propose(bound, Direction::Tighter, margin);
        ((is_much_tighter || is_vacuous) && is_reliable && !proposal.passes_zeros).then_some(proposal)
    }

    /// `None` where a run fails and no change would help, or the assertion is exact. `margin` replaces the
    /// measured headroom.
    pub fn proposal(&self, margin: Option<f64>) -> Option<Proposal> {
        let used = self.used();
        let changed = match used {
            _ if self.bound.is_exact() => None,
            _ if used > TIGHT_ABOVE => self.looser(margin),
            _ => self.tighter(margin),
        };
        changed.or_else(|| (used <= 1.0).then(|| self.unchanged()))
    }
}

impl Proposal {
    /// Why not to loosen, even if the errors are noise.
    pub fn doubt(&self) -> Option<Warning> {
        if self.direction == Direction::Looser && self.passes_zeros {
            let text = "a tolerance that passes these runs would pass an output of zeros too";
            return Some(Warning::new(WarningKind::Vacuous, text.into()));
        }
        self.heavy_tail.map(HeavyTail::warning)
    }
}

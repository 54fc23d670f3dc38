//! The smallest change to a test's own tolerance that holds, from the [`Usage`] of its runs alone.

use serde::Serialize;

use super::frontier::suited_rtol;
use super::headroom::HeavyTail;
use super::history::{DRAFT_HEADROOM, History};
use super::written::{Term, decimal_ceiling};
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
type Change<'a> = &'a dyn Fn(f64) -> Bound;

fn few_roundings(run: &Usage) -> f64 {
    FEW_STEPS * run.float_type().and_then(DType::float).map_or(0.0, |format| format.epsilon())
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
    fn tightest(&self, errors: &Hull, headroom: f64, bound_at: Change) -> Option<Bound> {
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
    fn loosened(&self, errors: &Hull, margin: Option<f64>, bound_at: Change) -> Option<Proposal> {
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
        let suited = self.largest_of(|run| run.float_type().map_or(0.0, suited_rtol));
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
        // Each change that may be made, with the factor that its slack counts by.
        let handicap = |is_expected: bool| if is_expected { 1.0 } else { LESS_SLACK };
        let mut changes: Vec<(Change, f64)> = Vec::new();
        if moves_atol {
            changes.push((&atol_alone, handicap(rests_on_atol)));
        }
        if moves_rtol {
            changes.push((&rtol_alone, handicap(!rests_on_atol)));
        }
        if moves_atol && moves_rtol {
            changes.push((&both, LESS_SLACK));
            if old.rtol < suited {
                changes.push((&atol_at_suited_rtol, LESS_SLACK));
            }
        }
        let proposals = changes.into_iter().filter_map(|(change, handicap)| {
            let proposal = self.loosened(&errors, margin, change)?;
            Some((handicap * proposal.bound.at(typical), proposal))
        });
        proposals.min_by(|left, right| left.0.total_cmp(&right.0)).map(|(_, proposal)| proposal)
    }

    /// What no tolerance is tightened below: the dtype's default rtol, and that share of the data's size.
    fn floor(&self) -> Option<Bound> {
        let mut floor = Bound { atol: 0.0, rtol: 0.0, ..self.bound };
        for run in self.runs() {
            let Some(dtype) = run.float_type() else { continue };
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

//! From the evidence of one failing seed to the reason for an answer. What is unclear stays unknown.

use std::ops::Range;

use super::evidence::Evidence;
use super::limits::*;
use super::measures::{Persistence, Response, drift, magnitude};
use super::reason::{Figures, Reason};
use super::shakes::{GROWTH, MIDDLE};
use super::values::{Side, Values};
use crate::analysis::quantile;
use crate::tensor::DType;

struct Judge<'a> {
    evidence: &'a Evidence,
    /// Those of the run that failed.
    errors: Vec<f64>,
    figures: Figures,
}

impl Judge<'_> {
    fn failing_errors(&self) -> &[f64] {
        &self.errors[self.evidence.failing()]
    }

    fn note(&mut self, persistence: Persistence, response: Option<&Response>) {
        self.figures.drift = Some(persistence.drift).filter(|drift| drift.is_finite());
        self.figures.spread = response.map_or(0.0, |response| response.spread);
        self.figures.farthest = response.map_or(0.0, |response| response.farthest);
    }

    fn is_within_reach(&self, steps: f64) -> bool {
        steps <= steps_within_reach(self.evidence.dtype)
    }

    /// How far a side's replays lie from the failing run, if that is more than rounding.
    fn change_in_replays(&self, side: Side) -> Option<f64> {
        let evidence = self.evidence;
        let changes = evidence.replays.iter().map(|run| evidence.change(run, side, evidence.failing()));
        let beyond =
            changes.filter(|change| !self.is_within_reach(evidence.in_steps(change, evidence.failing())));
        beyond.map(|change| magnitude(&change)).reduce(f64::max)
    }

    /// A side that is a constant stays the same whatever the inputs are, and so shows nothing of them.
    fn shows_same_inputs(&self, steady: Side) -> bool {
        let evidence = self.evidence;
        let unsteady: Vec<_> = evidence.replays.iter().map(|run| run.side(steady.other())).collect();
        let has_twins = (1..unsteady.len()).any(|nth| unsteady[..nth].contains(&unsteady[nth]));
        evidence.follows_shakes(steady)
            || (steady == Side::Expected && evidence.expected_follows_seed)
            || (has_twins && evidence.dtype.is_some())
    }

    fn judge_replays(&self) -> Option<Reason> {
        let (side, change) =
            match (self.change_in_replays(Side::Expected), self.change_in_replays(Side::Actual)) {
                (None, None) => return None,
                (Some(_), Some(_)) => return Some(Reason::OtherInputs),
                (Some(change), None) => (Side::Expected, change),
                (None, Some(change)) => (Side::Actual, change),
            };
        if !self.shows_same_inputs(side.other()) {
            return Some(Reason::OtherInputs);
        }
        // A sum in another order is rounding too, and sensitive inputs amplify it.
        let is_rounding =
            self.evidence.response(side.other()).is_some_and(|response| response.explains(change));
        (!is_rounding).then_some(Reason::ReplaysDiffer { side, change })
    }

    fn judge_without_shakes(&self) -> Reason {
        let evidence = self.evidence;
        let replays: Vec<_> = evidence.replays.iter().map(Values::errors).collect();
        let varies =
            Persistence::of(&self.errors, &replays, evidence.failing()).drift >= LEAST_DRIFT_OF_ROUNDING;
        if varies && self.is_within_reach(self.figures.steps) {
            Reason::ReplaysRoundDifferently
        } else if evidence.has_unshaken_runs {
            Reason::NothingShaken
        } else if evidence.coarse.len() < FEWEST_SHAKES {
            Reason::TooFewShakes { count: evidence.coarse.len() }
        } else {
            Reason::Unmoved
        }
    }

    fn judge_non_finite(&self) -> Reason {
        let evidence = self.evidence;
        let has_some = |run: &&Values| !magnitude(&run.errors()[evidence.failing()]).is_finite();
        let count = evidence.coarse.iter().filter(has_some).count();
        if count == evidence.coarse.len() { Reason::NonFiniteStays } else { Reason::NonFiniteComesAndGoes }
    }

    fn is_formula(&self, persistence: Persistence, part: Range<usize>) -> bool {
        persistence.stays()
            && self.evidence.in_steps(&self.errors[part.clone()], part) > MOST_STEPS_OF_CONSTANTS
    }

    /// Whether a coarse shake leaves the error as it was or takes it away, and never draws it afresh.
    fn is_on_narrow_branch(&self, response: &Response, coarse: &[Vec<f64>]) -> bool {
        let evidence = self.evidence;
        let error = self.figures.error;
        if self.is_within_reach(self.figures.steps) || response.jumps(error) {
            return false;
        }
        let holds = |errors: &[f64]| {
            drift(self.failing_errors(), &errors[evidence.failing()]) < MOST_DRIFT_OF_FORMULA
        };
        let is_gone = |errors: &[f64]| magnitude(&errors[evidence.failing()]) < GONE * error;
        // An input at the very end of the branch leaves it under every coarse shake.
        let far_above = evidence.fine.iter().find(|level| level.share >= response.share * GROWTH * GROWTH);
        let holds_far_above_rounding = response.is_smooth
            && error >= LEAST_SPREADS_OF_LOSS * response.spread
            && far_above.is_some_and(|level| level.by_pattern.values().all(|run| holds(&run.errors())));
        let holds_in_most = 2 * coarse.iter().filter(|errors| holds(errors)).count() >= coarse.len();
        (holds_far_above_rounding || holds_in_most)
            && coarse.iter().all(|errors| holds(errors) || is_gone(errors))
    }

    /// A coarse shake can make another problem of an ill-conditioned one, and so draw a formula's error afresh too.
    fn staying_under_middle_shake(&self) -> Option<Persistence> {
        let evidence = self.evidence;
        let level = evidence.fine.iter().find(|level| level.share == MIDDLE)?;
        let errors: Vec<_> = level.by_pattern.values().map(Values::errors).collect();
        let persistence = Persistence::of(&self.errors, &errors, evidence.failing());
        let moved = magnitude(&evidence.moves(level.by_pattern.values(), Side::Expected, evidence.failing()));
        let is_telling =
            evidence.dtype == Some(DType::F64) && moved > MOST_SPREADS_OF_ROUNDING * self.figures.error;
        (is_telling && self.is_formula(persistence, evidence.failing())).then_some(persistence)
    }

    fn judge_staying(&self) -> Reason {
        let is_small = self.figures.steps <= steps_within_reach_of_tables(self.evidence.dtype);
        if is_small { Reason::MayBeConstants } else { Reason::Stays }
    }

    fn stands_out(&self) -> bool {
        let usual = quantile(self.errors[self.evidence.all()].iter().map(|error| error.abs()), 0.5);
        self.figures.error > MOST_STEPS_OF_NOISE * usual
    }

    /// For an error that is drawn afresh.
    fn judge_size(&self, response: Option<&Response>) -> Reason {
        let Figures { error, steps, .. } = self.figures;
        if self.is_within_reach(steps) {
            return Reason::WithinRounding;
        }
        let Some(response) = response else { return Reason::Unclear };
        let spreads = error / response.spread;
        if !response.explains(error) {
            let is_loss = spreads >= LEAST_SPREADS_OF_LOSS;
            return match (response.is_smooth, is_loss) {
                (true, true) => Reason::LosesBits,
                (true, false) => Reason::MayLoseBits,
                (false, _) => Reason::Unclear,
            };
        }
        if spreads <= MOST_SPREADS_OF_NOISE && steps <= MOST_STEPS_OF_NOISE && !self.stands_out() {
            Reason::WithinSpread
        } else if self.evidence.dtype.is_none() || (self.stands_out() && !response.is_smooth) {
            Reason::OnEdge
        } else {
            Reason::Sensitive { is_rare: self.stands_out() || self.evidence.is_rare }
        }
    }

    /// Both sides follow the inputs.
    fn judge_shakes(&mut self) -> Reason {
        let evidence = self.evidence;
        let coarse: Vec<_> = evidence.coarse.iter().map(Values::errors).collect();
        let [failing, all] =
            [evidence.failing(), evidence.all()].map(|part| Persistence::of(&self.errors, &coarse, part));
        let response = evidence.response(Side::Expected);
        self.note(failing, response.as_ref());
        let error = self.figures.error;

        // A tie between 16-bit values can outlast a shake.
        let may_be_tie =
            evidence.dtype.is_none() && response.as_ref().is_some_and(|response| response.jumps(error));
        if self.is_formula(failing, evidence.failing()) && !may_be_tie {
            return self.judge_staying();
        }
        if self.is_formula(all, evidence.all()) && !may_be_tie {
            self.figures.drift = Some(all.drift);
            return self.judge_staying();
        }
        if response.as_ref().is_some_and(|response| self.is_on_narrow_branch(response, &coarse)) {
            return Reason::NarrowBranch;
        }
        if let Some(persistence) = self.staying_under_middle_shake() {
            self.figures.drift = Some(persistence.drift);
            self.figures.shake = MIDDLE;
            return self.judge_staying();
        }
        let is_large =
            evidence.in_steps(&self.errors[evidence.all()], evidence.all()) > MOST_STEPS_OF_CONSTANTS;
        if !failing.is_drawn_afresh() || (all.keeps_a_part() && is_large && !may_be_tie) {
            return Reason::Unclear;
        }
        self.judge_size(response.as_ref())
    }

    /// Only the `moving` side follows the inputs. The other is a stored value or a constant.
    fn judge_against_constant(&mut self, moving: Side) -> Reason {
        let evidence = self.evidence;
        let shaken = evidence.errors_without_response();
        if shaken.len() < FEWEST_SHAKES {
            return Reason::TooFewShakes { count: shaken.len() };
        }
        let persistence = Persistence::of(&self.errors, &shaken, evidence.failing());
        let response = evidence.response(moving);
        self.note(persistence, response.as_ref());
        let Figures { error, steps, .. } = self.figures;
        let is_explained = response.is_some_and(|response| response.explains(error));

        let is_residual = evidence.first.side(moving.other()).iter().all(|&value| value == 0.0);

        if persistence.stays() {
            // What is held to zero is often a size, which has one sign by nature.
            let is_biased = evidence.always_fails || (evidence.is_one_sided && !is_residual);
            let answer_to_redraw = evidence.coarse_move(moving) / evidence.coarse_share;
            return if SAMPLING_ERRORS.contains(&(error / answer_to_redraw)) && !is_biased {
                Reason::MayBeSampling
            } else if self.is_within_reach(steps) || is_explained {
                // The stored value was rounded too, when it was computed.
                Reason::Unclear
            } else {
                Reason::StaysFromConstant { constant: moving.other() }
            };
        }
        // Zeros have no steps. A residual that the finest shake draws afresh is the rounding of what cancelled.
        match persistence.is_drawn_afresh() {
            true if is_residual && is_explained && self.is_redrawn_by_finest() => Reason::Residual,
            true if self.is_within_reach(steps) => Reason::WithinRounding,
            _ => Reason::Unclear,
        }
    }

    /// Rounding to a narrower type than the inputs have would outlast a shake of a few steps.
    fn is_redrawn_by_finest(&self) -> bool {
        let evidence = self.evidence;
        let Some(level) = evidence.fine.iter().rfind(|level| level.share <= evidence.input_step * GROWTH)
        else {
            return false;
        };
        let errors: Vec<_> = level.by_pattern.values().map(Values::errors).collect();
        Persistence::of(&self.errors, &errors, evidence.failing()).drift >= LEAST_DRIFT_OF_ROUNDING
    }

    fn judge(&mut self) -> Reason {
        let evidence = self.evidence;
        if self.figures.error == 0.0 {
            return Reason::Unclear;
        }
        if let Some(reason) = self.judge_replays() {
            return reason;
        }
        let has_moved = evidence.follows_shakes(Side::Expected) || evidence.follows_shakes(Side::Actual);
        // Whole numbers that follow the seed, such as an argmax, rightly keep still under a small shake.
        let is_reached = has_moved || (evidence.dtype.is_none() && evidence.follows_seed);
        if evidence.coarse.len() < FEWEST_SHAKES || !is_reached {
            return self.judge_without_shakes();
        }
        if !self.figures.error.is_finite() {
            return self.judge_non_finite();
        }
        match evidence.only_moving_side() {
            Some(moving) => self.judge_against_constant(moving),
            None => self.judge_shakes(),
        }
    }
}

pub(super) fn judge(evidence: &Evidence) -> (Reason, Figures) {
    let errors = evidence.first.errors();
    let failing = &errors[evidence.failing()];
    let figures = Figures {
        error: magnitude(failing),
        steps: evidence.in_steps(failing, evidence.failing()),
        dtype: evidence.dtype,
        shake: evidence.coarse_share,
        replays: evidence.replays.len(),
        ..Figures::default()
    };
    let mut judge = Judge { evidence, errors, figures };
    (judge.judge(), judge.figures)
}

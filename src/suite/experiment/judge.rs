//! From the evidence of one failing seed to the reason for an answer. What is unclear stays unknown.

use std::ops::{Range, RangeInclusive};

use super::evidence::Evidence;
use super::measures::{Persistence, Response, drift, rms};
use super::reason::{Figures, Reason};
use super::sample::{Side, Values};
use super::shakes::{GROWTH, MIDDLE};
use crate::analysis::quantile;
use crate::tensor::DType;

const FEWEST_SHAKES: usize = 4;
/// Bugs have been seen to drift by up to 0.2, and rounding by 0.7 or more.
const MOST_DRIFT_OF_FORMULA: f64 = 0.4;
const LEAST_DRIFT_OF_ROUNDING: f64 = 0.6;
/// Rounding that is drawn afresh keeps about its size. Beyond this, the shake has made errors of its own.
const MOST_DRIFT_OF_ROUNDING: f64 = 8.0;
/// A formula's error under as much noise still keeps this share, by three standard errors.
const LEAST_KEPT_BY_FORMULA: f64 = 0.5;
/// Rounding keeps less than this, within two standard errors. A shake leaves some 16-bit inputs as they were.
const MOST_KEPT_BY_ROUNDING: f64 = 0.3;
/// A constant such as 0.1 or π is rounded too, and its error of a step or so stays under any shake.
const MOST_STEPS_OF_CONSTANTS: f64 = 2.0;
/// The error of a correct kernel has been seen at up to 16 times the fine shake's spread. A factorisation rounds
/// each value more often.
const MOST_SPREADS_OF_ROUNDING: f64 = 40.0;
/// Code that loses bits has been seen at 1,400 times and more.
const LEAST_SPREADS_OF_LOSS: f64 = 150.0;
/// Of two opposite shakes, one takes at least half of the elements across an edge, which is 0.7 of their size.
const LEAST_SHARE_IN_JUMP: f64 = 0.6;
/// An error that the inputs' rounding explains is plain noise up to this many spreads and this many steps, if it
/// is within that many times the usual error too. Beyond that, the inputs are unusually sensitive.
const MOST_SPREADS_OF_NOISE: f64 = 8.0;
const MOST_STEPS_OF_NOISE: f64 = 32.0;
/// An error that falls to this share of itself has gone, and was not drawn afresh.
const GONE: f64 = 0.05;
/// A statistic's sampling error is about as large as its answer to a shake of 100%, which redraws the inputs.
const SAMPLING_ERRORS: RangeInclusive<f64> = 0.25..=30.0;

/// The steps that rounding reaches in a long sum. A 16-bit kernel sums in a wider type.
fn steps_within_reach(dtype: Option<DType>) -> f64 {
    match dtype {
        Some(DType::F64) => 4096.0,
        Some(DType::F32) => 128.0,
        Some(_) => 4.0,
        None => 0.0,
    }
}

/// The steps that a table of rounded constants reaches. NumPy's own test of its FFT has some hundred of f64.
fn steps_within_reach_of_tables(dtype: Option<DType>) -> f64 {
    match dtype {
        Some(DType::F64) => steps_within_reach(dtype),
        Some(DType::F32) => 16.0,
        _ => 0.0,
    }
}

impl Persistence {
    fn stays(self) -> bool {
        self.most_drift < MOST_DRIFT_OF_FORMULA || self.kept - 3.0 * self.doubt > LEAST_KEPT_BY_FORMULA
    }

    fn keeps_a_part(self) -> bool {
        self.kept - 2.0 * self.doubt > MOST_KEPT_BY_ROUNDING
    }

    fn is_drawn_afresh(self) -> bool {
        // A shake of two steps leaves some of a 16-bit sum's roundings as they were, so not every shake need show it.
        let has_changed = self.most_drift >= LEAST_DRIFT_OF_ROUNDING;
        has_changed && self.drift <= MOST_DRIFT_OF_ROUNDING && !self.stays() && !self.keeps_a_part()
    }
}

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

    fn is_within_reach(&self, steps: f64) -> bool {
        steps <= steps_within_reach(self.evidence.dtype)
    }

    /// How far a side's replays lie from the failing run, if that is more than rounding.
    fn unsteadiness(&self, side: Side) -> Option<f64> {
        let evidence = self.evidence;
        let changes = evidence.replays.iter().map(|run| evidence.change(run, side, evidence.failing()));
        let beyond =
            changes.filter(|change| !self.is_within_reach(evidence.in_steps(change, evidence.failing())));
        beyond.map(|change| rms(&change)).reduce(f64::max)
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
        let (side, change) = match (self.unsteadiness(Side::Expected), self.unsteadiness(Side::Actual)) {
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
            self.evidence.response(side.other()).is_some_and(|response| explains(&response, change));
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
        let has_some = |run: &&Values| !rms(&run.errors()[evidence.failing()]).is_finite();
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
        if self.is_within_reach(self.figures.steps) || jumps(response, error) {
            return false;
        }
        let holds = |errors: &[f64]| {
            drift(self.failing_errors(), &errors[evidence.failing()]) < MOST_DRIFT_OF_FORMULA
        };
        let is_gone = |errors: &[f64]| rms(&errors[evidence.failing()]) < GONE * error;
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
        let moved = rms(&evidence.moves(level.by_pattern.values(), Side::Expected, evidence.failing()));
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
        if !explains(response, error) {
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
        self.figures.note(failing, response.as_ref());
        let error = self.figures.error;

        // A tie between 16-bit values can outlast a shake.
        let may_be_tie =
            evidence.dtype.is_none() && response.as_ref().is_some_and(|response| jumps(response, error));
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
        self.figures.note(persistence, response.as_ref());
        let Figures { error, steps, .. } = self.figures;
        let is_explained = response.is_some_and(|response| explains(&response, error));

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
        let following = [Side::Expected, Side::Actual].map(|side| evidence.follows_shakes(side));
        // Whole numbers that follow the seed, such as an argmax, rightly keep still under a small shake.
        let is_reached = following != [false, false] || (evidence.dtype.is_none() && evidence.follows_seed);
        if evidence.coarse.len() < FEWEST_SHAKES || !is_reached {
            return self.judge_without_shakes();
        }
        if !self.figures.error.is_finite() {
            return self.judge_non_finite();
        }
        match following {
            // A few whole numbers may keep still by chance.
            [false, true] if evidence.dtype.is_some() => self.judge_against_constant(Side::Actual),
            [true, false] if evidence.dtype.is_some() => self.judge_against_constant(Side::Expected),
            _ => self.judge_shakes(),
        }
    }
}

fn jumps(response: &Response, error: f64) -> bool {
    response.farthest >= LEAST_SHARE_IN_JUMP * error
}

/// Whether rounding the inputs could move a side as far as `error`.
fn explains(response: &Response, error: f64) -> bool {
    error <= MOST_SPREADS_OF_ROUNDING * response.spread || jumps(response, error)
}

impl Figures {
    fn note(&mut self, persistence: Persistence, response: Option<&Response>) {
        self.drift = Some(persistence.drift).filter(|drift| drift.is_finite());
        self.spread = response.map_or(0.0, |response| response.spread);
        self.farthest = response.map_or(0.0, |response| response.farthest);
    }
}

pub(super) fn judge(evidence: &Evidence) -> (Reason, Figures) {
    let errors = evidence.first.errors();
    let failing = &errors[evidence.failing()];
    let figures = Figures {
        error: rms(failing),
        steps: evidence.in_steps(failing, evidence.failing()),
        dtype: evidence.dtype,
        shake: evidence.coarse_share,
        replays: evidence.replays.len(),
        ..Figures::default()
    };
    let mut judge = Judge { evidence, errors, figures };
    (judge.judge(), judge.figures)
}

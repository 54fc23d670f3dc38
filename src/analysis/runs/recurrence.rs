//! Compares the runs, and says what it means.

use serde::Serialize;

use super::places::{Background, Places, recurring_share};
use crate::analysis::diagnosis::Nature;
use crate::analysis::sample::Sample;
use crate::check::JudgedPair;
use crate::error::Result;
use crate::progress::Progress;

use crate::tensor::unravel;
use crate::text::{counted, grouped, rounded, sentence};

/// An error stands out at this many times the median. The largest of a billion Gaussian errors is at 10.
const STANDS_OUT: f64 = 64.0;
/// The values of expected that must agree for it to count as the same in two runs.
const PROBES: usize = 64;
/// Large errors stay when they recur at least this often, and move when they recur at most that often.
const STAYS_FROM: f64 = 0.7;
const MOVES_UP_TO: f64 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Movement {
    /// Every run has them, in the same places.
    Stay,
    /// The runs that have them have them in other places.
    Move,
    /// Some places recur and others do not.
    Mixed,
    /// Only some runs have them: one run, or several in the same places.
    ComeAndGo,
}

/// How the large errors of several runs relate.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Recurrence {
    pub movement: Movement,
    pub runs: usize,
    /// The runs that have large errors.
    pub affected_runs: usize,
    /// How often a large error's place holds one in another affected run too, if there is another.
    pub share: Option<f64>,
    /// Whether expected is the same in every run, and no constant. Only a replayed seed shows that the inputs are.
    #[serde(rename = "same_inputs")]
    pub same_expected: bool,
    /// Whether the large errors are far above the rest, and not merely the largest of them.
    pub stand_out: bool,
}

/// `sample` is that of the first run. A constant, such as the zeros that a residual is held to or an identity
/// matrix, is the same whatever the inputs are.
fn have_same_expected(runs: &[JudgedPair], sample: &Sample) -> Result<bool> {
    let telling: Vec<_> = sample.spots.iter().filter(|point| point.e != 0.0).collect();
    if telling.iter().all(|point| point.e == telling[0].e) {
        return Ok(false);
    }
    for probe in telling.iter().step_by(telling.len().div_ceil(PROBES).max(1)) {
        let index = unravel(probe.offset, runs[0].pair.shape());
        let expected = runs[0].pair.expected.get(&index)?.0;
        for run in &runs[1..] {
            if run.pair.expected.get(&index)?.0 != expected {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

impl Recurrence {
    /// `None` unless there are several runs of one shape and type, and some of them have errors. Thresholds
    /// play no part.
    pub fn of(runs: &[JudgedPair], progress: &Progress) -> Result<Option<Self>> {
        // Another shape or dtype means another program.
        let is_repeat = |run: &JudgedPair| {
            run.pair.shape() == runs[0].pair.shape() && run.pair.types() == runs[0].pair.types()
        };
        if runs.len() < 2 || !runs.iter().all(is_repeat) {
            return Ok(None);
        }
        let mut same_expected = false;
        let mut backgrounds = Vec::new();
        for run in runs {
            let sample = Sample::of(&run.pair, progress)?;
            if backgrounds.is_empty() {
                same_expected = have_same_expected(runs, &sample)?;
            }
            backgrounds.push(Background::of(run, &sample));
        }
        // Against the same expected, the quietest run shows what rounding leaves, even if another is wrong all over.
        let quietest = backgrounds.iter().map(|background| background.median).fold(f64::INFINITY, f64::min);
        let peak = runs.iter().map(|run| run.stats.max_error()).fold(0.0, f64::max);
        let mut affected = Vec::new();
        for (run, background) in runs.iter().zip(&backgrounds) {
            let least = STANDS_OUT * if same_expected { quietest } else { background.median };
            // Beside a far larger error, one that only just stands out is no part of the same fault.
            let level = (peak / STANDS_OUT).max(least).min(STANDS_OUT * least);
            affected.push(Places::of(run, background.typical_size, level, progress)?);
        }
        let stand_out = affected.iter().any(|places| !places.is_empty());
        if !stand_out {
            affected = backgrounds.into_iter().map(|background| background.largest).collect();
        }
        affected.retain(|places| !places.is_empty());
        if affected.is_empty() {
            return Ok(None);
        }
        let share = recurring_share(&affected);
        let movement = match share {
            Some(..=MOVES_UP_TO) => Movement::Move,
            Some(..STAYS_FROM) => Movement::Mixed,
            _ if affected.len() < runs.len() => Movement::ComeAndGo,
            _ => Movement::Stay,
        };
        Ok(Some(Self {
            movement,
            runs: runs.len(),
            affected_runs: affected.len(),
            share,
            same_expected,
            stand_out,
        }))
    }

    /// What was seen, in a few words: `large errors stay in place`.
    pub fn headline(&self) -> String {
        let errors = if self.stand_out { "large errors" } else { "the largest errors" };
        let behaviour = match self.movement {
            Movement::Stay => "stay in place",
            Movement::Move => "move from run to run",
            Movement::Mixed => "partly stay in place and partly move",
            Movement::ComeAndGo => "come and go",
        };
        format!("{errors} {behaviour}")
    }

    fn evidence(&self) -> String {
        let affected = format!("{} of {}", grouped(self.affected_runs), counted(self.runs, "run"));
        let verb = if self.affected_runs == 1 { "has" } else { "have" };
        match self.share.map(|share| rounded((100.0 * share).round(), 3)) {
            None => format!("{affected} {verb} them"),
            Some(share) if self.affected_runs < self.runs => {
                format!("{affected} {verb} them, and {share}% of their places recur")
            }
            Some(share) => format!("over {}, {share}% of their places recur", counted(self.runs, "run")),
        }
    }

    /// Whether one expected meets errors far above rounding at some times or places and not at others.
    pub fn suggests_race(&self) -> bool {
        self.same_expected && self.stand_out && self.movement != Movement::Stay
    }

    fn cause(&self, nature: Nature) -> &'static str {
        let is_noise = nature == Nature::Noise;
        match (self.movement, self.same_expected) {
            (Movement::Stay, _) if is_noise => "Those places are the most sensitive.",
            (Movement::Stay, true) => "They do not depend on timing: debug any one run.",
            (Movement::Stay, false) => "The place decides them: look at indexing and edges, not for a race.",
            _ if self.suggests_race() && !is_noise => {
                "If the inputs were the same, as expected is, look for a race or for memory that is read before \
                 it is written."
            }
            (_, true) => "If the inputs were the same, as expected is, sums may be added in another order.",
            (_, false) => {
                "The inputs may differ too. `closeup flaky` tells a race from an error that they cause."
            }
        }
    }

    /// What was seen and what it means, in two sentences. `nature` is the diagnosis of the worst run.
    pub fn describe(&self, nature: Nature) -> String {
        let seen = sentence(&format!("{} ({})", self.headline(), self.evidence()));
        format!("{seen} {}", self.cause(nature))
    }
}

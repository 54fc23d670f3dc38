//! Whether the large errors of several runs stay in place or move.
//!
//! On the same inputs, errors that stay come from the data, and errors that move or come and go from
//! timing. Where the inputs differ too, only staying tells anything.

use std::collections::HashMap;

use serde::Serialize;

use super::diagnosis::Nature;
use super::sample::{Sample, chance, quantile};
use crate::check::JudgedPair;
use crate::error::Result;
use crate::progress::Progress;
use crate::scan::Scan;
use crate::tensor::unravel;
use crate::text::{counted, grouped, rounded};

/// An error stands out at this many times the median. The largest of a billion Gaussian errors is at 10.
const STANDS_OUT: f64 = 64.0;
/// Where no error stands out, those above this quantile count as large.
const LARGE_QUANTILE: f64 = 0.99;
/// The places that are kept of each run. They give a share to about one part in 64.
const PLACES_KEPT: usize = 4096;
/// The values of expected that must agree for two runs to have had the same inputs.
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
    /// Whether expected is the same in every run.
    pub same_inputs: bool,
    /// Whether the large errors are far above the rest, and not merely the largest of them.
    pub stand_out: bool,
}

/// The errors to expect of a run. Each is divided by its value's size, where that is above the typical
/// size, since rounding leaves larger errors on larger values.
struct Background {
    typical_size: f64,
    median: f64,
    /// Where the sample has its largest errors. Runs of one shape are sampled in the same places.
    largest: Places,
}

fn scaled_error(expected: f64, actual: f64, typical_size: f64) -> f64 {
    let agree = expected == actual || expected.is_nan() && actual.is_nan();
    if agree {
        0.0
    } else if !expected.is_finite() || !actual.is_finite() {
        f64::INFINITY
    } else if typical_size > 0.0 && expected.abs() > typical_size {
        (actual - expected).abs() * (typical_size / expected.abs())
    } else {
        (actual - expected).abs()
    }
}

impl Background {
    fn of(run: &JudgedPair, sample: &Sample) -> Self {
        let typical_size = sample.typical_size();
        let live = sample.spots.iter().filter(|point| point.is_live());
        let errors: Vec<_> = live.clone().map(|point| scaled_error(point.e, point.a, typical_size)).collect();
        // Where most values are exact, one step is still no large error.
        let rounding = run.step_at(typical_size) / 8.0;
        let median = quantile(errors.iter().copied(), 0.5).max(rounding);

        let level = quantile(errors.iter().copied(), LARGE_QUANTILE);
        let mut largest = Places::new();
        for (point, error) in live.zip(errors) {
            if error > 0.0 && error >= level {
                largest.offsets.push(point.offset);
            }
        }
        largest.thin();
        Self { typical_size, median, largest }
    }
}

/// The places of a run's large errors. Of too many, it keeps those that drew the lowest lots. A place
/// draws the same lot in every run, so the runs' samples can be compared.
struct Places {
    offsets: Vec<usize>,
    /// Every large error whose lot is below this is here.
    complete_below: f64,
}

impl Places {
    fn new() -> Self {
        Self { offsets: Vec::new(), complete_below: f64::INFINITY }
    }

    fn thin(&mut self) {
        if self.offsets.len() > PLACES_KEPT {
            self.offsets.select_nth_unstable_by(PLACES_KEPT, |&a, &b| chance(a).total_cmp(&chance(b)));
            self.complete_below = self.complete_below.min(chance(self.offsets[PLACES_KEPT]));
            self.offsets.truncate(PLACES_KEPT);
        }
    }

    /// The places whose scaled error is at least `level`.
    fn of(run: &JudgedPair, typical_size: f64, level: f64, progress: &Progress) -> Result<Self> {
        if run.stats.max_error() < level && run.stats.non_finite() == 0 {
            return Ok(Self::new());
        }
        Scan::new(&run.pair, progress).fold(
            Self::new,
            |places, block| {
                block.with_f64(|expected, actual| {
                    // Most blocks hold no large error, and this test of them is quick. A NaN fails it.
                    if expected.iter().zip(actual).fold(true, |quiet, (e, a)| quiet & ((a - e).abs() < level))
                    {
                        return;
                    }
                    for at in block.inside().iter() {
                        let error = scaled_error(expected[at], actual[at], typical_size);
                        if error > 0.0 && error >= level && chance(block.offset(at)) < places.complete_below {
                            places.offsets.push(block.offset(at));
                        }
                    }
                });
                if places.offsets.len() > 2 * PLACES_KEPT {
                    places.thin();
                }
            },
            |places, later| {
                places.offsets.extend(later.offsets);
                places.complete_below = places.complete_below.min(later.complete_below);
                places.thin();
            },
        )
    }
}

/// How often a place of one run is also a place of another. It takes two runs.
fn recurring_share(runs: &[Places]) -> Option<f64> {
    let others = runs.len().checked_sub(1).filter(|&others| others > 0)?;
    let complete_below = runs.iter().map(|run| run.complete_below).fold(f64::INFINITY, f64::min);
    let mut runs_at: HashMap<usize, usize> = HashMap::new();
    for &offset in runs.iter().flat_map(|run| &run.offsets) {
        if chance(offset) < complete_below {
            *runs_at.entry(offset).or_default() += 1;
        }
    }
    let errors: usize = runs_at.values().sum();
    let recurrences: usize = runs_at.values().map(|count| count * (count - 1)).sum();
    Some(recurrences as f64 / (errors * others).max(1) as f64)
}

/// `sample` is that of the first run.
fn have_same_inputs(runs: &[JudgedPair], sample: &Sample) -> Result<bool> {
    let telling: Vec<_> = sample.spots.iter().filter(|point| point.e != 0.0).collect();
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
    /// `None` unless there are several runs of one shape and type, and some of them have errors. Thresholds play no part.
    pub fn of(runs: &[JudgedPair], progress: &Progress) -> Result<Option<Self>> {
        // Another shape or dtype means another program.
        let is_repeat = |run: &JudgedPair| {
            run.pair.shape() == runs[0].pair.shape() && run.pair.types() == runs[0].pair.types()
        };
        if runs.len() < 2 || !runs.iter().all(is_repeat) {
            return Ok(None);
        }
        let mut same_inputs = false;
        let mut backgrounds = Vec::new();
        for run in runs {
            let sample = Sample::of(&run.pair, progress)?;
            if backgrounds.is_empty() {
                same_inputs = have_same_inputs(runs, &sample)?;
            }
            backgrounds.push(Background::of(run, &sample));
        }
        // On the same inputs, the quietest run shows what rounding leaves, even if another is wrong all over.
        let quietest = backgrounds.iter().map(|background| background.median).fold(f64::INFINITY, f64::min);
        let peak = runs.iter().map(|run| run.stats.max_error()).fold(0.0, f64::max);
        let mut affected = Vec::new();
        for (run, background) in runs.iter().zip(&backgrounds) {
            let least = STANDS_OUT * if same_inputs { quietest } else { background.median };
            // Beside a far larger error, one that only just stands out is no part of the same fault.
            let level = (peak / STANDS_OUT).max(least).min(STANDS_OUT * least);
            affected.push(Places::of(run, background.typical_size, level, progress)?);
        }
        let stand_out = affected.iter().any(|places| !places.offsets.is_empty());
        if !stand_out {
            affected = backgrounds.into_iter().map(|background| background.largest).collect();
        }
        affected.retain(|places| !places.offsets.is_empty());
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
            same_inputs,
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

    /// Whether the same inputs give errors far above rounding at some times or places and not at others.
    pub fn suggests_race(&self) -> bool {
        self.same_inputs && self.stand_out && self.movement != Movement::Stay
    }

    fn cause(&self, nature: Nature) -> &'static str {
        let is_noise = nature == Nature::Noise;
        match (self.movement, self.same_inputs) {
            (Movement::Stay, true) if is_noise => "The inputs decide them, as they do rounding.",
            (Movement::Stay, true) => "They depend on the data, not on timing: debug any one run.",
            (Movement::Stay, false) if is_noise => {
                "The inputs differ, so those places are the most sensitive."
            }
            (Movement::Stay, false) => {
                "The inputs differ, so the place decides them: look at indexing and edges, not for a race."
            }
            (_, false) => {
                "The inputs differ too; to tell a race from a bug that depends on the data, fix the seed."
            }
            _ if self.suggests_race() && !is_noise => {
                "The inputs are the same, so look for a race or for memory that is read before it is written."
            }
            _ => {
                "The inputs are the same, so the computation varies, as when sums are added in another order."
            }
        }
    }

    /// What was seen and what it means, in two sentences. `nature` is the diagnosis of the worst run.
    pub fn describe(&self, nature: Nature) -> String {
        let headline = self.headline();
        let (initial, rest) = headline.split_at(1);
        format!("{}{rest} ({}). {}", initial.to_uppercase(), self.evidence(), self.cause(nature))
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::load::Pair;
    use crate::scan::tests::tensor_of;
    use crate::spec::Criteria;
    use crate::tensor::DType;

    const LEN: usize = 20_000;

    /// Eight runs with rounding noise of their own. `fault` gives a run's wrong places.
    fn recurrence(input_seed: fn(u64) -> u64, fault: fn(u64) -> Vec<usize>) -> Recurrence {
        let run = |run| {
            let mut inputs = Rng::with_seed(input_seed(run));
            let mut noise = Rng::with_seed(100 + run);
            let expected: Vec<_> = (0..LEN).map(|_| inputs.f64() * 4.0 - 2.0).collect();
            let mut actual: Vec<_> = expected.iter().map(|e| e + 1e-6 * (noise.f64() - 0.5)).collect();
            for place in fault(run) {
                actual[place] += inputs.f64() - 0.5;
            }
            let pair =
                Pair::new(tensor_of(DType::F32, &[LEN], &expected), tensor_of(DType::F32, &[LEN], &actual));
            let criteria = pair.resolve(&Criteria::new());
            JudgedPair::first_scan(pair, criteria, None, &Progress::default()).unwrap()
        };
        Recurrence::of(&(0..8).map(run).collect::<Vec<_>>(), &Progress::default()).unwrap().unwrap()
    }

    fn tile_at(tile: u64) -> Vec<usize> {
        (0..16).map(|at| 512 * tile as usize + at).collect()
    }

    #[test]
    fn a_fault_in_one_place_stays_whatever_the_inputs() {
        let same = recurrence(|_| 0, |_| tile_at(3));
        assert_eq!((same.movement, same.same_inputs, same.suggests_race()), (Movement::Stay, true, false));
        // More places than are kept of a run.
        let differing = recurrence(|run| run, |_| (0..LEN / 2 - 100).collect());
        assert_eq!((differing.movement, differing.same_inputs), (Movement::Stay, false));
    }

    #[test]
    fn a_fault_that_moves_is_a_race_only_on_the_same_inputs() {
        let same = recurrence(|_| 0, tile_at);
        assert_eq!((same.movement, same.share), (Movement::Move, Some(0.0)));
        assert!(same.describe(Nature::Systematic).contains("look for a race"));
        let differing = recurrence(|run| run, tile_at);
        assert_eq!((differing.movement, differing.suggests_race()), (Movement::Move, false));
    }

    #[test]
    fn a_fault_in_some_runs_comes_and_goes() {
        let rare = recurrence(|_| 0, |run| if run % 4 == 1 { tile_at(3) } else { Vec::new() });
        assert_eq!((rare.movement, rare.affected_runs, rare.suggests_race()), (Movement::ComeAndGo, 2, true));
        let ruined = recurrence(|_| 0, |run| if run == 5 { (0..LEN).collect() } else { Vec::new() });
        assert_eq!((ruined.movement, ruined.affected_runs), (Movement::ComeAndGo, 1));
    }

    #[test]
    fn noise_that_varies_is_no_race() {
        let noise = recurrence(|_| 0, |_| Vec::new());
        assert_eq!((noise.movement, noise.stand_out, noise.suggests_race()), (Movement::Move, false, false));
    }
}

//! The runs of one failing seed, as numbers.

use std::collections::BTreeMap;
use std::ops::Range;

use super::sample::{Sample, Values};
use super::shakes::{COARSE, float_type, step_of};
use crate::analysis::{Bound, Usage, quantile};
use crate::error::Result;
use crate::load::Entry;
use crate::store::capture::{Capture, Purpose, Run};
use crate::suite::assess::entry_of;
use crate::tensor::DType;

/// So many seeds that all fail are no run of bad luck.
const SEEDS_BEYOND_LUCK: usize = 10;
/// More than the runs that are kept of a single number, whose worst errors are all on one side if it is skewed.
const SIGNS_BEYOND_LUCK: usize = 16;
/// The worst of a hundred Gaussian errors is four times their median.
const RARE_FROM: f64 = 8.0;

/// The fine shakes of one size.
#[derive(Default)]
pub(super) struct Level {
    pub share: f64,
    pub by_pattern: BTreeMap<u32, Values>,
}

#[derive(Default)]
pub(super) struct Evidence {
    /// The run that failed.
    pub first: Values,
    /// How many of each run's values failed in the first. The rest stand for the whole tensor.
    pub count_of_failing: usize,
    pub replays: Vec<Values>,
    pub coarse: Vec<Values>,
    pub coarse_share: f64,
    /// From the finest.
    pub fine: Vec<Level>,
    /// The type whose steps measure the error. Integers and booleans have none.
    pub dtype: Option<DType>,
    /// One step of the narrowest float type among the inputs and the sides.
    pub input_step: f64,
    /// The usual size of expected's values.
    pub typical: f64,
    /// Whether some shaken run reached the assertion with nothing shaken.
    pub has_unshaken_runs: bool,
    pub expected_follows_seed: bool,
    /// Whether anything about the pair does.
    pub follows_seed: bool,
    /// Whether the errors of many elements and seeds all have one sign.
    pub is_one_sided: bool,
    /// Whether many seeds gave different runs, and all of them failed.
    pub always_fails: bool,
    /// Whether this seed needs far more tolerance than the usual one.
    pub is_rare: bool,
}

/// A half-precision result is often widened before it is compared. Its values still show its type.
fn type_of_results(declared: DType, input_step: f64, runs: &[&Values]) -> DType {
    let narrower = [DType::Bf16, DType::F16, DType::F32].into_iter();
    let mut of_inputs =
        narrower.filter(|&dtype| step_of(dtype) == input_step && input_step > step_of(declared));
    let actuals = || runs.iter().flat_map(|run| &run.actual).filter(|value| value.is_finite());
    // Small whole numbers fit any type.
    let is_rounded_to = |dtype: &DType| {
        actuals().any(|value| value.fract() != 0.0)
            && actuals().all(|&value| value % dtype.step_at(value) == 0.0)
    };
    of_inputs.find(is_rounded_to).unwrap_or(declared)
}

impl Evidence {
    pub fn failing(&self) -> Range<usize> {
        0..self.count_of_failing
    }

    pub fn all(&self) -> Range<usize> {
        self.count_of_failing..self.first.expected.len()
    }

    fn add(&mut self, run: &Run, values: Values) {
        match run.purpose {
            Purpose::Replay => self.replays.push(values),
            Purpose::Shake(_) if run.shaken == 0 => self.has_unshaken_runs = true,
            Purpose::Shake(share) if share >= COARSE => {
                self.coarse.push(values);
                self.coarse_share = share;
            }
            Purpose::Shake(share) => {
                let place = self.fine.partition_point(|level| level.share < share);
                if self.fine.get(place).is_none_or(|level| level.share != share) {
                    self.fine.insert(place, Level { share, ..Level::default() });
                }
                self.fine[place].by_pattern.insert(run.pattern, values);
            }
            Purpose::Ordinary | Purpose::HeldOut => {}
        }
    }

    fn learn_from_seeds(&mut self, runs: &[Run], first: &Usage) {
        let usages = || runs.iter().filter_map(|run| run.usage.as_ref());
        self.expected_follows_seed = usages().any(|usage| usage.largest != first.largest);
        self.follows_seed = usages().any(|usage| usage != first);
        self.is_rare = first.used > RARE_FROM * quantile(usages().map(|usage| usage.used), 0.5);
        // A guessed comparison leaves no passing runs, so there may have been some.
        let has_every_seed = runs.windows(2).all(|two| two[0].seed.map(|seed| seed + 1) == two[1].seed);
        self.always_fails = usages().filter(|usage| *usage != first).count() >= SEEDS_BEYOND_LUCK
            && has_every_seed
            && runs.iter().all(|run| run.failed == Some(true));
    }

    /// `None` where the sides of the failing run cannot be compared.
    pub fn read(capture: &Capture, first: &Run) -> Result<Option<Self>> {
        let (Some(Entry { pair: Ok(pair), .. }), Some(usage)) = (entry_of(capture, first)?, &first.usage)
        else {
            return Ok(None);
        };
        let sample = Sample::of(&pair, Bound::of(&pair.resolve(&capture.criteria)))?;
        let declared = float_type(usage, first.input_step);
        let steps = declared.map(step_of).into_iter().chain(first.input_step);
        let mut evidence = Self {
            first: sample.take_from(&pair)?.unwrap_or_default(),
            count_of_failing: sample.count_of_failing(),
            input_step: steps.reduce(f64::max).unwrap_or(step_of(DType::F32)),
            typical: usage.typical,
            ..Self::default()
        };
        let values_of = |run: &Run| match entry_of(capture, run)? {
            Some(Entry { pair: Ok(pair), .. }) => sample.take_from(&pair),
            _ => Ok(None),
        };
        for run in capture.experiments.iter().filter(|run| run.seed == first.seed) {
            if let Some(values) = values_of(run)? {
                evidence.add(run, values);
            }
        }
        let mut errors = Vec::new();
        for run in &capture.runs {
            errors.extend(
                values_of(run)?
                    .iter()
                    .flat_map(|values| values.errors().split_off(evidence.count_of_failing)),
            );
        }
        let has_one_sign = errors.iter().all(|&error| error > 0.0) || errors.iter().all(|&error| error < 0.0);
        let runs: Vec<_> = evidence.coarse.iter().chain([&evidence.first]).collect();
        evidence.dtype = declared.map(|declared| type_of_results(declared, evidence.input_step, &runs));
        evidence.learn_from_seeds(&capture.runs, usage);
        evidence.is_one_sided = evidence.follows_seed && has_one_sign && errors.len() >= SIGNS_BEYOND_LUCK;
        Ok(Some(evidence))
    }
}

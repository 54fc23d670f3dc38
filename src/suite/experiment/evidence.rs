//! The runs of one failing seed, as numbers.

use std::collections::BTreeMap;
use std::ops::Range;

use super::positions::Positions;
use super::shakes::{COARSE, float_type, step_of};
use super::values::{Side, Values, differences};
use crate::analysis::{Bound, Usage, quantile};
use crate::error::Result;
use crate::store::capture::{Capture, Purpose, Run};
use crate::suite::assess::pair_of;
use crate::tensor::DType;

/// So many seeds that all fail are no run of bad luck.
const SEEDS_BEYOND_LUCK: usize = 10;
/// More than the runs that are kept of a single number, whose worst errors are all on one side if it is skewed.
const SIGNS_BEYOND_LUCK: usize = 16;
/// The worst of a hundred Gaussian errors is four times their median.
const RARE_FROM: f64 = 8.0;

/// The fine shakes of one size.
#[derive(Default)]
pub(super) struct FineShakes {
    pub share: f64,
    pub by_pattern: BTreeMap<u32, Values>,
}

#[derive(Default)]
pub(super) struct Evidence {
    /// The run that failed.
    pub first: Values,
    /// How many of each run's values failed in the first. The rest stand for the whole tensor.
    pub failing_count: usize,
    pub replays: Vec<Values>,
    pub coarse: Vec<Values>,
    pub coarse_share: f64,
    /// From the finest.
    pub fine: Vec<FineShakes>,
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
    /// Whether one side is constant, and the errors of many elements and seeds all have one sign.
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

fn have_one_sign(errors: &[f64]) -> bool {
    let are_alike = errors.iter().all(|&error| error > 0.0) || errors.iter().all(|&error| error < 0.0);
    are_alike && errors.len() >= SIGNS_BEYOND_LUCK
}

impl Evidence {
    pub fn failing(&self) -> Range<usize> {
        0..self.failing_count
    }

    pub fn all(&self) -> Range<usize> {
        self.failing_count..self.first.expected.len()
    }

    pub fn change(&self, run: &Values, side: Side, part: Range<usize>) -> Vec<f64> {
        differences(&self.first.side(side)[part.clone()], &run.side(side)[part])
    }

    pub fn follows_shakes(&self, side: Side) -> bool {
        let all = 0..self.first.expected.len();
        self.coarse.iter().any(|run| self.change(run, side, all.clone()).iter().any(|&change| change != 0.0))
    }

    /// The side that follows the inputs, where the other is a stored value or a constant.
    pub fn only_moving_side(&self) -> Option<Side> {
        // A few whole numbers may keep still by chance.
        self.dtype?;
        match (self.follows_shakes(Side::Expected), self.follows_shakes(Side::Actual)) {
            (true, false) => Some(Side::Expected),
            (false, true) => Some(Side::Actual),
            _ => None,
        }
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
                    self.fine.insert(place, FineShakes { share, ..FineShakes::default() });
                }
                self.fine[place].by_pattern.insert(run.pattern, values);
            }
            Purpose::Ordinary | Purpose::HeldOut => {}
        }
    }

    fn add_seeds(&mut self, runs: &[Run], first: &Usage) {
        let usages = || runs.iter().filter_map(|run| run.usage.as_ref());
        self.expected_follows_seed = usages().any(|usage| usage.largest != first.largest);
        self.follows_seed = usages().any(|usage| usage != first);
        self.is_rare = first.used > RARE_FROM * quantile(usages().map(|usage| usage.used), 0.5);
        // A guessed comparison leaves no passing runs, so there may have been some.
        let has_every_seed = runs.windows(2).all(|two| two[0].seed.map(|seed| seed + 1) == two[1].seed);
        self.always_fails = usages().filter(|usage| *usage != first).count() >= SEEDS_BEYOND_LUCK
            && has_every_seed
            && runs.iter().all(Run::has_failed);
    }

    /// `None` where the sides of the failing run cannot be compared.
    pub fn read(capture: &Capture, first: &Run) -> Result<Option<Self>> {
        let (Some(pair), Some(usage)) = (pair_of(capture, first)?, &first.usage) else { return Ok(None) };
        let positions = Positions::of(&pair, Bound::of(&pair.resolve(&capture.criteria)))?;
        let declared = float_type(usage, first.input_step);
        let steps = declared.map(step_of).into_iter().chain(first.input_step);
        let mut evidence = Self {
            first: positions.take_from(&pair)?.unwrap_or_default(),
            failing_count: positions.failing_count(),
            input_step: steps.reduce(f64::max).unwrap_or(step_of(DType::F32)),
            typical: usage.typical,
            ..Self::default()
        };
        let values_of =
            |run: &Run| pair_of(capture, run)?.map_or(Ok(None), |pair| positions.take_from(&pair));
        for run in capture.experiments.iter().filter(|run| run.seed == first.seed) {
            if let Some(values) = values_of(run)? {
                evidence.add(run, values);
            }
        }
        let runs: Vec<_> = evidence.coarse.iter().chain([&evidence.first]).collect();
        evidence.dtype = declared.map(|declared| type_of_results(declared, evidence.input_step, &runs));
        evidence.add_seeds(&capture.runs, usage);
        // This reads every seed that was kept, and only an error against a constant needs it.
        if evidence.follows_seed && evidence.only_moving_side().is_some() {
            let mut errors = Vec::new();
            for run in &capture.runs {
                if let Some(values) = values_of(run)? {
                    errors.extend_from_slice(&values.errors()[evidence.all()]);
                }
            }
            evidence.is_one_sided = have_one_sign(&errors);
        }
        Ok(Some(evidence))
    }
}

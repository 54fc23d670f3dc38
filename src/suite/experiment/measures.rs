//! The figures that the judge weighs. Sizes are root mean squares.

use std::ops::Range;

use super::evidence::{Evidence, FineShakes};
use super::shakes::GROWTH;
use super::values::{Side, Values, differences};
use crate::analysis::{quantile, rms};

/// A side that follows its inputs smoothly moves in proportion to the shake: a power of 1. Where the shake is
/// rounded away on most inputs, or the side jumps, the power is a half. This lies between.
const SMOOTH_POWER: f64 = 0.75;

/// The root mean square, where what is not finite counts as infinite. The scaling keeps the squares in range.
pub(super) fn magnitude(values: &[f64]) -> f64 {
    if values.iter().any(|value| !value.is_finite()) {
        return f64::INFINITY;
    }
    let largest = values.iter().map(|value| value.abs()).fold(0.0, f64::max);
    if largest == 0.0 {
        return 0.0;
    }
    largest * rms(values.iter().map(|value| value / largest))
}

/// How much of one error is found again in others.
#[derive(Clone, Copy)]
pub(super) struct Persistence {
    /// The change of the error over the error, as the median of the runs.
    pub drift: f64,
    /// What the drift stays below in three runs of four. A single number that is drawn afresh lands near its
    /// first value too often for the median to tell.
    pub most_drift: f64,
    /// The mean share of the first error that is in the others: 1 if it stays, and 0 if it is drawn afresh.
    pub kept: f64,
    /// The standard error of `kept`.
    pub kept_error: f64,
}

pub(super) fn drift(first: &[f64], other: &[f64]) -> f64 {
    magnitude(&differences(first, other)) / magnitude(first)
}

impl Persistence {
    pub fn of(first: &[f64], others: &[Vec<f64>], part: Range<usize>) -> Self {
        let first = &first[part.clone()];
        let size = magnitude(first);
        let others = || others.iter().map(|other| &other[part.clone()]);
        let share_in = |other: &[f64]| {
            let products = first.iter().zip(other).map(|(one, other)| (one / size) * (other / size));
            products.sum::<f64>() / first.len() as f64
        };
        let shares: Vec<_> = others().map(share_in).filter(|share| share.is_finite()).collect();
        let count = shares.len() as f64;
        let kept = shares.iter().sum::<f64>() / count;
        let deviations: Vec<_> = shares.iter().map(|share| share - kept).collect();
        let drifts: Vec<_> = others().map(|other| drift(first, other)).collect();
        Self {
            drift: quantile(drifts.iter().copied(), 0.5),
            most_drift: quantile(drifts, 0.75),
            kept,
            kept_error: magnitude(&deviations) / (count - 1.0).sqrt(),
        }
    }
}

/// How one side answers the fine shakes, at the elements that failed.
pub(super) struct Response {
    /// The size of shake that moves the inputs by one step of theirs.
    pub share: f64,
    /// Whether the side moves in proportion to the shake from there on.
    pub is_smooth: bool,
    /// How far it moves under that shake.
    pub spread: f64,
    /// The farthest that it moves under that shake or the next size.
    pub farthest: f64,
}

impl Evidence {
    /// A run in which the side is not finite says nothing of how far it moves.
    pub fn moves<'a>(
        &self,
        runs: impl IntoIterator<Item = &'a Values>,
        side: Side,
        part: Range<usize>,
    ) -> Vec<f64> {
        let moves = runs.into_iter().map(|run| magnitude(&self.change(run, side, part.clone())));
        moves.filter(|moved| moved.is_finite()).collect()
    }

    /// How far a side moves under the coarse shakes, at the elements that failed.
    pub fn coarse_move(&self, side: Side) -> f64 {
        magnitude(&self.moves(&self.coarse, side, self.failing()))
    }

    /// The size of some changes in steps of the type. Near zero, the usual size of the values sets the step.
    pub fn in_steps(&self, changes: &[f64], part: Range<usize>) -> f64 {
        let step_at = |value: f64| {
            let size = if value.is_finite() { value.abs().max(self.typical) } else { self.typical };
            self.dtype.map_or(0.0, |dtype| dtype.step_at(size))
        };
        let in_steps =
            |(&change, &value): (&f64, &f64)| if change == 0.0 { 0.0 } else { change / step_at(value) };
        magnitude(&changes.iter().zip(&self.first.expected[part]).map(in_steps).collect::<Vec<_>>())
    }

    /// The finest shake from which on the side moves in proportion.
    fn smooth_from(&self, side: Side) -> Option<f64> {
        let moved = |level: &FineShakes| magnitude(&self.moves(level.by_pattern.values(), side, self.all()));
        let is_smooth = |two: &[FineShakes]| {
            let growth = two[1].share / two[0].share;
            let power = (moved(&two[1]) / moved(&two[0])).log(growth);
            // Far more than in proportion means that the finer shake was mostly rounded away.
            growth >= GROWTH / 2.0 && (SMOOTH_POWER..1.0 / SMOOTH_POWER).contains(&power)
        };
        // A few inputs that cross a step can look smooth once by chance.
        let smooth: Vec<_> = self.fine.windows(2).map(is_smooth).collect();
        let first = (0..smooth.len()).find(|&nth| smooth[nth] && smooth.get(nth + 1) != Some(&false))?;
        Some(self.fine[first].share)
    }

    /// `None` where no fine shake was kept.
    pub fn response(&self, side: Side) -> Option<Response> {
        let smooth_from = self.smooth_from(side);
        let least = smooth_from.unwrap_or(self.input_step);
        let level = self.fine.iter().find(|level| level.share >= least)?;
        let near = self.fine.iter().filter(|other| other.share <= level.share * GROWTH);
        let moves_near = self.moves(near.flat_map(|level| level.by_pattern.values()), side, self.failing());
        Some(Response {
            share: level.share,
            is_smooth: smooth_from.is_some(),
            spread: magnitude(&self.moves(level.by_pattern.values(), side, self.failing())),
            farthest: moves_near.into_iter().fold(0.0, f64::max),
        })
    }

    /// Errors against a stored side, without the other side's own answer to the shake. That answer is in
    /// proportion to the shake, so two sizes of one pattern give it, and what is left is drawn afresh or stays.
    pub fn errors_without_response(&self) -> Vec<Vec<f64>> {
        let Some([finer, larger]) = self.fine.windows(2).rfind(|two| two[1].share == two[0].share * GROWTH)
        else {
            let finest = self.fine.iter().take(1).flat_map(|level| level.by_pattern.values());
            return finest.map(Values::errors).collect();
        };
        let at_no_shake = |(pattern, near): (&u32, &Values)| {
            let errors = near.errors().into_iter().zip(larger.by_pattern.get(pattern)?.errors());
            Some(errors.map(|(near, far)| near - (far - near) / (GROWTH - 1.0)).collect())
        };
        finer.by_pattern.iter().filter_map(at_no_shake).collect()
    }
}

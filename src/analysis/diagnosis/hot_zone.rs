//! Finds the part of a tensor whose errors are a few times the rest, which no threshold on single
//! elements can separate from the noise. The detectors of places then name it.

use super::Case;
use super::zone::{Axis, PERIODS};
use crate::analysis::sample::{SampledPoint, quantile};

/// A group is hot when its errors are this many times the others', both as they are and for its values.
const HOT: f64 = 2.5;
const MIN_GROUP: f64 = 8.0;
const MAX_SPOTS: usize = 1 << 15;

#[derive(Clone, Copy, Default)]
struct Level {
    count: f64,
    errors: f64,
    sizes: f64,
}

impl std::ops::AddAssign for Level {
    fn add_assign(&mut self, other: Self) {
        *self = Self {
            count: self.count + other.count,
            errors: self.errors + other.errors,
            sizes: self.sizes + other.sizes,
        };
    }
}

impl Level {
    fn mean(self) -> f64 {
        self.errors / self.count
    }

    /// The log-likelihood of exponential errors with this mean, less a constant.
    fn fit(self) -> f64 {
        -self.count * self.mean().ln()
    }
}

/// A way to group the indices of an axis.
#[derive(Clone, Copy)]
enum Grouping {
    Each,
    Modulo(usize),
    From(usize),
}

impl Grouping {
    fn all(axis: Axis) -> impl Iterator<Item = (Self, usize)> {
        let each = (axis.len <= MAX_SPOTS).then_some((Self::Each, axis.len));
        let periods = PERIODS
            .into_iter()
            .filter(move |&period| 2 * period <= axis.len)
            .map(|period| (Self::Modulo(period), period));
        let tails =
            (2..=axis.len.ilog2()).map(move |shift| (Self::From((axis.len - 1) >> shift << shift), 2));
        periods.chain(tails).chain(each)
    }

    fn group(self, place: usize) -> usize {
        match self {
            Self::Each => place,
            Self::Modulo(period) => place % period,
            Self::From(start) => usize::from(place >= start),
        }
    }
}

/// Which groups are hot, and how much likelier that makes the errors than one level would.
fn split(groups: &[Level]) -> Option<(Vec<bool>, f64)> {
    let mut sorted: Vec<_> = groups.iter().copied().filter(|group| group.count > 0.0).collect();
    sorted.sort_by(|left, right| left.mean().total_cmp(&right.mean()));
    let (mut all, mut calm) = (Level::default(), Level::default());
    sorted.iter().for_each(|&group| all += group);
    for group in sorted {
        if calm.count < 0.45 * all.count {
            calm += group;
        }
    }
    let is_hot = |group: &Level| {
        group.count >= MIN_GROUP
            && group.mean() > HOT * calm.mean()
            && group.errors * calm.sizes > HOT * calm.errors * group.sizes
    };
    let (hot, mut sides): (Vec<_>, _) = (groups.iter().map(is_hot).collect(), [Level::default(); 2]);
    groups.iter().zip(&hot).for_each(|(&group, &hot)| sides[usize::from(hot)] += group);
    let choices = hot.iter().filter(|&&hot| hot).count() as f64 * (groups.len() as f64).ln();
    let gain = sides[0].fit() + sides[1].fit() - all.fit() - choices;
    (gain > 8.0).then_some((hot, gain))
}

/// The sampled elements of the hottest zone that differ.
pub(super) fn find(case: &Case) -> Vec<SampledPoint> {
    let spots = &case.sample.spots;
    let live: Vec<_> = spots
        .iter()
        .filter(|spot| spot.is_live() && spot.lot() * (spots.len() as f64) < MAX_SPOTS as f64)
        .collect();
    // One huge error must not make its group hot, and errors of 0 must leave a level to compare with.
    let cap = 5.0 * quantile(live.iter().map(|spot| spot.error()), 0.97);
    let floor = case.step_at(case.scale) / 64.0;
    let mut best: Option<(f64, Axis, Grouping, Vec<bool>)> = None;
    for axis in Axis::long_and_flat(case.shape()) {
        let level = |spot: &&SampledPoint| {
            (
                axis.place(spot.offset),
                Level { count: 1.0, errors: spot.error().min(cap) + floor, sizes: spot.e.abs() },
            )
        };
        let mut levels: Vec<_> = live.iter().map(level).collect();
        if axis.len < levels.len() {
            let mut merged = vec![Level::default(); axis.len];
            levels.into_iter().for_each(|(place, level)| merged[place] += level);
            levels = merged.into_iter().enumerate().collect();
        }
        for (grouping, count) in Grouping::all(axis) {
            let mut groups = vec![Level::default(); count];
            levels.iter().for_each(|&(place, level)| groups[grouping.group(place)] += level);
            if let Some((hot, gain)) =
                split(&groups).filter(|(_, gain)| best.as_ref().is_none_or(|best| *gain > best.0))
            {
                best = Some((gain, axis, grouping, hot));
            }
        }
    }
    let Some((_, axis, grouping, hot)) = best else { return Vec::new() };
    spots
        .iter()
        .copied()
        .filter(|spot| spot.error() > 0.0 && hot[grouping.group(axis.place(spot.offset))])
        .collect()
}

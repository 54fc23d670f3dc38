//! A few neighbouring elements of the failing seed, before and after the shakes, to be looked at.

use std::ops::Range;

use super::answer::examined;
use super::shakes::COARSE;
use super::values::{Values, differences};
use crate::analysis::{Bound, Metric, worst};
use crate::error::Result;
use crate::load::Pair;
use crate::progress::Progress;
use crate::sort::Sort;
use crate::store::capture::{Capture, Purpose, Run};
use crate::suite::assess::{pair_of, scan};
use crate::tensor::Tile;

/// Few enough that each has a bar of its own on a small screen.
const ELEMENTS: usize = 30;

/// The size of something at each element, after the inputs were moved by `share` of themselves.
pub(crate) struct Sizes {
    pub share: f64,
    pub sizes: Vec<f64>,
}

pub(crate) struct Excerpt {
    pub seed: Option<u64>,
    /// Flat offsets, around the element that is furthest past its bound.
    pub offsets: Range<usize>,
    /// The errors of the run that failed, and what its tolerance allows.
    pub errors: Vec<f64>,
    pub allowed: Vec<f64>,
    /// The errors of the replay in which they differ most.
    pub replayed: Option<Vec<f64>>,
    pub shaken: Option<Sizes>,
    /// How far expected moves under the finest shake that moves it at the worst element.
    pub moved: Option<Sizes>,
}

/// NaN is as far off as can be.
fn sizes(differences: Vec<f64>) -> Vec<f64> {
    differences.into_iter().map(|each| if each.is_nan() { f64::INFINITY } else { each.abs() }).collect()
}

fn read(pair: &Pair, offsets: &Range<usize>) -> Result<Values> {
    let whole = Tile::whole(pair.shape());
    let [expected, actual] =
        [&pair.expected, &pair.actual].map(|side| side.read_f64(&whole, offsets.clone()));
    Ok(Values { expected: expected?, actual: actual? })
}

/// `at` is the place of the worst element. Each size of shake was made in several patterns.
fn movement(first: &Values, reruns: &[(&Run, Values)], at: usize) -> Option<Sizes> {
    let moves = reruns.iter().filter_map(|(run, values)| match run.purpose {
        Purpose::Shake(share) if share < COARSE => {
            Some(Sizes { share, sizes: sizes(differences(&first.expected, &values.expected)) })
        }
        _ => None,
    });
    moves.filter(|moved| moved.sizes[at] > 0.0).min_by(|left, right| {
        left.share.total_cmp(&right.share).then(right.sizes[at].total_cmp(&left.sizes[at]))
    })
}

impl Excerpt {
    /// `None` where no failing run was examined, or its values are not real numbers.
    pub fn of(capture: &Capture, progress: &Progress) -> Result<Option<Self>> {
        let Some(run) = examined(capture) else { return Ok(None) };
        let Some(scanned) = scan(capture, run, progress)? else { return Ok(None) };
        let Some(judged) = scanned.judged().filter(|judged| !judged.criteria.types.are_complex()) else {
            return Ok(None);
        };
        let pair = &judged.pair;
        let Some(found) = worst(judged, Tile::whole(pair.shape()), Metric::PastBound, 1, progress)?.pop()
        else {
            return Ok(None);
        };
        let end = pair.len().min(found.point.offset.saturating_sub(ELEMENTS / 2) + ELEMENTS);
        let offsets = end.saturating_sub(ELEMENTS)..end;

        let first = read(pair, &offsets)?;
        let mut reruns = Vec::new();
        for rerun in capture.experiments.iter().filter(|rerun| rerun.seed == run.seed) {
            progress.check()?;
            if let Some(other) = pair_of(capture, rerun)?
                && other.shape() == pair.shape()
            {
                reruns.push((rerun, read(&other, &offsets)?));
            }
        }

        let errors = sizes(first.errors());
        let change = |others: &Vec<f64>| sizes(differences(&errors, others)).iter().sum::<f64>();
        let replays = reruns.iter().filter(|(run, _)| run.purpose == Purpose::Replay);
        let replayed = replays.map(|(_, values)| sizes(values.errors()));
        let coarse = reruns.iter().filter_map(|(run, values)| match run.purpose {
            Purpose::Shake(share) if share >= COARSE && run.shaken > 0 => {
                Some(Sizes { share, sizes: sizes(values.errors()) })
            }
            _ => None,
        });
        // The answer rests on the median shake, so that is the one to show.
        let mut coarse: Vec<_> = coarse.collect();
        coarse.order_by(|left, right| change(&left.sizes).total_cmp(&change(&right.sizes)));
        let middle = coarse.len() / 2;
        let bound = Bound::of(&judged.criteria);
        Ok(Some(Self {
            allowed: first.expected.iter().map(|expected| bound.at(expected.abs())).collect(),
            replayed: replayed.max_by(|left, right| change(left).total_cmp(&change(right))),
            shaken: coarse.into_iter().nth(middle),
            moved: movement(&first, &reruns, found.point.offset - offsets.start),
            seed: run.seed,
            offsets,
            errors,
        }))
    }
}

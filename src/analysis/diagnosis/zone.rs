//! Parts of a tensor that mismatches may be confined to, and the test of whether that means anything.

use super::{Case, Finding};
use crate::analysis::sample::{SampledPoint, rms, share};
use crate::error::Result;
use crate::text::{figure, rounded};

/// A zone must hold this share of the marks.
pub(super) const MOST: f64 = 0.97;
/// And this share of its own elements must mismatch, or it is only where some outliers fell.
const MIN_DENSITY: f64 = 0.08;

pub(super) const PERIODS: [usize; 20] =
    [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 24, 32, 48, 64, 128];

/// One axis of a tensor, or all of it in memory order.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub number: Option<usize>,
    pub len: usize,
    stride: usize,
    /// What its indices are called.
    noun: Option<&'static str>,
}

impl Axis {
    pub fn of(shape: &[usize], axis: usize) -> Self {
        let noun = ["column", "row"].get(shape.len() - 1 - axis).copied().filter(|_| shape.len() > 1);
        Self { number: Some(axis), len: shape[axis], stride: shape[axis + 1..].iter().product(), noun }
    }

    /// The axes that have any length, from the last.
    pub fn long(shape: &[usize]) -> impl Iterator<Item = Self> {
        (0..shape.len()).rev().map(|axis| Self::of(shape, axis)).filter(|axis| axis.len > 1)
    }

    /// As [`Self::long`], and then memory order, where that is another order.
    pub fn long_and_flat(shape: &[usize]) -> impl Iterator<Item = Self> {
        let flat = Self { number: None, len: shape.iter().product(), stride: 1, noun: Some("flat offset") };
        Self::long(shape).chain((Self::long(shape).count() > 1).then_some(flat))
    }

    pub fn place(self, offset: usize) -> usize {
        offset / self.stride % self.len
    }

    /// The marks' indices along this axis, ascending.
    pub fn places(self, case: &Case) -> Vec<usize> {
        let mut places: Vec<_> = case.marks.iter().map(|mark| self.place(mark.offset)).collect();
        places.sort_unstable();
        places
    }

    /// `columns 32 to 40`, or `index 3 of axis 1`.
    pub fn name(self, indices: &str, several: bool) -> String {
        match (self.noun, several) {
            (Some(noun), _) => format!("{noun}{} {indices}", if several { "s" } else { "" }),
            (None, _) => format!(
                "{} {indices} of axis {}",
                if several { "indices" } else { "index" },
                self.number.unwrap_or(0)
            ),
        }
    }
}

/// Whether `places`, each under `len`, reach most parts of that length.
pub(super) fn spread_over(places: impl IntoIterator<Item = usize>, len: usize) -> bool {
    let mut hit = vec![false; len.min(16)];
    let parts = hit.len();
    places.into_iter().for_each(|place| hit[place * parts / len] = true);
    share(hit, |hit| hit) >= 0.75
}

/// A finding for the zone of offsets that `holds`, which is `portion` of the tensor, if the marks
/// gather there for a better reason than that the values are large there. `place` completes the
/// sentence "The mismatches lie …".
pub(super) fn confirm(
    case: &Case,
    portion: f64,
    holds: impl Fn(usize) -> bool + Sync,
    place: &str,
) -> Result<Option<Finding>> {
    let marks: Vec<_> = case.marks.iter().filter(|mark| holds(mark.offset)).collect();
    let density = marks.len() as f64 * case.weight() / (portion * case.judged.pair.len() as f64);
    let by_chance = marks.len() as f64 * -portion.ln() < 12.0;
    if (marks.len() as f64) < MOST * case.marks.len() as f64 || density < MIN_DENSITY || by_chance {
        return Ok(None);
    }
    let live = case.sample.spots.iter().filter(|spot| spot.is_live());
    let (inside, outside): (Vec<_>, Vec<_>) = live.partition(|spot| holds(spot.offset));
    let levels = |spots: &[&SampledPoint]| {
        (rms(spots.iter().map(|spot| spot.error())), rms(spots.iter().map(|spot| spot.e)))
    };
    let ((error, size), (other_error, other_size)) = (
        levels(if inside.len() >= 16 || case.sample.is_whole() { &inside } else { &marks }),
        levels(&outside),
    );
    let contrast = error / other_error * (other_size / size).min(1.0);
    let real = match contrast {
        _ if case.is_boolean() => true,
        _ if outside.len() < 8 => error > case.rounding_reach(size),
        // Real channels differ in their noise too, so a zone that only its level marks needs more.
        _ if case.is_faint => contrast >= 5.0 && error > case.step_at(size) / 2.0,
        8.0.. => other_error > 0.0 || density > 0.25 || error > case.rounding_reach(size),
        3.0.. => error > case.step_at(size),
        _ => error > case.rounding_reach(size) && error > 3.0 * other_error,
    };
    if !real {
        case.suspicious.set(
            case.suspicious.get() || contrast >= if case.is_faint { 3.0 } else { 2.0 } && outside.len() >= 8,
        );
        return Ok(None);
    }
    let text = match case.is_faint {
        true => format!("The errors are {}× larger {place}.", rounded(error / other_error, 2)),
        false => format!("{} lie {place}.", case.portion(case.count(|spot| holds(spot.offset))?)),
    };
    Ok(Some(Finding {
        text,
        evidence: format!(
            "That is {}% of the tensor. The RMS error is {} there and {} elsewhere.",
            rounded(100.0 * portion, 3),
            figure(error),
            figure(other_error)
        ),
        index: Some(case.index(marks[0].offset)),
        ..Finding::default()
    }))
}
